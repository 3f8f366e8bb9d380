"""The tables' columns, and a builder that takes them a few rows at a time."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.metrics.catalog import METRICS

# Some rows of a table: each value is one for all of them, or a list or array with one for each.
Rows = dict[str, Any]

_KEYS = "population subgroup model"
_CURVES = " ".join(f"{n} {n}_lower {n}_upper" for n, metric in METRICS.items() if metric.needs_threshold)
COLUMNS = {
    table: columns.split()
    for table, columns in {
        "metrics": f"{_KEYS} metric threshold estimate lower upper n events note se failed_replicates apparent",
        "contrasts": f"{_KEYS} metric threshold versus_model versus_subgroup estimate lower upper p n events note"
        " contrast p_adjusted se versus_n versus_events failed_replicates apparent highest lowest",
        "subgroups": "population subgrouping subgroup model records n events competing censored",
        "classification": f"{_KEYS} threshold n events n_flagged events_flagged",
        "threshold_curves": f"{_KEYS} threshold n events n_flagged events_flagged {_CURVES}",
        "calibration_curve": f"{_KEYS} risk observed lower upper n events n_below",
        "calibration_groups": f"{_KEYS} grouping group label n events expected observed lower upper",
        "calibration_tests": f"{_KEYS} grouping test statistic df p groups n events note",
        "risk_distribution": f"{_KEYS} risk_from risk_to n events share share_of_events share_of_nonevents",
        "reclassification": f"{_KEYS} versus_model group label versus_group versus_label n events share observed",
        "incidence": "population subgroup time observed lower upper n events at_risk events_so_far",
        "paired_counts": f"{_KEYS} versus_model n events n_up events_up n_down events_down"
        " n_up_category events_up_category n_down_category events_down_category",
    }.items()
}
_TEXT = {
    *_KEYS.split(),
    *("subgrouping", "metric", "note", "contrast", "highest", "lowest", "grouping", "test", "label"),
    *("versus_model", "versus_subgroup", "versus_label"),
}


class Tables:
    def __init__(self) -> None:
        self._parts: dict[str, list[tuple[int, Rows]]] = defaultdict(list)

    def add(self, table: str, rows: Rows, **more: Any) -> None:
        rows = rows | more
        size = next((len(value) for value in rows.values() if isinstance(value, list | np.ndarray)), 1)
        if size:
            self._parts[table].append((size, rows))

    def frames(self) -> dict[str, pd.DataFrame]:
        return {
            table: _frame(table, self._parts[table]) if table in self._parts else _empty(table).copy()
            for table in COLUMNS
        }


@cache
def _empty(table: str) -> pd.DataFrame:
    return _frame(table, [])


def _frame(table: str, parts: list[tuple[int, Rows]]) -> pd.DataFrame:
    return pd.DataFrame({name: _column(name, parts) for name in COLUMNS[table]})


def _column(name: str, parts: list[tuple[int, Rows]]) -> np.ndarray:
    is_text = name in _TEXT
    values: list[Any] = []
    for size, rows in parts:
        value = rows.get(name, "" if is_text else np.nan)
        value = value.tolist() if isinstance(value, np.ndarray) else value
        values += value if isinstance(value, list) else [value] * size
    return np.array(values, dtype=object if is_text else float if name == "threshold" else None)
