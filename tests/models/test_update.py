import numpy as np
import pandas as pd
import pytest
from models_helpers import people
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.models.equations.categories import category_probabilities, in_own_category, post_test_risks
from cohortrisk.models.equations.format import Equation, load_equation
from cohortrisk.models.equations.risks import by_category, risk_of
from cohortrisk.models.score import score_file

SHIPPED = {"model1": "calcium_pretest_only", "model2_inferred": "calcium_age_sex", "model3_printed": "calcium"}
KEYS = {"0": "0", "1-100": "0_to_100", "101-300": "100_to_300", ">300": "over_300"}
# Example 7 of Pletcher 2013: a pretest risk of 10% becomes 2, 6, 13 or 16%.
MAN = {"age": 75, "sex": "male", "race": "white", "sbp": 120, "total_cholesterol": 170, "hdl": 80}
MAN |= {"bp_treatment": 0, "smoker": 0, "diabetes": 0}


@pytest.fixture
def score(tmp_path):
    def scored(rows, equation="calcium", **options):
        pd.DataFrame(rows).to_csv(tmp_path / "in.csv", index=False)
        score_file(tmp_path / "in.csv", equation, tmp_path / "out.csv", **options)
        return pd.read_csv(tmp_path / "out.csv").fillna({"note": ""})

    return scored


@pytest.mark.parametrize(("variant", "count"), [("model1", 32), ("model2_inferred", 40), ("model3_printed", 88)])
def test_the_papers_vectors_pass_through_score(shared, score, variant, count):
    vectors = pd.read_csv(shared / "equations" / "pletcher_cac_2013_vectors.csv").query("variant == @variant")
    rows = vectors.rename(columns={"tc": "total_cholesterol", "bp_tx": "bp_treatment"}).reset_index(drop=True)
    rows["sex"] = rows["male"].map({0: "female", 1: "male"})
    rows["cac"] = rows["category"].map({"0": 0, "1-100": 100, "101-300": 100.5, ">300": 301})
    if variant != "model3_printed":
        rows["pretest_risk"] = rows["frs_percent"].fillna(10) / 100
    scored = score(rows, SHIPPED[variant], extrapolate=True)
    assert len(scored) == count
    for row in scored.to_dict("records"):
        ours = row["risk" if row["quantity"] == "posttest" else f"probability_{KEYS[row['category']]}"]
        assert ours == approx(row["expected"], abs=row["tolerance"]), row


def test_a_result_picks_its_categorys_risk(score):
    scored = score([MAN | {"cac": cac} for cac in (0, 0.4, 100, 100.1, 300, 2000, None, -1)])
    assert scored["pretest_risk"][0] == approx(0.10, abs=0.005)
    assert scored["risk"][:6].tolist() == approx([0.02, 0.06, 0.06, 0.13, 0.13, 0.16], abs=0.005)
    assert scored["note"][6:].tolist() == ["cac is missing", "cac is not a number from 0 to 20000 (Agatston)"]
    assert scored["risk"][6:].isna().all()


def test_before_the_scan_a_file_needs_no_result(score, tmp_path):
    row = score([MAN]).iloc[0]
    assert row.filter(like="risk_if_").tolist() == approx([0.02, 0.06, 0.13, 0.16], abs=0.005)
    assert row.filter(like="probability_").sum() == approx(1, abs=1e-5)
    assert np.isnan(row["risk"])
    assert score_file(tmp_path / "in.csv", "calcium", tmp_path / "out.csv").scored == 1


def test_the_pretest_risk_may_be_a_column_or_another_equation(score):
    man = MAN | {"cac": 50}
    pooled = score([man], "pce")["risk"][0]
    by_name = score([man | {"pretest_risk": 0.01}], pretest="pce")
    assert by_name[["input_pretest_risk", "pretest_risk"]].iloc[0].tolist() == approx([0.01, pooled])
    assert score([man | {"pretest_risk": pooled}])["risk"][0] == approx(by_name["risk"][0])
    assert by_name["risk"][0] > 1.2 * score([man])["risk"][0]


def test_both_equations_ranges_hold(score):
    rows = [MAN | {"cac": 0} | change for change in ({"age": 40}, {"age": 82}, {"race": "other"})]
    scored = score(rows)
    assert scored.filter(regex="risk|probability").isna().all(axis=None)
    assert scored["note"][1] == "age is outside the validated range (45 to 79)"
    assert score([row | {"pretest_risk": 0.1} for row in rows])["risk"].notna().tolist() == [False, True, False]


def test_a_percent_is_never_taken_as_a_fraction(score):
    assert score([MAN | {"cac": 0, "pretest_risk": 7.5}], extrapolate=True)["risk"].isna().all()
    with pytest.raises(InputError, match="pretest_risk"):
        score([MAN | {"cac": 0, "pretest_risk": percent} for percent in (0.8, *range(2, 30))])


@pytest.mark.parametrize(
    ("equation", "pretest", "message"), [("calcium", "mesa", "count it twice"), ("pce", "atp3", "does not update")]
)
def test_unsuitable_pairs_are_refused(score, equation, pretest, message):
    with pytest.raises(InputError, match=message):
        score([MAN], equation, pretest=pretest)


def test_diabetes_multiplies_the_pretest_risk():
    rows = people(200)
    ratio = risk_of(load_equation("atp3_diabetes").formula, rows) / risk_of(load_equation("atp3").formula, rows)
    assert ratio == approx(np.select([rows.diabetes == 0, rows.sex == "male"], [1, 1.5], 1.8))


def test_a_hand_worked_update():
    probabilities = category_probabilities(np.array([0.5]), np.log([100.0]), 1, [100])
    assert probabilities[0] == approx([0.5, 0.25, 0.25])
    # An annual risk of 10% and a mean relative risk of 2.5 give annual risks of 4, 8 and 24%.
    risks = post_test_risks(np.array([0.19]), probabilities, [1, 2, 6], years=2)
    assert risks[0] == approx([1 - 0.96**2, 1 - 0.92**2, 1 - 0.76**2])
    assert np.isnan(in_own_category(risks, np.array([np.nan]), [100]))


def test_risks_are_ordered_bounded_and_on_both_sides_of_the_pretest_risk():
    rows = people(2000).assign(pretest_risk=np.linspace(0, 1, 2000))
    pretest, probabilities, risks = by_category(load_equation("calcium").formula, rows)
    assert probabilities.min() > 0 and probabilities.sum(axis=1) == approx(1)
    assert (np.diff(risks) >= 0).all() and risks.min() == 0 and risks.max() == 1
    assert (risks[:, 0] <= pretest).all() and (pretest <= risks[:, -1]).all()


@pytest.mark.parametrize(
    ("change", "message"), [({"cut_points": [300, 100]}, "increasing"), ({"cut_points": [100]}, "3 categories")]
)
def test_categories_are_checked(change, message):
    content = load_equation("calcium").model_dump(mode="json")
    with pytest.raises(ValueError, match=message):
        Equation.model_validate(content | {"formula": content["formula"] | change})


@pytest.mark.parametrize("given", [["0.8%"], [0.8, 7.5, 12], [0.2, 0.4, 0.8] * 10 + [1.5, 2.5]])
def test_a_small_percentage_is_not_taken_for_a_large_fraction(score, given):
    with pytest.raises(InputError, match="a percentage where a fraction belongs"):
        score([MAN | {"pretest_risk": risk} for risk in given])


def test_paths_may_be_given_as_text(tmp_path):
    pd.DataFrame([MAN]).to_csv(tmp_path / "in.csv", index=False)
    assert score_file(f"{tmp_path}/in.csv", "calcium", f"{tmp_path}/out.csv").scored == 1
