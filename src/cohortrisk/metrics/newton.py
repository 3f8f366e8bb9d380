"""Newton's method, for the Cox model and the calibration regressions."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

_MOST_HALVINGS = 30
_SMALL_STEP = 1e-8
_LONGEST_STEP = 5.0


class Objective(Protocol):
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
