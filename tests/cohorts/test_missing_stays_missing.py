"""Neither a code for no answer nor an empty cell passes for a value."""

import numpy as np
import pandas as pd
import pytest
from cohorts_helpers import cells, counted, one_column, refusal, run

from cohortrisk import sql
from cohortrisk.cohorts.spellings import shared_spellings

COUNT = [*range(8)] * 10
TWO_COLUMNS = '{file: d.csv, id: ID, variables: {x: {sql: "%s"}}}'
READINGS = "ID,A,B\na,150,1\nb,120,0\nc,,0\nd,,1"


@pytest.mark.parametrize(
    ("definition", "given", "codes"),
    [
        ("X", [*COUNT, -818, -818, -121], "-818, -121"),
        ("X", [*COUNT, -3], "-3"),
        ("X", [*COUNT, *[-3, -1] * 5], "-3, -1"),
        ("X", [*COUNT, -10, -11, -20], "-20, -11, -10"),
        ("X", [*[0, 1] * 20, -121], "-121"),
        ("X", [*range(4, 11)] * 10 + [-1], "-1"),
        ("X", [*np.arange(40) / 8, -313], "-313"),
        ("X", [*range(-3, 4)] * 10 + [-818], "-818"),
        ("{from: X, missing: -818}", [*COUNT, -818, -121], "-121"),
        ("{sql: X >= 3}", [*COUNT, -818], "-818"),
    ],
)
def test_negative_codes_are_named(tmp_path, definition, given, codes):
    assert f"`missing: [{codes}]`" in refusal(tmp_path, **one_column(definition, given))


@pytest.mark.parametrize(
    ("definition", "given", "known"),
    [
        ("{from: X, missing: [-818, -121]}", [*COUNT, -818, -121], 80),
        ("{from: X, missing_outside: [0, 7]}", [*COUNT, -818, -121], 80),
        ("{from: X, missing_outside: [-20, 7]}", [*COUNT, -15], 81),
        ("{from: X, plausible: [-900, 7]}", [*COUNT, -818], 81),
        ("{sql: 'nullif(X, -818)'}", [*COUNT, -818], 80),
        ("X", [*range(-5, 5)] * 10, 100),
        ("X", [-10, -5, 0, 5, 10] * 10, 50),
        ("X", [-1, 1] * 30, 60),
        ("X", [*range(0, 9000, 100), -412, -1230], 92),
    ],
)
def test_declared_codes_and_real_negatives_pass(tmp_path, definition, given, known):
    assert run(tmp_path, **one_column(definition, given)).table["x"].count() == known


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("case when A >= 140 then 1 else 0 end", [1, 0, None, None]),
        ("if(A >= 140, 'high', 'normal')", ["high", "normal", None, None]),
        ("case A when 150 then true else false end", [1, 0, None, None]),
        ("case when A >= 140 then 1 when B = 1 then 1 else 0 end", [1, 0, None, 1]),
        ("case when A >= 140 then 2 else case when B = 1 then 1 else 0 end end", [2, 0, None, None]),
        ("B + case when A >= 140 then 2 else -1 end", [3, -1, None, None]),
        ("least(A, 140)", [140, 120, None, None]),
        ("greatest(least(A, 140), 130)", [140, 130, None, None]),
        ("greatest(A >= 140, B)", [1, 0, None, 1]),
        ("least(A >= 140, B)", [1, 0, 0, None]),
        # These say what a missing value means, or fall back on another column.
        ("case when A is null then 0 when A >= 140 then 1 else 0 end", [1, 0, 0, 0]),
        ("case when coalesce(A, 0) >= 140 then 1 else 0 end", [1, 0, 0, 0]),
        ("case when A >= 140 then true else B = 1 end", [1, 0, 0, 1]),
        ("greatest(A, B)", [150, 120, 0, 1]),
    ],
)
def test_a_calculation_makes_up_no_value(tmp_path, expression, expected):
    harmonized = run(tmp_path, TWO_COLUMNS % expression, d=READINGS)
    assert cells(harmonized.table["x"]) == expected
    assert counted(harmonized).get(("x", "Left missing: an input is missing"), 0) == expected.count(None)


@pytest.mark.parametrize("given", [["Y"] * 9 + [""] * 5, ["Y", "N"] + [""] * 5])
def test_blanks_that_may_mean_no_stop_the_run(tmp_path, given):
    definition = "{sql: case when X = 'Y' then 1 else 0 end, %s}"
    assert "5 rows have a missing input" in refusal(tmp_path, **one_column(definition % "", given))
    assert cells(run(tmp_path, **one_column(definition % "if_missing: 0", given)).table["x"])[-5:] == [0] * 5


def test_survivors_without_a_cause_of_death_are_not_dropped(tmp_path):
    mapping = "{file: d.csv, id: ID, outcomes: {o: {time: {sql: 'least(T, 5)'}, status: {sql: \"%s\"}}}}"
    data = "ID,C,T\n" + "".join(f"p{n},{['cvd,1', 'other,2', ','][n % 3]}\n" for n in range(15))
    assert "5 rows have a missing input" in refusal(tmp_path, mapping % "if(C = 'cvd', 1, 0)", d=data)
    assert run(tmp_path, mapping % "coalesce(C = 'cvd', false)").table["_time:o"].sum() == 5 * (1 + 2 + 5)


YES_IS_ONE = {
    "2 * (A >= 140)": [2, 0],
    "(A >= 140) + (B = 1) - (A in (1, 2))": [2, 0],
    "-(A between 140 and 160) / 2": [-0.5, 0],
    "A * (not B) + sqrt(A is not null)": [1, 121],
    "greatest(A >= 140, 0.5)": [1, 0.5],
    "(A >= 140) > 0.5": [1, 0],
    "coalesce(B, false) + true": [2, 1],
    "3 * case when B then A > 0 else false end": [3, 0],
    "list_avg([A >= 140, B = 0])": [0.5, 0.5],
    "(A >= 140 or B = 0) * 1.5": [1.5, 1.5],
}


YES_IS_ONE["+".join(["(A > 130)"] * 180)] = [180, 0]


@pytest.mark.parametrize("expression", YES_IS_ONE, ids=lambda text: text[:40])
def test_yes_is_one_in_a_mapping_and_in_a_study(tmp_path, expression):
    in_mapping = run(tmp_path, TWO_COLUMNS % expression, d="ID,A,B\na,150,Yes\nb,120,No").table["x"]
    in_study = sql.calculate(pd.DataFrame({"A": [150.0, 120.0], "B": [1.0, 0.0]}), {"x": expression})["x"]
    assert cells(in_mapping) == cells(in_study) == YES_IS_ONE[expression]


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ([["1.0", "2.0", "2.5"], ["1", "2,5"]], {"1.0": "1", "2.0": "2", "2,5": "2.5"}),
        ([["Very low"], ["very_low"]], {"very_low": "Very low"}),
        ([["1", "1.0", "2.0"]], {"1.0": "1", "2.0": "2"}),
        ([["1.0", "2.0"]], {}),
        ([["410", "410.0", "410.1"], ["410.0"]], {}),
        ([["01", "1"]], {}),
    ],
)
def test_one_level_has_one_spelling(sources, expected):
    assert shared_spellings(sources) == expected


def test_a_level_is_one_across_exams(tmp_path):
    exam = "{baseline: {value: %d}, variables: {x: {from: %s, type: category}}}"
    mapping = f"{{file: d.csv, id: ID, exams: {{one: {exam % (0, 'A')}, two: {exam % (5, 'B')}}}}}"
    assert cells(run(tmp_path, mapping, d="ID,A,B\na,1.0,2\nb,,1").table["x"]) == ["1", "2", None, "1"]


def test_values_are_counted_only_among_the_cohorts_rows(tmp_path):
    mapping = """
        id: ID
        missing: -9
        partial: true
        tables: {people: {file: p.csv, keep: K = 1}, labs: l.csv, tests: {file: t.csv, rows: many}}
        variables: {a: A, b: labs.B, c: {table: tests, take: max, from: C}}
    """
    tables = {"p": "ID,K,A\na,1,-9\nb,0,-9\nc,-9,-9", "l": "ID,B\nb,-9\na,-9", "t": "ID,C\na,-9\na,#N/A\nb,-9\nc,#N/A"}
    counts = {step: count for (_, step), count in counted(run(tmp_path, mapping, **tables)).items() if "Values" in step}
    assert counts == {
        **{f"Values of {name} set to missing: a declared code": 1 for name in "ABC"},
        "Values of C read as missing: Excel's #N/A or #NULL!": 1,
    }
