"""What a study predicts."""

from dataclasses import dataclass

from cohortrisk.columns import DAYS_PER_YEAR
from cohortrisk.phrases import listed

Horizon = float | None
"""Years from baseline, or None for a yes/no outcome."""
PER_YEAR = {"hours": DAYS_PER_YEAR * 24, "days": DAYS_PER_YEAR, "weeks": DAYS_PER_YEAR / 7, "months": 12, "years": 1}


@dataclass(frozen=True)
class Target:
    label: str
    """The outcome, in words."""
    is_timed: bool
    years: tuple[float, ...] = ()
    """A timed outcome's horizons, the main one first. For a yes or no, the period that it covers, if one is stated."""
    has_outcome: bool = True
    """False where the study has only the risks. It is then not timed."""

    @property
    def horizons(self) -> tuple[Horizon, ...]:
        """There is one risk, and one set of results, for each."""
        return self.years if self.is_timed else (None,)

    @property
    def main_horizon(self) -> Horizon:
        return self.horizons[0]

    def period(self, horizon: Horizon) -> float | None:
        """The years that the risk at a horizon covers: 0 for what is present already, and None if nobody said."""
        return horizon if self.is_timed else next(iter(self.years), None)

    def within(self, horizon: Horizon, what: str | None = None) -> str:
        """Such as "stroke within 10 years"."""
        years = self.period(horizon)
        return f"{what or self.label} within {duration(years)}" if years else what or self.label

    @property
    def time_unit(self) -> str:
        """The one of `PER_YEAR` in which readers are told of follow-up."""
        days = self.years[0] * DAYS_PER_YEAR if self.years else DAYS_PER_YEAR
        return "years" if days >= 365 else "days" if days > 3 else "hours"

    @property
    def within_each(self) -> str:
        """Such as "stroke within 10 years and 5 years"."""
        first, *others = self.horizons
        return listed([self.within(first), *(duration(years) for years in others if years)], most=None)


def duration(years: float) -> str:
    """In the largest unit that makes it a whole number."""
    amounts = {unit: years * PER_YEAR[f"{unit}s"] for unit in ("year", "month", "day", "hour")}
    whole = (unit for unit, amount in amounts.items() if abs(amount - round(amount)) < 1e-6 and amount > 0.5)
    unit = next(whole, "hour" if 0 < amounts["day"] < 1 else "year")
    amount = f"{amounts[unit]:.4g}"
    return f"{amount} {unit}" if amount == "1" else f"{amount} {unit}s"
