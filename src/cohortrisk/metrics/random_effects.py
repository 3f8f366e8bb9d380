"""The random-effects summary of several estimates, and what to expect of a new one."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from cohortrisk.metrics.catalog import TAIL
from cohortrisk.metrics.scales import ErrorScale


class Summary(NamedTuple):
    estimate: float
    lower: float
    upper: float
    prediction_lower: float
    prediction_upper: float
    tau: float
    i_squared: float

    def taken_back(self, scale: ErrorScale) -> dict[str, float]:
        """As columns, with the estimate and its limits on the metric's own scale."""
        with np.errstate(over="ignore"):
            return dict(zip(self._fields, [*scale.back(np.array(self[:5])), *self[5:]], strict=True))


def random_effects(values: np.ndarray, variances: np.ndarray) -> Summary:
    """REML, with Hartung and Knapp's interval and Higgins's prediction interval, which needs three cohorts.

    With few cohorts that happen to agree, Hartung and Knapp's variance can be far too small. So it is never
    let below the usual one.
    """
    cohorts, between = values.size, _between_variance(values, variances)
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    variance = max(1, weights @ (values - mean) ** 2 / (cohorts - 1)) / weights.sum()
    reach = stdtrit(cohorts - 1, 1 - TAIL) * np.sqrt(variance)
    further = stdtrit(cohorts - 2, 1 - TAIL) * np.sqrt(variance + between)
    precision = 1 / variances
    typical = (cohorts - 1) / (precision.sum() - precision @ precision / precision.sum())
    limits = mean - reach, mean + reach, mean - further, mean + further
    return Summary(mean, *limits, np.sqrt(between), between / (between + typical))


def moved_to(scale: ErrorScale, plain: Summary) -> Summary:
    """A summary of untransformed values, as that of the normal distribution on `scale` with their mean and spread."""
    mean = np.asarray(plain.estimate)
    slope, bend = float(scale.slope(mean)), float(scale.bend(mean))
    tau = plain.tau * slope
    # A log-normal's exact moments, which near 0 and 1 are a logit-normal's too.
    matched = np.sqrt(np.log1p((bend * tau) ** 2)) / abs(bend) if bend else tau
    centre, reach = float(scale.to(mean)) - bend * matched**2 / 2, (plain.upper - mean) * slope
    further = np.maximum((plain.prediction_upper - mean) * slope * (matched / tau if tau else 1), reach)
    return Summary(centre, centre - reach, centre + reach, centre - further, centre + further, matched, plain.i_squared)


def _between_variance(values: np.ndarray, variances: np.ndarray) -> float:
    """The restricted likelihood can have several peaks, so the search is by ever finer grids."""
    low, high = 0.0, 2 * np.ptp(values)
    for _ in range(5):
        taus = np.linspace(low, high, 201)
        weights = 1 / (variances + taus[:, None] ** 2)
        total = weights.sum(axis=1)
        residuals = values - (weights @ values / total)[:, None]
        best = int(np.argmax((np.log(weights) - weights * residuals**2).sum(axis=1) - np.log(total)))
        low, high = taus[max(best - 1, 0)], taus[min(best + 1, 200)]
    return float(taus[best] ** 2)
