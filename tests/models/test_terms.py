"""Joint tests, effects and nested models, against the values of rms that `tests/reference/terms.R` stored."""

import json

import numpy as np
import pandas as pd
import pytest
from models_helpers import REFERENCE, assembled, people, run
from publish_helpers import Run, patients
from pytest import approx

from cohortrisk.evaluate.nested import nested_tests
from cohortrisk.files.tables import conformed

R = json.loads((REFERENCE / "terms.json").read_text())
LARGER = {
    "predictors": [{"term": "age", "knots": [48, 58, 68, 77]}, "stage", "sbp", "smoker"],
    "interactions": [["sbp", "smoker"]],
}


def rows_for(kind):
    table = pd.read_csv(REFERENCE / "models_people.csv")
    time = {"_time": table.months / 12} if kind == "cox" else {}
    return assembled(**table[["age", "stage", "sbp", "smoker"]], **time, _status=(table.status == 1).astype("int8"))


def nested(rows, **models):
    sizes = (run(settings, rows).tables["fit_size"].assign(model=name) for name, settings in models.items())
    return nested_tests(conformed("fit_size", pd.concat(sizes)))


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_tests_effects_and_likelihoods_equal_rms(kind):
    rows, r = rows_for(kind), R[kind]
    tables = run({"kind": kind, **LARGER}, rows).tables
    assert tables["term_tests"].test.tolist() == ["overall", "nonlinear", *["overall"] * 4]
    assert tables["term_tests"][["chi_square", "df"]].to_numpy() == approx(np.array([*r["tests"].values()]), rel=1e-5)
    age = tables["effects"].query("term == 'age'")
    assert set(tables["effects"].term) == {"age", "sbp"}
    assert set(age.reference) == {62}
    assert np.interp(r["ages"], age.value, np.log(age.ratio)) == approx(r["log_ratio"], abs=1e-3)
    assert np.interp(r["ages"], age.value, np.log(age.upper / age.ratio) / 1.959964) == approx(r["se"], abs=1e-3)
    assert tables["fit_size"].aic.item() == approx(r["aic"], abs=1e-5)

    smaller, other = ({"kind": kind, "predictors": terms} for terms in (["age", "sbp"], ["age", "sbp^2"]))
    (test,) = nested(rows, larger={"kind": kind, **LARGER}, smaller=smaller, other=other).itertuples()
    assert (test.model, test.versus_model) == ("larger", "smaller")
    assert [test.chi_square, test.df, test.p] == approx(r["nested"], rel=1e-5)


def test_repeating_each_person_adds_no_certainty_and_voids_the_likelihood_ratio():
    once, settings = people(1500), {"kind": "cox", "predictors": ["age", "sbp"]}
    twice = once.loc[once.index.repeat(2)].reset_index(drop=True)
    alone, doubled = (run(settings, rows).tables["term_tests"].chi_square for rows in (once, twice))
    assert doubled.tolist() == approx(alone.tolist(), rel=0.15)
    tests = nested(twice, larger=settings, smaller=settings | {"predictors": ["age"]})
    assert tests.status.tolist() == ["not_estimable"]


def test_they_are_published_with_rounded_counts(tmp_path):
    models = {
        name: {"kind": "cox", "predictors": terms} for name, terms in {"a": ["age"], "b": ["age", "risk_a"]}.items()
    }
    study = Run(tmp_path, patients(), models=models, design={"kind": "split"})
    assert study["nested_tests"].chi_square.item() == approx(study["term_tests"].chi_square.iloc[-1], rel=0.3)
    assert not (study["fit_size"].events % 5).any()
    assert "signature" not in study["fit_size"]


def test_an_effect_is_drawn_against_its_variable_and_says_for_whom():
    settings = {"kind": "cox", "predictors": ["ln(sbp)", "age", "stage"], "interactions": [["age", "stage"]]}
    tables = run(settings, rows_for("cox")).tables
    curve, coefficients = tables["effects"].query("variable == 'sbp'"), tables["coefficients"].set_index("term")
    power = coefficients.coefficient["ln(sbp)"]
    assert curve.ratio.to_numpy() == approx((curve.value / curve.reference).to_numpy() ** power)
    first, second = sorted(rows_for("cox").stage.unique())[:2]
    assert set(tables["effects"].label) == {"Systolic blood pressure", f"Age (Stage: {first})"}
    assert coefficients.label[f"stage = '{second}'"] == f"Stage: {second} (against {first})"
