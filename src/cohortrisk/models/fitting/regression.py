"""From any estimator of Cox or logistic coefficients to formulas for absolute risk, with their table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice

import numpy as np
import pandas as pd

from cohortrisk.files.tables import stacked
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.baselines import each_stratum, why_no_baseline, with_baselines
from cohortrisk.models.fitting.causes import Learned, fit_per_cause, hazard_by_horizon
from cohortrisk.models.fitting.design import Design, DesignColumn, constant_note
from cohortrisk.models.fitting.groups import Group
from cohortrisk.models.fitting.horizons import at_each
from cohortrisk.models.fitting.ratios import ratios_table
from cohortrisk.models.fitting.sample import Sample, TimedSample
from cohortrisk.models.fitting.selection import WaldInputs, selected, selection_notes
from cohortrisk.models.fitting.shrinkage import shrinkage_factor
from cohortrisk.models.fitting.terms import Estimated, term_tables
from cohortrisk.models.fitting.training import Training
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


def fit_regression(
    model: Regression, task: Task, estimate: Estimator, strata: Sequence[str] = (), select_by: WaldInputs | None = None
) -> Fit:
    training = Training(model, task, strata)
    design, sample, x = training.design, training.first, training.first.training.x
    # Against its own size, since a predictor may be in any unit.
    varies = (np.ptp(x, axis=0) > 1e-12 * np.abs(x[0] + design.centring[1])) | design.is_redundant
    candidates = list(compress(design.columns, varies))
    notes = training.notes + [constant_note(column.label) for column in compress(design.columns, ~varies)]

    def learn(of_cause: Sample, with_predictors: bool) -> Learned[np.ndarray]:
        if not (with_predictors and candidates):
            return Learned(np.zeros(len(varies)))

        def same_cause(other: Sample) -> Sample:
            return other.for_competing_events() if of_cause is not sample and isinstance(other, TimedSample) else other

        def only(other: Sample, is_kept: np.ndarray) -> Sample:
            return other if is_kept.all() else replace(other, x=other.x[:, is_kept])

        def copies(is_kept: np.ndarray) -> Iterator[Sample]:
            every = chain([of_cause.training], map(same_cause, training.later_copies()))
            return (only(one, is_kept) for one in every)

        def slopes_of(other: Sample) -> np.ndarray:
            """Of all the columns, or of one score. Without tables, their names do not matter."""
            return estimate(other, candidates[: other.x.shape[1]], replace(task, with_tables=False)).value.values

        is_fitted, on_selection = varies.copy(), []
        if select_by:
            is_fitted[varies] = selected(candidates, copies(varies), select_by)
            on_selection = selection_notes(candidates, is_fitted[varies])
        if not (columns := list(compress(design.columns, is_fitted))):
            return Learned(np.zeros(len(varies)), notes=on_selection)

        first, stack = only(of_cause, is_fitted), same_cause(training.stacked)
        learned = estimate(first, columns, task)
        if training.is_imputed and learned.value.refit:
            learned = replace(learned, value=Coefficients(learned.value.refit(only(stack, is_fitted))))
        elif training.is_imputed:
            learned = _pooled([learned, *(estimate(one, columns, task) for one in islice(copies(is_fitted), 1, None))])
        select = (lambda other: selected(candidates, [other], select_by)) if select_by else None
        shrinkage = shrinkage_factor(model, task, copies(varies), slopes_of, select)
        found = _for_all_columns(learned.value, is_fitted)
        tables, shrunk = learned.tables | shrinkage.tables, found.values * shrinkage.value
        if task.with_tables:
            errors = np.nan * shrunk if found.covariance is None else np.sqrt(np.diag(found.covariance))
            limits = glm.limits(found.values, errors, found.df, shrinkage.value)
            terms = _terms_table(design, shrunk, limits, of_cause.training)
            constants = _constants_table(design, shrunk, stack, training.groups, task.target.years)
            tables["coefficients"] = pd.concat([terms, constants], ignore_index=True)
            likelihood = np.nan if select_by else found.log_likelihood
            estimated = Estimated(found.values, found.covariance, likelihood, shrinkage.value)
            tables["ratios"] = ratios_table(design, terms, estimated, of_cause.training, task.train)
            tables |= term_tables(design, estimated, of_cause.training, task.train)
        return Learned(shrunk, tables, on_selection + learned.notes + shrinkage.notes, learned.remedies)

    learned = fit_per_cause(sample, task, learn)

    def fit_at(horizon: Horizon) -> Fit:
        sample.check_can_be_fitted(horizon)
        causes = learned.value[horizon]
        asked = design.asking_only_for(np.any(causes, axis=0)) if select_by else design
        return with_baselines(asked, causes, training.stacked, training.groups, horizon)

    fit = at_each(task.target.horizons, fit_at)
    return Fit(fit.formulas, stacked([learned.tables, fit.tables]), notes + learned.notes + fit.notes, learned.remedies)


def _for_all_columns(fitted: Coefficients, is_fitted: np.ndarray) -> Coefficients:
    size, covariance = len(is_fitted), None
    values, df = np.zeros(size), np.full(size, np.inf)
    values[is_fitted], df[is_fitted] = fitted.values, fitted.df
    if fitted.covariance is not None:
        covariance = np.full((size, size), np.nan)
        covariance[np.ix_(is_fitted, is_fitted)] = fitted.covariance
    return Coefficients(values, covariance, df, log_likelihood=fitted.log_likelihood)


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


def _terms_table(design: Design, values: np.ndarray, limits: dict[str, np.ndarray], training: Sample) -> pd.DataFrame:
    """Centred: numbers at their means, others at their reference. Uncentred: every term at zero."""
    uncentred = design.centring[0] @ values
    table = {
        "term": [column.expression for column in design.columns],
        "label": [column.full_label for column in design.columns],
        "spline": [float(column.is_of_spline) for column in design.columns],
        "coefficient": values,
        **limits,
        "uncentred": uncentred,
        "people": design.support(training),
    }
    with np.errstate(all="ignore"):
        if isinstance(training, TimedSample):
            table |= {"hazard_ratio": np.exp(values), "uncentred_hazard_ratio": np.exp(uncentred)}
        else:
            table["odds_ratio"] = np.exp(values)
    return pd.DataFrame(table)[(values != 0) | (uncentred != 0)]


def _constants_table(
    design: Design, values: np.ndarray, training: Sample, strata: list[Group], horizons: tuple[float, ...]
) -> pd.DataFrame:
    """The intercept, or the baseline survival at each horizon in each stratum that has one."""
    offset, rows = design.centring[1] @ values, []
    if not isinstance(training, TimedSample):
        intercept = glm.logistic_shift(training.x @ values, training.event, training.weight)
        levels = {"coefficient": intercept, "uncentred": intercept - offset, "people": training.support()}
        return pd.DataFrame([{"term": "intercept", "label": "Intercept", **levels}])
    for group, own in each_stratum(training, strata) if strata else [(None, training)]:
        label = "Baseline survival at the horizon" + (f" ({group.label})" if group else "")
        for horizon in (at for at in horizons if not (group and why_no_baseline(own, at))):
            with np.errstate(all="ignore"):
                hazard = hazard_by_horizon(own, own.x @ values, horizon)
                levels = {"coefficient": np.exp(-hazard), "uncentred": np.exp(-hazard * np.exp(-offset))}
            rows.append(
                {"term": "baseline_survival", "label": label, "horizon": horizon, **levels, "people": own.support()}
            )
    return pd.DataFrame(rows)
