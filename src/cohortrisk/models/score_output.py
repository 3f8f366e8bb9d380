"""Write scored rows, whole or not at all."""

import os
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk.errors import InputError

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_WORKBOOK_ROWS = 2**20 - 1
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = r"^(\s*([=+@]|-[^\d.]|-[\d.]+[^\d.eE]))"


def _text_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_output(output: Path, inputs: list[Path]) -> None:
    if _text_suffix(output) not in _SEPARATORS and output.suffix.lower() not in (".parquet", ".xlsx"):
        raise InputError(
            f"{output} cannot be written. End its name in .csv, .tsv (either with .gz), .xlsx or .parquet."
        )
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input, and would be overwritten. Give the output another name.")


def write_rows(table: pa.Table, output: Path, source: Path) -> None:
    """The file is about individuals, so only its owner may read it."""
    try:
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".cohortrisk-") as folder:
            partial = Path(folder, "scored")
            if output.suffix.lower() == ".parquet":
                _write_parquet(table, partial)
            elif output.suffix.lower() == ".xlsx":
                _write_workbook(table, partial)
            else:
                _write_text(table, partial, output, guard_formulas=_text_suffix(source) not in _SEPARATORS)
            partial.chmod(0o600)
            partial.replace(output)
    except (OSError, duckdb.IOException) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "is the disk full?"
        raise InputError(f"{output} cannot be written: {reason}") from None


def _write_parquet(table: pa.Table, path: Path) -> None:
    from pyarrow.parquet import write_table

    write_table(table, path)


def _write_text(table: pa.Table, path: Path, output: Path, guard_formulas: bool) -> None:
    """Cells that came from a text file go out as they came in. Others were text, and must stay text."""
    columns = {}
    for position, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        # The header goes in as a row, since DuckDB would rename an empty name.
        cells = pa.chunked_array([[name], *column.cast(pa.string()).chunks], pa.string())
        if guard_formulas:
            cells = pc.replace_substring_regex(cells, _FORMULA, r"'\1")
        columns[str(position)] = pc.if_else(pc.equal(cells, ""), None, cells)
    # Arrow's own writer would put every text in quotation marks.
    with duckdb.connect(config={"temp_directory": ""}) as connection:
        connection.execute("set enable_progress_bar = false").from_arrow(pa.table(columns)).write_csv(
            str(path),
            sep=_SEPARATORS[_text_suffix(output)],
            header=False,
            compression="gzip" if output.suffix.lower() == ".gz" else "none",
        )


def _write_workbook(table: pa.Table, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(table) > _WORKBOOK_ROWS:
        raise InputError(f"A workbook holds at most {_WORKBOOK_ROWS:,} rows. Write .csv or .parquet.")
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    options |= {"remove_timezone": True, "in_memory": True}
    try:
        with Workbook(path, {**options, "default_date_format": "yyyy-mm-dd"}) as workbook:
            sheet = workbook.add_worksheet()
            for position, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
                sheet.write_column(0, position, [name, *column.to_pylist()])
    except FileCreateError as error:
        raise error.args[0] from None
