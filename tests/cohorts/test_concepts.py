"""Concept sets, units on each row and periods of observation, in tables that are not OMOP's."""

import duckdb
import pytest
from cohorts_helpers import cells, counted, days, refusal, run
from docs_helpers import example

from cohortrisk.files import limits

TABLES = {
    "patients": "patient,died_on\na,2010-01-11\nb,2012-01-01\nc,",
    "enrolment": """patient,first_day,last_day
        a,2009-01-01,2009-06-30
        a,2009-07-01,2010-12-31
        b,2005-01-01,2010-01-31
        b,2006-01-01,2007-01-01
        b,2010-02-02,2015-01-01
        c,2009-01-02,2015-01-01""",
    "labs": """patient,taken_on,test,result,unit
        a,2009-01-01,11,1.5,mmol
        a,2009-02-01,13,99,mg
        b,2009-01-01,12,40,MG
        b,2009-02-01,12,4,g,,
        b,2010-01-02,12,70,mg""",
    "drugs": """patient,started,stopped,product
        a,2008-01-01,2009-10-03,510
        b,2008-01-01,2009-10-02,510
        b,2009-12-01,,521""",
    "ancestry": "ancestor,descendant\n500,510\n500,520\n500,521\n520,521",
}


@pytest.fixture
def mapping(tmp_path):
    (tmp_path / "extract").mkdir()
    for name, text in TABLES.items():
        (tmp_path / "extract" / f"{name}.csv").write_text(text)
    return example("docs/long-tables.md", "folder:")


def test_the_manuals_example(tmp_path, mapping):
    harmonized = run(tmp_path, mapping)
    table = harmonized.table
    assert [cells(table[name]) for name in ("id", "hdl", "statin")] == [["a", "b"], [1.5 * 38.67, 40], [1, 0]]
    assert (days(table, "death"), cells(table["_status:death"])) == ([10, 30], [1, 0])
    assert counted(harmonized)["hdl", "Rows passed over: unknown unit g"] == 1


def test_the_limit_on_rows_is_for_those_that_are_kept(tmp_path, mapping, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    labs = tmp_path / "extract/labs.csv"
    labs.write_text(TABLES["labs"] + "\na,2009-01-01,13,1,mg" * 20)
    assert cells(run(tmp_path, mapping).table["hdl"]) == [1.5 * 38.67, 40]
    labs.write_text(TABLES["labs"] + "\na,2009-01-01,11,50,mg" * 20)
    assert "more than the limit" in refusal(tmp_path, mapping)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("concepts: statins", "concepts: statin", "Did you mean 'statins'?"),
        (", concept: test", "", "`concepts` needs the key `concept` in the table 'labs'"),
        ("concept: test", "concept: tests", "labs.csv has no column 'tests'"),
        ("hierarchy:", "# hierarchy:", "needs the key `hierarchy`"),
        ("id: ancestor,", "id: ancestor, keep: descendant <> 510,", "hierarchy: Unknown key 'keep'"),
        ("id: ancestor,", "id: ancestor, missing: 510,", "hierarchy: Unknown key 'missing'"),
        ("id: ancestor,", "", "hierarchy: The key 'id' is required"),
        ("observed:", "# observed:", "needs the key `observed`"),
        (", until: last_day", "", "`observed` needs"),
        ("when: before, within", "within", "`within` needs `when"),
    ],
)
def test_mistakes(tmp_path, mapping, old, new, message):
    assert message in refusal(tmp_path, mapping.replace(old, new))


def test_a_databases_tables_are_told_apart_and_its_views_reach_no_file(tmp_path):
    (tmp_path / "outside.csv").write_text("id,age\na,70")
    with duckdb.connect(tmp_path / "it's.db") as database:
        database.execute("""create schema "o'ld"; create table "o'ld".people as select 'a' id, 40 age""")
        database.execute("create table people as select 'a' id, 50 age")
        database.execute(f"create view linked as from '{tmp_path}/outside.csv'")
    mapping = """{folder: "it's.db", id: id, tables: {t: {find: "%s"}}, variables: {age: age}}"""
    assert "has both main.people and o'ld.people" in refusal(tmp_path, mapping % "people")
    assert cells(run(tmp_path, mapping % "O'ld.People").table["age"]) == [40]
    assert "views of other files" in refusal(tmp_path, mapping % "linked")
    one_file = """{file: "it's.db", sheet: main.people, variables: {age: age}}"""
    assert cells(run(tmp_path, one_file).table["age"]) == [50]


def test_without_a_baseline_it_is_unknown_what_came_before_it(tmp_path):
    mapping = """
        id: id
        baseline: seen
        tables: {people: people.csv, diagnoses: {file: diagnoses.csv, rows: many, date: made}}
        variables: {diabetes: {table: diagnoses, take: any, when: before}}
    """
    people, diagnoses = "id,seen\na,2010-01-01\nb,\nc,2010-01-01", "id,made\na,2000-01-01\nb,2000-01-01"
    assert cells(run(tmp_path, mapping, people=people, diagnoses=diagnoses).table["diabetes"]) == [1, None, 0]
    filled = mapping.replace("when: before", "when: before, if_missing: no")
    assert cells(run(tmp_path, filled, people=people, diagnoses=diagnoses).table["diabetes"]) == [1, 0, 0]
