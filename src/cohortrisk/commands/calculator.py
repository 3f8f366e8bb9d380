"""`cohortrisk calculator`: write a workbook for an equation that updates a pretest risk."""

from pathlib import Path

from cohortrisk.errors import InputError
from cohortrisk.models.calculator import write_calculator
from cohortrisk.models.equations import load_equation


def calculator(equation: str, output: Path) -> None:
    if output.suffix.lower() != ".xlsx" or not output.parent.is_dir():
        raise InputError(f"--output: {output} must end in .xlsx, in a folder that exists.")
    write_calculator(load_equation(equation), output)
    print(f"Wrote {output}.")
