"""Builds the evaluation's tables a few rows at a time."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.files.schemas import COLUMNS, EVALUATION, TEXT, Status

# Some rows of a table: each value is one for all of them, or a list or array with one for each.
Rows = dict[str, Any]


class TableBuilder:
    def __init__(self) -> None:
        self._parts: dict[str, list[tuple[int, Rows]]] = defaultdict(list)

    def add(self, table: str, rows: Rows, **more: Any) -> None:
        rows = rows | more
        size = next((len(value) for value in rows.values() if isinstance(value, list | np.ndarray)), 1)
        if size:
            self._parts[table].append((size, rows))

    def frames(self) -> dict[str, pd.DataFrame]:
        return {
            table: pd.DataFrame({name: _column(name, self._parts[table]) for name in COLUMNS[table]})
            for table in EVALUATION
        }


def _column(name: str, parts: list[tuple[int, Rows]]) -> np.ndarray:
    is_text = name in TEXT
    empty = Status.OK.value if name == "status" else "" if is_text else np.nan
    if not any(name in rows for _, rows in parts):
        return np.full(sum(size for size, _ in parts), empty, dtype=object if is_text else float)
    values: list[Any] = []
    for size, rows in parts:
        value = rows.get(name, empty)
        value = value.tolist() if isinstance(value, np.ndarray) else value
        values += value if isinstance(value, list) else [value] * size
    return np.array(values, dtype=object if is_text else float if name in ("threshold", "horizon") else None)
