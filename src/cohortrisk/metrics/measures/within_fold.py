"""Concordance among pairs from the same fold.

Pooled out-of-fold risks come from different fits, and pairs across folds bias C downward.
"""

import numpy as np

from cohortrisk.metrics.concordance import comparable_pairs, concordant_pairs, rank
from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.scored import Measure, Scored

NAMES = ("uno_c_within_fold", "harrell_c_within_fold", "auc_within_fold")
WHY_EMPTY = dict.fromkeys(NAMES, "no comparable pairs within a fold")


def prepare(scored: Scored) -> Measure:
    assert scored.fold is not None
    scored.followup.require_both_outcomes()
    order = scored.ranking.order
    rankings = [rank(scored.risk, order[scored.fold[order] == fold]) for fold in np.unique(scored.fold)]

    def measure(block: Block) -> dict[str, np.ndarray]:
        concordant = np.sum([concordant_pairs(block, ranking) for ranking in rankings], axis=0)
        comparable = np.sum([comparable_pairs(block, ranking.order) for ranking in rankings], axis=0)
        return dict(zip(NAMES, concordant / comparable, strict=True))

    return measure
