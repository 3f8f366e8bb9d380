"""Who is in each subgroup, and which subgroups are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cohortrisk.cohorts.levels import split_by
from cohortrisk.errors import InputError, suggest
from cohortrisk.evaluate.records import Records
from cohortrisk.groups import MOST_DETAILED_GROUPS, UNKNOWN, subgroup_key, subgrouping_key


@dataclass(frozen=True)
class Subgrouping:
    """One population, divided by some variables."""

    population: str
    variables: tuple[str, ...]
    levels: list[tuple[str, ...]]
    rows: list[np.ndarray]
    references: tuple[str, ...]
    is_brief: bool = False
    """By site or period: its groups get the main metrics alone, and are not compared in pairs."""

    @property
    def name(self) -> str:
        return subgrouping_key(self.variables)

    @property
    def keys(self) -> list[str]:
        return [subgroup_key(dict(zip(self.variables, levels, strict=True))) for levels in self.levels]

    @property
    def is_detailed(self) -> bool:
        return len(self.levels) <= MOST_DETAILED_GROUPS and not self.is_brief

    def gaps(self) -> list[tuple[int, int]]:
        """Each group against the reference group, and against each variable's reference with the rest held."""
        position = {levels: index for index, levels in enumerate(self.levels)}
        gaps = []
        for levels, index in position.items():
            one_changed = [(*levels[:at], level, *levels[at + 1 :]) for at, level in enumerate(self.references)]
            others = dict.fromkeys([*one_changed, self.references])
            gaps += [(index, position[other]) for other in others if other != levels and other in position]
        return gaps


def divide(
    records: Records, subgroups: Sequence[Sequence[str]], reference_groups: Mapping[str, str]
) -> list[Subgrouping]:
    """Every population as a whole and by each list of variables. Empty groups are left out."""
    _check_references(records, reference_groups)
    subgroupings = []
    for population in records.populations:
        members = records.members(population)
        for variables in dict.fromkeys(map(tuple, [(), *subgroups])) if members.size else ():
            groups = split_by([records.labels[variable] for variable in variables], members)
            references = tuple(_reference(records, name, members, reference_groups) for name in variables)
            subgroupings.append(Subgrouping(population, variables, list(groups), list(groups.values()), references))
    return subgroupings


def break_down(records: Records, population: str, subgroupings: Sequence[tuple[str, ...]]) -> list[Subgrouping]:
    """One population by site or period."""
    members, found = records.members(population), []
    for variables in subgroupings if members.size else ():
        groups = split_by([records.labels[variable] for variable in variables], members)
        found.append(Subgrouping(population, variables, list(groups), list(groups.values()), (), is_brief=True))
    return found


def _reference(records: Records, variable: str, members: np.ndarray, named: Mapping[str, str]) -> str:
    """The named level, or else the largest known one, of those that the population has."""
    codes, levels = records.labels[variable]
    is_present = np.bincount(codes[members], minlength=len(levels)) > 0
    sizes = dict(zip(levels, np.bincount(codes, minlength=len(levels)) * is_present, strict=True))
    if variable in named and sizes[named[variable]]:
        return named[variable]
    return max(levels, key=lambda level: 0.5 if level == UNKNOWN else sizes[level])


def _check_references(records: Records, reference_groups: Mapping[str, str]) -> None:
    for variable, level in reference_groups.items():
        if variable in records.labels and level not in (levels := records.labels[variable][1]):
            raise InputError(f"'{variable}' has no level '{level}' to use as reference. {suggest(level, levels)}")
