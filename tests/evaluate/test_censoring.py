"""Censoring that depends on risk and group: against step-by-step twins, and against the uncensored truth."""

import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, simulate
from pytest import approx

from benchmarks.dropout_evidence import CASES, HARMLESS, HORIZON
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.metrics.followup import Block, Followup
from cohortrisk.metrics.measures import accuracy, decisions, level, ranking
from cohortrisk.metrics.observed import observed_risk, reverse_kaplan_meier
from cohortrisk.metrics.resampling import Resampler
from cohortrisk.metrics.scored import Scored
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT

YOUNG = CASES["Young people leave sooner"]


def weights_step_by_step(time, state, weight, strata):
    found = np.zeros(time.size)
    for row in np.flatnonzero(state != CENSORED):
        own, staying = strata == strata[row], 1.0
        for moment in np.unique(time[own & (state == CENSORED) & (time < time[row])]):
            lost = weight[own & (state == CENSORED) & (time == moment)].sum()
            staying *= 1 - lost / (lost + weight[own & (time > moment)].sum())
        found[row] = weight[row] / staying
    return found


@pytest.mark.parametrize("seed", range(4))
def test_every_replicate_equals_its_twin_with_weights_estimated_afresh(seed):
    random, rows = np.random.default_rng(seed), simulate(240, seed, rate=0.04, competing=0.02 * (seed % 2), step=1)
    plain, order = Followup.sort(rows.time, rows.status, 10, random.uniform(1, 3, 240))
    time, state, strata = plain.time, plain.state, random.integers(3, size=240, dtype=np.int32)
    followup, risk = Followup(time, state, plain.weight, 10, strata), rows.true.round(2).to_numpy()[order]
    counts = np.column_stack([np.ones(240), random.poisson(1, (240, 2))]).astype(np.uint8)
    block, scored = Block(followup, counts), Scored(followup, risk, np.array([0.3]))
    ours = {
        name: np.ravel(values)
        for module in (accuracy, decisions, level, ranking)
        for name, values in module.prepare(scored)(block).items()
    }

    is_event, is_flagged = state == EVENT, risk >= 0.3
    is_right = np.sign(risk[:, None] - risk) / 2 + 0.5
    outlasts = (time > time[:, None]) | ~is_event
    for column in range(3):
        own = followup.weight * counts[:, column]
        weight = weights_step_by_step(time, state, own, strata)
        pairs = np.outer(weight * is_event, weight)
        ppv = np.average(is_event[is_flagged], weights=weight[is_flagged])
        twin = {
            "observed": sum(
                own[strata == one].sum()
                * observed_risk(
                    time[strata == one], np.where(state > COMPETING, 0, state)[strata == one], 10, own[strata == one]
                )
                for one in range(3)
            )
            / own.sum(),
            "expected": np.average(risk, weights=own),
            "brier": np.average((is_event - risk) ** 2, weights=weight),
            "auc": np.average(is_right, weights=pairs * ~is_event),
            "uno_c": np.average(is_right, weights=pairs * outlasts),
            "ppv": ppv,
            "net_benefit": np.average(is_flagged, weights=own) * (ppv - (1 - ppv) * 0.3 / 0.7),
        }
        assert {name: ours[name][column] for name in twin} == approx(twin, abs=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_the_uncensored_values_are_recovered(name):
    case = CASES[name]
    records = case.draw(60_000, np.random.default_rng(11))
    truth, ours = case.truth(records), case.overall(records, replicates=0).estimate
    assert (ours.oe_ratio, ours.brier / truth.brier) == approx((truth.oe_ratio, 1), abs=0.03)
    assert (ours.auc, ours.uno_c) == approx((truth.auc, truth.uno_c), abs=0.01)


def test_curves_and_groups_use_the_same_weights():
    records = YOUNG.draw(20_000, np.random.default_rng(0))
    tables = evaluate(records, ["true"], HORIZON, replicates=0, categories=[0.1])
    observed, groups = estimates(tables).observed, tables["calibration_groups"].query("grouping == 'decile'")
    assert tables["incidence"].observed.iloc[-1] == approx(observed)
    assert np.average(groups.observed, weights=groups.n) == approx(observed, rel=0.02)
    assert estimates(tables).expected == approx(records.true.mean())
    assert observed_risk(records.time, records.status, HORIZON) > 1.07 * observed


def test_censoring_that_shows_no_dependence_gets_the_usual_weights():
    records = HARMLESS.draw(5000, np.random.default_rng(0))
    ours, usual = (HARMLESS.overall(records, censoring=one, replicates=50) for one in (None, "marginal"))
    pd.testing.assert_frame_equal(ours.drop("calibration_slope"), usual.drop("calibration_slope"), check_exact=True)


def test_a_variable_that_no_model_reads_can_be_given():
    records = CASES["High risks leave, whatever their age"].draw(40_000, np.random.default_rng(0))
    records = records.assign(blind=0.1)[["time", "status", "x", "blind", "whole_time"]]
    without, given = (
        estimates(evaluate(records, ["blind"], 10, censoring=one, replicates=0), "blind") for one in (None, ["x"])
    )
    truth = (records.whole_time <= 10).mean()
    assert without.observed < 0.96 * truth
    assert given.observed == approx(truth, rel=0.03)


def test_neither_row_order_nor_threads_change_the_weighted_results():
    records = YOUNG.draw(3000, np.random.default_rng(0)).round({"true": 2, "time": 0})
    settings = {"subgroups": ["group"], "thresholds": [0.1], "metrics": METRICS, "replicates": 70}
    first = evaluate(records, ["true"], HORIZON, **settings)
    second = evaluate(records.sample(frac=1, random_state=1), ["true"], HORIZON, threads=2, **settings)
    assert estimates(first).observed != approx(observed_risk(records.time, records.status, HORIZON), rel=0.02)
    for name, table in first.items():
        pd.testing.assert_frame_equal(table, second[name], check_exact=True, obj=name)


def with_short_group(levels):
    records = simulate(6000, censoring=60)
    is_short = records.true > records.true.median()
    end = np.where(is_short, np.random.default_rng(0).uniform(1, 3, 6000), np.inf)
    return records.assign(
        time=np.minimum(records.time, end),
        status=records.status * (records.time <= end),
        site=np.where(is_short, *levels),
    )


def test_a_group_that_censoring_ends_early_is_left_out_and_named():
    records = with_short_group(["short", "long"])
    tables = evaluate(records, ["true"], 10, subgroups=["site"], replicates=50)
    assert estimates(tables).to_dict() == estimates(tables, subgroup="site=long").to_dict()
    assert set(estimates(tables, subgroup="site=short", column="status")) == {"not_estimable"}
    (caution,) = tables["findings"].query("kind == 'caution'").itertuples()
    assert (caution.reason, caution.subgroup, caution.n, caution.estimate) == ("unassessed", "site=short", 3000, 0.5)


def test_populations_stand_for_cohorts_in_a_notebook():
    records = with_short_group(["short", "long"])
    populations = {"short": records.site == "short", "all": records.site != ""}
    metrics = evaluate(records, ["true"], 10, populations=populations, replicates=0)["metrics"]
    assert set(metrics.n[metrics.population == "all"]) == {3000}


def test_recent_years_and_a_group_of_only_events_stay_in():
    records = with_short_group([2021, 2011])
    records["fate"] = np.where((records.status == 1) & (records.time < 5), "died", "other")
    tables = evaluate(records, ["true"], 10, subgroups=["fate"], periods="site", replicates=0)
    assert set(estimates(tables, column="n")) == {6000}
    # Without that role, they only look like years.
    assert set(estimates(evaluate(records, ["true"], 10, subgroups=["site"], replicates=0), column="n")) == {3000}


@pytest.mark.parametrize(("at_horizon", "status"), [(1, "not_estimable"), (12, "unreliable"), (40, "ok")])
def test_few_at_the_horizon_support_no_claim(at_horizon, status):
    records = simulate(2000, censoring=9.5)
    records.loc[records.index[records.status == 0][:at_horizon], "time"] = 11
    tables = evaluate(records, ["true"], 10, replicates=50)
    assert estimates(tables, column="status").auc == status
    cautions = tables["findings"].query("reason == 'short_follow_up'")
    assert len(cautions) == (status != "ok")
    for shorter in cautions.estimate:
        assert 9 <= shorter <= 9.5
        assert estimates(evaluate(records, ["true"], shorter, replicates=0), column="status").auc == "ok"


def test_one_heavy_weight_makes_no_finding_and_is_named():
    records = simulate(3000)
    records["weight"] = np.where(records.index == records.true[records.status == 1].idxmin(), 1e6, 2)
    records.loc[records.weight > 2, "time"] = 1
    findings = evaluate(records, ["true"], 10, weight="weight", subgroups=["sex"], replicates=200)["findings"]
    assert findings.query("kind != 'verdict'").reason.tolist() == ["heavy_weights", "thin_groups"]
    assert findings.reason[0] == "cannot_tell"


def test_reverse_kaplan_meier_by_hand():
    # Censorings at 2 (1 of 4 left), 4 (1 of 2, after the event at 4) and 6.
    median, lost = reverse_kaplan_meier([1, 2, 4, 4, 6], [1, 0, 1, 0, 0], [2, 3, 5, 7])
    assert (median, lost.tolist()) == (4, approx([0, 1 / 4, 1 - 3 / 8, 1]))


@pytest.mark.parametrize("method", ["out_of_bag", "harrell"])
def test_risks_that_remember_the_outcomes_form_no_strata(method):
    records = HARMLESS.draw(4000, np.random.default_rng(0))
    remembered = np.where((records.status == 1) & (records.time <= HORIZON), 0.6, 0.1 / (1 + records.time))
    resampler = Resampler(1, records.person)
    refits = [(n, {"tree": np.where(resampler.counts(n), remembered, records.true)}) for n in range(1, 21)]
    settings = {"person": "person", "refits": refits, "optimism": method, "metrics": ["observed"], "replicates": 0}
    tables = evaluate(records.assign(tree=remembered), ["true", "tree"], HORIZON, **settings)
    assert estimates(tables).observed == approx(observed_risk(records.time, records.status, HORIZON))
