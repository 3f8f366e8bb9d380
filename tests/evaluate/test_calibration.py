import numpy as np
import pytest
from metrics_helpers import estimates, simulate

from cohortrisk.evaluate.curves import RISK_GRID
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.calibration_tests import merge_thin_groups
from cohortrisk.metrics.followup import Followup
from cohortrisk.metrics.resampling import Resampler

RECORDS = simulate(3000, competing=0.02)


@pytest.fixture(scope="module")
def tables():
    return evaluate(RECORDS, ["true", "noisy"], 10, thresholds=[0.123], categories=[0.075, 0.2], replicates=200)


def test_a_true_model_is_calibrated_under_heavy_competing_mortality():
    records = simulate(60_000, competing=0.042, censoring=1000)
    assert ((records.status == 2) & (records.time <= 10)).mean() > 0.3
    tables = evaluate(records, ["true", "noisy"], 10, metrics=["calibration_slope", "ici"], replicates=0)
    assert estimates(tables).calibration_slope == pytest.approx(1, abs=0.04)
    assert estimates(tables).ici < 0.005 < 0.05 < estimates(tables, "noisy").ici


@pytest.mark.parametrize("competing", [0, 0.03])
def test_one_step_replicates_agree_with_refits(competing):
    records, names = simulate(2000, competing=competing), ["calibration_slope", "ici", "e90", "logistic_slope"]
    settings = {"metrics": names, "detail": False, "person": "person"}
    one_step = evaluate(records, ["noisy"], 10, replicates=40, **settings)["metrics"].se
    resampler = Resampler(1, records.person)
    resamples = (records.loc[records.index.repeat(resampler.counts(number))] for number in range(1, 41))
    refits = [evaluate(rows, ["noisy"], 10, replicates=0, **settings)["metrics"].estimate for rows in resamples]
    assert one_step.tolist() == pytest.approx(np.std(refits, axis=0, ddof=1), rel=0.12)


def test_binned_tables_add_up(tables):
    totals = [len(RECORDS), ((RECORDS.status == 1) & (RECORDS.time <= 10)).sum()]
    for name, keys in [("calibration_groups", ["grouping"]), ("risk_distribution", []), ("reclassification", [])]:
        assert (tables[name].groupby(["model", *keys])[["n", "events"]].sum() == totals).all(axis=None)
    groups = tables["calibration_groups"].query("model == 'true'").set_index("grouping")
    assert groups.n["decile"].eq(300).all()
    assert groups.label["category"].tolist() == ["<7.5%", "7.5% to <20%", "20% or more"]
    assert groups.expected["decile"].mean() == pytest.approx(RECORDS.true.mean())
    assert tables["risk_distribution"].share_of_events.sum() == pytest.approx(2)


def test_curves_lie_on_fixed_grids_and_agree_with_the_metrics(tables):
    assert tables["calibration_curve"].risk.isin(RISK_GRID).all()
    curve = tables["calibration_curve"].query("model == 'true'")
    assert curve.risk.between(curve.lower, curve.upper).mean() > 0.8
    at_threshold = tables["threshold_curves"].set_index(["model", "threshold"]).loc["true", 0.123]
    assert at_threshold.net_benefit == estimates(tables).net_benefit
    assert at_threshold.fnr_upper == estimates(tables, column="upper").fnr
    assert at_threshold.n_flagged == (RECORDS.true >= 0.123).sum()
    incidence = tables["incidence"].set_index("time").observed
    assert incidence[10] == pytest.approx(estimates(tables).observed)
    assert incidence[4] == pytest.approx(estimates(evaluate(RECORDS, ["true"], 4, replicates=0)).observed)


def test_a_test_has_as_many_degrees_of_freedom_as_groups_unless_the_model_was_fitted_here():
    tests = evaluate(RECORDS, ["true", "noisy"], 10, replicates=0, fitted_to_scored=["noisy"], calibration_tests=True)[
        "calibration_tests"
    ]
    assert (tests.groups - tests.df).tolist() == [0, 0, 1, 1]
    assert tests.p[0] > 0.05 > 1e-6 > tests.p[2]


def test_nam_dagostino_without_censoring_is_hosmer_lemeshow():
    records = RECORDS.assign(status=RECORDS.status == 1)
    tests = evaluate(records, ["true"], 1, time=None, categories=[0.2], replicates=0, calibration_tests=True)[
        "calibration_tests"
    ]
    by_group = records.groupby(records.true >= 0.2)
    observed, expected, size = by_group.status.mean(), by_group.true.mean(), by_group.size()
    assert tests.statistic[3] == pytest.approx((size * (observed - expected) ** 2 / expected / (1 - expected)).sum())


def test_repeated_records_take_the_tests_variance_from_the_replicates():
    twice = RECORDS.loc[RECORDS.index.repeat(2)]
    once, doubled = (
        evaluate(rows, ["noisy"], 10, person="person", metrics=[], calibration_tests=True)["calibration_tests"]
        for rows in (RECORDS, twice)
    )
    assert doubled.statistic[0] == pytest.approx(once.statistic[0], rel=0.2)
    assert doubled.note[0] == "variance from the replicates"


def test_thin_groups_join_the_neighbour_with_fewer_events():
    events = [1, 3, 9, 2, 6, 7]
    group = np.repeat(np.arange(6), 12)
    status = np.concatenate([np.arange(12) < count for count in events]).astype(int)
    followup, order = Followup.sort(np.ones(72), status, 1)
    merged = merge_thin_groups(followup, group[order])
    assert dict(zip(group[order], merged, strict=True)) == {0: 0, 1: 0, 2: 0, 3: 1, 4: 1, 5: 2}


def test_only_a_wrong_models_ici_is_told_apart_from_zero(tables):
    assert estimates(tables, column="lower").ici == 0 < estimates(tables).ici
    assert estimates(tables, "noisy", column="lower").ici > 0.02
