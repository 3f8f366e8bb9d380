"""A workbook that updates one person's pretest risk, with live formulas made from an equation file."""

from datetime import datetime
from pathlib import Path

from xlsxwriter import Workbook

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.files.xml_text import for_xml
from cohortrisk.models.equations.categories import category_labels
from cohortrisk.models.equations.format import Equation, Input, load_equation
from cohortrisk.models.equations.formulas import PRETEST
from cohortrisk.models.equations.pretest import update_of, with_pretest
from cohortrisk.models.equations.spreadsheet import quoted
from cohortrisk.models.equations.workings import Workings
from cohortrisk.models.labels import label_of
from cohortrisk.target import duration

_YES_NO = ["no", "yes"]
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
    "words": {"text_wrap": True, "valign": "top", "font_color": "#566270"},
}
_LINE = 100
"""Characters that fit across the sheet."""


def write_calculator(equation: Equation, file: Path, remark: str = "") -> None:
    """Results stay empty until every input that they need passes its check."""
    update = update_of(equation)
    pretest = load_equation(update.usual_pretest) if update.usual_pretest and not update.pretest else None
    whole = with_pretest(equation, pretest) if pretest else equation
    book = Workbook(file, {"in_memory": True})
    book.set_properties(
        {"title": for_xml(equation.label), "created": datetime(2000, 1, 1)}
    )  # Reruns give the same bytes.
    page = _Page(book)
    workings = Workings(book.add_worksheet("Workings"), page.styles["bold"])
    page.row((equation.label, "title"))
    page.words(f"{equation.outcome}: risk within {duration(whole.horizon or 0)}. Fill in the yellow cells. {remark}")
    page.row(("Input", "head"), ("Value", "head_right"), ("", "head"))

    names = [name for name in whole.inputs if name not in (PRETEST, update.marker)]
    own_pretest, extrapolate = (f"B{page.rows + len(names) + offset}" for offset in (1, 3))
    first_check, cells = page.rows + 1, {}
    for name in names:
        # The usual pretest equation's inputs and ranges matter only while no pretest risk is typed in.
        alone = _check(page.entry, name, equation, extrapolate) if name in equation.inputs else '""'
        check = f"IF(ISBLANK({own_pretest}),{_check(page.entry, name, whole, extrapolate)},{alone})"
        cells[name] = workings.add(name, page.input(name, whole, check))
    has_formula = bool(update_of(whole).pretest)
    typed = page.input(PRETEST, whole, _check(page.entry, PRETEST, whole, extrapolate, has_formula), has_formula)
    result = page.input(update.marker, whole, _check(page.entry, update.marker, whole, extrapolate, True), True)
    is_ready = f"SUMPRODUCT(LEN(C{first_check}:C{page.rows}))=0"
    page.sheet.data_validation(page.entry, {"validate": "list", "source": _YES_NO})
    page.row(("Extrapolate outside the validated ranges", "plain"), ("no", "entry"))

    workings.heading("Pretest risk")
    formula = update_of(whole).pretest
    calculated = workings.risk([formula], cells) if formula else "NA()"
    cells[PRETEST] = workings.add("Pretest risk, as typed or else as calculated", f"IFERROR({typed},{calculated})")
    probabilities, risks = workings.by_category(update, cells)
    category = "+".join(["1", *(f"({result}>{edge})" for edge in [0, *update.cut_points])])
    own_risk = workings.add("In the result's category", f"CHOOSE({category},{','.join(risks)})")

    def shown(cell: str, style: str = "percent") -> tuple[str, str, str]:
        return "", style, f'IF({is_ready},IFERROR({cell},""),"")'

    page.row()
    page.row((label_of(update.marker), "head"), ("Probability", "head_right"), ("Post-test risk", "head_right"))
    for label, probability, risk in zip(category_labels(update.cut_points).values(), probabilities, risks, strict=True):
        page.row((label, "plain"), shown(probability), shown(risk))
    page.row()
    failed = f'IF({is_ready},IF(ISERROR({risks[0]}),"The model does not cover this person",""),"Complete the inputs")'
    page.row(("Risk before the test", "bold"), shown(cells[PRETEST], "answer"), ("", "check", failed))
    page.row(("Risk after this result", "bold"), shown(own_risk, "answer"))
    page.row()
    if pretest:
        page.words(f"Unless you type one, the pretest risk is the {pretest.label} ({pretest.citation}).")
    page.words(f"Source: {equation.citation}")
    page.words(f"Verification: {equation.verification}")
    for sheet in book.worksheets():
        sheet.protect()
        sheet.fit_to_pages(1, 0)
    book.close()


class _Page:
    def __init__(self, book: Workbook) -> None:
        self.sheet, self.rows = book.add_worksheet("Calculator"), 0
        self.styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        self.sheet.hide_gridlines(2)
        for column, width in enumerate([46, 14, 16, 22]):
            self.sheet.set_column(column, column, width)

    @property
    def entry(self) -> str:
        """Where the next input will be typed."""
        return f"B{self.rows + 1}"

    def row(self, *cells: tuple[str, ...]) -> None:
        """A cell is its text and style, and perhaps a formula."""
        for column, (text, style, *formula) in enumerate(cells):
            if formula:
                self.sheet.write_formula(self.rows, column, f"={formula[0]}", self.styles[style], "")
            elif text:
                self.sheet.write_string(self.rows, column, text, self.styles[style])
            else:
                self.sheet.write_blank(self.rows, column, None, self.styles[style])
        self.rows += 1

    def words(self, text: str) -> None:
        self.sheet.merge_range(self.rows, 0, self.rows, 3, "", self.styles["words"])
        self.sheet.set_row(self.rows, 15 * (1 + len(text) // _LINE) + 6)
        self.row((text, "words"))

    def input(self, name: str, equation: Equation, check: str, is_optional: bool = False) -> str:
        """Add its row, and return a formula for its value as the equation reads it."""
        entry, levels = self.entry, _levels(name, equation)
        if levels:
            self.sheet.data_validation(entry, {"validate": "list", "source": list(map(for_xml, levels))})
        unit = "%" if name == PRETEST else getattr(vocabulary().get(name), "unit", None)
        label = label_of(name) + (f" ({unit})" if unit else "") + (", optional" if is_optional else "")
        self.row((label, "plain"), ("", "percent_entry" if name == PRETEST else "entry"), ("", "check", check))
        cell = f"{self.sheet.name}!{entry}"
        value = {"yes_no": f'1*(TRIM({cell})="yes")', "category": f"TRIM({cell})"}.get(equation.type_of(name), cell)
        return f"IF(ISBLANK({cell}),NA(),{value})"


def _levels(name: str, equation: Equation) -> list[str]:
    return _YES_NO if equation.type_of(name) == "yes_no" else equation.levels_of(name)


def _check(entry: str, name: str, equation: Equation, extrapolate: str, is_optional: bool = False) -> str:
    """A formula that says what is wrong with an entry, or else is empty."""
    given = equation.inputs.get(name, Input())
    faults = {f"ISBLANK({entry})": "" if is_optional or given.optional else "Enter a value"}
    if levels := _levels(name, equation):
        faults[f"AND({','.join(f'TRIM({entry})<>{quoted(level)}' for level in levels)})"] = "Choose from the list"
    elif equation.type_of(name) == "number":
        faults[f"NOT(ISNUMBER({entry}))"] = "Enter a number"
        at_least_zero = (0, None) if name == update_of(equation).marker else None
        if plausible := getattr(vocabulary().get(name), "plausible", at_least_zero):
            possible = "0% to 100%" if name == PRETEST else Input(range=plausible).validated_for()
            faults[_is_outside(entry, plausible)] = f"Must be {possible}; check the unit"
        if given.range:
            is_refused = f'AND({extrapolate}<>"yes",{_is_outside(entry, (given.range[0], given.highest))})'
            faults[is_refused] = f"Validated only for {given.validated_for()}"
    return "".join(f"IF({fault},{quoted(text)}," for fault, text in faults.items()) + '""' + ")" * len(faults)


def _is_outside(entry: str, limits: tuple[float | None, float | None]) -> str:
    return f"OR(0{''.join(f',{entry}{sign}{end}' for sign, end in zip('<>', limits, strict=True) if end is not None)})"
