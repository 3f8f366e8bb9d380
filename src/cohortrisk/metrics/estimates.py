"""Point estimates in one call, from rows in any order. Status is 0 censored, 1 event, 2 competing event."""

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.metrics.concordance import concordances, rank
from cohortrisk.metrics.followup import Followup


def observed_risk(time: ArrayLike, status: ArrayLike, horizon: float, weight: ArrayLike | None = None) -> float:
    """The Aalen-Johansen risk at the horizon; NaN if nobody was followed that far."""
    followup, _ = Followup.sort(time, status, horizon, weight)
    return float(followup.as_observed().observed[0]) if followup.reaches_horizon else np.nan


def uno_c(
    time: ArrayLike, status: ArrayLike, risk: ArrayLike, horizon: float, weight: ArrayLike | None = None
) -> float:
    """NaN if no pair is comparable."""
    return _concordances(time, status, risk, horizon, weight)[0]


def harrell_c(
    time: ArrayLike, status: ArrayLike, risk: ArrayLike, horizon: float, weight: ArrayLike | None = None
) -> float:
    """NaN if no pair is comparable."""
    return _concordances(time, status, risk, horizon, weight)[1]


def _concordances(
    time: ArrayLike, status: ArrayLike, risk: ArrayLike, horizon: float, weight: ArrayLike | None
) -> list[float]:
    followup, order = Followup.sort(time, status, horizon, weight)
    if not followup.has_events:
        return [np.nan] * 3
    return concordances(followup.as_observed(), rank(np.asarray(risk, dtype=float)[order]))[:, 0].tolist()
