"""Randomised survival trees on binned predictors, grown by XGBoost.

A split maximises the sum of observed² / expected events over its two sides, which is the log-rank statistic in Peto's
form. XGBoost's gain is that sum when each row's gradient is its event and its curvature is its expected events.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xgboost

from cohortrisk.metrics.compiled import kernel

BINS = 64
_SAMPLED_SHARE = 0.632
# Beyond this many for each event, further rows without one say almost nothing about where to split.
_OTHERS_PER_EVENT = 10


class Splits(NamedTuple):
    """One tree, by node. The root is node 0, and a leaf's children are negative."""

    children: np.ndarray
    predictor: np.ndarray
    first_bin_on_right: np.ndarray

    def leaves(self, x: np.ndarray) -> np.ndarray:
        return _descend(x, *self)


SINGLE_LEAF = Splits(np.full((1, 2), -1, np.int32), np.zeros(1, np.uint32), np.zeros(1, np.uint8))


def grow_splits(
    x: np.ndarray,
    observed: np.ndarray,
    expected: np.ndarray,
    *,
    trees: int,
    leaf_share: float,
    random: np.random.Generator,
) -> Iterator[Splits]:
    """`x` holds bins as uint8. A leaf has at least `leaf_share` of the weighted `expected` events."""
    is_event = observed > 0
    chance = np.where(is_event, 1, min(1, _OTHERS_PER_EVENT * is_event.sum() / max((~is_event).sum(), 1)))
    rows = np.flatnonzero(random.random(len(x)) < chance)
    data = xgboost.DMatrix(x[rows], nthread=1)
    parameters = {
        "num_parallel_tree": trees,
        "subsample": _SAMPLED_SHARE,
        # XGBoost rounds the number of predictors down.
        "colsample_bynode": min(1, (np.ceil(np.sqrt(x.shape[1])) + 0.5) / x.shape[1]),
        "min_child_weight": leaf_share * _SAMPLED_SHARE * expected.sum(),
        "max_depth": 0,
        "max_bin": BINS,
        "reg_lambda": 0,
        "base_score": 0,
        "seed": random.integers(2**31),
        "nthread": 1,
    }
    booster = xgboost.Booster(parameters, [data])
    booster.boost(data, 0, grad=-observed[rows], hess=(expected / chance)[rows])
    for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
        yield Splits(
            np.array([tree["left_children"], tree["right_children"]], np.int32).T.copy(),
            np.array(tree["split_indices"], np.uint32),
            np.ceil(tree["split_conditions"]).clip(0, BINS).astype(np.uint8),
        )


@kernel
def _descend(x: np.ndarray, children: np.ndarray, predictor: np.ndarray, first_bin_on_right: np.ndarray) -> np.ndarray:
    """All rows step down together, which leaves the processor no branch to mispredict."""
    node, waiting = np.zeros(len(x), np.uint32), np.arange(len(x), dtype=np.uint32)
    count = len(x) if children[0, 0] >= 0 else 0
    while count:
        kept = np.uint64(0)
        for position in range(count):
            row = waiting[position]
            at = node[row]
            node[row] = children[at, np.uint8(x[row, predictor[at]] >= first_bin_on_right[at])]
            waiting[kept] = row
            kept += np.uint64(children[node[row], 0] >= 0)
        count = int(np.int64(kept))
    return node
