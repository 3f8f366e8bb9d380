"""What a sheet's XML says of its cells and calamine does not: errors, formulas without a result, and percent."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from cohortrisk.files.limits import column_number

_BUILT_IN_PERCENT_FORMATS = ("9", "10")
_CELL = re.compile(rb'<(?:\w+:)?c ([^>]*?\br="([A-Z]+)(\d+)"[^>]*)(?<!/)>(.*?)</(?:\w+:)?c>', re.DOTALL)
_RESULT = re.compile(rb"<(?:\w+:)?v\b[^>]*>([^<]+)<")


@dataclass
class Remarks:
    """On the cells of one column, by row. Rows count from 0."""

    errors: dict[int, str] = field(default_factory=dict)
    uncalculated: list[int] = field(default_factory=list)
    percent: list[int] = field(default_factory=list)


def remarks_on(content: Path, sheet_name: str) -> dict[int, Remarks]:
    """By column, counting from 0. Only the cells that a quick search points to are parsed."""
    with zipfile.ZipFile(content) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        xml = archive.read(_sheet_path(archive, book, sheet_name))
        percent_styles = _percent_styles(archive)
    remarks: dict[int, Remarks] = defaultdict(Remarks)
    for column, row, _, result in _cells_at(xml, rb' t="e"'):
        remarks[column].errors[row] = result.decode() or "#VALUE!"
    if percent_styles:
        for column, row, _, _ in _cells_at(xml, rb' s="(?:%b)"' % "|".join(percent_styles).encode()):
            remarks[column].percent.append(row)

    # Some programs write 0 for every formula's result, and ask Excel to calculate on opening.
    is_pending = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    results: dict[int, dict[int, bytes]] = defaultdict(dict)
    without_result = b"" if is_pending else rb"(?!\s*<(?:\w+:)?v>[^<])"
    for sign in (rb"</f>", rb":f>(?=\s*<)", rb"<f [^>]*/>"):
        for column, row, attributes, result in _cells_at(xml, sign + without_result):
            if result or b't="str"' not in attributes:  # Empty text is a result.
                results[column][row] = result
    for column, by_row in results.items():
        are_all_zero = is_pending and {*by_row.values()} == {b"0"}
        remarks[column].uncalculated = [row for row, result in by_row.items() if are_all_zero or not result]
    return remarks


def _cells_at(xml: bytes, sign: bytes) -> Iterator[tuple[int, int, bytes, bytes]]:
    """The column, row, attributes and result of each cell whose XML holds the sign."""
    root = re.search(rb"<(\w+:|)worksheet\b", xml)
    opening = b"<%bc " % (root[1] if root else b"")
    start = 0
    for found in re.finditer(sign, xml):
        start = max(start, xml.rfind(opening, start, found.end()))
        if (cell := _CELL.match(xml, start)) and cell.end() > found.start():
            result = _RESULT.search(cell[4])
            yield column_number(cell[2]) - 1, int(cell[3]) - 1, cell[1], result[1] if result else b""


def _sheet_path(archive: zipfile.ZipFile, book: ElementTree.Element, sheet_name: str) -> str:
    sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == sheet_name)
    link = next(value for name, value in sheet.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(found.attrib["Target"] for found in links if found.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _percent_styles(archive: zipfile.ZipFile) -> list[str]:
    """The styles that show a number times 100. A quoted or escaped percent sign does not."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {*_BUILT_IN_PERCENT_FORMATS} | {
        custom.get("numFmtId")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", custom.get("formatCode", ""))
    }
    return [str(i) for i, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if style.get("numFmtId") in formats]
