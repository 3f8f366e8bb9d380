"""Randomised survival or probability trees on binned predictors, grown by XGBoost.

A split maximises the sum of observed² / expected events over its two sides, which is the log-rank statistic in Peto's
form. XGBoost's gain is that sum when each row's gradient is its event and its curvature is its expected events.
For a yes or no, everyone expects the same, and that is Gini's criterion.
"""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import xgboost

from cohortrisk.metrics.compiled import kernel
from cohortrisk.metrics.cox import baseline_hazard
from cohortrisk.models.fitting.sample import Sample, TimedSample
from cohortrisk.models.task import Task

BINS = 64
FEWEST_LEAVES = 15
_MOST_TREES_AT_ONCE = 25
SAMPLED_SHARE = 0.632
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


class Tree(NamedTuple):
    splits: Splits
    event_free: np.ndarray
    """The share without the event, by node and time."""


class Shape(NamedTuple):
    min_leaf: int
    candidates: int
    """How many columns each split chooses among."""

    def leaf_share(self, rows: int) -> float:
        return min(self.min_leaf / rows, 1 / FEWEST_LEAVES)


def usual_candidates(columns: int) -> int:
    return int(np.ceil(np.sqrt(columns)))


def grow(sample: Sample, times: np.ndarray, count: int, shape: Shape | None, task: Task) -> list[Tree]:
    """Each batch of trees has a seed of its own, so the threads make no difference."""
    if isinstance(sample, TimedSample):
        sample = sample[np.lexsort((~sample.event, sample.time))]
        rows_by_time = np.searchsorted(sample.time, times, side="right")
    else:
        # With the events first, the product limit over all rows is the share without one.
        sample, rows_by_time = sample[np.argsort(~sample.event, kind="stable")], np.array([len(sample)])
    event = sample.event

    def with_leaves(splits: Splits) -> Tree:
        return Tree(splits, _kaplan_meier(splits.leaves(sample.x), event, sample.weight, rows_by_time))

    if not (shape and event.any()):
        return [with_leaves(SINGLE_LEAF)]
    observed, expected = sample.weight * event, sample.weight * expected_events(sample)
    leaf_share = shape.leaf_share(len(sample))
    at_once = int(np.clip(2_000_000 // len(sample), 1, _MOST_TREES_AT_ONCE))

    def grow_batch(first: int) -> list[Tree]:
        random, trees = np.random.default_rng([task.seed, first]), int(min(at_once, count - first))
        grown = grow_splits(
            sample.x, observed, expected, trees=trees, leaf_share=leaf_share, candidates=shape.candidates, random=random
        )
        return list(map(with_leaves, grown))

    with ThreadPoolExecutor(task.threads) as pool:
        return [tree for batch in pool.map(grow_batch, range(0, count, at_once)) for tree in batch]


def expected_events(sample: Sample) -> np.ndarray | float:
    if not isinstance(sample, TimedSample):
        return float(np.average(sample.event, weights=sample.weight))
    times, hazard = baseline_hazard(np.zeros(len(sample)), sample.time, sample.event, sample.weight, efron=False)
    return np.append(0, hazard)[np.searchsorted(times, sample.time, side="right")]


def grow_splits(
    x: np.ndarray,
    observed: np.ndarray,
    expected: np.ndarray,
    *,
    trees: int | list[np.ndarray],
    leaf_share: float,
    candidates: int,
    random: np.random.Generator,
) -> Iterator[Splits]:
    """`x` holds bins as uint8. A leaf has at least `leaf_share` of the weighted `expected` events.

    `trees` is their number, or for each a mask of the rows that it draws.
    """
    is_event = observed > 0
    chance = np.where(is_event, 1, min(1, _OTHERS_PER_EVENT * is_event.sum() / max((~is_event).sum(), 1)))
    rows = np.flatnonzero(random.random(len(x)) < chance)
    data = xgboost.DMatrix(x[rows], nthread=1)
    parameters = {
        "num_parallel_tree": trees if isinstance(trees, int) else 1,
        "subsample": SAMPLED_SHARE if isinstance(trees, int) else 1,
        # XGBoost rounds the number of predictors down.
        "colsample_bynode": min(1, (candidates + 0.5) / x.shape[1]),
        "min_child_weight": leaf_share * SAMPLED_SHARE * expected.sum(),
        "max_depth": 0,
        "max_bin": BINS,
        "reg_lambda": 0,
        "base_score": 0,
        "seed": random.integers(2**31),
        "nthread": 1,
    }
    booster = xgboost.Booster(parameters, [data])
    gradient, curvature = -observed[rows], (expected / chance)[rows]
    for number, drawn in enumerate([True] if isinstance(trees, int) else [mask[rows] for mask in trees]):
        booster.boost(data, number, grad=gradient * drawn, hess=curvature * drawn)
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


@kernel
def _kaplan_meier(leaf: np.ndarray, event: np.ndarray, weight: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each leaf's survival once the first `ends` rows, in order of time, have left."""
    at_risk = np.bincount(leaf, weight)
    survival = np.ones(len(at_risk))
    recorded = np.empty((len(at_risk), len(ends)), dtype=np.float32)
    start = 0
    for step, end in enumerate(ends):
        for row in range(start, end):
            if event[row]:
                survival[leaf[row]] *= 1 - weight[row] / max(at_risk[leaf[row]], weight[row])
            at_risk[leaf[row]] -= weight[row]
        recorded[:, step] = survival
        start = end
    return recorded
