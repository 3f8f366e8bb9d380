import numpy as np
import pytest
from models_helpers import apart, people, risks, run
from pytest import approx

from cohortrisk.metrics.estimates import harrell_c, observed_risk

SKSURV = apart("scikit-survival")
FOREST = {"kind": "forest", "predictors": ["age", "sex", "sbp", "smoker", "hdl"], "trees": 25}


@pytest.mark.parametrize("death_rate", [0, 0.04])
def test_ranks_nearly_as_well_as_the_truth_and_is_unbiased(death_rate):
    train, test = people(8000, death_rate=death_rate), people(4000, seed=2, death_rate=death_rate)
    risk = risks(FOREST, train, test, runner=SKSURV)
    ours, best = (harrell_c(test._time, test._status, values, 10) for values in (risk, test.true_risk))
    assert ours > best - 0.02
    assert risk.mean() == approx(observed_risk(train._time, train._status, 10), rel=0.03)


@pytest.mark.parametrize(("death_rate", "tolerance"), [(0, 1e-6), (0.04, 2e-3)])
@pytest.mark.parametrize("steps_a_year", [1, 365.25])
def test_a_single_leaf_is_the_weighted_observed_risk_whatever_the_grid(death_rate, tolerance, steps_a_year):
    rows = people(3000, death_rate=death_rate).assign(one=1.0, _weight=lambda rows: rows.age / 7.3 + rows.sbp)
    rows["_time"] = np.ceil(rows._time * steps_a_year) / steps_a_year
    risk = risks(FOREST | {"predictors": "one"}, rows, horizon=7.3, runner=SKSURV)
    assert risk == approx(observed_risk(rows._time, rows._status, 7.3, rows._weight), rel=tolerance)


def test_threads_and_the_weights_scale_change_nothing_but_the_seed_does():
    rows = people(2000, death_rate=0.03).assign(_weight=lambda rows: np.sqrt(rows.age))
    risk = risks(FOREST, rows, runner=SKSURV)
    assert (risks(FOREST, rows.eval("_weight = _weight * 731.7"), threads=2, runner=SKSURV) == risk).all()
    assert (risks(FOREST, rows, seed=2, runner=SKSURV) != risk).any()


def test_the_number_of_trees_is_tuned():
    rows = people(4000)
    result = run(FOREST | {"trees": [1, 25]}, rows, runner=SKSURV)
    assert result.tables["tuning"].query("chosen").value.item() == 25
    assert (result.predictions.risk == risks(FOREST, rows, runner=SKSURV)).all()
    assert result.tables["importance"].variable.iloc[-1] == "hdl"
    assert result.saved is None


@pytest.mark.slow
def test_can_be_stratified_and_recalibrated():
    rows = people(3000)
    stratified = {"kind": "stratified", "by": "race", "model": FOREST | {"trees": 5}}
    result = run({"kind": "recalibrated", "method": "slope", "model": stratified}, rows, runner=SKSURV)
    assert result.predictions.risk.mean() == approx(rows.true_risk.mean(), rel=0.1)
    assert result.saved is None


def test_a_handful_of_rows():
    rows = people(12, event_rate=0.1).assign(_time=[0.0, *range(1, 12)])
    assert run(FOREST, rows, runner=SKSURV).predictions.risk.between(0, 1).all()
