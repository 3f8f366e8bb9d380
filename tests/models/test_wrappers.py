import numpy as np
import pytest
from models_helpers import PCE, model, people, risks, run
from pytest import approx

from cohortrisk.metrics.estimates import observed_risk
from cohortrisk.models.kinds.recalibrated import _level

COX = {"kind": "cox", "predictors": ["age", "sbp"]}
VENDOR = {"kind": "column", "column": "vendor"}


def cloglog(risk):
    return np.log(-np.log1p(-risk))


def observed(rows):
    return observed_risk(rows._time, rows._status, 10, rows._weight)


@pytest.mark.parametrize("death_rate", [0, 0.04])
def test_level_by_group_meets_each_groups_observed_risk_and_keeps_the_slope(death_rate):
    rows = people(3000, death_rate=death_rate).assign(_weight=lambda rows: np.sqrt(rows.sbp))
    rows["before"] = risks(PCE, rows)
    rows["after"] = risks({"kind": "recalibrated", "model": PCE, "by": ["race", "age >= 60"]}, rows)
    for _, group in rows.groupby(["race", rows.age >= 60], observed=True):
        assert np.average(group.after, weights=group._weight) == approx(observed(group))
        assert np.ptp(cloglog(group.after) - cloglog(group.before)) < 1e-9


@pytest.mark.parametrize("death_rate", [0, 0.04])
def test_slope_undoes_a_planted_distortion(death_rate):
    rows = people(30_000, death_rate=death_rate)
    rows["vendor"] = -np.expm1(-np.exp(2 * cloglog(rows.true_risk) + 1))
    result = run({"kind": "recalibrated", "model": VENDOR, "method": "slope"}, rows)
    assert result.tables["recalibration"].slope.item() == approx(0.5, abs=0.025)
    assert np.abs(result.predictions.risk - rows.true_risk).mean() < 0.005


def test_an_overfitted_model_is_judged_on_people_that_it_has_not_seen():
    noise = np.random.default_rng(1).normal(size=(30, 600))
    rows = people(600).assign(**{f"x{number}": values for number, values in enumerate(noise)})
    overfitted = {"kind": "cox", "predictors": ["age", *(f"x{number}" for number in range(30))]}
    table = run({"kind": "recalibrated", "model": overfitted, "method": "slope"}, rows).tables["recalibration"]
    assert table.slope.item() < 0.6  # On its own training rows it would be about 1.


def test_a_score_on_its_own_scale_becomes_a_risk():
    rows = people(10_000).assign(vendor=lambda rows: 5000 + 80 * cloglog(rows.true_risk))
    settings = {"kind": "recalibrated", "model": VENDOR | {"scale": "score"}, "method": "slope"}
    assert model(**settings).is_risk
    assert np.abs(risks(settings, rows) - rows.true_risk).mean() < 0.01


def test_risks_of_zero_and_one_can_be_recalibrated():
    rows = people(1000).assign(vendor=lambda rows: rows.true_risk.round(1))
    rows.loc[0, "vendor"] = 1
    assert risks({"kind": "recalibrated", "model": VENDOR}, rows).mean() == approx(observed(rows))


def test_a_small_or_new_group_gets_everyones_recalibration():
    rows = people(1000).assign(site=lambda rows: np.select([rows._person < 20, rows._person < 40], ["a", "b"], "c"))
    train = rows[rows.site != "a"]
    result = run({"kind": "recalibrated", "model": PCE, "by": "site"}, train, rows)
    assert result.predictions.risk[:40].to_numpy() == approx(
        risks({"kind": "recalibrated", "model": PCE}, train, rows)[:40]
    )
    assert result.notes[0].startswith("The group (Site: b) gets everyone's recalibration, because")


def test_only_the_named_departure_reads_the_scored_outcomes():
    test = people(2000, seed=2, event_rate=0.05)
    settings = {"kind": "recalibrated", "model": PCE, "fit_on": "scored"}
    assert risks(settings, None, test, scored_outcomes=test[["_time", "_status"]]).mean() == approx(observed(test))
    wrapped = model(kind="stratified", by="sex", model=settings)
    assert wrapped.reads_scored_outcomes
    assert "flatters" in wrapped.departures()[0]
    assert not model(kind="recalibrated", model=PCE).reads_scored_outcomes


def test_stratified_is_a_fit_per_group():
    rows = people(2000, death_rate=0.02)
    result = run({"kind": "stratified", "by": "race", "model": COX}, rows)
    for _, group in rows.groupby("race", observed=True):
        assert result.predictions.risk[group.index].to_numpy() == approx(risks(COX, group))
    assert list(result.tables["coefficients"].stratum.unique()) == ["Race: Black", "Race: White"]


def test_a_stratum_with_too_few_events_is_unscored_with_a_note():
    rows = people(1000).assign(site=lambda rows: np.where(rows._person < 20, "St John's", "other"))
    result = run({"kind": "stratified", "by": "site", "model": COX}, rows)
    assert (result.predictions.risk.isna() == (rows.site == "St John's")).all()
    assert (
        result.notes[0]
        == "The group (Site: St John's) is not scored, because it has too few events in the training rows."
    )


@pytest.mark.parametrize("spread", [0, 0.3, 3, 40, 300])
@pytest.mark.parametrize("observed", [1e-5, 0.02, 0.5, 0.999])
@pytest.mark.parametrize("distinct", [2, 500])
def test_the_level_is_found_however_far_apart_the_risks_are(spread, observed, distinct):
    random = np.random.default_rng(distinct)
    log_hazard, share = spread * random.normal(size=distinct), random.dirichlet(np.ones(distinct))
    hazard = np.exp(np.minimum(log_hazard + _level(log_hazard, share, observed), 50))
    assert share @ -np.expm1(-hazard) == approx(observed, rel=1e-7)
