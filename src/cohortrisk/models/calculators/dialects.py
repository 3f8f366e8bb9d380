"""The databases that a query can be written for."""

from typing import NamedTuple

from cohortrisk.errors import InputError, suggest


class Dialect(NamedTuple):
    label: str
    sqlglot: str
    drops_columns: bool
    """Whether `SELECT *` can leave some out. If not, the steps are joined to the table and never added to it."""
    is_tested: bool = False


DIALECTS = {
    "duckdb": Dialect("DuckDB", "duckdb", drops_columns=True, is_tested=True),
    "postgresql": Dialect("PostgreSQL", "postgres", drops_columns=False, is_tested=True),
    "sqlserver": Dialect("SQL Server 2017 or later", "tsql", drops_columns=False),
    "bigquery": Dialect("BigQuery", "bigquery", drops_columns=True),
    "snowflake": Dialect("Snowflake", "snowflake", drops_columns=True),
}


def dialect_called(typed: str) -> Dialect:
    """By our name or sqlglot's."""
    known = DIALECTS | {dialect.sqlglot: dialect for dialect in DIALECTS.values()}
    if dialect := known.get("".join(filter(str.isalnum, typed.lower()))):
        return dialect
    raise InputError(f"--dialect: Unknown dialect '{typed}'. {suggest(typed, DIALECTS)}")
