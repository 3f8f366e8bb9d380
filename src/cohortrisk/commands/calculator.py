"""`cohortrisk calculator`: write a workbook for an equation that updates a pretest risk."""

from pathlib import Path

from cohortrisk.errors import InputError
from cohortrisk.files.output_file import writing
from cohortrisk.models.equations.calculator import write_calculator
from cohortrisk.models.equations.format import load_equation


def calculator(equation: str, output: Path, overwrite: bool) -> None:
    if output.suffix.lower() != ".xlsx" or not output.parent.is_dir():
        raise InputError(f"--output: {output} must end in .xlsx, in a folder that exists.")
    model = load_equation(equation)
    with writing(output, overwrite) as partial:
        write_calculator(model, partial)
    print(f"Wrote {output}.")
