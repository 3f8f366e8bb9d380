"""Calibration in the large: the observed risk, the mean predicted risk, and their ratio."""

import numpy as np

from cohortrisk.metrics.followup import Block, NotEstimable
from cohortrisk.metrics.scored import Measure, Scored

WHY_EMPTY = {"oe_ratio": "the expected risk is zero"}


def mean_risk(block: Block, scored: Scored) -> np.ndarray:
    return block.sums(scored.risk)[0] / block.total


def prepare(scored: Scored) -> Measure:
    def measure(block: Block) -> dict[str, np.ndarray | NotEstimable]:
        expected = block.once(mean_risk, scored)
        if not scored.followup.reaches_horizon:
            unknown = NotEstimable(scored.followup.why_not_reached)
            return {"observed": unknown, "expected": expected, "oe_ratio": unknown}
        observed = np.where(block.total > 0, block.observed, np.nan)
        return {"observed": observed, "expected": expected, "oe_ratio": observed / expected}

    return measure
