"""Refuse a file that is too large, before reading it takes the machine's memory."""

import gzip
import zipfile
from pathlib import Path
from typing import IO

from cohortrisk.errors import InputError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 20_000
MAX_UNEVEN_ROWS = 1_000_000
MAX_LINE_BYTES = 1_000_000
MAX_WORKBOOK_CELLS = 25_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_EXPANSION = 100
"""How many times its own size a compressed file may hold, once that passes `FREE_BYTES`."""
FREE_BYTES = 100_000_000
FREE_CELL_BYTES = 500_000_000
"""The same for its cells, in the formats that store a repeated value once."""


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def check_shape(path: Path, rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path.name} has more than the limit of {MAX_ROWS:,} rows. Export fewer.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{path.name} has more than the limit of {MAX_COLUMNS:,} columns. Export fewer.")


def _check_expansion(path: Path, stored_bytes: int, expanded_bytes: int) -> None:
    if expanded_bytes > max(FREE_BYTES, MAX_EXPANSION * stored_bytes):
        raise InputError(
            f"{path.name} expands to more than the limit of {MAX_EXPANSION} times its size. "
            "If it is sound, save it as an uncompressed file."
        )


def count_lines(path: Path, *, holds_all: bool = True) -> int:
    """The limit on rows applies only if the reader `holds_all` of them."""
    lines = size = 0
    last = b"\n"
    with path.open("rb") as stored:
        file = gzip.GzipFile(fileobj=stored) if is_gzipped(path) else stored
        while block := file.read(1 << 22):
            lines, size, last = lines + block.count(b"\n"), size + len(block), block[-1:]
            check_shape(path, rows=lines - 1 if holds_all else 0)
            _check_expansion(path, stored.tell(), size)
    return lines + (last != b"\n")


def most_cell_bytes(path: Path) -> int:
    return max(FREE_CELL_BYTES, MAX_EXPANSION * path.stat().st_size)


def check_cell_bytes(path: Path, size: int) -> None:
    if size > FREE_CELL_BYTES and size > most_cell_bytes(path):
        raise InputError(
            f"{path.name} holds cells that take more than the limit of {MAX_EXPANSION} times its size, as when a "
            "long text is repeated. Leave such columns out, or save it as CSV."
        )


def check_workbook(path: Path, archive: zipfile.ZipFile) -> None:
    size = sum(member.file_size for member in archive.infolist())
    _check_expansion(path, path.stat().st_size, size)
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(f"{path.name} expands past the limit of {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")


def check_sheet(path: Path, rows: int, columns: int) -> None:
    """The reader holds every cell up to the farthest one in use, so a single stray cell can be too much."""
    if rows * columns > MAX_WORKBOOK_CELLS:
        raise InputError(
            f"{path.name} is past the limit for a workbook, {MAX_WORKBOOK_CELLS:,} cells up to the last one in "
            "use. Delete stray cells far from the table, or save it as CSV."
        )
    check_shape(path, columns=columns)
