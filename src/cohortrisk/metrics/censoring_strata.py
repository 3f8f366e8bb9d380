"""Strata of records that are censored alike, so that a Kaplan-Meier curve in each gives sound weights.

A tree splits the records wherever the rate of censoring differs in some part of follow-up. Where nothing differs
there is one stratum, and the weights are the usual ones. This module does not load Numba.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from cohortrisk.metrics.states import CENSORED, EVENT_FREE

LEAST_AT_HORIZON = 10
"""A stratum needs so many records that were followed to the horizon, to stand in for those that it lost."""
_PERIODS, _BINS = 4, 32
_SIGNIFICANCE = 0.05
_INDEPENDENT_CUTS = 5  # Neighbouring cuts of a number are nearly the same test.
_DEEPEST, _RISK_HALVINGS = 6, 2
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
        stratum = np.arange(size, dtype=np.int32)
        for left in np.argsort(self.depths, kind="stable")[::-1]:
            sides = [stratum == stratum[left], stratum == stratum[left + 1]]
            if any(reached[side].sum() < LEAST_AT_HORIZON for side in sides):
                stratum[sides[1]] = stratum[left]
        distinct, numbered = np.unique(stratum, return_inverse=True)
        return numbered.astype(np.int32)[leaf] if distinct.size > 1 else None


def partition(
    time: np.ndarray, state: np.ndarray, traits: Sequence[Trait], risks: Iterable[np.ndarray], rows: np.ndarray
) -> Partition | None:
    """Of these rows; None where their censoring shows no dependence. `time` and `state` are from `cut_at_horizon`."""
    if not (state[rows] == CENSORED).any():
        return None
    binned = [Trait.of_numbers(risk) for risk in risks]
    ranks = np.sum([one.codes for one in binned], axis=0, dtype=np.int32)
    tree = _Tree(_fates(time, state, rows), [*traits, *binned], ranks)
    leaves = list(tree.leaves(rows, 0, 0, follows_risk=False))
    leaf = np.zeros(time.size, dtype=np.int16)
    for number, (own, _) in enumerate(leaves):
        leaf[own] = number
    return Partition(leaf, [depth for _, depth in leaves[1:]]) if len(leaves) > 1 else None


def _fates(time: np.ndarray, state: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The period in which a record ended, plus `_PERIODS` if by censoring. Periods share the censorings equally."""
    edges = np.quantile(time[rows][state[rows] == CENSORED], np.arange(1, _PERIODS) / _PERIODS, method="lower")
    fates = np.searchsorted(edges, time) + _PERIODS * (state == CENSORED)
    return np.where(state == EVENT_FREE, _PAST, fates).astype(np.int8)


class _Split(NamedTuple):
    p: float
    gain: float
    trait: Trait
    goes_left: np.ndarray
    """By the trait's code."""


@dataclass
class _Tree:
    fates: np.ndarray
    traits: list[Trait]
    risk: np.ndarray
    """The sum of the models' ranks."""

    def leaves(
        self, rows: np.ndarray, depth: int, parted_at: int, *, follows_risk: bool
    ) -> Iterator[tuple[np.ndarray, int]]:
        """Each leaf's rows, and the depth at which it parts from the one before."""
        fates = self.fates[rows].astype(np.int32)
        found = [_best_split(trait, rows, fates) for trait in self.traits] if depth < _DEEPEST else []
        splits = [split for split in found if split and split.p * len(found) < _SIGNIFICANCE]
        if not splits:
            yield from self._halves(rows, depth, parted_at, _RISK_HALVINGS if follows_risk else 0)
            return
        best = min(splits, key=lambda split: (split.p, -split.gain))
        # Steps leave part of a smooth dependence in each leaf. That is harmless once risks there are alike.
        follows_risk |= any(split.trait.is_ordered and split.gain > best.gain / 2 for split in splits)
        is_left = best.goes_left[best.trait.codes[rows]]
        yield from self.leaves(rows[is_left], depth + 1, parted_at, follows_risk=follows_risk)
        yield from self.leaves(rows[~is_left], depth + 1, depth, follows_risk=follows_risk)

    def _halves(self, rows: np.ndarray, depth: int, parted_at: int, times: int) -> Iterator[tuple[np.ndarray, int]]:
        is_low = self.risk[rows] <= np.median(self.risk[rows])
        if not times or is_low.all():
            yield rows, parted_at
            return
        yield from self._halves(rows[is_low], depth + 1, parted_at, times - 1)
        yield from self._halves(rows[~is_low], depth + 1, depth, times - 1)


def _best_split(trait: Trait, rows: np.ndarray, fates: np.ndarray) -> _Split | None:
    """By the likelihood ratio of two life tables against one."""
    codes = trait.codes[rows].astype(np.int32)
    table = np.bincount(codes * (_PAST + 1) + fates, minlength=(codes.max() + 1) * (_PAST + 1)).reshape(-1, _PAST + 1)
    present = np.flatnonzero(table.any(axis=1))
    if present.size < 2:
        return None
    whole, order = table.sum(axis=0), present
    if not trait.is_ordered:
        lost, at_risk = _life_table(table[present])
        expected = at_risk @ (lost.sum(axis=0) / np.maximum(at_risk.sum(axis=0), 0.5))
        order = present[np.argsort(lost.sum(axis=1) / np.maximum(expected, 1e-9), kind="stable")]
    # The candidates: the first few levels against the rest and, without an order, each level against the rest.
    left = np.cumsum(table[order], axis=0)
    left = left if trait.is_ordered else np.vstack([left, table[order]])
    gain = 2 * (_log_likelihood(left) + _log_likelihood(whole - left) - _log_likelihood(whole))
    gain[np.minimum(left[:, _PAST], whole[_PAST] - left[:, _PAST]) < LEAST_AT_HORIZON] = 0
    best, size = int(np.argmax(gain)), order.size
    chosen = order[: best + 1] if best < size else order[best - size]
    if trait.is_ordered:
        p = chdtrc(_PERIODS, max(gain[best], 0)) * min(size - 1, _INDEPENDENT_CUTS)
    else:
        p = chdtrc(_PERIODS + size - 2, max(gain[best], 0))
    return _Split(p, gain[best], trait, np.isin(np.arange(len(table)), chosen))


def _life_table(fates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From counts by fate (the last axis), those censored in each period and those who could have been."""
    ended, lost = fates[..., :_PERIODS], fates[..., _PERIODS:_PAST]
    entered = fates[..., _PAST:] + (ended + lost)[..., ::-1].cumsum(axis=-1)[..., ::-1]
    return lost, entered - ended / 2


def _log_likelihood(fates: np.ndarray) -> np.ndarray:
    lost, at_risk = _life_table(fates)
    return (xlogy(lost, lost) + xlogy(at_risk - lost, at_risk - lost) - xlogy(at_risk, at_risk)).sum(axis=-1)
