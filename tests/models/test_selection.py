"""Backward selection and readable ratios, against the values of rms that `tests/reference/selection.R` stored."""

import json

import numpy as np
import pandas as pd
import pytest
from models_helpers import REFERENCE, YES_NO, assembled, coefficients, model, people, run, timed
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.metrics.links import CLOGLOG
from cohortrisk.models.folds import fit_on_resample
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.task import Task

R = json.loads((REFERENCE / "selection.json").read_text())
AGE = {"term": "age", "knots": [48, 58, 68, 77]}
CANDIDATES = [AGE, "stage", "sbp", "smoker", *(f"noise_{number}" for number in range(1, 9))]


def rows_for(kind):
    table = pd.read_csv(REFERENCE / "models_people.csv")
    time = {"_time": table.months / 12} if kind == "cox" else {}
    return assembled(**table.loc[:, :"noise_8"], **time, _status=(table.status == 1).astype("int8"))


def with_noise(rows, seed=5):
    random = np.random.default_rng(seed)
    return rows.assign(noise=random.normal(size=len(rows)), ward=pd.Categorical(random.choice([*"abcd"], len(rows))))


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_selection_equals_rms_in_the_data_and_in_each_resample(kind):
    rows, settings = rows_for(kind), {"kind": kind, "predictors": CANDIDATES, "selection": "backward"}
    assert set(run(settings, rows).saved.inputs) == set(R["samples"][0][kind]["kept"])
    assert len({tuple(sample[kind]["kept"]) for sample in R["samples"]}) > 3
    task = Task(rows, None, timed(10) if kind == "cox" else YES_NO)
    for sample in R["samples"]:
        risks = fit_on_resample("model", model(**settings), task, np.array([*sample["copies"]], int))[0, :10]
        score = CLOGLOG.of_risk(risks) if kind == "cox" else np.log(risks / (1 - risks))
        assert np.diff(score) == approx(np.diff(sample[kind]["score"]), abs=1e-5)


@pytest.mark.parametrize("kind", ["cox", "fine_gray"])
def test_true_predictors_stay_and_noise_goes_with_competing_events_and_missing_values(kind):
    rows = with_noise(people(2500, death_rate=0.02, event_rate=0.03))
    rows.loc[::5, "sbp"] = np.nan
    settings = {"kind": kind, "predictors": ["age", "sbp", "smoker", "noise", "ward"], "selection": "backward"}
    result = run(settings, rows, imputation=Imputation(method="multiple", draws=3))
    assert list(coefficients(result).index) == ["age", "sbp", "smoker"] and "ward" not in result.saved.inputs
    assert "Backward elimination dropped Noise, Ward." in " ".join(result.notes)
    expected = {"cox": "cause_specific_hazard_ratio", "fine_gray": "subdistribution_hazard_ratio"}[kind]
    assert set(result.tables["ratios"].measure) == {expected}


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_a_predictor_stays_with_its_interaction_and_all_may_go(kind):
    rows = with_noise(rows_for(kind))
    settings = {"kind": kind, "selection": "backward", "predictors": ["noise", "ward"]}
    nothing = run(settings, rows)
    assert not nothing.saved.inputs and nothing.predictions.risk.nunique() == 1
    rows["sign"] = np.sign(rows.noise)
    rows["folded"] = (rows.age - rows.age.mean()) * rows.sign
    crossed = run(settings | {"predictors": ["sign", "folded"], "interactions": [["sign", "folded"]]}, rows)
    assert len(crossed.saved.formula.coefficients) == 3


def test_shrinkage_repeats_the_selection():
    rows, settings = rows_for("logistic"), {"kind": "logistic", "shrinkage": "bootstrap"}
    kept = [AGE, *R["samples"][0]["logistic"]["kept"][1:]]
    chosen = run(settings | {"predictors": CANDIDATES, "selection": "backward"}, rows).tables["tuning"].value.item()
    assert 0.7 < chosen < run(settings | {"predictors": kept}, rows).tables["tuning"].value.item() - 0.02


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_ratios_are_for_a_stated_change_and_equal_rms(kind):
    table = run({"kind": kind, "predictors": [AGE, "stage", {"term": "sbp", "per": 10}, "smoker"]}, rows_for(kind))
    table = table.tables["ratios"].set_index("label")
    labels = {"age": "Age, 75 against 55 years", "sbp": "Systolic blood pressure, per 10 mmHg"}
    assert list(table.index) == [
        *(labels["age"], "Stage: II (against I)", "Stage: III (against I)", labels["sbp"], "Current smoker")
    ]
    for name, label in labels.items():
        assert list(table.loc[label, ["ratio", "lower", "upper", "p"]]) == approx(R["ratios"][kind][name], rel=1e-4)


def test_by_default_a_ratio_is_per_a_round_number_near_the_interquartile_range():
    settings = {"kind": "cox", "predictors": ["total_cholesterol", "ln(hdl)", "age", "sex"]}
    result = run(settings | {"interactions": [["age", "sex"]]}, people(1500))
    table, slopes = result.tables["ratios"].set_index("label").ratio, coefficients(result)
    assert dict(np.log(table)) == approx(
        {
            "Total cholesterol, per 50 mg/dL": 50 * slopes["total_cholesterol"],
            "HDL cholesterol, 65 against 45 mg/dL": np.log(65 / 45) * slopes["ln(hdl)"],
            "Age, per 20 years (Sex: Women)": 20 * slopes["age"],
            "Sex: Men (against Women) (Age: its mean)": slopes["sex = 'male'"],
            "Age, per 20 years \u00d7 Sex: Men (against Women)": 20 * slopes.iloc[-1],
        }
    )
    with pytest.raises(InputError, match="category, so it cannot have"):
        run({"kind": "cox", "predictors": [{"term": "sex", "per": 2}]}, people(200))
