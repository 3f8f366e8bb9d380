"""Strata of records that are censored alike, so that a Kaplan-Meier curve in each gives sound weights.

A tree splits the records wherever the rate of censoring differs in some part of follow-up. Where nothing differs
there is one stratum, and the weights are the usual ones. This module does not load Numba.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from cohortrisk.metrics.states import CENSORED, EVENT_FREE, losses, nearly_all_ended

LEAST_AT_HORIZON = 10
"""A stratum needs so many records that were followed to the horizon, to stand in for those that it lost."""
_PERIODS, _BINS = 4, 32
_SIGNIFICANCE = 0.05
_BY_CHANCE = 0.001
_DEEPEST = 6
_PAST = 2 * _PERIODS


class Trait(NamedTuple):
    """A variable that censoring may depend on, as whole numbers from 0."""

    codes: np.ndarray
    is_ordered: bool

    @classmethod
    def of_numbers(cls, values: np.ndarray) -> "Trait":
        """Missing values come last."""
        known = values[~np.isnan(values)]
        cuts = np.unique(np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower")) if known.size else known
        return cls(np.where(np.isnan(values), cuts.size + 1, np.searchsorted(cuts, values)).astype(np.uint8), True)


@dataclass(frozen=True)
class Partition:
    leaf: np.ndarray
    """Each record's, numbered from left to right."""
    depths: list[int]
    """How deep in the tree each leaf parts from the next."""

    def strata(self, rows: np.ndarray, state: np.ndarray, weight: np.ndarray) -> np.ndarray | None:
        """For some of the records, with each thin leaf joined to its nearest kin; None if that leaves one."""
        leaf, size = self.leaf[rows], len(self.depths) + 1
        lost, reached = (
            np.bincount(leaf[(state == one) & (weight > 0)], minlength=size) for one in (CENSORED, EVENT_FREE)
        )
        if not lost.any():
            return None
        # Runs of joined leaves, by either end. The deepest partings are undone first.
        first, last, before = list(range(size)), list(range(size)), [0, *reached.cumsum().tolist()]
        is_parted = np.ones(size, dtype=bool)
        for right in (1 + np.argsort(self.depths, kind="stable")[::-1]).tolist():
            start, end = first[right - 1], last[right]
            if min(before[right] - before[start], before[end + 1] - before[right]) < LEAST_AT_HORIZON:
                first[end], last[start], is_parted[right] = start, end, False
        return (is_parted.cumsum(dtype=np.int32) - 1).astype(np.int32)[leaf] if is_parted.sum() > 1 else None


def partition(
    time: np.ndarray,
    state: np.ndarray,
    traits: Sequence[Trait],
    risks: Iterable[np.ndarray],
    rows: np.ndarray,
    least_at_horizon: int = LEAST_AT_HORIZON,
) -> Partition | None:
    """Of these rows; None where their censoring shows no dependence. `time` and `state` are from `cut_at_horizon`."""
    if not (state[rows] == CENSORED).any():
        return None
    binned = [Trait.of_numbers(risk) for risk in risks]
    ranks = sum((one.codes for one in binned), np.zeros(time.size, dtype=np.int32))
    tree = _Tree(_Fates.of(time, state, rows), [*traits, *binned], ranks, least_at_horizon)
    leaves = list(tree.leaves(rows, 0, 0, None))
    leaf = np.zeros(time.size, dtype=np.int16)
    for number, (own, _) in enumerate(leaves):
        leaf[own] = number
    return Partition(leaf, [depth for _, depth in leaves[1:]]) if len(leaves) > 1 else None


def end_before_horizon(time: np.ndarray, state: np.ndarray, groups: Sequence[np.ndarray]) -> list[bool]:
    """For each group's rows, whether censoring left nobody at the horizon, so that no weight can stand in for them.

    A group so small that chance could have emptied it does not count, nor does one in which nearly all had an event.
    """
    lost, reached = (np.array([(state[rows] == kind).sum() for rows in groups]) for kind in (CENSORED, EVENT_FREE))
    chance = (1 - lost / max(lost.sum() + reached.sum(), 1)) ** reached.sum()
    is_emptied = ((chance < _BY_CHANCE) & (reached == 0)).tolist()
    return [
        emptied and not nearly_all_ended(time[rows], state[rows])
        for rows, emptied in zip(groups, is_emptied, strict=True)
    ]


class _Fates(NamedTuple):
    """How each record's follow-up ended. Time is measured in everyone's cumulative hazard of censoring."""

    code: np.ndarray
    """The period in which it ended, plus `_PERIODS` if by censoring, or else `_PAST`."""
    into_period: np.ndarray
    lengths: np.ndarray
    """Of the periods, which share the censorings equally."""

    @classmethod
    def of(cls, time: np.ndarray, state: np.ndarray, rows: np.ndarray) -> "_Fates":
        is_lost = state == CENSORED
        times, lost, later = losses(time[rows], is_lost[rows])
        hazard = np.append(0, np.cumsum(lost / (later + lost)))
        # At a tied time, events come before censorings.
        passed = np.minimum(np.searchsorted(times, time) + is_lost, times.size)
        edges = np.append(0, 1 + np.searchsorted(np.cumsum(lost), lost.sum() * np.arange(1, _PERIODS + 1) / _PERIODS))
        period = np.searchsorted(edges[1:], passed)
        code = np.where(state == EVENT_FREE, _PAST, period + _PERIODS * is_lost).astype(np.int8)
        return cls(code, hazard[passed] - hazard[edges[period]], np.diff(hazard[edges]))

    def life_tables(self, group: np.ndarray) -> np.ndarray:
        """For each group (row): by period those censored, by period the time at risk, and those at the horizon."""
        cell, size = group * (_PAST + 1) + self.code, (group.max() + 1) * (_PAST + 1)
        counts, spent = (np.bincount(cell, one, size).reshape(-1, _PAST + 1) for one in (None, self.into_period))
        ended = counts[:, :_PERIODS] + counts[:, _PERIODS:_PAST]
        stayed = counts.sum(axis=1, keepdims=True) - ended.cumsum(axis=1)
        at_risk = stayed * self.lengths + spent[:, :_PERIODS] + spent[:, _PERIODS:_PAST]
        return np.hstack([counts[:, _PERIODS:_PAST], at_risk, counts[:, _PAST:]])


class _Split(NamedTuple):
    p: float
    gain: float
    trait: Trait
    goes_left: np.ndarray
    """By the trait's code."""


@dataclass
class _Tree:
    fates: _Fates
    traits: list[Trait]
    risk: np.ndarray
    """The sum of the models' ranks."""
    least_at_horizon: int

    def leaves(
        self, rows: np.ndarray, depth: int, parted_at: int, number: Trait | None
    ) -> Iterator[tuple[np.ndarray, int]]:
        """Each leaf's rows, and the depth at which it parts from the one before.

        `number` is one that censoring was found to depend on further up.
        """
        fates = _Fates(self.fates.code[rows], self.fates.into_period[rows], self.fates.lengths)
        traits = self.traits if depth < _DEEPEST else []
        found = [_best_split(trait, rows, fates, self.least_at_horizon) for trait in traits]
        splits = [split for split in found if split and split.p * len(found) < _SIGNIFICANCE]
        if not splits:
            # Steps leave part of a smooth dependence in each leaf. That is harmless once risks there are alike.
            yield from _halves(rows, depth, parted_at, [self.risk, number.codes, self.risk] if number else [])
            return
        splits.sort(key=lambda split: (split.p, -split.gain))
        best = splits[0]
        number = next((one.trait for one in splits if one.trait.is_ordered and one.gain > best.gain / 2), number)
        is_left = best.goes_left[best.trait.codes[rows]]
        yield from self.leaves(rows[is_left], depth + 1, parted_at, number)
        yield from self.leaves(rows[~is_left], depth + 1, depth, number)


def _halves(rows: np.ndarray, depth: int, parted_at: int, keys: list[np.ndarray]) -> Iterator[tuple[np.ndarray, int]]:
    """Halve the rows by each of the keys in turn."""
    if not keys:
        yield rows, parted_at
        return
    is_low = keys[0][rows] <= np.median(keys[0][rows])
    yield from _halves(rows[is_low], depth + 1, parted_at, keys[1:])
    if not is_low.all():
        yield from _halves(rows[~is_low], depth + 1, depth, keys[1:])


def _best_split(trait: Trait, rows: np.ndarray, fates: _Fates, least_at_horizon: int) -> _Split | None:
    """By the likelihood ratio of two life tables against one."""
    table = fates.life_tables(trait.codes[rows].astype(np.int32))
    present = np.flatnonzero(table.any(axis=1))
    if present.size < 2:
        return None
    whole, order = table.sum(axis=0), present
    if not trait.is_ordered:
        lost, at_risk = table[present, :_PERIODS], table[present, _PERIODS:_PAST]
        expected = at_risk @ (lost.sum(axis=0) / np.maximum(at_risk.sum(axis=0), 1e-9))
        order = present[np.argsort(lost.sum(axis=1) / np.maximum(expected, 1e-9), kind="stable")]
    # The candidates: the first few levels against the rest and, without an order, each level against the rest.
    left = np.cumsum(table[order], axis=0)
    left = left if trait.is_ordered else np.vstack([left, table[order]])
    gain = 2 * (_log_likelihood(left) + _log_likelihood(whole - left) - _log_likelihood(whole))
    gain[np.minimum(left[:, _PAST], whole[_PAST] - left[:, _PAST]) < least_at_horizon] = 0
    best, size = int(np.argmax(gain)), order.size
    chosen = order[: best + 1] if best < size else order[best - size]
    if trait.is_ordered:
        p = chdtrc(_PERIODS, max(gain[best], 0)) * (size - 1)
    else:
        p = chdtrc(_PERIODS + size - 2, max(gain[best], 0))
    return _Split(p, gain[best], trait, np.isin(np.arange(len(table)), chosen))


def _log_likelihood(tables: np.ndarray) -> np.ndarray:
    lost, at_risk = tables[..., :_PERIODS], tables[..., _PERIODS:_PAST]
    return xlogy(lost, lost / np.maximum(at_risk, 1e-9)).sum(axis=-1)
