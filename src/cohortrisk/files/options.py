"""Where a file is, and how to read it."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, ValidationInfo

from cohortrisk.config.settings import Settings, folder_of
from cohortrisk.errors import InputError, suggest

# Where a delivery holds one table in several formats, the earliest here is read.
SUFFIXES = (".sas7bdat", ".xpt", ".parquet", ".dta", ".sav", ".zsav", ".csv", ".tsv", ".txt", ".dat", ".xlsx")
ValueType = Literal["number", "yes_no", "category", "date"]


def _absolute(path: Path, info: ValidationInfo) -> Path:
    return (folder_of(info) / path.expanduser()).resolve()


def _check_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding '{encoding}'. Usual ones: windows-1252, utf-16.") from None
    return encoding


def _check_date_format(given: str) -> str:
    example = datetime(2010, 1, 31, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if given in ("sas", "excel") or datetime.strptime(example.strftime(given), given).year == example.year:
            return given
    raise InputError(f'Unknown date format \'{given}\'. Write it like "%d/%m/%Y" or "%m/%d/%y", or as sas or excel.')


Location = Annotated[Path, AfterValidator(_absolute)]


class ReadingOptions(Settings):
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    """Of text in the files; by default UTF-8, or what a SAS, Stata or SPSS file says of itself."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as 1,234 leave it open."""
    date_format: Annotated[str, AfterValidator(_check_date_format)] | None = None
    """Such as `"%d/%m/%Y"`, where the dates leave it open; or `sas` or `excel` for day counts."""
    sheet: str | None = None
    """Which sheet of a workbook to read, if several hold data; or which table of a DuckDB file."""


def split_name(path: Path) -> tuple[str, str]:
    """A file's stem and suffix in lower case, leaving out `.gz`."""
    name = Path(path.name.lower().removesuffix(".gz"))
    return name.stem, name.suffix


def absence_of(path: Path) -> str:
    """A sentence on a file that does not exist, with its likeliest neighbour."""
    neighbours = [other.name for other in path.parent.glob("*") if split_name(other)[1] in SUFFIXES]
    return f"The file {path} does not exist. {suggest(path.name, neighbours) if neighbours else ''}".strip()
