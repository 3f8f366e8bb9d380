"""Work out a formula for a table of people. Every model, published or fitted, predicts through here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from cohortrisk import sql
from cohortrisk.errors import InputError
from cohortrisk.metrics.links import CLOGLOG
from cohortrisk.models.equations import formulas
from cohortrisk.models.equations.categories import category_probabilities, in_own_category, post_test_risks
from cohortrisk.models.equations.formulas import BASE_CLOGLOG, BASE_RISK, PRETEST, Form, Score, Split

TERM_MEAN_GROUP = "_term_mean_group"
"""Where rows have this column, a missing term takes its mean among the rows of the same group."""

_RISK_LIMITS = (1e-9, 1 - 1e-9)
_LARGEST_SCORE = 700  # exp() overflows above this.


@runtime_checkable
class Opaque(Protocol):
    """A fitted form that cannot be written to a file, such as a forest."""

    def risk(self, rows: pd.DataFrame) -> np.ndarray: ...


def risk_of(formula: Form, rows: pd.DataFrame) -> np.ndarray:
    """Each row's risk, or NaN where the formula does not apply or lacks a value."""
    return _first_that_applies([formula], rows)


def check_are_fractions(risk: np.ndarray) -> None:
    if outside := ((risk < 0) | (risk > 1)).sum():
        raise InputError(
            f"The model gives a risk outside 0 to 1 in {outside:,} rows. Its formula must give a fraction."
        )


def calculated(rows: pd.DataFrame, terms: Iterable[str]) -> pd.DataFrame:
    """A column for each term. Where all are plain variables with numbers, that takes no query."""
    terms = list(dict.fromkeys(terms))
    if all(term in rows and rows[term].dtype == float and sql.parse(term).names == (term,) for term in terms):
        values = rows[terms].to_numpy(float)
        return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), rows.index, terms)
    return sql.calculate(rows, {term: term for term in terms})


def term_values(rows: pd.DataFrame, terms: Iterable[str]) -> pd.DataFrame:
    """A column of numbers for each term."""
    values = calculated(rows, terms)
    if texts := [term for term in values if values[term].dtype == object]:
        raise InputError(*(f"`{term}` gives text where a number is needed." for term in texts))
    if TERM_MEAN_GROUP in rows and values.isna().any(axis=None):
        group_means = values.groupby(rows[TERM_MEAN_GROUP].to_numpy()).transform("mean")
        values = values.fillna(group_means.fillna(values.mean())[rows[TERM_MEAN_GROUP].notna()])
    return values


def score_of(score: Score, rows: pd.DataFrame, intercept: float = 0) -> np.ndarray:
    values = term_values(rows, score.terms())
    total = np.full(len(rows), intercept - score.mean, dtype=float)
    for term, coefficient in score.coefficients.items():
        total += coefficient * values[term].to_numpy()
    if score.trees:
        total += sum_of_trees(score.trees, values[score.tree_terms()])
    return np.clip(total, -_LARGEST_SCORE, _LARGEST_SCORE)


def with_base(rows: pd.DataFrame, base_risk: np.ndarray) -> pd.DataFrame:
    """The rows with a wrapped model's result, on both scales that an adjustment may read."""
    cloglog = CLOGLOG.of_risk(np.clip(base_risk, *_RISK_LIMITS))
    return _with_columns(rows, {BASE_RISK: base_risk, BASE_CLOGLOG: cloglog})


def by_category(update: formulas.Updated, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's pretest risk, and with a column for each category of result, its chance and the risk after it."""
    pretest = risk_of(update.pretest, rows) if update.pretest else rows[PRETEST].to_numpy(float)
    rows = _with_columns(rows, {PRETEST: pretest})
    log_mean, log_sd = update.extent.intercept + score_of(update.extent, rows), update.extent.residual_sd
    probabilities = category_probabilities(risk_of(update.presence, rows), log_mean, log_sd, update.cut_points)
    return pretest, probabilities, post_test_risks(pretest, probabilities, update.relative_risks, update.years)


def absolute_risk(event_free: Iterable[np.ndarray], competing_free: Iterable[np.ndarray]) -> np.ndarray:
    """Combine two causes, each given as its survival in successive steps if it acted alone.

    A step adds the chance that the event falls in it, times the chance that nothing competed first.
    """
    risk, before = np.zeros(1), np.ones(1)
    for after, spared in zip(event_free, competing_free, strict=True):
        risk = risk + (before - after) * spared
        before = after
    return risk


def _first_that_applies(strata: Sequence[Form], rows: pd.DataFrame) -> np.ndarray:
    conditions = sql.calculate(rows, {form.where: form.where for form in strata if form.where})
    risk = np.full(len(rows), np.nan)
    waiting = np.ones(len(rows), dtype=bool)
    for form in strata:
        holds = conditions[form.where].to_numpy() if form.where else np.ones(len(rows))
        chosen = waiting & (holds == 1)
        # Someone who may or may not belong here must not fall through to a later stratum.
        waiting &= holds == 0
        if chosen.any():
            risk[chosen] = _risk(form, _with_definitions(rows if chosen.all() else rows[chosen], form.define))
    return risk


def _risk(formula: Form, rows: pd.DataFrame) -> np.ndarray:
    match formula:
        case formulas.Expression():
            return sql.calculate(rows, {"risk": formula.risk})["risk"].to_numpy()
        case formulas.ProportionalHazards():
            return -np.expm1(np.log(formula.baseline_survival) * np.exp(score_of(formula, rows)))
        case formulas.Logistic():
            return 1 / (1 + np.exp(-score_of(formula, rows, formula.intercept)))
        case formulas.CauseSpecific():
            event, competing = (np.exp(score_of(cause, rows)) for cause in (formula.event, formula.competing))
            return absolute_risk(
                (np.exp(-step.event * event) for step in formula.steps),
                (np.exp(-step.competing * competing) for step in formula.steps),
            )
        case formulas.Strata():
            return _first_that_applies(formula.strata, rows)
        case formulas.Adjusted():
            base_risk = risk_of(formula.base, rows)
            adjusted = risk_of(formula.adjustment, with_base(rows, base_risk))
            return np.where(np.isnan(base_risk), np.nan, adjusted)
        case formulas.Updated():
            result = rows[formula.marker].to_numpy(float)
            return in_own_category(by_category(formula, rows)[2], result, formula.cut_points)
    assert isinstance(formula, Opaque)
    return formula.risk(rows)


def _with_definitions(rows: pd.DataFrame, definitions: Mapping[str, str]) -> pd.DataFrame:
    """Definitions share one query until one of them reads another."""
    batch: dict[str, str] = {}
    for name, text in definitions.items():
        if batch.keys() & sql.parse(text).names:
            rows, batch = _with_columns(rows, sql.calculate(rows, batch)), {}
        batch[name] = text
    return _with_columns(rows, sql.calculate(rows, batch)) if batch else rows


def _with_columns(rows: pd.DataFrame, added: Mapping[str, np.ndarray] | pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({**rows, **added}, index=rows.index, copy=False)


def sum_of_trees(trees: list[Split], values: pd.DataFrame) -> np.ndarray:
    """People between the same cut points share every leaf, so the trees run on one of each."""
    nodes = [node for tree in trees for node in tree.nodes()]
    cell = np.zeros(len(values), dtype=np.int64)
    for term in values:
        cuts = np.unique([node.below for node in nodes if node.term == term])
        cell, _ = pd.factorize(cell * (len(cuts) + 1) + np.searchsorted(cuts, values[term], side="right"))
    member = np.empty(cell.max(initial=-1) + 1, dtype=np.int64)
    member[cell] = np.arange(len(cell))
    examples = {term: values[term].to_numpy()[member] for term in values}

    def leaves(node: Split | float) -> np.ndarray | float:
        if not isinstance(node, Split):
            return node
        return np.where(examples[node.term] < node.below, leaves(node.yes), leaves(node.no))

    total = sum((leaves(tree) for tree in trees), start=np.zeros(len(member)))
    return np.where(values.isna().any(axis=1), np.nan, np.asarray(total)[cell])
