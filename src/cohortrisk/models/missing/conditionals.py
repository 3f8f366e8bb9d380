"""One variable given the others: how it is coded, learned and drawn. Draws are always values that somebody has."""

from functools import partial

import numpy as np
from scipy.special import ndtri

from cohortrisk.models.missing.ridge import chance_of, logistic_derivatives, penalties, refit

_MOST_BANDS, _ROWS_IN_A_BAND = 20, 200
_DECIMALS = 9
_QUANTILES = (np.arange(1000) + 0.5) / 1000


class Conditional:
    """Arrays are by term and row. The others' terms start with ones. A category's levels are numbers."""

    codes: np.ndarray
    """Each level as terms, for predicting the other variables."""

    def __init__(self, known: np.ndarray) -> None:
        self.levels, counts = np.unique(known, return_counts=True)
        self.shares = counts / counts.sum()

    def coded(self, values: np.ndarray) -> np.ndarray:
        """As `codes`, for values that need not be levels."""
        raise NotImplementedError

    def fit(self, others: np.ndarray, own: np.ndarray, weight: np.ndarray, is_measured: np.ndarray) -> None:
        """`own` is the variable as it is coded."""
        raise NotImplementedError

    def draw(self, others: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """Positions among the levels. They rise with `uniform`, so that it can be stratified."""
        raise NotImplementedError

    def draw_blindly(self, uniform: np.ndarray) -> np.ndarray:
        """Where a chain starts."""
        return np.searchsorted(self.shares.cumsum()[:-1], uniform)


class Amount(Conditional):
    """Linear regression, plus the residual of someone with a like prediction (Schenker and Taylor 1996)."""

    def __init__(self, known: np.ndarray) -> None:
        super().__init__(known)
        self.mean, self.sd = known.mean(), known.std()
        skewness = self.shares @ ((self.levels - self.mean) / self.sd) ** 3
        # A few huge values, as of a calcium score, would otherwise decide every regression.
        self.normal_scores = ndtri(self.shares.cumsum() - self.shares / 2) if abs(skewness) > 1 else None
        self.codes = self.coded(self.levels)
        self.halfway = (self.codes[0, 1:] + self.codes[0, :-1]) / 2

    def coded(self, values: np.ndarray) -> np.ndarray:
        if self.normal_scores is None:
            return (values[None] - self.mean) / self.sd
        return np.interp(values, self.levels, self.normal_scores)[None]

    def fit(self, others: np.ndarray, own: np.ndarray, weight: np.ndarray, is_measured: np.ndarray) -> None:
        scaled = others * np.sqrt(weight)
        self.slopes = np.linalg.solve(scaled @ scaled.T + np.diag(penalties(len(others))), others @ (weight * own[0]))
        fitted = self.slopes @ others
        # Residuals are smaller than new errors, and doubly so under bootstrap weights.
        residuals = (own[0] - fitted) / np.sqrt(max(1 - 2 * (len(others) - 1) / len(fitted), 0.5))
        # A band that held only draws would wander, so each has its share of measured values.
        anchors = np.sort(fitted[is_measured & (weight > 0)])
        count = np.clip(len(anchors) // _ROWS_IN_A_BAND, 1, _MOST_BANDS)
        # Like people have one prediction but for its last bit, which differs between machines and must choose no band.
        starts = anchors[np.arange(count) * len(anchors) // count].round(_DECIMALS)
        self.starts = np.unique(starts)[1:] - 10.0**-_DECIMALS
        band = self._band_of(fitted)
        order = np.argsort(residuals)
        order = order[np.argsort(band[order], kind="stable")]
        sizes = np.bincount(band, weight)[:, None]
        shares = sizes.cumsum(axis=0) - sizes * (1 - _QUANTILES)
        self.quantiles = residuals[order[np.searchsorted(weight[order].cumsum()[:-1], shares)]]

    def _band_of(self, expected: np.ndarray) -> np.ndarray:
        return (expected >= self.starts[:, None]).sum(axis=0, dtype=np.int8)

    def draw(self, others: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        expected = self.slopes @ others
        drawn = expected + self.quantiles[self._band_of(expected), (uniform * len(_QUANTILES)).astype(int)]
        # Values in order are found three times as fast, with the sorting.
        order, positions = np.argsort(drawn), np.empty(len(drawn), dtype=int)
        positions[order] = np.searchsorted(self.halfway, drawn[order])
        return positions


class Choice(Conditional):
    """A yes/no or category: for each level in turn, logistic regression for being in a later one."""

    def __init__(self, known: np.ndarray) -> None:
        super().__init__(known)
        self.codes = self.coded(self.levels)
        self.slopes = np.empty((0, 0))

    def coded(self, values: np.ndarray) -> np.ndarray:
        """A level that it never learned from counts as the first."""
        return (values == self.levels[1:, None]) - self.shares[1:, None]

    def fit(self, others: np.ndarray, own: np.ndarray, weight: np.ndarray, is_measured: np.ndarray) -> None:
        if not self.slopes.size:
            self.slopes = np.zeros((len(own), len(others)))
        for level, start in enumerate(self.slopes):
            is_later = own[level:].max(axis=0) > 0
            derivatives = partial(logistic_derivatives, is_later)
            self.slopes[level] = refit(start, others, weight, derivatives, penalties(len(others)))
            weight = weight * is_later

    def draw(self, others: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        return (1 - uniform < chance_of(self.slopes @ others).cumprod(axis=0)).sum(axis=0)
