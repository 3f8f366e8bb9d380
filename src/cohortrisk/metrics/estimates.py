"""Point estimates in one call, from rows in any order. Status is 0 censored, 1 event, 2 competing event."""

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.metrics.concordance import concordances, rank
from cohortrisk.metrics.followup import Followup
from cohortrisk.metrics.observed import observed_risk

__all__ = ["auc", "harrell_c", "observed_risk", "uno_c"]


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


def auc(outcome: ArrayLike, risk: ArrayLike, weight: ArrayLike | None = None) -> float:
    """For a yes/no outcome; NaN unless there are both."""
    return _concordances(np.ones(np.shape(risk)), np.asarray(outcome, dtype=int), risk, 1, weight)[2]


def _concordances(
    time: ArrayLike, status: ArrayLike, risk: ArrayLike, horizon: float, weight: ArrayLike | None
) -> list[float]:
    followup, order = Followup.sort(time, status, horizon, weight)
    if not followup.has_events:
        return [np.nan] * 3
    return concordances(followup.as_observed(), rank(np.asarray(risk, dtype=float)[order]))[:, 0].tolist()
