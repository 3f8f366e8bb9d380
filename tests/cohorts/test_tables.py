"""People, joins, and searches of long tables."""

import numpy as np
import pandas as pd
import pytest
from cohorts_helpers import cells, counted, days, refusal, run

JOINED = "{id: ID, tables: {people: people.csv, labs: {file: labs.csv, %s}}, variables: {hdl: labs.HDL}}"


@pytest.mark.parametrize(
    ("keys", "data", "message"),
    [
        ("", "ID,V\na,1\na ,2\nb,1", "column 'ID': 1 row has the ID of another row"),
        ("exam: V", "ID,V\na,1\na,1\na,2", "They also have the same 'V'"),
        ("exam: V", "ID,V\na,1\na,", "1 row has no exam"),
        ("variables: {x: V}", "ID,V\na,1\n,2", "1 row has values but no ID"),
        ("weight: V", "ID,V\na,1\nb,0", "1 row has a weight that is not above zero"),
        ("weight: V", "ID,V\na,1\nb,", "1 row has no weight"),
        ("cluster: V", "ID,V\na,1\nb,NA", "1 row has no cluster"),
        ("", "ID,V\na,1\nTOTAL,1", "Delete the rows that sum up"),
        ("keep: V > 5", "ID,V\na,1", "`keep` leaves none"),
        ("", "ID,V\n", "has no rows of data"),
    ],
)
def test_each_record_must_be_identified(tmp_path, keys, data, message):
    assert message in refusal(tmp_path, f"{{file: data.csv, id: ID, {keys}}}", data=data)


@pytest.mark.parametrize(
    ("keys", "labs", "message"),
    [
        ("", "007,50\n007,60\n8,40", "1 row has the ID of another row. Joining it would multiply people"),
        ("", "007,50", "Of those in people.csv, it lacks 1"),
        ("", "007,50\n8,40\n9,40", "1 row has an ID that is not there"),
        ("partial: true", "7,50\n8,40", "but for leading zeros"),
        ("partial: true", "x,50\ny,40", "none of them is in people.csv"),
    ],
)
def test_a_join_may_not_multiply_or_lose_people(tmp_path, keys, labs, message):
    problem = refusal(tmp_path, JOINED % keys, people="ID\n007\n8", labs=f"ID,HDL\n{labs}")
    assert problem.startswith("labs.csv, column 'ID': ")
    assert message in problem
    assert "007" not in problem


def test_a_partial_join_is_counted(tmp_path):
    result = run(tmp_path, JOINED % "partial: true", people="ID\nb\na", labs="ID,HDL\nb,50\nc,60\nd,70")
    assert cells(result.table["hdl"]) == [None, 50]
    assert counted(result) == {
        ("labs", "Rows left out: not about anyone in the cohort"): 2,
        ("labs", "People with no row, whose values from it are missing"): 1,
    }


def test_rows_that_are_not_kept_are_counted_without_their_ids(tmp_path):
    result = run(tmp_path, "{file: data.csv, id: ID, keep: ID <> 'P007'}", data="ID\nP007\nP008")
    assert cells(result.table["id"]) == ["P008"]
    assert counted(result) == {("file", "Rows left out: not in the cohort by ID"): 1}


def test_stacked_files_may_rename_a_column(tmp_path):
    mapping = "{id: ID, tables: {t: {file: [a.csv, b.csv], columns: {h: [OLD, 'NEW??']}}}, variables: {hdl: h}}"
    assert cells(run(tmp_path, mapping, a="ID,OLD\n1,40", b="new18,id\n50,2").table["hdl"]) == [40, 50]
    assert "matches NEW16 and NEW18" in refusal(tmp_path, mapping, b="ID,NEW16,NEW18\n2,50,51")


def test_a_hospital_extract(tmp_path):
    table = run(
        tmp_path,
        """
        id: ID
        tables:
          people: people.csv
          deaths: {file: deaths.csv, partial: true}
          labs: {file: labs.csv, rows: many, date: taken}
          orders: {file: orders.csv, rows: many}
          drugs: {file: drugs.csv, id: code, describes: orders.drug}
          diagnoses: {file: diagnoses.csv, rows: many}
        baseline: {value: 2007-01-01}
        variables:
          age: {sql: "date_sub('year', born, baseline)"}
          hdl: {table: labs, where: test = 'HDL' and taken < baseline, take: last, from: result, missing: 999}
          recent: {table: labs, where: taken between baseline - interval 1 year and baseline, take: count}
          smoker: {table: labs, where: test = 'smoking', take: first, from: result}
          statin: {table: orders, where: drugs.name like '%statin', take: any}
        outcomes:
          mi:
            end: {sql: "coalesce(deaths.date, seen)"}
            event_at: {table: diagnoses, where: code like 'I21%' and date >= baseline, take: min, from: date}
            competing_at: deaths.date
        """,
        people="ID,born,seen\na,1950-01-01,2008-01-01\nb,1940-01-01,2007-02-01\nc,1945-01-01,2007-01-11",
        deaths="ID,date\nb,2007-03-01",
        labs="""
        ID,test,taken,result
        a,HDL,2005-01-01,30
        a,hdl,2006-06-01,40
        a,HDL,2006-06-01,50
        a,HDL,2006-12-01,999
        a,HDL,2007-01-01,70
        b,HDL,,60
        b,smoking,2001-01-01,yes
        b,smoking,2002-01-01,no
        """,
        orders="ID,drug\na,d1\nb,d2\nb,d3",
        drugs="code,name\nd1,Aspirin\nd2,SIMVASTATIN",
        diagnoses="ID,code,date\na,I21.0,2006-01-01\na,I21.4,2007-01-31\na,I21.0,2007-06-01\nc,410,2007-01-02",
    ).table
    assert cells(table["age"]) == [57, 67, 62]
    assert cells(table["hdl"]) == [45, None, None]
    assert cells(table["recent"]) == [4, 0, 0]
    assert cells(table["smoker"]) == [None, 1, None]
    assert cells(table["statin"]) == [0, 1, 0]
    assert days(table, "mi") == [30, 59, 10]
    assert cells(table["_status:mi"]) == [1, 2, 0]


def test_a_search_ranks_a_category_by_its_levels_and_bounds_a_count(tmp_path):
    mapping = """
        id: ID
        tables: {people: people.csv, forms: {file: forms.csv, rows: many}}
        variables:
          education: {table: forms, take: max, from: School}
          forms: {table: forms, take: count, missing_outside: [0, 1]}
    """
    table = run(tmp_path, mapping, people="ID\na\nb", forms="ID,School\na,college\na,high school").table
    assert (cells(table["education"]), cells(table["forms"])) == (["college", None], [None, 0])


@pytest.mark.parametrize("seed", range(3))
def test_searches_agree_with_a_loop_whatever_the_order_of_rows(tmp_path, seed):
    random = np.random.default_rng(seed)
    visits = pd.DataFrame({"ID": random.integers(12, size=30), "day": random.integers(10, size=30)}).drop_duplicates()
    labs = pd.DataFrame({"ID": random.integers(14, size=200), "at": random.integers(10, size=200)})
    labs["value"] = np.where(random.random(200) < 0.2, np.nan, random.normal(size=200))
    by_loop = {
        "min": lambda rows: rows["value"].min(),
        "max": lambda rows: rows["value"].max(),
        "mean": lambda rows: rows["value"].mean(),
        "first": lambda rows: rows["value"][rows["at"] == rows["at"].min()].mean(),
        "last": lambda rows: rows["value"][rows["at"] == rows["at"].max()].mean(),
    }
    searches = ", ".join(f"{t}: {{table: labs, where: labs.at < baseline, take: {t}, from: value}}" for t in by_loop)
    mapping = f"""
        {{id: ID, exam: day, baseline: day, variables: {{{searches}}},
        tables: {{visits: visits.csv, labs: {{file: labs.csv, rows: many, date: at}}}}}}"""
    table = run(tmp_path, mapping, visits=visits.to_csv(index=False), labs=labs.to_csv(index=False)).table
    for row in table.to_dict("records"):
        earlier = labs[(labs["ID"] == int(row["id"])) & (labs["at"] < int(row["exam"]))].dropna()
        for take, by_hand in by_loop.items():
            assert row[take] == pytest.approx(by_hand(earlier), nan_ok=True)
    shuffled = {"visits": visits[::-1].to_csv(index=False), "labs": labs[::-1].to_csv(index=False)}
    pd.testing.assert_frame_equal(run(tmp_path, mapping, **shuffled).table, table, check_exact=True)


def test_blank_lines_among_imputed_copies_are_dropped(tmp_path):
    mapping, rows = "{file: data.csv, id: ID, copies: imp, variables: {age: age}}", "imp,ID,age\n1,a,50\n\n2,a,51\n\n"
    assert [list(ages) for ages in run(tmp_path, mapping, data=rows).table["_copies:age"]] == [[50, 51]]
    assert "1 row has values but no ID" in refusal(tmp_path, mapping, data=rows + "2,,60")
