"""The schema, and what a mapping tells without reading data."""

import re
import subprocess
import sys

import pytest
from cohorts_helpers import shipped, write_mapping

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.sources import source_files
from cohortrisk.config.shipped import ROOT, shipped_files
from cohortrisk.errors import InputError

LONG = "id: ID, tables: {a: a.csv, b: {file: b.csv, rows: many}}"


@pytest.mark.parametrize("name", shipped_files("cohorts"))
def test_a_shipped_mapping_survives_json(name):
    assert Mapping.model_validate(shipped(name).model_dump(mode="json")) == shipped(name)


def test_the_manuals_whole_examples_are_valid(tmp_path):
    examples = re.findall(r"```yaml\n((?:file|id):.*?)```", (ROOT / "docs/mappings.md").read_text(), re.DOTALL)
    assert [list(write_mapping(tmp_path, example).outcomes) for example in examples] == [["ascvd"], ["mi"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file: a.csv", "The key 'id' is required"),
        ("id: ID", "Give either `file` or `tables`"),
        ("file: a.csv, id: ID, encoding: klingon", "Unknown encoding"),
        ("file: a.csv, id: ID, date_format: dd/mm/yyyy", "Unknown date format"),
        ("file: a.csv, id: ID, date_format: '%d/%d/%Y'", "Unknown date format"),
        ("id: ID, tables: {a: {find: pht000001}}", "need the key `folder`"),
        (f"{LONG}, variables: {{age: {{form: A}}}}", "Did you mean 'from'?"),
        (f"{LONG}, variables: {{age: {{from: A, sql: B}}}}", "exactly one of"),
        (f"{LONG}, variables: {{hdl: {{from: A, unit: mmol}}}}", "Did you mean 'mmol/L'?"),
        (f"{LONG}, variables: {{ldl: {{from: A, unit: mmol/L}}}}", "cannot be converted"),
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
