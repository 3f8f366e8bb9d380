"""What the estimators' inputs may hold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.errors import InputError


class Validity(NamedTuple):
    holds: Callable[[np.ndarray], np.ndarray]
    words: str


RULES = {
    "time": Validity(lambda values: values >= 0, "times of zero or more"),
    "status": Validity(lambda values: np.isin(values, [0, 1, 2]), "0 (censored), 1 (event) or 2 (competing)"),
    "weight": Validity(lambda values: np.isfinite(values) & (values >= 0), "weights of zero or more"),
    "risk": Validity(np.isfinite, "finite numbers"),
}


def checked_numbers(column: pd.Series, what: str, rule: Validity) -> np.ndarray:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    is_text = np.isnan(values) & column.notna().to_numpy()
    if wrong := int((is_text | ~rule.holds(values)).sum()):
        raise InputError(f"{what} must hold {rule.words}, but {wrong:,} of its rows do not.")
    return values
