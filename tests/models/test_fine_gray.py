import json

import numpy as np
import pandas as pd
import pytest
from models_helpers import REFERENCE, assembled, coefficients, from_r, people, risks, run
from publish_helpers import Run, patients, row
from pytest import approx
from scipy.optimize import root

from cohortrisk.metrics.catalog import Z
from cohortrisk.metrics.cox import fit_to_risk_sets
from cohortrisk.metrics.fine_gray import SubdistributionSets
from cohortrisk.models.task import Remedy

R = json.loads((REFERENCE / "regressions.json").read_text())["fine_gray"]
MODEL = {"kind": "fine_gray", "predictors": ["age", "sbp", "smoker", "stage"]}


def errors(result):
    return (coefficients(result, "upper") - coefficients(result)).to_numpy() / Z


@pytest.mark.parametrize(("times", "shift"), [("tied", 0), ("untied", 1e-5)])
def test_coefficients_errors_and_risks_equal_cmprsks(times, shift):
    rows = from_r().competing
    rows = rows.assign(_time=rows._time - shift * (1 + rows.index))
    result = run(MODEL, rows, rows[:25], horizon=[10, 5])
    assert list(coefficients(result)) == approx(R[times]["coefficients"], rel=1e-7)
    assert errors(result) == approx(R[times]["se"], rel=1e-7)
    assert list(result.predictions.risk) == approx(R[times]["risk"], rel=1e-7)
    assert set(result.tables["coefficients"].cause) == {"event"}


def test_groups_of_censoring_equal_cmprsks():
    rows = from_r().competing
    x = np.column_stack([rows.age, rows.sbp, rows.smoker, rows.stage == "II", rows.stage == "III"])
    sets = SubdistributionSets(rows._time.values, rows._status.values, np.ones(len(x)), rows.stage.cat.codes.values)
    fit = fit_to_risk_sets(x, sets)
    assert fit.coefficients == approx(R["by_stage"]["coefficients"], rel=1e-7)
    assert np.linalg.norm(fit.influence()[:, 1:], axis=0) == approx(R["by_stage"]["se"], rel=1e-3)


def test_van_gelovens_coefficients(shared):
    table = pd.read_csv(shared / "data/competing-risks/comprisks_rdata.csv")
    terms = {"age": table.age, "tumour": table["size"], "nodes": table.ncat == "positive"}
    terms["negative"] = table.hr_status != "ER and/or PR +"
    rows = assembled(**terms, _time=table.time, _status=table.status_num)
    result = run({"kind": "fine_gray", "predictors": list(terms)}, rows, horizon=5, censoring=["cohort", "age"])
    assert list(coefficients(result)) == approx([0.0002, 0.2044, 0.4532, 0.5860], abs=5e-5)


def brute_force(x, time, status, weight, group):
    """The coefficients and the last baseline hazard, from a table of everyone's weight at every event."""

    def uncensored(moment, own):
        lost = (group == own) & (status == 0)
        steps = np.unique(time[lost & (time < moment)])
        return np.prod(
            [1 - weight[lost & (time == u)].sum() / weight[(group == own) & (time >= u)].sum() for u in steps]
        )

    events = np.flatnonzero(status == 1)
    share = (time >= time[events, None]).astype(float)
    for k, j in np.argwhere((share == 0) & (status == 2)):
        share[k, j] = uncensored(time[events[k]], group[j]) / uncensored(time[j], group[j])

    def score(values):
        at_risk = share * weight * np.exp(x @ values)
        return weight[events] @ (x[events] - at_risk @ x / at_risk.sum(axis=1, keepdims=True))

    values = root(score, np.zeros(x.shape[1]), tol=1e-12).x
    return values, (weight[events] / (share @ (weight * np.exp(x @ values)))).sum()


def small_sample(size, digits):
    random = np.random.default_rng(3)
    outcome = random.uniform(0.1, 5, size).round(digits), random.integers(0, 3, size)
    return random.normal(size=(size, 2)), *outcome, random.uniform(0.5, 2, size), random.integers(0, 3, size)


def test_weights_ties_and_groups_against_brute_force():
    x, *rest = small_sample(80, digits=0)
    fit, (values, hazard) = fit_to_risk_sets(x, SubdistributionSets(*rest)), brute_force(x, *rest)
    assert fit.coefficients == approx(values, rel=1e-7)
    assert fit.baseline()[1][-1] * np.exp(-fit.means @ values) == approx(hazard, rel=1e-7)


def test_a_rows_influence_is_what_its_weight_does_to_the_fit_and_to_the_censoring_curves():
    x, time, status, weight, group = small_sample(3000, digits=9)
    change = 1e-5 * (status == 0) * (time - 2)
    before, after = (
        fit_to_risk_sets(x, SubdistributionSets(time, status, w, group)) for w in (weight, weight + change)
    )
    assert change @ before.influence()[:, 1:] == approx(after.coefficients - before.coefficients, rel=0.01)


def test_repeated_exams_add_no_precision_and_whole_weights_are_repeated_rows():
    rows = from_r().competing
    once, twice = run(MODEL, rows), run(MODEL, pd.concat([rows, rows]))
    assert errors(twice) == approx(errors(once))
    copies = 1 + rows.index % 3
    repeated = risks(MODEL, rows.loc[rows.index.repeat(copies)], rows)
    assert risks(MODEL, rows.assign(_weight=0.7 * copies), rows) == approx(repeated)


def known_truth(size, dropout):
    """Fine and Gray's own design, with coefficients of 0.5. `dropout` gives the censoring times."""
    random = np.random.default_rng(1)
    rows = assembled(age=random.normal(60, 10, size), smoker=random.random(size) < 0.5)
    ratio, chance = np.exp(0.5 * (rows.age - 60) / 10 + 0.5 * rows.smoker), random.random(size)
    has_event = chance < 1 - 0.7**ratio
    event = -8 * np.log(np.where(has_event, 1 - (1 - (1 - chance) ** (1 / ratio)) / 0.3, 1))
    time, end = np.where(has_event, event, random.exponential(3, size)), dropout(rows, random)
    truth = 1 - (1 - 0.3 * -np.expm1(-10 / 8)) ** ratio
    return rows.assign(_time=np.minimum(time, end), _status=(time <= end) * (2 - has_event), truth=truth)


DROPOUT = {
    "group": lambda rows, random: np.minimum(random.exponential(np.where(rows.smoker, 5, 50)), 12),
    "age": lambda rows, random: np.minimum(random.exponential(12 * np.exp((rows.age - 60) / 12)), 12),
    "early_end": lambda rows, random: random.uniform(2, np.where(rows.smoker, 5, 15)),
}


@pytest.mark.parametrize("dropout", DROPOUT)
def test_the_truth_is_found_where_censoring_depends_on_a_predictor(dropout):
    rows = known_truth(40_000, DROPOUT[dropout])
    model = {"kind": "fine_gray", "predictors": ["age / 10", "smoker"]}
    default, marginal = run(model, rows, censoring=["cohort", "age"]), run(model, rows)
    assert list(coefficients(default)) == approx([0.5, 0.5], abs=0.04)
    assert np.abs(default.predictions.risk - rows.truth).mean() < 0.006
    assert np.abs(coefficients(marginal) - 0.5).max() > 0.06
    assert any("censored alike" in note for note in default.notes)


def test_without_competing_events_it_is_cox_and_for_a_yes_or_no_logistic():
    alone = from_r().alone
    result = run(MODEL, alone, alone[:25])
    assert list(result.predictions.risk) == approx(from_r().plain["risk"], rel=1e-7)
    assert "this is Cox regression" in result.notes[0]
    yes_no = alone.drop(columns="_time")
    assert risks(MODEL, yes_no) == approx(risks(MODEL | {"kind": "logistic"}, yes_no))


def test_splines_joint_tests_and_effects_with_imputed_inputs():
    whole = people(2000, death_rate=0.03)
    model = {"kind": "fine_gray", "predictors": [{"term": "age", "knots": 3}, "sbp", "smoker"]}
    complete = run(model, whole, censoring=["age"])
    imputed = run(model, whole.assign(sbp=whole.sbp.mask(whole.index % 3 == 0)), censoring=["age"])
    assert coefficients(imputed)["sbp"] == approx(coefficients(complete)["sbp"], abs=errors(complete)[2] * 2)
    assert errors(imputed)[2] > 1.05 * errors(complete)[2]
    assert imputed.predictions.risk.mean() == approx(whole.true_risk.mean(), rel=0.1)
    tests = complete.tables["term_tests"].set_index(["term", "test"])
    assert list(tests.df) == [2, 1, 1, 1]
    assert tests.chi_square["sbp", "overall"] == approx((coefficients(complete)["sbp"] / errors(complete)[2]) ** 2)
    curve = complete.tables["effects"].query("term == 'sbp'")
    assert np.log(curve.ratio.values) == approx((curve.value - curve.reference).values * coefficients(complete)["sbp"])
    assert complete.tables["fit_size"].log_likelihood.isna().all()


def test_a_level_without_events_gets_firths_penalty():
    rows = people(600, death_rate=0.03)
    rows["spared"] = ((rows._status != 1) & (rows.index % 10 == 0)).astype(float)
    result = run({"kind": "fine_gray", "predictors": ["age", "spared"]}, rows)
    assert result.remedies == {Remedy.FIRTH}
    assert 0 < result.predictions.risk[rows.spared == 1].mean() < 0.03


def test_tuning_rows_do_not_reach_the_fit():
    rows = people(900, death_rate=0.03)
    model = {"kind": "fine_gray", "predictors": "age"}
    assert risks(model, rows[:600], tune=rows[600:]) == approx(risks(model, rows[:600]))


def test_a_study_publishes_cmprsks_coefficients(tmp_path):
    given = from_r().competing
    rows = patients(len(given)).assign(age=given.age, smoker=given.smoker, site=given.stage, risk_c=given.sbp)
    outcomes = {"stroke": {"time": "time", "unit": "years", "status": "status", "event": [1], "competing": [2]}}
    models = {"subdistribution": {"kind": "fine_gray", "predictors": ["age", "risk_c", "smoker", "site"]}}
    rows = rows.assign(time=given._time, status=given._status)
    design = {"kind": "cross_validation", "folds": 2}
    study = Run(tmp_path, rows, {"outcomes": outcomes}, models=models, design=design, censoring="marginal")
    assert list(study["coefficients"].coefficient[:5]) == approx(R["tied"]["coefficients"], rel=1e-4)
    assert row(study["metrics"], subgroup="all", metric="oe_ratio").estimate == approx(1, abs=0.05)
