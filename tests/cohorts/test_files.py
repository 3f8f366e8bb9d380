"""Files as users save them give the clean file's result, or a message that names the cause."""

import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from cohorts_helpers import cells, days, refusal, run, write_mapping

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.errors import InputError
from cohortrisk.files import limits

CLEAN = """\
MRN,Age,Gender,TC,Smokes,fu,outcome,Note
007,50,F,5.25,1,365,1,fine
08,61,M,,0,1000,0,café
9,70,M,4.5,0,0,2,
"""
MAPPING = """
file: %s
id: MRN
variables:
  age: Age
  sex: {from: Gender, map: {F: female, M: male}}
  total_cholesterol: {from: TC, unit: mmol/L}
  smoker: Smokes
outcomes:
  ascvd: {time: fu, unit: days, status: outcome, competing: [2]}
"""
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"MRN": str}).drop(columns="Note")


def read(path, keys=""):
    return harmonize(write_mapping(path.parent, MAPPING % path.name + keys)).table


def assert_clean(table):
    assert cells(table["id"]) == ["007", "08", "9"]
    assert cells(table["age"]) == [50, 61, 70]
    assert cells(table["sex"]) == ["female", "male", "male"]
    assert cells(table["total_cholesterol"]) == [5.25 * 38.67, None, 4.5 * 38.67]
    assert cells(table["smoker"]) == [1, 0, 0]
    assert days(table, "ascvd") == [365, 1000, 0]
    assert cells(table["_status:ascvd"]) == [1, 0, 2]


TEXTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "letter case": CLEAN.swapcase(),
    "stray spaces": CLEAN.replace(",", " ,\N{NO-BREAK SPACE}"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,,,\n  \n"),
    "title": 'Clinic export, "2024"\nAge,at baseline,,,,,,\n\n' + CLEAN,
    "thousands beside decimal points": CLEAN.replace("1000", '"1,000"'),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "surplus cells": CLEAN.replace("fine", "fine,,"),
    "a note of two lines": CLEAN.replace("fine", '"one, ""two""\nthree"'),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("name", ["data.csv", "DATA.TSV.GZ"])
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text_as_it_is_saved(tmp_path, text, name):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith("GZ") else text.encode())
    assert_clean(read(tmp_path / name))


WRITERS = {
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "xpt": pyreadstat.write_xport,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_plain_and_gzipped(tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](FRAME, str(path))
    assert_clean(read(path))
    (tmp_path / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert_clean(read(tmp_path / f"{path.name}.gz"))


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_formats_own_dates_and_numeric_ids(tmp_path, suffix):
    frame = pd.DataFrame({"ID": [12345678901.0], "A": pd.to_datetime(["2010-01-02"]).date, "S": [0.0]})
    frame["B"] = pd.to_datetime(["2010-02-01 13:45"])
    WRITERS[suffix](frame, str(tmp_path / f"d.{suffix}"))
    table = run(tmp_path, f"{{file: d.{suffix}, id: ID, outcomes: {{o: {{start: A, end: B, status: S}}}}}}").table
    assert (cells(table["id"]), days(table, "o")) == (["12345678901"], [30])


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_labelled_values(tmp_path, suffix):
    frame = FRAME.assign(Gender=[2, 1, 1], Smokes=[1, 2, 2], Site=[2, 1, 2])
    labels = {"Gender": {1: "Male", 2: "Female"}, "Smokes": {1: "Yes", 2: "No"}, "Site": {1: "East", 2: "West"}}
    WRITERS[suffix](frame, str(tmp_path / f"d.{suffix}"), variable_value_labels=labels)
    assert_clean(read(tmp_path / f"d.{suffix}"))
    variables = (
        "{site: Site, sex: {from: Gender, map: {1: male, 2: female}}, a: {sql: Site = 'west'}, b: {sql: Site = 2}}"
    )
    table = run(tmp_path, f"{{file: d.{suffix}, id: MRN, variables: {variables}}}").table
    assert table.iloc[0, 2:].tolist() == ["West", "female", 1, 1]


@pytest.mark.parametrize("suffix", ["stata", "parquet"])
def test_single_precision_gives_the_number_that_was_typed(tmp_path, suffix):
    name = "d.dta" if suffix == "stata" else "d.parquet"
    getattr(pd.DataFrame({"ID": ["a"], "R": [0.35]}).astype({"R": "float32"}), f"to_{suffix}")(tmp_path / name)
    assert cells(run(tmp_path, f"{{file: {name}, id: ID, variables: {{risk: R}}}}").table["risk"]) == [0.35]


def test_sas_special_missing_values_exact_zero_and_windows_text(tmp_path):
    path = tmp_path / "d.xpt"
    frame = pd.DataFrame({"ID": list("abcde"), "X": [10, 0, None, None, None], "T": ["Crohn@s"] * 5})
    pyreadstat.write_xport(frame, str(path))
    content = path.read_bytes().replace(b"Crohn@s", b"Crohn\x92s")
    for letter in b"MLN":  # A special missing value is its letter in place of the full stop.
        assert b"." + bytes(7) + b"Crohn" in content
        content = content.replace(b"." + bytes(7) + b"Crohn", bytes([letter]) + bytes(7) + b"Crohn", 1)
    path.write_bytes(content)
    mapping = "{file: d.xpt, id: ID, variables: {x: X, t: T}, %s}"
    assert "Give its `encoding`" in refusal(tmp_path, mapping % "")
    table = run(tmp_path, mapping % "encoding: windows-1252").table
    assert cells(table["x"]) == [10, 0, None, None, None]
    assert table["t"][0] == "Crohn\N{RIGHT SINGLE QUOTATION MARK}s"


def test_a_sas7bdat_file(tmp_path):
    """Written by make_visits_sas7bdat.py, not by SAS. pandas, with a parser of its own, checks one column."""
    path = Path(__file__).with_name("visits.sas7bdat")
    mapping = f"""
        file: {path}
        id: MRN
        date_format: sas
        variables: {{sex: Sex, tc: TC, clinic: Clinic, visit: {{from: Visit, type: date}}}}
        outcomes: {{mi: {{start: Visit, end: Seen, status: How, competing: [2]}}}}
    """
    table = run(tmp_path, mapping).table
    assert cells(table["id"]) == ["12345678901", "12345678902", "7"]
    assert cells(table["sex"]) == ["female", "male", None]
    assert cells(table["clinic"]) == ["São José", "North", "North"]
    assert cells(table["visit"]) == ["2010-01-02", "2010-12-31", "1960-01-01"]
    assert (days(table, "mi"), cells(table["_status:mi"])) == ([30, 1000, 0], [1, 0, 2])
    assert cells(table["tc"]) == cells(pd.read_sas(path)["TC"]) == [5.25, None, 4.5]


@pytest.mark.parametrize(
    ("sas_format", "per_day"),
    [("DATE9", 1), ("MMDDYY10", 1), ("E8601DA10", 1), ("DATETIME20", 86_400), ("DATETIME22.3", 86_400)],
)
def test_sas_dates_in_any_format_and_width(tmp_path, sas_format, per_day):
    frame = pd.DataFrame({"ID": list("abc"), "X": [18264.75 * per_day, -per_day, None]})
    pyreadstat.write_xport(frame, str(tmp_path / "d.xpt"), variable_format={"X": sas_format})
    table = run(tmp_path, "{file: d.xpt, id: ID, variables: {x: X}}").table
    assert cells(table["x"]) == ["2010-01-02", "1959-12-31", None]


def test_long_numeric_ids_keep_their_digits_when_stacked_with_text(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"ID": [12345678901.0]}), str(tmp_path / "a.xpt"))
    assert cells(run(tmp_path, "{file: [a.xpt, b.csv], id: ID}", b="ID\nb").table["id"]) == ["12345678901", "b"]


@pytest.mark.parametrize("text", ["ID;X\na;1.520\nb;12", "ID\tX\tUnread\na\t1.520\t5,2\nb\t12\t4,1"])
def test_points_may_mark_thousands_where_a_decimal_comma_is_likely(tmp_path, text):
    mapping = "{file: d.csv, id: ID, variables: {cac: X}, %s}"
    assert "Give the decimal mark" in refusal(tmp_path, mapping % "", d=text)
    assert cells(run(tmp_path, mapping % "decimal: ','").table["cac"]) == [1520, 12]


def test_a_workbooks_decimal_mark_is_that_of_its_text_and_spares_its_real_numbers(tmp_path):
    frame = pd.DataFrame({"ID": ["a", "b"], "A": ["1.520", "12"], "B": ["5,2", 1.234], "C": [1.234, 2]})
    frame.to_excel(tmp_path / "d.xlsx", index=False)
    mapping = "{file: d.xlsx, id: ID, variables: {a: A, b: B, c: C}, %s}"
    (problem,) = refusal(tmp_path, mapping % "").splitlines()
    assert "column 'A'" in problem and "Give the decimal mark" in problem
    table = run(tmp_path, mapping % "decimal: ','").table
    assert table[["a", "b", "c"]].to_dict("list") == {"a": [1520, 12], "b": [5.2, 1.234], "c": [1.234, 2]}


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_another_encoding_is_a_setting(tmp_path, encoding):
    (tmp_path / "d.csv").write_text(CLEAN, encoding=encoding)
    with pytest.raises(InputError, match=r"d\.csv is not text in UTF-8\. Give its `encoding`"):
        read(tmp_path / "d.csv")
    assert_clean(read(tmp_path / "d.csv", f"encoding: {encoding}"))


def test_columns_may_have_any_name(tmp_path):
    table = run(
        tmp_path,
        """
        file: data.csv
        id: N
        weight: weight
        variables:
          risk: risk
          time: time
          age: Âge (années)
          hdl: HDL [mg.dL]
          select: {sql: '"select" + "âge  (années)"'}
        outcomes: {o: {time: time, status: status}}
        """,
        data="N,weight,risk,time,A\u0302ge (années),HDL [mg.dL],select,status\n1,2,0.5,3,40,55,5,1",
    ).table
    assert table.iloc[0].tolist() == ["1", "baseline", 0.5, 3, 40, 55, 45, 2, 3, 1]


def test_a_dbgap_table_with_all_its_quirks(tmp_path):
    head = "# Study accession: phs1.v1.p1\n# Table accession: pht1\n#\n\n"
    names = "##\tphv1\tphv2\tphv3\ndbGaP_Subject_ID\tID\tNOTE\tHDL\n"
    groups = [
        names + '1\ta\t"#1\t48.2\n2\tb\tx\tT\n3\tc\n',
        names + "4\td\t\t55\t\t\n",
        "This file is intentionally blank\n",
    ]
    for number, body in enumerate(groups):
        (tmp_path / f"phs000001.v1.pht000001.v1.p1.c{number}.DEMO.HMB.txt").write_text(head + body)
    table = run(
        tmp_path, "{folder: ., id: ID, missing: T, tables: {t: {find: pht000001}}, variables: {hdl: HDL}}"
    ).table
    assert dict(zip(table["id"], cells(table["hdl"]), strict=True)) == {"a": 48.2, "b": None, "c": None, "d": 55}


def test_the_sheet_with_the_data_is_found_or_asked_for(tmp_path):
    def save(**sheets):
        with pd.ExcelWriter(tmp_path / "d.xlsx") as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False)
        return tmp_path / "d.xlsx"

    assert_clean(read(save(blank=pd.DataFrame(), notes=pd.DataFrame({"Name": ["MRN", "Age"]}), data=FRAME)))
    with pytest.raises(InputError, match="Choose with `sheet`"):
        read(save(old=FRAME[:1], new=FRAME))
    assert_clean(read(tmp_path / "d.xlsx", "sheet: new"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", "", "d.csv is empty"),
        ("d.csv", CLEAN.replace("Age", "Ages"), "d.csv has no column 'Age'. Did you mean 'Ages'?"),
        ("d.csv", CLEAN.replace("Note", "AGE"), "two columns called 'AGE'"),
        ("d.csv", CLEAN.partition("\n")[2], "Add a row of names"),
        ("d.csv", CLEAN.replace("fine", "fine, thanks"), "1 row has more cells than the header"),
        ("d.csv", CLEAN[:-8], "1 row has fewer cells than the header"),
        ("d.csv", CLEAN.replace("fine", '"fine'), "line 2: a quotation mark is not closed"),
        ("d.csv", CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000"), "Give the decimal mark"),
        ("d.xls", CLEAN, "Save it as CSV"),
        *((f"d.{suffix}", CLEAN, "is damaged") for suffix in [*WRITERS, "sas7bdat", "csv.gz"]),
    ],
)
def test_a_broken_file_gets_a_message_that_quotes_no_row(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError) as raised:
        read(tmp_path / name)
    assert message in str(raised.value)
    assert "007" not in str(raised.value)


def test_a_missing_file_is_named_with_the_nearest(tmp_path):
    assert "Did you mean 'patients.csv'?" in refusal(tmp_path, "{file: patient.csv, id: ID}", patients="ID\n1")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "dta"])
@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "2 rows"), ("MAX_COLUMNS", "2 columns")])
def test_rows_and_columns_are_limited(tmp_path, monkeypatch, suffix, limit, message):
    WRITERS.get(suffix, pd.DataFrame.to_csv)(FRAME, str(tmp_path / f"d.{suffix}"))
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"more than the limit of {message}"):
        read(tmp_path / f"d.{suffix}")


@pytest.mark.parametrize("name", ["d.csv.gz", "d.xpt.gz"])
def test_a_gzip_that_expands_hugely_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(bytes(10**7)) * 1000)
    with pytest.raises(InputError, match="expands to more than the limit"):
        read(tmp_path / name)


def test_uneven_rows_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNEVEN_ROWS", 2)
    assert "limit of 2 rows with more or fewer" in refusal(tmp_path, "{file: d.csv, id: ID}", d="ID,A\n1\n2\n3\n")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("row", ["é,1", "é,1,"])
def test_a_wrong_encoding_is_found_late_in_a_file(tmp_path, row):
    (tmp_path / "d.csv").write_text("ID,A\n" + "a,1\n" * 10_000 + row, encoding="windows-1252")
    assert "Give its `encoding`" in refusal(tmp_path, "{file: d.csv, id: ID}")


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "d.csv").write_text("x" * 2 * limits.MAX_LINE_BYTES)
    with pytest.raises(InputError, match="a line past the limit"):
        read(tmp_path / "d.csv")


def test_a_workbook_that_expands_hugely_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "MRN"
    workbook.save(tmp_path / "d.xlsx")
    with pytest.raises(InputError, match="Delete stray cells"):
        read(tmp_path / "d.xlsx")
    with zipfile.ZipFile(tmp_path / "d.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.FREE_BYTES + 1))
    with pytest.raises(InputError, match="expands to more than the limit"):
        read(tmp_path / "d.xlsx")
