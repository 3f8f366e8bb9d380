"""Add each row's risk, from an equation or a saved model, to a file of people."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk.cohorts.mapping import Table
from cohortrisk.cohorts.readers import read_file
from cohortrisk.cohorts.sheet import name_key
from cohortrisk.models.calculate import check_are_fractions, risk_of
from cohortrisk.models.equations import Equation, load_equation
from cohortrisk.models.formulas import Updated
from cohortrisk.models.score_inputs import Flag, read_inputs
from cohortrisk.models.score_output import check_output, write_rows
from cohortrisk.models.score_update import category_columns, ready_for

_ROWS_AT_ONCE = 250_000
_REASONS_SHOWN = 10
_OUTSIDE = "is outside the validated range"


@dataclass(frozen=True)
class Scored:
    rows: int
    scored: int
    messages: list[str]
    """For the terminal: what was done, and how many rows have each note."""


def score_file(
    file: Path,
    equation: str,
    output: Path,
    *,
    extrapolate: bool = False,
    encoding: str | None = None,
    pretest: str | None = None,
) -> Scored:
    """Write the file's rows with `risk` (a fraction) and `note` added.

    `equation` is a shipped name or a model file's path. A row that lacks an input gets no risk; nor does
    one outside the validated ranges, unless `extrapolate`. `pretest` is the equation whose risk an update starts from.
    """
    model = load_equation(equation)
    check_output(output, inputs=[file, Path(equation)])
    sheet = read_file(file, Table.model_construct(encoding=encoding), lambda _: True)
    table = _without_empty_rows(pa.table(sheet.columns))
    if pretest or isinstance(model.formula, Updated):
        model = ready_for(model, pretest, table.column_names)
    people, flags, messages = read_inputs(model, table, sheet, file)
    results, flags = _risks(model, people, flags, extrapolate)
    risk = results["risk"]

    names, renamed = _names_beside(table.column_names, [*results, "note"])
    added = [*(pa.array(values, from_pandas=True) for values in results.values()), _notes(flags, len(risk))]
    write_rows(pa.Table.from_arrays([*table.columns, *added], names), output, source=file)

    scored = int(np.isfinite(risk).sum())
    counts = sorted(((int(flag.rows.sum()), flag.note) for flag in flags), reverse=True)
    summary = f"Scored {scored:,} of {len(risk):,} rows with {model.label} in {output}."
    reasons = [f"{count:,} with the note: {note}" for count, note in counts[:_REASONS_SHOWN] if count]
    if not extrapolate and any(count and _OUTSIDE in note for count, note in counts):
        reasons.append("To score people outside the validated ranges, add --extrapolate.")
    return Scored(len(risk), scored, [summary, *messages, *renamed, *reasons])


def _without_empty_rows(table: pa.Table) -> pa.Table:
    is_empty = np.ones(len(table), dtype=bool)
    for column in table.columns:
        blank = pc.equal(column, "").fill_null(True) if pa.types.is_string(column.type) else column.is_null()
        is_empty &= blank.to_numpy()
        if not is_empty.any():
            return table
    return table.filter(~is_empty)


def _risks(
    model: Equation, people: pd.DataFrame, flags: list[Flag], extrapolate: bool
) -> tuple[dict[str, np.ndarray], list[Flag]]:
    blocked = np.zeros(len(people), dtype=bool)
    for flag in flags:
        blocked |= flag.rows
    outside = [
        Flag(
            limits.is_outside(people[name]).to_numpy(),
            f"{name} {_OUTSIDE} ({limits.validated_for()})",
        )
        for name, limits in model.inputs.items()
    ]
    for flag in [] if extrapolate else outside:
        blocked |= flag.rows
    formula = model.formula
    parts = [
        category_columns(formula, rows) if isinstance(formula, Updated) else {"risk": risk_of(formula, rows)}
        for rows in (people.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(people) or 1, _ROWS_AT_ONCE))
    ]
    results = {name: np.where(blocked, np.nan, np.concatenate([part[name] for part in parts])) for name in parts[0]}
    check_are_fractions(results["risk"])
    uncovered = np.isnan(results.get("risk_if_0", results["risk"])) & ~blocked
    flags = [*flags, *outside, Flag(uncovered, "the model does not cover this person's values")]
    if isinstance(formula, Updated):
        flags.append(Flag(people[formula.marker].isna().to_numpy() & ~blocked, f"{formula.marker} is missing"))
    return results, flags


def _notes(flags: list[Flag], rows: int) -> pa.Array:
    """Each combination of reasons is put into words once."""
    texts, text_of_row = [""], np.zeros(rows, dtype=np.int64)
    for flag in flags:
        combination, earlier = pd.factorize(text_of_row[flag.rows])
        text_of_row[flag.rows] = len(texts) + combination
        texts += [f"{texts[number]}; {flag.note}".removeprefix("; ") for number in earlier]
    return pa.array(texts).take(text_of_row)


def _names_beside(names: list[str], added: list[str]) -> tuple[list[str], list[str]]:
    """The file's column names and the added ones, with a sentence for each that had to make way."""
    taken = {name_key(name) for name in names}
    kept, sentences = [], []
    for name in names:
        new = name if name.strip() else ""
        while name_key(name) in map(name_key, added) and name_key(new) in taken:
            new = f"input_{new}"
        if name_key(name) in map(name_key, added):
            sentences.append(f"The file's own column '{name}' is kept as '{new}'.")
        kept.append(new)
    return kept + added, sentences
