import pandas as pd
import pytest
from models_helpers import PCE, assembled, risks, run
from pytest import approx

from cohortrisk.config.shipped import shipped_files
from cohortrisk.models.equations.format import list_equations, load_equation, shipped_equations
from cohortrisk.models.score import score_file
from cohortrisk.target import duration

PERSON = {"age": 55, "total_cholesterol": 213, "hdl": 50, "sbp": 120, "bp_treatment": 0, "smoker": 0, "diabetes": 0}
WOMAN = PERSON | {"age": 50, "sex": "female", "total_cholesterol": 200, "hdl": 45, "sbp": 160}
WOMAN |= {"bp_treatment": 1, "diabetes": 1, "statin": 0, "egfr": 90}
EXTREME = PERSON | {"race": "black", "age": 43, "total_cholesterol": 148, "hdl": 20, "sbp": 190}
NAMES_IN_VECTORS = {
    "tc": "total_cholesterol",
    "bp_tx": "bp_treatment",
    "hypertension": "bp_treatment",
    "lipid_tx": "lipid_treatment",
    "af": "atrial_fibrillation",
    "cvd": "prior_cvd",
    "mi": "prior_mi",
    "health": "general_health",
}
PREVENT_OUTCOMES = {"total_cvd": "cvd", "ascvd": "ascvd", "heart_failure": "hf", "chd": "chd", "stroke": "stroke"}


def risk(equation, person, **settings):
    rows = assembled(**{name: [value] for name, value in person.items()})
    return risks({"kind": "equation", "equation": equation, **settings}, None, rows, horizon=[10, 30])[0]


@pytest.mark.parametrize(
    ("equation", "person", "expected"),
    [
        ("pce", PERSON | {"race": "white", "sex": "female"}, 0.021),
        ("pce", PERSON | {"race": "asian", "sex": "female"}, 0.021),
        ("pce", PERSON | {"race": "black", "sex": "male"}, 0.061),
        ("pce", EXTREME | {"sex": "male"}, 0.089),
        ("pce_stroke", PERSON | {"race": "black", "sex": "male"}, 0.061 * 0.43108),
        ("pce_revised", PERSON | {"race": "black", "sex": "female"}, 0.031),
        ("prevent_cvd", WOMAN, 0.147),
        ("prevent_cvd_30y", WOMAN, 0.530),
    ],
)
def test_worked_examples(equation, person, expected):
    assert risk(equation, person) == approx(expected, abs=5e-4)


def test_the_pces_extreme_for_a_black_woman_is_no_bug():
    # 0.306 comes from calculators that carry more digits than the guideline.
    assert risk("pce", EXTREME | {"sex": "female"}) == approx(0.306, abs=3e-3)


def test_a_study_uses_optional_inputs_only_when_asked():
    assert risk("prevent_cvd", WOMAN | {"uacr": 40}) == approx(0.1468, abs=5e-5)
    assert risk("prevent_cvd", WOMAN | {"uacr": 40}, optional_inputs="uacr") == approx(0.1599, abs=5e-5)
    assert risk("prevent_cvd", WOMAN | {"uacr": float("nan")}, optional_inputs="uacr") == approx(0.1468, abs=5e-5)


def test_an_input_can_be_read_from_another_variable():
    person = PERSON | {"race": "white", "sex": "male"}
    assert risk("pce", person | {"said": 1}, use={"diabetes": "said"}) == risk("pce", person | {"diabetes": 1})


def test_people_outside_the_validated_range_are_scored_and_flagged():
    rows = assembled(**PERSON | {"age": [39, 40, 79, 80], "race": "white", "sex": "male"})
    predictions = run(PCE, None, rows).predictions
    assert list(predictions.out_of_range) == [True, False, False, True]
    assert predictions.risk.notna().all()


def test_no_equation_asks_for_an_input_that_it_does_not_use():
    for name, equation in shipped_equations().items():
        assert set(equation.inputs) == set(equation.formula.reads()), name
    assert "bmi" not in load_equation("prevent_ascvd").inputs


def test_the_list_gives_outcome_inputs_ranges_and_verification():
    entry = " ".join(next(text for text in list_equations().split("\n\n") if text.startswith("prevent_hf_30y")).split())
    for words in [
        "heart failure, within 30 years",
        "age (years, 30 to 59)",
        "uacr (mg/g, 0.1 to 25000, optional)",
        "High",
    ]:
        assert words in entry


OWN_FILE = """
format: 1
label: Mine
citation: Unpublished
outcome: Anything
horizon: 10
verification: None
inputs: {age: {range: [40, null]}}
formula: {form: logistic, intercept: -3, coefficients: {(age - 50) / 10: 1}}
"""


def test_a_user_adds_an_equation_by_writing_a_file(tmp_path):
    (tmp_path / "mine.yaml").write_text(OWN_FILE)
    assert risk(str(tmp_path / "mine.yaml"), {"age": 80}) == 0.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 4", "from a later release"),
        ("(age - 50)", "(agee - 50)", "reads 'agee', which is not under `inputs`. Did you mean 'age'"),
        ("(age - 50)", "getenv('HOME')", "unknown function"),
        ("form: logistic, intercept: -3, coefficients: {(age - 50) / 10: 1}", "form: expression, risk: age", "0 to 1"),
    ],
)
def test_mistakes_in_such_a_file_are_named(tmp_path, old, new, message):
    (tmp_path / "mine.yaml").write_text(OWN_FILE.replace(old, new))
    with pytest.raises(ValueError, match=message):
        risk(str(tmp_path / "mine.yaml"), {"age": 80})


def check_vectors(vectors, equation, folder):
    assert len(vectors)
    rows = vectors.rename(columns=NAMES_IN_VECTORS)
    if "stratum" in rows and (rows.stratum != "all").all():
        rows["sex"] = rows.stratum.str.split("_").str[-1]
        rows["race"] = rows.stratum.str.split("_").str[0]
    for flag, name, yes, no in [
        ("male", "sex", "male", "female"),
        ("female", "sex", "female", "male"),
        ("black", "race", "black", "white"),
    ]:
        if flag in rows:
            rows[name] = rows[flag].map({1: yes, 0: no})
    rows.replace("chinese", "asian").to_csv(folder / "vectors.csv", index=False)
    score_file(folder / "vectors.csv", equation, folder / "scored.csv", extrapolate=True)
    scored = pd.read_csv(folder / "scored.csv")
    assert scored[~((scored.risk - scored.expected).abs() <= scored.tolerance)].to_dict("records") == []


@pytest.mark.parametrize(
    ("equation", "file", "variant"),
    [
        ("pce", "pce_2013", "published"),
        ("pce_revised", "pce_revised_2018", "corrected_2019"),
        ("framingham_stroke", "framingham_stroke_2017", "published"),
        ("regards_stroke", "regards_stroke_2017", "hong_calibration"),
        ("mesa", "mesa_chd_2015", "with_cac"),
        ("mesa_no_cac", "mesa_chd_2015", "without_cac"),
        ("mesa_race_free", "mesa_chd_race_free", "centred_printed"),
        ("atp3", "atp3_hard_chd", "continuous"),
    ],
)
def test_vectors_through_score(shared, tmp_path, equation, file, variant):
    vectors = pd.read_csv(shared / "equations" / f"{file}_vectors.csv")
    check_vectors(vectors[vectors.variant == variant], equation, tmp_path)


@pytest.mark.parametrize("years", [10, 30])
@pytest.mark.parametrize("outcome", PREVENT_OUTCOMES)
def test_prevents_vectors_through_score(shared, tmp_path, outcome, years):
    vectors = pd.read_csv(shared / "equations" / "prevent_2024_vectors.csv")
    name = f"prevent_{PREVENT_OUTCOMES[outcome]}{'_30y' * (years == 30)}"
    check_vectors(vectors[(vectors.outcome == outcome) & (vectors.years == years)], name, tmp_path)


@pytest.mark.parametrize(
    ("typed", "days", "words"), [("30 days", 30, "30 days"), ("36 hours", 1.5, "36 hours"), ("2 weeks", 14, "14 days")]
)
def test_an_equations_horizon_may_have_a_unit(tmp_path, typed, days, words):
    text = shipped_files("equations")["pce"].read_text().replace("horizon: 10", f"horizon: {typed}")
    (tmp_path / "short.yaml").write_text(text)
    equation = load_equation("short.yaml", tmp_path)
    assert equation.formula_at(days / 365.25) and not equation.formula_at(10)
    assert duration(equation.horizon) == words
