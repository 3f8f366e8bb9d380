"""The training rows as arrays, and the ways to hold some of their people out."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from cohortrisk.columns import CLUSTER, COHORT, DRAW, PERSON, STATUS, STRATUM, TIME, WEIGHT
from cohortrisk.metrics.cox import RiskSets
from cohortrisk.metrics.fine_gray import SubdistributionSets
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT, snapped
from cohortrisk.metrics.weights import in_common_unit
from cohortrisk.models.task import SMALLEST_GROUP, CannotFit, Task
from cohortrisk.target import Horizon

BASELINE_STRATUM, CENSORING_GROUP = "_baseline_stratum", "_censoring_group"
"""Rows with one of these columns give a `StratifiedSample` or a `SubdistributionSample`."""
_TUNING_SHARE = 0.3


@dataclass(frozen=True)
class Sample:
    """Rows with a yes/no outcome."""

    x: np.ndarray
    status: np.ndarray
    weight: np.ndarray
    person: np.ndarray
    cluster: np.ndarray
    """The survey's cluster, or else the person."""
    for_tuning: np.ndarray
    """Rows that the design set aside for tuning. No fit may learn from them."""

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def event(self) -> np.ndarray:
        return self.status == EVENT

    @property
    def training(self) -> Self:
        return self[~self.for_tuning] if self.for_tuning.any() else self

    @property
    def is_simple(self) -> bool:
        """Whether the likelihood's own variances and tests hold: equal weights, and rows that are independent."""
        return bool(not np.ptp(self.weight) and np.unique(self.cluster).size == len(self))

    def without_times(self) -> "Sample":
        return Sample(*(getattr(self, field.name) for field in fields(Sample)))

    def people_among(self, rows: np.ndarray) -> int:
        """How many of the training people have such a row."""
        return int(np.count_nonzero(np.bincount(self.person[rows & ~self.for_tuning])))

    def people_with(self, status: int, horizon: Horizon = None) -> int:
        return self.people_among(self.status == status)

    def support(self, rows: np.ndarray | bool = True) -> int:
        """The fewer of the people with and without the event among some rows, unless there are none of a kind."""
        return min(filter(None, (self.people_among(rows & side) for side in (self.event, ~self.event))), default=0)

    def concordance(self, risk: np.ndarray, horizon: Horizon) -> float:
        from cohortrisk.metrics.estimates import auc  # Loads Numba, which most fits do not need.

        return auc(self.event, risk, self.weight)

    def check_can_be_fitted(self, horizon: Horizon) -> None:
        if not (self.people_among(self.event) and self.people_among(~self.event)):
            raise CannotFit("the training rows with all their inputs do not hold people with and without the outcome")


@dataclass(frozen=True)
class TimedSample(Sample):
    """Rows with follow-up."""

    time: np.ndarray

    def risk_sets(self) -> RiskSets:
        return RiskSets(self.time, self.event, in_common_unit(self.weight))

    def people_with(self, status: int, horizon: Horizon = None) -> int:
        return self.people_among((self.status == status) & (self.time <= (horizon or np.inf)))

    def concordance(self, risk: np.ndarray, horizon: Horizon) -> float:
        from cohortrisk.metrics.estimates import harrell_c

        return harrell_c(self.time, self.event, risk, horizon or self.time.max(), self.weight)

    def cut_at(self, end: float) -> Self:
        time = snapped(self.time, end)
        return replace(self, time=np.minimum(time, end), status=np.where(time > end, CENSORED, self.status))

    def for_competing_events(self) -> Self:
        """The same people, with the two causes' roles swapped."""
        swapped = np.select([self.event, self.status == COMPETING], [COMPETING, EVENT], CENSORED)
        return replace(self, status=swapped)

    def with_events_first(self) -> Self:
        """Events moved just ahead of any competing events at their time, so that the two hazards combine
        into Aalen-Johansen's risk however coarse the times are."""
        return replace(self, time=np.where(self.event, np.nextafter(self.time, -np.inf), self.time))

    def check_can_be_fitted(self, horizon: Horizon) -> None:
        """At that horizon, or without one, at any."""
        if not self.people_with(EVENT, horizon):
            raise CannotFit("no training row with all its inputs has an event by the horizon")
        training = self.training
        if training.time.max() < (horizon or 0) and (training.status == CENSORED).any():
            raise CannotFit("nobody in the training rows was followed to the horizon")


@dataclass(frozen=True)
class StratifiedSample(TimedSample):
    """Rows whose strata each have a baseline hazard."""

    stratum: np.ndarray

    def risk_sets(self) -> RiskSets:
        return RiskSets(self.time, self.event, in_common_unit(self.weight), self.stratum)


@dataclass(frozen=True)
class SubdistributionSample(TimedSample):
    """Rows that stay at risk after a competing event, which so needs no model of its own."""

    censoring_group: np.ndarray

    def risk_sets(self) -> RiskSets:
        return SubdistributionSets(self.time, self.status, in_common_unit(self.weight), self.censoring_group)

    @property
    def is_simple(self) -> bool:
        return False


def training_and_tuning_rows(task: Task) -> pd.DataFrame:
    if not len(task.train):
        raise CannotFit("there are no training rows")
    if task.tune is None or not len(task.tune):
        return task.train
    return pd.concat([task.train, task.tune], ignore_index=True)


def sample_of(rows: pd.DataFrame, x: np.ndarray, task: Task, max_follow_up: float | None = None) -> Sample:
    """Of the rows that have every term and some weight. Any after the task's training rows are for tuning."""
    cluster = person = rows[PERSON].to_numpy()
    if CLUSTER in rows:
        keys = [name for name in (COHORT, STRATUM, CLUSTER) if name in rows]
        number = rows.groupby(keys, observed=True, dropna=False).ngroup().to_numpy()
        cluster = np.where(rows[CLUSTER].notna(), -1 - number, person)
    if DRAW in rows:
        cluster = drawn_apart(cluster, rows[DRAW].to_numpy(int))
    for_tuning = np.arange(len(rows)) >= len(task.train)
    arrays = x, rows[STATUS].to_numpy(), rows[WEIGHT].to_numpy(float), person, cluster, for_tuning
    sample = Sample(*arrays)
    if task.target.is_timed:
        timed = TimedSample(*arrays, snapped(rows[TIME], *task.target.years))
        for column, kind in {BASELINE_STRATUM: StratifiedSample, CENSORING_GROUP: SubdistributionSample}.items():
            if column in rows:
                timed = kind(*arrays, timed.time, rows[column].to_numpy())
        sample = timed.cut_at(max_follow_up) if max_follow_up else timed
    usable = are_usable(rows, x)
    sample = sample if usable.all() else sample[usable]
    sample.check_can_be_fitted(None)
    return sample


def draws_of(repeated: np.ndarray) -> np.ndarray:
    """For sorted row numbers, how many times each has come before."""
    return np.arange(len(repeated)) - np.searchsorted(repeated, repeated)


def drawn_apart(cluster: np.ndarray, draw: np.ndarray) -> np.ndarray:
    """Within a bootstrap sample, someone who was drawn twice counts as two people in a variance."""
    return cluster.astype(np.int64) * (draw.max(initial=0) + 1) + draw


def are_usable(rows: pd.DataFrame, x: np.ndarray) -> np.ndarray:
    return ~np.isnan(x).any(axis=1) & (rows[WEIGHT].to_numpy() > 0)


def notes_on_rows_left_out(rows: pd.DataFrame, sample: Sample) -> list[str]:
    is_whole = len(sample) == (rows[WEIGHT] > 0).sum()
    return [] if is_whole else ["Training rows that lack a value for some term are left out of the fit."]


def stratified_order(person: np.ndarray, event: np.ndarray, seed: int) -> np.ndarray:
    """Each row's person's place in a random order that has those with an event first.

    Every k-th place then makes a fold with its share of the events.
    """
    people, row_person = np.unique(person, return_inverse=True)
    has_event = np.bincount(row_person, event) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(people)), ~has_event))
    return np.argsort(order)[row_person]


def held_out_sets(sample: Sample, seed: int, folds: int | None = None) -> list[np.ndarray]:
    """Masks of the rows to tune on: the design's own, or else these folds, or else 30% of the people."""
    if sample.people_with(EVENT) < SMALLEST_GROUP:
        raise CannotFit("there are too few events to tune it")
    if sample.for_tuning.any():
        if not sample.event[sample.for_tuning].any():
            raise CannotFit("the tuning rows have no events")
        return [sample.for_tuning]
    place = stratified_order(sample.person, sample.event, seed)
    if folds:
        return [place % folds == fold for fold in range(folds)]
    return [_evenly_chosen(place, _TUNING_SHARE)]


def with_tuning_people(task: Task, share: float | None) -> Task:
    """With that share of the training people set aside for tuning, unless the design has set some aside."""
    if not share or task.tune is not None or not len(task.train):
        return task
    place = stratified_order(task.train[PERSON].to_numpy(), task.train[STATUS].to_numpy() == EVENT, task.seed)
    tunes = _evenly_chosen(place, share)
    return replace(task, train=task.train[~tunes].reset_index(drop=True), tune=task.train[tunes].reset_index(drop=True))


def _evenly_chosen(place: np.ndarray, share: float) -> np.ndarray:
    return np.floor((place + 1) * share) > np.floor(place * share)


def tuning_table(step: str, setting: str, values: np.ndarray, criterion: str, scores: np.ndarray) -> pd.DataFrame:
    """The first of the best scores is the chosen one."""
    if np.isnan(scores).all():
        raise CannotFit("the held-out people have too few events to tune it")
    columns = {"step": step, "setting": setting, "value": values, "criterion": criterion, "score": scores}
    return pd.DataFrame(columns | {"chosen": np.arange(len(scores)) == np.nanargmax(scores)})
