"""Choose a forest's leaves and candidate predictors by its out-of-bag risks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, reduce
from math import ceil, log2
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.metrics.compiled import kernel
from cohortrisk.models.fitting import survival_trees
from cohortrisk.models.fitting.forest_calibration import Calibration, calibrate, cumulative_hazard
from cohortrisk.models.fitting.sample import Sample, TimedSample, tuning_table
from cohortrisk.models.fitting.survival_trees import Shape, expected_events, grow_splits
from cohortrisk.models.task import Task
from cohortrisk.target import Horizon

_SMALLEST_LEAF = 5
_TREES_AT_ONCE = 16
_TREES_TO_COMPARE = 64
_TREES_TO_CALIBRATE = 128
# A hazard of zero has no logarithm, so any below this share of the mean counts as that.
_LEAST_SHARE = 0.02


class Tuning(NamedTuple):
    shape: Shape
    calibration: Calibration
    table: pd.DataFrame


@dataclass(frozen=True)
class _OutOfBag:
    """What a few trees say of the people whom they did not draw."""

    sample: Sample
    event_free: np.ndarray
    least_hazard: float
    reliability: float
    """The share of the log hazards' variance that the whole forest would keep. The rest is for want of trees."""

    @property
    def log_hazard(self) -> np.ndarray:
        return np.log(cumulative_hazard(self.event_free, self.least_hazard))

    def concordance(self) -> float:
        """As the whole forest would have it, since a few trees alone would favour large leaves."""
        return 0.5 + (self.sample.concordance(self.log_hazard, None) - 0.5) / np.sqrt(self.reliability)


def tune(sample: Sample, horizon: Horizon, candidates: int | None, trees: int, task: Task) -> Tuning:
    """For a forest of so many trees, by the outcomes up to the horizon. `sample.x` holds bins."""
    bags = _Bags(sample.cut_at(horizon) if isinstance(sample, TimedSample) and horizon else sample, trees, task)
    columns, usual = sample.x.shape[1], survival_trees.usual_candidates(sample.x.shape[1])
    doublings = ceil(log2(max(len(sample) / survival_trees.FEWEST_LEAVES / _SMALLEST_LEAF, 1)))
    ladders = {
        "min_leaf": [_SMALLEST_LEAF * 2**step for step in range(doublings + 1)],
        "candidates": [candidates]
        if candidates
        else sorted({min(ceil(usual * 2.0**n), columns) for n in (-1, 0, 1, 2)}),
    }

    @cache
    def score(shape: Shape) -> float:
        return bags.out_of_bag(shape, _TREES_TO_COMPARE).concordance()

    best, tables = Shape(ladders["min_leaf"][doublings // 2], candidates or usual), []
    for setting in ("candidates", "min_leaf"):
        shapes = [best._replace(**{setting: value}) for value in ladders[setting]]
        # Climb from the current value, and stop where neither neighbour is better.
        tried, at = list[int](), shapes.index(best)
        while not tried or shapes[at] != best:
            best, near = shapes[at], range(max(at - 1, 0), min(at + 2, len(shapes)))
            tried += near
            at = max([at, *near], key=lambda position: score(shapes[position]))
        positions = [shapes.index(best), *sorted(set(tried) - {at})]
        values, scores = np.array([(ladders[setting][n], score(shapes[n])) for n in positions]).T
        tables.append(tuning_table("forest", setting, values, "concordance", np.nan_to_num(scores, nan=0.5)))
    found = bags.out_of_bag(best, _TREES_TO_CALIBRATE)
    calibration = calibrate(found.sample, found.log_hazard, found.reliability, found.least_hazard)
    table = pd.concat([one.sort_values("value") for one in tables], ignore_index=True)
    return Tuning(best, calibration, table)


class _Bags:
    """Trees that each draw whole people, so that repeated exams and a resample's copies cannot vouch for each other.

    Every setting is tried on the same draws.
    """

    def __init__(self, sample: Sample, trees: int, task: Task) -> None:
        person = np.unique(sample.person, return_inverse=True)[1]
        self.sample = sample = replace(sample, person=person)[np.argsort(person, kind="stable")]
        self.starts = np.append(np.flatnonzero(np.diff(sample.person, prepend=-1)), len(sample))
        self.trees, self.task, self.is_timed = trees, task, isinstance(sample, TimedSample)
        each = expected_events(sample)
        self.overall = float(np.max(each))
        self.observed, self.expected = sample.weight * sample.event, sample.weight * each
        self._sums: dict[Shape, tuple[int, np.ndarray]] = {}

    def out_of_bag(self, shape: Shape, count: int) -> _OutOfBag:
        """Asked for more trees of a shape, it adds to those that it has grown."""
        grown, sums = self._sums.get(shape, (0, np.zeros((3, len(self.sample)))))
        numbers = range(grown // _TREES_AT_ONCE, count // _TREES_AT_ONCE)
        with ThreadPoolExecutor(self.task.threads) as pool:
            sums = reduce(np.add, pool.map(lambda number: self._batch(shape, number), numbers), sums)
        self._sums[shape] = count, sums
        times_out, total, squares = sums
        known = times_out > 1
        sample, times_out, mean = self.sample[known], times_out[known], total[known] / times_out[known]
        least = _LEAST_SHARE * self.overall
        hazard = cumulative_hazard(mean, least)
        between_trees = (squares[known] - times_out * mean**2) / (times_out - 1) / (hazard * np.exp(-hazard)) ** 2
        # People count for the events that they are expected to have, as they do in any measure of fit.
        weight = sample.weight * -np.expm1(-hazard)
        spread = np.cov(np.log(hazard), aweights=weight, ddof=0)
        noise = np.average(between_trees * np.maximum(1 / times_out - 1 / self.trees, 0), weights=weight)
        return _OutOfBag(sample, mean, least, max(1 - noise / spread, 0.5) if spread > 0 else 1.0)

    def _batch(self, shape: Shape, number: int) -> np.ndarray:
        """For each row: how many of these trees did not draw it, and the sum and sum of squares of what they say."""
        sample, random = self.sample, np.random.default_rng([self.task.seed, number, 1])
        people = len(self.starts) - 1
        bags = [(random.random(people) < survival_trees.SAMPLED_SHARE)[sample.person] for _ in range(_TREES_AT_ONCE)]
        trees = grow_splits(
            sample.x,
            self.observed,
            self.expected,
            trees=bags,
            leaf_share=shape.leaf_share(len(sample)),
            candidates=shape.candidates,
            random=random,
        )
        sums = np.zeros((3, len(sample)))
        for splits, drawn in zip(trees, bags, strict=True):
            events = self.overall * _ratio_among_others(
                splits.leaves(sample.x), self.observed, self.expected, self.starts
            )
            event_free = ~drawn * (np.exp(-events) if self.is_timed else 1 - events)
            sums += ~drawn, event_free, event_free**2
        return sums


@kernel
def _ratio_among_others(leaf: np.ndarray, observed: np.ndarray, expected: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Observed over expected events in each row's leaf, without its own person's rows, which begin at `starts`."""
    in_leaf, due_in_leaf = np.bincount(leaf, observed), np.bincount(leaf, expected)
    ratio = np.ones(len(leaf))
    own, own_due = np.zeros(len(in_leaf)), np.zeros(len(in_leaf))
    for person in range(len(starts) - 1):
        for row in range(starts[person], starts[person + 1]):
            own[leaf[row]] += observed[row]
            own_due[leaf[row]] += expected[row]
        for row in range(starts[person], starts[person + 1]):
            due = due_in_leaf[leaf[row]] - own_due[leaf[row]]
            if due > 0:
                ratio[row] = (in_leaf[leaf[row]] - own[leaf[row]]) / due
        for row in range(starts[person], starts[person + 1]):
            own[leaf[row]] = own_due[leaf[row]] = 0
    return ratio
