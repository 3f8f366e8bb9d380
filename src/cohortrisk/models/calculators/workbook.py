"""A calculator as a workbook with live formulas."""

from datetime import datetime
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs

from cohortrisk.files.xml_text import for_xml
from cohortrisk.models.calculators.calculator import EXTRAPOLATE, Calculator, Entry
from cohortrisk.models.calculators.expressions import CannotBeWritten, Operand, operation
from cohortrisk.models.calculators.spreadsheet import formula_of, quoted
from cohortrisk.models.calculators.steps import WeightedSum, WorkingStep
from cohortrisk.models.equations.formulas import PRETEST

_ENTRY = {"locked": False, "bg_color": "#fff7d6", "border": 1, "border_color": "#98a2ad", "align": "right"}
_STYLES = {
    "plain": {},
    "title": {"bold": True, "font_size": 14},
    "bold": {"bold": True},
    "head": {"bold": True, "bottom": 1},
    "head_right": {"bold": True, "bottom": 1, "align": "right"},
    "entry": _ENTRY,
    "percent_entry": _ENTRY | {"num_format": "0.0%"},
    "percent": {"num_format": "0.0%", "align": "right"},
    "answer": {"num_format": "0.0%", "align": "right", "bold": True},
    "check": {"font_color": "#a3330b", "indent": 1},
    "hint": {"font_color": "#566270", "indent": 1},
    "warning": {"text_wrap": True, "valign": "top", "font_color": "#a3330b", "bold": True},
    "words": {"text_wrap": True, "valign": "top", "font_color": "#566270"},
}
_LINE = 120
"""Characters that fit across the sheet."""
_LONGEST_FORMULA = 8192
"""Excel's limit."""
_FIRST_LIST_COLUMN = 4


def write_workbook(calculator: Calculator, file: Path) -> None:
    """Results stay empty until every input passes its checks."""
    book = Workbook(file, {"in_memory": True})
    # A fixed date, so that reruns give the same bytes.
    book.set_properties({"title": for_xml(calculator.title), "created": datetime(2000, 1, 1)})
    page, workings = _RowsSheet(book, "Calculator", [46, 20, 40, 28]), _WorkingsSheet(book)
    page.sheet.hide_gridlines(2)
    page.row((calculator.title, "title"))
    if calculator.warning:
        page.words(calculator.warning, "warning")
    page.words(f"{calculator.summary} Fill in the yellow cells.")
    page.row(("Input", "head"), ("Value", "head_right"), ("", "head"), ("", "head"))

    typed = {entry.name: f"Calculator!B{row}" for row, entry in enumerate(calculator.entries, page.rows + 1)}
    for entry in calculator.entries:
        workings.read(entry, typed[entry.name])
    faults = []
    for entry in calculator.entries:
        faults.append(workings.fault(entry, typed[entry.name]))
        if choices := workings.choices(entry):
            page.sheet.data_validation(page.rows, 1, page.rows, 1, {"validate": "list", "source": choices})
        message = f'IF({faults[-1]}="",{workings.message(entry, notes=True)},{faults[-1]})'
        first = "no" if entry.name == EXTRAPOLATE else ""
        style = "percent_entry" if entry.name == PRETEST else "entry"
        page.row((_title_of(entry), "plain"), (first, style), ("", "check", message), (entry.allowed, "hint"))
    is_ready = workings.add("Every input is usable", f"LEN({'&'.join(faults) or quoted('')})=0")
    for step in calculator.steps:
        workings.take(step)

    def shown(value: Operand, style: str = "percent") -> tuple[str, str, str]:
        return "", style, f'IF({is_ready},IFERROR({formula_of(value, workings.cells)},""),"")'

    page.row()
    if calculator.categories:
        page.row((calculator.marker_label, "head"), ("Probability", "head_right"), ("Post-test risk", "head_right"))
        for probability, risk in calculator.categories:
            page.row((risk.label, "plain"), shown(probability.value), shown(risk.value))
        page.row()
    main, *others = calculator.results
    uncovered = f'IF(ISERROR({formula_of(main.value, workings.cells)}),"The model does not cover this person","")'
    status = f'IF({is_ready},{uncovered},"Complete the inputs")'
    page.row((main.label, "bold"), shown(main.value, "answer"), ("", "check", status))
    for result in others:
        page.row((result.label, "bold"), shown(result.value, "answer"))
    page.row()
    for text in calculator.sources:
        page.words(text)
    for sheet in book.worksheets():
        sheet.protect()
        sheet.fit_to_pages(1, 0)
    book.close()


def _title_of(entry: Entry) -> str:
    unit = "%" if entry.name == PRETEST else entry.unit
    is_optional = entry.is_optional and entry.name != EXTRAPOLATE
    return entry.label + (f" ({unit})" if unit else "") + (", optional" if is_optional else "")


class _RowsSheet:
    def __init__(self, book: Workbook, name: str, widths: list[int]) -> None:
        self.sheet, self.rows = book.add_worksheet(name), 0
        self.styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)

    def row(self, *cells: tuple[str, ...]) -> None:
        """A cell is its text and style, and perhaps a formula."""
        for column, (text, style, *formula) in enumerate(cells):
            if formula and len(formula[0]) >= _LONGEST_FORMULA:
                raise CannotBeWritten(
                    f"The step '{cells[0][0][:80]}' needs a longer formula than Excel takes. Write .html or .sql."
                )
            if formula:  # With no stored result, a program that does not recalculate shows nothing, rather than zero.
                self.sheet.write_formula(self.rows, column, f"={formula[0]}", self.styles[style], "")
            elif text:
                self.sheet.write_string(self.rows, column, for_xml(text), self.styles[style])
            else:
                self.sheet.write_blank(self.rows, column, None, self.styles[style])
        self.rows += 1

    def words(self, text: str, style: str = "words") -> None:
        self.sheet.merge_range(self.rows, 0, self.rows, 3, "", self.styles[style])
        self.sheet.set_row(self.rows, 15 * (1 + len(text) // _LINE) + 6)
        self.row((text, style))


class _WorkingsSheet(_RowsSheet):
    """The inputs as the equation reads them, and then its terms, coefficients and steps, one to a row."""

    def __init__(self, book: Workbook) -> None:
        super().__init__(book, "Workings", [84, 15, 15])
        self.row(("Step or term", "bold"), ("Value", "bold"), ("Coefficient", "bold"))
        self.cells: dict[str, str] = {}
        self._lists: dict[str, tuple[str, str]] = {}
        """Where each category's labels and levels are."""

    def add(self, label: str, formula: str, coefficient: float | None = None) -> str:
        if coefficient is not None:
            self.sheet.write_number(self.rows, 2, coefficient)
        self.row((label, "plain"), ("", "plain", formula))
        return f"Workings!B{self.rows}"

    def take(self, step: WorkingStep) -> None:
        if isinstance(step.value, WeightedSum):
            first = self.rows + 1
            for label, coefficient, value in step.value.addends:
                self.add(label, formula_of(value, self.cells), coefficient)
            formula = f"SUMPRODUCT(B{first}:B{self.rows},C{first}:C{self.rows})"
        else:
            formula = formula_of(step.value, self.cells)
        self.cells[step.key] = self.add(step.label, formula)

    def read(self, entry: Entry, typed: str) -> None:
        if entry.type == "number":
            value = f"IF(ISNUMBER({typed}),{typed},NA())"
        elif entry.type == "yes_no":
            value = f'IF(TRIM({typed})="yes",1,IF(TRIM({typed})="no",0,NA()))'
        elif entry.levels:
            labels, levels = self._write_lists(entry)
            # MATCH would read * and ? in a level as wildcards.
            place = "SUMPRODUCT(MAX((LOWER(TRIM({0}))=LOWER(TRIM({1})))*(ROW({1})-1)))"
            by_label, by_level = (place.format(typed, names) for names in (labels, levels))
            value = f"IF({by_label}>0,INDEX({levels},{by_label}),IF({by_level}>0,INDEX({levels},{by_level}),NA()))"
        else:
            value = f'IF(TRIM({typed})="",NA(),TRIM({typed}))'
        self.cells[entry.name] = self.add(entry.name if entry.name != EXTRAPOLATE else entry.label, value)

    def _write_lists(self, entry: Entry) -> tuple[str, str]:
        """In cells, since a list within a rule can hold no comma and only 255 characters."""
        places = []
        for offset, (title, texts) in enumerate([(entry.label, entry.levels.values()), (entry.name, entry.levels)]):
            column = _FIRST_LIST_COLUMN + 2 * len(self._lists) + offset
            for row, text in enumerate([title, *texts]):
                self.sheet.write_string(row, column, for_xml(text), None if row else self.styles["bold"])
            self.sheet.set_column(column, column, 18)
            places.append(f"Workings!{xl_range_abs(1, column, len(entry.levels), column)}")
        self._lists[entry.name] = places[0], places[1]
        return self._lists[entry.name]

    def choices(self, entry: Entry) -> list[str] | str:
        return ["no", "yes"] if entry.type == "yes_no" else f"={self._lists[entry.name][0]}" if entry.levels else ""

    def message(self, entry: Entry, *, notes: bool) -> str:
        parts = [part for check in entry.checks if check.is_only_a_note == notes for part in check[:2]]
        return formula_of(operation("case", *parts, ""), self.cells)

    def fault(self, entry: Entry, typed: str) -> str:
        """The cell that says why an entry cannot be used, or else is empty."""
        remedy = quoted("Enter a number" if entry.type == "number" else "Choose from the list")
        is_unreadable = f'AND(TRIM({typed})<>"",ISERROR({self.cells[entry.name]}))'
        return self.add(f"Check of {entry.label}", f"IF({is_unreadable},{remedy},{self.message(entry, notes=False)})")
