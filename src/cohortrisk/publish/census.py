"""Which of the counts behind the estimates can be shown exactly."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd

from cohortrisk.columns import EVENT, EVERYONE
from cohortrisk.publish.ledger import Ledger, Who
from cohortrisk.publish.people import STATE, TEST_PART, Group, People
from cohortrisk.publish.rounding import Rounder


def scored_by(model: str) -> dict[str, tuple[int, ...]]:
    return {f"_scored:{model}": (1,)}


def asked_of(model: str) -> dict[str, tuple[int, ...]]:
    return {f"_asked:{model}": (1,)}


class Census:
    """Counts are offered to the ledger in order of importance, so the least important ones give way.

    A table's row finds its verdict by its group and its counts, whichever models it is about.
    """

    def __init__(self, people: People, thresholds: list[float], categories: list[float], min_cell: int) -> None:
        self.people, self.min_cell = people, min_cell
        self.categories = sorted(set(categories or thresholds))
        self.cuts = list(dict.fromkeys([*thresholds, *categories]))
        self.rounder = Rounder(min_cell, _private_key(people))
        codes = dict(people.codes)
        for model, scored in people.models.items():
            codes |= {f"_scored:{model}": ~np.isnan(scored.risk), f"_asked:{model}": scored.asked}
        self.ledger = Ledger(codes, min_cell)
        self.groups = {
            (group.population, group.subgroup): group for group in people.by_importance if group.exam == EVERYONE
        }
        self._exact: set[tuple[str, str, int, int]] = set()
        self._sizes: set[tuple[str, str, int]] = set()
        self._exact_cuts: set[tuple[str, str, int, str, float]] = set()
        if min_cell > 1:
            self._decide_groups()
            bands = {f"_band:{model}": self._bands(scored.risk) for model, scored in people.models.items()}
            self.by_risk = self.ledger.divided(bands)
            self._decide_cuts()

    def is_small(self, *counts: pd.Series) -> np.ndarray:
        return np.any([count.between(1, self.min_cell - 1) for count in counts], axis=0)

    def is_withheld(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether a row is about too few people, or too few with or without the event."""
        return self.is_small(rows["events"], rows["n"] - rows["events"])

    def is_exact(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether both `n` and `events` can be shown."""
        return _among(self._exact, rows, "population", "subgroup", "n", "events")

    def has_exact_size(self, rows: pd.DataFrame, column: str = "n") -> np.ndarray:
        return _among(self._sizes, rows, "population", "subgroup", column)

    def has_exact_cut(self, rows: pd.DataFrame, model: str = "model") -> np.ndarray:
        """Whether the events and the others on each side of `threshold` can be shown."""
        return _among(self._exact_cuts, rows, "population", "subgroup", "n", model, "threshold")

    def between(self, model: str, low: float, high: float) -> Who:
        """Those whose risk is from one cut up to another, in the bits of `by_risk`."""
        first, last = self._bands(np.array([low, np.nextafter(high, -np.inf)]))
        return self.by_risk.who({f"_band:{model}": range(first, last + 1)} | scored_by(model))

    def _bands(self, risk: np.ndarray) -> np.ndarray:
        return np.searchsorted(sorted(self.cuts), risk, "right").astype(np.int16)

    def _decide_groups(self) -> None:
        ledger, models = self.ledger, self.people.models
        events = ledger.who({STATE: [EVENT]})
        scored = [ledger.who(scored_by(model)) for model in models]
        others = [ledger.everyone, ledger.who({TEST_PART: [1]}), *(ledger.who(asked_of(model)) for model in models)]
        cells = [
            *self._cells(sorted(scored, key=ledger.count, reverse=True)),
            *self._cells([*(one & other for one, other in combinations(scored, 2)), *others]),
        ]
        differences = self._cells([one ^ other for one, other in combinations({*scored, *others}, 2)])
        ledger.protect(part for _, who in [*cells, *differences] for part in (who, who & events, who & ~events))
        # With its size known, such a group's events would follow closely from its neighbour's risk.
        ledger.keep_secret(
            who
            for group, who in cells
            if ledger.who(group.where) != ledger.everyone and any(map(ledger.is_small, (who & events, who & ~events)))
        )
        for group, who in cells:
            if not ledger.is_small(who & ~events) and ledger.show(who & events) and ledger.show(who & ~events):
                self._exact.add((*group.key, ledger.count(who), ledger.count(who & events)))
        self._sizes = {(*group.key, ledger.count(who)) for group, who in cells if ledger.show(who)}

    def _cells(self, sets: list[Who]) -> Iterator[tuple[Group, Who]]:
        for group, who in product(self.people.by_importance, dict.fromkeys(sets)):
            yield group, self.ledger.who(group.where) & who

    def _decide_cuts(self) -> None:
        ledger, models = self.by_risk, self.people.models
        events = ledger.who({STATE: [EVENT]})
        scored = {model: ledger.who(scored_by(model)) for model in models}
        above = {(model, cut): self.between(model, cut, np.inf) for cut, model in product(self.cuts, models)}
        members = {key: ledger.who(group.where) for key, group in self.groups.items()}
        # Each model among those whom it scored, and then among those on whom it is compared with another.
        among = dict.fromkeys([*scored.items(), *((m, scored[m] & other) for m in models for other in scored.values())])
        splits = [
            (key, model, cut, whole, whole & above[model, cut])
            for cut, (model, covered) in product(self.cuts, among)
            for key, group in members.items()
            if (whole := group & covered)
        ]
        sides = {side for *_, whole, part in splits for side in (part, whole ^ part)}
        # Where one model is another recalibrated, the difference of their counts is a count of people too.
        disagreeing = {
            above[one] ^ above[other]
            for one, other in combinations(above, 2)
            if one[0] == other[0] or one[1] == other[1]
        }
        sides |= {group & who for group, who in product(set(members.values()), disagreeing)}
        ledger.protect(part for side in sides for part in (side, side & events, side & ~events))
        for key, model, cut, whole, part in splits:
            size = ledger.count(whole)
            corners = [side & outcome for side in (part, whole ^ part) for outcome in (events, ~events)]
            is_open = (*key, size, ledger.count(whole & events)) in self._exact
            if is_open and not any(map(ledger.is_small, corners)) and all(map(ledger.show, corners[:2])):
                self._exact_cuts.add((*key, size, model, cut))


def _private_key(people: People) -> list[int]:
    """Numbers that no table shows and every run repeats: the events in each of 37 bands of the first model's risk."""
    risk = next(iter(people.models.values())).risk
    ranks = np.searchsorted(np.sort(risk), risk[people.codes[STATE] == EVENT])
    return np.bincount(ranks * 37 // len(risk), minlength=37).tolist()


def _among(verdicts: set, rows: pd.DataFrame, *names: str) -> np.ndarray:
    keys = zip(*(rows[name].tolist() for name in names), strict=True)
    return np.fromiter(map(verdicts.__contains__, keys), dtype=bool, count=len(rows))
