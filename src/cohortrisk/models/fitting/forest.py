"""A random survival forest.

Trees choose their splits from a sample of rows, on binned predictors. Each leaf's survival is then Kaplan-Meier's from
all rows and their exact times, so neither biases a risk.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import SkipValidation

from cohortrisk.columns import COMPETING
from cohortrisk.metrics.compiled import kernel
from cohortrisk.metrics.cox import baseline_hazard
from cohortrisk.metrics.estimates import harrell_c
from cohortrisk.models.calculate import absolute_risk
from cohortrisk.models.fitting.causes import Learned, fit_per_cause, step_of_times
from cohortrisk.models.fitting.cut_points import bin_of, cut_points
from cohortrisk.models.fitting.design import learn_design
from cohortrisk.models.fitting.sample import (
    Sample,
    held_out_sets,
    notes_on_rows_left_out,
    sample_of,
    training_and_tuning_rows,
    tuning_table,
)
from cohortrisk.models.fitting.survival_trees import BINS, SINGLE_LEAF, Splits, grow_splits
from cohortrisk.models.formulas import Form
from cohortrisk.models.kinds.forest import Forest
from cohortrisk.models.task import Fit, Task

_RISK_STEPS = 8
_FEWEST_LEAVES = 15
_ROWS_AT_ONCE = 20_000
_MOST_TREES_AT_ONCE = 25


@dataclass(frozen=True)
class Tree:
    splits: Splits
    survival: np.ndarray
    """By node and time."""


class FittedForest(Form):
    """Holds its trees in memory, and is never written to a file."""

    design: SkipValidation[Any]
    cuts: SkipValidation[Any]
    causes: SkipValidation[Any]
    threads: int

    def risk(self, rows: pd.DataFrame) -> np.ndarray:
        x = self.design.matrix(rows)

        def of_chunk(start: int) -> np.ndarray:
            binned = _binned(x[start : start + _ROWS_AT_ONCE], self.cuts)
            event, *competing = (_mean_survival(trees, binned).T for trees in self.causes)
            return absolute_risk(event, competing[0]) if competing else 1 - event[-1]

        with ThreadPoolExecutor(self.threads) as pool:
            risk = np.concatenate(list(pool.map(of_chunk, range(0, len(x), _ROWS_AT_ONCE))))
        return np.where(np.isnan(x).any(axis=1), np.nan, risk.clip(0, 1))


def fit_forest(model: Forest, task: Task) -> Fit:
    rows = training_and_tuning_rows(task)
    design = learn_design(model, task)
    sample = sample_of(rows, design.matrix(rows), task, model.max_follow_up)
    cuts = [cut_points(column, BINS, smallest=1) for column in sample.training.x.T]
    # Single precision hides the rounding that rescaling the weights leaves, which could tip a tied split.
    weight = (sample.weight / sample.training.weight.mean()).astype(np.float32).astype(float)
    sample = replace(sample, x=_binned(sample.x, cuts), weight=weight)
    times_of_causes = iter(_times_to_predict(sample.training, task))

    def learn(of_cause: Sample, with_predictors: bool) -> Learned[list[Tree]]:
        times, counts = next(times_of_causes), np.unique(model.trees)
        if not (with_predictors and cuts):
            return Learned(_grow(of_cause.training, times, 1, None, task))
        if len(counts) == 1:
            return Learned(_grow(of_cause.training, times, counts[0], model.min_leaf, task))
        (held,) = held_out_sets(of_cause, task.seed)
        trees, tuning = _grow(of_cause[~held], times, counts[-1], model.min_leaf, task), of_cause[held]
        risks = (1 - _mean_survival(trees[:count], tuning.x)[:, -1] for count in counts)
        scores = np.array([harrell_c(tuning.time, tuning.event, r, task.horizon, tuning.weight) for r in risks])
        table = tuning_table("forest", "trees", counts, "concordance", scores)
        best = counts[np.nanargmax(scores)]
        trees = trees[:best] if of_cause.for_tuning.any() else _grow(of_cause, times, best, model.min_leaf, task)
        return Learned(trees, {"tuning": table})

    learned = fit_per_cause(sample.with_events_first(), task, learn)
    forest = FittedForest(design=design, cuts=cuts, causes=learned.value, threads=task.threads)
    return Fit(forest, learned.tables, design.notes + notes_on_rows_left_out(rows, sample) + learned.notes)


def _binned(x: np.ndarray, cuts: list[np.ndarray]) -> np.ndarray:
    binned = np.empty(x.shape, dtype=np.uint8)
    for position, own in enumerate(cuts):
        binned[:, position] = bin_of(x[:, position], own)
    return binned


def _times_to_predict(sample: Sample, task: Task) -> list[np.ndarray]:
    """For the event, the end of each step; for what competes, just before the step's typical event."""
    if not sample.people_with(COMPETING, task.horizon):
        return [np.array([task.horizon])]
    times = pd.Series(sample.time[sample.event & (sample.time <= task.horizon)])
    steps = times.groupby(step_of_times(sample, task, times.to_numpy(), _RISK_STEPS))
    return [steps.max().to_numpy(), np.nextafter(steps.median().to_numpy(), -np.inf)]


def _grow(sample: Sample, times: np.ndarray, count: int, min_leaf: int | None, task: Task) -> list[Tree]:
    """Each batch of trees has a seed of its own, so the threads make no difference."""
    sample = sample[np.lexsort((~sample.event, sample.time))]
    event, rows_by_time = sample.event, np.searchsorted(sample.time, times, side="right")

    def with_survival(splits: Splits) -> Tree:
        return Tree(splits, _kaplan_meier(splits.leaves(sample.x), event, sample.weight, rows_by_time))

    if not (min_leaf and event.any()):
        return [with_survival(SINGLE_LEAF)]
    event_times, hazard = baseline_hazard(np.zeros(len(sample)), sample.time, event, sample.weight, efron=False)
    expected = sample.weight * np.append(0, hazard)[np.searchsorted(event_times, sample.time, side="right")]
    observed, leaf_share = sample.weight * event, min(min_leaf / len(sample), 1 / _FEWEST_LEAVES)
    at_once = int(np.clip(2_000_000 // len(sample), 1, _MOST_TREES_AT_ONCE))

    def grow_batch(first: int) -> list[Tree]:
        random, trees = np.random.default_rng([task.seed, first]), min(at_once, count - first)
        grown = grow_splits(sample.x, observed, expected, trees=trees, leaf_share=leaf_share, random=random)
        return list(map(with_survival, grown))

    with ThreadPoolExecutor(task.threads) as pool:
        return [tree for batch in pool.map(grow_batch, range(0, count, at_once)) for tree in batch]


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


def _mean_survival(trees: list[Tree], x: np.ndarray) -> np.ndarray:
    total = np.zeros((len(x), trees[0].survival.shape[1]))
    for tree in trees:
        total += tree.survival.take(tree.splits.leaves(x), axis=0)
    return total / len(trees)
