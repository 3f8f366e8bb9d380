"""What SAS, Parquet and Excel files hold besides plain numbers and text."""

import gzip
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from cohorts_helpers import cells, counted, one_column, refusal, run

from cohortrisk.files.readers import read_file, reading_options
from cohortrisk.files.sheet import Wanted

CASES = Path(__file__).with_name("cases")
ONE_COLUMN = "{file: %s, id: ID, variables: {x: X}}"
AN_ID = UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")


@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize(
    ("name", "live_rows"),
    [
        ("all_rand_normal_with_deleted", 36),
        ("all_rand_normal_with_deleted2", 32),
        ("comp_deleted", 3),
        ("data_page_with_deleted", 997),
    ],
)
def test_rows_deleted_in_sas_stay_deleted(shared, tmp_path, name, live_rows, gzipped):
    path = shared / f"data/sas-deleted-rows/{name}.sas7bdat"
    if gzipped:
        content, path = path.read_bytes(), tmp_path / "d.sas7bdat.gz"
        path.write_bytes(gzip.compress(content))
    for wanted in (Wanted(bool), Wanted(lambda title: title.endswith("2"))):
        sheet = read_file(path, reading_options(path), wanted)
        assert {len(column) for column in sheet.columns.values()} == {live_rows}


@pytest.mark.parametrize("encoding", ["latin-1", "latin_1", "L1", "windows-1252", "iso8859_15", "mac_roman"])
def test_pythons_names_for_encodings_serve_for_sas(tmp_path, encoding):
    path = tmp_path / "d.xpt"
    pyreadstat.write_xport(pd.DataFrame({"ID": ["a"], "X": ["Jos@"]}), str(path))
    path.write_bytes(path.read_bytes().replace(b"Jos@", "José".encode(encoding)))
    assert cells(run(tmp_path, ONE_COLUMN % f"d.xpt, encoding: {encoding}").table["x"]) == ["José"]


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_with_two_members(tmp_path, version):
    path = tmp_path / "d.xpt"
    pyreadstat.write_xport(pd.DataFrame({"ID": ["a"], "X": [2.0]}), str(path), file_format_version=version)
    path.write_bytes(path.read_bytes() + path.read_bytes()[240:])  # The first three records head the library.
    assert "d.xpt holds 2 data sets" in refusal(tmp_path, ONE_COLUMN % "d.xpt")


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (pa.array([AN_ID.bytes], pa.uuid()), str(AN_ID)),
        (pa.array([AN_ID.bytes], pa.binary(16)), str(AN_ID)),
        (pa.array([b"a1"]).dictionary_encode(), "a1"),
        (pa.array(["a1"], pa.string_view()), "a1"),
        (pa.array([Decimal(1000)], pa.decimal128(20, 2)), "1000"),
        (pa.array([Decimal(0)], pa.decimal128(38, 10)), "0"),
    ],
)
def test_parquet_ids_join_with_text(tmp_path, array, text):
    pq.write_table(pa.table({"ID": array}), tmp_path / "d.parquet")
    mapping = "{id: ID, tables: {a: d.parquet, b: b.csv}, variables: {x: b.X}}"
    assert run(tmp_path, mapping, b=f"ID,X\n{text},5").table[["id", "x"]].to_numpy().tolist() == [[text, 5]]


@pytest.mark.parametrize(
    "values", [[b"\xff"], [[1]], pd.period_range("2010-01", periods=1, freq="M"), pd.interval_range(0, 1)]
)
def test_parquet_types_without_one_meaning(tmp_path, values):
    pd.DataFrame({"ID": ["a"], "X": values}).to_parquet(tmp_path / "d.parquet")
    assert "d.parquet, column 'X': save it as numbers" in refusal(tmp_path, ONE_COLUMN % "d.parquet")


def write_workbook(folder, values, percent_rows=()):
    """The table starts at C3 of the second sheet."""
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Data & more")
    sheet["C3"], sheet["D3"] = "ID", "X"
    for row, value in enumerate(values):
        sheet.cell(row + 4, 3, f"p{row}")
        sheet.cell(row + 4, 4, value).number_format = "0.0%" if row in percent_rows else "General"
    workbook.save(folder / "d.xlsx")


@pytest.mark.parametrize("other", [2.5, "north"])
def test_error_cells_are_counted_or_refused(tmp_path, other):
    write_workbook(tmp_path, [other, "#N/A", "#DIV/0!", "#DIV/0!"])
    assert "column 'X': 2 rows have an error from Excel ('#DIV/0!')" in refusal(tmp_path, ONE_COLUMN % "d.xlsx")
    result = run(tmp_path, ONE_COLUMN % "d.xlsx, missing: ['#DIV/0!']")
    assert cells(result.table["x"]) == [other, None, None, None]
    assert counted(result) == {
        ("file", "Values of X set to missing: a declared code"): 2,
        ("file", "Values of X read as missing: Excel's #N/A or #NULL!"): 1,
    }


def test_formulas_without_a_result(tmp_path):
    write_workbook(tmp_path, [2, "=1+2", "=D4"])
    assert "'X': 2 rows have a formula that was never calculated" in refusal(tmp_path, ONE_COLUMN % "d.xlsx")
    assert len(run(tmp_path, "{file: d.xlsx, id: ID}").table) == 3


def test_formulas_whose_result_is_a_stand_in_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "d.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["ID", "X", "Y"])
        sheet.write_row(1, 0, ["a", "=1+2"])
        sheet.write_formula(1, 2, "=1+2", None, 3)
    assert "never calculated" in refusal(tmp_path, ONE_COLUMN % "d.xlsx")
    assert cells(run(tmp_path, "{file: d.xlsx, id: ID, variables: {y: Y}}").table["y"]) == [3]


@pytest.mark.parametrize("file", ["study.csv", "european.csv", "mixed.xlsx"])
def test_percentages(tmp_path, file):
    table = run(tmp_path, f"{{file: {CASES}/percent-signs/{file}, id: id, variables: {{x: risk}}}}").table
    assert table["x"].mean() == pytest.approx(29.46875)


@pytest.mark.parametrize(
    ("values", "percent_rows", "expected"),
    [
        ([0.125, 0.3], [0, 1], [0.125, 0.3]),
        ([0.125, 0.3], [0], [0.125, 0.3]),
        ([0.125, 30], [0], [12.5, 30]),
        ([0.125, "30,5 %"], [0], [12.5, 30.5]),
        ([0.125, "30.5"], [0], [12.5, 30.5]),
    ],
)
def test_cells_formatted_as_percent_take_the_scale_of_the_others(tmp_path, values, percent_rows, expected):
    write_workbook(tmp_path, values, percent_rows)
    assert cells(run(tmp_path, ONE_COLUMN % "d.xlsx").table["x"]) == expected


@pytest.mark.parametrize(
    ("values", "message"), [(["12.5%", "0.3"], "a fraction or a percentage"), (["0.5%", "0.2%"], "none is above 1%")]
)
def test_percentages_that_may_pass_for_fractions(tmp_path, values, message):
    assert message in refusal(tmp_path, **one_column("X", values))
