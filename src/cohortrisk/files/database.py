"""Read the tables of a DuckDB file, without changing it or letting its views reach other files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from cohortrisk import sql
from cohortrisk.errors import InputError, suggest

_SIGNATURE = b"DUCK"
_SIGNATURE_AT = 8


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_AT + len(_SIGNATURE) + 8)
    return start[_SIGNATURE_AT:].startswith(_SIGNATURE) and b"\0" in start  # Text may have that word there too.


def with_its_log(path: Path) -> list[Path]:
    """A database's latest changes may stand in a second file."""
    log = path.with_name(f"{path.name}.wal")
    return [path, log] if log.is_file() else [path]


@contextmanager
def opened(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with sql.connect(database=path) as connection:
            yield connection
    except (duckdb.Error, OSError) as error:  # The library's message may quote a row.
        if "lock" in str(error).lower().split() or "different configuration" in str(error):
            raise InputError(f"{path.name} is open in another program. Close it there, and run again.") from None
        raise InputError(
            f"{path.name} cannot be read: it is damaged, is from a DuckDB later than {duckdb.__version__}, or has "
            "views of other files. Export its tables as Parquet."
        ) from None


def table_named(connection: duckdb.DuckDBPyConnection, name: str) -> str:
    """As SQL writes it. `name` is `TABLE` or `SCHEMA.TABLE`, in any letter case."""
    tables = connection.sql("select table_schema, table_name from information_schema.tables order by all").fetchall()
    found = [parts for parts in tables if name.lower() in (parts[1].lower(), ".".join(parts).lower())]
    if not found:
        raise InputError(f"has no table '{name}'. {suggest(name, (table for _, table in tables))}")
    if len(found) > 1:
        first, second, *_ = map(".".join, found)
        raise InputError(f"has both {first} and {second}. Choose under `tables`, as with `find: {first}`.")
    # With the database's own name, since a file cdm.duckdb may well have a schema cdm.
    ((catalog,),) = connection.sql("select current_database()").fetchall()
    return ".".join(map(sql.identifier, [catalog, *found[0]]))
