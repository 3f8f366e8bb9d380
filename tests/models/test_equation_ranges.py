"""Whom an equation is for, and values that cannot go together."""

import numpy as np
import pandas as pd
import pytest
from models_helpers import assembled, run
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.models.equations.format import shipped_equations
from cohortrisk.models.score import score_file

SHIPPED = shipped_equations()
YES_NO = ["bp_treatment", "statin", "lipid_treatment", "family_history", "diabetes"]
MAN = {"age": 55, "sex": "male", "race": "white", "sbp": 140, "smoker": 1, "region": "low"} | dict.fromkeys(YES_NO, 0)
MAN |= {"total_cholesterol": 5.5 * 38.67, "hdl": 1.3 * 38.67, "age_at_diabetes": 50, "hba1c": 7, "egfr": 90, "cac": 0}
SWAPPED = MAN | {"total_cholesterol": MAN["hdl"], "hdl": MAN["total_cholesterol"]}
IN_SI = {"age": 55, "sex": "male", "sbp": 140, "smoker": 1, "diabetes": 1, "bp_treatment": 0, "statin": 0}
IN_SI |= {"total_cholesterol": 5.5, "hdl": 1.3, "creatinine": 80, "hba1c": 53, "uacr": 30}
SI = ["mmol/L", "umol/L", "mmol/mol"]


@pytest.fixture
def score(tmp_path):
    def scored(equation, people, **options):
        pd.DataFrame(people).to_csv(tmp_path / "people.csv", index=False)
        done = score_file(tmp_path / "people.csv", equation, tmp_path / "scored.csv", **options)
        return pd.read_csv(tmp_path / "scored.csv").fillna({"note": ""}).assign(said=" ".join(done.messages))

    return scored


def in_a_study(equation, people, **settings):
    rows = assembled(**pd.DataFrame(people))
    return run({"kind": "equation", "equation": equation, **settings}, None, rows, horizon=SHIPPED[equation].horizon)


@pytest.mark.parametrize("name", [name for name, equation in SHIPPED.items() if "hdl" in equation.inputs])
def test_hdl_that_is_not_below_total_cholesterol_gets_no_risk(score, name):
    extra = {"pretest_risk": 0.1, "diabetes": int(name == "score2_diabetes")}
    people = [one | extra for one in (MAN, SWAPPED, MAN | {"hdl": MAN["total_cholesterol"]})]
    scored, result = score(name, people, extrapolate=True), in_a_study(name, people)
    assert scored.risk.isna().tolist() == result.predictions.risk.isna().tolist() == [False, True, True]
    assert scored.note.str.contains("hdl is not below total_cholesterol").tolist() == [False, True, True]
    assert "not scored" in result.notes[-1]


def test_diabetes_cannot_be_diagnosed_after_the_present_age(score):
    pairs = [(55, 55.4), (69.7, 69.5), (55, 56)]
    people = [MAN | {"diabetes": 1, "age": age, "age_at_diabetes": onset} for age, onset in pairs]
    scored = score("score2_diabetes", people)
    assert scored.note.tolist() == ["", "", "age_at_diabetes is above age, which is impossible"]
    assert scored.risk.to_numpy() == approx(in_a_study("score2_diabetes", people).predictions.risk, nan_ok=True)


def test_every_age_from_40_has_one_score2(score):
    people = [MAN | {"age": age} for age in (39.9, 40, 69, 69.5, 69.999, 70)]
    younger, older = (score(name, people).risk.notna().tolist() for name in ("score2", "score2_op"))
    assert (younger, older) == ([False, True, True, True, True, False], [False] * 5 + [True])
    renamed = [one | {"years": one["age"], "age": 0} for one in people]
    outside = in_a_study("score2", renamed, use={"age": "years"}).predictions.out_of_range
    assert (~outside).tolist() == younger
    assert score("score2", people, values={"age": 69.5}).risk.notna().all()


@pytest.mark.parametrize("name", [name for name, equation in SHIPPED.items() if "age" in equation.inputs])
def test_every_equation_is_for_adults_and_counts_completed_years(name):
    ages = SHIPPED[name].inputs["age"]
    high = ages.range[1] or np.nan
    assert ages.is_outside(pd.Series([17.9, high + 0.9, high + 1])).tolist() == [True, False, high > 0]


def test_a_child_is_outside_the_kidney_equation(score):
    people = [{"age": age, "sex": "male", "egfr": 30, "uacr": 265, "region": "elsewhere"} for age in (12, 18)]
    assert score("kfre", people).note.tolist() == ["age is outside the validated range (18 or more)", ""]
    assert in_a_study("kfre", people).predictions.out_of_range.tolist() == [True, False]


def test_beside_si_units_that_of_uacr_must_be_stated(score):
    for units in (SI, ["total_cholesterol=mmol/L", "hdl=mmol/L", "creatinine=umol/L", "hba1c=mmol/mol"]):
        with pytest.raises(InputError, match="--unit uacr=mg/mmol or --unit uacr=mg/g"):
            score("prevent_ascvd", [IN_SI], units=units)
    in_si = score("prevent_ascvd", [IN_SI], units=[*SI, "mg/mmol"])
    converted = score("prevent_ascvd", [IN_SI | {"uacr": 30 * 8.84}], units=[*SI, "uacr=mg/g"])
    assert in_si.risk[0] == approx(converted.risk[0])
    assert score("prevent_ascvd", [IN_SI | {"uacr": None}], units=SI).risk.notna().all()


def test_the_unit_that_was_assumed_for_uacr_is_said(score):
    scored = score("kfre", [{"age": 70, "sex": "male", "egfr": 30, "uacr": 30, "region": "elsewhere"}])
    assert "uacr was read as mg/g. If it is in mg/mmol" in scored.said[0]
