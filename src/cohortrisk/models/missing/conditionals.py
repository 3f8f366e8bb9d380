"""One variable given the others: how it is coded, learned and drawn. Draws are always values that somebody has."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri
from sklearn.linear_model import LogisticRegression, Ridge

Parameters = tuple[np.ndarray, ...]
"""Of one fit. For drawing, each array has a further first axis, with a fit for each copy."""

_MOST_BANDS, _ROWS_IN_A_BAND = 20, 200
_QUANTILES = (np.arange(1000) + 0.5) / 1000


class Conditional:
    def __init__(self, known: pd.Series) -> None:
        counts = known.value_counts(sort=False).sort_index().loc[lambda count: count > 0]
        self.levels, self.shares = np.asarray(counts.index), counts.to_numpy() / counts.sum()

    def coded(self, values: np.ndarray) -> np.ndarray:
        """As predictors of the other variables, along a further last axis."""
        raise NotImplementedError

    def coded_levels(self, positions: np.ndarray) -> np.ndarray:
        return self.coded(self.levels)[positions]

    def fit(self, x: np.ndarray, values: np.ndarray, weight: np.ndarray) -> Parameters:
        raise NotImplementedError

    def draw(self, fits: Parameters, x: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """Positions among the levels, by copy and row. They rise with `uniform`, so that it can be stratified."""
        raise NotImplementedError

    def draw_blindly(self, uniform: np.ndarray) -> np.ndarray:
        """Where a chain starts."""
        return np.searchsorted(self.shares.cumsum()[:-1], uniform)


class Amount(Conditional):
    """Linear regression, plus the residual of someone with a like prediction (Schenker and Taylor 1996)."""

    def __init__(self, known: pd.Series) -> None:
        super().__init__(known)
        self.mean, self.sd = known.mean(), known.std()
        # A few huge values, as of a calcium score, would otherwise decide every regression.
        self.normal_scores = ndtri(self.shares.cumsum() - self.shares / 2) if abs(known.skew()) > 1 else None
        scores = self.coded(self.levels)[:, 0]
        self.halfway = (scores[1:] + scores[:-1]) / 2

    def coded(self, values: np.ndarray) -> np.ndarray:
        if self.normal_scores is None:
            return (values[..., None] - self.mean) / self.sd
        return np.interp(values, self.levels, self.normal_scores)[..., None]

    def coded_levels(self, positions: np.ndarray) -> np.ndarray:
        if self.normal_scores is None:
            return self.coded(self.levels[positions])
        return self.normal_scores[positions, None]

    def fit(self, x: np.ndarray, values: np.ndarray, weight: np.ndarray) -> Parameters:
        scores = self.coded(values)[:, 0]
        line = Ridge(solver="cholesky").fit(x, scores, weight)
        fitted = x @ line.coef_ + line.intercept_
        # Residuals are smaller than new errors, and doubly so under bootstrap weights.
        residuals = (scores - fitted) / np.sqrt(max(1 - 2 * x.shape[1] / len(x), 0.5))
        bands = np.array_split(np.argsort(fitted), np.clip(len(x) // _ROWS_IN_A_BAND, 1, _MOST_BANDS))
        quantiles = [
            np.quantile(residuals[band], _QUANTILES, weights=weight[band], method="inverted_cdf") for band in bands
        ]
        return line.coef_, np.array(line.intercept_), fitted[[band[0] for band in bands[1:]]], np.array(quantiles)

    def draw(self, fits: Parameters, x: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        slopes, intercept, starts, quantiles = fits
        expected = (x @ slopes[:, :, None])[..., 0] + intercept[:, None]
        band = (expected[:, :, None] >= starts[:, None]).sum(axis=2)
        residual = quantiles[np.arange(len(x))[:, None], band, (uniform * len(_QUANTILES)).astype(int)]
        return np.searchsorted(self.halfway, expected + residual)


class Choice(Conditional):
    """A yes/no or category: for each level in turn, logistic regression for being in a later one."""

    def __init__(self, known: pd.Series) -> None:
        super().__init__(known)
        # Each starts from its last fit. The weak default penalty keeps a rare level's coefficients finite.
        self.learners = [LogisticRegression(solver="newton-cholesky", warm_start=True) for _ in self.levels[1:]]

    def coded(self, values: np.ndarray) -> np.ndarray:
        return self.coded_levels(pd.Index(self.levels).get_indexer(values))

    def coded_levels(self, positions: np.ndarray) -> np.ndarray:
        return (positions[..., None] == np.arange(1, len(self.levels))) - self.shares[1:]

    def fit(self, x: np.ndarray, values: np.ndarray, weight: np.ndarray) -> Parameters:
        position = pd.Index(self.levels).get_indexer(values)
        slopes, intercepts = np.empty((x.shape[1], len(self.learners))), np.empty(len(self.learners))
        for level, learner in enumerate(self.learners):
            reached = position >= level if level else slice(None)
            learner.fit(x[reached], position[reached] > level, weight[reached])
            slopes[:, level], intercepts[level] = learner.coef_[0], learner.intercept_[0]
        return slopes, intercepts

    def draw(self, fits: Parameters, x: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        slopes, intercepts = fits
        beyond = expit(x @ slopes + intercepts[:, None]).cumprod(axis=2)
        return (1 - uniform[..., None] < beyond).sum(axis=2)


def conditional_for(known: pd.Series) -> Conditional:
    return Amount(known) if pd.api.types.is_numeric_dtype(known) and known.nunique() > 2 else Choice(known)
