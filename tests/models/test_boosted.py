import numpy as np
import pandas as pd
import pytest
from models_helpers import as_saved, assembled, people, risks, run
from pytest import approx

from cohortrisk.metrics.estimates import observed_risk

BOOSTED = {
    "kind": "boosted",
    "model": {"kind": "column", "column": "vendor"},
    "predictors": ["age", "sex"],
    "increasing": "age",
}


def with_vendor(rows, men=1.0):
    return rows.assign(vendor=rows.true_risk * np.where(rows.sex == "male", men, 1))


def steps_along_a_grid(settings, train):
    axes = {"sex": ["female", "male"], "age": np.arange(30.0, 95), "vendor": np.linspace(0, 1, 201)}
    grid = assembled(**pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False))
    risk = risks(settings, train, grid, with_tables=False).reshape([len(values) for values in axes.values()])
    return np.diff(risk, axis=1).min(), np.diff(risk, axis=2).min()


@pytest.mark.parametrize(("seed", "death_rate"), [(1, 0), (2, 0.02), (3, 0.1), (4, 0.3)])
def test_adapted_risk_never_falls_as_score_or_age_rises(seed, death_rate):
    train = with_vendor(people(4000, seed, death_rate, event_rate=0.03), men=0.6)
    assert min(steps_along_a_grid(BOOSTED | {"depth": 3}, train)) >= 0


def test_without_constraints_it_does_fall():
    train = with_vendor(people(4000, 3, death_rate=0.1, event_rate=0.03), men=0.6)
    assert max(steps_along_a_grid(BOOSTED | {"monotone": False, "increasing": [], "depth": 3}, train)) < 0


@pytest.mark.parametrize("death_rate", [0, 0.03])
def test_planted_miscalibration_by_sex_is_removed_in_held_out_people(death_rate):
    train, test = (with_vendor(people(20_000, seed, death_rate), men=0.5) for seed in (1, 2))
    result = run(BOOSTED, train, test)
    test["adapted"] = result.predictions.risk
    means = test.groupby("sex", observed=True)[["true_risk", "vendor", "adapted"]].mean()
    assert means.true_risk["male"] / means.vendor["male"] == approx(2)
    assert list(means.true_risk / means.adapted) == approx([1, 1], abs=0.07)
    shap = result.tables["shap"].query("label == 'Sex: Men'").set_index("bin")["mean"]
    assert shap["yes"] - shap["no"] > 0.4


def test_weights_act_as_repeated_rows_would():
    rows = with_vendor(people(8000))
    rows["_weight"] = np.where((rows.sex == "male") & (rows._status == 0), 5.0, 1.0)
    rows["adapted"] = risks(BOOSTED, rows)
    for _, group in rows.groupby("sex", observed=True):
        expected = observed_risk(group._time, group._status, 10, group._weight)
        assert np.average(group.adapted, weights=group._weight) == approx(expected, rel=0.1)


def test_perfect_ordering_many_rounds_and_zero_times_stay_finite():
    rows = people(1000).assign(_time=np.arange(1000) // 20 / 4, _status=1, vendor=np.linspace(1, 0, 1000))
    risk = risks(BOOSTED | {"learning_rate": 1, "max_trees": 500}, rows)
    assert ((risk >= 0) & (risk <= 1)).all()
    assert risk[:500].min() > 0.99
    assert risk[-50:].max() < 0.1


def test_equal_margins_give_the_baseline_hazard():
    rows = assembled(vendor=[0.5] * 30, age=60, sex="male", _time=np.arange(1.0, 31), _status=1)
    result = run(BOOSTED, rows, horizon=2)
    assert result.predictions.risk.to_numpy() == approx(1 - np.exp(-(1 / 30 + 1 / 29)))
    assert "everyone gets the same risk" in result.notes[-1]


def test_shap_bins_hold_many_people_and_the_tuning_rows_stop_the_boosting():
    train, tune = with_vendor(people(3000)), with_vendor(people(1000, seed=2)).eval("_person = _person + 3000")
    result = run(BOOSTED, train, tune=tune)
    assert result.tables["shap"].n.min() >= 11
    assert set(result.tables["shap"].groupby("variable").n.sum()) == {3000}
    assert (
        len(as_saved(result)["formula"]["adjustment"]["trees"]) == result.tables["tuning"].query("chosen").value.item()
    )
