"""Catch numbers that are not what they seem: a wrong unit, or a code for missing."""

import numpy as np

from cohortrisk.cohorts.column import Column
from cohortrisk.config.vocabulary import Variable

_NINES = [float(digit * length) for length in range(2, 9) for digit in "9"]
_HIGH_CODES = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 777, 888, 997, 998, 7777, 8888, 9997, 9998]
_NEGATIVE_CODES = [-1, -2, -7, -8, -9, -77, -88, -98, -888, -998, -99.9, -999.9, *(-code for code in _NINES)]
_FEWEST_IN_A_SPIKE = 5


def check_sentinels(column: Column, factor: float, known: Variable | None) -> None:
    """Refuse a usual code for missing that stands apart from the rest, or towers over its neighbours."""
    numbers, counts = column.values.numbers[0], column.counts
    is_suspect = np.isin(numbers, _HIGH_CODES + _NEGATIVE_CODES) & (counts > 0)
    if not is_suspect.any():
        return
    is_other = ~is_suspect & (counts > 0)
    others, other_counts = numbers[is_other], counts[is_other]
    is_code = np.zeros(len(numbers), bool)
    for suspect in np.unique(numbers[is_suspect]):
        rows = counts[numbers == suspect].sum()
        if known and known.plausible and not known.plausible[0] <= suspect * factor <= known.plausible[1]:
            # Where most values are out of range, the unit is wrong and this is just one of them.
            found = (
                np.mean((others * factor >= known.plausible[0]) & (others * factor <= known.plausible[1]))
                > 0.5
                if len(others)
                else True
            )
        elif not len(others):
            found = False
        elif suspect < 0 and others.min() >= 0:
            found = suspect < -2 or len(others) > 10  # A short scale may well run from -1 or -2.
        else:
            gap = max(suspect - others.max(), others.min() - suspect if suspect < 0 else 0)
            is_apart = gap > max(np.ptp(others), abs(suspect) / 2) and (len(others) > 1 or abs(suspect) > 9)
            neighbours = other_counts[np.abs(others - suspect) <= 0.15 * abs(suspect)].sum()
            found = is_apart or (abs(suspect) >= 77 and rows >= _FEWEST_IN_A_SPIKE and rows > neighbours)
        is_code |= found & (numbers == suspect)
    listed = ", ".join(f"{code:.10g}" for code in np.unique(numbers[is_code]))
    column.refuse(
        is_code,
        "what looks like a code for missing",
        f"Say `missing: [{listed}]`; or, if it is a real value, give `plausible: [lowest, highest]`.",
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
