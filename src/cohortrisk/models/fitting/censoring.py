"""Training rows, weighted for censoring as the evaluation weighs them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk.columns import STATUS, TIME, WEIGHT
from cohortrisk.groups.axes import Axes
from cohortrisk.groups.levels import Coded
from cohortrisk.groups.membership import Membership, are_assessed, censoring_traits
from cohortrisk.metrics.censoring_strata import Trait, partition
from cohortrisk.metrics.states import CENSORED, EVENT, cut_at_horizon, time_order
from cohortrisk.models.fitting.design import learn_design
from cohortrisk.models.fitting.sample import CENSORING_GROUP, Sample, TimedSample, are_usable, sample_of
from cohortrisk.models.predictors import Learner
from cohortrisk.models.task import Task
from cohortrisk.target import Horizon


class CensoredRows:
    def __init__(self, task: Task, rows: pd.DataFrame, x: np.ndarray, horizon: Horizon) -> None:
        """`rows` begin with the task's training rows. Censoring may also depend on the columns of `x`."""
        self._task, self._rows, self._x, self._horizon, self._partition = task, rows, x, horizon, None
        self.notes, self._weight = list[str](), rows[WEIGHT].to_numpy(float)
        self._is_used, self.is_marginal = are_usable(rows, x), task.censoring is None
        if horizon is None:
            return
        self._time, self._state = cut_at_horizon(rows[TIME], rows[STATUS], horizon)
        if task.censoring is None:
            return
        groups = {name: Coded.of(rows[name]) for name in task.censoring_groups}
        membership = Membership(groups, Axes([[name] for name in groups]))
        if short := membership.short_groups(self._time, self._state, np.flatnonzero(self._is_used)):
            self._is_used &= are_assessed(len(rows), short)
            self.notes.append("Groups whose follow-up ends before the horizon are left out of the fit.")
        traits = _traits(task, rows)
        self._partition = partition(self._time, self._state, traits, x.T, np.flatnonzero(self._is_used))

    def samples(self, members: np.ndarray | bool = True) -> tuple[Sample, Sample]:
        """Of these rows: all of them, and those from which a fit that knows of censoring should learn outcomes."""
        rows = np.flatnonzero(self._is_used & members)
        sample = self._sample(rows)
        if not self._partition:
            return sample, sample
        rows, strata = self._in_time_order(rows)
        return sample, sample if strata is None else self._known(rows, strata)

    def known_outcomes(self, members: np.ndarray | bool = True) -> Sample:
        """For a classifier: a yes or no for the event by the horizon, weighted to stand for the censored too."""
        rows = np.flatnonzero(self._is_used & members)
        self._sample(rows).check_can_be_fitted(self._horizon)
        known = self._known(*self._in_time_order(rows))
        assert isinstance(known, TimedSample)
        happened = cut_at_horizon(known.time, known.status, self._horizon or np.inf)[1] == EVENT
        return replace(known.without_times(), status=happened.astype(int))

    def _in_time_order(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """With their strata of censoring, if they have several."""
        rows = rows[time_order(self._time[rows], self._state[rows])]
        return rows, self._partition.strata(rows, self._state[rows], self._weight[rows]) if self._partition else None

    def _known(self, rows: np.ndarray, strata: np.ndarray | None) -> Sample:
        from cohortrisk.metrics.followup import Followup  # Loads Numba, which most fits do not need.

        state = self._state[rows]
        weight = Followup(self._time[rows], state, self._weight[rows], self._horizon or np.inf, strata).complete_weight
        kept = np.flatnonzero(state != CENSORED)
        kept = kept[np.argsort(rows[kept])]
        return replace(self._sample(rows[kept]), weight=weight[kept])

    def _sample(self, rows: np.ndarray) -> Sample:
        sample = sample_of(self._rows.iloc[rows], self._x[rows], self._task)
        return replace(sample, for_tuning=rows >= len(self._task.train))


def with_censoring_groups(model: Learner, task: Task) -> tuple[Task, list[str]]:
    """The task for Fine and Gray's model, whose training rows say who is censored alike, and a note if not all are."""
    rows, groups = task.train, None
    if task.censoring is not None:
        x = learn_design(model, task).matrix(rows)
        time, state = cut_at_horizon(rows[TIME], rows[STATUS], model.max_follow_up or rows[TIME].max())
        traits = _traits(task, rows)
        # Nobody has to stand in for the lost here, so a group's follow-up may end early.
        groups = partition(time, state, traits, x.T, np.flatnonzero(are_usable(rows, x)), least_at_horizon=0)
    note = "Censoring differs between people, so it is estimated within groups that are censored alike."
    grouped = rows.assign(**{CENSORING_GROUP: groups.leaf if groups else 0})
    return replace(task, train=grouped, tune=None), [note] if groups else []


def _traits(task: Task, rows: pd.DataFrame) -> list[Trait]:
    return censoring_traits(rows, task.censoring or [], task.censoring_groups)
