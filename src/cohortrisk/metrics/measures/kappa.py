"""Cohen's kappa for two models calling a risk high: above the records' observed risk, as in Hong 2023."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.scored import Measure, Scored

WHY_EMPTY = {"kappa": "both models put everyone on one side of the observed risk"}


def prepare(scored: Scored, versus: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    cut = scored.followup.as_observed().observed[0]
    calls = (2 * (scored.risk > cut) + (versus.risk > cut)).astype(np.int32)

    def measure(block: Block) -> dict[str, np.ndarray]:
        neither, second, first, both = block.sums_by(calls, 4, scored.risk)[0]
        by_chance = (both + first) * (neither + first) + (both + second) * (neither + second)
        return {"kappa": 2 * (both * neither - first * second) / by_chance}

    return measure
