"""Each fitted model in full, as tables from which a reader could work out a risk."""

import re
from collections.abc import Iterator

from cohortrisk.models.equations import formulas
from cohortrisk.models.equations.applicable import applicable
from cohortrisk.report.blocks import Part, ReportTable, Row, TableColumn, View
from cohortrisk.report.calculators import saved_equation
from cohortrisk.report.results import Results
from cohortrisk.target import duration

_SCORE = "A score is the sum of each coefficient times its term, plus any trees, minus its mean."
_HOW = {
    "cox": "Risk = 1 - baseline survival ^ exp(score).",
    "logistic": "Risk = 1 / (1 + exp(-intercept - score)).",
    "cause_specific": "Risk is the sum over steps k of (S[k-1] - S[k]) * C[k], where S[0] = 1, S[k] = exp(-H[k] * "
    "exp(event score)) and C[k] = exp(-G[k] * exp(competing score)).",
    "strata": "A person gets the first formula whose condition holds.",
    "adjusted": "The adjustment gives the risk. In it, _base_risk is the base formula's risk, and _base_cloglog is "
    "ln(-ln(1 - _base_risk)).",
    "updated": "The result is above zero with the chance that the first stage gives, and its logarithm is then normal.",
}
_POST_TEST = (
    "1 - (1 - a * r / m) ^ years, where a = 1 - (1 - pretest risk) ^ (1 / years), r is the category's relative risk, "
    "and m is the mean of r weighted by the categories' chances."
)
_BASE = "Base formula"
_READING = f"{_SCORE} A condition counts as 1 if it holds, and as 0 if not. A spline's knots are written in its terms."


def equations(results: Results) -> Iterator[ReportTable]:
    """This is the one form in which a model's coefficients and baseline are printed."""
    printed: dict[str, str] = {}
    for model in (model for model in results.models.values() if model.is_fitted):
        for name, file in {"equation": f"{model.name}.json", "update": f"{model.name}.update.json"}.items():
            if not (equation := saved_equation(results, file)):
                continue
            listing, rows = _Listing(model.label, printed), list[Row]()
            for horizon, formula in equation.formulas.items():
                at = [f"Within {duration(horizon)}"] if horizon and equation.other_horizons else []
                rows += listing.formula(applicable(formula), at)
            inputs = "; ".join(map(equation.describe_input, equation.inputs))
            yield ReportTable(
                name,
                "The equation in full" if name == "equation" else "The equation as an update of a pretest risk",
                ["Term", TableColumn("Value", is_text=True)],
                rows,
                caption=f"{_READING} Inputs: {inputs}. The file models/{file} holds the same model with every digit.",
                view=View(model=model.name),
                folded=True,
                part=Part.SUPPLEMENT,
            )


class _Listing:
    def __init__(self, title: str, printed: dict[str, str]) -> None:
        """`printed` says where each formula and set of coefficients is, since horizons and repairs share them."""
        self.title, self.printed = title, printed

    def formula(self, formula: formulas.Form, path: list[str]) -> Iterator[Row]:
        heading, key = ", ".join(path) or "Formula", formula.model_dump_json()
        yield Row([heading])
        if key in self.printed:
            yield Row(["The same as", self.printed[key]])
            return
        self.printed[key] = f"{self.title}: {heading}"
        yield from [Row(["For", _readable(formula.where)])] if formula.where else []
        yield from (Row([f"Let {name} be", _readable(text)]) for name, text in formula.define.items())
        yield from [Row(["How", how])] if (how := _HOW.get(getattr(formula, "form", ""))) else []
        yield from self._parts(formula, path)

    def _parts(self, formula: formulas.Form, path: list[str]) -> Iterator[Row]:
        match formula:
            case formulas.Expression():
                yield Row(["Risk", formula.risk])
            case formulas.CauseSpecific():
                for name, score in {"Event score": formula.event, "Competing score": formula.competing}.items():
                    yield from [Row([", ".join([*path, name])]), *self._score(score, [*path, name])]
                yield Row([", ".join([*path, "Baseline cumulative hazards"])])
                for number, step in enumerate(formula.steps, 1):
                    yield Row([f"Step {number}", f"H = {_exact(step.event)}, G = {_exact(step.competing)}"])
            case formulas.Strata():
                for number, stratum in enumerate(formula.strata, 1):
                    yield from self.formula(
                        stratum, [*path, f"{'part' if path and path[-1].startswith('Group') else 'Group'} {number}"]
                    )
            case formulas.Adjusted():
                yield from self.formula(formula.base, [*path, "its own base" if _BASE in path else _BASE])
                yield from self.formula(formula.adjustment, [*path, "Adjustment"])
            case formulas.Updated():
                yield Row(["Upper ends of the categories", ", ".join(map(_exact, [0, *formula.cut_points]))])
                yield Row(["Their relative annual risks", ", ".join(map(_exact, formula.relative_risks))])
                yield Row(["Years", _exact(formula.years)])
                yield Row(["Risk after a result", _POST_TEST])
                yield from self.formula(formula.presence, [*path, "First stage"])
                extent = [*path, "Mean of the logarithm"]
                yield from [Row([", ".join(extent)]), *self._score(formula.extent, extent)]
                yield from self.formula(formula.pretest, [*path, "Pretest risk"]) if formula.pretest else []
            case formulas.Score():
                yield from self._score(formula, path)
            case _:
                yield Row(["Its numbers", "are in the model's file"])

    def _score(self, score: formulas.Score, path: list[str]) -> Iterator[Row]:
        key = repr(score.coefficients)
        if len(score.coefficients) > 1 and key in self.printed:
            yield Row(["The same coefficients as", self.printed[key]])
        else:
            self.printed[key] = f"{self.title}: {', '.join(path) or 'Formula'}"
            yield from (Row([_readable(term), _exact(value)]) for term, value in score.coefficients.items())
        if score.trees:
            yield Row([f"{len(score.trees):,} trees on {', '.join(score.tree_terms())}", "In the model's file"])
        constants = {"mean": "Mean", "intercept": "Intercept", "baseline_survival": "Baseline survival"}
        for name, label in (constants | {"residual_sd": "Residual SD"}).items():
            if (value := getattr(score, name, None)) is not None and (value or name != "mean"):
                yield Row([label, _exact(value)])


def _readable(expression: str) -> str:
    """Without what only SQL needs: casts, and letting a missing value pass a check of levels."""
    expression = re.sub(r"coalesce\((\w+ in \([^()]*\)), true\)", r"\1", expression)
    return re.sub(r"::(double|int)\b", "", expression).replace("cast(null as double)", "missing")


def _exact(value: float) -> str:
    return f"{value:.9g}"
