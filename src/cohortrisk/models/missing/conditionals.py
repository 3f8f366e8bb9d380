"""One variable given the others: how it is coded, learned and drawn. Draws are always values that somebody has."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from cohortrisk.models.missing.regressors import Weighted

Parameters = tuple[np.ndarray, ...]
"""Of one fit. First come its slopes, by column of the regressors and regression, which are zero for its own columns.

For drawing, each array has a further first axis, with a fit for each copy."""

_MOST_BANDS, _ROWS_IN_A_BAND = 20, 200
_QUANTILES = (np.arange(1000) + 0.5) / 1000
_RIDGE = 1.0  # As much as one row says of a standardised column, which gives collinear columns a fit.


class Conditional:
    codes: np.ndarray
    """Each level as predictors of the other variables."""

    def __init__(self, column: pd.Series) -> None:
        self.name = str(column.name)
        self.known, self.lacking = np.flatnonzero(column.notna()), np.flatnonzero(column.isna())
        counts = column.value_counts(sort=False).sort_index().loc[lambda count: count > 0]
        self.levels, self.shares = np.asarray(counts.index), counts.to_numpy() / counts.sum()

    def coded(self, values: np.ndarray) -> np.ndarray:
        """As `codes`, for values that need not be levels."""
        raise NotImplementedError

    def fit(self, rows: Weighted) -> Parameters:
        """`rows` are those of the column that it was made from."""
        raise NotImplementedError

    def draw(self, fits: Parameters, linear: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """Positions among the levels, by copy and row, where `linear` is the regressors times the slopes.

        They rise with `uniform`, so that it can be stratified.
        """
        raise NotImplementedError

    def draw_blindly(self, uniform: np.ndarray) -> np.ndarray:
        """Where a chain starts."""
        return np.searchsorted(self.shares.cumsum()[:-1], uniform)


class Amount(Conditional):
    """Linear regression, plus the residual of someone with a like prediction (Schenker and Taylor 1996)."""

    def __init__(self, column: pd.Series) -> None:
        super().__init__(column)
        self.mean, self.sd = column.mean(), column.std()
        # A few huge values, as of a calcium score, would otherwise decide every regression.
        self.normal_scores = ndtri(self.shares.cumsum() - self.shares / 2) if abs(column.skew()) > 1 else None
        self.codes = self.coded(self.levels)
        self.halfway = (self.codes[1:, 0] + self.codes[:-1, 0]) / 2

    def coded(self, values: np.ndarray) -> np.ndarray:
        if self.normal_scores is None:
            return (values[..., None] - self.mean) / self.sd
        return np.interp(values, self.levels, self.normal_scores)[..., None]

    def fit(self, rows: Weighted) -> Parameters:
        own, others, products = (
            rows.blocks[self.name].start,
            rows.others(self.name),
            rows.products_without(self.lacking),
        )
        slopes, penalty = np.zeros(len(products)), np.diag(_RIDGE * (others > 0))
        slopes[others] = np.linalg.solve(products[np.ix_(others, others)] + penalty, products[others, own])
        fitted, weight = (rows.values @ slopes)[self.known], rows.weight[self.known]
        # Residuals are smaller than new errors, and doubly so under bootstrap weights.
        residuals = (rows.values[self.known, own] - fitted) / np.sqrt(max(1 - 2 * (len(others) - 1) / len(fitted), 0.5))
        bands = np.array_split(np.argsort(fitted), np.clip(len(fitted) // _ROWS_IN_A_BAND, 1, _MOST_BANDS))
        quantiles = [_quantiles(residuals[band], weight[band]) for band in bands]
        return slopes[:, None], fitted[[band[0] for band in bands[1:]]], np.array(quantiles)

    def draw(self, fits: Parameters, linear: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        (_, starts, quantiles), expected = fits, linear[..., 0]
        band = np.array([np.searchsorted(*of_copy, side="right") for of_copy in zip(starts, expected, strict=True)])
        residual = quantiles[np.arange(len(band))[:, None], band, (uniform * len(_QUANTILES)).astype(int)]
        return np.searchsorted(self.halfway, expected + residual)


def _quantiles(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    so_far = weight[order].cumsum()
    return values[order[np.searchsorted(so_far / (so_far[-1] or 1), _QUANTILES).clip(max=len(order) - 1)]]


class Choice(Conditional):
    """A yes/no or category: for each level in turn, logistic regression for being in a later one."""

    def __init__(self, column: pd.Series) -> None:
        super().__init__(column)
        self.codes = np.eye(len(self.levels))[:, 1:] - self.shares[1:]
        self.position = pd.Index(self.levels).get_indexer(column.to_numpy())

    @cached_property
    def learners(self) -> list[Any]:
        """Each starts from its last fit. The weak default penalty keeps a rare level's coefficients finite."""
        from sklearn.linear_model import LogisticRegression  # Slow to import, and numbers do not need it.

        return [LogisticRegression(solver="newton-cholesky", warm_start=True) for _ in self.levels[1:]]

    def coded(self, values: np.ndarray) -> np.ndarray:
        """A level that it never learned from counts as the first."""
        return self.codes[pd.Index(self.levels).get_indexer(values).clip(min=0)]

    def fit(self, rows: Weighted) -> Parameters:
        import sklearn

        slopes, others = np.zeros((rows.values.shape[1], len(self.learners))), rows.others(self.name)
        for level, learner in enumerate(self.learners):
            reached = np.flatnonzero(self.position >= level)
            with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
                learner.fit(rows.of_others(self.name, reached), self.position[reached] > level, rows.weight[reached])
            slopes[others, level] = np.append(learner.intercept_, learner.coef_)
        return (slopes,)

    def draw(self, fits: Parameters, linear: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        return (1 - uniform[..., None] < expit(linear).cumprod(axis=2)).sum(axis=2)


def conditional_for(column: pd.Series) -> Conditional:
    return Amount(column) if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2 else Choice(column)
