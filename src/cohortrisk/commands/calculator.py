"""`cohortrisk calculator`: write an equation or a saved model as a page, a workbook or a query."""

from collections.abc import Sequence
from pathlib import Path

from cohortrisk.commands.options import values_by_input
from cohortrisk.errors import InputError
from cohortrisk.files.output_file import writing
from cohortrisk.models.calculators.calculator import calculator_of
from cohortrisk.models.calculators.dialects import dialect_called
from cohortrisk.models.calculators.made_up_patients import with_expected_risks
from cohortrisk.models.calculators.page import write_page
from cohortrisk.models.calculators.query import write_query
from cohortrisk.models.calculators.workbook import write_workbook
from cohortrisk.models.equations.format import load_equation


def calculator(
    equation: str,
    output: Path,
    overwrite: bool,
    dialect: str | None = None,
    pretest: str | None = None,
    values: Sequence[str] = (),
    extrapolate: bool = False,
) -> None:
    kind = output.suffix.lower()
    if kind not in (".html", ".xlsx", ".sql") or not output.parent.is_dir():
        raise InputError(f"--output: {output} must end in .html, .xlsx or .sql, in a folder that exists.")
    if kind != ".sql" and (dialect or extrapolate):
        raise InputError("--dialect and --extrapolate are for an --output that ends in .sql.")
    database = dialect_called(dialect or "duckdb")
    fixed = {name: value or None for name, value in values_by_input(values).items()}
    made = calculator_of(
        load_equation(equation), pretest=pretest, fixed=fixed, extrapolate=extrapolate if kind == ".sql" else None
    )
    with writing(output, overwrite) as partial:
        if kind == ".sql":
            write_query(made, partial, database, with_expected_risks(made, fixed))
        else:
            (write_page if kind == ".html" else write_workbook)(made, partial)
    print(f"Wrote {output}, for {database.label}." if kind == ".sql" else f"Wrote {output}.")
    if not database.is_tested:
        print("This dialect was not run by cohortrisk's tests. Run the file's test patients before you rely on it.")
