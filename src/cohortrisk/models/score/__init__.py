"""Add each row's risk, from an equation or a saved model, to a file of people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.files.readers import read_file, reading_options
from cohortrisk.files.sheet import Sheet, Wanted, name_key
from cohortrisk.models.equations.format import Equation, load_equation, risk_column
from cohortrisk.models.equations.formulas import Updated
from cohortrisk.models.equations.risks import check_are_fractions, risk_of
from cohortrisk.models.score.inputs import Flag, read_inputs
from cohortrisk.models.score.output import check_output, write_rows
from cohortrisk.models.score.update import category_columns, ready_for

_ROWS_AT_ONCE = 100_000
_REASONS_SHOWN = 10
_OUTSIDE = "is outside the validated range"


@dataclass(frozen=True)
class ScoredFile:
    rows: int
    scored: int
    messages: list[str]
    """For the terminal: what was done, and how many rows have each note."""


class SheetScores(NamedTuple):
    equation: Equation
    """As it was used."""
    risks: dict[str, np.ndarray]
    is_scored: np.ndarray
    flags: list[Flag]
    messages: list[str]


def score_file(
    file: Path | str,
    equation: str,
    output: Path | str,
    *,
    extrapolate: bool = False,
    overwrite: bool = False,
    encoding: str | None = None,
    pretest: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    values: Mapping[str, float | str] | None = None,
    units: Sequence[str] | str = (),
) -> ScoredFile:
    """Write the file's rows with `risk` (a fraction) and `note` added, and `risk_5y` and the like for a saved
    model's further horizons.

    `equation` is a shipped name or a model file's path. A row that lacks an input gets no risk; nor does
    one outside the validated ranges, unless `extrapolate`. `pretest` is the equation whose risk an update starts from.
    `values` gives everyone one value for some inputs. `units` is as `--unit`: `["mmol/L", "uacr=mg/mmol"]`.
    `encoding`, `sheet` and `decimal` mean what they do in a mapping. Unless `overwrite`, the only file that is
    replaced is an earlier output that nobody has changed.
    """
    file, output, model = Path(file), Path(output), load_equation(equation)
    check_output(output, [file, Path(equation), Path(pretest or equation)], overwrite)
    reading = reading_options(file, encoding=encoding, sheet=sheet, decimal=decimal)
    sought = {*map(name_key, [*vocabulary(), *model.inputs])}
    rows = _without_empty_rows(read_file(file, reading, Wanted(lambda name: name in sought, with_the_rest=True)))
    scores = score_sheet(
        model, rows, file, extrapolate=extrapolate, pretest=pretest, decimal=decimal, values=values, units=units
    )
    return write_scores(scores, rows, output, file, extrapolate=extrapolate, overwrite=overwrite)


def write_scores(
    scores: SheetScores, rows: Sheet, output: Path, source: Path, *, extrapolate: bool, overwrite: bool
) -> ScoredFile:
    model, results, is_scored, flags, messages = scores
    names, renamed = _names_beside(list(rows.columns), [*results, "note"])
    added = [*(pa.array(values, from_pandas=True) for values in results.values()), _notes(flags, rows.size)]
    write_rows(pa.Table.from_arrays([*rows.columns.values(), *added], names), output, source, overwrite)

    scored = int(is_scored.sum())
    counts = sorted(((int(flag.rows.sum()), flag.note) for flag in flags), reverse=True)
    summary = f"Scored {scored:,} of {rows.size:,} rows with {model.label} in {output}."
    reasons = [f"{count:,} with the note: {note}" for count, note in counts[:_REASONS_SHOWN] if count]
    if not extrapolate and any(count and _OUTSIDE in note for count, note in counts):
        reasons.append("To score people outside the validated ranges, add --extrapolate.")
    return ScoredFile(rows.size, scored, [summary, *messages, *renamed, *reasons])


def score_sheet(
    model: Equation,
    rows: Sheet,
    file: Path,
    *,
    extrapolate: bool = False,
    pretest: str | None = None,
    decimal: str | None = None,
    values: Mapping[str, float | str] | None = None,
    units: Sequence[str] | str = (),
) -> SheetScores:
    if pretest or isinstance(model.formula, Updated):
        model = ready_for(model, pretest, rows.columns)
    fixed = {name: model.fixed_value(name, value) for name, value in (values or {}).items()}
    told = [units] if isinstance(units, str) else units
    people, flags, messages = read_inputs(model, rows, file, decimal, fixed, told)
    outside = [
        Flag(limits.is_outside(people[name]).to_numpy(), f"{name} {_OUTSIDE} ({limits.validated_for()})")
        for name, limits in model.inputs.items()
    ]
    flags += [
        Flag(
            limits.is_unlike_training(people[name]).to_numpy(),
            f"{name} is outside the range of the training data (about {limits.fitted_to()})",
            prevents_scoring=False,
        )
        for name, limits in model.inputs.items()
        if limits.fitted_range
    ]
    is_usable = np.ones(len(people), dtype=bool)
    for flag in flags if extrapolate else [*flags, *outside]:
        if flag.prevents_scoring:
            is_usable &= ~flag.rows
    results = _calculate(model, people, is_usable)
    # Before the test, an update gives only the risks by category.
    is_scored = np.isfinite(results.get("risk_if_0", results["risk"]))
    flags += [*outside, Flag(is_usable & ~is_scored, "the model does not cover this person's values")]
    if isinstance(update := model.formula, Updated):
        flags.append(Flag(is_usable & people[update.marker].isna().to_numpy(), f"{update.marker} is missing"))

    return SheetScores(model, results, is_scored, flags, messages)


def _without_empty_rows(sheet: Sheet) -> Sheet:
    table = pa.table(sheet.columns)
    is_empty = np.ones(len(table), dtype=bool)
    for column in table.columns:
        blank = pc.equal(column, "").fill_null(True) if pa.types.is_string(column.type) else column.is_null()
        is_empty &= blank.to_numpy()
        if not is_empty.any():
            return sheet
    return replace(sheet, columns=dict(zip(sheet.columns, table.filter(~is_empty).columns, strict=True)))


def _calculate(model: Equation, people: pd.DataFrame, is_usable: np.ndarray) -> dict[str, np.ndarray]:
    """The columns to add, which are empty in the rows that are not usable."""
    results: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(people), np.nan))
    usable, formula = np.flatnonzero(is_usable), model.formula
    for positions in np.array_split(usable, 1 + len(usable) // _ROWS_AT_ONCE):
        rows = people.take(positions)
        part = category_columns(formula, rows) if isinstance(formula, Updated) else {"risk": risk_of(formula, rows)}
        part |= {risk_column(years): risk_of(other, rows) for years, other in model.other_horizons.items()}
        for name, values in part.items():
            results[name][positions] = values
    check_are_fractions(results["risk"])
    return dict(results)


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
