"""Have the scores or their inputs changed in the latest period? This needs no outcome, so it can warn early."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.awaited import PERIODS_BEFORE
from cohortrisk.evaluate.claims import Claims, Family, Test
from cohortrisk.evaluate.estimation import replicate
from cohortrisk.evaluate.question import Question
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.groups import calendar_periods
from cohortrisk.metrics.catalog import FEW_EVENTS, Z
from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.inference import deviations

_NOTABLE_RATIO, _NOTABLE_MISSING = 1.25, 0.1
_NOTABLE_SDS = 0.25
"""For a score with values below zero, whose mean has no ratio."""
_MISSING = ("share_unscored", "share_missing")


class _Quantity(NamedTuple):
    """The mean of some values, over the records that have one."""

    names: Rows
    values: np.ndarray


class Shifts(Question):
    needs_outcome, is_about_all_scored = False, True

    @property
    def is_raised(self) -> bool:
        is_main = self.evidence.horizon == self.spec.horizons[0]
        return bool(self.spec.periods and not self.spec.has_outcome and is_main)

    @cached_property
    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the latest period, with those before it until there are enough, and of the four before those."""
        periods = self.records.labels[str(self.spec.periods)]
        members = self.records.members(self.spec.headline)
        codes = periods.codes[members]
        sizes = np.bincount(codes, minlength=len(periods.levels))[
            : len(calendar_periods(periods.levels, str(self.spec.periods)))
        ]
        first = np.flatnonzero(sizes[::-1].cumsum()[::-1] >= FEW_EVENTS).max(initial=0)
        before = np.flatnonzero(sizes[:first])[-PERIODS_BEFORE:]
        return members[(codes >= first) & (codes < sizes.size)], members[np.isin(codes, before)]

    def test(self, claims: Claims) -> None:
        if min(map(len, self.sides)) < FEW_EVENTS or not self.spec.replicates:
            return
        df = min(map(self.records.resampler.degrees_of_freedom, self.sides))
        for quantity in self._quantities():
            values = [quantity.values[rows].astype(float) for rows in self.sides]
            if min(np.isfinite(side).sum() for side in values) < FEW_EVENTS:
                continue
            latest, before = map(self._mean, self.sides, values)
            change = self._with_least_variance(latest - before, values)
            model = quantity.names["model"]
            family = Family("shift", 1, not model or self.spec.is_main(model))
            claims.add(
                family, Test.of(change, df), partial(self._finding, quantity, values, latest[0], before[0], change)
            )

    def _quantities(self) -> Iterator[_Quantity]:
        records = self.records
        for model in self.spec.rivals:
            risk = records.one_risk(model)
            yield _Quantity({"reason": "share_unscored", "model": model}, np.isnan(risk))
            yield _Quantity({"reason": "mean_score", "model": model, "metric": "expected"}, risk)
            flags = {cutoff: risk >= cutoff for cutoff in self.spec.cutoffs(model)}
            flags |= {np.nan: records.rules[model] == 1} if model in records.rules else {}
            for cutoff, is_flagged in flags.items():
                names = {"reason": "share_flagged", "model": model, "metric": "flagged", "threshold": cutoff}
                yield _Quantity(names, np.where(np.isnan(risk), np.nan, is_flagged))
        for name, is_missing in records.missing.items():
            yield _Quantity({"reason": "share_missing", "model": "", "variable": name}, is_missing)

    def _mean(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """As observed, and then in each of the replicates that every other claim has."""
        columns = np.column_stack([np.nan_to_num(values), np.isfinite(values)])

        def measure(block: Block) -> dict[str, np.ndarray]:
            total, weight = block.sums(columns)
            return {"mean": total / weight}

        return replicate(measure, self.records.followup(rows), rows, self.records, self.spec)["mean"]

    def _with_least_variance(self, change: np.ndarray, values: list[np.ndarray]) -> np.ndarray:
        """At least that of two samples from one population. Resampling finds none where all are scored, or none is."""
        least = np.nanvar(np.concatenate(values)) * sum(1 / np.isfinite(side).sum() for side in values)
        lacking = np.sqrt(np.maximum(least - deviations(change)[1] ** 2, 0))
        return change + lacking * np.append(0, self._noise.standard_normal(change.size - 1))

    @cached_property
    def _noise(self) -> np.random.Generator:
        return np.random.default_rng(self.spec.seed)

    def _finding(
        self, quantity: _Quantity, values: list[np.ndarray], latest: float, before: float, change: np.ndarray
    ) -> Rows | None:
        reason, both = quantity.names["reason"], np.concatenate(values)
        if reason in _MISSING:
            is_notable = abs(change[0]) >= _NOTABLE_MISSING
        elif np.nanmin(both) < 0:
            is_notable = abs(change[0]) > _NOTABLE_SDS * np.nanstd(both)
        else:
            is_notable = max(latest, before) > _NOTABLE_RATIO * min(latest, before)
        if not is_notable:
            return None
        reach = Z * deviations(change)[1]
        row = {"kind": "shift", "subgroup": EVERYONE, "metric": "", **self.evidence.place, **quantity.names}
        row |= {"subgroup_estimate": latest, "versus_estimate": before}
        row |= {"estimate": change[0], "lower": change[0] - reach, "upper": change[0] + reach}
        counted = [rows[np.isfinite(side)] for rows, side in zip(self.sides, values, strict=True)]
        for prefix, rows, own, side in zip(("", "versus_"), self.sides, counted, values, strict=True):
            row |= {f"{prefix}{name}": period for name, period in self._span(rows).items()}
            row[f"{prefix}n"] = own.size
            if reason != "mean_score":
                row[f"{prefix}counted"] = min(np.nansum(side), own.size - np.nansum(side))
        return row | {"people": min(np.unique(self.records.resampler.person[rows]).size for rows in counted)}

    def _span(self, rows: np.ndarray) -> Rows:
        codes, levels = self.records.labels[str(self.spec.periods)]
        return {"period_from": levels[codes[rows].min()], "period_to": levels[codes[rows].max()]}

    def cautions(self) -> Iterator[Rows]:
        if min(map(len, self.sides)) < FEW_EVENTS:
            yield {"reason": "shift_untested", "subgroup": EVERYONE}
        members = self.records.members(self.spec.headline)
        if (awaited := members[self.evidence.is_awaited[members]]).size:
            yield from self.counted("awaited", awaited, members, **self._span(awaited))
