"""The last calendar periods, whose outcomes are still coming in. Those that came first would bias every estimate."""

from enum import IntEnum
from statistics import NormalDist

import numpy as np

from cohortrisk.metrics.catalog import FEW_EVENTS

_BEYOND_CHANCE = NormalDist().inv_cdf(1 - 0.001)
_NOTABLE_SHARE, _NOTABLE_PART_OF_EVENTS = 0.05, 0.2
"""More unknown outcomes matter if they are that share of the records, or could hide that part of the events."""
PERIODS_BEFORE = 4
"""The latest periods are compared with so many."""


class OutcomeIs(IntEnum):
    KNOWN = 0
    UNKNOWN = 1
    AWAITED = 2
    """Its period's outcomes are still coming in, so it counts as unknown even if it has come."""


def outcome_states(
    period: np.ndarray, is_unknown: np.ndarray, has_event: np.ndarray, awaited_from: float
) -> np.ndarray:
    """Each record's `OutcomeIs`. `period` counts from 0, with -1 for none. `awaited_from` is a period known to wait."""
    sizes, unknown, events = _by_period(period, np.ones(period.size), is_unknown, has_event & ~is_unknown)
    first = min(awaited_from, _first_with_many_unknown(sizes, unknown, events))
    return np.where(period >= first, OutcomeIs.AWAITED, is_unknown).astype(np.int8)


def first_short_of_events(period: np.ndarray, has_event: np.ndarray, first_open: int | None) -> float:
    """Where a yes or no reads as no until the event is in. These are records with an outcome; infinite if all is well.

    `first_open` is the first period with a record whose horizon may not have passed. If nobody knows that, only
    periods without any event are suspected.
    """
    sizes, events = _by_period(period, np.ones(period.size), has_event)
    first = np.flatnonzero(events).max(initial=0) + 1 if first_open is None else max(first_open, 1)
    earlier = np.flatnonzero(sizes[:first])[-PERIODS_BEFORE:]
    usual = events[earlier].sum(), sizes[earlier].sum()
    is_short = (
        _excess(*usual, events[at:].sum(), sizes[at:].sum()) > _BEYOND_CHANCE for at in range(first, sizes.size)
    )
    return first if any(is_short) else np.inf


def _by_period(period: np.ndarray, *values: np.ndarray) -> list[np.ndarray]:
    return [np.bincount(period + 1, one, period.max(initial=0) + 2)[1:] for one in values]


def _first_with_many_unknown(sizes: np.ndarray, unknown: np.ndarray, events: np.ndarray) -> float:
    first = np.inf
    for at in np.flatnonzero(sizes)[:0:-1]:
        earlier_unknown, earlier = unknown[:at].sum(), sizes[:at].sum()
        if earlier_unknown == earlier:
            break
        rate = events[:at].sum() / (earlier - earlier_unknown)
        notable = min(_NOTABLE_SHARE, _NOTABLE_PART_OF_EVENTS * min(rate, 1 - rate))
        is_notable = unknown[at] / sizes[at] - earlier_unknown / earlier > notable
        if unknown[at] == sizes[at] or (
            is_notable and _excess(unknown[at], sizes[at], earlier_unknown, earlier) > _BEYOND_CHANCE
        ):
            first = at
        elif sizes[at] >= FEW_EVENTS:  # A smaller period cannot show that the one before it is complete.
            break
    return first


def _excess(count: float, size: float, versus_count: float, versus_size: float) -> float:
    """Of one share over another, in standard errors."""
    if not (size and versus_size and 0 < (pooled := (count + versus_count) / (size + versus_size)) < 1):
        return 0
    return (count / size - versus_count / versus_size) / np.sqrt(pooled * (1 - pooled) * (1 / size + 1 / versus_size))
