"""Uno's C, Harrell's C and the AUC."""

import numpy as np

from cohortrisk.metrics.concordance import comparable_pairs, concordant_pairs
from cohortrisk.metrics.followup import NO_EVENTS, Block, NotEstimable
from cohortrisk.metrics.scored import Measure, Scored

NAMES = ("uno_c", "harrell_c", "auc")
WHY_EMPTY = dict.fromkeys(NAMES, "no comparable pairs")


def prepare(scored: Scored) -> Measure:
    scored.followup.require_horizon()
    if not scored.followup.has_events:
        raise NotEstimable(NO_EVENTS)
    ranking = scored.ranking

    def measure(block: Block) -> dict[str, np.ndarray]:
        return dict(zip(NAMES, concordant_pairs(block, ranking) / block.once(comparable_pairs), strict=True))

    return measure
