"""Decide which counts can be shown together without giving a small one away.

People whom no count tells apart form a class, and a set of people is an integer with one bit for each
class. Adding and subtracting counts is then exclusive-or, so Gaussian elimination finds all that follows
from the counts shown so far. A count is refused if a secret would follow from it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import chain

import numpy as np
import pandas as pd

Who = int
"""A set of people, in the bits of one ledger."""
_Changed = dict[int, tuple[Who, int]]
"""Sets and their folds, by leading bit."""

# Bounds the search for unlisted secrets. It binds only where there are hundreds of tiny classes.
_MOST_SUMS = 2000


def _bits(flags: np.ndarray) -> Who:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _folded(who: Who) -> int:
    """A set's bits added up in 64 places. The fold of a sum is the sum of the folds, and has no more bits."""
    return int(np.bitwise_xor.reduce(np.frombuffer(who.to_bytes((who.bit_length() + 63) // 64 * 8, "little"), "<u8")))


class Ledger:
    def __init__(self, codes: Mapping[str, np.ndarray], min_cell: int, parent: "Ledger | None" = None) -> None:
        """`codes` hold a small whole number for each record. All that `parent` has shown stays known."""
        self.min_cell = min_cell
        classes = _classes([*([parent._class_of] if parent else []), *codes.values()])
        sizes = np.bincount(classes)
        # The largest classes get the highest bits. Elimination clears those first, and leaves small sets bare.
        by_size = np.argsort(sizes, kind="stable")
        self._class_of: np.ndarray = np.argsort(by_size).astype(np.int32)[classes]
        example = np.empty(len(sizes), dtype=np.int64)
        example[self._class_of] = np.arange(len(classes))
        self._codes: dict[str, np.ndarray] = {name: values[example] for name, values in codes.items()}
        self._digits = [_bits(sizes[by_size] >> digit & 1) for digit in range(int(sizes.max()).bit_length())]
        self._small_classes = int((sizes < min_cell).sum())
        self._selected: dict[tuple[str, tuple[int, ...]], Who] = {}
        self.everyone: Who = (1 << len(sizes)) - 1
        # Both are kept reduced, under their highest bit.
        self._shown: dict[int, Who] = {}
        self._secrets: dict[int, set[Who]] = defaultdict(set)
        self._leading_bits = 0
        # For each shown set that has small classes alone, its `_folded` bits.
        self._folds: dict[int, int] = {}
        if parent:
            self._inherit(parent, parent._class_of[example].astype(np.intp))

    def _inherit(self, parent: "Ledger", parent_class: np.ndarray) -> None:
        def own(who: Who) -> Who:
            packed = np.frombuffer(who.to_bytes(parent.everyone.bit_length() // 8 + 1, "little"), np.uint8)
            return _bits(np.unpackbits(packed, bitorder="little").view(bool).take(parent_class))

        self._codes = {name: values[parent_class] for name, values in parent._codes.items()} | self._codes
        for who in parent._shown.values():
            new = self._reduced(own(who))
            self._record(new, self._changed_by(new))
        self.keep_secret(own(who) for secrets in parent._secrets.values() for who in secrets)

    def divided(self, codes: Mapping[str, np.ndarray]) -> "Ledger":
        """A ledger that goes on from this one, and tells more people apart."""
        return Ledger(codes, self.min_cell, self)

    def branch(self) -> "Ledger":
        """A ledger that goes on from this one without adding to it."""
        other = copy(self)
        other._shown, other._folds = dict(self._shown), dict(self._folds)
        other._secrets = defaultdict(set, {bit: set(secrets) for bit, secrets in self._secrets.items()})
        return other

    def who(self, where: Mapping[str, Iterable[int]]) -> Who:
        """Those who have one of the given codes for every name."""
        people = self.everyone
        for name, codes in where.items():
            if (key := (name, tuple(codes))) not in self._selected:
                self._selected[key] = _bits(np.isin(self._codes[name], key[1], kind="sort"))
            people &= self._selected[key]
        return people

    def count(self, who: Who) -> int:
        return sum([(who & classes).bit_count() << digit for digit, classes in enumerate(self._digits)])

    def is_small(self, who: Who) -> bool:
        could_be = 0 < who.bit_length() <= self._small_classes and who.bit_count() < self.min_cell
        return could_be and self.count(who) < self.min_cell

    def protect(self, sets: Iterable[Who]) -> None:
        """Make secrets of those that are small. Call it before showing anything that bears on them."""
        self.keep_secret(filter(self.is_small, sets))

    def keep_secret(self, sets: Iterable[Who]) -> None:
        for who in set(sets):
            if unknown := self._reduced(who):
                self._secrets[unknown.bit_length()].add(unknown)

    def knows(self, who: Who) -> bool:
        return self.min_cell == 1 or not self._reduced(who)

    def show(self, who: Who) -> bool:
        """Whether this count may be shown. If so, it is known from now on."""
        if self.is_small(who):
            return False
        if self.min_cell == 1 or not (new := self._reduced(who)):
            return True
        left = [self._reduced(secret ^ new) for secret in self._secrets.get(new.bit_length(), ())]
        if not all(left):
            return False
        changed = self._changed_by(new)
        if changed and (unlisted := self._small_sum_with(changed)):
            self.keep_secret([unlisted])
            return False
        self._record(new, changed)
        self._secrets.pop(new.bit_length(), None)
        for unknown in left:
            self._secrets[unknown.bit_length()].add(unknown)
        return True

    def tally(self, splits: Sequence[tuple[Who, Sequence[Who]]]) -> list[list[tuple[int, bool]]]:
        """For each whole, the count of each part and whether it is shown. Earlier wholes come first."""
        self.protect(who for whole, parts in splits for part in parts for who in (part, whole ^ part))
        tallies = []
        for whole, parts in splits:
            counts, is_known = list(map(self.count, parts)), self.knows(whole)
            # The largest part is the one to give way, since its share loses least by rounding.
            shown = {at: is_known and self.show(parts[at]) for at in sorted(range(len(parts)), key=counts.__getitem__)}
            # Even a zero says something of each person in a small whole.
            shows_zeros = not self.is_small(whole)
            tallies.append([(count, shown[at] if count else shows_zeros) for at, count in enumerate(counts)])
        return tallies

    def _reduced(self, who: Who) -> Who:
        """What is left of a set once all that is known has been taken out."""
        while known := who & self._leading_bits:
            who ^= self._shown[known.bit_length()]
        return who

    def _record(self, new: Who, changed: _Changed) -> None:
        self._shown[new.bit_length()] = new
        self._leading_bits |= 1 << new.bit_length() - 1
        for bit, (who, fold) in changed.items():
            self._shown[bit], self._folds[bit] = who, fold

    def _changed_by(self, new: Who) -> _Changed:
        """If the new set has small classes alone: the others like it that it would reduce further, and itself."""
        if (top := new.bit_length()) > self._small_classes:
            return {}
        leading, own_fold, shown = 1 << top - 1, _folded(new), self._shown
        holding = [bit for bit in self._folds if bit > top and shown[bit] & leading]
        return {bit: (shown[bit] ^ new, self._folds[bit] ^ own_fold) for bit in holding} | {top: (new, own_fold)}

    def _small_sum_with(self, changed: _Changed) -> Who:
        """A secret that nobody listed, such as two small groups together, which the changed sets would reveal.

        It would be a sum of reduced sets, one for each leading bit in it. Sums of one and of two are tried.
        """
        sets, folds = zip(*changed.values(), strict=True)
        others = [bit for bit in self._folds if bit not in changed][: _MOST_SUMS // len(changed)]
        # Each bit is at least one person, so the folds rule out most sums.
        other_folds = np.array([self._folds[bit] for bit in others], np.uint64)
        could_be = np.bitwise_count(other_folds[:, None] ^ np.array(folds, np.uint64)) < self.min_cell
        sums = (self._shown[others[other]] ^ sets[own] for other, own in np.argwhere(could_be).tolist())
        return next(filter(self.is_small, chain(sets, sums)), 0)


def _classes(codes: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each combination of codes that occurs."""
    combined, size = np.zeros(len(codes[0]), dtype=np.int64), 1
    for values in codes:
        levels = int(values.max()) + 1
        if size * levels >= 2**62:
            combined, distinct = pd.factorize(combined)
            size = len(distinct)
        combined, size = combined * levels + values, size * levels
    return pd.factorize(combined)[0]
