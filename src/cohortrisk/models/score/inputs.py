"""Find an equation's inputs among a file's columns, and say which rows' values cannot be used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cohortrisk.cohorts import plausibility
from cohortrisk.cohorts.kidney import ckd_epi_2021
from cohortrisk.cohorts.usual_names import usual_levels
from cohortrisk.config.vocabulary import TRUTH, vocabulary
from cohortrisk.errors import InputError
from cohortrisk.files.column import AMBIGUOUS_NUMBER, Column
from cohortrisk.files.sheet import Sheet, name_key
from cohortrisk.files.spelling import PERCENT_SIGN, key, matches
from cohortrisk.models.equations.format import Equation
from cohortrisk.models.score.units import sentences_on_units, units_of

_FEW_ROWS = 10  # A column that is mostly unusable is an error, unless so few rows make that a matter of chance.


@dataclass(frozen=True)
class Flag:
    rows: np.ndarray
    note: str
    prevents_scoring: bool = True


def read_inputs(
    model: Equation,
    sheet: Sheet,
    file: Path,
    decimal: str | None,
    fixed: Mapping[str, float | str],
    told: Sequence[str],
) -> tuple[pd.DataFrame, list[Flag], list[str]]:
    """The inputs, the reasons why some rows cannot be scored, and sentences on the columns that were used.

    `fixed` has the values that everyone gets, and `told` the units, as `units_of` takes them.
    """
    titles = {name_key(title): title for title in sheet.columns}
    optional = [name for name, given in model.inputs.items() if given.optional]
    derives_egfr = {"egfr", "age", "sex"} <= {*model.inputs} and "creatinine" in titles and "egfr" not in fixed
    names = [name for name in model.inputs if not (derives_egfr and name == "egfr") and name not in fixed]
    if lacking := [name for name in names if name_key(name) not in titles and name not in optional]:
        raise InputError(
            f"{file.name} has no column called {', '.join(lacking)}, which {model.label} needs. "
            f"Rename or add the columns, or give everyone one value with --set {lacking[0]}=VALUE. "
            "`cohortrisk equations` lists each equation's inputs and units. To read the file as a study does, add "
            "--study STUDY."
        )
    columns = {
        name: sheet.column(titles[name_key(name)], file, decimal).without_blanks(dashes=True)
        for name in [*model.inputs, *["creatinine"] * derives_egfr]
        if name_key(name) in titles and name not in fixed
    }
    units = units_of(columns, told)
    if both := sorted(units_of(fixed, told).keys()):
        raise InputError(f"--set takes {both[0]} in the equation's own unit. Convert it, and leave it out of --unit.")

    by_name: dict[str, object] = {name: fixed.get(name, np.nan) for name in model.inputs}
    flags = []
    problems: list[str] = []
    for name in (name for name in names if name in columns):
        try:
            by_name[name], unusable = _read(columns[name], name, model, name in optional, units.get(name))
            flags += unusable
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)

    people = pd.DataFrame(by_name, pd.RangeIndex(sheet.size), copy=False)
    flags += [
        Flag((people[name] >= people[other] + gap).to_numpy(), f"{words}, which is impossible")
        for name, other, gap, words in model.impossibilities()
    ]
    messages = sentences_on_units([name for name, column in columns.items() if not column.is_missing.all()], told)
    messages += [f"The file's own {name} was not used, because of --set." for name in fixed if name_key(name) in titles]
    if derives_egfr:
        people["egfr"], egfr_flags, sentences = _egfr(columns, people, model, units)
        flags, messages = flags + egfr_flags, messages + sentences
    if used := [name for name in optional if people[name].notna().any()]:
        messages.append(f"Optional inputs were used in the rows that have them: {', '.join(used)}.")
    return people, flags, messages


def _egfr(
    columns: dict[str, Column], people: pd.DataFrame, model: Equation, units: Mapping[str, str]
) -> tuple[np.ndarray, list[Flag], list[str]]:
    """The file's own number where it has one, and else that from creatinine: laboratories often report only >60."""
    reported = columns.get("egfr")
    egfr, flags = np.full(len(people), np.nan), []
    is_optional = model.inputs["egfr"].optional
    if reported is not None:
        numbers, expected = _numbers(reported, "egfr", units.get("egfr"))
        egfr, flags = numbers[reported.codes], _unusable(reported, "egfr", np.isnan(numbers), expected, is_optional)
    is_needed = np.isnan(egfr)
    if not is_needed.any():
        return egfr, [], []
    try:
        creatinine, creatinine_flags = _read(
            columns["creatinine"], "creatinine", model, is_optional, units.get("creatinine")
        )
    except InputError as error:
        if is_needed.all():
            raise
        return egfr, flags, [f"eGFR was not calculated from creatinine. {error}"]

    is_female = np.where(people["sex"].isna(), np.nan, people["sex"] == "female")
    egfr = np.where(is_needed, ckd_epi_2021(np.asarray(creatinine), people["age"].to_numpy(), is_female), egfr)
    flags = [Flag(flag.rows & np.isnan(egfr), flag.note) for flag in [*flags, *creatinine_flags]]
    if reported is None:
        return egfr, flags, ["eGFR was calculated from creatinine by CKD-EPI 2021."]
    note = "egfr was calculated from creatinine by CKD-EPI 2021"
    return egfr, [*flags, Flag(is_needed & ~np.isnan(egfr), note, prevents_scoring=False)], []


def _read(
    column: Column, name: str, model: Equation, is_optional: bool, unit: str | None
) -> tuple[np.ndarray | pd.Categorical, list[Flag]]:
    """Each row's value, and the rows that have none to use."""
    kind = model.type_of(name)
    if kind == "number":
        values, expected = _numbers(column, name, unit)
    elif kind == "yes_no":
        spellings = TRUTH | {text: TRUTH[level] for text, level in _usual_spellings(column, name).items()}
        values, expected = np.array(column.meanings(spellings), dtype=float), "yes or no (1 or 0)"
    elif known := vocabulary().get(name):
        levels = {key(text): level for level, label in known.levels.items() for text in (label, level)}
        values = np.array(column.meanings(_usual_spellings(column, name) | levels), dtype=object)
        expected = f"one of {', '.join(known.levels)}"
    else:
        levels = {key(text): text for text in [*column.used_texts().values(), *(model.inputs[name].levels or [])]}
        values, expected = np.array(column.meanings(levels), dtype=object), "a category"
    is_wrong = pd.isna(values)
    if 2 * column.counts[is_wrong].sum() > max(column.counts.sum(), _FEW_ROWS):
        column.refuse(is_wrong, f"a value that is not {expected}", "Recode the column.")
    by_row = (pd.Categorical(values) if kind == "category" else values).take(column.codes)
    return by_row, _unusable(column, name, is_wrong, expected, is_optional)


def _usual_spellings(column: Column, name: str) -> dict[str, str]:
    labels = map(column.label, column.used_texts().values())
    return {key(text): level for text, level in usual_levels(name, labels).items()}


def _unusable(column: Column, name: str, is_wrong: np.ndarray, expected: str, is_optional: bool) -> list[Flag]:
    wrong = Flag(is_wrong[column.codes] & ~column.is_missing, f"{name} is not {expected}")
    return [wrong] if is_optional else [wrong, Flag(column.is_missing, f"{name} is missing")]


def _numbers(column: Column, name: str, unit: str | None) -> tuple[np.ndarray, str]:
    """Each distinct value in the vocabulary's unit. An impossible one is a slip or a code, never extrapolated."""
    numbers, is_ambiguous = column.values.numbers
    column.refuse(is_ambiguous, AMBIGUOUS_NUMBER, "Give the decimal mark: --decimal . or --decimal ,", quote=False)
    known = vocabulary().get(name)
    if not (known and known.unit and known.plausible):
        return np.where(np.isfinite(numbers), numbers, np.nan), "a number"
    if known.unit == "fraction":
        _refuse_percentages(column)
    unit = unit or known.unit
    scale = known.scales[unit]
    is_outside = plausibility.is_outside(column, scale, known.plausible)
    bounds = " to ".join(f"{float(f'{end:.3g}'):g}" for end in scale.in_own_unit(known.plausible))
    if fitting := plausibility.fitting_unit(column, scale, known.plausible, known):
        remedy = f"add --unit {name}={fitting}"
        if unit == known.unit and fitting in known.other_units:
            remedy = f"multiply the column by {known.other_units[fitting]:g} to get {unit}, or {remedy}"
        column.refuse(
            is_outside, f"a value outside {bounds} {unit}", f"They look like {fitting}: {remedy}.", quote=False
        )
    return np.where(is_outside, np.nan, scale.convert(numbers)), f"a number from {bounds} ({unit})"


def _refuse_percentages(column: Column) -> None:
    """Those up to 1% would pass for fractions. A single value above 1 may be a slip or a code."""
    numbers = column.values.numbers[0]
    is_above_one = (numbers > 1) & (numbers <= 100) & (column.counts > 0)
    is_percent = matches(column.values.texts, PERCENT_SIGN) | (is_above_one if is_above_one.sum() > 1 else False)
    column.refuse(is_percent, "a percentage where a fraction belongs", "Write 7.5% as 0.075.", quote=False)
