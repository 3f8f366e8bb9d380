"""A record's state at the horizon. This module does not load Numba, so any stage may read it."""

import numpy as np
from numpy.typing import ArrayLike

CENSORED, EVENT, COMPETING, EVENT_FREE = 0, 1, 2, 3
_LITTLE_LEFT = 0.05


def snapped(time: ArrayLike, *moments: float) -> np.ndarray:
    """A change of unit can leave the last day a rounding error away from the horizon."""
    time = np.asarray(time, dtype=float)
    for moment in filter(np.isfinite, moments):
        time = np.where(np.abs(time - moment) <= 1e-12 * moment, moment, time)
    return time


def cut_at_horizon(time: ArrayLike, status: ArrayLike, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Times of at most the horizon, and each record's state then."""
    time, status = snapped(time, horizon), np.asarray(status)
    is_event_free = (time > horizon) | ((time == horizon) & (status == CENSORED))
    return np.minimum(time, horizon), np.where(is_event_free, EVENT_FREE, status).astype(np.int8)


def time_order(time: np.ndarray, state: np.ndarray, *tie_breakers: np.ndarray) -> np.ndarray:
    """At a tied time, events come first, then competing events, then censorings."""
    return np.lexsort((*tie_breakers[::-1], np.where(state == CENSORED, EVENT_FREE, state), time))


def reaches_horizon(time: np.ndarray, state: np.ndarray, horizon: float) -> bool:
    """Whether the risk then is known: someone was followed that far, nobody was lost, or nearly all had an event."""
    return bool(time.size and (time.max() == horizon or (state != CENSORED).all() or nearly_all_ended(time, state)))


def nearly_all_ended(time: np.ndarray, state: np.ndarray) -> bool:
    """Whether the Kaplan-Meier curve for events of any cause ends so low that little is left to know."""
    has_ended = np.isin(state[time_order(time, state)], (EVENT, COMPETING))
    return bool(np.prod(1 - has_ended / np.arange(time.size, 0, -1)) <= _LITTLE_LEFT)


def losses(time: np.ndarray, is_lost: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times of censoring, how many leave at each, and how many stay. At a tie, events have left first."""
    times, lost = np.unique(time[is_lost], return_counts=True)
    return times, lost, time.size - np.searchsorted(np.sort(time), times, "right")
