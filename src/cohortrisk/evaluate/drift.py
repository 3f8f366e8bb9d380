"""The changes over calendar time that are tested: a step before each span of periods, and a straight trend."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.claims import Finding, Test
from cohortrisk.evaluate.records import Records
from cohortrisk.metrics.inference import nearly_all_worked, percentile_interval
from cohortrisk.metrics.scales import for_testing
from cohortrisk.metrics.states import EVENT


class PeriodSpan(NamedTuple):
    """One period, or several neighbours that have too few events by themselves."""

    first: str
    last: str
    time: float
    """Its middle, counted in periods."""
    cell: Cell


class Timeline(NamedTuple):
    """One model in one group."""

    records: Records
    subgroup: str
    model: str
    spans: list[PeriodSpan]


@dataclass(frozen=True)
class Change:
    """`before` and `after` hold an estimate and then its replicates, and `scaled` their difference for the test."""

    timeline: Timeline
    metric: str
    reason: str
    earlier: list[PeriodSpan]
    later: list[PeriodSpan]
    before: np.ndarray
    after: np.ndarray
    scaled: np.ndarray
    df: float
    is_foremost: bool
    """Whether it is the trend or the latest step, which are what monitoring looks for first."""

    def test(self) -> Test | None:
        sides = (self.earlier, self.later) if self.reason == "step" else ([*self.timeline.spans],)
        events = min(sum(span.cell.rarer_outcomes for span in side) for side in sides)
        return Test.of(self.scaled, min(self.df, events))

    def row(self) -> dict[str, Any]:
        timeline, change = self.timeline, self.after - self.before
        lower, upper = percentile_interval(change, self.df)
        return {
            "kind": "drift",
            "reason": self.reason,
            "subgroup": timeline.subgroup,
            "model": timeline.model,
            "metric": self.metric,
            "period_from": self.later[0].first,
            "period_to": self.later[-1].last,
            "versus_period_from": self.earlier[0].first,
            "versus_period_to": self.earlier[-1].last,
            "estimate": change[0],
            "lower": float(lower),
            "upper": float(upper),
            "subgroup_estimate": self.after[0],
            "versus_estimate": self.before[0],
            "people": min(self._fewest_people(self.earlier), self._fewest_people(self.later)),
        }

    def _fewest_people(self, spans: list[PeriodSpan]) -> int:
        """With the event, or without."""
        records, rows = self.timeline.records, np.concatenate([one.cell.rows for one in spans])
        person, has_event = records.resampler.person[rows], records.state[rows] == EVENT
        return min(np.unique(person[side]).size for side in (has_event, ~has_event))


def changes(timeline: Timeline, metric: str) -> Iterator[Change]:
    found = [(one, one.cell.draws(timeline.model, metric)) for one in timeline.spans if not one.cell.is_thin]
    found = [(one, draws) for one, draws in found if np.isfinite(draws[0]) and nearly_all_worked(draws)]
    if len(found) < 2:
        return
    spans, values = [one for one, _ in found], np.array([draws for _, draws in found])
    values = np.where(np.isnan(values), values[:, :1], values)
    # Weights from standard errors would favour the spans that happen to have more events.
    weight = np.array([one.cell.counts["n"] - one.cell.counts["censored"] for one in spans], dtype=float)
    df = min(one.cell.df for one in spans)

    for at in range(1, len(spans)):
        before, after = (np.average(values[side], 0, weight[side]) for side in (slice(at), slice(at, None)))
        scaled = for_testing(metric, after) - for_testing(metric, before)
        sides = spans[:at], spans[at:]
        yield Change(timeline, metric, "step", *sides, before, after, scaled, df, at == len(spans) - 1)
    if len(spans) > 2:
        time = np.array([one.time for one in spans])
        time -= np.average(time, weights=weight)
        mean, slope = np.average(values, 0, weight), weight * time @ values / (weight @ time**2)
        ends = mean + slope * time[0], mean + slope * time[-1]
        yield Change(timeline, metric, "trend", spans[:1], spans[-1:], *ends, slope, df, True)


def best_fitting(findings: Iterable[Finding]) -> list[Finding]:
    """From findings with the strongest first, all but the weaker drifts in each metric of a model and group."""
    kept: dict[object, Finding] = {}
    for number, row in enumerate(findings):
        drift = tuple(str(row[name]) for name in ("model", "subgroup", "metric", "horizon"))
        kept.setdefault(drift if row["kind"] == "drift" else number, row)
    return list(kept.values())
