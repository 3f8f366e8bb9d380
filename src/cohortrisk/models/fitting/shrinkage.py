"""One factor for all of a regression's coefficients, to undo its overfitting."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import ceil

import numpy as np

from cohortrisk.models.fitting.causes import Learned
from cohortrisk.models.fitting.sample import Sample, drawn_apart, draws_of, tuning_table
from cohortrisk.models.missing.copies import count_copies
from cohortrisk.models.predictors import SHRINKAGE_RESAMPLES, Regression
from cohortrisk.models.task import CannotFit, Task

Slopes = Callable[[Sample], np.ndarray]
"""Fits the regression, and gives the coefficient of each column."""


def shrinkage_factor(
    model: Regression, task: Task, copies: Iterable[Sample], slopes_of: Slopes, select: Slopes | None = None
) -> Learned[float]:
    """`copies` are the training rows in each imputed copy, which share the resamples between them. `select`
    says which columns a resample keeps.

    The estimate is the mean calibration slope of bootstrap refits in the original rows, as in `rms::validate`.
    """
    setting = model.shrinks_by()
    if setting is None:
        return Learned(1.0)
    factor, criterion, slope = setting, "given", setting
    if setting == "bootstrap":
        random, each = np.random.default_rng(task.seed), ceil(SHRINKAGE_RESAMPLES / count_copies(task.train))
        drawn = ((sample, resamples(sample, each, random)) for sample in copies)
        slopes = [one for sample, rows in drawn for one in _slopes(sample, rows, slopes_of, select)]
        if 2 * len(slopes) < SHRINKAGE_RESAMPLES:
            raise CannotFit("most bootstrap samples have no fit, so the shrinkage cannot be estimated")
        criterion, slope = "bootstrap calibration slope", float(np.mean(slopes))
        factor = min(max(slope, 0), 1)
    if not task.with_tables:
        return Learned(float(factor))
    table = tuning_table("shrinkage", "factor", np.array([factor]), criterion, np.array([slope]))
    note = f"The coefficients are shrunk by a factor of {factor:.3f}. Tests are those of the fit before shrinkage."
    return Learned(float(factor), {"tuning": table}, [note])


def resamples(sample: Sample, count: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """The rows of each. A person who is drawn brings all their rows."""
    people, of_row = np.unique(sample.person, return_inverse=True)
    for _ in range(count):
        drawn = np.bincount(random.integers(len(people), size=len(people)), minlength=len(people))
        yield np.repeat(np.arange(len(sample)), drawn[of_row])


def _slopes(sample: Sample, drawn: Iterable[np.ndarray], slopes_of: Slopes, select: Slopes | None) -> Iterator[float]:
    for rows in drawn:
        with suppress(CannotFit):
            (resample := sample[rows]).check_can_be_fitted(None)
            if select:
                resample = replace(resample, cluster=drawn_apart(resample.cluster, draws_of(rows)))
                resample = replace(resample, x=resample.x * select(resample))
            score = sample.x @ slopes_of(resample)
            yield slopes_of(replace(sample, x=score[:, None]))[0]
