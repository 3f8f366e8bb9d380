"""What every reader returns, and how a header is found and matched."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from cohortrisk.cohorts.limits import check_shape
from cohortrisk.errors import InputError

HEADER_WITHIN_ROWS = 100
Wanted = Callable[[str], bool]
"""Whether to read a column, given the `name_key` of its name."""


@dataclass
class Sheet:
    """The wanted columns of one file."""

    header: list[str]
    columns: dict[str, pa.Array | pa.ChunkedArray]
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    decimal_seen: str | None = None


def name_key(name: str) -> str:
    """What different spellings of one column's name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").replace("_", " ").casefold().split())


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> tuple[int, int]:
    """How many wanted names the header has, and its row: the first with about as many as any."""
    scores = [sum(bool(cell.strip()) and wanted(name_key(cell)) for cell in row) for row in rows]
    is_any_name_wanted = wanted("\0") or not any(scores)
    if is_any_name_wanted:  # Then the header is told by its width; dbGaP's comment lines are as wide.
        widths = [0 if row and row[0][:2] in ("#", "# ", "##") else sum(map(bool, row)) for row in rows]
        row = next((i for i, width in enumerate(widths) if 2 * width > max(widths)), 0)
    else:
        row = scores.index(max(scores))
    return (scores[row] if rows else 0), row


def choose(path: Path, header: Sequence[str], wanted: Wanted) -> dict[int, str]:
    """The wanted columns by position. Any without a name get distinct blank ones."""
    check_shape(path, columns=len(header))
    chosen = {i: name for i, name in enumerate(header) if name.strip() and wanted(name_key(name))}
    seen = set()
    for name in chosen.values():
        if name_key(name) in seen:
            raise InputError(f"{path.name} has two columns called '{name.strip()}'. Rename one of them.")
        seen.add(name_key(name))
    if wanted(""):  # A column without a name is often the ID, as R and pandas write it.
        unnamed = {i: " " * (i + 1) for i, name in enumerate(header) if not name.strip()}
        return dict(sorted((chosen | unnamed).items()))
    return chosen
