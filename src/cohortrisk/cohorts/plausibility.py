"""Catch numbers that are not what they seem: a wrong unit, or a code for missing."""

import numpy as np

from cohortrisk.cohorts.column import Column
from cohortrisk.config.vocabulary import Variable

_NINES = [10**digits - 1 for digits in range(2, 9)]
_HIGH_CODES = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 777, 888, 997, 998, 7777, 8888, 9997, 9998]
_CODES = [*_HIGH_CODES, *(-code for code in _HIGH_CODES), -1, -2, -7, -8, -9, -77, -88, -98]
_FEWEST_IN_A_SPIKE = 5


def likely_sentinels(column: Column, bounds: tuple[float, float] | None = None) -> list[float]:
    """The usual codes for missing that are out of bounds, stand apart, or tower over their neighbours."""
    numbers, counts = column.values.numbers[0], column.counts
    is_suspect = np.isin(numbers, _CODES) & (counts > 0)
    is_other = ~is_suspect & (counts > 0) & np.isfinite(numbers)
    others, other_counts = numbers[is_other], counts[is_other]

    def is_sentinel(code: float) -> bool:
        if bounds and not bounds[0] <= code <= bounds[1]:
            # Where most values are out of bounds, the unit is wrong and this is just one of them.
            return 2 * other_counts[(others < bounds[0]) | (others > bounds[1])].sum() <= other_counts.sum()
        if not len(others):
            return False
        if code < 0 <= others.min():
            return code < -2 or len(others) > 10  # A short scale may well run from -1 or -2.
        if abs(code) < 77:
            return False
        gap = code - others.max() if code > 0 else others.min() - code
        rows, neighbours = counts[numbers == code].sum(), other_counts[abs(others - code) <= 0.15 * abs(code)].sum()
        return gap > max(np.ptp(others), abs(code) / 2) or (rows >= _FEWEST_IN_A_SPIKE and rows > neighbours)

    return [code for code in np.unique(numbers[is_suspect]).tolist() if is_sentinel(code)]


def check_sentinels(column: Column, factor: float, known: Variable | None, say: str = "Say") -> None:
    bounds = (known.plausible[0] / factor, known.plausible[1] / factor) if known and known.plausible else None
    codes = likely_sentinels(column, bounds)
    column.refuse(
        np.isin(column.values.numbers[0], codes),
        "what looks like a code for missing",
        f"{say} `missing: [{', '.join(f'{code:.10g}' for code in codes)}]` or, if it is a real value, "
        "`plausible: [lowest, highest]`.",
    )


def check_range(column: Column, factor: float, bounds: tuple[float, float], known: Variable | None) -> None:
    """Refuse values out of bounds once multiplied by `factor`, naming a unit that would fit them."""
    numbers = column.values.numbers[0]
    low, high = bounds

    def outside(scale: float) -> np.ndarray:
        return (numbers * scale < low) | (numbers * scale > high)

    is_outside = outside(factor)
    remedy = f"Correct them, list codes under `missing`, or say `missing_outside: [{low:g}, {high:g}]`."
    for unit, scale in ({known.unit: 1.0} | known.other_units).items() if known else ():
        if column.counts[is_outside & ~outside(scale)].sum() > column.counts[is_outside].sum() / 2:
            if 2 * column.counts[outside(scale)].sum() < column.counts.sum():
                remedy = f"They look like {unit}: say `unit: {unit}`."
            else:
                remedy = f"If they are in {unit}, convert them so that the column has one unit. {remedy}"
    in_unit = f" {known.unit}" if known and known.unit else ""
    column.refuse(is_outside, f"a value outside {low:g} to {high:g}{in_unit}", remedy, quote=False)
