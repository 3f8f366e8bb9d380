"""Catch numbers that are not what they seem: a wrong unit, or a code for missing."""

import numpy as np

from cohortrisk.config.vocabulary import Variable
from cohortrisk.files.column import Column

_NINES = [10**digits - 1 for digits in range(2, 9)]
_HIGH_CODES = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 777, 888, 997, 998, 7777, 8888, 9997, 9998]
_CODES = [*_HIGH_CODES, *(-code for code in _HIGH_CODES), 9, -1, -2, -7, -8, -9, -77, -88, -98]
_FEWEST_IN_A_SPIKE = 5


def likely_sentinels(column: Column, factor: float, known: Variable | None) -> list[float]:
    """The usual codes for missing that are out of bounds, stand apart, or tower over their neighbours."""
    numbers, counts = column.values.numbers[0], column.counts
    is_suspect = np.isin(numbers, _CODES) & (counts > 0)
    if not is_suspect.any():
        return []
    is_other = ~is_suspect & (counts > 0) & np.isfinite(numbers)
    others, other_counts = numbers[is_other], counts[is_other]
    bounds = (known.plausible[0] / factor, known.plausible[1] / factor) if known and known.plausible else None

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


def check_sentinels(column: Column, factor: float, known: Variable | None, say: str = "Say") -> None:
    codes = likely_sentinels(column, factor, known)
    column.refuse(
        np.isin(column.values.numbers[0], codes),
        "what looks like a code for missing",
        f"{say} `missing: [{', '.join(f'{code:.10g}' for code in codes)}]` or, if it is a real value, "
        "`plausible: [lowest, highest]`.",
    )


def _outside(column: Column, factor: float, bounds: tuple[float, float]) -> np.ndarray:
    numbers = column.values.numbers[0] * factor
    return (numbers < bounds[0]) | (numbers > bounds[1])


def fitting_unit(column: Column, bounds: tuple[float, float], known: Variable | None, besides: float) -> str | None:
    """A unit that brings most values within bounds, if multiplying by `besides` does not."""

    def fits(factor: float) -> bool:
        return 2 * column.counts[_outside(column, factor, bounds)].sum() <= column.counts.sum()

    factors = {known.unit: 1.0} | known.other_units if known and not fits(besides) else {}
    return next((unit for unit, factor in factors.items() if fits(factor)), None)


def check_range(column: Column, factor: float, bounds: tuple[float, float], known: Variable | None) -> None:
    """Refuse values that are out of bounds once multiplied by `factor`."""
    low, high = bounds
    remedy = f"Correct them, list codes under `missing`, or say `missing_outside: [{low:g}, {high:g}]`."
    if unit := fitting_unit(column, bounds, known, besides=factor):
        remedy = f"They look like {unit}: say `unit: {unit}`."
    elif known and known.other_units:
        remedy += " If they are in another unit than the rest, convert them so that the column has one unit."
    in_unit = f" {known.unit}" if known and known.unit else ""
    column.refuse(
        _outside(column, factor, bounds), f"a value outside {low:g} to {high:g}{in_unit}", remedy, quote=False
    )
