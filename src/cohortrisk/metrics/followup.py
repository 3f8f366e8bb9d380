"""Records' outcomes up to the horizon, and a block of reweightings of them.

Kernels loop over records outside and over a block's columns inside, where the loop vectorises.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.metrics.compiled import aligned_zeros, backwards, kernel
from cohortrisk.metrics.states import (
    CENSORED,
    COMPETING,
    EVENT,
    EVENT_FREE,
    cut_at_horizon,
    reaches_horizon,
    time_order,
)
from cohortrisk.metrics.weights import are_whole, in_common_unit

NO_EVENTS = "no events by the horizon"
NOT_FOLLOWED = "nobody was followed to the horizon"

Result = TypeVar("Result")


class Memo:
    """Lets several metrics share one computation."""

    def once(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(self, *arguments)`, worked out on the first call only."""
        results, key = vars(self).setdefault("_results", {}), (function, *arguments)
        if key not in results:
            results[key] = function(self, *arguments)
        return results[key]


class NotEstimable(Exception):
    """The data cannot give a value; the message is the reason that readers see."""


class Followup(Memo):
    """Records from `cut_at_horizon` in `time_order`, with weights from `in_common_unit`.

    With `strata` (int32), censoring is weighted within each. Whatever reads outcomes then works on `completed`.
    """

    def __init__(
        self,
        time: np.ndarray,
        state: np.ndarray,
        weight: np.ndarray,
        horizon: float,
        strata: np.ndarray | None = None,
        *,
        rescale: bool = True,
    ) -> None:
        self.time, self.state, self.horizon, self.strata = time, state, horizon, strata
        self.weight = weight / weight[weight > 0].mean() if rescale and not are_whole(weight) else weight
        self.size = time.size
        self.is_event = state == EVENT
        self.events = int(self.is_event.sum())
        counted = weight > 0
        present = np.bincount(state[counted], minlength=4) > 0
        self.has_events, self.has_competing = bool(present[EVENT]), bool(present[COMPETING])
        self.has_nonevents = bool(present[COMPETING] or present[EVENT_FREE])
        self.reaches_horizon = reaches_horizon(time[counted], state[counted], horizon)
        self.why_not_reached = NOT_FOLLOWED

    @classmethod
    def sort(
        cls, time: ArrayLike, status: ArrayLike, horizon: float, weight: ArrayLike | None = None
    ) -> tuple["Followup", np.ndarray]:
        """Follow-up from rows in any order, and the order to put their other columns in."""
        time, state = cut_at_horizon(time, status, horizon)
        order = time_order(time, state)
        weight = np.ones(time.size) if weight is None else in_common_unit(weight)
        return cls(time[order], state[order], weight[order], horizon), order

    @cached_property
    def run(self) -> np.ndarray:
        """Numbers the runs of records with no censoring between them, which share a censoring weight."""
        is_censored = self.state == CENSORED
        return np.cumsum(np.append(False, is_censored[:-1] & ~is_censored[1:]), dtype=np.int32)

    @cached_property
    def event_times_passed(self) -> np.ndarray:
        """For each record, how many distinct event times it is known to have outlasted."""
        passed = np.searchsorted(np.unique(self.time[self.is_event]), self.time, "right")
        return (passed - self.is_event).astype(np.int32)

    @cached_property
    def complete_weight(self) -> np.ndarray:
        """Weights divided by the chance of staying uncensored; zero for the censored."""
        if self.strata is None:
            return self.weight * self.as_observed().uncensoring[self.run, 0] * (self.state != CENSORED)
        weight = np.zeros(self.size)
        weight[self.kept] = self.completed.weight
        return weight

    @cached_property
    def kept(self) -> np.ndarray | slice:
        """The records of `completed`."""
        return slice(None) if self.strata is None else np.flatnonzero(self.state != CENSORED)

    @cached_property
    def stands_for(self) -> np.ndarray:
        """For each of `kept`, one over its stratum's chance of staying uncensored for as long as it did."""
        factors, ones = np.empty((len(self.weight[self.kept]), 1)), np.ones((self.size, 1), dtype=np.uint8)
        _uncensor_strata(self.state, self.strata, self.weight, ones, np.ones(len(factors)), factors)
        return factors[:, 0]

    @property
    def completed(self) -> "Followup":
        """With strata, the records whose outcome is known, weighted to stand for all. Else these, unchanged."""
        return self if self.strata is None else self.once(_completed)

    def require_horizon(self) -> None:
        if not self.reaches_horizon:
            raise NotEstimable(self.why_not_reached)

    def require_both_outcomes(self) -> None:
        self.require_horizon()
        if not self.has_events:
            raise NotEstimable(NO_EVENTS)
        if not self.has_nonevents:
            raise NotEstimable("nobody is known to be free of the event at the horizon")

    def as_observed(self) -> "Block":
        return Block(self, np.ones((self.size, 1), dtype=np.uint8))


def _completed(followup: Followup) -> Followup:
    kept = followup.kept
    weight = followup.weight[kept] * followup.stands_for
    return Followup(followup.time[kept], followup.state[kept], weight, followup.horizon, rescale=False)


class Block(Memo):
    """Several reweightings: record i weighs `weight[i] * counts[i, column]` in each column.

    `counts` may hold any numbers that are not negative. `weight` is the follow-up's unless given.
    """

    def __init__(self, followup: Followup, counts: np.ndarray, weight: np.ndarray | None = None) -> None:
        self.followup, self.counts = followup, np.ascontiguousarray(counts)
        self.weight = followup.weight if weight is None else weight

    @property
    def completed(self) -> "Block":
        """The same reweightings of the follow-up's `completed`, with censoring estimated afresh in each."""
        return self if self.followup.strata is None else self.once(_completed_block)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The weighted sum of each column of `values` (one row of the result each)."""
        return _sums(_as_columns(values), self.weight, self.counts)

    def sums_by(self, group: np.ndarray, groups: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's total weight, and its weighted sum of `values`."""
        return _sums_by(group, groups, values, self.weight, self.counts)

    def complete_sums(self, values: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Like `sums`, with censored records replaced by weighting the others. Call it on `completed`."""
        state, run = self.followup.state[rows], self.followup.run[rows]
        values = _as_columns(values[rows])
        return _complete_sums(values, state, run, self.uncensoring, self.weight[rows], self.counts[rows])

    @cached_property
    def _censoring(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _censoring(self.followup.state, self.followup.run, self.weight, self.counts)

    @property
    def uncensoring(self) -> np.ndarray:
        """1 / G(t-) for each run of records, where G is the Kaplan-Meier estimate of censoring."""
        return self._censoring[0]

    @property
    def total(self) -> np.ndarray:
        return self._censoring[1] if self.followup.strata is None else self.once(_total)

    @property
    def observed(self) -> np.ndarray:
        """The Aalen-Johansen risk at the horizon."""
        return self.completed._censoring[2]


def _total(block: Block) -> np.ndarray:
    return block.sums(np.ones(block.followup.size))[0]


def _completed_block(block: Block) -> Block:
    followup = block.followup
    # Single precision halves the memory to read. It holds only each replicate's ratio to the observed weight.
    counts = np.empty((followup.stands_for.size, block.counts.shape[1]), np.result_type(block.counts, np.float32))
    _uncensor_strata(followup.state, followup.strata, block.weight, block.counts, followup.stands_for, counts)
    return Block(followup.completed, counts, block.weight[followup.kept] * followup.stands_for)


def _as_columns(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values[:, None] if values.ndim == 1 else values, dtype=float)


@kernel
def _censoring(
    state: np.ndarray, run: np.ndarray, weight: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size, width = counts.shape
    uncensoring = aligned_zeros((run[-1] + 1, width))
    at_risk, lost, observed = aligned_zeros((width,)), aligned_zeros((width,)), aligned_zeros((width,))
    # Going back in time only adds to those at risk, so an empty set weighs exactly zero.
    for row in backwards(size):
        unit = weight[row]
        if state[row] == CENSORED:
            for column in range(width):
                lost[column] += unit * counts[row, column]
        elif state[row] == EVENT_FREE:
            for column in range(width):
                at_risk[column] += unit * counts[row, column]
        else:
            outcome = 1.0 if state[row] == EVENT else 0.0
            for column in range(width):
                added = unit * counts[row, column]
                at_risk[column] += added
                observed[column] += (outcome - observed[column]) * (added / (at_risk[column] + 1e-300))
        ends_censorings = state[row] == CENSORED and (row == 0 or state[row - 1] != CENSORED)
        if ends_censorings:
            following = run[row] + 1
            for column in range(width):
                before = at_risk[column] + lost[column]
                if following <= run[-1]:
                    uncensoring[following, column] = before / at_risk[column] if at_risk[column] > 0 else 0.0
                at_risk[column], lost[column] = before, 0.0
    for column in range(width):
        uncensoring[0, column] = 1.0
    for index in range(1, run[-1] + 1):
        for column in range(width):
            uncensoring[index, column] *= uncensoring[index - 1, column]
    return uncensoring, at_risk, observed


@kernel
def _uncensor_strata(
    state: np.ndarray, strata: np.ndarray, weight: np.ndarray, counts: np.ndarray, unit: np.ndarray, found: np.ndarray
) -> None:
    """Fill `found` with each uncensored record's count over its stratum's Kaplan-Meier G(t-), in its `unit`."""
    size, width = counts.shape
    at_risk, factor = aligned_zeros((strata.max() + 1, width)), aligned_zeros((strata.max() + 1, width))
    for row in range(size):
        own, record_weight = at_risk[strata[row]], weight[row]
        for column in range(width):
            own[column] += record_weight * counts[row, column]
    # What subtraction leaves of an emptied stratum is rounding error, far below this.
    empty = at_risk * 1e-11
    factor += 1.0
    place = 0
    for row in range(size):
        own, own_factor, record_weight = at_risk[strata[row]], factor[strata[row]], weight[row]
        if state[row] == CENSORED:
            least = empty[strata[row]]
            for column in range(width):
                left = own[column] - record_weight * counts[row, column]
                own_factor[column] *= own[column] / left if left > least[column] else 1.0
                own[column] = left
        else:
            scale, into = 1 / unit[place], found[place]
            for column in range(width):
                own[column] -= record_weight * counts[row, column]
                into[column] = counts[row, column] * own_factor[column] * scale
            place += 1


@kernel
def _sums(values: np.ndarray, weight: np.ndarray, counts: np.ndarray) -> np.ndarray:
    size, width = counts.shape
    sums = aligned_zeros((values.shape[1], width))
    for row in range(size):
        for index in range(values.shape[1]):
            value = weight[row] * values[row, index]
            for column in range(width):
                sums[index, column] += value * counts[row, column]
    return sums


@kernel
def _sums_by(
    group: np.ndarray, groups: int, values: np.ndarray, weight: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size, width = counts.shape
    totals, sums = aligned_zeros((groups, width)), aligned_zeros((groups, width))
    for row in range(size):
        index, unit, value = group[row], weight[row], values[row]
        for column in range(width):
            added = unit * counts[row, column]
            totals[index, column] += added
            sums[index, column] += added * value
    return totals, sums


@kernel
def _complete_sums(
    values: np.ndarray,
    state: np.ndarray,
    run: np.ndarray,
    uncensoring: np.ndarray,
    weight: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    size, width = counts.shape
    sums = aligned_zeros((values.shape[1], width))
    for row in range(size):
        if state[row] != CENSORED:
            own_run = run[row]
            for index in range(values.shape[1]):
                value = weight[row] * values[row, index]
                for column in range(width if value else 0):
                    sums[index, column] += value * counts[row, column] * uncensoring[own_run, column]
    return sums
