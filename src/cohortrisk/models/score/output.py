"""Write scored rows, whole or not at all."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk.errors import InputError
from cohortrisk.files.column import as_text
from cohortrisk.files.limits import is_gzipped
from cohortrisk.files.options import split_name
from cohortrisk.files.output_file import check_may_write, writing

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_WORKBOOK_ROWS = 2**20 - 1
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = r"^(\s*([=+@]|-.))"
_NEGATIVE_NUMBER = r"^-[\d.]+([eE][-+]?\d+)?$"
_ROWS_AT_ONCE = 20_000


def check_output(output: Path, inputs: list[Path], overwrite: bool) -> None:
    if split_name(output)[1] not in _SEPARATORS and output.suffix.lower() not in (".parquet", ".xlsx"):
        raise InputError(
            f"{output} cannot be written. End its name in .csv, .tsv (either with .gz), .xlsx or .parquet."
        )
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input, and would be overwritten. Give the output another name.")
    check_may_write(output, overwrite)


def write_rows(table: pa.Table, output: Path, source: Path, overwrite: bool) -> None:
    """The file is about individuals, so only its owner may read it."""
    with writing(output, overwrite) as partial:
        if output.suffix.lower() == ".parquet":
            _write_parquet(table, partial)
        elif output.suffix.lower() == ".xlsx":
            _write_workbook(table, partial)
        else:
            _write_text(table, partial, output, guard_formulas=split_name(source)[1] not in _SEPARATORS)
        partial.chmod(0o600)


def _write_parquet(table: pa.Table, path: Path) -> None:
    from pyarrow.parquet import write_table

    write_table(table, path)


def _write_text(table: pa.Table, path: Path, output: Path, guard_formulas: bool) -> None:
    """Arrow's own writer would put every text in quotation marks, and SAS reads a quoted number as text."""
    separator = _SEPARATORS[split_name(output)[1]]
    header = pa.record_batch([[name] for name in table.column_names], names=table.column_names)

    def lines(batch: pa.RecordBatch) -> pa.Buffer:
        cells = (_cells(column, separator, guard_formulas) for column in batch.columns)
        return _joined(pc.binary_join_element_wise(*cells, separator), "\n").as_buffer()

    file = gzip.open(path, "wb", compresslevel=6) if is_gzipped(output) else path.open("wb")  # noqa: SIM115
    with file, ThreadPoolExecutor(pa.cpu_count()) as pool:
        for text in pool.map(lines, filter(len, [header, *table.to_batches(_ROWS_AT_ONCE)])):
            file.write(text)
            file.write(b"\n")


def _cells(column: pa.Array, separator: str, guard_formulas: bool) -> pa.Array:
    """Cells that came from a text file go out as they came in. Others were text, and must stay text."""
    cells = as_text(column).fill_null("")
    if pa.types.is_floating(column.type):
        return cells
    if guard_formulas:
        guarded = pc.replace_substring_regex(cells, _FORMULA, r"'\1")
        cells = pc.if_else(pc.match_substring_regex(cells, _NEGATIVE_NUMBER), cells, guarded)
    needs_quotes = f'[{separator}"\r\n]'
    if not pc.match_substring_regex(_joined(cells, ""), needs_quotes).as_py():  # One search is faster than many.
        return cells
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, needs_quotes), quoted, cells)


def _joined(texts: pa.Array, separator: str) -> pa.StringScalar:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), separator)[0]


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
