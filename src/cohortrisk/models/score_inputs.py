"""Find an equation's inputs among a file's columns, and say which rows' values cannot be used."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cohortrisk.cohorts.column import AMBIGUOUS_NUMBER, Column
from cohortrisk.cohorts.kidney import ckd_epi_2021
from cohortrisk.cohorts.plausibility import fitting_unit
from cohortrisk.cohorts.sheet import Sheet, name_key
from cohortrisk.cohorts.spelling import TRUTH, key
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError
from cohortrisk.models.equations import Equation

_FEW_ROWS = 10  # A column that is mostly unusable is an error, unless so few rows make that a matter of chance.


@dataclass(frozen=True)
class Flag:
    rows: np.ndarray
    note: str


def read_inputs(
    model: Equation, sheet: Sheet, file: Path, decimal: str | None
) -> tuple[pd.DataFrame, list[Flag], list[str]]:
    """The inputs, the reasons why some rows cannot be scored, and sentences on the columns that were used."""
    titles = {name_key(title): title for title in sheet.columns}
    names = list(model.inputs)
    derives_egfr = {"egfr", "age", "sex"} <= {*names} and "egfr" not in titles and "creatinine" in titles
    if derives_egfr:
        names = [name for name in dict.fromkeys([*names, "creatinine"]) if name != "egfr"]
    optional = [name for name, given in model.inputs.items() if given.optional]
    if lacking := [name for name in names if name_key(name) not in titles and name not in optional]:
        raise InputError(
            f"{file.name} has no column called {', '.join(lacking)}, which {model.label} needs. "
            "Rename or add the columns; `cohortrisk equations` lists each equation's inputs and units."
        )

    rows = max(map(len, sheet.columns.values()), default=0)
    people, flags = pd.DataFrame(np.nan, range(rows), names), []
    problems: list[str] = []
    for name in (name for name in names if name_key(name) in titles):
        column = sheet.column(titles[name_key(name)], file, decimal).without_blanks(dashes=True)
        try:
            people[name], is_wrong, expected = _read(column, name, model)
        except InputError as error:
            problems += error.problems
            continue
        flags.append(Flag(is_wrong[column.codes], f"{name} is not {expected}"))
        if name not in optional:
            flags.append(Flag(column.is_missing, f"{name} is missing"))
    if problems:
        raise InputError(*problems)

    messages = []
    if derives_egfr:
        is_female = np.where(people["sex"].isna(), np.nan, people["sex"] == "female")
        people["egfr"] = ckd_epi_2021(people["creatinine"].to_numpy(), people["age"].to_numpy(), is_female)
        messages.append("eGFR was calculated from creatinine by CKD-EPI 2021.")
    if used := [name for name in optional if people[name].notna().any()]:
        messages.append(f"Optional inputs were used in the rows that have them: {', '.join(used)}.")
    return people, flags, messages


def _read(column: Column, name: str, model: Equation) -> tuple[np.ndarray | pd.Categorical, np.ndarray, str]:
    """Each row's value, which distinct values are unusable, and what was expected."""
    kind = model.type_of(name)
    if kind == "number":
        values, expected = _numbers(column, name)
    elif kind == "yes_no":
        values, expected = np.array(column.meanings(TRUTH), dtype=float), "yes or no (1 or 0)"
    elif known := vocabulary().get(name):
        spellings = {key(text): level for level, label in known.levels.items() for text in (label, level)}
        values, expected = np.array(column.meanings(spellings), dtype=object), f"one of {', '.join(known.levels)}"
    else:
        spellings = {key(text): text for text in [*column.used_texts().values(), *(model.inputs[name].levels or [])]}
        values, expected = np.array(column.meanings(spellings), dtype=object), "a category"
    is_wrong = pd.isna(values) & (column.counts > 0)
    if 2 * column.counts[is_wrong].sum() > max(column.counts.sum(), _FEW_ROWS):
        column.refuse(is_wrong, f"a value that is not {expected}", "Recode the column.")
    return (pd.Categorical(values) if kind == "category" else values).take(column.codes), is_wrong, expected


def _numbers(column: Column, name: str) -> tuple[np.ndarray, str]:
    """Each distinct value's number. An impossible one is a slip or a code, so it is never extrapolated."""
    numbers, is_ambiguous = column.values.numbers
    column.refuse(is_ambiguous, AMBIGUOUS_NUMBER, "Give the decimal mark: --decimal . or --decimal ,", quote=False)
    known = vocabulary().get(name)
    if not (known and known.plausible):
        return np.where(np.isfinite(numbers), numbers, np.nan), "a number"
    low, high = known.plausible
    is_possible = (numbers >= low) & (numbers <= high)
    if unit := fitting_unit(column, known.plausible, known, besides=1):
        remedy = f"They look like {unit}: multiply the column by {known.other_units[unit]:g} to get {known.unit}."
        column.refuse(~is_possible, f"a value outside {low:g} to {high:g} {known.unit}", remedy, quote=False)
    return np.where(is_possible, numbers, np.nan), f"a number from {low:g} to {high:g} ({known.unit})"
