"""Regressions of the outcome on the risk, whose replicates are one Newton step from the fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cohortrisk.metrics.cox import RiskSets, fit_to_risk_sets
from cohortrisk.metrics.followup import Block, Followup, NotEstimable
from cohortrisk.metrics.incidence import pseudo_observations
from cohortrisk.metrics.links import CLOGLOG, LOGIT, Link, inside_bounds
from cohortrisk.metrics.newton import SumOverRows, firth_logistic, logistic_parts, maximize, orthonormal
from cohortrisk.metrics.scored import Scored

NO_FIT = "the calibration model does not converge"
_MOST_STEPS = 200
_ROWS_IN_CACHE = 2**14
"""A sum over millions of records is several times as fast in batches of this size."""


@dataclass(frozen=True)
class CalibrationFit:
    coefficients: np.ndarray
    """The intercept comes first."""
    influence: np.ndarray
    """The records of `Followup.completed` by coefficients: the change per unit of weight."""
    uses_censoring_weights: bool = False

    def replicates(self, block: Block) -> np.ndarray:
        """The coefficients (rows) in each of the block's columns."""
        block = block.completed
        sums = block.complete_sums if self.uses_censoring_weights else block.sums
        return self.coefficients[:, None] + sums(self.influence)


def _is_at_horizon(scored: Scored) -> bool:
    return scored.is_yes_no or not scored.is_marginal


def calibration_link(scored: Scored) -> Link:
    return LOGIT if _is_at_horizon(scored) else CLOGLOG


def linked_risk(scored: Scored) -> np.ndarray:
    return calibration_link(scored).of_risk(inside_bounds(scored.risk))


def fit_calibration(scored: Scored, terms: np.ndarray, *, firth: bool = False) -> CalibrationFit:
    """Regress the outcome on `terms` (terms by records), the first of which is the `linked_risk`.

    By logistic regression of the outcome at the horizon, with the censoring weights. Under marginal censoring, a
    timed outcome gets Cox's model, or pseudo-observations where events compete.
    `firth` adds Firth's penalty, which pseudo-observations lack.
    """
    followup, terms = scored.followup.completed, terms[:, scored.followup.kept]
    if _is_at_horizon(scored):
        return (_fit_firth_logistic if firth else fit_logistic)(followup, with_intercept(terms))
    if followup.has_competing:
        return fit_pseudo_observations(followup, with_intercept(terms))
    fit = fit_to_risk_sets(terms.T, followup.once(_risk_sets), firth=firth)
    if not (fit.converged and fit.kept.all()):
        raise NotEstimable(NO_FIT)
    influence = fit.influence()
    influence[:, 0] -= influence[:, 1:] @ fit.means
    intercept = np.log(fit.baseline()[1][-1]) - fit.coefficients @ fit.means
    return CalibrationFit(np.append(intercept, fit.coefficients), influence)


def _risk_sets(followup: Followup) -> RiskSets:
    return RiskSets(followup.time, followup.is_event, followup.weight)


def with_intercept(terms: np.ndarray) -> np.ndarray:
    return np.vstack([np.ones(terms.shape[-1]), terms])


# From the linear predictor and the outcomes of some records to the parts of a `SumOverRows`.
_Contributions = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


def fit_logistic(followup: Followup, x: np.ndarray, offset: np.ndarray | float = 0.0) -> CalibrationFit:
    found = _fit(logistic_parts, x, followup.is_event, followup.complete_weight, np.zeros(len(x)), offset)
    return CalibrationFit(*found, uses_censoring_weights=True)


def _fit_firth_logistic(followup: Followup, x: np.ndarray) -> CalibrationFit:
    def objective(trial: np.ndarray, basis: np.ndarray) -> SumOverRows:
        return firth_logistic(trial, basis, followup.is_event, followup.complete_weight)

    found = _solve(objective, x, followup.complete_weight, np.zeros(len(x)))
    return CalibrationFit(*found, uses_censoring_weights=True)


def fit_linear(followup: Followup, x: np.ndarray) -> CalibrationFit:
    found = _fit(_linear_parts, x, followup.is_event, followup.complete_weight, np.zeros(len(x)))
    return CalibrationFit(*found, uses_censoring_weights=True)


def _linear_parts(linear: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    residual = outcome - linear
    return -(residual**2) / 2, residual, np.ones(linear.size)


def _cloglog_parts(linear: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hazard = np.exp(np.minimum(linear, 6))
    survival = np.exp(-hazard)
    residual, slope = outcome - 1 + survival, hazard * survival
    return -(residual**2) / 2, residual * slope, slope**2


def fit_pseudo_observations(followup: Followup, x: np.ndarray, offset: np.ndarray | float = 0.0) -> CalibrationFit:
    """Least squares with a complementary log-log link, as in van Geloven 2022."""
    outcome = followup.once(pseudo_observations)
    # Least squares is flat far from the data, so start from a model with the right mean and slope 1.
    guess = x[1] if len(x) > 1 else offset
    mean_risk = np.average(CLOGLOG.to_risk(np.asarray(guess)), weights=followup.weight)
    start = np.zeros(len(x))
    start[0] = CLOGLOG.of_risk(np.average(outcome, weights=followup.weight)) - CLOGLOG.of_risk(mean_risk)
    start[1:2] = 1
    return CalibrationFit(*_fit(_cloglog_parts, x, outcome, followup.weight, start, offset))


def _fit(
    contributions: _Contributions,
    x: np.ndarray,
    outcome: np.ndarray,
    weight: np.ndarray,
    start: np.ndarray,
    offset: np.ndarray | float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.broadcast_to(offset, weight.size)
    batches = [slice(first, first + _ROWS_IN_CACHE) for first in range(0, weight.size, _ROWS_IN_CACHE)]

    def objective(trial: np.ndarray, basis: np.ndarray) -> SumOverRows:
        parts = (contributions(trial @ basis[:, rows] + offsets[rows], outcome[rows]) for rows in batches)
        return SumOverRows.joined(
            [SumOverRows(own, basis[:, rows], weight[rows]) for own, rows in zip(parts, batches, strict=True)]
        )

    return _solve(objective, x, weight, start)


def _solve(
    objective: Callable[[np.ndarray, np.ndarray], SumOverRows], x: np.ndarray, weight: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and their influence. `objective` takes coefficients and the terms that they multiply."""
    kept, to_original = orthonormal(x, weight)
    if not kept.all():
        raise NotEstimable(NO_FIT)
    basis = to_original.T @ x
    found, at_fit, converged = maximize(
        lambda trial: objective(trial, basis), np.linalg.solve(to_original, start), _MOST_STEPS
    )
    if not converged:
        raise NotEstimable(NO_FIT)
    influence = to_original @ np.linalg.inv(at_fit.information) @ basis * at_fit.slope
    return to_original @ found, np.ascontiguousarray(influence.T)
