import numpy as np
import pandas as pd
import pytest
from models_helpers import people, risks, run
from pytest import approx

from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.estimates import harrell_c, observed_risk
from cohortrisk.models.fitting import forest_tuning, survival_trees

TUNED = {"kind": "forest", "predictors": ["age", "sex", "sbp", "smoker", "hdl"]}
FOREST = TUNED | {"trees": 25, "min_leaf": 75}


@pytest.mark.parametrize("death_rate", [0, 0.04])
def test_ranks_nearly_as_well_as_the_truth_and_is_unbiased(death_rate):
    train, test = people(8000, death_rate=death_rate), people(4000, seed=2, death_rate=death_rate)
    risk = risks(FOREST, train, test)
    ours, best = (harrell_c(test._time, test._status, values, 10) for values in (risk, test.true_risk))
    assert ours > best - 0.02
    assert risk.mean() == approx(observed_risk(train._time, train._status, 10), rel=0.03)


@pytest.mark.parametrize(("death_rate", "tolerance"), [(0, 1e-6), (0.04, 2e-3)])
@pytest.mark.parametrize("steps_a_year", [1, 365.25])
def test_a_single_leaf_is_the_weighted_observed_risk_whatever_the_grid(death_rate, tolerance, steps_a_year):
    rows = people(3000, death_rate=death_rate).assign(one=1.0, _weight=lambda rows: rows.age / 7.3 + rows.sbp)
    rows["_time"] = np.ceil(rows._time * steps_a_year) / steps_a_year
    risk = risks(FOREST | {"predictors": "one"}, rows, horizon=7.3)
    assert risk == approx(observed_risk(rows._time, rows._status, 7.3, rows._weight), rel=tolerance)


@pytest.mark.parametrize("forest", [FOREST, TUNED | {"trees": 25}])
def test_threads_and_the_weights_scale_change_nothing_but_the_seed_does(forest):
    rows = people(2000, death_rate=0.03).assign(_weight=lambda rows: np.sqrt(rows.age))
    risk = risks(forest, rows)
    assert (risks(forest, rows.eval("_weight = _weight * 731.7"), threads=2) == risk).all()
    assert (risks(forest, rows, seed=2) != risk).any()


def test_the_number_of_trees_is_tuned():
    rows = people(4000)
    result = run(FOREST | {"trees": [1, 25]}, rows)
    assert result.tables["tuning"].query("chosen").value.item() == 25
    assert (result.predictions.risk == risks(FOREST, rows)).all()
    assert result.tables["importance"].variable.iloc[-1] == "hdl"
    assert result.saved is None


def test_can_be_stratified_and_recalibrated():
    rows = people(3000)
    stratified = {"kind": "stratified", "by": "race", "model": FOREST | {"trees": 5}}
    result = run({"kind": "recalibrated", "method": "slope", "model": stratified}, rows)
    assert result.predictions.risk.mean() == approx(rows.true_risk.mean(), rel=0.1)
    assert result.saved is None


def test_a_handful_of_rows():
    rows = people(12, event_rate=0.1).assign(_time=[0.0, *range(1, 12)])
    assert run(FOREST, rows).predictions.risk.between(0, 1).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_equals_one_grown_by_brute_force(seed, monkeypatch):
    monkeypatch.setattr(survival_trees, "SAMPLED_SHARE", 1)
    random = np.random.default_rng(seed)
    x, expected = random.integers(0, 30, (400, 2)).astype(np.uint8), random.uniform(0.1, 0.5, 400)
    observed = (random.random(400) < expected * x.sum(axis=1) / 30) * random.uniform(0.5, 1.5, 400)

    def leaves_of(rows):
        sides = ([rows & (column < cut), rows & (column >= cut)] for column in x.T for cut in range(30))
        allowed = [two for two in sides if min(expected[one].sum() for one in two) >= 0.06 * expected.sum()]
        if not (allowed and observed[rows].any()):
            return {tuple(np.flatnonzero(rows))}
        best = max(allowed, key=lambda two: sum(observed[one].sum() ** 2 / expected[one].sum() for one in two))
        return leaves_of(best[0]) | leaves_of(best[1])

    (splits,) = survival_trees.grow_splits(x, observed, expected, trees=1, leaf_share=0.06, candidates=2, random=random)
    leaf = splits.leaves(x)
    assert {tuple(np.flatnonzero(leaf == one)) for one in set(leaf)} == leaves_of(np.ones(400, dtype=bool))


def test_a_predictor_of_follow_up_alone_does_not_become_one_of_risk():
    rows = people(12_000).assign(late_entry=lambda rows: rows._person % 2.0)
    is_cut = (rows.late_entry == 1) & (rows._person % 8 != 1) & (rows._time > 4)
    rows = rows.assign(_time=rows._time.mask(is_cut, 4), _status=rows._status.mask(is_cut, 0))
    result = run(FOREST | {"predictors": [*FOREST["predictors"], "late_entry"]}, rows)
    by_entry = result.predictions.risk.groupby(rows.late_entry).mean()
    assert by_entry.tolist() == approx([rows.true_risk.mean()] * 2, rel=0.08)


def slope(rows, risk):
    outcome = {"time": "_time" if "_time" in rows else None, "status": "_status"}
    settings = {"metrics": ["calibration_slope"], "replicates": 0, "detail": False}
    return evaluate(rows.assign(risk=risk), ["risk"], 10, **outcome, **settings)["metrics"].estimate.item()


def as_yes_no(rows):
    has_event = np.random.default_rng(len(rows) + 1).random(len(rows)) < rows.true_risk
    return rows.drop(columns="_time").assign(_status=has_event.astype(int))


@pytest.mark.parametrize("outcome", ["timed", "competing", "yes_no"])
def test_the_default_forest_is_calibrated_overall_and_in_a_high_risk_minority(outcome):
    train, test = (people(n, seed=n, death_rate=0.03 * (outcome == "competing")) for n in (7000, 30_000))
    if outcome == "yes_no":
        train, test = as_yes_no(train), as_yes_no(test)
    risk, smokers = risks(TUNED, train, test), test.smoker == 1
    # Even the true risks miss a slope of 1 in a sample, and no fit can know by how much.
    assert slope(test, risk) == approx(slope(test, test.true_risk) / slope(train, train.true_risk), abs=0.1)
    assert test.true_risk[smokers].mean() / risk[smokers].mean() == approx(1, abs=0.1)
    assert risk.mean() == approx(test.true_risk.mean(), rel=0.06)
    untuned = risks(TUNED | {"min_leaf": 75}, train, test)
    assert np.mean((risk - test.true_risk) ** 2) < np.mean((untuned - test.true_risk) ** 2)


def test_copies_of_a_person_do_not_pass_for_signal():
    rows = people(1000).assign(other=lambda rows: np.random.default_rng(0).normal(size=len(rows)))
    noise = TUNED | {"predictors": ["hdl", "total_cholesterol", "other"], "trees": 50}
    new = people(1000, seed=2).assign(other=rows.other)
    spread = risks(noise, pd.concat([rows] * 3), new).std()
    strangers = pd.concat([rows] * 3).assign(_person=np.arange(3000))
    assert spread < 0.04 < 0.06 < risks(noise, strangers, new).std()


def test_given_settings_are_not_tuned():
    rows = people(1500)
    assert "tuning" not in run(FOREST, rows).tables
    assert (risks(FOREST | {"candidates": 3}, rows) == risks(FOREST, rows)).all()
    assert (risks(FOREST | {"candidates": 5}, rows) != risks(FOREST, rows)).any()
    result = run(TUNED | {"trees": 25, "candidates": 1}, rows)
    chosen = result.tables["tuning"].query("chosen").set_index("setting").value
    assert chosen.candidates == 1
    assert f"leaves of {chosen.min_leaf:.0f}, 1 of 5 columns" in " ".join(result.notes)


def test_calibrated_risks_rise_with_the_horizon():
    rows = people(2000)
    short, main, long = risks(TUNED | {"trees": 25}, rows, horizon=[5, 2, 10]).reshape(3, -1)[[1, 0, 2]]
    assert (short <= main).all()
    assert (main <= long).all()
    assert long.mean() == approx(observed_risk(rows._time, rows._status, 10), rel=0.05)


def test_a_leaf_without_its_own_person_equals_brute_force():
    random = np.random.default_rng(0)
    person, leaf = np.sort(random.integers(40, size=120)), random.integers(5, size=120).astype(np.uint32)
    observed, expected = random.poisson(0.5, 120) * 1.0, random.uniform(0.1, 1, 120)
    starts = np.append(np.unique(person, return_index=True)[1], 120)
    others = (leaf[:, None] == leaf) & (person[:, None] != person)
    found = forest_tuning._ratio_among_others(leaf, observed, expected, starts)
    assert found == approx(others @ observed / (others @ expected))
