"""Training rows for a repair, weighted for censoring as the evaluation weighs them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk.cohorts.censoring import are_assessed, short_groups, traits_of
from cohortrisk.cohorts.levels import Coded
from cohortrisk.columns import STATUS, TIME, WEIGHT
from cohortrisk.metrics.censoring_strata import partition
from cohortrisk.metrics.states import cut_at_horizon, time_order
from cohortrisk.models.fitting.sample import Sample, sample_of
from cohortrisk.models.task import Task
from cohortrisk.target import Horizon

_MOST_CODES = 20  # A number with no more values may be a code for a group.


class RepairRows:
    def __init__(self, task: Task, risk: np.ndarray, horizon: Horizon) -> None:
        """`risk` is that of the model to repair, for the task's training rows."""
        self._task, self._risk, self._horizon, self._partition = task, risk, horizon, None
        rows, self.notes = task.train, list[str]()
        self._is_used = ~np.isnan(risk) & (rows[WEIGHT].to_numpy() > 0)
        if task.censoring is None or horizon is None:
            return
        names = [name for name in task.censoring if name in rows]
        self._time, self._state = cut_at_horizon(rows[TIME], rows[STATUS], horizon)
        groups = {name: Coded.of(rows[name]) for name in names if _names_groups(rows[name])}
        if short := short_groups(self._state, np.flatnonzero(self._is_used), groups, [[name] for name in groups]):
            self._is_used &= are_assessed(len(rows), short)
            self.notes.append("Groups whose follow-up ends before the horizon are left out of the recalibration.")
        traits = traits_of(rows, names, groups)
        self._partition = partition(self._time, self._state, traits, [risk], np.flatnonzero(self._is_used))

    def samples(self, members: np.ndarray | bool = True) -> tuple[Sample, Sample]:
        """Of these rows: all of them, and those to learn outcomes from, which stand for any that censoring hid."""
        rows = np.flatnonzero(self._is_used & members)
        sample = self._sample(rows)
        if not (self._partition and self._horizon):
            return sample, sample
        rows = rows[time_order(self._time[rows], self._state[rows])]
        weight = self._task.train[WEIGHT].to_numpy(float)[rows]
        if (strata := self._partition.strata(rows, self._state[rows], weight)) is None:
            return sample, sample
        from cohortrisk.metrics.followup import Followup  # Loads Numba, which most fits do not need.

        followup = Followup(self._time[rows], self._state[rows], weight, self._horizon, strata)
        return sample, replace(self._sample(rows[followup.kept]), weight=followup.completed.weight)

    def _sample(self, rows: np.ndarray) -> Sample:
        return sample_of(self._task.train.iloc[rows], self._risk[rows, None], self._task)


def _names_groups(values: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(values) or values.nunique() <= _MOST_CODES
