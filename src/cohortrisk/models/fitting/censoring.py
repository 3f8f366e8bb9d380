"""Training rows, weighted for censoring as the evaluation weighs them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk.cohorts.censoring import are_assessed, short_groups, traits_of
from cohortrisk.cohorts.levels import Coded
from cohortrisk.columns import STATUS, TIME, WEIGHT
from cohortrisk.metrics.censoring_strata import partition
from cohortrisk.metrics.states import CENSORED, EVENT, cut_at_horizon, time_order
from cohortrisk.models.fitting.sample import Sample, TimedSample, sample_of
from cohortrisk.models.task import Task
from cohortrisk.target import Horizon

_MOST_CODES = 20  # A number with no more values may be a code for a group.


class CensoredRows:
    def __init__(self, task: Task, rows: pd.DataFrame, x: np.ndarray, horizon: Horizon) -> None:
        """`rows` begin with the task's training rows. Censoring may also depend on the columns of `x`."""
        self._task, self._rows, self._x, self._horizon, self._partition = task, rows, x, horizon, None
        self.notes = list[str]()
        self._is_used = ~np.isnan(x).any(axis=1) & (rows[WEIGHT].to_numpy() > 0)
        if horizon is None:
            return
        self._time, self._state = cut_at_horizon(rows[TIME], rows[STATUS], horizon)
        if task.censoring is None:
            return
        names = [name for name in task.censoring if name in rows]
        groups = {name: Coded.of(rows[name]) for name in names if _names_groups(rows[name])}
        if short := short_groups(self._state, np.flatnonzero(self._is_used), groups, [[name] for name in groups]):
            self._is_used &= are_assessed(len(rows), short)
            self.notes.append("Groups whose follow-up ends before the horizon are left out of the fit.")
        traits = traits_of(rows, names, groups)
        self._partition = partition(self._time, self._state, traits, x.T, np.flatnonzero(self._is_used))

    def samples(self, members: np.ndarray | bool = True) -> tuple[Sample, Sample]:
        """Of these rows: all of them, and those from which a fit that knows of censoring should learn outcomes."""
        rows = np.flatnonzero(self._is_used & members)
        sample = self._sample(rows)
        known = self._known(rows, only_with_strata=True) if self._partition else None
        return sample, sample if known is None else known

    def known_outcomes(self) -> Sample:
        """For a classifier: a yes or no for the event by the horizon, weighted to stand for the censored too."""
        rows = np.flatnonzero(self._is_used)
        self._sample(rows).check_can_be_fitted(self._horizon)
        known = self._known(rows, only_with_strata=False)
        assert isinstance(known, TimedSample)
        arrays = {name: value for name, value in vars(known).items() if name != "time"}
        happened = cut_at_horizon(known.time, known.status, self._horizon or np.inf)[1] == EVENT
        return Sample(**arrays | {"status": happened.astype(int)})

    def _known(self, rows: np.ndarray, *, only_with_strata: bool) -> Sample | None:
        rows = rows[time_order(self._time[rows], self._state[rows])]
        state, weight = self._state[rows], self._rows[WEIGHT].to_numpy(float)[rows]
        strata = self._partition.strata(rows, state, weight) if self._partition else None
        if strata is None and only_with_strata:
            return None
        from cohortrisk.metrics.followup import Followup  # Loads Numba, which most fits do not need.

        weight = Followup(self._time[rows], state, weight, self._horizon or np.inf, strata).complete_weight
        kept = np.flatnonzero(state != CENSORED)
        kept = kept[np.argsort(rows[kept])]
        return replace(self._sample(rows[kept]), weight=weight[kept])

    def _sample(self, rows: np.ndarray) -> Sample:
        sample = sample_of(self._rows.iloc[rows], self._x[rows], self._task)
        return replace(sample, for_tuning=rows >= len(self._task.train))


def _names_groups(values: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(values) or values.nunique() <= _MOST_CODES
