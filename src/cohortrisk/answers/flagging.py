"""Look-ups and words for whom a model flags, and whom two flag differently."""

from math import isnan
from typing import Any

from cohortrisk.answers.readout import Estimate, Readout
from cohortrisk.files.schemas import Status
from cohortrisk.phrases import count_text

_OTHER_WAY_ROUND = {"newly_flagged": "no_longer_flagged", "newly_flagged_total": "no_longer_flagged_total"}
_OTHER_WAY_ROUND |= {back: forth for forth, back in _OTHER_WAY_ROUND.items()}


def the_other_way_round(metric: str) -> str:
    """What a count of two models' flags is called when the models change places."""
    return _OTHER_WAY_ROUND.get(metric, metric)


def cuts_of(results: Readout, *models: str) -> list[float | None]:
    """The thresholds at which all these models flag people, after None if each has a rule of its own."""
    has_rules = all(model in results.context.rules for model in models)
    at_thresholds = (
        at
        for at in results.context.thresholds
        if all(results.rows("metrics", model=model, metric="flagged", threshold=at) for model in models)
    )
    return [*[None] * has_rules, *at_thresholds]


def switched(results: Readout, subgroup: str, model: str, versus: str, metric: str, cut: float | None) -> Estimate:
    """On going from `versus` to `model` in the main population, whichever way round it was published."""
    keys: dict[str, Any] = {"population": results.context.population, "subgroup": subgroup, "threshold": cut}
    rows = results.rows("contrasts", **keys, model=model, versus_model=versus, metric=metric)
    rows = rows or results.rows(
        "contrasts", **keys, model=versus, versus_model=model, metric=the_other_way_round(metric)
    )
    return Estimate.of(rows[0]) if rows else Estimate()


def people(total: float, row: Any, *, is_weighted: bool) -> str:
    """A weighted total is an estimate, and has three digits."""
    if is_weighted and abs(total) >= 1e6:
        return f"{total / 1e6:,.1f} million"
    return count_text(
        float(f"{total:.3g}") if is_weighted else total, is_rounded=not is_weighted and "estimate" in row.rounded
    )


def percent(row: Any, unit: str = "%", *, signed: bool = False) -> str:
    """With its interval, and with no digit that the row was not given. Empty if it has no value."""
    if row.status == Status.BOUNDED:
        low, high = (f"{100 * limit:.3g}" for limit in (row.at_least, row.at_most))
        return f"{high}{unit} or less" if row.at_least == 0 else f"{low} to {high}{unit}"
    if isnan(row.estimate):
        return ""
    digits = 0 if row.decimals <= 2 else 1
    interval = "" if isnan(row.lower) else f" ({100 * row.lower:z.{digits}f} to {100 * row.upper:z.{digits}f})"
    return f"{100 * row.estimate:{'+' * signed}z.{digits}f}{unit}{interval}".replace("-", "\N{MINUS SIGN}")
