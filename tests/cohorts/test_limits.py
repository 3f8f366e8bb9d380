"""Small files that would fill the memory if they were read."""

import zipfile

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from cohortrisk.errors import InputError
from cohortrisk.files import limits
from cohortrisk.files.readers import read_file, reading_options
from cohortrisk.files.sheet import Sieve, Wanted

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
TOP = '<row r="1"><c r="A1" t="inlineStr"><is><t>age</t></is></c></row><row r="2"><c r="A2"><v>50</v></c></row>'
REPEATED = "as when a long text is repeated"


def read(path, wanted=None, **options):
    return read_file(path, reading_options(path, **options), wanted or Wanted(lambda _: True))


def workbook(path, *sheets, shared="", counts="", after=""):
    numbers = range(len(sheets))
    listed = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="id{n}"/>' for n in numbers)
    links = "".join(
        f'<Relationship Id="id{n}" Type="{OFFICE}/worksheet" Target="worksheets/{n}.xml"/>' for n in numbers
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", f'<workbook {MAIN} xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        archive.writestr("xl/SharedStrings.xml", f"<sst {MAIN} {counts}>{shared}</sst>")
        for n, rows in enumerate(sheets):
            xml = f'<worksheet {MAIN} xmlns:x="x"><sheetData>{TOP}{rows}</sheetData>{after}</worksheet>'
            archive.writestr(f"xl/worksheets/{n}.xml", xml)
    return path


FAR_CELLS = {
    "another order": '<row spans="1:1" r="1048576"><c t="n" r="XFD1048576"><v>1</v></c></row>',
    "apostrophes": "<row r='1048576'><c r='XFD1048576'><v>1</v></c></row>",
    "spaces": f'<row><c\nr{" " * 500}=\t"XFD1048576"><v>1</v></c></row>',
    "lower case": '<row r="3"><c r="xfd1048576"><v>1</v></c></row>',
    "prefix": '<x:row><x:c r="XFD1048576"><x:v>1</x:v></x:c></x:row>',
    "no places": "<row/>" * 50_000 + "<row>" + "<c/>" * 16_000 + "<c><v>1</v></c></row>",
    "two cells": '<row><c r="XFD3"><v>1</v></c></row><row r="1048576"><c t="inlineStr"><is><t>a</t></is></c></row>',
}


@pytest.mark.parametrize("spelling", FAR_CELLS)
def test_a_far_cell_is_refused_however_it_is_spelled(tmp_path, spelling):
    with pytest.raises(InputError, match="Delete stray cells"):
        read(workbook(tmp_path / "d.xlsm", FAR_CELLS[spelling]))


def test_what_is_never_held_does_not_count(tmp_path):
    only_a_format = '<row r="1048576"><c r="XFD1048576" s="0"/></row>'
    path = workbook(tmp_path / "d.xlsx", only_a_format, FAR_CELLS["prefix"])
    assert read(path, sheet="S0").columns["age"].to_pylist() == [50]


def test_a_wrong_count_of_shared_texts_reserves_no_memory(tmp_path):
    path = workbook(tmp_path / "d.xlsx", "", shared="<si><t>a</t></si>", counts='uniqueCount="99999999999"')
    assert read(path).size == 1


def test_errors_are_seen_in_any_spelling_and_a_validations_formula_is_no_cell(tmp_path):
    after = "<extLst><ext><x:formula1><x:f>Lists!A1:A9</x:f></x:formula1></ext></extLst>"
    sheet = read(workbook(tmp_path / "d.xlsx", "<row><c t = 'e'><v>#DIV/0!</v></c></row>", after=after))
    assert (sheet.columns["age"].to_pylist(), sheet.problems) == (["50", "#DIV/0!"], {})


def test_a_workbooks_shared_text_counts_each_time_that_it_is_used(tmp_path):
    shared, row = f"<si><t>a</t></si><si><r><t>{'x' * 900_000}</t></r></si>", "<row><c t='s'><v>{}</v></c></row>"
    assert read(workbook(tmp_path / "d.xlsx", row.format(0) * 12_000 + row.format(1), shared=shared)).size == 12_002
    with pytest.raises(InputError, match=REPEATED):
        read(workbook(tmp_path / "d.xlsx", row.format(1) * 12_000, shared=shared))


def test_another_kind_of_workbook_does_not_pass_for_xlsx(tmp_path):
    with zipfile.ZipFile(tmp_path / "d.XLSX", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    with pytest.raises(InputError, match="not the kind of file that its name says"):
        read(tmp_path / "d.XLSX")


@pytest.mark.parametrize("sieve", [None, Sieve(lambda _: False, None)])
@pytest.mark.parametrize("store_schema", [True, False])
def test_a_parquet_dictionary_counts_in_full(tmp_path, store_schema, sieve):
    note = pa.DictionaryArray.from_arrays(np.zeros(12_000, np.int32), ["x" * 900_000])
    table = pa.table({"age": np.arange(12_000), "note": note})
    pq.write_table(table, tmp_path / "d.parquet", store_schema=store_schema, write_statistics=False)
    with pytest.raises(InputError, match=REPEATED):
        read(tmp_path / "d.parquet", Wanted(lambda _: True, sieve=sieve))
    assert read(tmp_path / "d.parquet", Wanted(lambda name: name == "age")).size == 12_000


def parquet(kind=None, **options):
    def write(frame, path):
        table = pa.table({name: pa.array(frame[name], kind) for name in frame})
        pq.write_table(table, path, compression="zstd", write_statistics=False, **options)

    return write


def database(frame, path):
    with duckdb.connect(path) as connection:
        connection.sql("create table texts as select distinct note from frame")
        connection.sql("create table sizes as select length(note) as size from frame")
        connection.sql("create view people as select note from sizes join texts on size = length(note)")


WRITERS = {
    "plain.parquet": parquet(use_dictionary=False),
    "prefixes.parquet": parquet(use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    "lengths.parquet": parquet(use_dictionary=False, column_encoding="DELTA_LENGTH_BYTE_ARRAY"),
    "large.parquet": parquet(pa.large_string()),
    "views.parquet": parquet(pa.string_view()),
    "binary.parquet": parquet(pa.binary()),
    "json.parquet": parquet(pa.json_()),
    "d.duckdb": database,
    "d.dta": lambda frame, path: frame.to_stata(path, version=118, convert_strl=["note"], write_index=False),
    "d.zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_long_text_is_read_once_and_refused_in_every_row(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "FREE_CELL_BYTES", 2_000_000)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 1)
    once, always, options = tmp_path / f"once-{name}", tmp_path / name, {"sheet": "people"} if "duck" in name else {}
    WRITERS[name](pd.DataFrame({"note": ["x" * 5000] + ["y"] * 999}), once)
    WRITERS[name](pd.DataFrame({"note": ["x" * 5000] * 1000}), always)
    assert read(once, **options).size == 1000
    with pytest.raises(InputError, match=REPEATED):
        read(always, **options)


def test_constant_numbers_count_too(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_CELL_BYTES", 2_000_000)
    pq.write_table(pa.table({"age": np.zeros(1_000_000)}), tmp_path / "d.parquet")
    with pytest.raises(InputError, match=REPEATED):
        read(tmp_path / "d.parquet")
