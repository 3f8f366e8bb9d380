"""Sampling weights on a scale of their own, so that rescaling them changes nothing."""

import numpy as np
from numpy.typing import ArrayLike

MOST_REPEATS = 1000
_SUM_ERROR = 1e-6
"""More than rounding leaves in a sum of weights, and far less than one row."""


def in_common_unit(weight: ArrayLike) -> np.ndarray:
    """Weights as whole numbers of their largest common unit, or with mean 1 where they have none.

    So 2, 4, 6 and 0.1, 0.2, 0.3 both stand for one, two and three copies of a row.
    """
    weight = np.asarray(weight, dtype=float)
    distinct = np.unique(weight[weight > 0])
    if not distinct.size:
        return weight
    ratios = distinct / distinct[0]
    if distinct.size <= MOST_REPEATS:
        for units_in_smallest in range(1, int(MOST_REPEATS / ratios[-1] + 1e-9) + 1):
            repeats = ratios * units_in_smallest
            if np.abs(repeats - np.rint(repeats)).max() < 1e-9:
                return np.rint(weight / distinct[0] * units_in_smallest)
    return weight / weight[weight > 0].mean()


def are_whole(weight: np.ndarray) -> bool:
    return bool((weight == np.rint(weight)).all())


def quantiles(ascending: np.ndarray, weight: np.ndarray, shares: ArrayLike) -> np.ndarray:
    """R's default quantiles of sorted values, each repeated `weight` times."""
    cumulative = np.cumsum(weight)
    position = (cumulative[-1] - 1) * np.asarray(shares)
    whole = np.floor(position + _SUM_ERROR)
    places = np.searchsorted(cumulative, np.array([whole, whole + 1]) + _SUM_ERROR, "right")
    below, above = ascending.take(places, mode="clip")
    # A quantile that falls on a value must equal it: a hair above, and that row would change bins.
    return below + (above - below) * np.where(position - whole > _SUM_ERROR, position - whole, 0)
