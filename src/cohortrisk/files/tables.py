"""Tables of results as data frames and Parquet files, held to their schemas."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from cohortrisk.files.schemas import CHART_AXES, COLUMNS, OF_OUTCOMES, TEXT, Status
from cohortrisk.phrases import NOTE_SEPARATOR

Tables = dict[str, pd.DataFrame]


def conformed(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """With exactly its declared columns, in order. Text is never missing, and a row without a status is `ok`."""
    axes = [column for column in table.columns if column.startswith(CHART_AXES)]
    if undeclared := set(table.columns) - {*COLUMNS[name], *axes}:
        raise ValueError(f"The table '{name}' has no column {sorted(undeclared)}.")
    filled = {}
    for column in [COLUMNS[name][0], *axes, *COLUMNS[name][1:]]:
        empty = Status.OK.value if column == "status" else "" if column in TEXT else np.nan
        values = table[column] if column in table and len(table) else pd.Series(empty, table.index)
        filled[column] = values.where(values.notna(), empty) if column in TEXT and values.hasnans else values
    return pd.DataFrame(filled).reset_index(drop=True)


def stacked(parts: Iterable[Mapping[str, pd.DataFrame]]) -> Tables:
    """The tables of each name, one below the other."""
    by_name: dict[str, list[pd.DataFrame]] = {}
    for tables in parts:
        for name, table in tables.items():
            by_name.setdefault(name, []).append(table)
    return {
        name: pd.concat([table for table in found if len(table)] or found[:1], ignore_index=True)
        for name, found in by_name.items()
    }


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        conformed(name, table).to_parquet(folder / f"{name}.parquet", index=False)


def read_tables(folders: Iterable[Path]) -> Tables:
    files = (file for folder in folders for file in sorted(folder.glob("*.parquet")) if file.stem in COLUMNS)
    return stacked({file.stem: pd.read_parquet(file)} for file in files)


def looked_up(rows: pd.DataFrame, table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """For each of `rows`, the row of `table` with the same keys."""
    return rows[keys].merge(table.drop_duplicates(keys), on=keys, how="left").set_axis(rows.index)


def without_outcomes(table: pd.DataFrame, where: pd.Series | bool = True) -> pd.DataFrame:
    """Where there are no outcomes, no event was counted. A zero would say that none happened."""
    is_blank = pd.Series(where, table.index)
    return table.assign(**{name: table[name].astype(float).mask(is_blank) for name in OF_OUTCOMES & set(table)})


def with_note(notes: pd.Series, sentence: str) -> pd.Series:
    """Each note, with a sentence at its start."""
    return notes.map({note: sentence + NOTE_SEPARATOR + note if note else sentence for note in notes.unique()})


def rows_of(table: pd.DataFrame) -> list[Any]:
    """As named tuples."""
    return list(table.itertuples(index=False))


def dicts_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    return cast("list[dict[str, Any]]", table.to_dict("records"))


def categorical(codes: np.ndarray, levels: Iterable[Any]) -> pd.Categorical:
    """A code of -1 is missing."""
    return pd.Categorical.from_codes(cast("Any", codes), cast("Any", levels))


def groups_of_rows(table: pd.DataFrame, columns: list[str]) -> list[tuple[Any, pd.DataFrame]]:
    """Each combination of values with its rows, in the table's order. An empty table may lack the columns."""
    return list(table.groupby(columns, sort=False, dropna=False)) if len(table) else []
