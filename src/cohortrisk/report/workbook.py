"""Every table of the report, in one formatted workbook."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from cohortrisk.files.xml_text import for_xml
from cohortrisk.phrases import SIMULATED_WARNING, sentence
from cohortrisk.plots.style import MUTED, WARNING
from cohortrisk.report import grid
from cohortrisk.report.blocks import ReportTable, Section, TableCell
from cohortrisk.report.results import Results
from cohortrisk.report.wording import unused

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "warning": {"bold": True, "font_color": WARNING},
    "scope": {"bold": True, "font_size": 12},
    "note": {"font_color": MUTED, "text_wrap": True},
    "header": {"bold": True, "font_color": "#ffffff", "bg_color": "#12344d", "text_wrap": True, "align": "center"},
    "heading": {"bold": True, "bg_color": "#eef1f4"},
    "words": {"text_wrap": True},
    "value": {"align": "right", "num_format": "#,##0"},
    "strong": {"align": "right", "bold": True},
    "mark": {"font_script": 1},
    "link": {"font_color": "#0b4f7c", "underline": 1},
}


def write_workbook(results: Results, sections: list[Section], file: Path) -> None:
    tables: dict[str, list[ReportTable]] = {}
    for block in (block for section in sections for block in section.blocks if isinstance(block, ReportTable)):
        tables.setdefault(block.name, []).append(block)
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties(
            {"title": for_xml(results.title)[:255], "created": datetime(2000, 1, 1)}
        )  # Same bytes each run.
        styles = {name: book.add_format({"valign": "top", **style}) for name, style in _STYLES.items()}
        contents = _Sheet(book, "Contents", results.title, results, styles)
        contents.sheet.set_column(0, 0, 110)
        taken = {"Contents"}
        for name, views in tables.items():
            views.sort(key=lambda table: table.view.population != results.main_population)
            tab = unused(name.replace("_", " ").capitalize()[:28], taken)
            _Sheet(book, tab, views[0].title, results, styles).write_views(views)
            contents.sheet.write_url(contents.line, 0, f"internal:'{tab}'!A1", styles["link"], _literal(views[0].title))
            contents.line += 1
        contents.line += 1
        contents.write(
            "Every estimate is also in metrics.tsv or contrasts.tsv, with all the digits that may be shared.", "note"
        )


class _Sheet:
    """Text never goes through `write`, which would make some of it a formula or a link."""

    def __init__(self, book: Workbook, tab: str, title: str, results: Results, styles: dict[str, Any]) -> None:
        self.sheet, self.results, self.styles, self.line = book.add_worksheet(tab), results, styles, 0
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.write(title, "title")
        if results.is_simulated:
            self.write(SIMULATED_WARNING, "warning")
            self.sheet.set_header("&CSIMULATED")
        self.line += 1

    def write(self, text: str, style: str) -> None:
        self._merged(0, 1, text, style)
        self.line += 1

    def write_views(self, views: list[ReportTable]) -> None:
        widths = _widths(views)
        for place, width in enumerate(widths):
            self.sheet.set_column(place, place, width)
        letters = grid.footnotes(row for table in views for row in table.rows)
        for table in views:
            if scope := self.results.scope(table.view):
                self.write(scope, "scope")
            self._header(table)
            if table is views[0]:
                self.sheet.freeze_panes(self.line if len(views) == 1 else 0, 1)
            self._body(table, letters)
            self.line += 1
        captions = dict.fromkeys(table.caption for table in views if table.caption)
        for text in [*captions, *(f"{letter}: {sentence(note)}" for note, letter in letters.items())]:
            self.sheet.set_row(self.line, 15 * ceil(1.1 * len(text) / sum(widths)))
            self._merged(0, len(widths), text, "note")
            self.line += 1

    def _merged(self, place: int, width: int, text: str, style: str) -> None:
        if width > 1:
            self.sheet.merge_range(self.line, place, self.line, place + width - 1, "", self.styles[style])
        self.sheet.write_string(self.line, place, _literal(text), self.styles[style])

    def _header(self, table: ReportTable) -> None:
        upper = [(column.group, width) for column, width in grid.spans(table.header)]
        for headings in filter(None, [upper, [(column.label, 1) for column in table.header]]):
            place = 0
            for text, width in headings:
                self._merged(place, width, text, "header")
                place += width
            self.line += 1

    def _body(self, table: ReportTable, letters: dict[str, str]) -> None:
        header, styles = table.header, self.styles
        for row in table.rows:
            if len(row.cells) == 1:
                self._merged(0, len(header), str(row.cells[0]), "heading")
            for place, cell in enumerate(row.cells if len(row.cells) > 1 else []):
                is_strong = isinstance(cell, TableCell) and cell.strong
                style = styles["words" if header[place].is_text or not place else "strong" if is_strong else "value"]
                if isinstance(cell, int):
                    self.sheet.write_number(self.line, place, cell, style)
                elif marks := grid.marks_of(cell, letters):
                    self.sheet.write_rich_string(self.line, place, for_xml(str(cell)), styles["mark"], marks, style)
                else:
                    self.sheet.write_string(self.line, place, _literal(str(cell)), style)
            self.line += 1


def _literal(text: str) -> str:
    """XlsxWriter takes a string within <r> tags for its own markup."""
    text = for_xml(text)
    return f"{text} " if text.endswith("</r>") else text


def _widths(views: Sequence[ReportTable]) -> list[int]:
    widths = [14] * max(len(table.columns) for table in views)
    for row in (row for table in views for row in table.rows if len(row.cells) > 1):
        for place, cell in enumerate(row.cells):
            widths[place] = max(widths[place], min(len(str(cell)) + 3, 70))
    return widths
