"""Read the wanted columns of one file, whatever its format."""

import csv
import re
import shutil
import tempfile
import zipfile
import zlib
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cohortrisk.cohorts import limits
from cohortrisk.cohorts.delimited import read_delimited, read_fixed_width
from cohortrisk.cohorts.mapping import Table
from cohortrisk.cohorts.sheet import HEADER_WITHIN_ROWS, Sheet, Wanted, choose, find_header
from cohortrisk.cohorts.sources import absence_of, split_name
from cohortrisk.cohorts.spelling import DAY_ZERO, dates_from_days, decimal_mark_in, key
from cohortrisk.config.settings import validate
from cohortrisk.errors import InputError, suggest

_STATISTICAL = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".dta": "dta", ".sav": "sav", ".zsav": "sav"}
# Families of SAS formats, with how many of their units make a day.
_SAS_DATES = {
    "DATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|MONYY|(WORD|WEEK)DAT[EX]|NLDATE|(B|E|IS)8601DA": 1,
    "DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM|(B|E|IS)8601D[NT]": 86_400,
}
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".rds", ".rdata", ".rda", ".zip", ".json", ".ncbi_enc")


def table_from_options(path: Path, **options: str | None) -> Table:
    """How to read a file that is named on the command line, and not in a mapping."""
    if not path.is_file():
        raise InputError(absence_of(path))
    return validate(Table, {"file": path.name, **options}, path)


def read_file(path: Path, table: Table, wanted: Wanted) -> Sheet:
    suffix = split_name(path)[1]
    if suffix in _UNSUPPORTED:
        raise InputError(f"{path.name} is in a format that cannot be read. Save it as CSV, xlsx or Parquet.")
    encoding = table.encoding or "utf-8-sig"  # Unlike plain UTF-8, Arrow checks this before it splits rows.
    try:
        if table.positions:
            return read_fixed_width(path, table.positions, encoding)
        if suffix not in (*_STATISTICAL, ".xlsx", ".xlsm", ".parquet"):
            return read_delimited(path, wanted, encoding)
        if not limits.is_gzipped(path):
            return _read_binary(path, path, table, wanted)
        # These formats' readers need a file that they can seek in.
        with tempfile.NamedTemporaryFile(suffix=suffix) as copy, limits.open_bytes(path) as compressed:
            limits.count_lines(path)
            shutil.copyfileobj(compressed, copy)
            copy.flush()
            return _read_binary(path, Path(copy.name), table, wanted)
    except (
        UnicodeError,
        OSError,
        EOFError,
        zlib.error,
        zipfile.BadZipFile,
        csv.Error,
        pa.ArrowException,
    ) as error:
        raise _unreadable(path, table, error) from None


def _unreadable(path: Path, table: Table, error: Exception) -> InputError:
    """A library's own message may quote a row, so it is not passed on."""
    if isinstance(error, UnicodeError) or any(sign in str(error) for sign in ("UTF8", "encoding")):
        return InputError(
            f"{path.name} is not text in {table.encoding or 'UTF-8'}. Give its `encoding` (--encoding to init and "
            "score), such as windows-1252 for Excel's plain CSV and SAS on Windows, or utf-16."
        )
    if "columns, got" in str(error):
        return InputError(
            f"{path.name} is past the limit of {limits.MAX_UNEVEN_ROWS:,} rows with more or fewer cells than the "
            "header. Export it with a name for every column."
        )
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"{path} cannot be read: {error.strerror}.")
    return InputError(f"{path.name} is damaged, or is not the kind of file that its name says. Export it again.")


def _read_binary(path: Path, content: Path, table: Table, wanted: Wanted) -> Sheet:
    suffix = split_name(path)[1]
    if suffix in _STATISTICAL:
        return _read_statistical(path, content, table, wanted)
    if suffix == ".parquet":
        return _read_parquet(path, content, wanted)
    return _read_workbook(path, content, table, wanted)


def _read_parquet(path: Path, content: Path, wanted: Wanted) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(content) as file:
        limits.check_shape(path, rows=file.metadata.num_rows)
        header = file.schema_arrow.names
        names = [header[position] for position in choose(path, header, wanted)]
        for name in names:
            if pa.types.is_nested(kind := file.schema_arrow.field(name).type) or pa.types.is_duration(kind):
                raise InputError(f"{path.name}, column '{name}': save it as numbers, text or dates, not {kind}.")
        table = file.read(names, use_threads=False)
    return Sheet(header, {name: table[name] for name in names})


def _read_statistical(path: Path, content: Path, table: Table, wanted: Wanted) -> Sheet:
    import pyreadstat

    kind = _STATISTICAL[split_name(path)[1]]
    read = getattr(pyreadstat, f"read_{kind}")
    if kind == "xport" and content.stat().st_size % 80:  # It is made of 80-byte records and has no row count.
        raise EOFError
    try:
        _, about = read(str(content), metadataonly=True, encoding=table.encoding)
        limits.check_shape(path, rows=about.number_rows or 0)
        names = list(choose(path, about.column_names, wanted).values())
        if not names:
            return Sheet(about.column_names, {})
        frame, _ = read(str(content), usecols=names, encoding=table.encoding)
    except (pyreadstat.ReadstatError, OverflowError) as error:
        raise _unreadable(path, table, error) from None
    labels = {
        name: {key(str(code)): label for code, label in by_code.items()}
        for name, by_code in about.variable_value_labels.items()
    }
    columns = {name: pa.array(frame[name], from_pandas=True) for name in names}
    for name, column in columns.items():
        if about.readstat_variable_types[name] == "float" and pa.types.is_floating(column.type):
            # Stata's default type holds 0.35 as 0.3499999940, which would fall below a threshold of 0.35.
            columns[name] = column.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
        elif kind in ("sas7bdat", "xport") and pa.types.is_floating(column.type):
            columns[name] = _sas_numbers_or_dates(column, about.original_variable_types[name] or "")
    return Sheet(about.column_names, columns, labels)


def _sas_numbers_or_dates(column: pa.Array, sas_format: str) -> pa.Array:
    """pyreadstat knows only a few widths of SAS's date formats: DATE9, but not MMDDYY10 or DATETIME22.3."""
    for family, per_day in _SAS_DATES.items():
        if re.fullmatch(rf"({family})[\d.]*", sas_format, re.IGNORECASE):
            days = np.floor(column.to_numpy(zero_copy_only=False) / per_day) + DAY_ZERO["sas"].astype(int)
            return dates_from_days(days)
    return column


def _read_workbook(path: Path, content: Path, table: Table, wanted: Wanted) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    limits.check_workbook(path, content)
    try:
        with CalamineWorkbook.from_path(content) as workbook:
            names = workbook.sheet_names
            if table.sheet and table.sheet not in names:
                raise InputError(f"{path.name} has no sheet '{table.sheet}'. {suggest(table.sheet, names)}")
            headers = {}
            for name in [table.sheet] if table.sheet else names:
                top = workbook.get_sheet_by_name(name).to_python(nrows=HEADER_WITHIN_ROWS)
                headers[name] = find_header([[_cell_text(cell) for cell in row] for row in top], wanted)
            best = max(score for score, _ in headers.values())
            name, *others = (name for name, (score, _) in headers.items() if score == best)
            if others and best:
                raise InputError(
                    f"{path.name} has data on '{name}' and on '{others[0]}'. "
                    "Choose with `sheet` (--sheet to init and score)."
                )
            header, *rows = workbook.get_sheet_by_name(name).to_python()[headers[name][1] :] or [[]]
    except CalamineError as error:
        raise _unreadable(path, table, error) from None
    titles = [_cell_text(cell) for cell in header]
    cells = {title: [row[position] for row in rows] for position, title in choose(path, titles, wanted).items()}
    first_cells = (cell for column in cells.values() for cell in column[:HEADER_WITHIN_ROWS])
    mark = decimal_mark_in(cell for cell in first_cells if isinstance(cell, str))
    columns = {title: _workbook_column(column, table.decimal or mark or ".") for title, column in cells.items()}
    return Sheet(titles, columns, decimal_seen=mark)


def _workbook_column(cells: list[Any], decimal: str) -> pa.Array:
    """Cells that hold real numbers mean the same whatever the decimal mark of those typed as text."""
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds and kinds <= {int, float}:
        return pa.array([None if cell == "" else float(cell) for cell in cells])
    if kinds == {date}:
        return pa.array([cell or None for cell in cells])
    return pa.array([_cell_text(cell, decimal) for cell in cells], pa.string())


def _cell_text(cell: Any, decimal: str = ".") -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell).replace(".", decimal)
    return str(cell)
