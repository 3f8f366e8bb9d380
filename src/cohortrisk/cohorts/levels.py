"""A variable that people are grouped by, as whole-number codes."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.files.spelling import key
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


def shared_spellings(sources: Sequence[Collection[str]]) -> dict[str, str]:
    """For each level that is written in several ways, such as 1.0 and 1, the shortest of them.

    Codes that one source tells apart stay apart, as the diagnoses 410 and 410.0 do beside 410.1.
    """
    by_key, distinct = defaultdict[str, list[str]](list), set[str]()
    for levels in sources:
        are_whole = all(re.fullmatch(r"(0|-?[1-9]\d*)([.,]0{1,2})?", level) for level in levels)
        if len(sources) == 1 and not are_whole:
            return {}
        seen = set[str]()
        for level in levels:
            if (common := key(level)) in seen and not are_whole:
                distinct.add(common)
            seen.add(common)
            by_key[common].append(level)
    usual = {level: min(ways, key=len) for common, ways in by_key.items() if common not in distinct for level in ways}
    if any(level == f"{shortest}.0" for level, shortest in usual.items()):  # Then 3.0 goes with 1 and 2.
        usual = {level: re.sub(r"^(-?\d+)\.0$", r"\1", shortest) for level, shortest in usual.items()}
    return {level: shortest for level, shortest in usual.items() if level != shortest}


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
