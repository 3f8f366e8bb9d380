"""Fit one model on one fold, and score people with it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.columns import EVENT, PERSON, STATUS, TIME
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.base import Model
from cohortrisk.models.calculate import check_are_fractions, risk_of
from cohortrisk.models.equations import FITTED, FORMAT, Equation, Input
from cohortrisk.models.formulas import Form
from cohortrisk.models.importance import importance
from cohortrisk.models.impute import impute
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.risk_chart import RiskChart
from cohortrisk.models.task import CannotFit, Remedy, Task


@dataclass(frozen=True)
class Result:
    predictions: pd.DataFrame
    """With the rows' index: `risk` (NaN if unscored), `imputed` and `out_of_range`."""
    tables: dict[str, pd.DataFrame]
    """Aggregates only. A column that counts people is called `n` or `events`."""
    notes: list[str]
    saved: dict[str, Any] | None
    """The content of a model file, for a fitted model that can be written as one."""
    remedies: frozenset[Remedy] = frozenset()


def fit_and_predict(model: Model, task: Task, rows: pd.DataFrame) -> Result:
    """Fit on the task's rows and score `rows`, whose outcomes the model never sees."""
    names = model.inputs()
    if unknown := [name for name in names if name not in rows]:
        raise InputError(*(f"The model reads the unknown variable '{n}'. {suggest(n, rows)}" for n in unknown))
    model.check(rows)
    given = rows.drop(columns=[TIME, STATUS], errors="ignore").reset_index(drop=True)
    imputable = [name for name in names if name not in model.never_imputed()]
    task, filled, notes = impute(_renumbered(task), given, imputable)
    if task.scored_outcomes is not None:
        task = replace(task, scored_outcomes=filled.join(task.scored_outcomes[[TIME, STATUS]]))

    try:
        fit = model.fit(task)
    except CannotFit as reason:
        fit = None
        notes.append(f"The model could not be fitted, because {reason}. Nobody is scored.")
    risk = risk_of(fit.formula, _without_unread(filled, names)) if fit else np.full(len(rows), np.nan)
    is_scored = ~np.isnan(risk)
    if model.is_risk:
        check_are_fractions(risk)
    predictions = pd.DataFrame(
        {
            "risk": risk,
            "imputed": is_scored & given[imputable].isna().any(axis=1),
            "out_of_range": is_scored & _is_out_of_range(model, given),
        }
    ).set_axis(rows.index)

    tables, saved = {}, None
    if fit:
        notes += fit.notes + _why_unscored(model, task.train, filled[~is_scored])
    if fit and task.with_tables:
        tables = dict(fit.tables)
        if model.is_risk and len(names) > 1 and is_scored.sum() >= task.min_cell:
            tables["importance"] = importance(fit.formula, filled[is_scored], names, task.seed)
        if task.chart and set(names) <= set(task.chart.people()):
            tables["risk_chart"] = _chart_table(model, fit.formula, task.chart)
        elif task.chart:
            lacking = listed_labels(name for name in names if name not in task.chart.people())
            notes.append(f"The model has no risk chart, because the chart gives no value for {lacking}.")
        if model.can_be_saved and (model.learns or model.reads_scored_outcomes):
            learned_from = task.train if task.scored_outcomes is None else task.scored_outcomes
            if learned_from[PERSON][learned_from[STATUS] == EVENT].nunique() >= task.min_cell:
                saved = model_file(model, fit.formula, task, learned_from, fit.remedies)
            else:
                notes.append("The model is not saved, because it rests on too few events to be shared.")
    return Result(predictions, tables, list(dict.fromkeys(notes)), saved, fit.remedies if fit else frozenset())


def _renumbered(task: Task) -> Task:
    """Resampled rows repeat their index, which pandas cannot align on."""
    frames = {"train": task.train, "tune": task.tune, "scored_outcomes": task.scored_outcomes}
    return replace(task, **{key: f.reset_index(drop=True) for key, f in frames.items() if f is not None})


def _without_unread(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return rows[[name for name in rows if name in names or name.startswith("_")]]


def _is_out_of_range(model: Model, rows: pd.DataFrame) -> np.ndarray:
    outside = np.zeros(len(rows), dtype=bool)
    for name, limits in model.limits().items():
        outside |= limits.is_outside(rows[name]).to_numpy()
    return outside


def _why_unscored(model: Model, train: pd.DataFrame, unscored: pd.DataFrame) -> list[str]:
    optional = [name for name, limits in model.limits().items() if limits.optional]
    values = unscored[[name for name in model.inputs() if name not in optional]]
    complete = values.dropna()
    notes = []
    if lacking := [name for name in values if values[name].hasnans]:
        notes.append(f"Some people are not scored for lack of an input: {listed_labels(lacking)}.")
    categories = complete.select_dtypes(exclude="number") if model.learns else []
    if unseen := [name for name in categories if not complete[name].isin(train[name].unique()).all()]:
        notes.append(f"People with a level of {listed_labels(unseen)} unseen in training are not scored.")
    elif len(complete):
        notes.append(
            "Some people are not scored, because the model does not cover their group or a term, "
            "such as the logarithm of zero, has no value for them."
        )
    return notes


def _chart_table(model: Model, formula: Form, chart: RiskChart) -> pd.DataFrame:
    people = chart.people()
    axes = {f"row:{name}": people[name] for name in chart.rows}
    axes |= {f"column:{name}": people[name] for name in chart.columns}
    return pd.DataFrame({**axes, "risk": risk_of(formula, people), "out_of_range": _is_out_of_range(model, people)})


def model_file(
    model: Model, formula: Form, task: Task, rows: pd.DataFrame, remedies: frozenset[Remedy] = frozenset()
) -> dict[str, Any]:
    def described(name: str) -> Input:
        if name in model.limits() or name in vocabulary():
            return model.limits().get(name, Input())
        if not pd.api.types.is_numeric_dtype(rows[name]):
            people = rows[PERSON].groupby(rows[name], observed=True).nunique()
            return Input(type="category", levels=list(people.index) if people.min() >= task.min_cell else None)
        return Input(type="yes_no" if rows[name].dropna().isin([0, 1]).all() else "number")

    method = " ".join([model.describe(), *(remedy.note for remedy in sorted(remedies))])
    return Equation(
        format=FORMAT,
        label=model.label or f"Fitted {model.kind} model",
        citation=task.source,
        outcome=task.outcome,
        horizon=task.horizon,
        verification=f"{FITTED} {method}",
        inputs={name: described(name) for name in formula.reads()},
        formula=formula,
    ).model_dump(mode="json", exclude_defaults=True)
