"""The Aalen-Johansen risk of one set of records. Fits use it too, so this module does not load Numba."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.metrics.states import (
    CENSORED,
    COMPETING,
    EVENT,
    cut_at_horizon,
    losses,
    reaches_horizon,
    snapped,
    time_order,
)


def observed_risk(time: ArrayLike, status: ArrayLike, horizon: float, weight: ArrayLike | None = None) -> float:
    """The risk at the horizon, from rows in any order; NaN if nobody was followed that far."""
    time, state = cut_at_horizon(time, status, horizon)
    weight = np.ones(time.size) if weight is None else np.asarray(weight, dtype=float)
    if not reaches_horizon(time[weight > 0], state[weight > 0], horizon):
        return np.nan
    order = time_order(time, state)
    return influence_on_risk(state[order], weight[order])[0]


def reverse_kaplan_meier(time: ArrayLike, status: ArrayLike, horizons: Sequence[float]) -> tuple[float, np.ndarray]:
    """The median follow-up had nobody had an event (NaN if not reached), and the share lost before each horizon."""
    time, is_censored = snapped(time, *horizons), np.asarray(status) == CENSORED
    times, lost, later = losses(time, is_censored)
    staying = np.cumprod(later / (later + lost))
    median = np.append(times, np.nan)[np.searchsorted(-staying, -0.5 - 1e-12)]
    return float(median), 1 - np.append(1, staying)[np.searchsorted(times, horizons)]


def influence_on_risk(state: np.ndarray, weight: np.ndarray) -> tuple[float, np.ndarray]:
    """The observed risk of records in time order, and its change per unit of each one's weight.

    The weighted sum of squared changes is Greenwood's variance.
    """
    at_risk = np.maximum(weight[::-1].cumsum()[::-1], 1e-300)
    is_event, ends = state == EVENT, (state == EVENT) | (state == COMPETING)
    hazard = ends * weight / at_risk
    survival_before = np.cumprod(np.append(1.0, 1 - hazard[:-1]))
    gained = survival_before * hazard * is_event
    ahead = gained[::-1].cumsum()[::-1]
    ahead_if_spared = np.divide(ahead - gained, 1 - hazard, out=np.zeros(state.size), where=hazard < 1)
    surprise = ends * (survival_before * is_event - ahead_if_spared) / at_risk
    return float(ahead[0]), np.where(weight > 0, surprise - np.cumsum(surprise * hazard), 0.0)
