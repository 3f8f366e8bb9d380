"""Refuse a file that is too large, before reading it takes the machine's memory."""

import gzip
import re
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


def column_number(letters: bytes) -> int:
    """A sheet's column A is 1, and AA is 27."""
    return sum((c - 64) * 26**i for i, c in enumerate(letters[::-1]))


def check_workbook(path: Path, content: Path) -> None:
    """The reader holds every cell up to the farthest one in use, so a single stray cell can be too much."""
    too_large = InputError(
        f"{path.name} is past the limit for a workbook, {MAX_WORKBOOK_CELLS:,} cells up to the last one in "
        "use. Delete stray cells far from the table, or save it as CSV."
    )
    with zipfile.ZipFile(content) as archive:
        size = sum(member.file_size for member in archive.infolist())
        _check_expansion(path, path.stat().st_size, size)
        if size > MAX_WORKBOOK_BYTES:
            raise too_large
        for name in archive.namelist():
            rows, width, tail = 0, 0, b""
            with archive.open(name) as member:
                while block := member.read(1 << 22):
                    block, tail = tail + block, block[-100:]
                    for letters in set(re.findall(rb' r="([A-Z]+)\d', block)):
                        width = max(width, column_number(letters))
                    rows = max([rows, *map(int, re.findall(rb'row r="(\d{1,9})', block))])
                    if rows * width > MAX_WORKBOOK_CELLS:
                        raise too_large
