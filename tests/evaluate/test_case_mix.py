import numpy as np
import pandas as pd
import pytest

from benchmarks.explain_evidence import HORIZON, NARROWER, PREDICTORS, SCENARIOS, Groups
from cohortrisk.evaluate.balance import Balance, terms_of
from cohortrisk.evaluate.case_mix import BARELY_OVERLAP, FEW
from cohortrisk.metrics.estimates import uno_c
from cohortrisk.metrics.resampling import Resampler

NUMBERS = ["estimate", "lower", "upper"]


def draw(groups, size=3000, seed=0):
    records = groups.draw(size, np.random.default_rng(seed))
    return records.assign(person=np.arange(len(records)))


@pytest.mark.parametrize("name", ["Case mix only", "Only a correlation differs", "Case mix only, survey"])
def test_a_gap_made_by_case_mix_is_called_case_mix(name):
    parts = SCENARIOS[name].split(draw(SCENARIOS[name], 150_000), replicates=0).estimate
    assert parts["case_mix"] < -0.035
    assert abs(parts["rest"]) < 0.01


@pytest.mark.parametrize("name", ["Effects differ in one group", "Wrong coefficients for one group"])
def test_wrong_coefficients_are_not_called_case_mix(name):
    parts = SCENARIOS[name].split(draw(SCENARIOS[name], 100_000), replicates=0).estimate
    assert parts["rest"] < -0.04
    assert abs(parts["case_mix"]) < 0.004


@pytest.mark.parametrize("rescale", [lambda risk: risk / 3, lambda risk: risk**2], ids=["scaled", "stretched"])
def test_rescaling_one_groups_risks_moves_no_part(rescale):
    records = draw(NARROWER)
    rescaled = records.assign(risk=records.risk.where(records.group == "a", rescale(records.risk)))
    before, after = (NARROWER.split(one, replicates=0, censoring="marginal").estimate for one in (records, rescaled))
    np.testing.assert_allclose(after, before, atol=1e-10)


def test_the_grouping_variable_may_be_a_predictor():
    records = draw(NARROWER)
    with_group = NARROWER.split(records, predictors={"risk": [*PREDICTORS, "group"]}, replicates=50)
    np.testing.assert_allclose(with_group[NUMBERS], NARROWER.split(records, replicates=50)[NUMBERS], atol=1e-7)


@pytest.mark.parametrize("name", ["Case mix and effects, competing deaths", "Case mix only, survey"])
def test_the_gap_is_evaluates_and_the_parts_add_up(name):
    groups = SCENARIOS[name]
    records = draw(groups)
    parts = groups.split(records, person="person", replicates=100)
    contrasts = groups.evaluate(records, person="person", replicates=100)["contrasts"]
    gap = contrasts.query("contrast == 'gap' and metric == 'uno_c'").iloc[0]
    np.testing.assert_allclose(parts.loc["gap", NUMBERS].astype(float), gap[NUMBERS].astype(float), atol=1e-10)
    assert parts.estimate["case_mix"] + parts.estimate["rest"] == pytest.approx(gap.estimate)


def test_one_yes_no_predictor_gives_the_weights_worked_by_hand():
    records = draw(NARROWER)
    in_b = records.group == "b"
    share = pd.crosstab(records.smoker, in_b, normalize="columns")
    tilt = np.where(in_b, records.smoker.map(share[False]), records.smoker.map(share[True]))
    tilt = tilt / records.smoker.map(share.sum(axis=1))

    def gap(column, weight):
        sides = (records.assign(weight=weight)[side] for side in (in_b, ~in_b))
        return np.subtract(*(uno_c(one.time, one.status, one[column], HORIZON, one.weight) for one in sides))

    parts = NARROWER.split(records, predictors={"risk": ["smoker"]}, replicates=0).estimate
    assert parts["rest"] == pytest.approx(gap("risk", tilt), abs=1e-6)
    assert parts["age_as_model"] == pytest.approx(gap("age", 1.0))


def test_weights_equalize_every_term():
    records = draw(NARROWER)
    is_own = (records.group == "b").to_numpy()
    share = np.where(is_own, 1 / is_own.sum(), 1 / (~is_own).sum())
    terms = np.hstack([terms_of(records[name], 2, share) for name in PREDICTORS])
    weight = share * Balance.fit(terms, is_own, share).tilt
    means = [np.average(terms[side], axis=0, weights=weight[side]) for side in (is_own, ~is_own)]
    np.testing.assert_allclose(*means, atol=1e-4)


def test_one_step_intervals_match_refitting_the_weights_in_each_resample():
    records, replicates = draw(NARROWER, 2000), 150
    resampler = Resampler(1, records.person)
    resamples = (records.loc[records.index.repeat(resampler.counts(n + 1))] for n in range(replicates))
    refitted = pd.concat([NARROWER.split(one, replicates=0).estimate for one in resamples], axis=1)
    parts = NARROWER.split(records, person="person", replicates=replicates)
    np.testing.assert_allclose((parts.upper - parts.lower) / 2 / 1.976, refitted.std(axis=1), rtol=0.08)


def test_weights_count_as_rows_and_neither_their_scale_nor_order_nor_threads_matter():
    records = draw(NARROWER).assign(copies=lambda frame: 1 + (frame.age > 0))
    settings = {"person": "person", "weight": "copies", "replicates": 300}
    weighted = NARROWER.split(records, **settings)
    shuffled = records.sample(frac=1, random_state=0).assign(copies=lambda frame: frame.copies * 7.3)
    np.testing.assert_allclose(NARROWER.split(shuffled, threads=2, **settings)[NUMBERS], weighted[NUMBERS], atol=1e-8)
    repeated = NARROWER.split(records.loc[records.index.repeat(records.copies)], replicates=0)
    np.testing.assert_allclose(repeated.estimate, weighted.estimate, atol=1e-7)


def test_groups_that_do_not_overlap_get_an_empty_cell_with_the_reason():
    records = draw(Groups())
    parts = Groups().split(records.assign(group=np.where(records.age > 0, "b", "a")), replicates=20)
    empty = parts.loc[["case_mix", "rest", "age_mix"]]
    assert empty[NUMBERS].isna().all(axis=None)
    assert set(empty.note) == {BARELY_OVERLAP}
    assert np.isfinite(parts.lower["gap"])


def test_thin_groups_and_missing_predictors_do_not_stop_the_run():
    assert set(Groups().split(draw(Groups(), 100)).note) == {FEW}
    records = draw(NARROWER)
    records.loc[::5, ["age", "lipids"]] = np.nan
    records["clinic"] = records.person.mod(200).astype(str).mask(records.person < 50)
    parts = NARROWER.split(records, predictors={"risk": [*PREDICTORS, "clinic"]}, replicates=20)
    assert parts.upper["case_mix"] < 0
    assert parts.note["age_as_model"] == "some ages are missing"


def test_the_gap_is_evaluates_under_the_default_censoring_weights():
    records = draw(NARROWER)
    leaves = np.random.default_rng(0).exponential(25 * np.exp(records.age))
    records = records.assign(time=np.minimum(records.time, leaves), status=records.status * (records.time <= leaves))
    split = NARROWER.split(records, censoring=None, replicates=100)
    contrasts = NARROWER.evaluate(records, censoring=None, replicates=100)["contrasts"]
    gap = contrasts.query("contrast == 'gap' and metric == 'uno_c'")[NUMBERS].iloc[0]
    np.testing.assert_allclose(split.loc["gap", NUMBERS].astype(float), gap, atol=1e-6)
    assert split.estimate["gap"] != NARROWER.split(records, replicates=0, censoring="marginal").estimate["gap"]
    assert split.lower["rest"] < 0 < split.upper["rest"]
