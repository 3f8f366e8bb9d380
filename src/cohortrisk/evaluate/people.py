"""A study's records, what each model did with them, and the groups of them that results speak of."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.columns import EVERYONE, HELD_OUT, UNTREATED
from cohortrisk.evaluate.awaited import OutcomeIs
from cohortrisk.groups import MOST_DETAILED_GROUPS, subgroup_key
from cohortrisk.groups.axes import Axes
from cohortrisk.groups.levels import Coded, as_levels, split_by
from cohortrisk.groups.membership import Membership, are_assessed
from cohortrisk.metrics.states import EVENT, cut_at_horizon
from cohortrisk.metrics.treatment import censored_at_treatment
from cohortrisk.target import Horizon, Target


class Predictions(NamedTuple):
    """One model's at one horizon, for every record."""

    risk: np.ndarray
    was_asked: np.ndarray
    imputed: np.ndarray
    out_of_range: np.ndarray
    by_rule: np.ndarray | None = None
    """Whom the model's own rule for treatment flags."""


@dataclass(frozen=True, eq=False)
class Members:
    population: str
    exam: str
    levels: Mapping[str, str]
    rows: np.ndarray
    is_described: bool
    """False for one of very many groups, whose descriptions would bury the results."""
    has_outcomes: bool = True

    @property
    def subgroup(self) -> str:
        return subgroup_key(self.levels)


class People:
    def __init__(
        self,
        records: pd.DataFrame,
        predictions: Mapping[tuple[str, Horizon], Predictions],
        target: Target,
        populations: Mapping[str, Sequence[str]],
        axes: Axes,
        variables: Sequence[str],
        *,
        adjusts_censoring: bool = False,
    ) -> None:
        """`populations` gives the parts of each, and `variables` are the ones to describe."""
        self.records, self.predictions, self.target, self.populations = records, predictions, target, populations
        self.axes, self.subgroupings = axes, axes.subgroupings + axes.brief
        self.variables = [name for name in dict.fromkeys(variables) if name in records]
        self.was_asked = np.any([one.was_asked for one in predictions.values()], axis=0)
        outcome_is = np.asarray(records.get(columns.OUTCOME_IS, np.zeros(len(records))))
        self.is_known, self.is_awaited = outcome_is == OutcomeIs.KNOWN, outcome_is == OutcomeIs.AWAITED
        self.has_test_part = not self.was_asked[self.is_known].all()
        self.was_asked &= self.is_known | self.is_awaited
        self.person = records[columns.PERSON].to_numpy()
        self.has_repeats = self.person[-1] + 1 < len(records)

        grouping = {columns.COHORT, columns.EXAM, *axes.variables}
        with_few_values = (name for name in [*self.variables, columns.EVENT_TYPE] if _has_levels(records.get(name)))
        self.coded = {name: Coded.of(as_levels(records[name], name)) for name in {*grouping, *with_few_values}}

        status = records[columns.STATUS].to_numpy()
        self.state = {
            horizon: status if horizon is None else cut_at_horizon(records[columns.TIME], status, horizon)[1]
            for horizon in target.horizons
        }
        self.has_event = {horizon: state == EVENT for horizon, state in self.state.items()}

        self._membership, asked = Membership(self.coded, axes), np.flatnonzero(self.was_asked & self.is_known)
        self.is_assessed = dict.fromkeys(target.horizons, np.ones(len(records), dtype=bool))
        for horizon in target.horizons if adjusts_censoring else ():
            short = self._membership.short_groups(records[columns.TIME].to_numpy(), self.state[horizon], asked)
            self.is_assessed[horizon] = are_assessed(len(records), short)
        members = {name: records[columns.POPULATION].isin(parts).to_numpy() for name, parts in populations.items()}
        if self.has_test_part:
            members.setdefault(HELD_OUT, self.was_asked)  # The test part of a random split.
        self.groups = {
            (group.population, group.exam, group.subgroup): group
            for name, is_member in members.items()
            for group in (
                *self._groups_in(name, np.flatnonzero(is_member & self.is_known)),
                *self._awaited_in(name, np.flatnonzero(is_member & self.is_awaited)),
            )
        }

    def as_if_untreated(self, population: str) -> "People":
        """These people as the population `untreated` counts them, which is a part of this one."""
        time, status, started = (
            self.records[name].to_numpy() for name in (columns.TIME, columns.STATUS, columns.TREATED_AT)
        )
        untreated, asked = copy(self), np.flatnonzero(self.was_asked & self.is_known)
        untreated.was_asked = self.was_asked & ~(started <= 0)
        untreated.is_assessed = {
            at: are_assessed(len(time), self._membership.short_groups(time, state, asked))
            for at, state in self.state.items()
        }
        censored = censored_at_treatment(time, status, started)
        untreated.state = {at: cut_at_horizon(*censored, float(at or 0))[1] for at in self.state}
        untreated.has_event = {at: state == EVENT for at, state in untreated.state.items()}
        untreated.populations = {**self.populations, UNTREATED: self.populations[population]}
        untreated.groups = self.groups | {
            (UNTREATED, *key[1:]): one for key, one in self.groups.items() if key[0] == population
        }
        return untreated

    def _groups_in(self, population: str, rows: np.ndarray) -> Iterator[Members]:
        for names in self.subgroupings:
            subgrouping = self._membership.divided(population, rows, names)
            is_few = len(subgrouping.rows) <= MOST_DETAILED_GROUPS and (len(names) == 1 or not subgrouping.is_brief)
            is_described = is_few or list(names) == self.axes.staggered
            for levels, members in zip(subgrouping.levels, subgrouping.rows, strict=True):
                yield Members(population, EVERYONE, dict(zip(names, levels, strict=True)), members, is_described)
        exams = split_by([self.coded[columns.EXAM]], rows)
        if 1 < len(exams) <= MOST_DETAILED_GROUPS and not np.ptp(self.coded[columns.COHORT].codes[rows]):
            for (exam,), own in exams.items():
                yield Members(population, exam, {}, own, is_described=True)

    def _awaited_in(self, population: str, rows: np.ndarray) -> Iterator[Members]:
        """Records whose outcomes are still coming in are in their periods' groups alone."""
        for group in self._groups_in(population, rows) if rows.size else ():
            if group.levels.keys() & set(self.axes.staggered):
                yield replace(group, has_outcomes=False)

    def records_each(self, rows: np.ndarray) -> np.ndarray:
        """For each person among these rows, how many are theirs. Records are sorted by person."""
        if not self.has_repeats:
            return np.broadcast_to(1, rows.size)
        return np.diff(np.flatnonzero(np.diff(self.person[rows], prepend=-1, append=-1)))


def _has_levels(values: pd.Series | None) -> bool:
    """The mean of a number with two or three values would be a count, so those are levels too."""
    if values is None or not pd.api.types.is_numeric_dtype(values):
        return values is not None
    return values.iloc[:1000].nunique() <= 3 and values.nunique() <= 3
