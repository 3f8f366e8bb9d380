"""Catch numbers that are not what they seem: a wrong unit, or a code for missing."""

from collections.abc import Iterable

import numpy as np

from cohortrisk.config.vocabulary import Scale, Variable
from cohortrisk.files.column import Column

_NINES = [10**digits - 1 for digits in range(2, 9)]
_HIGH_CODES = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 777, 888, 997, 998, 7777, 8888, 9997, 9998]
_CODES = [*_HIGH_CODES, *(-code for code in _HIGH_CODES), 9, -1, -2, -7, -8, -9, -77, -88, -98]
_FEWEST_IN_A_SPIKE = 5
_MOST_NEGATIVE_CODES = 10
_FEWEST_ROWS_TO_JUDGE = 20


def likely_sentinels(column: Column, scale: Scale, known: Variable | None) -> list[float]:
    """The usual codes for missing that are out of bounds, stand apart, or tower over their neighbours."""
    numbers, counts = column.values.numbers[0], column.counts
    is_suspect = np.isin(numbers, _CODES) & (counts > 0)
    if not is_suspect.any():
        return []
    is_other = ~is_suspect & (counts > 0) & np.isfinite(numbers)
    others, other_counts = numbers[is_other], counts[is_other]
    bounds = scale.in_own_unit(known.plausible) if known and known.plausible else None

    def is_sentinel(code: float) -> bool:
        if bounds and not bounds[0] <= code <= bounds[1]:
            # Where most values are out of bounds, the unit is wrong and this is just one of them.
            return 2 * other_counts[(others < bounds[0]) | (others > bounds[1])].sum() <= other_counts.sum()
        if not len(others):
            return False
        if code < 0 <= others.min():
            return code < -2 or len(others) > 10  # A short scale may well run from -1 or -2.
        if abs(code) < 77:  # Beside a two-way answer, 9 is "don't know".
            return code == 9 and {*others.tolist()} in ({0, 1}, {1, 2})
        gap = code - others.max() if code > 0 else others.min() - code
        rows, neighbours = counts[numbers == code].sum(), other_counts[abs(others - code) <= 0.15 * abs(code)].sum()
        return gap > max(np.ptp(others), abs(code) / 2) or (rows >= _FEWEST_IN_A_SPIKE and rows > neighbours)

    return [code for code in np.unique(numbers[is_suspect]).tolist() if is_sentinel(code)]


def negative_codes(column: Column) -> list[float]:
    """A few negative whole numbers that stand apart from all others, as a survey's codes for no answer do."""
    is_used = (column.counts > 0) & np.isfinite(column.values.numbers[0])
    if not (column.values.numbers[0][is_used] < 0).any():
        return []
    numbers, places = np.unique(column.values.numbers[0][is_used], return_inverse=True)
    rows, first = np.bincount(places, column.counts[is_used]), int((numbers < 0).sum())
    if rows[first:].sum() < _FEWEST_ROWS_TO_JUDGE or first > _MOST_NEGATIVE_CODES or (numbers[:first] % 1).any():
        return []
    # Those that follow on from the others, step by step, are the low end of a scale.
    step = max(np.median(np.diff(numbers[first:])), 1) if numbers[first + 1 :].size else 2  # As in -1 and 1.
    lowest = first
    while lowest and numbers[lowest] - numbers[lowest - 1] <= step:
        lowest -= 1
    is_far = numbers[lowest] - numbers[:lowest] > np.ptp(numbers[lowest:])
    is_scale = first - lowest > 1
    is_count = first == lowest and rows[first:].mean() >= _FEWEST_IN_A_SPIKE and rows[first] >= _FEWEST_IN_A_SPIKE
    is_spike = rows[:lowest] >= _FEWEST_IN_A_SPIKE
    is_code = is_far | (is_spike & (first - lowest <= 2)) | is_count
    # Beside another code, a lone -1 is one too.
    follows = numbers[lowest:first].tolist() if is_code.any() and not is_scale and numbers[-1] > 1 else []
    return [*numbers[:lowest][is_code].tolist(), *follows]


def check_sentinels(
    column: Column, scale: Scale, known: Variable | None, say: str = "Say", also: Iterable[float] = ()
) -> None:
    codes = sorted({*likely_sentinels(column, scale, known), *also})
    column.refuse(
        np.isin(column.values.numbers[0], codes),
        "what looks like a code for missing",
        f"{say} `missing: [{', '.join(f'{code:.10g}' for code in codes)}]` or, if it is a real value, "
        "`plausible: [lowest, highest]`.",
    )


def is_outside(column: Column, scale: Scale, bounds: tuple[float, float]) -> np.ndarray:
    """For each of the column's values, once converted."""
    numbers = scale.convert(column.values.numbers[0])
    return (numbers < bounds[0]) | (numbers > bounds[1])


def fitting_unit(column: Column, scale: Scale, bounds: tuple[float, float], known: Variable | None) -> str | None:
    """A unit that brings most numbers within bounds, if `scale` does not."""
    # Among the numbers, so that a column that is mostly text cannot hide its unit.
    rows = column.counts[np.isfinite(column.values.numbers[0])].sum()

    def fits(one: Scale) -> bool:
        return 2 * column.counts[is_outside(column, one, bounds)].sum() <= rows

    if not known or fits(scale):
        return None
    return next((unit for unit, other in known.scales.items() if fits(other)), None)


def check_range(column: Column, scale: Scale, bounds: tuple[float, float], known: Variable | None) -> None:
    """Refuse values that are out of bounds once converted."""
    low, high = bounds
    remedy = f"Correct them, list codes under `missing`, or say `missing_outside: [{low:g}, {high:g}]`."
    if unit := fitting_unit(column, scale, bounds, known):
        remedy = f"They look like {unit}: say `unit: {unit}`."
    elif known and len(known.scales) > 1:
        remedy += " If they are in another unit than the rest, convert them so that the column has one unit."
    in_unit = f" {known.unit}" if known and known.unit else ""
    column.refuse(
        is_outside(column, scale, bounds), f"a value outside {low:g} to {high:g}{in_unit}", remedy, quote=False
    )
