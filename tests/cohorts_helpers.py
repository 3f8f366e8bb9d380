"""Write tiny tables and harmonize them."""

from textwrap import dedent

import pandas as pd
import pytest

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.settings import load
from cohortrisk.config.shipped import shipped_files
from cohortrisk.errors import InputError


def write_mapping(folder, text):
    (folder / "mapping.yaml").write_text(dedent(text))
    return load(Mapping, folder / "mapping.yaml")


def run(folder, mapping, **tables):
    """Harmonize a mapping's text, with each table's text saved as NAME.csv."""
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(dedent(text).lstrip("\n"))
    return harmonize(write_mapping(folder, mapping))


def refusal(folder, mapping, **tables):
    with pytest.raises(InputError) as raised:
        run(folder, mapping, **tables)
    return str(raised.value)


def one_column(definition, cells, name="x", keys=""):
    """The arguments of `run` or `refusal` for one variable, read from a column X."""
    rows = "".join(f'P{row:04},"{cell}"\n' for row, cell in enumerate(cells))
    return {
        "mapping": f"{{file: data.csv, id: ID, variables: {{{name}: {definition}}}, {keys}}}",
        "data": f"ID,X\n{rows}",
    }


def cells(column):
    """A column as a list, with None for missing and dates as text."""
    column = column.dt.strftime("%Y-%m-%d") if pd.api.types.is_datetime64_dtype(column) else column
    return [None if pd.isna(value) else value for value in column]


def days(table, outcome):
    return cells((table[f"_time:{outcome}"] * 365.25).round(6))


def counted(harmonized):
    return {(row.variable, row.step): row.count for row in harmonized.counts.itertuples()}


def shipped(name):
    return load(Mapping, shipped_files("cohorts")[name])
