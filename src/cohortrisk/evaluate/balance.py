"""Weights that give two groups the same spread of predictors.

They are overlap weights (Li, Morgan and Zaslavsky 2018): each record weighs its chance of being in the other
group. They are bounded, and equalize the mean of every term in the logistic model for that chance.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cohortrisk.metrics.newton import SumOverRows, logistic_parts, maximize

_MOST_LEVELS = 30
# Not round, so that rounding error never decides which record is the limit.
_TAILS = 0.00213, 0.99787
# Too slight to unbalance anything, but it keeps the fit finite where only one group has some value.
_RIDGE = 1e-6


def terms_of(values: pd.Series | np.ndarray, degree: int, share: np.ndarray) -> np.ndarray:
    """Records by terms: a category's levels, or a number's powers and whether it is missing."""
    values = pd.Series(values)
    if not pd.api.types.is_numeric_dtype(values):
        codes = pd.factorize(values, sort=True)[0]
        commonest = np.argsort(-np.bincount(codes + 1, share), kind="stable")[:_MOST_LEVELS] - 1
        return (codes[:, None] == commonest).astype(float)
    numbers = values.to_numpy(float, na_value=np.nan)
    is_missing = np.isnan(numbers)
    if not share[~is_missing].any():
        return np.empty((numbers.size, 0))
    low, high = np.quantile(numbers[~is_missing], _TAILS, weights=share[~is_missing], method="inverted_cdf")
    if low < high:
        # A few extreme values would otherwise decide the higher powers.
        numbers = np.clip(numbers, low, high)
    scaled = np.nan_to_num((numbers - np.nanmean(numbers)) / (np.nanstd(numbers) or 1))
    return np.column_stack([np.vander(scaled, degree + 1)[:, :-1], is_missing])


def shared_score(terms: np.ndarray, risk: np.ndarray, is_own: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The model's score as one function of the predictors for both groups.

    C follows the spread of the score, which also depends on how predictors are correlated. The risks themselves
    must not be balanced, or a model that stretches one group's would pass for case mix. So only their order
    within each group is used.
    """
    basis, score = _orthonormal(terms, share), np.zeros(risk.size)
    for group in (is_own, ~is_own):
        _, position = np.unique(risk[group], return_inverse=True)
        shares = np.bincount(position, share[group])
        normal_scores = ndtri(np.clip(np.cumsum(shares) - shares / 2, *_TAILS))[position]
        weighted = basis[group].T * share[group]
        score += basis @ np.linalg.lstsq(weighted @ basis[group], weighted @ normal_scores, rcond=1e-6)[0]
    return score


@dataclass(frozen=True)
class Balance:
    """Arrays have a row for each record of the two groups."""

    x: np.ndarray
    is_own: np.ndarray
    share: np.ndarray
    """Sampling weights that sum to 1 in each group, so that the common case mix favours neither."""
    tilt: np.ndarray
    """What multiplies a record's sampling weight."""
    information: np.ndarray

    @classmethod
    def fit(cls, terms: np.ndarray, is_own: np.ndarray, share: np.ndarray) -> "Balance":
        x = _orthonormal(terms, share)
        size = x.shape[1]
        _, at_fit, _ = maximize(lambda trial: _likelihood(x, is_own, share, trial), np.zeros(size))
        return cls(x, is_own, share, np.abs(at_fit.slope), at_fit.information)

    @property
    def overlap(self) -> float:
        """1 for groups that are alike, and 0 where the predictors tell them apart without fail."""
        return float(self.share @ self.tilt)

    def tilt_slopes(self, part: slice) -> np.ndarray:
        """How the logarithm of these records' tilts moves with each coefficient."""
        return self.x[part] * (np.where(self.is_own[part], -1, 1) * (1 - self.tilt[part]))[:, None]

    def influence(self, gradient: np.ndarray) -> np.ndarray:
        """What a unit of each record's share does, by moving the fit, to a statistic with this gradient."""
        residual = np.where(self.is_own, self.tilt, -self.tilt)
        influence = residual * (self.x @ np.linalg.solve(self.information, gradient))
        # Each group's shares sum to 1 in every replicate too.
        for group in (self.is_own, ~self.is_own):
            influence[group] -= self.share[group] @ influence[group]
        return influence


def _likelihood(x: np.ndarray, is_own: np.ndarray, share: np.ndarray, coefficients: np.ndarray) -> SumOverRows:
    at = SumOverRows(logistic_parts(x @ coefficients, is_own), x.T, share)
    at.value -= float(_RIDGE * coefficients @ coefficients / 2)
    at.score -= _RIDGE * coefficients
    at.information += _RIDGE * np.eye(coefficients.size)
    return at


def _orthonormal(terms: np.ndarray, share: np.ndarray) -> np.ndarray:
    """A constant, then uncorrelated columns of variance 1 that span the terms."""
    weight = share / share.sum()
    centred = terms - weight @ terms
    variances, directions = np.linalg.eigh((centred.T * weight) @ centred)
    kept = variances > 1e-9
    return np.column_stack([np.ones(len(terms)), centred @ (directions[:, kept] / np.sqrt(variances[kept]))])
