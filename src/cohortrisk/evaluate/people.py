"""A study's records, what each model did with them, and the groups of them that results speak of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.cohorts.censoring import are_assessed, short_groups
from cohortrisk.cohorts.levels import Coded, split_by
from cohortrisk.columns import EVERYONE, HELD_OUT
from cohortrisk.evaluate.levels import as_levels
from cohortrisk.groups import MOST_DETAILED_GROUPS, breakdowns, subgroup_key
from cohortrisk.metrics.states import EVENT, cut_at_horizon
from cohortrisk.target import Horizon, Target


class Predictions(NamedTuple):
    """One model's at one horizon, for every record."""

    risk: np.ndarray
    was_asked: np.ndarray
    imputed: np.ndarray
    out_of_range: np.ndarray


@dataclass(frozen=True, eq=False)
class Members:
    population: str
    exam: str
    levels: Mapping[str, str]
    rows: np.ndarray
    is_described: bool
    """False for one of very many groups, whose descriptions would bury the results."""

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
        subgroups: Sequence[Sequence[str]],
        variables: Sequence[str],
        *,
        adjusts_censoring: bool = False,
        sites: str | None = None,
        periods: str | None = None,
    ) -> None:
        """`populations` gives the parts of each, and `variables` are the ones to describe."""
        self.records, self.predictions, self.target, self.populations = records, predictions, target, populations
        own = list(dict.fromkeys(map(tuple, [(), *subgroups])))
        self.brief = [names for names in breakdowns([sites, periods], subgroups) if names not in own]
        """The subgroupings that only sites and periods add."""
        self.subgroupings, self._periods = own + self.brief, periods
        subgroups = [*subgroups, *([name] for name in (sites, periods) if name)]
        self.variables = [name for name in dict.fromkeys(variables) if name in records]
        self.was_asked = np.any([one.was_asked for one in predictions.values()], axis=0)
        self.person = records[columns.PERSON].to_numpy()
        self.has_repeats = self.person[-1] + 1 < len(records)

        grouping = {columns.COHORT, columns.EXAM}.union(*subgroups)
        with_few_values = (name for name in [*self.variables, columns.EVENT_TYPE] if _has_levels(records.get(name)))
        self.coded = {name: Coded.of(as_levels(records[name], name)) for name in {*grouping, *with_few_values}}

        status = records[columns.STATUS].to_numpy()
        self.state = {
            horizon: status if horizon is None else cut_at_horizon(records[columns.TIME], status, horizon)[1]
            for horizon in target.horizons
        }
        self.has_event = {horizon: state == EVENT for horizon, state in self.state.items()}

        asked = np.flatnonzero(self.was_asked if adjusts_censoring else [])
        self.is_assessed = {
            horizon: are_assessed(len(records), short_groups(state, asked, self.coded, subgroups))
            for horizon, state in self.state.items()
        }

        members = {name: records[columns.POPULATION].isin(parts).to_numpy() for name, parts in populations.items()}
        if not self.was_asked.all():
            members.setdefault(HELD_OUT, self.was_asked)  # The test part of a random split.
        self.groups = {
            (group.population, group.exam, group.subgroup): group
            for name, is_member in members.items()
            for group in self._groups_in(name, np.flatnonzero(is_member))
        }

    def _groups_in(self, population: str, rows: np.ndarray) -> Iterator[Members]:
        for names in self.subgroupings:
            found = split_by([self.coded[name] for name in names], rows)
            is_few = len(found) <= MOST_DETAILED_GROUPS and (len(names) == 1 or names not in self.brief)
            for levels, own in found.items():
                named = dict(zip(names, levels, strict=True))
                yield Members(population, EVERYONE, named, own, is_few or names == (self._periods,))
        exams = split_by([self.coded[columns.EXAM]], rows)
        if 1 < len(exams) <= MOST_DETAILED_GROUPS and not np.ptp(self.coded[columns.COHORT].codes[rows]):
            for (exam,), own in exams.items():
                yield Members(population, exam, {}, own, is_described=True)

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
