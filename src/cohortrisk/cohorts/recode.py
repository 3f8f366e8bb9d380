"""Turn a source column into a value of the vocabulary, or of the user's own."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, SupportsInt

import numpy as np
import pyarrow as pa

from cohortrisk.cohorts import plausibility
from cohortrisk.cohorts.definitions import Value
from cohortrisk.cohorts.placeholders import check_placeholders
from cohortrisk.config.vocabulary import TRUTH, Scale, Variable
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, Values
from cohortrisk.files.options import ValueType
from cohortrisk.files.sheet import name_key
from cohortrisk.files.spelling import EXCEL_ERRORS, key, times_from_days

Count = Callable[[str, SupportsInt], None]
Expected = ValueType | Literal["moment", "duration", "code"] | None
"""What a value's place in the mapping asks of it. A moment is a date or a day; a code stays as it is."""


def recode(column: Column, value: Value, known: Variable | None, expected: Expected, count: Count) -> Column:
    """Floats for numbers and yes/no, text for categories, or dates."""
    if not value.units:  # Codes are looked for before a conversion.
        column = without_codes(column, value, count)
    kind = known.type if known else value.type or expected or ("number" if value.units else None)
    if value.map:
        column = _mapped_numbers(column, value, count) if kind == "number" else _mapped(column, value, known, count)
    if column.values.is_text:
        remedy = "Correct the formula, or list the error under `missing`."
        column.refuse(column.values.spelled_as(EXCEL_ERRORS), "an error from Excel", remedy)
    if kind == "code":
        return column
    if not value.map:
        column = column.without_blanks()
    match kind or column.guess_type():
        case "number" | "duration":
            return _numbers(column.as_numbers(), value, known, count, kind)
        case "moment" if not column.holds_dates():
            return _numbers(column.as_numbers(), value, known, count, kind)
        case "date" | "moment":
            check_placeholders(column)
            return column.as_dates()
        case "yes_no" if kind or not (value.plausible or value.missing_outside):
            return column.as_yes_no()
        case "yes_no":
            return _numbers(column.as_yes_no(), value, known, count)
    return _categories(column, known)


def without_codes(column: Column, value: Value, count: Count) -> Column:
    if not value.missing:
        return column
    is_code = column.has_code(value.missing)
    count("Set to missing: a declared code", column.counts[is_code].sum())
    return column.without(is_code)


def scale_of(unit: str | None, known: Variable | None) -> Scale:
    spelled = known.unit_typed_as(unit) if known and unit else None
    return known.scales[spelled] if known and spelled else Scale()


def fill_missing(
    column: Column, value: Value, name: str, known: Variable | None, expected: Expected, count: Count
) -> Column:
    """With the value's `if_missing` wherever the recoded column has nothing."""
    filler = Column.of(pa.array([value.if_missing]), f"`if_missing` of '{name}'")
    if known or not column.values.is_text:  # A category of the user's own may have any level, even "unknown".
        filler = recode(filler, Value.model_validate({"value": "", "type": value.type}), known, expected, count)
    if filler.is_missing.all():
        raise InputError(f"{filler.source}: '{value.if_missing}' itself means missing. Leave it out.")
    if not column.counts.any():
        column = column.replacing(pa.nulls(column.null + 1, filler.values.array.type))
    is_partly_timed = column.values.is_partly_timed
    if column.is_dates and filler.is_dates and filler.values.array.type != column.values.array.type:
        column, filler = (one.replacing(times_from_days(one.values.dates[0])) for one in (column, filler))
        is_partly_timed = True
    if filler.values.array.type != column.values.array.type:
        raise InputError(f"{column.source}: `if_missing` is not of the same type as the other values.")
    added = filler.values.array.take(filler.codes)
    count(f"Missing, and taken as {value.if_missing}", column.is_missing.sum())
    array = pa.concat_arrays([column.values.array[:-1], added, pa.nulls(1, added.type)])
    return replace(column, values=Values(array, is_partly_timed=is_partly_timed))


def translate(column: Column, meanings: dict[str, str | None], what: str, remedy: str) -> Column:
    """What each code stands for, found by its text, its key, its label, or as a yes or no."""
    by_key = {key(code): meaning for code, meaning in reversed(meanings.items())}
    by_truth = {TRUTH[code]: meaning for code, meaning in by_key.items() if code in TRUTH}
    column = column.without_blanks(by_key)
    texts = column.used_texts()
    # Yes stands for 1 only in a column of yes and no; among codes 1, 2, 3 it is anyone's guess.
    is_yes_no = all(key(column.label(text)) in TRUTH for text in texts.values()) and len(by_truth) == 2
    translated: list[str | None] = [None] * (column.null + 1)
    is_unnamed = np.zeros(column.null + 1, bool)
    for code, text in texts.items():
        label = key(column.label(text))
        if text in meanings:
            translated[code] = meanings[text]
        elif key(text) in by_key or label in by_key:
            translated[code] = by_key[key(text) if key(text) in by_key else label]
        elif is_yes_no:
            translated[code] = by_truth[TRUTH[label]]
        else:
            is_unnamed[code] = True
    column.refuse(is_unnamed, what, remedy)
    return column.replacing(pa.array(translated, pa.string()))


def _mapped(column: Column, value: Value, known: Variable | None, count: Count) -> Column:
    named = {key(code) for code in value.map}
    meanings = value.map | {level: level for level in (known.levels if known else ()) if level not in named}
    mapped = translate(column, meanings, "a value that `map` does not name", "Add it to `map`, or to `missing`.")
    count(
        "Set to missing: mapped to null",
        mapped.is_missing.sum() - column.without_blanks(named).is_missing.sum(),
    )
    return mapped


def _mapped_numbers(column: Column, value: Value, count: Count) -> Column:
    """Among numbers, `map` names only the exceptions, such as a laboratory's ">90"."""
    numbers, is_named = column.values.numbers[0].copy(), np.zeros(column.null + 1, bool)
    for code, meaning in value.map.items():
        is_code = column.has_code([code])
        count(f"Values of {code} taken as {meaning or 'missing'}", column.counts[is_code].sum())
        numbers[is_code] = Column.of(pa.array([meaning], pa.string()), "`map`").as_numbers().floats()[0]
        is_named |= is_code
    column.without(is_named).as_numbers()  # Refuses any other text.
    return column.replacing(numbers)


def _categories(column: Column, known: Variable | None) -> Column:
    if known:
        remedy = f"Use `map` to say which it is, from {', '.join(known.levels)}; or list it under `missing`."
        levels: dict[str, str | None] = {label: level for level, label in known.levels.items()}
        levels |= {level: level for level in known.levels}
        return translate(column.without_blanks(dashes=True), levels, "an unknown category", remedy)
    texts = {code: column.label(text) for code, text in column.used_texts().items()}
    frequency: Counter[str] = Counter()
    for code, text in texts.items():
        frequency[text] += column.counts[code]
    # Spellings that differ only in letter case or spacing are one level, written in its commonest way.
    ranked = sorted(frequency, key=lambda text: (frequency[text], text))
    usual = {name_key(text): unicodedata.normalize("NFC", text) for text in ranked}
    spelled = [usual[name_key(texts[c])] if c in texts else None for c in range(column.null + 1)]
    return column.replacing(pa.array(spelled, pa.string()))


def _numbers(column: Column, value: Value, known: Variable | None, count: Count, kind: Expected = None) -> Column:
    scale = scale_of(value.unit, known)
    numbers = scale.convert(column.values.numbers[0])
    if value.missing_outside:
        low, high = value.missing_outside
        is_outside = plausibility.is_outside(column, scale, value.missing_outside)
        if value.units and 2 * column.counts[is_outside].sum() > column.counts.sum():
            raise InputError(
                f"{column.source}: once converted by their rows' units, most values lie outside {low:g} to {high:g}. "
                "The rows may be labelled with a wrong unit: say under `units` what their code really stands for."
            )
        if plausibility.fitting_unit(column, scale, value.missing_outside, known):
            plausibility.check_range(column, scale, value.missing_outside, known)
        count(f"Set to missing: outside {low:g} to {high:g}", column.counts[is_outside].sum())
        column = column.without(is_outside)
    if not value.plausible:
        # Negative follow-up has a message and a setting of its own.
        checked = column.without((numbers < 0) & (kind == "duration"))
        may_be_negative = kind == "moment" or value.missing_outside or (known and known.plausible)
        plausibility.check_sentinels(
            checked, scale, known, also=[] if may_be_negative else plausibility.negative_codes(checked)
        )
    if bounds := value.plausible or (known and known.plausible):
        plausibility.check_range(column, scale, bounds, known)
    return column.replacing(numbers)
