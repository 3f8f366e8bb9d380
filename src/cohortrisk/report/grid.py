"""A table's headings and footnotes, which the page, the workbook and the manuscript lay out alike."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, islice, product
from math import ceil
from string import ascii_lowercase

from cohortrisk.phrases import NOTE_SEPARATOR
from cohortrisk.report.blocks import ReportTable, Row, TableCell, TableColumn

_MOST_COLUMNS = 8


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


def in_parts(table: ReportTable) -> list[ReportTable]:
    """For paper: tables of a few columns, besides the row labels, which each one repeats."""
    header, most = table.header, _MOST_COLUMNS
    width = ceil((len(header) - 1) / ceil((len(header) - 1) / most))
    parts: list[list[int]] = [[]]
    for _, run in groupby(range(1, len(header)), lambda place: header[place].group or place):
        for places in (list(chunk) for _, chunk in groupby(enumerate(run), lambda pair: pair[0] // most)):
            if parts[-1] and (len(parts[-1]) >= width or len(parts[-1]) + len(places) > most):
                parts.append([])
            parts[-1] += [place for _, place in places]

    def cut(row: Row, places: list[int]) -> Row:
        return row._replace(cells=[row.cells[place] for place in [0, *places] if place < len(row.cells)])

    return [
        replace(table, columns=[header[place] for place in [0, *part]], rows=[cut(row, part) for row in table.rows])
        for part in parts
    ]
