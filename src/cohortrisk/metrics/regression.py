"""Regressions of the outcome on the risk, whose replicates are one Newton step from the fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cohortrisk.metrics.cox import RiskSets, fit_to_risk_sets
from cohortrisk.metrics.followup import Block, Followup, NotEstimable
from cohortrisk.metrics.incidence import pseudo_observations
from cohortrisk.metrics.newton import SumOverRows, logistic_parts, maximize
from cohortrisk.metrics.scored import Scored

_NO_FIT = "the calibration model does not converge"


class Link(NamedTuple):
    of_risk: Callable[[np.ndarray], np.ndarray]
    to_risk: Callable[[np.ndarray], np.ndarray]


CLOGLOG = Link(lambda risk: np.log(-np.log1p(-risk)), lambda linear: -np.expm1(-np.exp(linear)))
LOGIT = Link(lambda risk: np.log(risk / (1 - risk)), lambda linear: 1 / (1 + np.exp(-linear)))


@dataclass(frozen=True)
class Fit:
    coefficients: np.ndarray
    """The intercept comes first."""
    influence: np.ndarray
    """Records by coefficients: the change per unit of weight."""
    uses_censoring_weights: bool = False

    def replicates(self, block: Block) -> np.ndarray:
        """The coefficients (rows) in each of the block's columns."""
        sums = block.complete_sums if self.uses_censoring_weights else block.sums
        return self.coefficients[:, None] + sums(self.influence)


def inside_bounds(scored: Scored) -> np.ndarray:
    """Risks with 0 and 1 moved halfway to the nearest other risk, so that their logarithms exist."""
    risk = scored.risk
    inside = risk[(risk > 0) & (risk < 1)]
    lowest, highest = inside.min(initial=0.5), inside.max(initial=0.5)
    return np.clip(risk, lowest / 2, min((1 + highest) / 2, np.nextafter(1, 0)))


def calibration_link(scored: Scored) -> Link:
    return LOGIT if scored.is_yes_no else CLOGLOG


def linked_risk(scored: Scored) -> np.ndarray:
    return calibration_link(scored).of_risk(inside_bounds(scored))


def fit_calibration(scored: Scored, terms: np.ndarray) -> Fit:
    """Regress the outcome on `terms` (terms by records), the first of which is the `linked_risk`.

    Cox's model, pseudo-observations where events compete, or logistic regression for a yes or no.
    """
    followup = scored.followup
    if scored.is_yes_no:
        return fit_logistic(followup, with_intercept(terms))
    if followup.has_competing:
        return fit_pseudo_observations(followup, with_intercept(terms))
    fit = fit_to_risk_sets(terms.T, followup.once(_risk_sets))
    if not (fit.converged and fit.kept.all()):
        raise NotEstimable(_NO_FIT)
    influence = fit.influence()
    influence[:, 0] -= influence[:, 1:] @ fit.means
    intercept = np.log(fit.baseline()[1][-1]) - fit.coefficients @ fit.means
    return Fit(np.append(intercept, fit.coefficients), influence)


def _risk_sets(followup: Followup) -> RiskSets:
    return RiskSets(followup.time, followup.is_event, followup.weight)


def with_intercept(terms: np.ndarray) -> np.ndarray:
    return np.vstack([np.ones(terms.shape[-1]), terms])


# From the linear predictor to the parts of a `SumOverRows`.
_Contributions = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


def fit_logistic(followup: Followup, x: np.ndarray, offset: np.ndarray | float = 0.0) -> Fit:
    def contributions(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return logistic_parts(linear + offset, followup.is_event)

    return Fit(*_fit(contributions, x, followup.complete_weight, np.zeros(len(x))), True)


def fit_linear(followup: Followup, x: np.ndarray) -> Fit:
    def contributions(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        residual = followup.is_event - linear
        return -(residual**2) / 2, residual, np.ones(linear.size)

    return Fit(*_fit(contributions, x, followup.complete_weight, np.zeros(len(x))), True)


def fit_pseudo_observations(followup: Followup, x: np.ndarray, offset: np.ndarray | float = 0.0) -> Fit:
    """Least squares with a complementary log-log link, as in van Geloven 2022."""
    outcome = followup.once(pseudo_observations)

    def contributions(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        hazard = np.exp(np.minimum(linear + offset, 6))
        survival = np.exp(-hazard)
        residual, slope = outcome - 1 + survival, hazard * survival
        return -(residual**2) / 2, residual * slope, slope**2

    # Least squares is flat far from the data, so start from a model with the right mean and slope 1.
    guess = x[1] if len(x) > 1 else offset
    mean_risk = np.average(CLOGLOG.to_risk(np.asarray(guess)), weights=followup.weight)
    start = np.zeros(len(x))
    start[0] = CLOGLOG.of_risk(np.average(outcome, weights=followup.weight)) - CLOGLOG.of_risk(mean_risk)
    start[1:2] = 1
    return Fit(*_fit(contributions, x, followup.weight, start))


def _fit(
    contributions: _Contributions, x: np.ndarray, weight: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    coefficients, at_fit, converged = maximize(
        lambda trial: SumOverRows(contributions(trial @ x), x, weight),
        start,
        np.sqrt((x**2).mean(axis=1)),
        most_steps=200,
    )
    if not converged:
        raise NotEstimable(_NO_FIT)
    return coefficients, np.ascontiguousarray((np.linalg.solve(at_fit.information, x) * at_fit.slope).T)
