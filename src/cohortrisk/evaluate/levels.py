"""A variable that people are grouped by, as whole-number codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.errors import InputError
from cohortrisk.groups import UNKNOWN

MAX_SUBGROUPS = 2000


class Coded(NamedTuple):
    """Each record's position in `levels`. Missing values are the last level."""

    codes: np.ndarray
    levels: list[str]

    @classmethod
    def of(cls, values: pd.Series) -> "Coded":
        categorical = pd.Categorical(values)
        names = [*map(_level_name, categorical.categories.tolist()), UNKNOWN]
        levels = [*dict.fromkeys(name for name in names if name != UNKNOWN), UNKNOWN]
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([position[name] for name in names], dtype=np.min_scalar_type(len(levels)))
        return cls(codes[categorical.codes], levels)


def _level_name(level: object) -> str:
    if isinstance(level, bool):
        return "yes" if level else "no"
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def crossed(*codes: np.ndarray) -> np.ndarray:
    """A number from 0 for each combination of codes that occurs, in their order."""
    combined, size = np.zeros(len(codes[0]), dtype=np.int64), 1
    for values in codes:
        levels = int(values.max(initial=0)) + 1
        if size * levels >= 2**62:
            combined, distinct = pd.factorize(combined, sort=True)
            size = len(distinct)
        combined, size = combined * levels + values, size * levels
    return pd.factorize(combined, sort=True)[0]


def split_by(variables: Sequence[Coded], rows: np.ndarray) -> dict[tuple[str, ...], np.ndarray]:
    """The rows that have each combination of levels."""
    if not variables:
        return {(): rows}
    group = crossed(*(codes[rows] for codes, _ in variables))
    order = np.argsort(group.astype(np.min_scalar_type(group.max(initial=0))), kind="stable")
    parts = np.split(rows[order], np.flatnonzero(np.diff(group[order])) + 1)
    return {tuple(levels[codes[part[0]]] for codes, levels in variables): part for part in parts if part.size}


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
