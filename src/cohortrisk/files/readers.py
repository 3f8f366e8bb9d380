"""Read the wanted columns of one file, whatever its format."""

import codecs
import csv
import mmap
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa

from cohortrisk import sql
from cohortrisk.config.settings import validate
from cohortrisk.errors import InputError, suggest
from cohortrisk.files import cell_bytes, database, limits
from cohortrisk.files.column import rows_have
from cohortrisk.files.delimited import layout_of, read_delimited, read_fixed_width
from cohortrisk.files.options import ReadingOptions, absence_of, split_name
from cohortrisk.files.sheet import HEADER_WITHIN_ROWS, Sheet, Wanted, choose, find_header
from cohortrisk.files.sifting import BATCH_ROWS, sifted
from cohortrisk.files.spelling import decimal_mark_in, key
from cohortrisk.files.stored_dates import stored_dates
from cohortrisk.files.workbook_cells import Remarks, remarks_on

_STATISTICAL = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".dta": "dta", ".sav": "sav", ".zsav": "sav"}
_WORKBOOKS = (".xlsx", ".xlsm")
_BINARY = (*_STATISTICAL, *_WORKBOOKS, ".parquet")
_XPT_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB(ER|V8)  HEADER RECORD")
_ICONV_NAMES = {"utf-8-sig": "utf-8", "mac-roman": "macintosh"}
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".rds", ".rdata", ".rda", ".zip", ".json", ".ncbi_enc")


class _Percent(float):
    """A workbook's fraction, to be read as the percentage that it shows."""


def reading_options(path: Path, **options: str | None) -> ReadingOptions:
    """How to read a file that is named on the command line, and not in a mapping."""
    if not path.is_file():
        raise InputError(absence_of(path))
    return validate(ReadingOptions, options, path)


def read_file(
    path: Path, reading: ReadingOptions, wanted: Wanted, positions: dict[str, tuple[int, int]] | None = None
) -> Sheet:
    """`positions` are those of a fixed-width file's columns."""
    suffix = split_name(path)[1]
    if suffix in _UNSUPPORTED:
        raise InputError(f"{path.name} is in a format that cannot be read. Save it as CSV, xlsx or Parquet.")
    encoding = reading.encoding or "utf-8-sig"  # Unlike plain UTF-8, Arrow checks this before it splits rows.
    with _as_messages(path, reading):
        if positions:
            return read_fixed_width(path, positions, encoding)
        if database.is_database(path):
            return _read_database(path, reading, wanted)
        if suffix not in _BINARY:
            return read_delimited(path, wanted, encoding)
        if not limits.is_gzipped(path):
            return _read_binary(path, path, reading, wanted)
        # These formats' readers need a file that they can seek in.
        limits.count_lines(path)
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, f"copy{suffix}")
            with limits.open_bytes(path) as compressed, copy.open("wb") as file:
                shutil.copyfileobj(compressed, file)
            return _read_binary(path, copy, reading, wanted)


def read_header(path: Path, reading: ReadingOptions, wanted: Wanted) -> list[str]:
    """The names of a file's columns, without reading its rows where the format allows."""
    suffix = split_name(path)[1]
    if suffix in _BINARY or database.is_database(path):
        return read_file(path, reading, wanted if suffix in _WORKBOOKS else Wanted(lambda _: False)).header
    with _as_messages(path, reading):
        return layout_of(path, wanted, reading.encoding or "utf-8-sig").header


@contextmanager
def _as_messages(path: Path, reading: ReadingOptions) -> Iterator[None]:
    try:
        yield
    except MemoryError:  # Arrow's would pass for damage below.
        raise
    except (
        UnicodeError,
        OSError,
        EOFError,
        zlib.error,
        zipfile.BadZipFile,
        csv.Error,
        pa.ArrowException,
    ) as error:
        raise _unreadable(path, reading, error) from None


def _unreadable(path: Path, reading: ReadingOptions, error: Exception) -> InputError:
    """A library's own message may quote a row, so it is not passed on."""
    if isinstance(error, UnicodeError) or any(sign in str(error) for sign in ("UTF8", "encoding", "character set")):
        return InputError(
            f"{path.name} is not text in {reading.encoding or 'UTF-8'}. Give its `encoding` (--encoding to init and "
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


def _read_binary(path: Path, content: Path, reading: ReadingOptions, wanted: Wanted) -> Sheet:
    suffix = split_name(path)[1]
    if suffix in _STATISTICAL:
        return _read_statistical(path, content, reading, wanted)
    if suffix == ".parquet":
        return _read_parquet(path, content, wanted)
    return _read_workbook(path, content, reading, wanted)


def _read_parquet(path: Path, content: Path, wanted: Wanted) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(content, pre_buffer=False) as file:
        header = file.schema_arrow.names
        names = [header[position] for position in choose(path, header, wanted)]
        limits.check_shape(path, rows=file.metadata.num_rows if names and not wanted.sieve else 0)
        _usable(path, file.schema_arrow.empty_table().select(names))
        cell_bytes.check(path, cell_bytes.of_parquet(path, content, names))
        if wanted.sieve:
            batches = file.iter_batches(BATCH_ROWS, columns=names, use_threads=False)
            return sifted(path, header, names, (_usable(path, batch) for batch in batches), wanted.sieve)
        table = _usable(path, file.read(names, use_threads=False))
    return Sheet(header, {name: table[name] for name in names})


def _read_database(path: Path, reading: ReadingOptions, wanted: Wanted) -> Sheet:
    if not reading.sheet:
        raise InputError(f"{path.name} is a DuckDB file. Name its table with `sheet` (--sheet to init and score).")
    with database.opened(path) as connection:
        try:
            rows = connection.sql(f"from {database.table_named(connection, reading.sheet)}")
        except InputError as error:
            raise InputError(f"{path.name} {error}") from None
        header, names = rows.columns, list(choose(path, rows.columns, wanted).values())
        if not names:
            return Sheet(header, {})
        rows = rows.select(", ".join(map(sql.identifier, names)))
        rows = rows if wanted.sieve else rows.limit(limits.MAX_ROWS + 1)
        _usable(path, rows.limit(0).to_arrow_table())
        cell_bytes.check(path, cell_bytes.of_database(rows))
        if wanted.sieve:
            batches = (_usable(path, batch) for batch in rows.to_arrow_reader(BATCH_ROWS))
            return sifted(path, header, names, batches, wanted.sieve)
        table = _usable(path, rows.to_arrow_table())
    limits.check_shape(path, rows=len(table))
    return Sheet(header, {name: table[name] for name in names})


def _usable(path: Path, rows: pa.Table | pa.RecordBatch) -> pa.Table:
    table = pa.table(rows)
    return pa.table({n: _parquet_column(table[n], f"{path.name}, column '{n}'") for n in table.column_names})


def _parquet_column(column: pa.ChunkedArray, source: str) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_dictionary(column.type) and not pa.types.is_string(column.type.value_type):
        column = column.cast(column.type.value_type)
    kind = column.type
    unusable = InputError(f"{source}: save it as numbers, text or dates, not {kind}.")
    if isinstance(kind, pa.UuidType):
        return _uuid_texts(column.cast(kind.storage_type))
    if isinstance(kind, pa.JsonType | pa.Bool8Type):
        return column.cast(kind.storage_type)
    # Other extensions, such as pandas's periods, store numbers that do not mean what they say.
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_nested(kind) or pa.types.is_duration(kind):
        raise unusable
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind):
        try:
            return column.cast(pa.string())
        except pa.ArrowInvalid:
            if kind != pa.binary(16):  # How some programs write a UUID.
                raise unusable from None
            return _uuid_texts(column)
    return column


def _uuid_texts(column: pa.ChunkedArray) -> pa.Array:
    encoded = column.dictionary_encode().combine_chunks()
    return pa.array([str(UUID(bytes=raw)) for raw in encoded.dictionary.to_pylist()], pa.string()).take(encoded.indices)


def _read_statistical(path: Path, content: Path, reading: ReadingOptions, wanted: Wanted) -> Sheet:
    import pyreadstat

    kind = _STATISTICAL[split_name(path)[1]]
    read = getattr(pyreadstat, f"read_{kind}")
    if kind == "xport":
        _check_transport(path, content)
    encoding = reading.encoding and _iconv_name(reading.encoding)
    try:
        _, about = read(str(content), metadataonly=True, encoding=encoding)
        limits.check_shape(path, rows=about.number_rows or 0)
        names = list(choose(path, about.column_names, wanted).values())
        if not names:
            return Sheet(about.column_names, {})
        read_rows = partial(read, str(content), encoding=encoding, disable_datetime_conversion=True)
        if kind != "xport":  # That holds every value in full.
            cell_bytes.check(path, cell_bytes.of_statistical(path, content, about, names, read_rows))
        frame, _ = read_rows(usecols=names)
    except (pyreadstat.ReadstatError, OverflowError) as error:
        raise _unreadable(path, reading, error) from None
    labels = {
        name: {key(str(code)): label for code, label in by_code.items()}
        for name, by_code in about.variable_value_labels.items()
    }
    sheet = Sheet(about.column_names, {name: pa.array(frame[name], from_pandas=True) for name in names}, labels)
    for name, column in sheet.columns.items():
        try:
            dates = stored_dates(column, kind, about.original_variable_types[name] or "")
        except InputError as error:
            sheet.problems[name] = str(error)
            continue
        if dates is not None:
            sheet.columns[name] = dates
        elif about.readstat_variable_types[name] == "float" and pa.types.is_floating(column.type):
            # Stata's default type holds 0.35 as 0.3499999940, which would fall below a threshold of 0.35.
            sheet.columns[name] = column.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    return sheet


def _iconv_name(encoding: str) -> str:
    """ReadStat decodes with iconv, which lacks some of Python's spellings, such as latin-1."""
    name = codecs.lookup(encoding).name.replace("_", "-")
    return _ICONV_NAMES.get(name, name)


def _check_transport(path: Path, content: Path) -> None:
    """An XPT file has no row count, so ReadStat would take a second data set for more rows of the first."""
    size = content.stat().st_size
    if not size or size % 80:  # It is made of 80-byte records.
        raise EOFError
    with content.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as records:
        members = sum(found.start() % 80 == 0 for found in _XPT_MEMBER.finditer(records))
    if members > 1:
        raise InputError(f"{path.name} holds {members} data sets (members). Export each to a file of its own.")


def _read_workbook(path: Path, content: Path, reading: ReadingOptions, wanted: Wanted) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    remarks_by_sheet = remarks_on(path, content, reading.sheet)
    try:
        with CalamineWorkbook.from_path(content) as workbook:
            names = workbook.sheet_names
            if reading.sheet and reading.sheet not in names:
                raise InputError(f"{path.name} has no sheet '{reading.sheet}'. {suggest(reading.sheet, names)}")
            headers = {}
            for name in [reading.sheet] if reading.sheet else names:
                last_read = workbook.get_sheet_by_name(name)
                top = last_read.to_python(nrows=HEADER_WITHIN_ROWS)
                headers[name] = find_header([[_cell_text(cell) for cell in row] for row in top], wanted)
            best = max(score for score, _ in headers.values())
            name, *others = (name for name, (score, _) in headers.items() if score == best)
            if others and best:
                raise InputError(
                    f"{path.name} has data on '{name}' and on '{others[0]}'. "
                    "Choose with `sheet` (--sheet to init and score)."
                )
            chosen = last_read if last_read.name == name else workbook.get_sheet_by_name(name)
            header, *rows = chosen.to_python()[headers[name][1] :] or [[]]
            top_row, left_column = chosen.start or (0, 0)
    except CalamineError as error:
        raise _unreadable(path, reading, error) from None
    titles = [_cell_text(cell) for cell in header]
    remarks, first_row = remarks_by_sheet[name], top_row + headers[name][1] + 1
    cells, problems = {}, {}
    for position, title in choose(path, titles, wanted).items():
        remarked = remarks.get(left_column + position, Remarks())
        cells[title] = _as_shown([row[position] for row in rows], remarked, first_row)
        if count := sum(row >= first_row for row in remarked.uncalculated):
            problems[title] = (
                f"{rows_have(count)} a formula that was never calculated. "
                "Open the workbook in Excel, recalculate it and save it."
            )
    first_cells = (cell for column in cells.values() for cell in column[:HEADER_WITHIN_ROWS])
    mark = decimal_mark_in(cell for cell in first_cells if isinstance(cell, str))
    columns = {title: _workbook_column(column, reading.decimal or mark or ".") for title, column in cells.items()}
    return Sheet(titles, columns, decimal_seen=mark, problems=problems)


def _as_shown(cells: list[Any], remarks: Remarks, first_row: int) -> list[Any]:
    """With errors by name. Cells formatted as percent hold fractions, and stay so unless the others are in percent."""
    for row, error in remarks.errors.items():
        if 0 <= row - first_row < len(cells):
            cells[row - first_row] = error
    percent = {row - first_row for row in remarks.percent}
    others = (cell for i, cell in enumerate(cells) if i not in percent)
    if percent and any(abs(cell) > 1 if type(cell) in (int, float) else _is_typed_percent(cell) for cell in others):
        return [_Percent(cell) if i in percent and type(cell) in (int, float) else cell for i, cell in enumerate(cells)]
    return cells


def _is_typed_percent(cell: Any) -> bool:
    """Text with a percent sign, or a number above 1 that was stored as text."""
    return isinstance(cell, str) and bool(re.fullmatch(r"\s*([\d.,]+\s*%|[1-9]\d*[.,]\d+|[2-9]|[1-9]\d+)\s*", cell))


def _workbook_column(cells: list[Any], decimal: str) -> pa.Array:
    """Cells that hold real numbers mean the same whatever the decimal mark of those typed as text."""
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds and kinds <= {int, float}:
        return pa.array([None if cell == "" else float(cell) for cell in cells])
    if kinds == {date}:
        return pa.array([cell or None for cell in cells])
    return pa.array([_cell_text(cell, decimal) for cell in cells], pa.string())


def _cell_text(cell: Any, decimal: str = ".") -> str:
    if isinstance(cell, _Percent):
        return f"{cell * 100:.15g}%".replace(".", decimal)
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell).replace(".", decimal)
    return str(cell)
