"""Newton's method, for every regression that we fit ourselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

_MOST_HALVINGS = 30
_SMALL_STEP = 1e-8
_LONGEST_STEP = 5.0


@dataclass
class Objective:
    """What is maximised, and its first and negative second derivatives."""

    value: float
    score: np.ndarray
    information: np.ndarray


AnyObjective = TypeVar("AnyObjective", bound=Objective)


def maximize(
    objective: Callable[[np.ndarray], AnyObjective], start: np.ndarray, spread: np.ndarray, most_steps: int = 30
) -> tuple[np.ndarray, AnyObjective, bool]:
    """The best coefficients, the objective there, and whether they settled.

    `spread` is each predictor's typical size, so that steps are judged on the linear predictor's scale.
    """
    with np.errstate(all="ignore"):
        coefficients, current = start, objective(start)
        if not start.size:
            return coefficients, current, True
        for _ in range(most_steps):
            scaled = current.information / np.outer(spread, spread)
            if not np.isfinite(scaled).all():
                break
            step, _, rank, _ = np.linalg.lstsq(scaled, current.score / spread, rcond=1e-11)
            length = np.abs(step).max()
            if length < _SMALL_STEP:
                has_information = np.diag(scaled).min() > 1e-9
                return coefficients, current, bool(rank == start.size and has_information)
            step *= min(1, _LONGEST_STEP / length) / spread
            for _ in range(_MOST_HALVINGS):
                trial = objective(coefficients + step)
                is_finite = np.isfinite(trial.value) and np.isfinite(trial.information).all()
                if is_finite and trial.value >= current.value - 1e-12 * abs(current.value):
                    break
                step /= 2
            else:
                break
            coefficients, current = coefficients + step, trial
    return coefficients, current, False


def independent_columns(cross_products: np.ndarray) -> np.ndarray:
    """Which columns are not zero or a combination of earlier ones, given their cross-products."""
    left = cross_products.copy()
    kept = np.zeros(len(left), dtype=bool)
    for column in range(len(left)):
        if left[column, column] > 1e-10 * cross_products[column, column]:
            kept[column] = True
            left -= np.outer(left[column], left[column]) / left[column, column]
    return kept


class SumOverRows(Objective):
    """An objective of a linear predictor. `x` is terms by rows.

    `parts` are each row's share of it, that share's slope in the linear predictor, and its curvature.
    """

    def __init__(self, parts: tuple[np.ndarray, ...], x: np.ndarray, weight: np.ndarray) -> None:
        value, self.slope, curvature = parts
        super().__init__(float(weight @ value), x @ (weight * self.slope), (x * (weight * curvature)) @ x.T)


def logistic_parts(log_odds: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For `SumOverRows`: the log likelihood of true or false outcomes."""
    sign = np.where(outcome, 1.0, -1.0)
    odds_against = np.exp(np.minimum(-sign * log_odds, 700))
    chance_against = odds_against / (1 + odds_against)
    return -np.log1p(odds_against), sign * chance_against, chance_against / (1 + odds_against)
