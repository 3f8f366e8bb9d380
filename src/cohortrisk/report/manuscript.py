"""A draft of a paper's methods and results, as a Word document with real tables."""

import io
import zipfile
from collections import Counter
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

from cohortrisk.columns import EVERYONE
from cohortrisk.files.xml_text import for_xml
from cohortrisk.phrases import SIMULATED_WARNING, plural, sentence
from cohortrisk.plots.style import WARNING
from cohortrisk.report import grid
from cohortrisk.report.blocks import Answers, Exhibit, Figure, Part, ReportTable, Section, TableCell, Text
from cohortrisk.report.formulas import READING, fitted_models
from cohortrisk.report.pictures import Renderer
from cohortrisk.report.results import Results

_WIDTH, _TALLEST = 7.0, 8.2
"""In inches, within the margins of both A4 and letter paper."""
_BY_MODEL = ("effects", "case_mix_findings")
_NARROW = ("Records", "Events")


def write_manuscript(results: Results, sections: list[Section], renderer: Renderer, file: Path) -> None:
    draft = _Draft(results, renderer)
    # The views that the page opens with, at each threshold, and some for each model.
    blocks: dict[str, dict[object, Exhibit]] = {}
    for block in (block for section in sections for block in section.blocks):
        population, subgroup, model, threshold, horizon = block.view
        if (
            population in (None, results.main_population)
            and subgroup in (None, EVERYONE)
            and horizon in (None, results.horizon)
        ):
            blocks.setdefault(block.name, {}).setdefault(model if block.name in _BY_MODEL else threshold, block)
    shown = [block for views in blocks.values() for block in views.values()]
    for heading, parts in {"Methods": [Part.METHODS], "Results": [Part.PARTICIPANTS, Part.RESULTS]}.items():
        draft.document.add_heading(heading)
        for block in (block for part in parts for block in shown if block.part == part):
            draft.add(block, is_titled=block.title != heading)
    if fitted := list(fitted_models(results)):
        draft.document.add_heading(Part.FITS.value).paragraph_format.page_break_before = True
        for block in (block for block in shown if block.part == Part.FITS):
            draft.add(block)
        draft.write("Working out a risk", "Heading 2")
        draft.write(READING)
        for block in fitted:
            draft.add(block)
    if "tripod_summary" in blocks:
        draft.document.add_heading("Appendix: TRIPOD+AI checklist").paragraph_format.page_break_before = True
        for block in (*blocks["tripod_summary"].values(), *blocks.get("tripod_ai", {}).values()):
            draft.add(block)
    draft.save(file)


class _Draft:
    def __init__(self, results: Results, renderer: Renderer) -> None:
        self.results, self.renderer, self.document, self.numbers = results, renderer, Document(), Counter[str]()
        page, styles = self.document.sections[0], self.document.styles
        page.left_margin = page.right_margin = Inches(0.75)
        page.top_margin = page.bottom_margin = Inches(0.9)
        for name, size in {"Table Text": 7.5, "Table Note": 8}.items():
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.size = styles["Normal"], Pt(size)
        spacing = styles["Table Text"].paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(1), Pt(1), 1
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

    def write(self, text: str, style: str | None = None, *, keep_with_next: bool = False) -> None:
        self.document.add_paragraph(for_xml(text), style).paragraph_format.keep_with_next = keep_with_next or None

    def add(self, block: Exhibit, *, is_titled: bool = True) -> None:
        if isinstance(block, Text):
            if block.title and is_titled:
                self.write(block.title, "Heading 2")
            for paragraph in block.paragraphs:
                self.write(paragraph, "List Bullet" if block.is_list else None)
        elif isinstance(block, Answers):
            for answer in block.answers:
                self.write(answer.question, "Heading 2")
                for text in answer.sentences:
                    self.write(text, "List Bullet")
                if answer.further:
                    self.write(
                        f"The report has {plural(len(answer.further), 'further statement')} on this.", "Table Note"
                    )
        elif isinstance(block, Figure):
            self._figure(block)
        elif isinstance(block, ReportTable):
            self._table(block)

    def _heading(self, kind: str, block: Exhibit) -> str:
        """Only results are numbered, so that Table 1 describes the participants."""
        is_numbered = block.part in (Part.PARTICIPANTS, Part.RESULTS)
        self.numbers[kind] += is_numbered
        parts = [f"{kind} {self.numbers[kind]}" * is_numbered, block.title, self.results.scope(block.view)]
        return " ".join(map(sentence, filter(None, [*parts, "SIMULATED data" * self.results.is_simulated])))

    def _figure(self, figure: Figure) -> None:
        picture = self.renderer.picture(figure)
        width, height = picture.inches
        paragraph = self.document.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        file, scale = self.renderer.folder / f"{picture.stem}.png", min(1, _WIDTH / width, _TALLEST / height)
        paragraph.add_run().add_picture(str(file), Inches(width * scale))
        self.write(self._heading("Figure", figure), "Caption", keep_with_next=True)
        self.write(self.renderer.caption(figure), "Table Note")

    def _table(self, table: ReportTable) -> None:
        letters = grid.footnotes(table.rows)
        for position, part in enumerate(grid.in_parts(table)):
            if table.title:
                self.write("Continued." if position else self._heading("Table", table), "Caption", keep_with_next=True)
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
