"""A table's headings and footnotes, which the page and the workbook lay out alike."""

from collections.abc import Iterable
from itertools import groupby, islice, product
from string import ascii_lowercase

from cohortrisk.phrases import NOTE_SEPARATOR
from cohortrisk.report.blocks import Row, TableCell, TableColumn


def spans(header: list[TableColumn]) -> list[tuple[TableColumn, int]]:
    """The upper row of a header, as each group's first column and its width. It is empty without groups."""
    if not any(column.group for column in header):
        return []
    runs = [list(run) for _, run in groupby(header, lambda column: (column.group, column.model))]
    return [(run[0], len(run)) for run in runs]


def footnotes(rows: Iterable[Row]) -> dict[str, str]:
    """A letter for each distinct note."""
    notes = dict.fromkeys(note for row in rows for cell in row.cells for note in notes_of(cell))
    letters = ("".join(word) for length in (1, 2, 3) for word in product(ascii_lowercase, repeat=length))
    return dict(zip(notes, islice(letters, len(notes)), strict=True))


def notes_of(cell: TableCell | str | int) -> list[str]:
    return cell.note.split(NOTE_SEPARATOR) if isinstance(cell, TableCell) and cell.note else []


def marks_of(cell: TableCell | str | int, letters: dict[str, str]) -> str:
    return ",".join(sorted([letters[note] for note in notes_of(cell)]))
