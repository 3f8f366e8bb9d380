"""Convert numbers that each come with a unit of their own."""

import re
from collections import Counter

import numpy as np

from cohortrisk.cohorts.definitions import Value
from cohortrisk.cohorts.recode import Count, scale_of, without_codes
from cohortrisk.config.vocabulary import Variable
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column
from cohortrisk.files.spelling import key

_NO_UNIT = "0"
_MOST_CODES_NAMED, _COMMON = 5, 100
_SHORT_CODE = re.compile(r"\d{1,8}|.{1,3}|.{1,5}/.{1,3}")
"""A concept's ID, or a unit such as g or mmol/l."""


def in_one_unit(column: Column, units: Column, value: Value, name: str, known: Variable | None, count: Count) -> Column:
    """A row in a unit that `value.units` does not convert is made missing. Most rows may not be in unknown ones."""
    numbers = without_codes(column, value, count).as_numbers().floats()
    units = units.without_blanks()
    rows = np.bincount(units.codes[~np.isnan(numbers)], minlength=units.null + 1)
    conversions = {key(code): conversion for code, conversion in value.units.items()}
    times, plus, unknown = np.full(len(rows), np.nan), np.zeros(len(rows)), Counter[str]()
    for place, text in (units.used_texts() | {units.null: _NO_UNIT}).items():
        if conversion := conversions.get(key(text)):
            named = scale_of(conversion.unit, known)
            times[place], plus[place] = conversion.times or named.factor, conversion.plus + named.shift
        elif key(text) in conversions:
            count(f"Rows passed over: unit {key(text)} is set aside", rows[place])
        elif rows[place]:
            unknown[key(text)] += int(rows[place])

    codes = [code for code, _ in unknown.most_common(_MOST_CODES_NAMED)]
    if 2 * unknown.total() > rows.sum():
        meaning = known.unit if known else "{times: 1}"
        raise InputError(
            f"{units.source}: {unknown.total():,} of the {rows.sum():,} values of '{name}' have an unknown unit: "
            f"{_listed(codes, unknown)}. Under that variable, say what each is, as in "
            f"`units: {{{codes[0]}: {meaning}}}`, or give it `null` to pass over its rows."
        )
    # The counts are published, and rare text in a column of units may be a note about one person.
    harmless = [code for code in codes if _SHORT_CODE.fullmatch(code) or unknown[code] >= _COMMON]
    count(f"Rows passed over: unknown unit {_listed(harmless, unknown)}", unknown.total())
    return Column.of_numbers(numbers * times[units.codes] + plus[units.codes], column.source)


def _listed(codes: list[str], unknown: Counter[str]) -> str:
    names = ", ".join(f"{code} (none)" if code == _NO_UNIT else code for code in codes)
    return (names + " and others" * (len(unknown) > len(codes))) if codes else "in rare words"
