"""A Word document with real tables."""

import io
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor
from docx.table import _Cell

from cohortrisk.files.xml_text import for_xml
from cohortrisk.phrases import SIMULATED_WARNING, sentence
from cohortrisk.plots.style import WARNING
from cohortrisk.report import grid
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, TableCell, Text
from cohortrisk.report.pictures import Renderer
from cohortrisk.report.results import Results

_WIDTH, _TALLEST = 7.0, 7.4
"""In inches, within the margins of both A4 and letter paper, with room for a heading and a caption."""
_NARROW = ("Records", "Events")


class Draft:
    def __init__(self, results: Results, renderer: Renderer) -> None:
        self.results, self.renderer, self.document = results, renderer, Document()
        page, styles = self.document.sections[0], self.document.styles
        page.left_margin = page.right_margin = Inches(0.75)
        page.top_margin = page.bottom_margin = Inches(0.9)
        for name, size in {"Table Text": 7.5, "Table Note": 8, "Reference": 9.5}.items():
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.size = styles["Normal"], Pt(size)
        spacing = styles["Table Text"].paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(1), Pt(1), 1
        styles["Reference"].paragraph_format.space_after = Pt(3)
        styles["Table Note"].paragraph_format.keep_together = True
        styles["Caption"].paragraph_format.space_before = Pt(10)
        styles["Table Note"].paragraph_format.space_before = Pt(3)
        for name in ("Title", "Heading 1", "Heading 2", "Caption"):
            styles[name].font.color.rgb = RGBColor(0, 0, 0)
        for margin in styles["Table Grid"].element.xpath(".//w:tblCellMar/w:left | .//w:tblCellMar/w:right"):
            margin.set(qn("w:w"), "30")  # Twentieths of a point.
        self._cell_style = styles["Table Text"].style_id
        properties = self.document.core_properties
        properties.title, properties.author, properties.comments = for_xml(results.title)[:255], "", ""
        if results.is_simulated:
            run = page.header.paragraphs[0].add_run(SIMULATED_WARNING)
            run.bold, run.font.size, run.font.color.rgb = True, Pt(9), RGBColor.from_string(WARNING[1:])
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
        self.write(f"SIMULATED: {results.title}" if results.is_simulated else results.title, "Title")

    def write(self, text: str, style: str | None = None, *, keep_with_next: bool = False, lead: str = "") -> None:
        paragraph = self.document.add_paragraph(style=style)
        paragraph.paragraph_format.keep_with_next = keep_with_next or None
        if lead:
            paragraph.add_run(f"{lead}. ").bold = True
        paragraph.add_run(for_xml(text))

    def heading(self, text: str, level: int = 1, *, starts_page: bool = False) -> None:
        self.document.add_heading(for_xml(text), level).paragraph_format.page_break_before = starts_page or None

    def for_the_authors(self, what: str) -> None:
        self.document.add_paragraph().add_run(f"[For the authors: {what}.]").italic = True

    def add(self, block: Exhibit, label: str = "") -> None:
        parts = [label, block.title, self._scope(block), "SIMULATED data" * self.results.is_simulated]
        title = " ".join(map(sentence, filter(None, parts)))
        if isinstance(block, Text):
            if block.title:
                self.heading(block.title, 2)
            for paragraph in block.paragraphs:
                self.write(paragraph, "List Bullet" if block.is_list else None)
        elif isinstance(block, Figure):
            self._figure(block, title)
        elif isinstance(block, ReportTable):
            self._table(block, title if block.title else "")

    def _scope(self, block: Exhibit) -> str:
        """A regression's terms hold for every horizon."""
        has_no_horizon = block.part == Part.SUPPLEMENT or block.name == "coefficients"
        return self.results.scope(
            block.view._replace(subgroup=None, horizon=None if has_no_horizon else block.view.horizon)
        )

    def _figure(self, figure: Figure, title: str) -> None:
        picture, caption = self.renderer.picture(figure), self.renderer.caption(figure)
        width, height = picture.inches
        paragraph = self.document.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        file, scale = self.renderer.folder / f"{picture.stem}.png", min(1, _WIDTH / width, _TALLEST / height)
        shape = paragraph.add_run().add_picture(str(file), Inches(width * scale))
        shape._inline.docPr.set("descr", for_xml(f"{title} {caption}"))  # Alt text has no setting in python-docx.
        self.write(title, "Caption", keep_with_next=True)
        self.write(caption, "Table Note")

    def _table(self, table: ReportTable, title: str) -> None:
        letters = grid.footnotes(table.rows)
        for position, part in enumerate(grid.in_parts(table)):
            if title:
                self.write("Continued." if position else title, "Caption", keep_with_next=True)
            self._grid(part, letters)
        notes = [table.caption, *(f"{letter}: {sentence(note)}" for note, letter in letters.items())]
        self.write(" ".join(filter(None, notes)), "Table Note")

    def _grid(self, table: ReportTable, letters: dict[str, str]) -> None:
        header = table.header
        words = 2.8 if all(column.is_text for column in header[1:]) else 1.5
        first = 1.3 if len(header) > 7 else 2.2
        shares = [first, *(words if one.is_text else 0.7 if one.label in _NARROW else 1.1 for one in header[1:])]
        widths = [Inches(_WIDTH * share / sum(shares)) for share in shares]
        own = self.document.add_table(0, len(header), "Table Grid")
        own.autofit = False
        for column, width in zip(own.columns, widths, strict=True):
            column.width = width
        upper = [(column.group, width) for column, width in grid.spans(header)]
        heads: list[list[tuple[Any, int]]] = list(filter(None, [upper, [(column.label, 1) for column in header]]))
        body = [[(cell, len(header) if len(row.cells) == 1 else 1) for cell in row.cells] for row in table.rows]
        for number, line in enumerate([*heads, *body]):
            row, place, is_head = own.add_row(), 0, number < len(heads)
            # Neither repeating a header on each page nor keeping a row whole has a setting in python-docx.
            for name in ["w:cantSplit", *["w:tblHeader"] * is_head]:
                row._tr.get_or_add_trPr().append(OxmlElement(name, {qn("w:val"): "true"}))
            cells = row.cells
            for value, span in line:
                cell = cells[place].merge(cells[place + span - 1]) if span > 1 else cells[place]
                is_number = bool(place) and not header[place].is_text
                self._cell(cell, value, letters, is_bold=is_head or span > 1, is_number=is_number)
                if len(body) < 15 or is_head or span > 1:
                    cell.paragraphs[0].paragraph_format.keep_with_next = True
                place += span

    def _cell(
        self, cell: _Cell, value: TableCell | str | int, letters: dict[str, str], *, is_bold: bool, is_number: bool
    ) -> None:
        paragraph = cell.paragraphs[0]
        paragraph._p.style = self._cell_style  # By its id, since finding a style by name is slow.
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if is_number else None
        text = f"{value:,}" if isinstance(value, int) else for_xml(str(value))
        run = paragraph.add_run(
            text.replace(" (", "\n(") if is_number and cell.width and cell.width < Inches(1.3) else text
        )
        run.bold = is_bold or (isinstance(value, TableCell) and value.strong) or None
        if marks := grid.marks_of(value, letters):
            paragraph.add_run(marks).font.superscript = True

    def save(self, file: Path) -> None:
        """With fixed dates, so that the same results give the same bytes."""
        properties, written = self.document.core_properties, io.BytesIO()
        properties.created = properties.modified = datetime(2000, 1, 1)
        self.document.save(written)
        with zipfile.ZipFile(written) as dated, zipfile.ZipFile(file, "w") as undated:
            for name in dated.namelist():
                undated.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)
