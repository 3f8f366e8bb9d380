"""Cohen's kappa for two models calling a risk high: above the records' observed risk, as in Hong 2023."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.incidence import risk_by_group
from cohortrisk.metrics.scored import Measure, Scored

WHY_EMPTY = {"kappa": "both models put everyone on one side of the observed risk"}


def prepare(scored: Scored, versus: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    disagree = (scored.once(_is_high) ^ versus.once(_is_high)) - 1

    def measure(block: Block) -> dict[str, np.ndarray]:
        (low, high), (versus_low, versus_high) = (block.once(_low_and_high, one) for one in (scored, versus))
        by_chance = (low * versus_high + high * versus_low) / block.total
        return {"kappa": 1 - risk_by_group(block, disagree, 1)[0][0] / by_chance}

    return measure


def _is_high(scored: Scored) -> np.ndarray:
    return (scored.risk > scored.followup.as_observed().observed[0]).astype(np.int32)


def _low_and_high(block: Block, scored: Scored) -> np.ndarray:
    return risk_by_group(block, scored.once(_is_high), 2)[0]
