"""Simulate a stand-in and write its files."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from cohortrisk import sql
from cohortrisk.config.settings import load
from cohortrisk.errors import InputError
from cohortrisk.simulate import formats
from cohortrisk.simulate.definition import Rows, Standin
from cohortrisk.simulate.people import simulate_people

_WRITERS = {".csv": formats.write_csv, ".xpt": formats.write_xpt}


def write_standin(definition: Path, folder: Path) -> None:
    """Write the files that the YAML file `definition` describes into `folder`."""
    standin = load(Standin, definition)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        people = simulate_people(standin)
        meets = cache(partial(_meets, people))
        for name, kinds_of_row in standin.tables.items():
            tables = [_table(people, standin.identifier, rows, meets(rows.where)) for rows in kinds_of_row]
            _write(pd.concat(tables).sort_index(kind="stable"), name, meets, standin, folder)
    except InputError as error:
        raise InputError(f"{definition}: {error}") from None


def _meets(people: pd.DataFrame, condition: str) -> pd.Series:
    return sql.calculate(people, {"meets": condition}, strict=False)["meets"] == 1


def _table(people: pd.DataFrame, identifier: dict[str, str], rows: Rows, has_row: pd.Series) -> pd.DataFrame:
    table = sql.calculate(people, identifier | rows.columns, strict=False)[has_row].copy()
    for code, columns in rows.missing_as.items():
        for column in columns:
            text = pa.array(table[column], from_pandas=True).cast(pa.string())
            table[column] = text.fill_null(code).to_pylist()
    return table


def _write(table: pd.DataFrame, name: str, meets: Callable[[str], pd.Series], standin: Standin, folder: Path) -> None:
    if standin.dbgap:
        for code, consent in standin.dbgap.consent.items():
            members = table[meets(consent.where).to_numpy()[table.index]]
            formats.write_dbgap(members, folder, standin.dbgap.study, name, code, consent.label)
    elif writer := _WRITERS.get(Path(name).suffix):
        writer(table, folder / name)
    else:
        raise InputError(f"The table '{name}' must end in {' or '.join(_WRITERS)}.")
