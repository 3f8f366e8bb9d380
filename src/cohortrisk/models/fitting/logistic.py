"""Unpenalised logistic regression: its terms, formula and table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice

import numpy as np
import pandas as pd

from cohortrisk.errors import InputError
from cohortrisk.files.tables import Tables
from cohortrisk.metrics.states import CENSORED
from cohortrisk.models.equations.formulas import Logistic
from cohortrisk.models.equations.risks import term_values
from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.design import Design, learn_design, notes_on_idle_columns
from cohortrisk.models.fitting.ratios import ratios_table
from cohortrisk.models.fitting.sample import (
    Sample,
    TimedSample,
    are_usable,
    notes_on_rows_left_out,
    sample_of,
    stratified_order,
)
from cohortrisk.models.fitting.search import Folds
from cohortrisk.models.fitting.selection import selected, selection_notes
from cohortrisk.models.fitting.shrinkage import shrinkage_factor
from cohortrisk.models.fitting.terms import Estimated, term_tables
from cohortrisk.models.missing.copies import each_copy, has_copies
from cohortrisk.models.missing.rubin import pooled_covariance, pooled_errors
from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import CannotFit, Fit, Task
from cohortrisk.target import Horizon

Stage = Callable[["Terms"], tuple[Sample, np.ndarray]]
"""The rows that a regression is fitted to, and their outcome: a yes or no, or else an amount."""


@dataclass(frozen=True)
class Terms:
    """A model's columns in the training rows that have them all."""

    design: Design
    sample: Sample
    """Its `x` is uncentred, and starts with the intercept's ones. Its events are those by the horizon."""
    rows: pd.DataFrame
    source: tuple[Regression, Task, Horizon]

    @classmethod
    def of(cls, model: Regression, task: Task, horizon: Horizon, design: Design | None = None) -> "Terms":
        if not len(task.train):
            raise CannotFit("there are no training rows")
        design = design or learn_design(model, task)
        values = term_values(task.train, (column.expression for column in design.columns)).to_numpy()
        x = glm.with_ones(values * ~design.is_redundant)
        sample = sample_of(task.train, x, task, model.max_follow_up)
        sample.check_can_be_fitted(horizon)
        if isinstance(sample, TimedSample) and horizon:
            if lost := ((sample.status == CENSORED) & (sample.time < horizon)).sum():
                raise InputError(
                    f"Logistic regression needs everyone's outcome at the horizon, but {lost:,} training rows are "
                    "censored before it. Use `kind: cox`."
                )
            sample = sample.cut_at(horizon)
        return cls(design, sample, task.train[are_usable(task.train, x)], (model, task, horizon))

    def in_each_copy(self) -> Iterator["Terms"]:
        """These, which are the first imputed copy's, and the same columns in any others."""
        yield self
        model, task, horizon = self.source
        for train in islice(each_copy(task.train), 1, None) if has_copies(task.train).any() else ():
            yield Terms.of(model, replace(task, train=train), horizon, self.design)

    def without_ones(self) -> Iterator[Sample]:
        """In each copy."""
        return (replace(one.sample, x=one.sample.x[:, 1:]) for one in self.in_each_copy())

    def fit(self, stage: Stage) -> glm.GlmFit:
        return glm.mean_of([_fit(*stage(terms)) for terms in self.in_each_copy()])

    def folds(self, count: int, seed: int) -> Folds:
        sample = self.sample
        return Folds(sample.event, sample.weight, stratified_order(sample.person, sample.event, seed) % count)

    def blocks(self) -> dict[str, np.ndarray]:
        """The columns of each predictor and interaction."""
        by_term = groupby(enumerate(self.design.columns, start=1), lambda entry: entry[1].term)
        return {term: self.sample.x[:, [position for position, _ in entries]] for term, entries in by_term}

    def score(self, fit: glm.GlmFit) -> dict:
        """The keys of a formula. Its score is about the mean, since one far from zero would be clipped."""
        slopes = fit.coefficients[1:]
        mean = np.average(self.sample.x[:, 1:] @ slopes, weights=self.sample.weight)
        by_term = {column.expression: slope for column, slope in zip(self.design.columns, slopes, strict=True) if slope}
        return {"intercept": fit.coefficients[0] + mean, "mean": mean, "coefficients": by_term}

    def table(self, stage: Stage) -> pd.DataFrame:
        return self.table_and_estimates(stage)[0]

    def table_and_estimates(self, stage: Stage) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The table, and all the coefficients with their covariance."""
        fits, covariances = [], []
        for sample, outcome in map(stage, self.in_each_copy()):
            fits.append(_fit(sample, outcome))
            covariance, df = glm.covariance_of(fits[-1], sample.x, outcome, sample.weight, sample.cluster)
            covariances.append(covariance)
        fit, values = glm.mean_of(fits), np.array([one.coefficients for one in fits])
        errors = np.sqrt([np.diag(one) for one in covariances])
        spread = pooled_errors(values, errors, df) if len(fits) > 1 else (errors[0], df)
        support = self.design.support(replace(self.sample, x=self.sample.x[:, 1:]))
        table = {
            "term": ["intercept", *(column.expression for column in self.design.columns)],
            "label": ["Intercept", *(column.full_label for column in self.design.columns)],
            "spline": [np.nan, *(float(column.is_of_spline) for column in self.design.columns)],
            "coefficient": fit.coefficients,
            "people": [min([self.sample.support(), *filter(None, support)]), *support],
        }
        shown = pd.DataFrame(table | glm.limits(fit.coefficients, *spread))[fit.kept]
        return shown, fit.coefficients, pooled_covariance(values, np.array(covariances))


def of_event(terms: Terms) -> tuple[Sample, np.ndarray]:
    return terms.sample, terms.sample.event


def _fit(sample: Sample, outcome: np.ndarray) -> glm.GlmFit:
    return (glm.fit_logistic if outcome.dtype == bool else glm.fit_linear)(sample.x, outcome, sample.weight)


def fit_logistic_regression(model: Regression, task: Task, horizon: Horizon) -> Fit:
    terms = candidates = Terms.of(model, task, horizon)
    design, sample = terms.design, terms.sample
    notes, stays = design.notes + notes_on_rows_left_out(task.train, sample), np.ones(len(design.columns), dtype=bool)
    selects = model.selects and bool(design.columns)
    if selects:
        stays = selected(design.columns, candidates.without_ones(), _with_covariance)
        notes += selection_notes(design.columns, stays)
        chosen = replace(design.asking_only_for(stays), is_redundant=design.is_redundant | ~stays)
        terms = Terms.of(model, task, horizon, chosen)
    fit = terms.fit(of_event)
    notes += [remedy.note for remedy in fit.remedies]
    notes += notes_on_idle_columns(design.columns, fit.kept[1:] | ~stays)
    select = (lambda other: selected(design.columns, [other], _with_covariance)) if selects else None
    shrinkage = shrinkage_factor(model, task, candidates.without_ones(), _slopes, select)
    if shrinkage.value != 1:
        fit = _shrunk(terms, fit, shrinkage.value)
    tables = _centred_tables(terms, fit, shrinkage.value) if task.with_tables else {}
    tables |= {name: table.assign(cause="event") for name, table in shrinkage.tables.items()}
    formula = Logistic(form="logistic", where=terms.design.where, **terms.score(fit))
    return Fit({horizon: formula}, tables, notes + shrinkage.notes, fit.remedies)


def _slopes(sample: Sample) -> np.ndarray:
    return glm.fit_logistic(glm.with_ones(sample.x), sample.event, sample.weight).coefficients[1:]


def _with_covariance(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    x = glm.with_ones(sample.x)
    fit = glm.fit_logistic(x, sample.event, sample.weight)
    return fit.coefficients[1:], glm.covariance_of(fit, x, sample.event, sample.weight, sample.cluster)[0][1:, 1:]


def _shrunk(terms: Terms, fit: glm.GlmFit, factor: float) -> glm.GlmFit:
    """With the intercept that makes the mean risk the observed one again."""
    coefficients, samples = fit.coefficients * factor, (one.sample for one in terms.in_each_copy())
    coefficients[0] += np.mean([glm.logistic_shift(one.x @ coefficients, one.event, one.weight) for one in samples])
    return replace(fit, coefficients=coefficients)


def _centred_tables(terms: Terms, uncentred: glm.GlmFit, shrinkage: float) -> Tables:
    """As for the other kinds: a main effect is for the numbers that it interacts with at their means."""

    def centred(own: Terms) -> tuple[Sample, np.ndarray]:
        return replace(own.sample, x=glm.with_ones(own.design.matrix(own.rows))), own.sample.event

    (table, values, covariance), (sample, event) = terms.table_and_estimates(centred), centred(terms)
    if shrinkage != 1:
        intercept = uncentred.coefficients[0] + terms.design.centring[1] @ values[1:] * shrinkage
        shrunk = np.append(intercept, values[1:] * shrinkage)[table.index]
        table = table.assign(coefficient=shrunk, lower=np.nan, upper=np.nan, p=table["p"].where(table.index > 0))
    table = table.assign(odds_ratio=np.exp(table["coefficient"]), uncentred=uncentred.coefficients[table.index])
    has_likelihood = sample.is_simple and not uncentred.remedies and not has_copies(terms.rows).any()
    has_likelihood &= not terms.source[0].selects
    likelihood = -np.logaddexp(0, np.where(event, -1, 1) * (sample.x @ values)).sum() if has_likelihood else np.nan
    # Its events are those by the horizon, so its times say nothing more.
    plain = replace(sample.without_times(), x=sample.x[:, 1:])
    estimated = Estimated(values[1:], covariance[1:, 1:], likelihood, shrinkage)
    tables = term_tables(terms.design, estimated, plain, terms.rows)
    tables["ratios"] = ratios_table(terms.design, table, estimated, plain, terms.rows)
    return {name: one.assign(cause="event") for name, one in ({"coefficients": table} | tables).items()}
