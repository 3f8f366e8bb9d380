"""The imputer's regressions, which are refitted many times to rows that change a little."""

from collections.abc import Callable

import numpy as np

Derivatives = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From linear predictors to the slope and the curvature of each row's log likelihood."""

RIDGE = 1.0
"""A standard normal prior on a standardised term's coefficient, which gives collinear and rare terms a fit."""
_MOST_STEPS, _LONGEST_STEP = 25, 3.0
# Newton's method squares its error, so a step leaves little if it is this short for coefficients and for every row.
_LAST_STEP, _LAST_STEP_IN_A_ROW = 0.2, 1.0


def penalties(size: int) -> np.ndarray:
    """For an intercept and then terms."""
    return np.append(RIDGE / 100, np.full(size - 1, RIDGE))


def refit(
    start: np.ndarray, x: np.ndarray, weight: np.ndarray, derivatives: Derivatives, penalty: np.ndarray
) -> np.ndarray:
    """Newton's steps from the last fit, of which one is usually enough. `x` is terms by rows."""
    coefficients, linear = start, start @ x
    for _ in range(_MOST_STEPS):
        slope, curvature = derivatives(linear)
        scaled = x * np.sqrt(weight * curvature)
        step = np.linalg.solve(scaled @ scaled.T + np.diag(penalty), x @ (weight * slope) - penalty * coefficients)
        change = step @ x
        length = np.abs(change).max()
        share = 1 / max(length / _LONGEST_STEP, 1)
        coefficients, linear = coefficients + share * step, linear + share * change
        if length < _LAST_STEP_IN_A_ROW and np.abs(step).max() < _LAST_STEP:
            break
    return coefficients


def logistic_derivatives(outcome: np.ndarray, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    chance = chance_of(log_odds)
    return outcome - chance, chance * (1 - chance)


def chance_of(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
