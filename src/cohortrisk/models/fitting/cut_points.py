"""Places along a variable that may be published: round numbers, each with many people on either side."""

import numpy as np


def rounded(values: np.ndarray, spread: float, digits: int = 1) -> np.ndarray:
    """To about `digits` decimal places of the spread."""
    return np.round(values, digits - int(np.floor(np.log10(spread))))


def cut_points(values: np.ndarray, bins: int, smallest: int) -> np.ndarray:
    """Up to `bins` bins of about equal size and at least `smallest` values. A cut begins its bin."""
    ascending = np.sort(values)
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
        if below - taken >= smallest and len(values) - below >= smallest and cut < distinct[-1]:
            cuts.append(cut)
            taken = below
    return np.array(cuts)


def bin_of(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return np.searchsorted(cuts, values, side="right")
