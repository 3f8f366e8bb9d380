"""What censoring may depend on, and the groups that it ends before the horizon."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.cohorts.levels import Coded, split_by
from cohortrisk.columns import COHORT
from cohortrisk.metrics.censoring_strata import Trait
from cohortrisk.metrics.states import CENSORED, EVENT_FREE

_BY_CHANCE = 0.001
_YEAR = re.compile(r"\W*(19|20)\d\d(?!\d)")
_PLACES = {"site", "hospital", "centre", "center", "clinic", "practice", "facility", "region", "id", "code"}
"""A variable whose name ends so has codes, even if they look like years."""


class ShortGroup(NamedTuple):
    levels: dict[str, str]
    rows: np.ndarray


def is_calendar(name: str, variable: Coded) -> bool:
    """Whether every level starts with a year. Recent periods are ordinary staggered entry."""
    are_years = len(variable.levels) > 1 and all(_YEAR.match(level) for level in variable.levels[:-1])
    return are_years and _PLACES.isdisjoint(re.findall("[a-z]+", name.lower())[-1:])


def traits_of(frame: pd.DataFrame, names: Iterable[str], groups: Iterable[str] = ()) -> list[Trait]:
    """Numbers keep their order, unless they name `groups`."""
    traits, groups = [], {COHORT, *groups}
    for name in names:
        if pd.api.types.is_numeric_dtype(frame[name]) and name not in groups:
            traits.append(Trait.of_numbers(frame[name].to_numpy(float, na_value=np.nan)))
        elif not is_calendar(name, coded := Coded.of(frame[name])) and len(coded.levels) > 1:
            traits.append(Trait(coded.codes, is_ordered=False))
    return traits


def short_groups(
    state: np.ndarray, rows: np.ndarray, labels: Mapping[str, Coded], subgroups: Sequence[Sequence[str]]
) -> list[ShortGroup]:
    """The cohorts and groups among `rows` in which censoring left nobody at the horizon, the widest first.

    No weight can stand in for them. A group so small that chance could have emptied it is not one.
    """
    is_lost, has_reached = state == CENSORED, state == EVENT_FREE
    if not (is_lost[rows].any() and has_reached[rows].any()):
        return []
    cohort = [COHORT] if COHORT in labels else []
    divisions = [cohort, *([name] for names in subgroups for name in names), *subgroups]
    divisions += [[*cohort, *names] for names in divisions if COHORT not in names]
    found = []
    for names in dict.fromkeys(tuple(names) for names in divisions if names):
        if any(is_calendar(name, labels[name]) for name in names):
            continue
        lost, reached, short = is_lost[rows].sum(), has_reached[rows].sum(), []
        for levels, own in split_by([labels[name] for name in names], rows).items():
            chance = (1 - is_lost[own].sum() / (lost + reached)) ** reached
            if chance < _BY_CHANCE and not has_reached[own].any():
                short.append(ShortGroup(dict(zip(names, levels, strict=True)), own))
        if short:
            found += short
            rows = np.setdiff1d(rows, np.concatenate([group.rows for group in short]), assume_unique=True)
    return found


def are_assessed(size: int, short: Iterable[ShortGroup]) -> np.ndarray:
    mask = np.ones(size, dtype=bool)
    for group in short:
        mask[group.rows] = False
    return mask
