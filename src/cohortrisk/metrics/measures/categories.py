"""The share of people in each category of risk, with a row for each."""

import numpy as np

from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.scored import Measure, Scored


def counted(scored: Scored) -> dict[str, np.ndarray]:
    return {"category_share": np.bincount(scored.category, minlength=scored.categories.size + 1)}


def prepare(scored: Scored) -> Measure:
    def measure(block: Block) -> dict[str, np.ndarray]:
        weights = block.sums_by(scored.category, scored.categories.size + 1, scored.risk)[0]
        return {"category_share": weights / weights.sum(axis=0)}

    return measure
