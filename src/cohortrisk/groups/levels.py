"""A variable that people are grouped by, as whole-number codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.errors import InputError
from cohortrisk.groups import UNKNOWN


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
    if isinstance(level, pd.Timestamp):
        return level.date().isoformat()
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def crossed(*codes: np.ndarray) -> np.ndarray:
    """A number from 0 for each combination of codes that occurs, in their order."""
    combined, size = np.zeros(len(codes[0]), dtype=np.int64), 1
    for values in codes:
        levels = int(values.max(initial=0)) + 1
        if size * levels >= 2**62:
            combined, distinct = pd.factorize(combined, sort=True)
            size = len(distinct)
        combined *= levels
        combined += values
        size *= levels
    if size > combined.size:
        return pd.factorize(combined, sort=True)[0]
    occurs = np.bincount(combined) > 0  # Several times as fast as hashing.
    return combined if occurs.all() else (occurs.cumsum() - 1)[combined]


def split_by(variables: Sequence[Coded], rows: np.ndarray) -> dict[tuple[str, ...], np.ndarray]:
    """The rows that have each combination of levels."""
    if not variables:
        return {(): rows}
    group = crossed(*(codes[rows] for codes, _ in variables))
    order = np.argsort(group.astype(np.min_scalar_type(group.max(initial=0))), kind="stable")
    parts = np.split(rows[order], np.bincount(group).cumsum()[:-1])
    return {tuple(levels[codes[part[0]]] for codes, levels in variables): part for part in parts if part.size}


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
