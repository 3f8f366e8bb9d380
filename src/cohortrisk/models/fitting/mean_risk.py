"""Check an estimator's calibration-in-the-large in its own training rows, since its signature proves nothing."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cohortrisk.metrics.observed import influence_on_risk
from cohortrisk.metrics.states import cut_at_horizon, reaches_horizon, time_order
from cohortrisk.models.fitting.sample import Sample, TimedSample
from cohortrisk.models.task import CannotFit
from cohortrisk.target import Horizon

# `benchmarks/estimator_evidence.py` shows what these refuse, and what they let through.
WIDEST_RATIO, STANDARD_ERRORS = 1.5, 3
_RISK_GROUPS, _MOST_ROWS = 5, 10_000

RiskOf = Callable[[np.ndarray], np.ndarray]
"""From predictors to risks."""


def check_mean_risk(risk_of: RiskOf, training: Sample, horizon: Horizon, seed: int) -> None:
    if len(training) > _MOST_ROWS:
        training = training[np.random.default_rng(seed).choice(len(training), _MOST_ROWS, replace=False)]
    risk = np.clip(risk_of(training.x), 0, 1)
    if np.isnan(risk).any():
        raise CannotFit("it gives no risk for some of its own training rows")
    # Drop-out that follows the risk biases the overall comparison, and overfitting the one within risk groups.
    side = _side(*expected_and_observed(risk, training, horizon, groups=1))
    if side and side == _side(*expected_and_observed(risk, training, horizon, _RISK_GROUPS)):
        raise CannotFit(
            f"its mean risk in its own training rows is far {side} their observed risk "
            "(`check_calibration: false` keeps such a fit)"
        )


def _side(expected: float, observed: float, error: float) -> str | None:
    if not observed:
        return None
    widest = max(WIDEST_RATIO, np.exp(STANDARD_ERRORS * error / observed))
    return "above" if expected > observed * widest else "below" if expected < observed / widest else None


def expected_and_observed(risk: np.ndarray, rows: Sample, horizon: Horizon, groups: int) -> tuple[float, float, float]:
    """Weighted numbers of events, and the observed one's standard error, in the risk groups that reach the horizon."""
    if isinstance(rows, TimedSample) and horizon:
        time, state = cut_at_horizon(rows.time, rows.status, horizon)
        group = np.ceil(groups * pd.Series(risk).rank(pct=True).to_numpy()) if groups > 1 else np.ones(len(rows))
    else:
        horizon, group = 1, np.zeros(len(rows))
        time, state = cut_at_horizon(np.ones(len(rows)), rows.event.astype(int), horizon)
    order, expected, observed, variance = time_order(time, state), 0.0, 0.0, 0.0
    for number in np.unique(group):
        own = order[group[order] == number]
        if reaches_horizon(time[own], state[own], horizon):
            weight = rows.weight[own]
            share, influence = influence_on_risk(state[own], weight)
            expected, observed = expected + weight @ risk[own], observed + weight.sum() * share
            variance += np.sum((weight.sum() * weight * influence) ** 2)
    return expected, observed, variance**0.5
