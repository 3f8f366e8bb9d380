"""Fit one model on one fold, and score people with it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cohortrisk.columns import COPIES, PERSON, STATUS, TIME, copies_of, is_added, packed
from cohortrisk.errors import InputError, suggest
from cohortrisk.files.tables import Tables
from cohortrisk.metrics.states import EVENT
from cohortrisk.models.base import Model
from cohortrisk.models.equations.format import Equation
from cohortrisk.models.equations.risks import check_are_fractions, risk_of
from cohortrisk.models.fitting.support import SUPPORT
from cohortrisk.models.importance import importance
from cohortrisk.models.labels import in_usual_words, listed_labels, with_wording
from cohortrisk.models.missing.copies import MEASURED, has_copies
from cohortrisk.models.missing.derived import derived_for, sources_of
from cohortrisk.models.missing.domain import risks_within_domain
from cohortrisk.models.missing.drawn import with_draws
from cohortrisk.models.missing.typical import with_fixed_values, with_typical_values
from cohortrisk.models.risk_chart import RiskChart
from cohortrisk.models.saving import TrainingRanges, as_equation, training_ranges
from cohortrisk.models.task import CannotFit, Fit, Remedy, Task
from cohortrisk.target import Horizon

_PARAMETERS = ("coefficients", "recalibration", "marker_coefficients", SUPPORT)


@dataclass(frozen=True)
class Result:
    predictions: pd.DataFrame
    """The rows' index once for each `horizon`, with `risk` (NaN if unscored), `imputed` and `out_of_range`.

    Under `multiple`, `copies` has an imputed row's risk in each copy, and `risk` is their mean."""
    worded_notes: list[str]
    """With the `mention`s of `models.labels`."""
    remedies: frozenset[Remedy] = frozenset()
    tables: Tables = field(default_factory=dict)
    saved: Equation | None = None
    """For a fitted model that a file can hold."""
    update: Equation | None = None
    support: int = 0
    """The fewest people that the model, or any of its coefficients, rests on."""
    ranges: TrainingRanges = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        return list(map(in_usual_words, self.worded_notes))


def fit_and_predict(model: Model, task: Task, rows: pd.DataFrame) -> Result:
    """Fit on the task's rows and score `rows`, whose outcomes the model never sees."""
    names = model.inputs()
    if unknown := [name for name in names if name not in rows]:
        raise InputError(*(f"The model reads the unknown variable '{n}'. {suggest(n, rows.columns)}" for n in unknown))
    model.check(rows)
    given = _from_zero(_only_columns(rows, rows.columns.difference([TIME, STATUS, *model.outcome_variables()], False)))
    task, imputable = task.with_frames(_from_zero), model.imputable()
    if task.scored_outcomes is not None:
        outcomes = task.scored_outcomes.filter([TIME, STATUS, *model.outcome_variables()])
        task = replace(task, scored_outcomes=given.join(outcomes))
    if model.learns and len(task.train):
        known = with_fixed_values(task.train, task.imputation, imputable)
        measured = {MEASURED + name: known[name] for name in imputable if known[name].hasnans}
        task = replace(task, train=pd.DataFrame({**task.train, **measured}, copy=False))
    if task.imputation.is_drawn:
        task, filled, notes = with_draws(model, task, given)
    else:
        task, filled, notes = with_typical_values(task, given, imputable)

    try:
        fit = model.fit(task)
    except CannotFit as reason:
        notes.append(f"The model could not be fitted, because {reason}. Nobody is scored.")
        return unscored(model, task, rows, notes)

    predictions = unscored(model, task, rows, []).predictions
    keeps_copies, risks = task.imputation.method == "multiple", _risks(fit, model, task, given, filled)
    nobody = np.full(len(rows), np.nan), np.full(len(rows), None)
    for position, name in enumerate(["risk", "copies"] if keeps_copies else ["risk"]):
        predictions[name] = np.concatenate([risks.get(at, nobody)[position] for at in model.horizons(task.target)])
    if model.is_risk:
        check_are_fractions(predictions["risk"].to_numpy())
    is_imputed = given[imputable].isna().any(axis=1) | has_copies(filled.filter([copies_of(name) for name in names]))
    flags: dict[str, pd.Series | np.ndarray] = {"imputed": is_imputed, "out_of_range": _is_out_of_range(model, given)}
    for name, flag in flags.items():
        predictions[name] = predictions["risk"].notna() & np.resize(flag, len(predictions))

    is_scored = ~np.isnan(next(iter(risks.values()))[0])
    notes += fit.notes + _why_unscored(model, task.train, filled[~is_scored])
    result = Result(predictions, list(dict.fromkeys(notes)), fit.remedies)
    return _described(result, model, fit, task, rows_where(filled, is_scored)) if task.with_tables else result


def _risks(
    fit: Fit, model: Model, task: Task, given: pd.DataFrame, filled: pd.DataFrame
) -> dict[Horizon, tuple[np.ndarray, np.ndarray]]:
    """Each row's risk, which is the mean over any copies, and the column of those if they are kept."""
    derived = derived_for(model.inputs(), task.derived) if task.imputation.is_drawn else {}
    names = {*model.inputs()}.union(*(derivation.inputs for derivation in derived.values()))
    readable = _only_columns(
        filled, [name for name in filled.columns if name.removeprefix(COPIES) in names or is_added(name)]
    )
    sources, risks = sources_of(model.imputable(), derived), {}
    is_imputed = given[sources].isna() & filled[sources].notna()
    for horizon, formula in fit.formulas.items():
        risk, at, by_copy = risks_within_domain(formula, readable, is_imputed, derived)
        kept = slice(None if task.imputation.method == "multiple" else 0)
        risks[horizon] = risk, packed(by_copy[:, kept], at[kept], len(risk))
    return risks


def unscored(model: Model, task: Task, rows: pd.DataFrame, notes: list[str]) -> Result:
    horizons = np.array(model.horizons(task.target), dtype=float)
    empty = {"horizon": horizons.repeat(len(rows)), "risk": np.nan, "imputed": False, "out_of_range": False}
    return Result(pd.DataFrame(empty, np.tile(rows.index, len(horizons))), notes)


def _described(result: Result, model: Model, fit: Fit, task: Task, scored: pd.DataFrame) -> Result:
    """With its tables, each row of which says how many people it rests on, and the equation to save."""
    names, tables, notes = model.inputs(), dict(fit.tables), list(result.worded_notes)
    learned_from = task.train if task.scored_outcomes is None else task.scored_outcomes
    events = learned_from[PERSON][learned_from[STATUS] == EVENT].nunique() if model.is_fitted else 0
    support = int(min([events, *(n for name in tables.keys() & _PARAMETERS for n in tables[name]["people"] if n)]))
    tables.pop(SUPPORT, None)
    tables = {name: table if "people" in table else table.assign(people=events) for name, table in tables.items()}

    if model.is_risk and len(names) > 1 and len(scored):
        shares = importance(next(iter(fit.formulas.values())), scored, names, task.seed)
        tables["importance"] = shares.assign(people=scored[PERSON].nunique())
    if task.chart and set(names) <= set(task.chart.people()):
        tables["risk_chart"] = _chart_table(model, fit, task.chart).assign(people=support)
    elif task.chart:
        lacking = listed_labels(name for name in names if name not in task.chart.people())
        notes.append(f"The model has no risk chart, because the chart gives no value for {lacking}.")
    saved, ranges = None, {}
    if model.is_fitted and model.can_be_saved:
        saved = as_equation(model, fit.formulas, task, learned_from, fit.remedies)
        ranges = training_ranges(saved, learned_from)
    tables = {name: with_wording(table) for name, table in tables.items()}
    return replace(
        result, worded_notes=notes, tables=tables, saved=saved, update=fit.update, support=support, ranges=ranges
    )


def rows_where(rows: pd.DataFrame, is_kept: np.ndarray) -> pd.DataFrame:
    """Like the next two, this shares the values. Copies of a large study's records would fill the memory."""
    return rows.copy(deep=False) if is_kept.all() else rows[is_kept]


def _only_columns(rows: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame({name: rows[name] for name in names}, rows.index, copy=False)


def _from_zero(rows: pd.DataFrame) -> pd.DataFrame:
    """Resampled rows repeat their index, which pandas cannot align on."""
    return rows.set_axis(pd.RangeIndex(len(rows)), copy=False)  # type: ignore[call-arg]


def _is_out_of_range(model: Model, rows: pd.DataFrame) -> np.ndarray:
    outside = np.zeros(len(rows), dtype=bool)
    for name, limits in model.limits().items():
        outside |= (limits.is_outside(rows[name]) | limits.is_unlike_training(rows[name])).to_numpy()
    return outside


def _why_unscored(model: Model, train: pd.DataFrame, unscored: pd.DataFrame) -> list[str]:
    optional = [name for name, limits in model.limits().items() if limits.optional]
    values = unscored[[name for name in model.inputs() if name not in optional]]
    complete = values.dropna()
    notes = []
    if lacking := [name for name in values.columns if values[name].hasnans]:
        notes.append(f"Some people are not scored for lack of an input: {listed_labels(lacking)}.")
    categories = list(complete.select_dtypes(exclude="number").columns) if model.learns else []
    fitted_to = train[list(values)].dropna() if len(complete) and model.learns else complete
    if unseen := [name for name in categories if not complete[name].isin(fitted_to[name].unique()).all()]:
        notes.append(f"People with a level of {listed_labels(unseen)} unseen in training are not scored.")
    elif len(complete):
        notes.append(
            "Some people are not scored, because the model does not cover their group or their values, such as an "
            "HDL above the total cholesterol, or a term, such as the logarithm of zero, has no value for them."
        )
    return notes


def _chart_table(model: Model, fit: Fit, chart: RiskChart) -> pd.DataFrame:
    people = chart.people()
    cells: dict[str, pd.Series | np.ndarray] = {f"row:{name}": people[name] for name in chart.rows}
    cells |= {f"column:{name}": people[name] for name in chart.columns}
    cells["out_of_range"] = _is_out_of_range(model, people)
    return pd.concat(
        pd.DataFrame(cells | {"risk": risk_of(formula, people), "horizon": horizon or np.nan})
        for horizon, formula in fit.formulas.items()
    )
