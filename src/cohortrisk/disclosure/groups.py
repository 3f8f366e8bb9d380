"""Which groups are small (rules 1 and 2), and where a small count could be worked out (rules 3 and 5)."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, permutations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.columns import COHORT, EVERYONE, POPULATION, UNTREATED, WEIGHT
from cohortrisk.disclosure.numbers import ROUNDED_TO, round_count
from cohortrisk.evaluate.people import People
from cohortrisk.files.tables import looked_up
from cohortrisk.groups import subgroup_key
from cohortrisk.groups.levels import crossed
from cohortrisk.target import Horizon

Key = tuple[str, str, str]
"""A population, an exam and a subgroup."""


class Exposure(NamedTuple):
    """On the records behind one row of a table."""

    is_small: bool
    few: int  # The most records that too few people could have. A count up to this may be small.
    size: int
    size_with_event: int
    is_total: bool  # Whether those two are a population's own totals, and stay exact.
    is_guarded: bool  # Whether a small count would follow if those two were known exactly.
    cuts_are_guarded: bool  # The same, for the counts on either side of a threshold.
    is_part_of_withheld: bool = False
    records_per_person: float = 1.0  # What one person weighs in a mean, as a number of average records.
    # Of the smallest group that holds these records and, beside them, a group of a few people. Zero if none does.
    size_around_few: int = 0
    events_around_few: int = 0
    weight_per_person: float = 1.0  # What one person adds to a weighted total.


def _total_fixes_an_exclusion(steps: pd.DataFrame) -> bool:
    """Whether a rounded count in a cohort's flow, less its exact total, leaves the exclusions since next to no room."""
    remaining = steps["remaining"].to_numpy()
    exclusions_since = np.cumsum(np.diff(remaining, append=remaining[-1])[::-1] < 0)[::-1]
    room = round_count(remaining) + ROUNDED_TO // 2 - remaining[-1]
    return bool(((exclusions_since > 0) & (room <= exclusions_since + 1)).any())


class Auditor:
    untreated: "Auditor | None" = None
    """Of the population of that name, which has other records and events."""

    def __init__(
        self, people: People, steps: pd.DataFrame, cuts: Sequence[float], min_cell: int, *, knows_risks: bool = True
    ) -> None:
        """Without `knows_risks`, the risks that were evaluated are not the people's, so any cut may leave a few."""
        self._knows_risks = knows_risks
        cohorts = [name for name, own in steps.groupby("cohort", observed=True) if _total_fixes_an_exclusion(own)]
        after_few = people.records[COHORT].isin(cohorts)
        self._parts_after_few = set(people.records[POPULATION][after_few].unique())
        self.people, self.min_cell, self._main = people, min_cell, people.target.main_horizon
        self._scored = {key: ~np.isnan(one.risk) for key, one in people.predictions.items()}
        edges = np.unique(cuts)
        sides = {key: np.searchsorted(edges, one.risk, "right") for key, one in people.predictions.items()}
        ruled = {key: one.by_rule for key, one in people.predictions.items() if one.by_rule is not None}
        sides |= {key: 2 * sides[key] + is_flagged for key, is_flagged in ruled.items()}
        outcome = crossed(
            np.sum(list(people.has_event.values()), axis=0), people.is_awaited, *people.is_assessed.values()
        )
        groups = [crossed(0 * outcome, *(people.coded[name].codes for name in names)) for names in people.subgroupings]
        part, scored_by = people.records[POPULATION].cat, crossed(*self._scored.values())
        # Records that no table tells apart are kept as one, with their number.
        alike = crossed(part.codes.to_numpy(), outcome, scored_by, *groups, *sides.values())
        example = np.unique(alike, return_index=True)[1]
        self._sizes = np.bincount(alike, people.was_asked)
        self._part = part.categories.to_numpy()[part.codes.to_numpy()[example]]
        self._outcome, self._scored_by = outcome[example], scored_by[example]
        self._groups = [codes[example] for codes in groups]
        self._sides = {
            key: codes[example].astype(np.int16) for key, codes in sides.items() if edges.size or key in ruled
        }
        for name in (
            "_counted",
            "_has_exact_totals",
            "_few_follow",
            "_scores_everyone",
            "_around_few",
            "_weight",
            "_mean_weight",
        ):
            setattr(self, name, cache(getattr(self, name)))

    def exposures(self, table: pd.DataFrame, *, is_description: bool = False) -> pd.DataFrame:
        """A `Exposure` for each row. A description is of all eligible records, and other tables of those scored."""
        defaults = {"population": EVERYONE, "exam": EVERYONE, "subgroup": EVERYONE, "model": "", "versus_model": ""}
        keys = pd.DataFrame({name: table.get(name, value) for name, value in defaults.items()}, table.index)
        keys["horizon"] = pd.Series(table.get("horizon"), table.index, float).fillna(self._main or 0)
        distinct = keys.drop_duplicates()
        found = [self._exposure(*key, is_description=is_description) for key in distinct.itertuples(index=False)]
        judged = distinct.join(pd.DataFrame(found, distinct.index, Exposure._fields))
        return looked_up(keys, judged, list(keys.columns))[list(Exposure._fields)]

    def _exposure(self, population: str, exam: str, subgroup: str, *subject: Any, is_description: bool) -> Exposure:
        if self.untreated and population == UNTREATED:
            # Its counts may differ from the main population's by a few people, so none is exact.
            own = self.untreated._exposure(population, exam, subgroup, *subject, is_description=is_description)
            return own._replace(is_total=False, is_guarded=True, cuts_are_guarded=True)
        group, horizon = (population, exam, subgroup), subject[2] or None
        keys = [(model, horizon) for model in subject[:2] if model]
        if group not in self.people.groups:  # A range, whose counts are sums over groups.
            return Exposure(False, self.few_in(population), -1, -1, False, False, False)
        # Who is scored in a period that waits for its outcomes does not follow from the population.
        is_awaited = not self.people.groups[group].has_outcomes
        partial = frozenset(key for key in keys if is_awaited or not self._scores_everyone(population, key))
        counted = self._counted(group, partial, horizon, is_description)
        whole = self._counted((population, EVERYONE, EVERYONE), frozenset(), horizon, False)
        is_total = counted == whole and self._has_exact_totals(population)
        parts = self.people.populations.get(population, [])
        is_guarded = not is_total and any(self._few_follow(part, bool(partial), None) for part in parts)
        at_cuts = any(self._few_follow(part, bool(partial), key) for part in parts for key in self._sides.keys() & keys)
        around = self._around_few(horizon).get(group, (0, 0))
        if subject[1] and partial:  # Each model's own value is for people who may differ from these by a few.
            sizes = (self._counted(group, partial & {key}, horizon, False)[2] for key in keys)
            if any(0 < size - counted[2] <= counted[1] for size in sizes):
                around = counted[2], min(counted[3], counted[2] - counted[3])
        return Exposure(
            *counted,
            is_total,
            is_guarded,
            is_guarded or at_cuts or not self._knows_risks,
            self._is_part_of_withheld(group, horizon, is_description=is_description),
            self._weight(group),
            *around,
            self._weight(group) * self._mean_weight(group),
        )

    def has_rows(self, subgroup: str) -> bool:
        """In any population, at any horizon."""
        groups = [(name, EVERYONE, subgroup) for name in self.people.populations]
        views = product(filter(self.people.groups.__contains__, groups), self.people.target.horizons, (True, False))
        return not all(self._is_part_of_withheld(group, at, is_description=kind) for group, at, kind in views)

    def _is_part_of_withheld(self, group: Key, horizon: Horizon, *, is_description: bool) -> bool:
        """Its very name would tell the sex, site or cohort of the few."""
        population, _, subgroup = group
        for whole in self._wholes(group):
            if whole[0] == population and whole[1:] != (EVERYONE, EVERYONE):
                if self._counted(whole, frozenset(), horizon, is_description)[0]:
                    return True
            elif whole[0] != population and subgroup != EVERYONE and self._has_few_people(whole):
                return True
        return False

    def _wholes(self, group: Key) -> Iterator[Key]:
        """The other groups that hold all of this one."""
        population, exam, _ = group
        levels = self.people.groups[group].levels
        for count in range(len(levels)):
            for names in permutations(levels, count):
                key = population, EVERYONE, subgroup_key({name: levels[name] for name in names})
                yield from [key] if key in self.people.groups else []
        if exam != EVERYONE:
            yield population, EVERYONE, EVERYONE
        own = set(self.people.populations.get(population, []))
        for name, parts in self.people.populations.items():
            if own and own < set(parts) and (name, *group[1:]) in self.people.groups:
                yield name, *group[1:]

    def _has_few_people(self, group: Key) -> bool:
        rows = self.people.groups[group].rows
        return 0 < self.people.records_each(rows[self.people.was_asked[rows]]).size < self.min_cell

    def _around_few(self, horizon: Horizon) -> dict[Key, tuple[int, int]]:
        """For each group beside one of a few people, the records and events of the smallest whole that holds both."""
        groups, wholes_of_few = self.people.groups, set()
        for key in filter(self._has_few_people, groups):
            wholes_of_few |= {(whole, frozenset(groups[key].levels)) for whole in self._wholes(key)}
        found: dict[Key, tuple[int, int]] = {}
        for key in groups if wholes_of_few else ():
            for whole in self._wholes(key):
                is_small, _, size, events = self._counted(whole, frozenset(), horizon, False)
                if (whole, frozenset(groups[key].levels)) in wholes_of_few and size and not is_small:
                    counts = size, min(events, size - events)
                    found[key] = min(found.get(key, counts), counts)
        return found

    def _weight(self, group: Key) -> float:
        """Kish's design effect, over people."""
        rows = self.people.groups[group].rows
        weight = self.people.records[WEIGHT].to_numpy()[rows]
        if not weight.any() or not (self.people.has_repeats or np.ptp(weight)):
            return 1.0
        of_each = pd.Series(weight).groupby(self.people.person[rows]).sum()
        return float((of_each**2).sum() / weight.sum() / weight.mean())

    def _mean_weight(self, group: Key) -> float:
        return float(self.people.records[WEIGHT].to_numpy()[self.people.groups[group].rows].mean())

    def few_in(self, population: str) -> int:
        return self._counted((population, EVERYONE, EVERYONE), frozenset(), self._main, True)[1]

    def _scores_everyone(self, population: str, key: tuple[str, Horizon]) -> bool:
        rows = self.people.groups[population, EVERYONE, EVERYONE].rows
        return bool((self._scored[key][rows] == self.people.was_asked[rows]).all())

    def _counted(
        self, group: tuple[str, str, str], partial: frozenset, horizon: Horizon, is_description: bool
    ) -> tuple[bool, int, int, int]:
        people, rows = self.people, self.people.groups[group].rows
        evaluated = [people.was_asked, people.is_assessed[horizon], *(self._scored[key] for key in partial)]
        for is_kept in [] if is_description else evaluated:
            rows = rows[is_kept[rows]]
        has_event = people.has_event[horizon][rows]
        is_small = any(0 < people.records_each(rows[side]).size < self.min_cell for side in (has_event, ~has_event))
        few = np.sort(people.records_each(rows))[1 - self.min_cell :].sum() if people.has_repeats else 0
        return is_small, max(int(few), self.min_cell - 1), rows.size, int(has_event.sum())

    def _has_exact_totals(self, population: str) -> bool:
        """Rule 3. A pool's parts are among its groups, and so are the events between two horizons."""
        people = self.people
        parts = people.populations.get(population, people.populations[EVERYONE])
        own = (key for key in people.groups if key[:2] == (population, EVERYONE))
        if any(self._counted(key, frozenset(), at, False)[0] for key, at in product(own, people.target.horizons)):
            return False
        return not any(part in self._parts_after_few or self._has_few(part, [self._outcome]) for part in parts)

    def _few_follow(self, part: str, is_partial: bool, model: tuple[str, Horizon] | None) -> bool:
        """Rule 5: whether exact counts of every group, and of each side of a model's cuts, would give a small one."""
        within = [self._outcome, *([self._scored_by] if is_partial else [])]
        own = [self._sides[model]] if model else []
        others = [sides for key, sides in self._sides.items() if model and key != model]
        checks: list[Any] = [([*within, *own, groups], ()) for groups in self._groups]
        checks += [([*within, *own], pair) for pair in combinations(self._groups[1:], 2)]
        checks += [([*within, groups], (*own, other)) for other, groups in product(others, self._groups)]
        return part in self._parts_after_few or any(self._has_few(part, *check) for check in checks)

    def _has_few(self, part: str, divisions: list[np.ndarray], overlapping: tuple[np.ndarray, ...] = ()) -> bool:
        """Whether crossing the divisions leaves a small cell.

        Two `overlapping` ones are never published crossed. Their totals give a cell away only if another is empty.
        """
        kept = np.flatnonzero((self._part == part) & (self._sizes > 0))
        stratum, pair = crossed(*(codes[kept] for codes in divisions)), [codes[kept] for codes in overlapping]
        cell = crossed(stratum, *pair)
        is_small = np.bincount(cell, self._sizes[kept])[cell] <= self.few_in(part)
        if pair and is_small.any():
            distinct = pd.DataFrame(dict(enumerate([*pair, cell]))).groupby(stratum).nunique().to_numpy()
            is_small &= (distinct[:, 0] * distinct[:, 1] > distinct[:, 2])[stratum]
        return bool(is_small.any())
