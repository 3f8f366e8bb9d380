"""The calculators that go beside a study's saved models."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cohortrisk.models.calculators.calculator import Calculator, calculator_of
from cohortrisk.models.calculators.expressions import CannotBeWritten
from cohortrisk.models.equations.format import Equation, load_equation
from cohortrisk.report.results import Results

MARKER_PAGE, MARKER_WORKBOOK = "calculator.marker.html", "calculator.xlsx"
"""No model's name has a full stop, so none of theirs can be called this."""


class ModelCalculator(NamedTuple):
    file: str
    label: str
    calculator: Calculator | None
    why_not: str = ""


@cache
def saved_equation(results: Results, file: str) -> Equation | None:
    path = results.folder / "models" / file
    return load_equation(str(path.absolute())) if path.exists() else None


@cache
def calculators_of(results: Results) -> list[ModelCalculator]:
    made = []
    for file, label, equation in _equations(results):
        try:
            made.append(ModelCalculator(file, label, calculator_of(equation)))
        except CannotBeWritten as refusal:
            made.append(ModelCalculator(file, label, None, str(refusal)))
    return made


def _equations(results: Results) -> Iterator[tuple[str, str, Equation]]:
    if (marker := results.study.marker) and marker.calculator:
        label = "Any patient's risk before and after the test"
        if marker.published_calculator:
            content = dict(marker.published_calculator)
            if results.is_simulated:
                content["verification"] += " This run's simulated data do not affect these published coefficients."
            yield MARKER_PAGE, label, Equation.model_validate(content)
        elif fitted := saved_equation(results, f"{marker.calculator}.update.json"):
            yield MARKER_PAGE, label, fitted
    for model in results.models.values():
        if equation := saved_equation(results, f"{model.name}.json"):
            yield f"{model.name}.html", model.label, equation


def write_calculators(results: Results, folder: Path) -> None:
    from cohortrisk.models.calculators.page import write_page
    from cohortrisk.models.calculators.workbook import write_workbook

    for file, _, calculator, _ in calculators_of(results):
        if calculator:
            folder.mkdir(exist_ok=True)
            write_page(calculator, folder / file)
            if file == MARKER_PAGE:
                write_workbook(calculator, folder / MARKER_WORKBOOK)
