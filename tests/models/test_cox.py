import numpy as np
import pandas as pd
import pytest
from models_helpers import assembled, coefficients, from_r, people, risks, run
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.metrics.estimates import observed_risk

R = from_r()
COX = {"kind": "cox", "predictors": ["age", "sbp", "smoker", "stage"]}
SIMULATED = {"kind": "cox", "predictors": ["age", "sex", "sbp", "smoker"]}


@pytest.mark.parametrize(("rows", "expected"), [(R.alone, R.plain), (R.alone.eval("_weight = weight"), R.weighted)])
def test_coefficients_errors_and_risks_match_coxph(rows, expected):
    result = run(COX, rows)
    estimates = coefficients(result)
    assert estimates.to_numpy() == approx(expected["coefficients"], abs=1e-8)
    assert ((coefficients(result, "upper") - estimates) / 1.959964).to_numpy() == approx(expected["se"], rel=1e-6)
    assert result.predictions.risk[:25].to_numpy() == approx(expected["risk"], abs=1e-8)


def test_schoenfeld_test_matches_cox_zph():
    table = run(COX, R.alone).tables["proportional_hazards"]
    assert list(table.term) == ["age", "sbp", "smoker", "stage", "global"]
    assert list(table.df) == R.schoenfeld["df"]
    assert list(table.chi_square) == approx(R.schoenfeld["chisq"], abs=1e-6)
    assert list(table.p) == approx(R.schoenfeld["p"], abs=1e-6)


def test_splines_and_interactions_match_coxph():
    settings = {
        "kind": "cox",
        "predictors": [{"term": "age", "knots": [48, 58, 68, 77]}, "sbp", "smoker", "stage"],
        "interactions": [["sbp", ["smoker", "stage"]]],
    }
    assert risks(settings, R.alone)[:25] == approx(R.curved["risk"], abs=1e-7)


def test_competing_events_match_csc():
    # CSC multiplies out each event time's jump, which the few steps that may be published cannot hold.
    assert risks(COX, R.competing)[:25] == approx(R.cause_specific, rel=0.005)


def test_without_predictors_the_risk_is_aalen_johansens_even_on_yearly_times():
    rows = people(20_000, death_rate=0.04, event_rate=0.04).assign(_time=lambda rows: np.ceil(rows._time), one=1.0)
    expected = observed_risk(rows._time, rows._status, 10)
    assert risks({"kind": "cox", "predictors": "one"}, rows)[0] == approx(expected, rel=1e-3)


def test_true_risk_is_recovered_where_deaths_compete():
    rows = people(20_000, death_rate=0.04)
    assert np.abs(risks(SIMULATED, rows) - rows.true_risk).mean() < 0.006


def test_baseline_by_hand():
    rows = assembled(one=[1, 1, 1], _time=[1.0, 2, 3], _status=[1, 1, 1])
    assert risks({"kind": "cox", "predictors": "one"}, rows, horizon=2) == approx(1 - np.exp(-(1 / 3 + 1 / 2)))


def test_a_yes_no_outcome_gets_its_observed_share():
    rows = people(5000).assign(_time=10.0)
    assert risks(SIMULATED, rows).mean() == approx(rows._status.mean(), rel=0.01)


@pytest.mark.parametrize("form", ["coefficient", "uncentred"])
def test_either_column_of_the_table_gives_the_risk(form):
    rows = people(2000)
    result = run({"kind": "cox", "predictors": ["age", "sbp", "smoker"], "interactions": [["age", "all"]]}, rows)
    age, sbp = (rows[name] - rows[name].mean() * (form == "coefficient") for name in ("age", "sbp"))
    *values, baseline = result.tables["coefficients"][form]
    score = np.column_stack([age, sbp, rows.smoker, age * sbp, age * rows.smoker]) @ values
    assert result.predictions.risk.to_numpy() == approx(1 - baseline ** np.exp(score), rel=1e-6)


def test_labels_are_for_readers_and_the_reference_can_be_chosen():
    settings = {
        "kind": "cox",
        "predictors": [{"term": "race", "reference": "white"}, {"term": "ln(sbp)", "label": "Log pressure"}],
        "interactions": [["race", "all"]],
    }
    labels = list(coefficients(run(settings, people(1000)), "label"))
    assert labels == ["Race: Black (against White)", "Log pressure", "Race: Black \u00d7 Log pressure"]
    with pytest.raises(InputError, match="Did you mean 'white'"):
        run({"kind": "cox", "predictors": {"term": "race", "reference": "whit"}}, people(100))


@pytest.mark.parametrize("death_rate", [0, 0.03])
def test_whole_weights_are_repeated_rows_at_any_scale(death_rate):
    rows = people(1500, death_rate=death_rate)
    copies = 1 + rows._person % 3
    repeated = risks(SIMULATED, rows.loc[rows.index.repeat(copies)], rows)
    assert risks(SIMULATED, rows.assign(_weight=copies * 0.37), rows) == approx(repeated, rel=1e-8)


def test_follow_up_can_be_cut():
    rows = people(1000)
    cut = rows.assign(_time=rows._time.clip(upper=6), _status=rows._status * (rows._time <= 6))
    assert risks(SIMULATED | {"max_follow_up": 6}, rows, horizon=5) == approx(risks(SIMULATED, cut, horizon=5))


def test_tuning_rows_do_not_reach_the_fit():
    train, tune = people(1000), people(500, seed=2, event_rate=0.2)
    assert risks(SIMULATED, train, tune=tune) == approx(risks(SIMULATED, train))


def test_a_constant_column_is_dropped_with_a_note():
    rows = people(1000)
    result = run({"kind": "cox", "predictors": ["age", "race", "2 * age"]}, rows[rows.race == "white"], rows)
    assert result.notes == [
        "Race is constant in the training rows, so it is left out.",
        "2 * age is left out, because it adds nothing to the other terms.",
    ]
    assert result.predictions.risk.notna().all()


@pytest.mark.parametrize("kind", ["cox", "forest"])
def test_a_level_whose_cohort_is_left_out_of_the_fit_does_not_pass_for_the_reference(kind):
    rows = people(600)
    is_other = rows.index < 100
    rows["race"] = pd.Categorical(np.where(is_other, "hispanic", rows.race))
    train = rows.assign(cohort=np.where(is_other, "other", "clinic"), sbp=rows.sbp.mask(is_other))
    result = run({"kind": kind, "predictors": ["age", "race", "sbp"]}, train, rows)
    assert list(result.predictions.risk.isna()) == list(is_other)
    assert "People with a level of race unseen in training are not scored." in result.notes


def test_a_level_unseen_in_training_is_unscored_with_a_note():
    result = run(COX, R.alone[R.alone.stage != "III"], R.alone)
    assert (result.predictions.risk.isna() == (R.alone.stage == "III")).all()
    assert result.notes == ["People with a level of stage unseen in training are not scored."]


@pytest.mark.parametrize("level", ["I", "III"])
def test_a_level_without_events_gets_no_zero_risk(level):
    rows = R.alone.assign(_status=R.alone._status * (R.alone.stage != level))
    result = run(COX, rows)
    assert result.predictions.risk[rows.stage == level].between(1e-4, 0.02).all()
    assert len(coefficients(result)) == 5
    assert "would be infinite" in result.notes[0]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"_status": 0}, "has an event by the horizon"),
        ({"_time": 3.0}, "followed to the horizon"),
        ({"sbp": np.nan}, "has a value for Systolic blood pressure"),
    ],
)
def test_what_cannot_be_fitted_scores_nobody_and_says_why(change, reason):
    result = run(SIMULATED, people(300).assign(**change), people(20))
    assert result.predictions.risk.isna().all()
    assert reason in result.notes[-1]
    assert result.saved is None


def test_few_competing_events_share_one_hazard():
    rows = people(1000)
    rows.loc[rows.index[rows._status == 0][:3], ["_time", "_status"]] = [2.0, 2]
    result = run(SIMULATED, rows)
    assert "Competing events by some horizon are too few" in result.notes[0]
    assert result.predictions.risk.mean() == approx(observed_risk(rows._time, rows._status, 10), rel=0.02)


def test_a_predictors_share_is_its_terms_share_of_variance():
    rows = people(4000)
    result = run({"kind": "cox", "predictors": ["age", "sbp", "smoker"]}, rows)
    variance = coefficients(result) ** 2 * rows[["age", "sbp", "smoker"]].var()
    shares = result.tables["importance"].set_index("variable").share
    pd.testing.assert_series_equal(shares, variance / variance.sum(), atol=0.03, check_names=False, check_like=True)
