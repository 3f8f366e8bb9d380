"""Inputs that trip other tools, each with the value worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, simulate

from cohortrisk.errors import InputError
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.catalog import METRICS

pytestmark = pytest.mark.filterwarnings("error")


def run(time, status, horizon, risk=None, **settings):
    risk = np.linspace(0.9, 0.1, len(time)) if risk is None else risk
    records = pd.DataFrame({"time": time, "status": status, "true": risk})
    return evaluate(records, ["true"], horizon, **{"replicates": 50, "thresholds": [0.075]} | settings)


def test_an_event_and_a_censoring_share_the_last_time():
    values = estimates(run([1, 2, 2], [1, 1, 0], 2))
    assert (values.uno_c, values.observed, values.brier) == pytest.approx((1, 2 / 3, (0.01 + 0.25 + 0.01) / 3))


def test_censored_at_the_horizon_is_event_free_and_a_later_horizon_is_not_estimable():
    assert estimates(run([3, 10, 10], [1, 0, 0], 10))[["observed", "auc"]].tolist() == pytest.approx([1 / 3, 1])
    later = run([3, 10, 10], [1, 0, 0], 11)
    assert estimates(later).dropna().index.tolist() == ["expected", "flagged", "flagged_total", "expected_fnr"]
    assert estimates(later, column="note").uno_c == "nobody was followed to the horizon"


def test_a_time_that_misses_the_horizon_by_rounding_reaches_it():
    assert estimates(run([0.1, 0.3, 0.1 + 0.2], [1, 0, 1], 0.3)).observed == pytest.approx(2 / 3)


def test_censoring_is_estimated_in_the_evaluated_rows():
    assert estimates(run([1, 2, 5], [1, 0, 1], 2))[["brier", "auc"]].tolist() == pytest.approx([0.09, 1])


def test_uno_c_where_an_event_ties_with_a_censoring():
    score = [-0.02, 1.2, -0.56, -1.33, -0.81, 1.02, -1.29]
    tables = run([11, 11, 26, 89, 128, 299, 300], [1, 0, 0, 1, 0, 1, 0], 298, score, scores={"true": [0]})
    assert estimates(tables).uno_c == pytest.approx(0.313725, abs=1e-6)


def test_no_comparable_pairs():
    tables = run([1, 2, 3], [0, 0, 1], 3)
    assert np.isnan(estimates(tables).uno_c)
    assert estimates(tables, column="note").uno_c == "no comparable pairs"


def test_higher_risk_means_an_earlier_event_and_failed_replicates_are_counted():
    tables = run([1, 2], [1, 1], 2, replicates=1000)
    failed = estimates(tables, column="failed_replicates").harrell_c
    assert estimates(tables).harrell_c == 1
    assert failed == pytest.approx(1000 * (1 - (1 - np.exp(-1)) ** 2), abs=50)
    assert estimates(tables, column="note").harrell_c == "unreliable: few events; some replicates failed"


def test_competing_events_compete():
    assert estimates(run([1, 1, 2], [1, 2, 0], 2)).observed == pytest.approx(1 / 3)
    values = estimates(run([1, 2, 3], [2, 1, 0], 2.5, thresholds=[0.25]))
    assert values.observed == pytest.approx(1 / 3)
    assert values.net_benefit == pytest.approx(1 / 3 - 1 / 3 * 0.25 / 0.75)
    assert values.standardized_net_benefit == pytest.approx(2 / 3)


def test_no_events_by_the_horizon():
    tables = run([7, 9], [1, 0], 1.5)
    values, upper = estimates(tables), estimates(tables, column="upper")
    assert values[["uno_c", "calibration_slope", "ici", "fnr", "ipa", "standardized_net_benefit"]].isna().all()
    assert estimates(tables, column="note")[["uno_c", "fnr", "brier"]].eq("no events by the horizon").all()
    assert values.observed == 0 < upper.observed
    assert np.isnan(upper.oe_ratio)


def test_a_risk_at_the_threshold_is_flagged():
    assert estimates(run([1, 2, 3], [0, 1, 0], 2, [0, 0.075, 1])).flagged == pytest.approx(2 / 3)


def test_constant_risk():
    tables = evaluate(simulate(500).assign(true=0.2), ["true"], 10, replicates=50)
    assert estimates(tables).uno_c == pytest.approx(0.5)
    assert estimates(tables)[["calibration_slope", "ici"]].isna().all()
    assert estimates(tables, column="note")[["uno_c", "ici"]].eq("the risk is constant").all()


@pytest.mark.parametrize("competing", [0, 0.03])
def test_risks_of_zero_and_one_and_times_of_zero_are_ordinary(competing):
    records = simulate(1000, competing=competing)
    records.loc[:9, "true"], records.loc[5:14, "time"] = [0, 1] * 5, 0
    table = evaluate(records, ["true"], 10, thresholds=[0.2], metrics=METRICS, replicates=50)["metrics"]
    assert np.isfinite(table[["estimate", "lower", "upper"]]).all(axis=None)


def test_columns_may_have_any_name():
    records = simulate(300)
    renamed = records.rename(columns={"time": "risk", "status": "N", "true": "time", "race": "weight"})
    plain = evaluate(records, ["true"], 10, subgroups=["race"], replicates=20)["metrics"]
    odd = evaluate(renamed, {"true": "time"}, 10, time="risk", status="N", subgroups=["weight"], replicates=20)
    pd.testing.assert_frame_equal(odd["metrics"].drop(columns="subgroup"), plain.drop(columns="subgroup"))


@pytest.mark.parametrize("seed", range(40))
def test_tiny_awkward_data_gives_a_value_or_a_reason(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 30)
    columns = {"time": [0, 1, 2, 3], "status": [0, 1, 2][: 1 + seed % 3], "w": [0, 1, 2.5, np.pi], "g": [1, 2, np.nan]}
    columns |= {"a": [0, 0.3, 0.6, 1, np.nan], "b": [0.1, 0.9], "s": [-4, 7, np.nan]}
    records = pd.DataFrame({name: random.choice(values, size) for name, values in columns.items()})
    records.loc[0, "w"] = 1
    design = [{}, {"weight": "w"}, {"cluster": "g"}, {"stratum": "g", "fold": "b"}][seed % 4]
    settings = {"subgroups": ["g"], "thresholds": [0.3], "metrics": METRICS, "scores": {"s": [5]}}
    tables = evaluate(records, ["a", "b", "s"], 2, replicates=[0, 1, 20, 20, 20][seed % 5], **design, **settings)
    for table in (tables["metrics"], tables["contrasts"]):
        assert (np.isfinite(table.estimate) | (table.note != "")).all()
        assert not ((table.lower > table.estimate + 1e-9) | (table.upper < table.estimate - 1e-9)).any()
    rates = tables["metrics"].query("metric in ['fpr', 'fnr', 'ppv', 'npv', 'uno_c', 'auc', 'observed']")
    assert rates.estimate.dropna().between(0, 1).all()


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"true": 12.0}, {}, "'true' must hold risks from 0 to 1"),
        ({"true": "high"}, {}, "'true' must hold risks"),
        ({"time": -1}, {}, "'time' must hold times of zero or more, but 50"),
        ({"status": 3}, {}, "'status' must hold 0"),
        ({"w": np.nan}, {"weight": "w"}, "'w' must hold weights"),
        ({}, {"thresholds": [0, 1]}, "strictly between 0 and 1"),
        ({}, {"subgroups": [["rase"]]}, "no column 'rase'. Did you mean 'race'"),
        ({}, {"metrics": ["uno"]}, "no metric 'uno'. Did you mean 'uno_c'"),
        ({}, {"subgroups": ["race"], "reference_groups": {"race": "White"}}, "Did you mean 'white'"),
    ],
)
def test_bad_input_is_refused(change, settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(simulate(50).assign(**change), ["true"], 10, **settings)
