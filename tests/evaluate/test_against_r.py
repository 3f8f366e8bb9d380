"""Agreement with the values that tests/reference/evaluation.R stores."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, fit_cox

from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.metrics.estimates import observed_risk, uno_c

REFERENCE = Path(__file__).parents[1] / "reference"
RECORDS = pd.read_csv(REFERENCE / "evaluation.csv")
R = json.loads((REFERENCE / "evaluation.json").read_text())
HORIZON = 6


@pytest.fixture(scope="module", params=["single", "competing"])
def both(request):
    settings = {"thresholds": [0.3], "categories": [0.2, 0.4], "metrics": METRICS, "replicates": 4000}
    settings |= {"censoring": "marginal", "calibration_tests": True}
    return evaluate(RECORDS, ["other", "risk"], HORIZON, status=request.param, **settings), R[request.param]


def test_metrics(both):
    tables, r = both
    assert estimates(tables, "risk")[list(r["metrics"])].to_dict() == pytest.approx(r["metrics"], abs=1e-6)


def test_comparisons_of_two_models(both):
    tables, r = both
    ours = tables["contrasts"].set_index("metric").estimate
    assert ours[list(r["pairs"])].to_dict() == pytest.approx(r["pairs"], abs=1e-6)


def test_bootstrap_standard_errors_are_near_the_analytic_ones(both):
    tables, r = both
    assert estimates(tables, "risk", column="se")[list(r["se"])].to_dict() == pytest.approx(r["se"], rel=0.05)


def test_debrays_interval(both):
    tables, r = both
    factor = np.exp(1.959964 * r["se"]["observed"] / r["metrics"]["observed"])
    limits = [estimates(tables, "risk", column=limit)["oe_ratio_debray"] for limit in ("lower", "upper")]
    assert limits == pytest.approx(r["metrics"]["oe_ratio"] * np.array([1 / factor, factor]), abs=1e-6)


def test_greenwood_nam_dagostino(both):
    tables, r = both
    test = tables["calibration_tests"].set_index(["model", "grouping", "test"])
    ours = test.loc["risk", "category", "greenwood_nam_dagostino"]
    assert (ours.statistic, ours.df) == pytest.approx((r["greenwood_nam_dagostino"], 3), abs=1e-6)


def test_yes_no_outcome_gives_the_binary_values():
    ours = estimates(evaluate(RECORDS, ["risk"], 1, time=None, status="single", metrics=METRICS), "risk")
    assert ours[list(R["yes_no"])].to_dict() == pytest.approx(R["yes_no"], abs=1e-6)
    event, risk = RECORDS.single == 1, RECORDS.risk
    assert ours.uno_c == pytest.approx(ours.auc) == ours.harrell_c
    assert ours.brier == pytest.approx(((event - risk) ** 2).mean())
    assert ours.discrimination_slope == pytest.approx(risk[event].mean() - risk[~event].mean())


def test_sampling_weights():
    time, weight = RECORDS.time, RECORDS.weight
    assert uno_c(time, RECORDS.single, RECORDS.risk, HORIZON, weight) == pytest.approx(R["weighted_uno_c"])
    for status in ("single", "competing"):
        assert observed_risk(time, RECORDS[status], HORIZON, weight) == pytest.approx(R[status]["weighted_observed"])


def test_cox_with_sampling_weights():
    fit, r = fit_cox(RECORDS[["risk", "other"]], RECORDS.time, RECORDS.single, RECORDS.weight), R["weighted_cox"]
    assert fit.coefficients == pytest.approx(r["coefficients"])
    assert np.diag(fit.covariance) == pytest.approx(r["variances"])
    assert fit.influence()[0, 1:] * RECORDS.weight[0] / RECORDS.weight.mean() == pytest.approx(r["first_dfbeta"])
    assert fit.baseline()[1][0] == pytest.approx(r["baseline"])
