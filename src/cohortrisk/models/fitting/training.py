"""A regression's training rows as samples: the first imputed copy, each later one, and all of them together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from cohortrisk.columns import WEIGHT
from cohortrisk.models.fitting.design import learn_design
from cohortrisk.models.fitting.groups import group_numbers, groups_of
from cohortrisk.models.fitting.sample import (
    BASELINE_STRATUM,
    Sample,
    are_usable,
    notes_on_rows_left_out,
    sample_of,
    training_and_tuning_rows,
)
from cohortrisk.models.missing.copies import has_copies, places_in_stack, stack_of_copies
from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import CannotFit, Task


class Training:
    """`first` has any tuning rows too. In `stacked`, a person's copies share their weight."""

    def __init__(self, model: Regression, task: Task, strata: Sequence[str]) -> None:
        rows = training_and_tuning_rows(task)
        self.design, self._model, self._strata, self._rows = learn_design(model, task), model, list(strata), task.train
        self.groups = groups_of(task.train, self._strata, "strata") if strata else []
        if strata and not self.groups:
            raise CannotFit("no training row has a value for the strata")
        self.first, _ = self._sample(rows, task)
        self.notes = self.design.notes + notes_on_rows_left_out(rows, self.first)
        self.is_imputed = bool(has_copies(task.train).any())
        if self.is_imputed:
            stack = stack_of_copies(task.train)
            self.stacked, self._is_usable = self._sample(stack, replace(task, train=stack))
        else:
            self.stacked = self.first.training

    def later_copies(self) -> Iterator[Sample]:
        if not self.is_imputed:
            return
        among_usable, weight = self._is_usable.cumsum() - 1, self._rows[WEIGHT].to_numpy(float)
        for places in islice(places_in_stack(self._rows), 1, None):
            is_usable = self._is_usable[places]
            sample = replace(self.stacked[among_usable[places[is_usable]]], weight=weight[is_usable])
            sample.check_can_be_fitted(None)
            yield sample

    def _sample(self, rows: pd.DataFrame, task: Task) -> tuple[Sample, np.ndarray]:
        """With which of the rows it holds."""
        x = self.design.matrix(rows)
        if self.groups:
            rows = rows.assign(**{BASELINE_STRATUM: group_numbers(rows, self._strata, self.groups)})
            x[rows[BASELINE_STRATUM] < 0] = np.nan
        return sample_of(rows, x, task, self._model.max_follow_up), are_usable(rows, x)
