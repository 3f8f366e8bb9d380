"""From any estimator of Cox coefficients to a formula for absolute risk, with its table of coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import erfc

import numpy as np
import pandas as pd

from cohortrisk.columns import EVENT
from cohortrisk.metrics.catalog import Z
from cohortrisk.models.fitting.causes import Learned, baseline_steps, fit_per_cause, hazard_by_horizon, with_baseline
from cohortrisk.models.fitting.design import Column, Design, learn_design
from cohortrisk.models.fitting.sample import Sample, notes_on_rows_left_out, sample_of, training_and_tuning_rows
from cohortrisk.models.formulas import CauseSpecific, Form, Score
from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import Fit, Task


@dataclass(frozen=True)
class Coefficients:
    """For the centred columns; zero for one that is left out."""

    values: np.ndarray
    errors: np.ndarray | None = None


Estimator = Callable[[Sample, list[Column], Task], Learned[Coefficients]]


def fit_regression(model: Regression, task: Task, estimate: Estimator) -> Fit:
    rows = training_and_tuning_rows(task)
    design = learn_design(model, task)
    sample = sample_of(rows, design.matrix(rows), task, model.max_follow_up)
    training = sample.training
    # Against its own size, since a predictor may be in any unit.
    varies = np.ptp(training.x, axis=0) > 1e-12 * np.abs(training.x[0] + design.centring[1])
    columns = [column for column, kept in zip(design.columns, varies, strict=True) if kept]
    notes = design.notes + notes_on_rows_left_out(rows, sample)
    notes += [
        f"{column.label} is constant in the training rows, so it is left out."
        for column in design.columns
        if column not in columns
    ]

    def learn(of_cause: Sample, with_predictors: bool) -> Learned[np.ndarray]:
        values, errors = np.zeros(len(varies)), np.full(len(varies), np.nan)
        if not (with_predictors and columns):
            return Learned(values)
        learned = estimate(of_cause if varies.all() else replace(of_cause, x=of_cause.x[:, varies]), columns, task)
        values[varies] = learned.value.values
        if learned.value.errors is not None:
            errors[varies] = learned.value.errors
        tables = dict(learned.tables)
        if task.with_tables and of_cause.people_with(EVENT) >= task.min_cell:
            tables["coefficients"] = _table(design, values, errors, of_cause.training, task.horizon)
        return Learned(values, tables, learned.notes, learned.remedies)

    learned = fit_per_cause(sample, task, learn)
    return Fit(_formula(design, learned.value, training, task), learned.tables, notes + learned.notes, learned.remedies)


def _formula(design: Design, causes: list[np.ndarray], training: Sample, task: Task) -> Form:
    centring, offsets = design.centring
    scores, linear = [], []
    for values in causes:
        centred = training.x @ values
        mean = np.average(centred, weights=training.weight)
        uncentred = zip(design.columns, centring @ values, strict=True)
        coefficients = {column.expression: value for column, value in uncentred if value}
        scores.append(Score(coefficients=coefficients, mean=mean + offsets @ values))
        linear.append(centred - mean)
    if len(causes) == 1:
        return with_baseline(scores[0], np.log(hazard_by_horizon(training, linear[0], task.horizon)), design.where)
    steps = baseline_steps(training, linear[0], linear[1], task)
    return CauseSpecific(form="cause_specific", where=design.where, event=scores[0], competing=scores[1], steps=steps)


def _table(design: Design, values: np.ndarray, errors: np.ndarray, training: Sample, horizon: float) -> pd.DataFrame:
    """Centred: numbers at their means, others at their reference. Uncentred: every term at zero."""
    centring, offsets = design.centring
    uncentred = centring @ values
    with np.errstate(all="ignore"):
        table = pd.DataFrame(
            {
                "term": [column.expression for column in design.columns],
                "label": [column.label for column in design.columns],
                "coefficient": values,
                "lower": values - Z * errors,
                "upper": values + Z * errors,
                "p": [erfc(z / 2**0.5) for z in np.abs(values / errors)],
                "hazard_ratio": np.exp(values),
                "uncentred": uncentred,
                "uncentred_hazard_ratio": np.exp(uncentred),
            }
        )
        hazard = hazard_by_horizon(training, training.x @ values, horizon)
        baseline = {
            "term": "baseline_survival",
            "label": "Baseline survival at the horizon",
            "coefficient": np.exp(-hazard),
            "uncentred": np.exp(-hazard * np.exp(-offsets @ values)),
        }
    return pd.concat([table[(values != 0) | (uncentred != 0)], pd.DataFrame([baseline])], ignore_index=True)
