"""A recalibration and the metrics that judge it use one scale, and one rule for risks of 0 and 1."""

import numpy as np
import pytest
from metrics_helpers import estimates
from models_helpers import as_saved, people, run
from pytest import approx
from scipy.special import expit, logit

from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.models.equations.format import Equation
from cohortrisk.models.equations.risks import risk_of
from cohortrisk.models.task import Remedy

LEVEL = {"kind": "recalibrated", "model": {"kind": "column", "column": "vendor"}}
SLOPE = LEVEL | {"method": "slope"}


def yes_no(size=3000):
    rows = people(size, event_rate=0.06)
    happened = np.random.default_rng(0).random(size) < rows.true_risk
    return rows.drop(columns="_time").assign(_status=happened.astype(int), vendor=expit(2 * logit(rows.true_risk) - 1))


def metrics(rows, risk):
    records = rows.assign(time=rows.get("_time", 10.0), status=rows._status, true=risk)
    return estimates(evaluate(records, ["true"], 10, replicates=0, censoring="marginal"))


@pytest.mark.parametrize("settings", [LEVEL, SLOPE])
def test_a_yes_or_no_is_recalibrated_on_the_log_odds(settings):
    rows = yes_no()
    result = run(settings | {"by": "race"}, rows)
    lines = result.tables["recalibration"].set_index("group")
    for race, group in rows.groupby("race", observed=True):
        risk, line = result.predictions.risk[group.index], lines.loc[f"Race: {race.title()}"]
        assert logit(risk).to_numpy() == approx(line["shift"] + line.slope * logit(group.vendor))
        assert risk.mean() == approx(group._status.mean())
        assert metrics(group, risk).calibration_slope == approx(
            1 if settings is SLOPE else 0.5, abs=1e-6 if settings is SLOPE else 0.07
        )


@pytest.mark.parametrize("rows", [yes_no(), people(3000, event_rate=0.06)], ids=["yes_no", "timed"])
@pytest.mark.parametrize("lowest", [0, 1e-20])
def test_the_fitted_slope_is_the_metric_with_risks_of_zero_and_one(rows, lowest):
    rows = rows.assign(vendor=(1.4 * rows.true_risk - 0.2).round(2).clip(lowest, 1))
    assert (rows.vendor.min(), rows.vendor.max()) == (lowest, 1)
    result = run(SLOPE, rows)
    assert result.tables["recalibration"].slope.item() == approx(metrics(rows, rows.vendor).calibration_slope)
    assert result.predictions.risk.notna().all()
    alone = rows[rows.vendor == lowest]
    saved = Equation.model_validate(as_saved(result)).formula
    assert risk_of(saved, alone) == approx(result.predictions.risk[alone.index].to_numpy())


def test_a_saved_recalibration_does_not_hold_the_lowest_risk():
    rows = yes_no().assign(vendor=lambda rows: rows.vendor.clip(lower=0.04246))
    (definition,) = as_saved(run(SLOPE, rows))["formula"]["adjustment"]["define"].values()
    assert "= 0 then 2e-02 " in definition


def test_a_model_that_separates_the_outcomes_gets_a_finite_slope():
    result = run(SLOPE, yes_no(200).assign(vendor=lambda rows: 0.2 + 0.5 * rows._status))
    assert result.remedies == {Remedy.FIRTH}
    assert result.predictions.risk.between(0.001, 0.999).all()


@pytest.mark.parametrize("time", [lambda rows: 10.0, lambda rows: np.where(rows._status, 1 + rows._person / 200, 10)])
def test_the_calibration_curve_bends_to_a_lowest_risk_without_events(time):
    rows = people(900).assign(_status=lambda rows: (rows._person % 3 > 0) * (rows._person // 3 % 5 < 2) * 1)
    risk = np.array([0.1, 0.2, 0.6])[rows._person % 3]
    assert metrics(rows.assign(_time=time), risk).ici == approx((0.1 + 0.2 + 0.2) / 3, abs=0.003)
