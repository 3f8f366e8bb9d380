"""Places along a variable that may be published: round numbers, each with many people on either side."""

from bisect import bisect_left

import numpy as np
import pandas as pd

from cohortrisk.models.task import SMALLEST_GROUP


def rounded(values: np.ndarray, spread: float, digits: int = 1) -> np.ndarray:
    """To about `digits` decimal places of the spread."""
    return np.round(values, digits - int(np.floor(np.log10(spread))))


def _count_people(person: np.ndarray) -> int:
    return len(pd.unique(person))


def tail_share(values: np.ndarray, person: np.ndarray) -> float:
    """The least share of the rows that holds enough people, at either end. Above 1 if all together are too few."""

    def rows_needed(in_order: np.ndarray) -> int:
        return bisect_left(range(len(in_order) + 1), SMALLEST_GROUP, key=lambda rows: _count_people(in_order[:rows]))

    ascending = person[np.argsort(values, kind="stable")]
    return max(rows_needed(ascending), rows_needed(ascending[::-1])) / len(values)


def cut_points(values: np.ndarray, bins: int, smallest: int, person: np.ndarray | None = None) -> np.ndarray:
    """Up to `bins` bins of about equal size, each with at least `smallest` people. A cut begins its bin.

    Without `person`, each value is a different person's.
    """
    order = np.argsort(values)
    ascending, in_order = values[order], None if person is None else person[order]

    def has_enough(start: int, end: int) -> bool:
        return (end - start if in_order is None else _count_people(in_order[start:end])) >= smallest

    distinct = ascending[np.diff(ascending, prepend=-np.inf) > 0]
    if len(distinct) <= 1:
        return np.empty(0)
    if len(distinct) <= bins:
        candidates = rounded((distinct[1:] + distinct[:-1]) / 2, np.diff(distinct).min())
    else:
        low, high = np.quantile(distinct, [0.25, 0.75])
        candidates = np.unique(rounded(np.quantile(ascending, np.arange(1, bins) / bins), high - low, 2))
    cuts, taken = [], 0
    for cut, below in zip(candidates, np.searchsorted(ascending, candidates), strict=True):
        if has_enough(taken, below) and cut < distinct[-1]:
            cuts.append(cut)
            taken = below
    return np.array(cuts if has_enough(taken, len(values)) else cuts[:-1])


def bin_of(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return np.searchsorted(cuts, values, side="right")
