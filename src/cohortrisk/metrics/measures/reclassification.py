"""Pencina's net reclassification improvement under censoring, by any change in risk and by category."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.incidence import risk_by_group
from cohortrisk.metrics.scored import Measure, Scored

SAME, DOWN, UP = -1, 0, 1


def movement(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    return (2 * (new > old) + (new < old)).astype(np.int32) + SAME


def prepare(scored: Scored, versus: Scored) -> Measure:
    scored.followup.require_both_outcomes()
    movements = {"nri": movement(scored.risk, versus.risk)}
    if scored.categories.size:
        movements["categorical_nri"] = movement(scored.category, versus.category)

    def measure(block: Block) -> dict[str, np.ndarray]:
        values = {}
        for name, moved in movements.items():
            weights, risks = risk_by_group(block, moved, 2)
            events, others = weights * risks / block.total, weights * (1 - risks) / block.total
            values[f"{name}_events"] = (events[UP] - events[DOWN]) / block.observed
            values[f"{name}_nonevents"] = (others[DOWN] - others[UP]) / (1 - block.observed)
            values[name] = values[f"{name}_events"] + values[f"{name}_nonevents"]
        return values

    return measure
