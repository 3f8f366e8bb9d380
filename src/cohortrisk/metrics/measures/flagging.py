"""Whom a model flags, as a share and a total: a row for each threshold, and a last one for any rule of its own."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.incidence import risk_by_side
from cohortrisk.metrics.scored import Measure, Scored


def sides(block: Block, scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """The weight and the observed risk on either side of each threshold."""
    return risk_by_side(block, scored.once(_thresholds_reached), scored.thresholds.size)


def _thresholds_reached(scored: Scored) -> np.ndarray:
    return scored.bins(scored.thresholds)


def as_totals(block: Block, scored: Scored, weights: np.ndarray) -> np.ndarray:
    """Sums of weights, in the number of people whom the records stand for."""
    totals = weights * scored.people_per_weight
    # Poisson replicates vary in size, which a sample does not. A survey's replicates draw whole clusters.
    return totals if scored.is_survey else totals / block.once(_relative_size)


def _relative_size(block: Block) -> np.ndarray:
    is_counted = block.weight > 0
    if (block.weight == 1).all():
        return block.total / is_counted.size
    per_weight = np.divide(1, block.weight, out=np.zeros(is_counted.size), where=is_counted)
    return block.sums(per_weight)[0] / is_counted.sum()


def prepare(scored: Scored) -> Measure:
    def measure(block: Block) -> dict[str, np.ndarray]:
        parts = [block.once(sides, scored)[0]] if scored.thresholds.size else []
        if scored.by_rule is not None:
            parts.append(block.sums(np.column_stack([~scored.by_rule, scored.by_rule]))[:, None])
        unflagged, flagged = np.concatenate(parts, axis=1)
        return {"flagged": flagged / (unflagged + flagged), "flagged_total": as_totals(block, scored, flagged)}

    return measure
