"""A calculator's sheet of workings: a formula's terms, coefficients and steps, one to a row."""

from collections.abc import Mapping, Sequence

from xlsxwriter.worksheet import Worksheet

from cohortrisk.errors import InputError
from cohortrisk.models.equations import formulas
from cohortrisk.models.equations.categories import category_labels
from cohortrisk.models.equations.formulas import BASE_CLOGLOG, BASE_RISK, PRETEST, Form, Score, Updated
from cohortrisk.models.equations.spreadsheet import formula_of

Cells = Mapping[str, str]
"""Where each variable's value is."""


class Workings:
    """Each method adds rows, and returns the cell that holds its result."""

    def __init__(self, sheet: Worksheet, bold: object) -> None:
        self.sheet, self.bold, self.rows = sheet, bold, 1
        sheet.write_row(0, 0, ["Step or term", "Value", "Coefficient"], bold)
        sheet.set_column(0, 0, 84)
        sheet.set_column(1, 2, 15)

    def heading(self, text: str) -> None:
        self.sheet.write_string(self.rows + 1, 0, text, self.bold)
        self.rows += 2

    def add(self, label: str, formula: str | float, coefficient: float | None = None) -> str:
        self.sheet.write_string(self.rows, 0, label)
        # With no stored result, a program that does not recalculate shows nothing, rather than zero.
        self.sheet.write_formula(self.rows, 1, f"={formula}", None, "")
        if coefficient is not None:
            self.sheet.write_number(self.rows, 2, coefficient)
        self.rows += 1
        return f"{self.sheet.name}!B{self.rows}"

    def score(self, score: Score, intercept: float, cells: Cells) -> str:
        if score.trees:
            raise InputError("A boosted model cannot be written as a calculator.")
        first = self.rows + 1
        self.add("Constant", 1, intercept - score.mean)
        for term, coefficient in score.coefficients.items():
            self.add(term, formula_of(term, cells), coefficient)
        return self.add("Sum of value times coefficient", f"SUMPRODUCT(B{first}:B{self.rows},C{first}:C{self.rows})")

    def risk(self, strata: Sequence[Form], cells: Cells) -> str:
        """From the first formula whose `where` holds."""
        branches = []
        for form in strata:
            applies = self.add(f"Where {form.where}", formula_of(form.where, cells)) if form.where else 1
            defined = dict(cells)
            for name, text in form.define.items():
                defined[name] = self.add(name, formula_of(text, defined))
            branches.append((applies, self._risk(form, defined)))
        nested = "".join(f"IF({applies},{risk}," for applies, risk in branches) + "NA()" + ")" * len(branches)
        return branches[0][1] if branches[0][0] == 1 else self.add("Risk, from the formula that applies", nested)

    def _risk(self, form: Form, cells: Cells) -> str:
        match form:
            case formulas.Expression():
                return self.add(form.risk, formula_of(form.risk, cells))
            case formulas.ProportionalHazards():
                return self.add("Risk", f"1-{form.baseline_survival}^EXP({self.score(form, 0, cells)})")
            case formulas.Logistic():
                return self.add("Probability", f"1/(1+EXP(-{self.score(form, form.intercept, cells)}))")
            case formulas.Strata():
                return self.risk(form.strata, cells)
            case formulas.Adjusted():
                base = self.risk([form.base], cells)
                return self.risk([form.adjustment], {**cells, BASE_RISK: base, BASE_CLOGLOG: f"LN(-LN(1-{base}))"})
        raise InputError("This kind of pretest equation cannot be written as a calculator.")

    def by_category(self, update: Updated, cells: Cells) -> tuple[list[str], list[str]]:
        """The probability of each category, and the risk after it, as in `models.equations.categories`."""
        self.heading("Any result above zero")
        above_zero = self.risk([update.presence], cells)
        self.heading("Logarithm of a result above zero")
        mean = self.score(update.extent, update.extent.intercept, cells)
        spread = self.add("Residual standard deviation", update.extent.residual_sd)
        exceeds = [
            self.add(f"Probability above {cut:g}", f"{above_zero}*NORMSDIST(({mean}-LN({cut}))/{spread})")
            for cut in update.cut_points
        ]
        self.heading("Probability of each category, with its relative risk as the coefficient")
        labels, first = list(category_labels(update.cut_points).values()), self.rows + 1
        steps = zip(labels, [1, above_zero, *exceeds], [above_zero, *exceeds, 0], update.relative_risks, strict=True)
        probabilities = [self.add(label, f"{more}-{less}", ratio) for label, more, less, ratio in steps]
        usual = self.add("Mean relative risk", f"SUMPRODUCT(B{first}:B{self.rows},C{first}:C{self.rows})")
        self.heading("Post-test risk")
        annual = self.add("Annual pretest risk", f"1-(1-{cells[PRETEST]})^(1/{update.years})")
        risks = [
            self.add(label, f"1-(1-MIN(1,{annual}*C{row}/{usual}))^{update.years}")
            for row, label in enumerate(labels, start=first)
        ]
        return probabilities, risks
