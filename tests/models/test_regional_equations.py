"""Equations that take a region, with `set` and other units."""

from math import exp, log

import pandas as pd
import pytest
import yaml
from docs_helpers import commands_in, example
from models_helpers import assembled, model, risks
from publish_helpers import Run, patients
from pytest import approx
from workflow_helpers import PROGRAMS, call

from cohortrisk.errors import InputError
from cohortrisk.models.equations.format import load_equation
from cohortrisk.models.score import score_file

REGIONS = ["low", "moderate", "high", "very_high"]
SMOKER = {"age": 50, "smoker": 1, "sbp": 140, "total_cholesterol": 6.3, "hdl": 1.4}
OLDER = SMOKER | {"age": 75, "total_cholesterol": 5.5, "hdl": 1.3, "diabetes": 0}
DIABETIC = OLDER | {"age": 60, "smoker": 0, "diabetes": 1, "age_at_diabetes": 60, "hba1c": 50, "egfr": 90}
SICKER = DIABETIC | {"age_at_diabetes": 50, "hba1c": 70, "egfr": 60}
IN_MG = SMOKER | {"total_cholesterol": 6.3 * 38.67, "hdl": 1.4 * 38.67, "sex": "male"}
KIDNEY = {"age": 57.28, "sex": "female", "egfr": 15, "uacr": 1762.00184}


@pytest.fixture
def score(tmp_path):
    def scored(equation, people, **options):
        pd.DataFrame(people).to_csv(tmp_path / "people.csv", index=False)
        score_file(tmp_path / "people.csv", equation, tmp_path / "scored.csv", **options)
        return pd.read_csv(tmp_path / "scored.csv")

    return scored


@pytest.mark.parametrize(
    ("equation", "person", "men", "women"),
    [
        ("score2", SMOKER, [6.3, 8.1, 8.8, 15.1], [4.3, 5.2, 7.1, 14.1]),
        ("score2_op", OLDER, [18.6], [15.2]),
        ("score2_diabetes", DIABETIC, [8.4, 11.0, 12.5, 20.3], [6.1, 7.6, 11.1, 20.6]),
        ("score2_diabetes", SICKER, [12.9, 17.2, 21.0, 31.2], [9.8, 12.7, 20.4, 34.0]),
    ],
)
def test_the_published_values_of_the_score2_family(score, equation, person, men, women):
    people = [person | {"sex": sex, "region": region} for sex in ("male", "female") for region in REGIONS[: len(men)]]
    assert list(100 * score(equation, people, units=["mmol/L", "mmol/mol"]).risk) == approx(men + women, abs=0.05)


def test_whos_chart_for_tropical_latin_america(score):
    people = {"age": [42.5, 57.5, 47.5, 72.5], "sex": ["male"] * 3 + ["female"], "diabetes": [0, 0, 1, 1]}
    people |= {"smoker": [0, 1, 0, 1], "total_cholesterol": [3.5, 5.5, 5.5, 7.5], "sbp": [110, 150, 150, 190]}
    scored = score("who_2019", people, units="mmol/L", values={"region": "Tropical Latin America"})
    assert list(100 * scored.risk) == approx([1.290, 10.194, 7.308, 29.482], abs=5e-4)


def test_whos_equation_without_laboratory_values_step_by_step(score):
    def recalibrated(survival, score, a, b):
        return 1 - exp(-exp(a + b * log(-log(survival ** exp(score)))))

    def linear(*coefficients):
        return sum(one * term for one, term in zip(coefficients, [5, 3, 20, 1, 15, 100, 5], strict=True))

    coronary = linear(0.1049418, 0.0257616, 0.016726, 1.093132, -0.0006537, -0.0001966, -0.0343739)
    stroke = linear(0.1046105, 0.0036406, 0.0216741, 0.7399405, -0.0000129, -0.0005311, -0.0203997)
    spared = 1 - recalibrated(0.9887124, coronary, -0.429953, 0.697667)
    spared *= 1 - recalibrated(0.9885706, stroke, -1.056442, 0.579531)
    woman = {"age": 65, "sex": "female", "bmi": 28, "sbp": 140, "smoker": 1, "region": "south_asia"}
    assert score("who_2019_no_lab", [woman]).risk[0] == approx(1 - spared)


def test_whos_two_equations_cover_every_region_and_agree_on_an_ordinary_person(score):
    regions = load_equation("who_2019").inputs["region"].levels
    person = {"age": 60, "smoker": 0, "sbp": 130, "total_cholesterol": 200, "diabetes": 0, "bmi": 25}
    people = [person | {"sex": sex, "region": region} for sex in ("male", "female") for region in regions]
    assert len(regions) == 21
    assert list(score("who_2019_no_lab", people).risk) == approx(list(score("who_2019", people).risk), rel=0.25)


def test_framinghams_worked_examples(score):
    people = {"age": [55, 61, 53], "sex": ["male", "female", "male"], "total_cholesterol": [213, 180, 161]}
    people |= {"hdl": [50, 47, 55], "sbp": [140, 124, 125], "bp_treatment": [0, 0, 1]}
    people |= {"smoker": [0, 1, 0], "diabetes": [0, 0, 1]}
    assert list(100 * score("framingham_cvd", people).risk) == approx([13.53, 10.48, 15.62], abs=0.005)


def test_kidney_failure_at_both_horizons(score):
    people = [KIDNEY | {"region": region, "uacr": KIDNEY["uacr"] / 8.84} for region in ("elsewhere", "north_america")]
    scored = score("kfre", people, units="uacr=mg/mmol")
    assert [scored.risk_2y[0], scored.risk[0]] == approx([0.4466, 0.8989], abs=5e-5)
    assert 1 - scored.risk[1] == approx((1 - scored.risk[0]) ** 1.204823, rel=1e-4)  # ln 0.9240 / ln 0.9365
    rows = assembled(**{name: [value] for name, value in KIDNEY.items()})
    settings = {"kind": "equation", "equation": "kfre", "set": {"region": "elsewhere"}}
    assert risks(settings, None, rows, horizon=[2, 5]) == approx([0.4466, 0.8989], abs=5e-5)


def test_score2_is_not_for_people_with_diabetes_nor_for_an_unknown_region(score):
    changes = [{}, {"diabetes": 1}, {"region": "north"}]
    scored = score("score2", [IN_MG | {"diabetes": 0, "region": "LOW"} | change for change in changes])
    assert list(scored.risk.notna()) == [True, False, False]
    assert scored.note[1] == "diabetes is outside the validated range (only 0)"
    assert scored.note[2] == "region is outside the validated range (low, moderate, high, very_high)"


@pytest.mark.parametrize(
    ("person", "options", "message"),
    [
        (SMOKER, {}, "look like mmol/L.*add --unit total_cholesterol=mmol/L"),
        (SMOKER, {"units": "total_cholesterol=mmol/L"}, "add --unit hdl=mmol/L"),
        (IN_MG, {"units": "mmol/L"}, "look like mg/dL: add --unit total_cholesterol=mg/dL"),
        (SMOKER, {"units": "mmol"}, "No variable can be in 'mmol'. Did you mean 'mmol/L'"),
        (SMOKER, {"units": "hdl=kPa"}, "hdl cannot be in 'kPa'"),
        (SMOKER, {"units": "hld=mmol/L"}, "Did you mean 'hdl'"),
        (IN_MG, {"values": {}}, "no column called region.*--set region=VALUE"),
        (IN_MG, {"values": {"region": "lo"}}, "'lo' is not a value of region in SCORE2. Did you mean 'low'"),
        (IN_MG, {"values": {"regio": "low"}}, "no input 'regio'"),
        (IN_MG, {"values": {"smoker": "0.5"}}, "smoker takes yes or no"),
        (IN_MG, {"values": {"age": "75"}}, "validated where age is 40 to 69"),
        (IN_MG, {"values": {"hdl": "1.3"}}, "hdl takes a number from 5 to 250"),
    ],
)
def test_a_wrong_unit_or_value_is_refused(score, person, options, message):
    with pytest.raises(InputError, match=message):
        score("score2", [person | {"sex": "male"}], extrapolate=True, **{"values": {"region": "low"}} | options)


def test_a_few_rows_in_mmol_among_mg_get_no_risk(score):
    scored = score("score2", [IN_MG, IN_MG, IN_MG | SMOKER], values={"region": "low"}, extrapolate=True)
    assert list(scored.risk.notna()) == [True, True, False]


def test_a_named_unit_overrules_a_bare_one_and_set_overrules_a_column(score):
    person = IN_MG | {"hdl": 1.4, "region": "north", "smoker": 0}
    options = {"units": ["total_cholesterol=mg/dl", "MMOL/L"], "values": {"region": "low", "smoker": "yes"}}
    assert score("score2", [person], **options).risk[0] == approx(0.063, abs=5e-4)


def test_an_input_is_either_set_or_read():
    with pytest.raises(ValueError, match="both `use` and `set`"):
        model(kind="equation", equation="score2", set={"region": "low"}, use={"region": "site"})


def test_the_manuals_command(tmp_path):
    pd.DataFrame([SMOKER | {"sex": "male"}]).to_csv(tmp_path / "clinic.csv", index=False)
    ((program, *words),) = commands_in(example("docs/equations.md", "# Lipids in mmol/L"))[1:]
    assert "hdl was read as mmol/L" in call(PROGRAMS / program, *words, cwd=tmp_path)
    assert pd.read_csv(tmp_path / "scored.csv").risk[0] == approx(0.081, abs=5e-4)


def test_the_manuals_study_takes_the_region_from_set_or_from_a_column(tmp_path):
    people = patients(300).assign(**SMOKER, sex="male", esc_region=lambda rows: rows.site.map({"east": "high"}))
    people = people.fillna({"esc_region": "low"})
    variables = {name: name for name in ["age", "sex", "race", "smoker", "sbp", "esc_region"]}
    variables |= {name: {"from": name, "unit": "mmol/L"} for name in ("total_cholesterol", "hdl")}
    models = yaml.safe_load(example("docs/equations.md", "# One region"))["models"]
    study = Run(tmp_path, people, {"variables": variables}, models=models)
    risk = study.predictions.groupby("model", observed=True).risk
    assert risk.min().to_dict() == approx({"europe": 0.063, "by_country": 0.063}, abs=5e-4)
    assert risk.max().to_dict() == approx({"europe": 0.063, "by_country": 0.088}, abs=5e-4)
