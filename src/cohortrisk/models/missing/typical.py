"""The methods that put one value in place of a missing one: fixed values, means and modes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk import sql
from cohortrisk.columns import COHORT, WEIGHT
from cohortrisk.errors import InputError
from cohortrisk.models.equations.risks import TERM_MEAN_GROUP
from cohortrisk.models.imputation import Imputation, number_in
from cohortrisk.models.labels import label_of
from cohortrisk.models.missing.derived import sources_of
from cohortrisk.models.task import Task


def with_typical_values(task: Task, rows: pd.DataFrame, names: list[str]) -> tuple[Task, pd.DataFrame, list[str]]:
    """The task and the rows to score with these variables filled in, and notes.

    Nothing is made up for a cohort that never measured a variable: its people would all get one value,
    and the model would seem to have been validated there.
    """
    rule = task.imputation
    train, rows = with_fixed_values(task.train, rule, names), with_fixed_values(rows, rule, names)
    tune = None if task.tune is None else with_fixed_values(task.tune, rule, names)
    frames = [frame for frame in (train, rows, tune) if frame is not None and len(frame)]
    source = rows if rule.method == "scored" else train
    notes, missing = [], [frame[sources_of(names, task.derived)].isna() for frame in frames]
    if rule.method == "term_means":
        for frame in frames:
            frame[TERM_MEAN_GROUP] = _group_numbers(frame, rule.by or ["0"])
    elif rule.method == "none" or not len(source):
        names = []
    for name in (name for name in names if any(frame[name].hasnans for frame in frames)):
        measured = {cohort for frame in frames for cohort in frame[COHORT][frame[name].notna()].unique()}
        typical = _typical_value(source[name], source[WEIGHT]) if rule.method != "term_means" else None
        for frame, is_missing in zip(frames, missing, strict=True):
            is_measured = frame[COHORT].isin(measured)
            if rule.method == "term_means":
                frame[TERM_MEAN_GROUP] = frame[TERM_MEAN_GROUP].where(is_measured)
            elif typical is not None:
                # What was measured and has no result, as the logarithm of zero has none, is not missing.
                _fill(frame, name, typical, is_measured & is_missing[sources_of([name], task.derived)].any(axis=1))
            notes += [unmeasured_note(name, cohort) for cohort in sorted(frame[COHORT][~is_measured].unique())]
    outcomes = None if task.scored_outcomes is None else task.scored_outcomes.assign(**rows)
    return replace(task, train=train, tune=tune, scored_outcomes=outcomes), rows, notes


def _group_numbers(rows: pd.DataFrame, by: list[str]) -> pd.Series:
    # A query would turn categories into text, which is slow to group.
    calculated = sql.calculate(rows, {text: text for text in by if text not in rows})
    keys = [rows[text] if text in rows else calculated[text] for text in by]
    return rows.groupby(keys, observed=True, dropna=False).ngroup()


def unmeasured_note(name: str, cohort: str) -> str:
    return f"{label_of(name)} was not measured in {cohort}, so this model leaves that cohort out."


def with_fixed_values(rows: pd.DataFrame, rule: Imputation, names: list[str]) -> pd.DataFrame:
    rows = rows.copy(deep=False)
    for fill in rule.fill if len(rows) else []:
        applies = sql.calculate(rows, {"where": fill.where or "true"})["where"] == 1
        for name, value in fill.values.items():
            if name in names:
                _fill(rows, name, value, applies)
    return rows


def _fill(rows: pd.DataFrame, name: str, value: float | str, applies: pd.Series) -> None:
    column = rows[name]
    value = number_in(value) if pd.api.types.is_numeric_dtype(column) else value
    if isinstance(value, str) == pd.api.types.is_numeric_dtype(column):
        raise InputError(f"{name} cannot be filled with '{value}': one is a number and the other is text.")
    if isinstance(column.dtype, pd.CategoricalDtype) and value not in column.cat.categories:
        column = column.cat.add_categories([value])
    rows[name] = column.mask(column.isna() & applies, value)


def _typical_value(values: pd.Series, weight: pd.Series) -> float | str | None:
    """The mean of a number. A yes/no or category takes its commonest value, which every term can read."""
    known = values.notna()
    if not weight[known].sum():
        return None
    if pd.api.types.is_numeric_dtype(values) and not values[known].isin([0, 1]).all():
        return float(np.average(values[known], weights=weight[known]))
    return weight.groupby(values, observed=True).sum().idxmax()
