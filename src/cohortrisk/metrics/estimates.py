"""Point estimates in one call, from rows in any order. Status is 0 censored, 1 event, 2 competing event."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortrisk.errors import InputError
from cohortrisk.metrics import observed
from cohortrisk.metrics.concordance import concordances, rank
from cohortrisk.metrics.followup import Followup
from cohortrisk.metrics.valid import RULES, checked_numbers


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
    return _concordances(np.ones(np.shape(risk)), outcome, risk, 1, weight)[2]


def observed_risk(time: ArrayLike, status: ArrayLike, horizon: float, weight: ArrayLike | None = None) -> float:
    """NaN if nobody was followed to the horizon."""
    _check(horizon, time=time, status=status, weight=weight)
    return observed.observed_risk(time, status, horizon, weight)


def _concordances(
    time: ArrayLike, status: ArrayLike, risk: ArrayLike, horizon: float, weight: ArrayLike | None
) -> list[float]:
    _check(horizon, time=time, status=status, risk=risk, weight=weight)
    followup, order = Followup.sort(time, np.asarray(status, dtype=int), horizon, weight)
    if not followup.has_events:
        return [np.nan] * 3
    return concordances(followup.as_observed(), rank(np.asarray(risk, dtype=float)[order]))[:, 0].tolist()


def _check(horizon: float, **given: ArrayLike | None) -> None:
    columns = {name: values for name, values in given.items() if values is not None}
    if len({np.shape(values) for values in columns.values()}) > 1 or not np.size(columns["status"]):
        raise InputError(f"Give one value for each record in {', '.join(columns)}.")
    if not horizon > 0:
        raise InputError(f"The horizon must be above zero, not {horizon:g}.")
    for name, values in columns.items():
        checked_numbers(pd.Series(np.ravel(values)), f"`{name}`", RULES[name])
