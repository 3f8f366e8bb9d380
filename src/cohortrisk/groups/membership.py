"""Who is in each group, and which groups can be assessed. Evaluation, description and disclosure all ask here."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.columns import COHORT
from cohortrisk.errors import InputError, suggest
from cohortrisk.groups import MOST_DETAILED_GROUPS, UNKNOWN, subgroup_key, subgrouping_key
from cohortrisk.groups.axes import Axes
from cohortrisk.groups.levels import Coded, split_by
from cohortrisk.metrics.censoring_strata import Trait, end_before_horizon


class ShortGroup(NamedTuple):
    levels: dict[str, str]
    rows: np.ndarray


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
        return [self.key(group) for group in range(len(self.levels))]

    def key(self, group: int) -> str:
        return subgroup_key(dict(zip(self.variables, self.levels[group], strict=True)))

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


@dataclass(frozen=True)
class Membership:
    labels: Mapping[str, Coded]
    """Each record's level of the axes' variables and, if there are cohorts, of `COHORT`."""
    axes: Axes
    reference_groups: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for variable, level in self.reference_groups.items():
            if variable in self.labels and level not in (levels := self.labels[variable].levels):
                raise InputError(f"'{variable}' has no level '{level}' to use as reference. {suggest(level, levels)}")

    def divided(self, population: str, rows: np.ndarray, variables: tuple[str, ...]) -> Subgrouping:
        """Empty groups are left out."""
        groups = split_by([self.labels[name] for name in variables], rows)
        is_brief = variables not in self.axes.subgroupings
        references = () if is_brief else tuple(self._reference(name, rows) for name in variables)
        return Subgrouping(population, variables, list(groups), list(groups.values()), references, is_brief)

    def _reference(self, variable: str, rows: np.ndarray) -> str:
        """The named level, or else the largest known one, of those that the population has."""
        codes, levels = self.labels[variable]
        is_present = np.bincount(codes[rows], minlength=len(levels)) > 0
        sizes = dict(zip(levels, np.bincount(codes, minlength=len(levels)) * is_present, strict=True))
        if (named := self.reference_groups.get(variable)) and sizes[named]:
            return named
        return max(levels, key=lambda level: 0.5 if level == UNKNOWN else sizes[level])

    def short_groups(self, time: np.ndarray, state: np.ndarray, rows: np.ndarray) -> list[ShortGroup]:
        """The cohorts and groups among `rows` whose follow-up ends before the horizon, the widest first."""
        cohort = (COHORT,) if COHORT in self.labels else ()
        divisions = [cohort, *((name,) for name in self.axes.variables), *self.axes.subgroupings]
        divisions += [(*cohort, *names) for names in divisions if COHORT not in names]
        found = []
        for names in filter(None, dict.fromkeys(divisions)):
            if set(names) & set(self.axes.staggered):
                continue
            groups = split_by([self.labels[name] for name in names], rows)
            ends_early = end_before_horizon(time, state, list(groups.values()))
            for (levels, members), is_short in zip(groups.items(), ends_early, strict=True):
                if is_short:
                    found.append(ShortGroup(dict(zip(names, levels, strict=True)), members))
                    rows = np.setdiff1d(rows, members, assume_unique=True)
        return found


def are_assessed(size: int, short: Iterable[ShortGroup]) -> np.ndarray:
    mask = np.ones(size, dtype=bool)
    for group in short:
        mask[group.rows] = False
    return mask


def censoring_traits(frame: pd.DataFrame, names: Iterable[str], groups: Collection[str]) -> list[Trait]:
    """Numbers keep their order, unless they name `groups`."""
    traits = []
    for name in dict.fromkeys(names):
        if pd.api.types.is_numeric_dtype(frame[name]) and name not in groups:
            traits.append(Trait.of_numbers(frame[name].to_numpy(float, na_value=np.nan)))
        elif len((coded := Coded.of(frame[name])).levels) > 1:
            traits.append(Trait(coded.codes, is_ordered=False))
    return traits
