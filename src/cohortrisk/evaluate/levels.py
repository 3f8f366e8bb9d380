"""A variable that people are grouped by, as whole-number codes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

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
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)
