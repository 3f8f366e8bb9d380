"""Undo a forest's pull toward the mean, from its out-of-bag risks.

The settings that rank people best give risks that are too alike, so one power of the cumulative hazard restores their
spread. Trees also split too seldom on a yes or no, such as diabetes, which offers one cut where a number offers many.
So each such column gets a factor of its own, drawn toward 1 as far as the data allow.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from cohortrisk.metrics.cox import PartialLikelihood, fit_to_risk_sets, risk_sets
from cohortrisk.models.fitting.sample import Sample, TimedSample

# The power's prior is normal about 1, which matters only where events are few.
_POWER_SD = 0.5
_POWER_LIMITS = 0.1, 2.5
# The log factors' prior is normal about 0, with whichever of these deviations makes the data likeliest. A
# column's own effect in the forest widens it, since the larger an effect, the more of it the trees miss.
_FACTOR_SDS = 1e-4, 0.025, 0.05, 0.1, 0.2, 0.4
_MOST_HAZARD = 10.0


class Calibration(NamedTuple):
    """Makes the cumulative hazard H at the main horizon `scale * factors * H ** power`, and others in proportion."""

    power: float
    columns: np.ndarray
    log_factors: np.ndarray
    log_scale: float
    least_hazard: float

    def multiplier(self, event_free: np.ndarray, x: np.ndarray) -> np.ndarray:
        hazard = cumulative_hazard(event_free, self.least_hazard)
        return hazard ** (self.power - 1) * np.exp(self.log_scale + (x[:, self.columns] * self.log_factors).sum(axis=1))


def cumulative_hazard(event_free: np.ndarray, least: float) -> np.ndarray:
    return np.maximum(-np.log(np.maximum(event_free, np.exp(-_MOST_HAZARD))), least)


def calibrate(sample: Sample, log_hazard: np.ndarray, reliability: float, least_hazard: float) -> Calibration:
    """`reliability` is the share of `log_hazard`'s variance that is not for want of trees. The mean risk is kept."""
    columns = np.flatnonzero(sample.x.max(axis=0) == 1)
    terms = np.column_stack([log_hazard, sample.x[:, columns]])
    centred = sample.x - sample.x.mean(axis=0)
    effects = np.linalg.lstsq(centred.T @ centred, centred.T @ log_hazard)[0][columns]
    coefficients = _posterior_mean(terms, effects, sample, reliability)
    coefficients[0] = np.clip(coefficients[0], *_POWER_LIMITS)
    linear, event_free = terms @ coefficients, np.exp(-np.exp(log_hazard))
    log_scale = brentq(lambda shift: sample.weight @ (np.exp(-np.exp(shift + linear)) - event_free), -50, 50)
    return Calibration(float(coefficients[0]), columns, coefficients[1:], log_scale, least_hazard)


def _posterior_mean(terms: np.ndarray, effects: np.ndarray, sample: Sample, reliability: float) -> np.ndarray:
    """One Newton step from the Cox fit to the first term alone, so a level without events does no harm."""
    # With all times tied, Efron's likelihood is nearly that of a yes or no on the same scale.
    time = sample.time if isinstance(sample, TimedSample) else np.ones(len(sample))
    sets, prior_mean = risk_sets(time, sample.event, sample.weight), np.eye(terms.shape[1])[0]
    alone = fit_to_risk_sets(terms[:, :1], sets)
    start = prior_mean * np.clip(alone.coefficients[0], *_POWER_LIMITS)
    at = PartialLikelihood(sets, (terms - terms.mean(axis=0))[sets.rows].T, start)

    # Kish's count of the people with the event, since weights and copies of a person add no knowledge.
    by_person = np.bincount(sample.person, sample.weight * sample.event)
    per_unit = by_person.sum() ** 2 / (by_person @ by_person) / sets.deaths.sum()
    information, evidence = per_unit * at.information, per_unit * (at.score + at.information @ start)
    information[0, 0] *= reliability

    best, found = -np.inf, prior_mean
    for factor_sd in _FACTOR_SDS:
        prior = np.append(_POWER_SD, np.hypot(factor_sd, effects)) ** -2.0
        precision, target = information + np.diag(prior), evidence + prior * prior_mean
        if (eigenvalues := np.linalg.eigvalsh(precision)).min() > 0:
            mean = np.linalg.solve(precision, target)
            if (likelihood := target @ mean - np.log(eigenvalues).sum() + np.log(prior).sum()) > best:
                best, found = likelihood, mean
    return found
