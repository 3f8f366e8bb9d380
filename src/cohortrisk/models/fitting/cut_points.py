"""Places along a variable that may be published: round numbers, each with many people on either side."""

import numpy as np
import pandas as pd

from cohortrisk.models.task import SMALLEST_GROUP


def rounded(values: np.ndarray, spread: float, digits: int = 1) -> np.ndarray:
    """To about `digits` decimal places of the spread."""
    return np.round(values, digits - int(np.floor(np.log10(spread))))


def _rows_for_a_group(person: np.ndarray) -> float:
    """How many rows, from the first, it takes to hold enough people."""
    firsts = np.flatnonzero(~pd.Index(person).duplicated())
    return firsts[SMALLEST_GROUP - 1] + 1 if len(firsts) >= SMALLEST_GROUP else np.inf


def tail_share(values: np.ndarray, person: np.ndarray) -> float:
    """The least share of the rows that holds enough people, at either end."""
    in_order = person[np.argsort(values, kind="stable")]
    return max(_rows_for_a_group(in_order), _rows_for_a_group(in_order[::-1])) / len(values)


def cut_points(values: np.ndarray, bins: int, smallest: int, person: np.ndarray | None = None) -> np.ndarray:
    """Up to `bins` bins of about equal size, each with at least `smallest` people. A cut begins its bin."""
    ascending = np.sort(values)
    in_order = None if person is None else person[np.argsort(values, kind="stable")]

    def has_enough(start: int, end: int) -> bool:
        return (end - start if in_order is None else len(pd.unique(in_order[start:end]))) >= smallest

    distinct = np.unique(ascending)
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
