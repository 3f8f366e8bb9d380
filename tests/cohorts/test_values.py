"""Recoding one column, and the wrong numbers that would look right."""

import numpy as np
import pandas as pd
import pytest
from cohorts_helpers import cells, counted, one_column, refusal, run

from cohortrisk.cohorts.harmonize import PartlyHarmonized
from cohortrisk.cohorts.kidney import ckd_epi_2021

ORDINARY = [f"{value:.1f}" for value in np.linspace(1, 30, 40)]


@pytest.mark.parametrize(
    ("name", "definition", "given", "expected"),
    [
        ("total_cholesterol", "{from: X, unit: MMOL/L}", ["5", ""], [193.35, None]),
        ("creatinine", "{from: X, unit: \N{MICRO SIGN}mol/L}", ["88.4"], [1.0]),
        ("age", "X", [" 50 ", "NA", "n/a", ".", ".M", "NULL", "#N/A", "-", "NaN"], [50] + [None] * 8),
        ("sbp", "{from: X, missing: [999, -9, refused]}", ["120", "999.0", "-9", "Refused"], [120, None, None, None]),
        ("hdl", "{from: X, missing_outside: [10, 140]}", ["9", "10", "140", "141", "50"], [None, 10, 140, None, 50]),
        ("egfr", "{from: X, map: {'>90': 90, QNS: null}}", ["55.5", ">90", "qns"], [55.5, 90, None]),
        ("x", "X", ["Zürich", "Zu\u0308rich", "Zürich"], ["Zürich"] * 3),
        ("x", "X", ["Zu\u0308rich"], ["Zürich"]),
        ("smoker", "X", ["yes", "No", "TRUE", "false", "1", "0.0", "Y", "n"], [1, 0] * 4),
        ("smoker", "{from: X, map: {1: true, 2: no, 9: null}}", ["1", "2.0", "9"], [1, 0, None]),
        ("smoker", "{from: X, if_missing: no}", ["1", ""], [1, 0]),
        ("race", "X", ["BLACK", " white", "Unknown"], ["black", "white", None]),
        ("general_health", "X", ["Very good", "very-good", "VERY_GOOD"], ["very_good"] * 3),
        ("sex", "{from: X, map: {F: female, M: male}}", ["f", "M ", "Female"], ["female", "male", "female"]),
        ("x", "{from: X, map: {NA: America, EU: Europe}}", ["NA", "EU"], ["America", "Europe"]),
        ("x", "{from: X, map: {1: case, 0: control}}", ["TRUE", "FALSE"], ["case", "control"]),
        ("x", "X", ["North", "north ", "North", "South"], ["North", "North", "North", "South"]),
        ("x", "X", ["Yes", "no"], [1, 0]),
        ("x", "{from: X, type: category}", ["1", "2", "3A"], ["1", "2", "3A"]),
        ("x", "{from: X, if_missing: none}", ["a", ""], ["a", "none"]),
        ("x", "{from: X, if_missing: unknown}", ["a", ""], ["a", "unknown"]),
        ("x", "{from: X, missing: ['1,000']}", ["1", "5.5", "1,000"], [1, 5.5, None]),
        ("x", "{sql: X = '2'}", ["1.0", "2.0", ""], [0, 1, None]),
        ("x", "{sql: X = '250'}", ["250.0", "250.1", "250"], [0, 0, 1]),
        ("x", "X", ["5,2", "1.234,5", "7"], [5.2, 1234.5, 7]),
        ("x", "X", ["1,234.5", "2,000", "1e2", "\N{MINUS SIGN}3"], [1234.5, 2000, 100, -3]),
        ("x", "X", ["-1", "0", "1", "2"], [-1, 0, 1, 2]),
        ("x", "X", ["-9", "-20", "4"], [-9, -20, 4]),
        ("x", "X", ["60", "85", "99"], [60, 85, 99]),
        ("x", "{from: X, plausible: [0, 999]}", ["1", "2", "999"], [1, 2, 999]),
        ("cac", "X", ["0", "12", "999", "1400"], [0, 12, 999, 1400]),
        ("x", "{sql: X * 2}", ["1.5", "NA"], [3, None]),
        ("x", "{sql: X = 'y'}", ["Yes", "N", "U", ""], [1, 0, 0, None]),
        ("x", "{sql: X = 1}", ["yes", "no"], [1, 0]),
        ("x", "{sql: X like '410%'}", ["410.10", "0410"], [1, 0]),
        ("x", "{sql: \"starts_with(X, 'I21')\"}", ["i21.0", "410"], [1, 0]),
        ("x", "{sql: X < '2010-02-01'}", ["31/01/2010", "01/02/2010"], [1, 0]),
        ("x", "{sql: X > 5}", ["", ""], [None, None]),
        ("x", "{sql: 'nullif(X, 999) / 2'}", ["2", "4", "999"], [1, 2, None]),
    ],
)
def test_a_column_is_recoded(tmp_path, name, definition, given, expected):
    assert cells(run(tmp_path, **one_column(definition, given, name)).table[name]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "definition", "given", "message"),
    [
        (
            "total_cholesterol",
            "X",
            ["5.2", "4.1"],
            "2 rows have a value outside 40 to 900 mg/dL. They look like mmol/L",
        ),
        ("total_cholesterol", "{from: X, unit: mmol/L}", ["200", "180"], "say `unit: mg/dL`"),
        ("total_cholesterol", "X", ["200", "180", "5.2"], "convert them so that the column has one unit"),
        ("hdl", "{from: X, missing_outside: [10, 140]}", ["1.2", "1.5"], "say `unit: mmol/L`"),
        ("creatinine", "X", ["80", "99", "70"], "say `unit: umol/L`"),
        ("sex", "{from: X, map: {F: female, M: male}}", ["F", "X", "X"], "2 rows have a value that `map` does not"),
        ("sex", "X", ["1", "2"], "2 rows have an unknown category ('1', '2'). Use `map`"),
        ("smoker", "X", ["1", "2"], "1 row has a value that is neither yes nor no ('2')"),
        ("smoker", "X", ["1", "0", "T"], "neither yes nor no ('T')"),
        ("sbp", "X", ["120", "pending"], "1 row has text where a number belongs ('pending')"),
        ("x", "X", ["0.1", "0.2", "<0.05"], "text where a number belongs"),
        ("egfr", "{from: X, map: {'>90': 90}}", [">90", ">60", "50"], "text where a number belongs ('>60')"),
        ("x", "X", ["1", "2", "inf"], "text where a number belongs"),
        ("x", "{sql: X > 140}", ["120", "150", "high"], "text where a number belongs ('high')"),
        ("x", "X", ["1,234", "2,500"], "Give the decimal mark"),
        ("sbp", "X", ["120", "999"], "1 row has what looks like a code for missing ('999'). Say `missing: [999]`"),
        ("total_cholesterol", "X", ["200", "999"], "`missing: [999]`"),
        ("age", "X", ["50", "-9"], "`missing: [-9]`"),
        ("bmi", "X", ["22", "31", "99.9"], "`missing: [99.9]`"),
        ("cac", "X", ["0", "40", "2500", *["999"] * 6], "6 rows have what looks like a code for missing"),
        ("x", "X", [*ORDINARY, "999", "-9"], "`missing: [-9, 999]`"),
        ("x", "X", ["0", "1", "9"], "`missing: [9]`"),
        ("x", "X", [*ORDINARY, "-1"], "`missing: [-1]`"),
        ("x", "{sql: X > 20}", [*ORDINARY, "999"], "Read it through a helper"),
        ("sbp", "{mean: [X, X]}", ["120", "0"], "outside 50 to 300 mmHg"),
        ("x", "{from: X, plausible: [0, 1]}", ["0.5", "12"], "1 row has a value outside 0 to 1"),
    ],
)
def test_a_wrong_value_stops_the_run(tmp_path, name, definition, given, message):
    problem = refusal(tmp_path, **one_column(definition, given, name))
    assert problem.startswith("data.csv, column 'X': ")
    assert message in problem


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("ln(X - 2)", "cannot be calculated"),
        ("0 / (X - 2)", "cannot be calculated"),
        ("X / 0", "cannot be calculated"),
        ("year(X)", "mixes text"),
        pytest.param("X" + " + 1" * 300, "nested too deeply", id="deep"),
    ],
)
def test_a_calculation_without_an_answer_is_refused(tmp_path, expression, message):
    problem = refusal(tmp_path, **one_column(f"{{sql: {expression}}}", ["2", "3"]))
    assert problem.startswith("'x' (from data.csv, 'X')")
    assert message in problem


def test_missing_cannot_stand_for_missing(tmp_path):
    assert "itself means missing" in refusal(tmp_path, **one_column("{from: X, if_missing: NA}", ["black", ""], "race"))


def test_all_problems_come_at_once_and_quote_nobody(tmp_path):
    rows = "".join(f"MRN{n},{n}.5 years,5.{n},Name{n},-3,7\n" for n in [*range(20), 0])
    problems = refusal(
        tmp_path,
        """
        file: data.csv
        id: ID
        variables: {age: Age, total_cholesterol: TC, sex: Name, race: ID, sbp: Systolic}
        outcomes: {mi: {time: fu, status: how}}
        """,
        data=f"ID,Age,TC,Name,fu,how\n{rows}",
    )
    assert len(problems.splitlines()) == 8
    assert not any(private in problems for private in ("MRN", "Name1", ".5 years"))


def test_the_sound_columns_come_with_the_problems(tmp_path):
    mapping = "{file: data.csv, id: ID, variables: {hdl: H, risk: R}, outcomes: {o: {time: R, status: R}}}"
    with pytest.raises(PartlyHarmonized) as raised:
        run(tmp_path, mapping, data="ID,H,R\na,1.2,15")
    assert raised.value.table.to_dict("list") == {"exam": ["baseline"], "risk": [15]}


def test_what_is_changed_is_counted(tmp_path):
    definition = "{from: X, missing: [999], missing_outside: [10, 140], if_missing: 50}"
    result = run(tmp_path, **one_column(definition, ["999", "999", "5", "40", "60", ""], "hdl"))
    assert counted(result) == {
        ("hdl", "Set to missing: a declared code"): 2,
        ("hdl", "Set to missing: outside 10 to 140"): 1,
        ("hdl", "Missing, and taken as 50"): 4,
    }


@pytest.mark.parametrize(
    ("name", "definition", "given", "levels"),
    [
        ("sex", "X", ["male"], ["female", "male"]),
        ("x", "{from: X, map: {l: low, m: middle, h: high}}", ["h", "l"], ["low", "high"]),
        ("x", "X", ["ward 10", "ward 2"], ["ward 2", "ward 10"]),
    ],
)
def test_levels_are_in_display_order(tmp_path, name, definition, given, levels):
    assert list(run(tmp_path, **one_column(definition, given, name)).table[name].cat.categories) == levels


def test_calculations_read_recoded_variables_and_inherit_their_timing(tmp_path):
    table = run(
        tmp_path,
        """
        file: data.csv
        id: ID
        helpers: {later: {from: HDL, unit: null, after_baseline: true}}
        variables:
          is_low: {sql: hdl < 40}
          hdl: {from: HDL, unit: mmol/L}
          doubled: {sql: later * 2}
        """,
        data="ID,HDL\na,1.0\nb,1.5",
    ).table
    assert cells(table["is_low"]) == [1, 0]
    assert cells(table["doubled"]) == [None, None]
    assert cells(table["_after_baseline:doubled"]) == [2, 3]


def test_a_name_that_is_both_column_and_variable_must_be_qualified(tmp_path):
    mapping = "{file: data.csv, id: ID, variables: {hdl: {from: hdl, unit: mmol/L}, x: {sql: %s}}}"
    assert "write file.hdl or variables.hdl" in refusal(tmp_path, mapping % "hdl", data="ID,hdl\na,2")
    assert cells(run(tmp_path, mapping % "variables.hdl / file.hdl").table["x"]) == [38.67]


def test_egfr_by_hand(tmp_path):
    mapping = "{file: data.csv, id: ID, variables: {age: A, sex: S, creatinine: C, egfr: {formula: ckd_epi_2021}}}"
    table = run(tmp_path, mapping, data="ID,A,S,C\na,50,female,0.7\nb,60,male,1.8\nc,50,,1\nd,17,male,1").table
    assert cells(table["egfr"]) == pytest.approx([142 * 0.9938**50 * 1.012, 142 * 2**-1.2 * 0.9938**60, None, None])


def test_egfr_passes_its_vectors(shared):
    vectors = pd.read_csv(shared / "equations/ckd_epi_2021_vectors.csv").query("status == 'match'")
    egfr = ckd_epi_2021(vectors["creatinine"], vectors["age"], (vectors["stratum"] == "female").astype(float))
    assert len(vectors) > 5
    assert (abs(egfr - vectors["expected"]) <= vectors["tolerance"]).all()


@pytest.mark.parametrize("definition", ["X", "{from: X, missing_outside: [2, 20]}"])
def test_a_unit_with_another_zero_is_recognised(tmp_path, definition):
    assert "say `unit: mmol/mol`" in refusal(tmp_path, **one_column(definition, [38, 42, 48, 55], "hba1c"))


def test_a_code_for_missing_is_found_before_another_zero_makes_it_plausible(tmp_path):
    column = one_column("{from: X, unit: mmol/mol}", [*range(35, 60), -1], "hba1c")
    assert "Say `missing: [-1]`" in refusal(tmp_path, **column)
