"""The schema, and what a mapping tells without reading data."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from cohorts_helpers import cells, days, run, shipped, write_mapping
from docs_helpers import example

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.sources import source_files
from cohortrisk.config.shipped import shipped_files
from cohortrisk.errors import InputError

LONG = "id: ID, tables: {a: a.csv, b: {file: b.csv, rows: many}}"


@pytest.mark.parametrize("name", shipped_files("cohorts"))
def test_a_shipped_mapping_survives_json(name):
    assert Mapping.model_validate(shipped(name).model_dump(mode="json")) == shipped(name)


def test_the_manuals_single_file(tmp_path):
    patients = "MRN,Age,Gender,TC,Score,fu_days,outcome\na,50,F,5,0.1,30,1\nb,60,M,999,0.2,60,2"
    table = run(tmp_path, example("docs/mappings.md", "file:"), patients=patients).table
    assert cells(table["total_cholesterol"]) == [5 * 38.67, None]
    assert (days(table, "ascvd"), cells(table["_status:ascvd"])) == ([30, 60], [1, 2])


def test_the_manuals_several_tables(tmp_path):
    labs = {"patient_id": "a", "test": "HDL", "taken_on": ["2006-01-01", "2008-01-01"], "result": [40, 60]}
    pd.DataFrame(labs).to_csv(tmp_path / "labs.csv.gz", index=False)
    diagnoses = {"patient_id": "a", "code": ["E11.9", "I21.0"], "date": ["2006-01-01", "2007-01-31"]}
    pd.DataFrame(diagnoses).to_parquet(tmp_path / "diagnoses.parquet")
    table = run(
        tmp_path,
        example("docs/long-tables.md", "id:"),
        patients="patient_id,birth_date,last_contact\na,1947-01-01,2010-01-01\nb,1955-01-01,2007-01-05",
        deaths="patient_id,date\nb,2007-01-11",
    ).table
    assert [cells(table[name]) for name in ("age", "hdl", "diabetes")] == [[60, 52], [40, None], [1, 0]]
    assert (days(table, "mi"), cells(table["_status:mi"])) == ([30, 10], [1, 2])


def test_the_manuals_several_exams(tmp_path):
    mapping = "file: visits.csv\nid: ID\n" + example("docs/mappings.md", "exams:")
    table = run(tmp_path, mapping, visits="ID,AGE1,AGE4,V4DAYS\na,50,59,3300\nb,60,,").table
    assert table.to_numpy().tolist() == [["a", "visit_1", 50], ["a", "visit_4", 59], ["b", "visit_1", 60]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file: a.csv, exam: visit", "The key 'id' is required to tell whose exam"),
        ("tables: {a: a.csv, b: b.csv}", "The key 'id' is required to join"),
        ("id: ID", "Give either `file` or `tables`"),
        ("file: a.csv, id: ID, encoding: klingon", "Unknown encoding"),
        ("file: a.csv, id: ID, date_format: dd/mm/yyyy", "Unknown date format"),
        ("file: a.csv, id: ID, date_format: '%d/%d/%Y'", "Unknown date format"),
        ("id: ID, tables: {a: {find: pht000001}}", "need the key `folder`"),
        (f"{LONG}, variables: {{age: {{form: A}}}}", "Did you mean 'from'?"),
        (f"{LONG}, variables: {{age: {{from: A, sql: B}}}}", "exactly one of"),
        (f"{LONG}, variables: {{hdl: {{from: A, unit: mmol}}}}", "Did you mean 'mmol/L'?"),
        (f"{LONG}, variables: {{urea: {{from: A, unit: mmol/L}}}}", "cannot be converted"),
        (f"{LONG}, variables: {{sex: {{from: A, map: {{F: femal}}}}}}", "Did you mean 'female'?"),
        (f"{LONG}, variables: {{exam: A}}", "cannot be called 'exam'"),
        (f"{LONG}, variables: {{x: {{sql: y}}, y: {{sql: x}}}}", "in a circle"),
        (f"{LONG}, variables: {{egfr: {{formula: ckd_epi_2021}}}}", "needs a variable or helper 'creatinine'"),
        (f"{LONG}, variables: {{x: b.X}}", "many rows of 'b.X'"),
        (f"{LONG}, variables: {{x: {{sql: c.X}}}}", "names no table"),
        (f"{LONG}, variables: {{x: {{table: b, take: last, from: X}}}}", "needs the key `date`"),
        (f"{LONG}, variables: {{x: {{sql: (select 1)}}}}", "columns of one row"),
        (f"{LONG}, outcomes: {{o: {{end: E, status: S}}}}", "needs `start`"),
        (f"{LONG}, outcomes: {{o: {{time: T, status: S, event: 0}}}}", "may not share a code"),
    ],
)
def test_a_mistake_is_named_before_any_file_is_read(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        write_mapping(tmp_path, f"{{{text}}}")


def test_the_sources_of_variables_and_outcomes(tmp_path):
    mapping = write_mapping(
        tmp_path,
        """
        file: patients.csv
        id: ID
        variables: {age: Age, ratio: {sql: TC / age}, followed: {sql: FU / 365}}
        outcomes: {mi: {time: fu, status: how}}
        """,
    )
    assert mapping.source_of("ratio") == "patients.csv, columns 'Age', 'TC'"
    assert mapping.source_of("mi") == "patients.csv, columns 'fu', 'how'"
    assert [name for name in mapping.variable_names if mapping.restates_outcome(name, "mi")] == ["followed"]


@pytest.mark.parametrize("name", shipped_files("cohorts"))
def test_history_is_not_taken_for_the_outcome(name):
    mapping = shipped(name)
    outcomes = [name for name, outcome in mapping.outcomes.items() if not outcome.is_yes_no]
    assert not [v for v in mapping.variable_names for o in outcomes if mapping.restates_outcome(v, o)]


def dbgap_files(folder, *names):
    for table, consent, suffix in names:
        (folder / f"phs000001.v1.pht00000{table}.v1.p1.c{consent}.NAME.HMB.{suffix}").touch()
    return write_mapping(folder, "{folder: ., id: ID, tables: {a: {find: pht000001}, b: {find: pht000002}}}")


def test_a_table_kept_both_gzipped_and_not_is_read_once(tmp_path):
    mapping = dbgap_files(tmp_path, (1, 1, "txt"), (1, 1, "txt.gz"), (1, 1, "data_dict.xml"), (2, 1, "txt.gz"))
    assert len(source_files(mapping, None)) == 2


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([(1, 1, "txt")], "'b' has no file named like pht000002"),
        ([(1, 1, "txt"), (1, 2, "txt"), (2, 1, "txt")], "no companion for consent group c2"),
        ([(1, 1, "txt"), (1, 1, "old.txt"), (2, 1, "txt")], "Keep one of them"),
    ],
)
def test_an_incomplete_or_doubled_delivery_is_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        source_files(dbgap_files(tmp_path, *names), None)


def test_finding_files_imports_no_table_library():
    code = "import sys, cohortrisk.cohorts.sources; sys.exit('pandas' in sys.modules or 'pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
