"""Claims about estimates: that one is off, that two groups differ, or that one model ranks better than another."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from cohortrisk.evaluate.cells import Cell, Division, Layout, widened
from cohortrisk.evaluate.claims import ERROR_RATE, Claims, Family, Finding, Test
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.metrics.catalog import FEW_EVENTS, LEVEL, METRICS, is_within_margin
from cohortrisk.metrics.inference import percentile_interval, wald_p
from cohortrisk.metrics.scales import for_testing

_FEWEST_FOR_AN_EXACT_TEST = FEW_EVENTS // 2


class Side(NamedTuple):
    """One model's estimate in one group, among the records that all of `subject` scored."""

    division: Division
    group: int
    subject: Subject
    model: str
    metric: str

    @classmethod
    def of(cls, division: Division, group: int, model: str, metric: str) -> "Side":
        return cls(division, group, (model,), model, metric)

    @property
    def cell(self) -> Cell | None:
        return self._cell_in(self.division.layout)

    @property
    def among_complete(self) -> "Side":
        return self._replace(division=self.division._replace(layout=self.division.complete))

    @property
    def is_steady(self) -> bool:
        return self.cell is not None and not self.cell.is_thin and bool(np.isfinite(self.draws[0]))

    @property
    def draws(self) -> np.ndarray:
        return self.division.layout[self.subject][self.group].draws(self.model, self.metric)

    @property
    def key(self) -> str:
        return self.division.subgrouping.key(self.group)

    def _cell_in(self, layout: Layout) -> Cell | None:
        cell = layout[self.subject][self.group] if self.subject in layout else None
        return cell if cell and cell.rows.size else None


@dataclass
class Faults:
    """Adds claims to the one family, for one population and horizon."""

    claims: Claims
    spec: Specification
    place: Rows

    def overall(self, family: Family, side: Side) -> None:
        """That it is not 1. One whose interval lies within the margin is not reported, however small its p."""

        def finding() -> Finding | None:
            is_slight = is_within_margin(*percentile_interval(side.draws, _design_df(side)), self.spec.margin)
            return None if is_slight else self._miscalibration(side)

        self.claims.add(family, _test_of_one(side), finding)

    def in_group(self, family: Family, side: Side, whole: Side) -> None:
        """That it differs from 1 and from everyone else. To differ from them is to differ from the whole."""
        if not (own := _test_of_one(side)) or not whole.cell or not side.cell or side.cell is whole.cell:
            return
        if side.is_steady:
            against_others = Test.of(_difference(side, whole), _df(side, whole))
        else:
            against_others = _exact_test(side, ratio=whole.draws[0])

        def finding() -> Finding | None:
            is_slight = is_within_margin(side.draws[0], side.draws[0], self.spec.margin)
            return None if is_slight else self._miscalibration(side)

        if against_others:
            self.claims.add(family, max(own, against_others, key=lambda test: test.p), finding)

    def gap(self, family: Family, *sides: Side) -> None:
        def finding() -> Finding:
            worse, better = _worse_first(sides)
            row = self._row(worse, better) | {"kind": "gap", "versus_subgroup": better.key}
            return row | (_fault_beyond_case_mix(worse, better, self.spec) if METRICS[worse.metric].better else {})

        first, second = sides
        name = first.model, first.key, second.key, METRICS[first.metric].measure, str(self.place["horizon"])
        self.claims.add(family, _test_of_two(*sides), finding, name)

    def better_model(self, family: Family, *sides: Side) -> None:
        def finding() -> Finding:
            worse, better = _worse_first(sides)
            return self._row(better, worse) | {"kind": "better_model", "versus_model": worse.model}

        self.claims.add(family, _test_of_two(*sides), finding)

    def _miscalibration(self, side: Side) -> Finding:
        return self._row(side) | miscalibration(side.metric, side.draws[0])

    def _row(self, *sides: Side) -> Finding:
        first = sides[0]
        return {
            **self.place,
            "model": first.model,
            "subgroup": first.key,
            "metric": first.metric,
            **_among_complete(sides),
        }


def miscalibration(metric: str, estimate: float) -> Finding:
    faults = METRICS[metric].faults
    assert faults
    return {"kind": "miscalibration", "reason": faults[bool(estimate > 1)]}


def with_reasons_for_gaps(findings: list[Finding]) -> list[Finding]:
    """A model is blamed for a gap in ranking only if that stands after allowing for all its other such gaps."""
    gaps = [row for row in findings if "p_beyond_case_mix" in row]
    for row in gaps:
        count = sum(other["model"] == row["model"] for other in gaps)
        row["reason"] = "model" if row.pop("p_beyond_case_mix") * count <= ERROR_RATE else "case_mix"
    return findings


def _fault_beyond_case_mix(worse: Side, better: Side, spec: Specification) -> Finding:
    """Whether the worse group's AUC falls further short of what true risks would give."""
    if not {"auc", "expected_auc"} <= {metric.name for metric in spec.applicable(worse.subject)}:
        return {}
    shortfalls = [
        side._replace(metric="expected_auc").draws - side._replace(metric="auc").draws for side in (worse, better)
    ]
    excess = shortfalls[0] - shortfalls[1]
    return {"p_beyond_case_mix": wald_p(excess, _df(worse, better)) if excess[0] > 0 else 1.0}


def _design_df(*sides: Side) -> float:
    return min(side.cell.df for side in sides if side.cell)


def _df(*sides: Side) -> float:
    return degrees_of_freedom(sides[0].metric, *(side.cell for side in sides if side.cell))


def degrees_of_freedom(metric: str, *cells: Cell) -> float:
    """A standard error from few events is itself uncertain, except O/E's, which follows from their number."""
    return min(cell.df if metric == LEVEL.name else min(cell.df, cell.rarer_outcomes) for cell in cells)


def _difference(side: Side, versus: Side | None = None) -> np.ndarray:
    return for_testing(side.metric, side.draws) - (for_testing(versus.metric, versus.draws) if versus else 1)


def _test_of_one(side: Side) -> Test | None:
    return Test.of(_difference(side), _df(side)) if side.is_steady else _exact_test(side, ratio=1)


def _test_of_two(side: Side, versus: Side) -> Test | None:
    if not (side.cell and side.is_steady and versus.is_steady):
        return None
    widening = side.cell.widening(side.model, versus.model) if side.model != versus.model else 1
    return Test.of(widened(_difference(side, versus), widening), _df(side, versus))


def _exact_test(side: Side, ratio: float) -> Test | None:
    """That O/E is this ratio, where events are few: the binomial mid-p, or the replicates' p if that is larger.

    The replicates know of weights and clusters, but have no spread without events.
    """
    cell = side.cell
    if side.metric != LEVEL.name or not cell or not cell.shows_level(side.model, _FEWEST_FOR_AN_EXACT_TEST):
        return None
    events, expected = cell.counts["events"], ratio * cell.expected_events(side.model)
    size = cell.counts["n"]
    if not (np.isfinite(side.draws[0]) and 0 < expected < size and side.draws.size > 2):
        return None
    at_least, above = (
        betainc(count, size - count + 1, expected / size) if 0 < count <= size else float(count == 0)
        for count in (events, events + 1)
    )
    p = min(at_least + above, 2 - at_least - above)
    if resampled := Test.of(for_testing(side.metric, side.draws) - np.cbrt(ratio), cell.df):
        return resampled._replace(p=max(p, resampled.p))
    if cell.is_survey:
        return None
    return Test(p, np.abs(np.random.default_rng(cell.rows[0]).standard_normal(side.draws.size - 1)))


def _worse_first(sides: tuple[Side, ...]) -> list[Side]:
    if METRICS[sides[0].metric].better:
        return sorted(sides, key=lambda side: side.draws[0])
    return sorted(sides, key=lambda side: -distance_from_one(side.draws[0]))


def distance_from_one(ratio: float) -> float:
    """Half and twice are equally far. A slope of zero or less is further than any above."""
    return abs(np.log(ratio)) if ratio > 0 else 1e3 - ratio


def _among_complete(sides: tuple[Side, ...]) -> dict[str, float]:
    """The estimate among complete records, if it differs from that among all by more than chance."""
    complete = [side.among_complete for side in sides]
    if not all(side.is_steady for side in [*sides, *complete]):
        return {}
    df = _design_df(*complete)
    if not wald_p(_difference(*sides) - _difference(*complete), df) < ERROR_RATE:
        return {}
    draws = complete[0].draws - (complete[1].draws if complete[1:] else 0)
    lower, upper = percentile_interval(draws, df)
    people = min(side.cell.rarer_outcomes for side in complete if side.cell)
    return {
        "complete_estimate": draws[0],
        "complete_lower": float(lower),
        "complete_upper": float(upper),
        "people": people,
    }
