"""Subgroup variables as levels of text."""

from collections.abc import Sequence

import pandas as pd

from cohortrisk.errors import InputError

MAX_SUBGROUPS = 2000


def with_levels(records: pd.DataFrame, subgroupings: Sequence[Sequence[str]]) -> pd.DataFrame:
    """The records, with each grouping variable as a categorical of text."""
    records = records.copy(deep=False)
    for name in dict.fromkeys(name for names in subgroupings for name in names):
        records[name] = as_levels(records[name], name)
    total = sum(records.groupby(list(names), observed=True, dropna=False).ngroups for names in subgroupings)
    if total > MAX_SUBGROUPS:
        raise InputError(
            f"`subgroups` makes {total:,} groups, past the limit of {MAX_SUBGROUPS:,}. "
            "Cross fewer variables, or merge their values under `variables`."
        )
    return records


def as_levels(values: pd.Series, name: str) -> pd.Series:
    levels = values.astype("category").cat.remove_unused_categories()
    if not pd.api.types.is_numeric_dtype(values):
        return levels
    numbers = levels.cat.categories
    if numbers.isin([0, 1]).all():
        return levels.cat.rename_categories({0: "no", 1: "yes"})
    if len(numbers) > 20 and (numbers % 1 != 0).any():
        raise InputError(
            f"`subgroups` names '{name}', a measurement with {len(numbers):,} different values. Divide it "
            f"first, as in `variables: {{{name}_group: {{sql: {name}, cut: [...]}}}}`."
        )
    return levels.cat.rename_categories([f"{number:.15g}" for number in numbers])
