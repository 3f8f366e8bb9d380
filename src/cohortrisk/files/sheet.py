"""What every reader returns, and how a header is found and matched."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from cohortrisk.errors import InputError
from cohortrisk.files.column import Column
from cohortrisk.files.limits import check_shape
from cohortrisk.files.spelling import Spelling

HEADER_WITHIN_ROWS = 100


@dataclass(frozen=True)
class Sieve:
    """Which rows to keep while a file is read."""

    is_column: Callable[[str], bool]
    """Asked of the `name_key` of a name."""
    keeps: Callable[[Column], np.ndarray] | None
    """Which of that column's values stay, asked of one batch of rows after another. None keeps all rows."""


@dataclass(frozen=True)
class Wanted:
    """Which columns to read."""

    is_sought: Callable[[str], bool]
    """Asked of the `name_key` of a name. These names tell the header from other rows."""
    with_the_rest: bool = False
    sieve: Sieve | None = None
    """For a table that may not fit in memory. Its rows may come in any order."""


@dataclass
class Sheet:
    """The wanted columns of one file."""

    header: list[str]
    columns: dict[str, pa.Array | pa.ChunkedArray]
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    decimal_seen: str | None = None
    problems: dict[str, str] = field(default_factory=dict)
    """Why a column's values cannot be trusted. That matters only once it is used."""
    places: dict[str, np.ndarray] = field(default_factory=dict)
    """After a sieve, a column holds values without most of their repeats, and this gives each row's among them."""

    @property
    def size(self) -> int:
        return len(next(iter((self.places or self.columns).values()), []))

    def values(self, title: str, path: Path) -> pa.Array | pa.ChunkedArray:
        if title in self.problems:
            raise InputError(f"{path.name}, column '{title}': {self.problems[title]}")
        return self.columns[title]

    def column(self, title: str, path: Path, decimal: str | None = None) -> Column:
        how = Spelling(decimal, decimal_seen=self.decimal_seen, labels=self.labels.get(title, {}))
        return Column.of(self.values(title, path), f"{path.name}, column '{title}'", how)


@lru_cache(maxsize=10_000)
def name_key(name: str) -> str:
    """What different spellings of one column's name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").replace("_", " ").casefold().split())


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> tuple[int, int]:
    """How many sought names the header has, and its row: the first with as many as any."""
    scores = [sum(bool(cell.strip()) and wanted.is_sought(name_key(cell)) for cell in row) for row in rows]
    if any(scores):
        return max(scores), scores.index(max(scores))
    # Then the header is told by its width; dbGaP's comment lines are as wide.
    widths = [0 if row and row[0][:2] in ("#", "# ", "##") else sum(map(bool, row)) for row in rows]
    return 0, next((i for i, width in enumerate(widths) if 2 * width > max(widths)), 0)


def choose(path: Path, header: Sequence[str], wanted: Wanted) -> dict[int, str]:
    """The wanted columns by position."""
    check_shape(path, columns=len(header))
    chosen, seen = {}, set()
    for position, name in enumerate(header):
        if name.strip() and (wanted.with_the_rest or wanted.is_sought(name_key(name))):
            if name_key(name) in seen:
                raise InputError(f"{path.name} has two columns called '{name.strip()}'. Rename one of them.")
            seen.add(name_key(name))
            chosen[position] = name
        elif wanted.with_the_rest:
            # A column without a name is often the ID, as R and pandas write it. Each gets a blank of its own.
            chosen[position] = " " * (position + 1)
    return chosen
