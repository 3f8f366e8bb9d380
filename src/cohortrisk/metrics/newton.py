"""Newton's method, for every regression that we fit ourselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

_MOST_HALVINGS = 30
_SMALL_STEP = 1e-8
_LONGEST_FIRST_STEP = 5.0
_NO_INFORMATION = 1e-9
_ALIASED = 1e-9
"""The share of a column's length that rounding may leave after earlier columns are taken out of it."""
FIRTH_STEPS = 500
"""The information leaves out the penalty's curvature, so these fits settle more slowly."""


@dataclass
class Objective:
    """What is maximised, and its first and negative second derivatives."""

    value: float
    score: np.ndarray
    information: np.ndarray


AnyObjective = TypeVar("AnyObjective", bound=Objective)


def maximize(
    objective: Callable[[np.ndarray], AnyObjective], start: np.ndarray, most_steps: int = 100
) -> tuple[np.ndarray, AnyObjective, bool]:
    """The best coefficients, the objective there, and whether they settled.

    The terms should be `orthonormal`, so that steps are judged on the linear predictor's scale, and the information
    vanishes only where a coefficient runs off to infinity.
    """
    with np.errstate(all="ignore"):
        coefficients, current, longest = start, objective(start), _LONGEST_FIRST_STEP
        if not start.size:
            return coefficients, current, True
        if not _is_finite(current):
            return coefficients, current, False
        for _ in range(most_steps):
            step, _, rank, singular_values = np.linalg.lstsq(current.information, current.score, rcond=1e-12)
            if (np.abs(step) < _SMALL_STEP * np.maximum(np.abs(coefficients), 1)).all():
                return coefficients, current, bool(rank == start.size and singular_values[-1] > _NO_INFORMATION)
            step *= min(1, longest / np.abs(step).max())
            for _ in range(_MOST_HALVINGS):
                trial = objective(coefficients + step)
                if _is_progress(current, trial, step):
                    break
                step /= 2
            else:
                break
            # An outlier inflates its term's spread, and the coefficient then has far to go.
            longest = max(longest, 2 * np.abs(step).max())
            coefficients, current = coefficients + step, trial
    return coefficients, current, False


def _is_finite(at: Objective) -> bool:
    return bool(np.isfinite(at.value) and np.isfinite(at.score).all() and np.isfinite(at.information).all())


def _is_progress(current: Objective, trial: Objective, step: np.ndarray) -> bool:
    """No lower, and not so far past the peak that steps would swing from side to side."""
    is_no_lower = trial.value >= current.value - 1e-10 * abs(current.value)
    return bool(_is_finite(trial) and is_no_lower and trial.score @ step >= -(current.score @ step) / 2)


def orthonormal(x: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which terms (rows of `x`) are not zero or a combination of earlier ones, and a matrix `to_original`.

    `to_original.T @ x` are orthogonal terms of mean square 1, and `to_original @` their coefficients are those of `x`.
    Cross-products would not do: they lose half the digits, and a calendar year's powers differ only in the last few.
    """
    triangle = np.asarray(np.linalg.qr((x * np.sqrt(weight / weight.sum())).T, mode="r"))
    directions, kept = np.zeros_like(triangle.T), np.zeros(len(x), dtype=bool)
    for term, column in enumerate(triangle.T):
        left = column - (directions @ column) @ directions
        left -= (directions @ left) @ directions  # Again, for what rounding left.
        if (length := np.linalg.norm(left)) > _ALIASED * np.linalg.norm(column):
            directions[term], kept[term] = left / length, True
    to_original = np.zeros((len(x), kept.sum()))
    to_original[kept] = np.linalg.inv(np.triu(directions[kept] @ triangle[:, kept]))
    return kept, to_original


def add_firth_penalty(at: Objective, slope: Callable[[np.ndarray], np.ndarray]) -> None:
    """Add half the log determinant of the information, which keeps every coefficient finite (Firth 1993).

    `slope` gives the log determinant's derivatives from the inverse of the information.
    """
    sign, log_determinant = np.linalg.slogdet(at.information)
    if sign > 0 and np.isfinite(log_determinant):
        at.value += float(log_determinant) / 2
        at.score = at.score + slope(np.linalg.inv(at.information)) / 2
    else:
        at.value = -np.inf


class SumOverRows(Objective):
    """An objective of a linear predictor. `x` is terms by rows.

    `parts` are each row's share of it, that share's slope in the linear predictor, and its curvature.
    """

    def __init__(self, parts: tuple[np.ndarray, ...], x: np.ndarray, weight: np.ndarray) -> None:
        value, self.slope, curvature = parts
        super().__init__(float(weight @ value), x @ (weight * self.slope), (x * (weight * curvature)) @ x.T)

    @staticmethod
    def joined(batches: list["SumOverRows"]) -> "SumOverRows":
        whole, *others = batches
        for other in others:
            whole.value += other.value
            whole.score += other.score
            whole.information += other.information
        whole.slope = np.concatenate([batch.slope for batch in batches])
        return whole


def logistic_parts(log_odds: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For `SumOverRows`: the log likelihood of true or false outcomes."""
    sign = np.where(outcome, 1.0, -1.0)
    odds_against = np.exp(np.minimum(-sign * log_odds, 700))
    chance_against = odds_against / (1 + odds_against)
    return -np.log1p(odds_against), sign * chance_against, chance_against / (1 + odds_against)


def shift_to_mean(log_odds: np.ndarray, weight: np.ndarray, observed: float) -> float:
    """What to add to the log odds for the mean risk to be the observed one."""
    share = weight / weight.sum()
    # The mean risk rises with the shift, so the root lies between those that the extreme risks alone would need.
    observed = min(max(observed, _NO_INFORMATION), 1 - _NO_INFORMATION)
    target = np.log(observed / (1 - observed))
    low, high, shift = target - log_odds.max(), target - log_odds.min(), target - share @ log_odds
    for _ in range(200):
        risk = 0.5 + np.tanh((log_odds + shift) / 2) / 2
        excess = share @ risk - observed
        low, high = (low, shift) if excess > 0 else (shift, high)
        step = -excess / max(share @ (risk * (1 - risk)), 1e-300)
        if abs(step) < _SMALL_STEP:
            return float(shift + step)
        shift = shift + step if low < shift + step < high else (low + high) / 2
    return float(shift)


def firth_logistic(coefficients: np.ndarray, x: np.ndarray, outcome: np.ndarray, weight: np.ndarray) -> SumOverRows:
    """The logistic log likelihood with Firth's penalty. `x` is terms by rows."""
    log_odds = coefficients @ x
    parts = logistic_parts(log_odds, outcome)
    at, skew = SumOverRows(parts, x, weight), -weight * parts[2] * np.tanh(log_odds / 2)
    add_firth_penalty(at, lambda covariance: x @ (skew * (covariance @ x * x).sum(axis=0)))
    return at
