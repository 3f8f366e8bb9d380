"""The claims that a report may make, tested together so that the chance of any false one is 5%.

A claim's p-value is divided by its part of the error rate. Its adjusted p-value is the share of replicates in which
any claim looks as strong by chance, which allows for how alike the models and groups are.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np
from scipy.special import ndtr

from cohortrisk.evaluate.cells import Cell, Division, Layout, widened
from cohortrisk.evaluate.drift import Change, best_fitting
from cohortrisk.evaluate.specification import Subject
from cohortrisk.metrics.catalog import CALIBRATION, METRICS, TAIL, is_within_margin
from cohortrisk.metrics.inference import deviations, nearly_all_worked, percentile_interval, wald_p
from cohortrisk.metrics.scales import on_scale

ERROR_RATE = 2 * TAIL


class Tier(Enum):
    """The tiers that a study has divide the error rate in these proportions, and a tier's claims share equally."""

    CALIBRATION = 0.15
    BETTER_MODEL = 0.08
    GAP = 0.72
    GAP_AMONG_MANY = 0.2
    SUBGROUP_CALIBRATION = 0.05
    DRIFT_IN_LEVEL = 1.0
    OTHER_DRIFT = 0.3


@dataclass(frozen=True)
class Side:
    """One model's estimate in one group, among the records that all of `subject` scored."""

    subject: Subject
    model: str
    group: int

    def cell(self, layout: Layout) -> Cell | None:
        cell = layout[self.subject][self.group] if self.subject in layout else None
        return cell if cell and cell.rows.size and not cell.is_thin else None


@dataclass
class Claims:
    margin: float
    _tested: Counter[Tier] = field(default_factory=Counter)
    _largest: dict[Tier, np.ndarray] = field(default_factory=dict)
    _candidates: list[tuple[Tier, float, dict[str, Any]]] = field(default_factory=list)

    def test(self, tier: Tier, metric: str, sides: list[Side], division: Division, place: dict[str, Any]) -> None:
        """That one side's metric is ideal, or that two sides' are equal."""
        subgrouping, layout, complete = division
        if not (evidence := _evidence(sides, metric, layout)):
            return
        values, scaled, df = evidence
        if not (p := self._count(tier, scaled, df)) <= ERROR_RATE:
            return
        if len(sides) == 1 and is_within_margin(*percentile_interval(values[0], df), self.margin):
            return
        sides = _in_order(tier, metric, sides, [draws[0] for draws in values])
        row = place | {"metric": metric} | _named(tier, metric, sides, subgrouping.keys, values[0][0])
        self._candidates.append((tier, p, row | _among_complete(sides, metric, layout, complete)))

    def test_drift(self, tier: Tier, change: Change, place: dict[str, Any]) -> None:
        if (p := self._count(tier, change.scaled, change.df)) <= ERROR_RATE:
            self._candidates.append((tier, p, place | change.row()))

    def _count(self, tier: Tier, scaled: np.ndarray, df: float) -> float:
        """Add a claim to the family, and give its own p; NaN if it cannot be tested."""
        centred, se = deviations(scaled)
        if not se > 0:
            return np.nan
        self._tested[tier] += 1
        self._largest[tier] = np.fmax(self._largest.get(tier, 0), np.abs(centred) / se)
        return wald_p(scaled, df)

    def findings(self) -> list[dict[str, Any]]:
        """The claims that stand, by tier and then by strength."""
        if not self._candidates:
            return []
        shares = sum(tier.value for tier in self._tested)
        part = {tier: tier.value / shares / count for tier, count in self._tested.items()}
        by_chance = np.min([2 * ndtr(-largest) / part[tier] for tier, largest in self._largest.items()], axis=0)
        rows = []
        for tier, p, row in sorted(self._candidates, key=lambda one: (list(Tier).index(one[0]), one[1])):
            as_strong = ((by_chance <= p / part[tier]).sum() + 1) / (by_chance.size + 1)
            if (adjusted := np.clip(as_strong, p, p / part[tier])) <= ERROR_RATE:
                rows.append((p, row | {"p_adjusted": adjusted}))
        return [*(row for _, row in rows if row["kind"] != "drift"), *best_fitting(rows)]


def _evidence(sides: list[Side], metric: str, layout: Layout) -> tuple[list[np.ndarray], np.ndarray, float] | None:
    """Each side's draws, those of the claim on a scale where it says "not zero", and their degrees of freedom."""
    cells = [cell for side in sides if (cell := side.cell(layout))]
    if len(cells) < len(sides):
        return None
    values = [cell.draws(side.model, metric) for side, cell in zip(sides, cells, strict=True)]
    versus = values[1] if len(values) > 1 else np.ones(1)
    scaled = on_scale(metric, values[0]) - on_scale(metric, versus)
    scaled[np.isinf(scaled)] = np.nan
    if sides[0].model != sides[-1].model:
        scaled = widened(scaled, cells[0].widening(sides[0].model, sides[-1].model))
    if np.isnan(scaled[0]) or not nearly_all_worked(scaled):
        return None
    return values, scaled, min(cell.df for cell in cells)


def _in_order(tier: Tier, metric: str, sides: list[Side], estimates: list[float]) -> list[Side]:
    """The better model first, or the group that is further from ideal."""
    distance: Callable[[float], float] = np.negative if METRICS[metric].better else _distance_from_one
    worst_first = sorted(zip(sides, estimates, strict=True), key=lambda pair: -distance(pair[1]))
    return [side for side, _ in worst_first][:: -1 if tier == Tier.BETTER_MODEL else 1]


def _distance_from_one(ratio: float) -> float:
    """Half and twice are equally far. A slope of zero or less is further than any above."""
    return abs(np.log(ratio)) if ratio > 0 else 1e3 - ratio


def _named(tier: Tier, metric: str, sides: list[Side], groups: list[str], estimate: float) -> dict[str, str]:
    row = {"model": sides[0].model, "subgroup": groups[sides[0].group]}
    if len(sides) == 1:
        return row | {"kind": "miscalibration", "reason": CALIBRATION[metric][bool(estimate > 1)]}
    if tier == Tier.BETTER_MODEL:
        return row | {"kind": "better_model", "versus_model": sides[1].model}
    return row | {"kind": "gap", "versus_subgroup": groups[sides[1].group]}


def _among_complete(sides: list[Side], metric: str, layout: Layout, complete: Layout) -> dict[str, float]:
    """The estimate among complete records, if it differs from that among all by more than chance."""
    everyone, found = _evidence(sides, metric, layout), _evidence(sides, metric, complete)
    if not (everyone and found and wald_p(everyone[1] - found[1], found[2]) < ERROR_RATE):
        return {}
    values, _, df = found
    draws = values[0] - values[1] if len(values) > 1 else values[0]
    lower, upper = percentile_interval(draws, df)
    counts = [cell.counts for side in sides if (cell := side.cell(complete))]
    people = min(min(one["events"], one["n"] - one["events"]) for one in counts)
    return {
        "complete_estimate": draws[0],
        "complete_lower": float(lower),
        "complete_upper": float(upper),
        "people": people,
    }
