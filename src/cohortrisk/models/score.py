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
from cohortrisk.models.score_inputs import Flag, read_inputs
from cohortrisk.models.score_output import check_output, write_rows

_ROWS_AT_ONCE = 250_000
_REASONS_SHOWN = 10


@dataclass(frozen=True)
class Scored:
    rows: int
    scored: int
    messages: list[str]
    """For the terminal: what was done, and how many rows have each note."""


def score_file(
    file: Path, equation: str, output: Path, *, extrapolate: bool = False, encoding: str | None = None
) -> Scored:
    """Write the file's rows with `risk` (a fraction) and `note` added.

    `equation` is a shipped name or a model file's path. A row that lacks an input gets no risk; nor does
    one outside the validated ranges, unless `extrapolate`.
    """
    model = load_equation(equation)
    check_output(output, inputs=[file, Path(equation)])
    sheet = read_file(file, Table.model_construct(encoding=encoding), lambda _: True)
    table = _without_empty_rows(pa.table(sheet.columns))
    people, flags, messages = read_inputs(model, table, sheet, file)
    risk, flags = _risks(model, people, flags, extrapolate)

    names, renamed = _names_beside(table.column_names, ["risk", "note"])
    added = [pa.array(risk, from_pandas=True), _notes(flags, len(risk))]
    write_rows(pa.Table.from_arrays([*table.columns, *added], names), output, source=file)

    scored = int(np.isfinite(risk).sum())
    counts = sorted(((int(flag.rows.sum()), flag.note) for flag in flags), reverse=True)
    summary = f"Scored {scored:,} of {len(risk):,} rows with {model.label} ({model.horizon:g}-year risk) in {output}."
    reasons = [f"{count:,} with the note: {note}" for count, note in counts[:_REASONS_SHOWN] if count]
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
) -> tuple[np.ndarray, list[Flag]]:
    blocked = np.zeros(len(people), dtype=bool)
    for flag in flags:
        blocked |= flag.rows
    outside = [
        Flag(
            limits.is_outside(people[name]).to_numpy(),
            f"{name} is outside the validated range ({limits.validated_for()})",
        )
        for name, limits in model.inputs.items()
    ]
    for flag in [] if extrapolate else outside:
        blocked |= flag.rows
    risk = np.full(len(people), np.nan)
    for start in range(0, len(people), _ROWS_AT_ONCE):
        risk[start : start + _ROWS_AT_ONCE] = risk_of(model.formula, people.iloc[start : start + _ROWS_AT_ONCE])
    uncovered = Flag(np.isnan(risk) & ~blocked, "the model does not cover this person's values")
    risk[blocked] = np.nan
    check_are_fractions(risk)
    return risk, [*flags, *outside, uncovered]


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
        while name_key(name) in added and name_key(new) in taken:
            new = f"input_{new}"
        if name_key(name) in added:
            sentences.append(f"The file's own column '{name}' is kept as '{new}'.")
        kept.append(new)
    return kept + added, sentences
