"""Variables that follow from others: sums, ratios, copies and categories of a number.

Drawn by themselves they would contradict their parts, and a chain of equations would never leave its start. Arrays are
by variable and row, with NaN for what is missing and numbers for a category's levels.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from cohortrisk.models.fitting.cut_points import rounded
from cohortrisk.models.task import SMALLEST_GROUP

_ROUNDING = 0.03
"""Of a variable's standard deviation. A cholesterol ratio to one decimal is off by 0.025."""
_DIGITS = 12
_ROWS_TO_SEARCH, _ROWS_TO_SCREEN = 2000, 200


@dataclass(frozen=True)
class Combination:
    """The members times the weights add up to the constant. The last member is the one that was found to follow."""

    members: np.ndarray
    weights: np.ndarray
    constant: float


def combinations(x: np.ndarray, tolerance: float) -> Iterator[Combination]:
    """Each variable that is linear in earlier ones, to within this share of its spread, wherever all are known."""
    is_known = ~np.isnan(x)
    searched = np.argsort(-is_known.sum(axis=1), kind="stable")
    # Rarely measured variables are left out, until enough rows have all the others.
    complete = np.logical_and.accumulate(is_known[searched]).sum(axis=1)
    searched = np.sort(searched[complete > np.arange(len(x)) + SMALLEST_GROUP])
    rows = np.flatnonzero(is_known[searched].all(axis=0))
    sample = x[:, rows[:: 1 + len(rows) // (_ROWS_TO_SEARCH + len(x))]]
    searched = searched[np.ptp(sample[searched], axis=1) > 0] if len(searched) else searched
    if len(searched) < 2:
        return
    scaled = (sample[searched] - sample[searched].mean(axis=1)[:, None]) / sample[searched].std(axis=1)[:, None]
    left_over = np.abs(np.diag(np.linalg.qr(scaled.T, mode="r"))) / np.sqrt(scaled.shape[1])
    for place in np.flatnonzero(left_over < tolerance):
        earlier = np.flatnonzero(left_over[:place] >= tolerance)
        slopes = np.linalg.lstsq(scaled[earlier].T, scaled[place])[0]
        members = np.take(searched, [*earlier[np.abs(slopes) > 2 * left_over[place] + 1e-7], place])
        *parts, whole = known = x[members][:, is_known[members].all(axis=0)]
        if parts and _varies(whole):
            centred = known - known.mean(axis=1)[:, None]
            weights = np.append(np.linalg.lstsq(centred[:-1].T, centred[-1])[0], -1)
            if (weights @ centred).std() < tolerance * whole.std():
                yield Combination(members, weights, (weights @ known).mean())


def _varies(values: np.ndarray) -> bool:
    """In enough rows that it does not follow another variable by chance."""
    return len(values) - np.unique(values, return_counts=True)[1].max(initial=0) >= SMALLEST_GROUP


@dataclass(frozen=True)
class Sum(Combination):
    """Of variables or, for a ratio or product, of their logarithms. Any one member follows from the rest."""

    of_logs: bool

    def fill(self, values: np.ndarray) -> None:
        members, weights = self.members, self.weights
        own = np.log(np.where(values[members] > 0, values[members], np.nan)) if self.of_logs else values[members]
        at = np.flatnonzero((np.isnan(own).sum(axis=0) == 1) & np.isnan(values[members]).any(axis=0))
        lacking = np.isnan(own[:, at]).argmax(axis=0)
        found = (self.constant - weights @ np.nan_to_num(own[:, at])) / weights[lacking]
        found = np.exp(found) if self.of_logs else found
        # Rounding errors would put a value of exactly 30 on either side of a cut point.
        values[members[lacking], at] = rounded(found, np.abs(found).max(initial=0) or 1, _DIGITS)


@dataclass(frozen=True)
class Lookup:
    """The target has one value for each of the source's, as a category has for the number that it was cut from."""

    source: int
    target: int
    levels: np.ndarray
    results: np.ndarray

    def fill(self, values: np.ndarray) -> None:
        at = np.flatnonzero(np.isnan(values[self.target]) & ~np.isnan(values[self.source]))
        nearest = np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, values[self.source, at])
        values[self.target, at] = self.results[nearest]

    def agreeing(self, drawn: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Draws of the source, kept within the range that a known target allows."""
        results, first = np.unique(self.results, return_index=True)
        last = len(self.results) - 1 - np.unique(self.results[::-1], return_index=True)[1]
        place = np.searchsorted(results[:-1], values[self.target])
        inside = np.clip(drawn, self.levels[first[place]], self.levels[last[place]])
        return np.where(results[place] == values[self.target], inside, drawn)


def _follows(source: np.ndarray, target: np.ndarray, source_is_number: bool, target_is_number: bool) -> bool:
    """Any variable is a function of a number that never repeats, so it must be monotone or in unbroken runs."""
    order = np.argsort(source)
    order = order[~np.isnan(source + target)[order]]
    steps, changes = np.diff(source[order]), np.diff(target[order])
    if changes[steps == 0].any():
        return False
    if not source_is_number:
        return bool(2 * np.count_nonzero(steps) <= len(order))
    if target_is_number:
        return bool((changes >= 0).all() or (changes <= 0).all())
    return bool(np.count_nonzero(changes) < len(np.unique(target[order])))


def _lookups(values: np.ndarray, is_number: np.ndarray, pairs: Iterable[tuple[int, int]]) -> Iterator[Lookup]:
    for source, target in pairs:
        x, y, kinds = values[source], values[target], is_number[[source, target]]
        if _follows(x[:_ROWS_TO_SCREEN], y[:_ROWS_TO_SCREEN], *kinds) and _follows(x, y, *kinds):
            both = ~np.isnan(x + y)
            levels, first = np.unique(x[both], return_index=True)
            if _varies(y[both]):
                yield Lookup(source, target, levels, y[both][first])


class Relations:
    """Those that hold in the rows given and bear on a variable that is `lacking`. Only the `free` need be drawn."""

    def __init__(self, values: np.ndarray, is_number: np.ndarray, lacking: np.ndarray) -> None:
        # The variable that is missing most often is the one to follow, so that draws can read the others.
        free = np.argsort(np.isnan(values).sum(axis=1), kind="stable").tolist()
        self.sums, width = list[Sum](), np.zeros(len(values))
        for of_logs in (False, True):
            numbers = np.array([one for one in free if is_number[one]], dtype=int)
            numbers = numbers[~(values[numbers] <= 0).any(axis=1)] if of_logs else numbers
            scaled = np.log(values[numbers]) if of_logs else values[numbers]
            for found in combinations(scaled, _ROUNDING):
                if lacking[members := numbers[found.members]].any():
                    self.sums.append(Sum(members, found.weights, found.constant, of_logs))
                    width[members] = np.abs(found.weights) * np.nanstd(scaled[found.members], axis=1)
                    free.remove(members[-1])
        pairs = (pair for pair in permutations(free, 2) if lacking[list(pair)].any())
        self.lookups = list(_lookups(values, is_number, pairs))
        is_known = ~np.isnan(self.deduced(values))
        for one in self.lookups:
            width[one.target] = np.inf
            # A category that is known where its number is not has something to tell the draws.
            if {one.source, one.target} <= set(free) and not (is_known[one.target] & ~is_known[one.source]).any():
                free.remove(one.target)
        self.free, self._is_number = sorted(free), is_number
        # Where a sum is known and several parts are not, the widest part takes up what the others' draws leave.
        self._order = sorted(self.free, key=lambda one: width[one])
        self._is_never_negative = ~(values < 0).any(axis=1)
        self._is_yes_no = (np.isnan(values) | (values == 0) | (values == 1)).all(axis=1)

    def deduced(self, values: np.ndarray) -> np.ndarray:
        """With every value that follows from those given."""
        relations: list[Sum | Lookup] = [*self.sums, *self.lookups]
        values, missing = values.copy(), -1
        while relations and missing != (missing := np.isnan(values).sum()):
            for relation in relations:
                relation.fill(values)
        return values

    def completed(self, known: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        """From values that were `deduced`, and draws of the free variables."""
        values = known.copy()
        for one in self._order:
            draws = drawn[self.free.index(one)]
            for lookup in (lookup for lookup in self.lookups if lookup.source == one and self._is_number[one]):
                draws = lookup.agreeing(draws, values)
            values[one] = np.where(np.isnan(values[one]), draws, values[one])
            values = self.deduced(values) if self.sums or self.lookups else values
        if self.sums:
            values[self._is_never_negative] = values[self._is_never_negative].clip(min=0)
            values[self._is_yes_no] = values[self._is_yes_no].round().clip(max=1)
        return np.where(np.isnan(known), values, known)
