"""A study's grouping variables as levels of text, within the limits on their number."""

from collections.abc import Sequence

import pandas as pd

from cohortrisk.errors import InputError
from cohortrisk.groups.axes import Axes
from cohortrisk.groups.levels import as_levels
from cohortrisk.phrases import plural

MAX_SUBGROUPS = 2000
MAX_BREAKDOWN_GROUPS = 10_000


def with_levels(records: pd.DataFrame, axes: Axes) -> pd.DataFrame:
    """Empty periods stay among their variable's categories, so that its codes measure time."""
    records, roles = records.copy(deep=False), dict(axes.with_roles)
    for name in axes.censoring_groups:
        if (role := roles.get(name)) and not 2 <= (count := records[name].nunique()) <= role.most_levels:
            raise InputError(
                f"{role.setting}: '{name}' has {plural(count, 'value')} among the eligible records, and must have 2 to "
                f"{role.most_levels:,}. Name another variable, or merge {role.setting} under `variables`."
            )
        records[name] = as_levels(records[name], name, role.setting if role else "subgroups")
    return records


def check_group_counts(records: pd.DataFrame, axes: Axes) -> None:
    if (total := _count_groups(records, axes.subgroups)) > MAX_SUBGROUPS:
        raise InputError(
            f"`subgroups` makes {total:,} groups, past the limit of {MAX_SUBGROUPS:,}. "
            "Cross fewer variables, or merge their values under `variables`."
        )
    if (total := _count_groups(records, axes.brief)) > MAX_BREAKDOWN_GROUPS:
        raise InputError(
            f"Dividing `subgroups` by site and period makes {total:,} groups, past the limit of "
            f"{MAX_BREAKDOWN_GROUPS:,}. List fewer subgroups, merge sites under `variables`, or use longer periods."
        )


def _count_groups(records: pd.DataFrame, subgroupings: Sequence[Sequence[str]]) -> int:
    return sum(records.groupby(list(names), observed=True, dropna=False).ngroups for names in subgroupings)
