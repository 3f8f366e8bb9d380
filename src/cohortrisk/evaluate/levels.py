"""Subgroup variables as levels of text."""

from collections.abc import Sequence

import pandas as pd

from cohortrisk.errors import InputError
from cohortrisk.phrases import plural

MAX_SUBGROUPS = 2000
MAX_SITES = 1000
MAX_BREAKDOWN_GROUPS = 10_000


def with_levels(records: pd.DataFrame, subgroupings: Sequence[Sequence[str]]) -> pd.DataFrame:
    """The records, with each grouping variable as a categorical of text."""
    records = records.copy(deep=False)
    for name in dict.fromkeys(name for names in subgroupings for name in names):
        records[name] = as_levels(records[name], name)
    if (total := _count_groups(records, subgroupings)) > MAX_SUBGROUPS:
        raise InputError(
            f"`subgroups` makes {total:,} groups, past the limit of {MAX_SUBGROUPS:,}. "
            "Cross fewer variables, or merge their values under `variables`."
        )
    return records


def with_sites(records: pd.DataFrame, sites: str | None) -> pd.DataFrame:
    """The records, with their sites as a categorical of text."""
    if not sites:
        return records
    if not 2 <= (count := records[sites].nunique()) <= MAX_SITES:
        raise InputError(
            f"sites: '{sites}' has {plural(count, 'value')} among the eligible records, and must have 2 to "
            f"{MAX_SITES:,}. Name the variable that holds each record's site, or merge sites under `variables`."
        )
    records = records.copy(deep=False)
    records[sites] = as_levels(records[sites], sites, "sites")
    return records


def check_breakdowns(records: pd.DataFrame, subgroupings: Sequence[Sequence[str]]) -> None:
    if (total := _count_groups(records, subgroupings)) > MAX_BREAKDOWN_GROUPS:
        raise InputError(
            f"Dividing `subgroups` by site and period makes {total:,} groups, past the limit of "
            f"{MAX_BREAKDOWN_GROUPS:,}. List fewer subgroups, merge sites under `variables`, or use longer periods."
        )


def _count_groups(records: pd.DataFrame, subgroupings: Sequence[Sequence[str]]) -> int:
    return sum(records.groupby(list(names), observed=True, dropna=False).ngroups for names in subgroupings)


def as_levels(values: pd.Series, name: str, key: str = "subgroups") -> pd.Series:
    levels = values.astype("category")
    # `remove_unused_categories` sorts every record, even where none is unused.
    if not levels.value_counts(sort=False).all():
        levels = levels.cat.remove_unused_categories()
    if not pd.api.types.is_numeric_dtype(values):
        return levels
    numbers = levels.cat.categories
    if numbers.isin([0, 1]).all():
        return levels.cat.rename_categories({0: "no", 1: "yes"})
    if len(numbers) > 20 and (numbers % 1 != 0).any():
        raise InputError(
            f"`{key}` names '{name}', a measurement with {len(numbers):,} different values. Divide it "
            f"first, as in `variables: {{{name}_group: {{sql: {name}, cut: [...]}}}}`."
        )
    return levels.cat.rename_categories([f"{number:.15g}" for number in numbers])
