"""From any estimator of Cox or logistic coefficients to formulas for absolute risk, with their table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from cohortrisk.files.tables import stacked
from cohortrisk.models.equations.formulas import CauseSpecific, Form, Logistic, Score
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.causes import Learned, baseline_steps, fit_per_cause, hazard_by_horizon, with_baseline
from cohortrisk.models.fitting.design import Design, DesignColumn, learn_design
from cohortrisk.models.fitting.horizons import at_each
from cohortrisk.models.fitting.sample import (
    Sample,
    TimedSample,
    notes_on_rows_left_out,
    sample_of,
    training_and_tuning_rows,
)
from cohortrisk.models.fitting.terms import Estimated, term_tables
from cohortrisk.models.missing.copies import each_copy, has_copies, stack_of_copies
from cohortrisk.models.missing.rubin import pooled_covariance, pooled_errors
from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Horizon


@dataclass(frozen=True)
class Coefficients:
    """For the centred columns; zero for one that is left out."""

    values: np.ndarray
    covariance: np.ndarray | None = None
    df: np.ndarray | float = np.inf
    refit: Callable[[Sample], np.ndarray] | None = None
    """For a tuned estimator: the values from other rows, at the settings that it chose."""
    log_likelihood: float = np.nan


Estimator = Callable[[Sample, list[DesignColumn], Task], Learned[Coefficients]]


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

    def sample_from(train: pd.DataFrame) -> Sample:
        return sample_of(train, design.matrix(train), replace(task, train=train), model.max_follow_up)

    is_imputed = has_copies(task.train).any()
    if is_imputed:
        training = sample_from(stack_of_copies(task.train))

    def learn(of_cause: Sample, with_predictors: bool) -> Learned[np.ndarray]:
        values, df = np.zeros(len(varies)), np.full(len(varies), np.inf)
        if not (with_predictors and columns):
            return Learned(values)

        def same_cause(other: Sample) -> Sample:
            return other.for_competing_events() if of_cause is not sample and isinstance(other, TimedSample) else other

        def varying(other: Sample) -> Sample:
            return other if varies.all() else replace(other, x=other.x[:, varies])

        learned = estimate(varying(of_cause), columns, task)
        if is_imputed and learned.value.refit:
            learned = replace(learned, value=Coefficients(learned.value.refit(varying(same_cause(training)))))
        elif is_imputed:
            copies = map(sample_from, islice(each_copy(task.train), 1, None))
            learned = _pooled([learned, *(estimate(varying(same_cause(one)), columns, task) for one in copies)])
        values[varies], df[varies] = learned.value.values, learned.value.df
        covariance = np.full((len(varies), len(varies)), np.nan)
        if has_covariance := learned.value.covariance is not None:
            covariance[np.ix_(varies, varies)] = learned.value.covariance
        tables = dict(learned.tables)
        if task.with_tables:
            limits, people = glm.limits(values, np.sqrt(np.diag(covariance)), df), design.support(of_cause.training)
            tables["coefficients"] = _table(design, values, limits, people, same_cause(training), task.target.years)
            estimated = Estimated(values, covariance if has_covariance else None, learned.value.log_likelihood)
            tables |= term_tables(design, estimated, of_cause.training, task.train)
        return Learned(values, tables, learned.notes, learned.remedies)

    learned = fit_per_cause(sample, task, learn)

    def fit_at(horizon: Horizon) -> Fit:
        sample.check_can_be_fitted(horizon)
        return Fit({horizon: _formula(design, learned.value[horizon], training, horizon)})

    fit = at_each(task.target.horizons, fit_at)
    return Fit(fit.formulas, stacked([learned.tables]), notes + learned.notes + fit.notes, learned.remedies)


def _pooled(copies: list[Learned[Coefficients]]) -> Learned[Coefficients]:
    """By Rubin's rules. Other tables, such as the test of proportional hazards, are the first copy's."""
    values = np.array([one.value.values for one in copies])
    pooled = Coefficients(values.mean(axis=0))
    if copies[0].value.covariance is not None:
        covariances = np.array([one.value.covariance for one in copies])
        _, df = pooled_errors(values, np.sqrt(covariances.diagonal(axis1=1, axis2=2)))
        pooled = Coefficients(pooled.values, pooled_covariance(values, covariances), df)
    notes = list(dict.fromkeys(note for one in copies for note in one.notes))
    return Learned(pooled, copies[0].tables, notes, frozenset(remedy for one in copies for remedy in one.remedies))


def _formula(design: Design, causes: list[np.ndarray], training: Sample, horizon: Horizon) -> Form:
    centring, offsets = design.centring
    scores, linear = [], []
    for values in causes:
        centred = training.x @ values
        mean = np.average(centred, weights=training.weight)
        uncentred = zip(design.columns, centring @ values, strict=True)
        coefficients = {column.expression: value for column, value in uncentred if value}
        scores.append(Score(coefficients=coefficients, mean=mean + offsets @ values))
        linear.append(centred - mean)
    if not (isinstance(training, TimedSample) and horizon):
        intercept = glm.logistic_shift(linear[0], training.event, training.weight)
        return Logistic(form="logistic", where=design.where, intercept=intercept, **dict(scores[0]))
    if len(causes) == 1:
        return with_baseline(scores[0], np.log(hazard_by_horizon(training, linear[0], horizon)), design.where)
    steps = baseline_steps(training, linear[0], linear[1], horizon)
    return CauseSpecific(form="cause_specific", where=design.where, event=scores[0], competing=scores[1], steps=steps)


def _table(
    design: Design,
    values: np.ndarray,
    limits: dict[str, np.ndarray],
    people: list[int],
    training: Sample,
    horizons: tuple[float, ...],
) -> pd.DataFrame:
    """Centred: numbers at their means, others at their reference. Uncentred: every term at zero."""
    centring, offsets = design.centring
    uncentred, linear = centring @ values, training.x @ values
    with np.errstate(all="ignore"):
        table = pd.DataFrame(
            {
                "term": [column.expression for column in design.columns],
                "label": [column.label for column in design.columns],
                "coefficient": values,
                **limits,
                "uncentred": uncentred,
                "people": people,
            }
        )[(values != 0) | (uncentred != 0)]
        if isinstance(training, TimedSample):
            table = table.assign(hazard_ratio=np.exp(table["coefficient"]))
            table["uncentred_hazard_ratio"] = np.exp(table["uncentred"])
            hazard = np.array([hazard_by_horizon(training, linear, horizon) for horizon in horizons])
            constants = {"term": "baseline_survival", "label": "Baseline survival at the horizon", "horizon": horizons}
            levels = {"coefficient": np.exp(-hazard), "uncentred": np.exp(-hazard * np.exp(-offsets @ values))}
        else:
            table = table.assign(odds_ratio=np.exp(table["coefficient"]))
            intercept = np.array([glm.logistic_shift(linear, training.event, training.weight)])
            constants = {"term": "intercept", "label": "Intercept"}
            levels = {"coefficient": intercept, "uncentred": intercept - offsets @ values}
    return pd.concat([table, pd.DataFrame(constants | levels).assign(people=training.support())], ignore_index=True)
