"""The chance of each category of a test's result, and the risk that each would imply. Rows are people."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np


def category_labels(cut_points: Sequence[float]) -> dict[str, str]:
    """By the keys that tables and columns use. A category includes its upper cut point."""
    edges = [f"{edge:g}" for edge in (0, *cut_points)]
    between = {f"{low}_to_{high}": f">{low} to {high}" for low, high in pairwise(edges)}
    return {"0": "0", **between, f"over_{edges[-1]}": f">{edges[-1]}"}


def in_own_category(values: np.ndarray, result: np.ndarray, cut_points: Sequence[float]) -> np.ndarray:
    """Each person's value for the category that their result is in."""
    own = values[np.arange(len(values)), np.searchsorted([0, *cut_points], result)]
    return np.where(result >= 0, own, np.nan)


def category_probabilities(
    above_zero: np.ndarray, log_mean: np.ndarray, log_sd: float, cut_points: Sequence[float]
) -> np.ndarray:
    """For a result that is zero, or else log-normal."""
    from scipy.special import ndtr

    exceeds = [above_zero * ndtr((log_mean - np.log(cut)) / log_sd) for cut in cut_points]
    return -np.diff([np.ones_like(above_zero), above_zero, *exceeds, np.zeros_like(above_zero)], axis=0).T


def post_test_risks(
    pretest: np.ndarray, probabilities: np.ndarray, relative_risks: Sequence[float], years: float
) -> np.ndarray:
    """Pletcher 2013: the annual pretest risk is the mean of the categories' annual risks, which keep these ratios."""
    ratios = np.asarray(relative_risks)
    annual = 1 - (1 - np.where((pretest >= 0) & (pretest <= 1), pretest, np.nan)) ** (1 / years)
    by_category = (annual / (probabilities @ ratios))[:, None] * ratios
    return 1 - (1 - np.minimum(by_category, 1)) ** years
