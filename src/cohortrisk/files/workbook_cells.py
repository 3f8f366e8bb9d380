"""Look through a workbook's XML before calamine reads it.

That checks the limits, and finds what calamine does not tell: errors, formulas without a result, and percent.
"""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from cohortrisk.errors import InputError
from cohortrisk.files import limits

_BUILT_IN_PERCENT_FORMATS = ("9", "10")
_DIGITS = "0123456789"


@dataclass
class Remarks:
    """On the cells of one column, by row. Rows count from 0."""

    errors: dict[int, str] = field(default_factory=dict)
    uncalculated: list[int] = field(default_factory=list)
    percent: list[int] = field(default_factory=list)


def remarks_on(path: Path, content: Path, sheet: str | None) -> dict[str, dict[int, Remarks]]:
    """For that sheet, or else for each, by column, counting from 0."""
    with zipfile.ZipFile(content) as archive:
        limits.check_workbook(path, archive)
        parts = {_part_key(name): name for name in archive.namelist()}

        def opened(name: str) -> IO[bytes]:
            return archive.open(parts[_part_key(name)])

        try:
            book, links = (ElementTree.parse(opened(name)) for name in ("workbook.xml", "_rels/workbook.xml.rels"))
            percent_styles = (
                _percent_styles(ElementTree.parse(opened("styles.xml"))) if "styles.xml" in parts else set()
            )
            lengths = _shared_lengths(opened("sharedStrings.xml")) if "sharedstrings.xml" in parts else []
            # Some programs write 0 for every formula's result, and ask Excel to calculate on opening.
            is_pending = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
            return {
                name: _SheetScan(path, percent_styles, lengths, is_pending).remarks(opened(part))
                for name, part in _sheet_parts(book.getroot(), links.getroot())
                if name == (sheet or name)
            }
        except InputError:
            raise
        except (LookupError, ValueError, ElementTree.ParseError, expat.ExpatError) as error:
            raise zipfile.BadZipFile from error


def _part_key(name: str) -> str:
    return name.lower().replace("\\", "/").removeprefix("/").removeprefix("xl/")


def _sheet_parts(book: ElementTree.Element, links: ElementTree.Element) -> Iterator[tuple[str, str]]:
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    for sheet in book.iterfind(".//{*}sheet"):
        yield from ((sheet.attrib["name"], targets[link]) for key, link in sheet.items() if key.endswith("}id"))


def _percent_styles(styles: "ElementTree.ElementTree[ElementTree.Element]") -> set[str]:
    """The styles that show a number times 100. A quoted or escaped percent sign does not."""
    formats = {*_BUILT_IN_PERCENT_FORMATS} | {
        custom.get("numFmtId")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", custom.get("formatCode", ""))
    }
    return {str(i) for i, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if style.get("numFmtId") in formats}


def _parse(xml: IO[bytes], on_start: Callable[[str, dict[str, str]], None], on_text: Callable[[str], None]) -> None:
    """Builds no tree, which would take many times the XML's size."""
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler, parser.buffer_text = on_start, on_text, True
    while block := xml.read(1 << 22):
        parser.Parse(block)
    parser.Parse(b"", True)


@cache
def _column_number(letters: str) -> int:
    """A sheet's column A is 1, and AA is 27."""
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(letters.upper()[:-9:-1]))


def _shared_lengths(xml: IO[bytes]) -> list[int]:
    """Of each of the texts that cells may point to."""
    lengths = [0]

    def on_start(tag: str, _: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "si":
            lengths.append(0)

    def on_text(text: str) -> None:
        lengths[-1] += len(text.encode())

    _parse(xml, on_start, on_text)
    return lengths[1:]


class _SheetScan:
    """A row or cell that does not say where it is follows the one before. Both count from 1 here."""

    def __init__(self, path: Path, percent_styles: set[str], shared_lengths: list[int], is_pending: bool) -> None:
        self._path, self._percent_styles, self._shared_lengths = path, percent_styles, shared_lengths
        self._is_pending = is_pending
        self._row = self._column = self._last_row = self._last_column = self._text_bytes = 0
        self._cell: dict[str, str] | None = None
        self._parts, self._texts = "", list[str]()
        self._remarks: dict[int, Remarks] = defaultdict(Remarks)
        self._formula_results: dict[int, dict[int, str]] = defaultdict(dict)

    def remarks(self, xml: IO[bytes]) -> dict[int, Remarks]:
        _parse(xml, self._on_start, self._texts.append)
        self._on_start("row", {})
        for column, by_row in self._formula_results.items():
            are_all_zero = {*by_row.values()} == {"0"} and self._is_pending
            self._remarks[column].uncalculated = [row for row, result in by_row.items() if are_all_zero or not result]
        return self._remarks

    def _on_start(self, tag: str, attributes: dict[str, str]) -> None:
        """This runs for every element, so a cell is noted when the next thing starts, and not on a call of its own."""
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if self._cell is not None:
            if tag in ("v", "f", "is"):
                self._parts += tag
                self._texts.clear()
                return
            if self._parts:  # Calamine passes over a cell that has only a format.
                self._note(self._cell)
            self._cell, self._parts = None, ""
        if tag == "c":
            self._cell, self._column = attributes, self._column + 1
            if place := attributes.get("r"):
                letters = place.rstrip(_DIGITS)
                self._row, self._column = int(place[len(letters) :]), _column_number(letters)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0

    def _note(self, cell: dict[str, str]) -> None:
        if self._row > self._last_row or self._column > self._last_column:
            self._last_row, self._last_column = max(self._row, self._last_row), max(self._column, self._last_column)
            limits.check_sheet(self._path, self._last_row, self._last_column)
        if cell.get("s") in self._percent_styles:
            self._remarks[self._column - 1].percent.append(self._row - 1)
        kind, is_formula = cell.get("t"), "f" in self._parts
        if not (is_formula or kind in ("s", "e")):
            return
        result = "".join(self._texts).strip() if "v" in self._parts else ""
        if kind == "s":
            self._text_bytes += self._shared_lengths[int(result)] if result else 0
            limits.check_cell_bytes(self._path, self._text_bytes)
        elif kind == "e":
            self._remarks[self._column - 1].errors[self._row - 1] = result or "#VALUE!"
        if is_formula and (self._is_pending if result else kind != "str"):  # Empty text is a result.
            self._formula_results[self._column - 1][self._row - 1] = result
