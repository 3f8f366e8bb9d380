import numpy as np
import pytest
from models_helpers import assembled, coefficients, from_r, people, risks, run, tuned_over_given_folds
from pytest import approx

R = from_r()
NOISE = [f"noise_{number}" for number in range(1, 9)]
R_PREDICTORS = ["age", "sbp", "smoker", "stage", *NOISE]
R_TERMS = ["age", "sbp", "smoker", "stage = 'II'", "stage = 'III'", *NOISE]
PREDICTORS = ["age", "sex", "sbp", "smoker", "hdl"]


@pytest.mark.parametrize(
    ("rows", "l1_ratio", "expected"),
    [(R.alone, 0.5, R.elastic_net), (R.alone.eval("_weight = weight"), 1, R.weighted_lasso)],
)
def test_coefficients_match_glmnet(rows, l1_ratio, expected):
    settings = {"kind": "coxnet", "predictors": R_PREDICTORS, "l1_ratio": l1_ratio, "penalty": 0.02}
    ours = coefficients(run(settings, rows)).reindex(R_TERMS, fill_value=0)
    assert ours.to_numpy() == approx(expected, abs=2e-4)


def test_lasso_then_ridge_matches_cv_glmnet_on_the_same_folds():
    settings = {"kind": "lasso_ridge", "predictors": R_PREDICTORS}
    result = run(settings, R.alone, runner=tuned_over_given_folds)
    chosen = result.tables["tuning"].query("chosen").set_index("step").value
    # One step along the path is a tenth.
    assert chosen["lasso"] == approx(R.lasso_ridge["lasso_penalty"], rel=0.11)
    assert chosen["ridge"] == approx(R.lasso_ridge["ridge_penalty"], rel=0.11)
    assert coefficients(result).to_numpy() == approx(R.lasso_ridge["coefficients"], abs=2e-3)
    assert result.tables["proportional_hazards"].df.iloc[-1] == len(R.lasso_ridge["terms"])


def test_whole_weights_are_repeated_rows():
    rows = people(600).assign(_time=lambda rows: np.ceil(rows._time))
    copies = 1 + rows._person % 3
    apart_copies = rows.loc[rows.index.repeat(copies)].assign(_person=np.arange(copies.sum()))
    settings = {"kind": "coxnet", "predictors": PREDICTORS, "penalty": 0.01}
    weighted = risks(settings, rows.assign(_weight=copies * 2.5), rows)
    assert weighted == approx(risks(settings, apart_copies, rows), rel=1e-5)


@pytest.mark.parametrize("tune_by", [pytest.param("likelihood", marks=pytest.mark.slow), "concordance"])
def test_tuned_fit_recovers_the_true_risk_where_deaths_compete(tune_by):
    train, test = people(4000, death_rate=0.03), people(1000, seed=2, death_rate=0.03)
    result = run({"kind": "coxnet", "predictors": PREDICTORS, "tune_by": tune_by}, train, test)
    assert np.abs(result.predictions.risk - test.true_risk).mean() < 0.025
    assert list(result.tables["tuning"].query("chosen").cause) == ["event", "competing"]


def test_the_tuned_penalty_and_not_the_weakest_makes_the_risks():
    random = np.random.default_rng(1)
    noise = {f"x{number}": random.normal(size=50) * 10.0 ** (number % 5) for number in range(40)}
    rows = assembled(**noise, _time=random.exponential(15, 50).clip(max=11)).eval("_status = 1 * (_time < 11)")
    result = run({"kind": "coxnet", "predictors": list(noise), "l1_ratio": 1}, rows)
    tuning = result.tables["tuning"]
    assert tuning.query("chosen").value.item() > 10 * tuning.value.min()
    assert result.predictions.risk.std() < 0.15
    assert result.predictions.risk.mean() == approx((rows._time <= 10).mean(), abs=0.04)


def test_a_designs_tuning_rows_choose_the_penalty_and_do_no_more():
    train, tune = people(1500), people(500, seed=2).eval("_person = _person + 1500")
    settings = {"kind": "coxnet", "predictors": PREDICTORS}
    tuned = run(settings, train, tune=tune)
    penalty = tuned.tables["tuning"].query("chosen").value.item()
    fixed = risks(settings | {"penalty": penalty}, train)
    assert tuned.predictions.risk.to_numpy() == approx(fixed, rel=2e-3)


def test_zero_times_a_constant_and_a_rare_column_do_no_harm():
    rows = people(800).assign(one=1.0, rare=lambda rows: 1.0 * (rows._person == 5))
    rows.loc[:20, "_time"] = 0
    result = run({"kind": "lasso_ridge", "predictors": [*PREDICTORS, "one", "rare"]}, rows)
    assert result.predictions.risk.between(0.005, 0.95).all()
    assert "One is constant" in result.notes[0]


def test_too_few_events_to_tune():
    result = run({"kind": "coxnet", "predictors": PREDICTORS}, people(25))
    assert result.notes == [
        "The model could not be fitted, because there are too few events to tune it. Nobody is scored."
    ]
