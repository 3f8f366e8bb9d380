"""The Brier score, and how much of the score of giving everyone the observed risk the model removes."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.scored import Measure, Scored

WHY_EMPTY = {"ipa": "everyone has the same outcome"}


def prepare(scored: Scored) -> Measure:
    scored.followup.require_horizon()
    squared_error = (scored.followup.is_event - scored.risk)[scored.followup.kept] ** 2

    def measure(block: Block) -> dict[str, np.ndarray]:
        brier = block.completed.complete_sums(squared_error)[0] / block.completed.total
        return {"brier": brier, "ipa": 1 - brier / (block.observed * (1 - block.observed))}

    return measure
