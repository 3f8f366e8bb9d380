"""Designs that are hard to fit, against R, lifelines and brute force. None may lose a term."""

import json

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from metrics_helpers import fit_cox
from models_helpers import REFERENCE, as_saved, assembled, coefficients, people, risks, run
from pytest import approx
from scipy.optimize import minimize

from cohortrisk.metrics.cox import PartialLikelihood, risk_sets
from cohortrisk.metrics.estimates import harrell_c
from cohortrisk.models.fitting.glm import fit_logistic
from cohortrisk.models.task import Remedy

R = json.loads((REFERENCE / "hard_fits.json").read_text())
DESIGNS = {
    "spline": ["age", {"term": "marker", "knots": [5, 30, 90, 280, 1750]}, "rare"],
    "square": ["age", "year", "year * year"],
    "cube": ["age", "year", "year^2", "year^3"],
    "powers": ["age", "marker", "marker^2"],
}
TIERS = {"kind": "cox", "predictors": ["age", "tier"]}


def case(name):
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    return assembled(**table, _time=table.days / 365.25, _status=table.event)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_skewed_and_nearly_collinear_terms_match_r(kind, design):
    rows = case("skewed_splines")
    result = run(
        {"kind": kind, "predictors": DESIGNS[design]}, rows.assign(_time=5.0) if kind != "cox" else rows, horizon=5
    )
    assert result.predictions.risk[:25].to_numpy() == approx(R[f"{kind}_{design}"], abs=1e-7)
    assert not result.notes
    assert not result.remedies


def test_errors_and_the_schoenfeld_test_do_not_depend_on_origin_or_unit():
    rows = case("skewed_splines")
    plain, awkward = (
        run({"kind": "cox", "predictors": terms}, rows, horizon=5).tables
        for terms in (["age", "year - 2010", "(year - 2010)^2"], ["age * 1e-12", "year", "year^2"])
    )
    assert awkward["coefficients"].p[[0, 2]].tolist() == approx(plain["coefficients"].p[[0, 2]].tolist())
    assert awkward["proportional_hazards"].p[[0, 3]].tolist() == approx(
        plain["proportional_hazards"].p[[0, 3]].tolist()
    )


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_one_far_outlier_is_not_taken_for_separation(kind):
    rows = people(1000).assign(_time=lambda rows: rows._time if kind == "cox" else 10.0)
    outlier = rows.index[(rows._status == 0) & (rows._time >= 10)][0]
    rows.loc[outlier, "sbp"] = -999_999
    settings = {"kind": kind, "predictors": ["age", "sbp"]}
    result = run(settings, rows)
    assert result.predictions.risk.to_numpy() == approx(risks(settings, rows.drop(outlier), rows), abs=1e-7)
    assert not result.remedies


@pytest.mark.parametrize("reference", ["g1_low", "g2_mid", "g3_high"])
def test_a_level_without_events_leaves_the_other_contrasts(reference):
    rows = case("level_without_events")
    result = run({"kind": "cox", "predictors": ["age", {"term": "tier", "reference": reference}]}, rows, horizon=5)
    risk = result.predictions.risk
    assert risk[:25].to_numpy() == approx(R["level"], abs=0.005)
    assert risk.groupby(rows.tier, observed=True).mean().tolist() == approx([0, 0.231, 0.454], abs=0.003)
    assert harrell_c(rows._time, rows._status == 1, risk, 5) == approx(0.767, abs=0.001)
    assert result.remedies == {Remedy.FIRTH}
    assert result.notes == [Remedy.FIRTH.note]
    assert "Firth" in as_saved(result)["verification"]


@pytest.mark.parametrize("wrapper", [{"kind": "recalibrated"}, {"kind": "stratified", "by": "age > 60"}])
def test_a_wrapper_records_its_models_remedy(wrapper):
    assert run(wrapper | {"model": TIERS}, case("level_without_events"), horizon=5).remedies == {Remedy.FIRTH}


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_a_survey_does_not_make_a_level_without_events_look_certain(kind):
    rows = case("level_without_events").assign(_weight=lambda rows: np.sqrt(rows.age), _time=5.0)
    result = run({"kind": kind, "predictors": ["age", "low"]}, rows, horizon=5)
    assert (coefficients(result, "upper") - coefficients(result))["low"] > 2


def test_firths_cox_fit_is_the_peak_of_the_penalised_likelihood():
    rows = case("level_without_events")
    x, outcome = np.column_stack([rows.age / 10 - 6, rows.low]), (np.ceil(rows._time), rows.event, np.sqrt(rows.age))
    sets = risk_sets(*outcome)

    def loss(trial):
        at = PartialLikelihood(sets, x[sets.rows].T, trial)
        return -at.value - np.linalg.slogdet(at.information)[1] / 2

    peak = minimize(loss, [0.1, -1], method="Nelder-Mead", options={"xatol": 1e-7}).x
    assert fit_cox(x, *outcome, firth=True).coefficients == approx(peak, abs=1e-5)


@pytest.mark.parametrize("exposed", [1, 8])
def test_firths_odds_ratio_adds_a_half_to_each_cell_and_the_mean_risk_is_kept(exposed):
    counts = [30, 10, exposed]
    x, outcome = np.repeat([[1.0, 0], [1, 0], [1, 1]], counts, axis=0), np.repeat([False, True, False], counts)
    fit = fit_logistic(x, outcome, np.full(len(x), 0.003))
    assert np.exp(fit.coefficients[1]) == approx(0.5 / (exposed + 0.5) / (10.5 / 30.5))
    assert np.mean(1 / (1 + np.exp(-x @ fit.coefficients))) == approx(outcome.mean())


def awkward_design(seed):
    """Skewed, nearly collinear and rare terms. Odd seeds have weights, and even ones tied times."""
    random = np.random.default_rng(seed)
    size = random.integers(150, 400)
    marker, year = random.lognormal(0, random.uniform(1, 2), size), random.integers(1995, 2020, size)
    age, rare = random.normal(60, 10, size), np.arange(size) < random.integers(3, 9)
    twin = age + random.normal(0, 10 ** random.uniform(-4, -1), size)
    x = np.column_stack([marker, np.maximum(marker - 1, 0) ** 1.5, year, year**2, age, twin, rare])
    time = random.exponential(np.exp(-0.3 * np.log(marker) - 0.03 * (age - 60)))
    event = (random.random(size) < 0.6) | rare
    if seed % 2:
        return x, time, event, random.lognormal(0, 1, size)
    return x, np.ceil(time * 20), event, np.ones(size)


@pytest.mark.parametrize("seed", range(16))
def test_awkward_designs_match_lifelines(seed, recwarn):
    x, time, event, weight = awkward_design(seed)
    # lifelines gets the same model in uncorrelated columns, since it cannot fit these as they stand.
    easy = pd.DataFrame(np.linalg.qr(x - x.mean(axis=0))[0] * len(x) ** 0.5).add_prefix("x")
    options = {"step_size": 0.5, "precision": 1e-11, "r_precision": 1e-16}
    theirs = CoxPHFitter().fit(easy.assign(t=time, e=event, w=weight), "t", "e", weights_col="w", fit_options=options)
    ours = fit_cox(x, time, event, weight)
    assert ours.converged
    assert ours.kept.all()
    if any("failed to converge" in str(warning.message) for warning in recwarn):
        sets = risk_sets(time, event, weight)
        assert (
            ours.likelihood.value
            >= PartialLikelihood(sets, easy.to_numpy()[sets.rows].T, theirs.params_.to_numpy()).value
        )
        return
    assert (x - x.mean(axis=0)) @ ours.coefficients == approx((easy @ theirs.params_).to_numpy(), rel=1e-4, abs=1e-4)
