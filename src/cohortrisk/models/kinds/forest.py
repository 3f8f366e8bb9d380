"""A random survival forest, or a probability forest for a yes or no.

Trees choose their splits from a sample of rows, on binned predictors. Each leaf's survival is then Kaplan-Meier's from
all rows and their exact times, so neither biases a risk.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cohortrisk.config.settings import OneOrMore
from cohortrisk.errors import InputError
from cohortrisk.files.tables import stacked
from cohortrisk.metrics.states import COMPETING, EVENT
from cohortrisk.models.equations.risks import absolute_risk
from cohortrisk.models.fitting.causes import Learned, fit_per_cause, times_to_combine
from cohortrisk.models.fitting.cut_points import bin_of, cut_points
from cohortrisk.models.fitting.design import learn_design
from cohortrisk.models.fitting.horizons import at_each
from cohortrisk.models.fitting.in_memory import InMemory
from cohortrisk.models.fitting.sample import (
    Sample,
    TimedSample,
    held_out_sets,
    notes_on_rows_left_out,
    sample_of,
    training_and_tuning_rows,
    tuning_table,
    with_tuning_people,
)
from cohortrisk.models.predictors import Tuned
from cohortrisk.models.task import SMALLEST_GROUP, Fit, Task
from cohortrisk.phrases import listed
from cohortrisk.target import Horizon, Target

if TYPE_CHECKING:
    from cohortrisk.models.fitting.forest_calibration import Calibration
    from cohortrisk.models.fitting.survival_trees import Tree

_RISK_STEPS = 8
_ROWS_AT_ONCE = 20_000
_EVENTS_TO_TUNE = 20
_UNTUNED_LEAF = 75


@dataclass(frozen=True)
class _Grown:
    """One cause's trees."""

    trees: "list[Tree]"
    calibration: "Calibration | None" = None
    main_time: int = 0

    def event_free(self, x: np.ndarray, times: np.ndarray) -> np.ndarray:
        if self.calibration is None:
            return _mean_event_free(self.trees, x, times)
        found = _mean_event_free(self.trees, x, np.append(times, self.main_time))
        return found[:, :-1] ** self.calibration.multiplier(found[:, -1], x)[:, None]


class Forest(Tuned):
    """A random survival forest with log-rank splits, or probability trees for a yes or no."""

    kind: Literal["forest"]
    trees: OneOrMore[Annotated[int, Field(ge=1, le=10_000)]] = Field([200], min_length=1)
    """The number of trees. From a list, the one with the best Harrell's C in held-out people is chosen."""
    min_leaf: int | None = Field(None, ge=1)
    """About the fewest training rows in a leaf. By default it is tuned, with `candidates`, and the risks are
    calibrated; giving it turns all that off. Small training sets get smaller leaves."""
    candidates: int | None = Field(None, ge=1)
    """How many columns each split chooses among. Tuned by default, or with `min_leaf` the root of their number."""

    @model_validator(mode="after")
    def _check_tuning(self) -> Self:
        if self.tuning_share and len(set(self.trees)) == 1:
            raise InputError("`tuning_share` chooses among numbers of `trees`. List several, or leave it out.")
        return self

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.survival_trees import BINS, grow

        task = with_tuning_people(task, self.tuning_share)
        rows = training_and_tuning_rows(task)
        design = learn_design(self, task)
        sample = sample_of(rows, design.matrix(rows), task, self.max_follow_up)
        cuts = [cut_points(column, BINS, smallest=1) for column in sample.training.x.T]
        # Single precision hides the rounding that rescaling the weights leaves, which could tip a tied split.
        weight = (sample.weight / sample.training.weight.mean()).astype(np.float32).astype(float)
        sample = replace(sample, x=_binned(sample.x, cuts), weight=weight)
        wanted = {horizon: _times_to_predict(sample.training, horizon) for horizon in task.target.horizons}
        times = np.unique(np.concatenate([part for parts in wanted.values() for part in parts]))
        events_first = sample.with_events_first() if isinstance(sample, TimedSample) else sample
        main = task.target.main_horizon

        def learn(of_cause: Sample, with_predictors: bool) -> Learned[_Grown]:
            if not (with_predictors and cuts):
                return Learned(_Grown(grow(of_cause.training, times, 1, None, task)))
            last = int(np.searchsorted(times, wanted[main][0 if of_cause is events_first else -1][-1]))
            return self._learn_cause(of_cause, times, last, task)

        learned = fit_per_cause(events_first, task, learn)

        def fit_at(horizon: Horizon) -> Fit:
            sample.check_can_be_fitted(horizon)
            positions = (np.searchsorted(times, part) for part in wanted[horizon])
            causes = list(zip(learned.value[horizon], positions, strict=True))
            return Fit({horizon: InMemory(design=design, from_terms=partial(_risk, causes, cuts, task.threads))})

        fit = at_each(task.target.horizons, fit_at)
        notes = design.notes + notes_on_rows_left_out(rows, sample) + learned.notes + fit.notes
        return Fit(fit.formulas, learned.tables, notes)

    def _learn_cause(self, sample: Sample, times: np.ndarray, last: int, task: Task) -> Learned[_Grown]:
        """`times[last]` stands for the main horizon."""
        from cohortrisk.models.fitting.forest_tuning import tune
        from cohortrisk.models.fitting.survival_trees import Shape, grow, usual_candidates

        counts, main, columns = np.unique(self.trees), task.target.main_horizon, sample.x.shape[1]
        shape = Shape(self.min_leaf or _UNTUNED_LEAF, self.candidates or usual_candidates(columns))
        calibration, tables, notes = None, [], []
        if self.min_leaf is None and sample.people_with(EVENT, main) >= _EVENTS_TO_TUNE:
            shape, calibration, table = tune(sample.training, main, self.candidates, counts[-1], task)
            tables.append(table)
            if task.with_tables:
                notes.append(
                    f"Out-of-bag risks chose leaves of {shape.min_leaf}, {shape.candidates} of {columns} columns "
                    f"at each split, and a power of {calibration.power:.2f} to calibrate the risks."
                )
        elif self.min_leaf is None:
            notes.append("There are too few events by the main horizon to tune the forest's leaves.")

        if len(counts) == 1:
            trees = grow(sample.training, times, counts[0], shape, task)
        else:
            (held,) = held_out_sets(sample, task.seed)
            trees, tuning = grow(sample[~held], times, counts[-1], shape, task), sample[held]
            risks = (1 - _mean_event_free(trees[:count], tuning.x, np.array([last]))[:, 0] for count in counts)
            scores = np.array([tuning.concordance(risk, main) for risk in risks])
            tables.append(tuning_table("forest", "trees", counts, "concordance", scores))
            best = counts[np.nanargmax(scores)]
            trees = trees[:best] if sample.for_tuning.any() else grow(sample, times, best, shape, task)
        return Learned(_Grown(trees, calibration, last), stacked({"tuning": table} for table in tables), notes)

    def describe(self, target: Target) -> str:
        counts = listed(map(str, self.trees), most=None)
        trees = f"{counts} trees" if len(self.trees) == 1 else f"the best by concordance of {counts} trees"
        kind = "survival" if target.is_timed else "probability"
        trees += "" if self.min_leaf else ", tuned and calibrated out of bag"
        return f"A random {kind} forest ({trees}) on {self._describe_predictors()}."

    @property
    def uses_threads(self) -> bool:
        return True

    @property
    def fits_every_copy(self) -> bool:
        return False

    @property
    def can_memorise(self) -> bool:
        return True

    @property
    def can_be_saved(self) -> bool:
        return False


def _risk(causes: list[tuple[_Grown, np.ndarray]], cuts: list[np.ndarray], threads: int, x: np.ndarray) -> np.ndarray:
    """`causes` has each one's trees, and which of their times the horizon reads."""

    def of_chunk(start: int) -> np.ndarray:
        binned = _binned(x[start : start + _ROWS_AT_ONCE], cuts)
        event, *competing = (grown.event_free(binned, times).T for grown, times in causes)
        return absolute_risk(event, competing[0]) if competing else 1 - event[-1]

    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(of_chunk, range(0, len(x), _ROWS_AT_ONCE))))


def _binned(x: np.ndarray, cuts: list[np.ndarray]) -> np.ndarray:
    binned = np.empty(x.shape, dtype=np.uint8)
    for position, own in enumerate(cuts):
        binned[:, position] = bin_of(x[:, position], own)
    return binned


def _times_to_predict(sample: Sample, horizon: Horizon) -> list[np.ndarray]:
    """For each cause that the horizon needs."""
    has_both = sample.people_with(COMPETING, horizon) and sample.people_with(EVENT, horizon)
    if not (isinstance(sample, TimedSample) and horizon and has_both):
        return [np.array([horizon or 0.0])]
    return times_to_combine(sample, horizon, _RISK_STEPS, SMALLEST_GROUP)


def _mean_event_free(trees: "list[Tree]", x: np.ndarray, times: np.ndarray) -> np.ndarray:
    total = np.zeros((len(x), len(times)))
    for tree in trees:
        total += tree.event_free.take(times, axis=1).take(tree.splits.leaves(x), axis=0)
    return total / len(trees)
