"""Each verdict and finding on data whose truth is known, and the estimators that they rest on."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates
from pytest import approx

from benchmarks import verdict_evidence as cases
from benchmarks.verdict_evidence import judged, verdict
from cohortrisk.evaluate.evaluation import evaluate

REFERENCE = Path(__file__).parents[1] / "reference"


@pytest.mark.parametrize("status", ["single", "competing"])
def test_calibration_at_the_horizon_agrees_with_r(status):
    records = pd.read_csv(REFERENCE / "evaluation.csv").assign(site=lambda rows: rows.index % 5)
    r = json.loads((REFERENCE / "at_horizon.json").read_text())[status]
    tables = evaluate(records, ["risk"], 6, status=status, sites="site", thresholds=[0.3], replicates=0)
    ours = tables["metrics"].query("subgroup == 'all'").set_index("metric").estimate
    assert ours[list(r)].to_dict() == approx(r, abs=1e-6)


@pytest.mark.parametrize("metric", ["expected_auc", "slope_within_sites"])
def test_one_step_replicates_spread_as_estimates_do(metric):
    def row(seed, replicates):
        random = np.random.default_rng(seed)
        records = cases.with_times(cases.people(random, 300, rate=0.3), random).assign(site=np.arange(1000) % 4)
        settings = {"metrics": [metric], "sites": "site", "replicates": replicates, "detail": False}
        return evaluate(records, ["risk"], 10, **settings)["metrics"].iloc[0]

    assert row(0, 400).se == approx(np.std([row(seed, 0).estimate for seed in range(60)]), rel=0.25)


def test_the_slope_at_the_horizon_is_one_where_effects_fade_and_coxs_is_not():
    random = np.random.default_rng(0)
    records = cases.with_times(cases.people(random, 12_000, rate=0.2), random, fading=0.8)
    values = estimates(
        evaluate(records, ["risk"], 10, metrics=["calibration_slope", "cox_slope"], replicates=0), "risk"
    )
    assert values.calibration_slope == approx(1, abs=0.03)
    assert values.cox_slope > 1.1


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (cases.true_model, "probably_fit"),
        (partial(cases.wrong_level, 0.87, 3000), "fit"),
        (partial(cases.wrong_level, 0.6, 400), "miscalibrated"),
        (partial(cases.bent, 0.14, 0.07), "harmful"),
        (partial(cases.bent, 0.14, 0.12), "uneven"),
        (cases.high_thresholds, "fit"),
        (cases.few_deaths, "uneven"),
    ],
)
def test_the_usual_verdict(case, expected):
    assert pd.Series([verdict(judged(case, seed)) for seed in range(5)]).mode()[0] == expected


@pytest.mark.parametrize(
    ("ratio", "expected"),
    [(0.7, "miscalibrated"), (0.76, "probably_miscalibrated"), (0.8, "cannot_tell"), (0.86, "probably_fit")],
)
def test_the_verdict_follows_where_the_interval_lies(ratio, expected):
    records, _ = cases.wrong_level(1, 500, np.random.default_rng(1))
    records["risk"] *= records.status.mean() / records.risk.mean() / ratio
    assert verdict(evaluate(records.clip(upper=1), ["risk"], time=None, detail=False)) == expected


def test_cannot_tell_names_the_measure_and_the_events_that_would_settle_it():
    results = judged(partial(cases.wrong_level, 1, 60), 2)
    row = results["findings"].iloc[0]
    assert (row.reason, row.unsure) == ("cannot_tell", "oe_ratio")
    level = results["metrics"].query("metric == 'oe_ratio'").iloc[0]
    times = max(
        (level.estimate - level.lower) / (level.estimate - 0.8),
        (level.upper - level.estimate) / (1.25 - level.estimate),
        key=abs,
    )
    assert row.events_needed == approx(level.events * times**2, rel=0.1)
    assert row.support < 0.75
    assert f"its level is unsure, and about {row.events_needed:,.0f} events would settle it" in row.text


def test_complete_records_can_withhold_a_pass():
    row = judged(cases.imputed_input, 0)["findings"].iloc[0]
    assert (row.reason, row.unsure) == ("cannot_tell", "complete_records")


def test_sites_that_differ_in_level_are_named_and_the_slope_is_not_blamed():
    results = judged(cases.hospitals, 0)
    faults = results["findings"].query("kind == 'miscalibration'").set_index("subgroup").reason
    assert verdict(results) == "uneven"
    assert (faults["site=0"], faults["site=11"]) == ("too_low", "too_high")
    assert "too_extreme" not in set(faults)
    assert "The fault is the level by site" in " ".join([*results.answers[0].sentences, *results.answers[0].further])


@pytest.mark.parametrize(("is_blurred", "reason"), [(False, "case_mix"), (True, "model")])
def test_a_gap_in_ranking_is_put_down_to_its_cause(is_blurred, reason):
    findings = judged(partial(cases.narrower_group, is_blurred), 0)["findings"]
    (gap,) = findings.query("kind == 'gap' and metric == 'uno_c'").itertuples()
    assert (gap.subgroup, gap.reason) == ("group=b", reason)


@pytest.mark.parametrize("events", [0, 3])
def test_few_events_where_many_were_expected_are_a_finding(events):
    random = np.random.default_rng(0)
    records = cases.with_outcome(cases.people(random, 500), random).assign(group=["few"] * 300 + ["most"] * 4700)
    records.loc[:299, "status"] = (np.arange(300) < events).astype(int)
    findings = evaluate(records, ["risk"], time=None, subgroups=["group"], replicates=400)["findings"]
    (row,) = findings.query("kind == 'miscalibration' and subgroup == 'group=few'").itertuples()
    # Poisson's exact upper limits for 0 and 3.
    assert (row.reason, row.status) == ("too_high", "ok")
    assert row.upper == approx({0: 3.689, 3: 8.767}[events] / records.risk[:300].sum(), rel=1e-3)
    assert findings.query("reason == 'thin_groups'").subgrouping.tolist() == ["group"]


def test_a_group_in_which_nearly_all_die_is_kept_and_one_that_is_lost_is_not():
    random = np.random.default_rng(0)
    others = cases.with_times(cases.people(random, 300), random).assign(stage="early")
    dying = pd.DataFrame({"risk": 0.98, "time": np.linspace(0.1, 6, 200), "status": 1, "stage": "late"})
    for lost, kept in [(dying.index % 10 == 0, 3200), (dying.index > 100, 3000)]:
        records = pd.concat([others, dying.assign(status=~lost * 1)])
        records.iloc[-1, records.columns.get_loc("status")] = 0
        metrics = evaluate(records, ["risk"], 10, subgroups=["stage"], replicates=0)["metrics"]
        assert metrics.n.iloc[0] == kept


def test_sites_with_under_one_event_each_get_no_prediction_interval():
    pooled = judged(partial(cases.equal_sites, 150, 100, 0.02), 0)["pooled"].set_index("metric")
    assert pooled.estimate["oe_ratio"] == approx(1, abs=0.25)
    assert pooled[["prediction_lower", "prediction_upper"]].isna().all(axis=None)


def test_the_detectable_gap_is_for_the_test_that_findings_must_pass():
    def detectable(main_model):
        gaps = judged(partial(cases.lower_level, 1, main_model), 0)["detectable_gaps"]
        return gaps.query("metric == 'oe_ratio'").set_index("model").detectable

    se = (
        judged(partial(cases.lower_level, 1, None), 0)["contrasts"]
        .query("contrast == 'gap' and metric == 'oe_ratio'")
        .se
    )
    assert (
        2.8 * se.iloc[0] < detectable("risk")["risk"] < detectable(None)["risk"] < detectable("risk")["other0"] * 1.05
    )


def test_the_stroke_trial_is_uneven_by_country_and_drifts_if_its_last_risks_are_halved(shared):
    trial = pd.read_csv(shared / "data/references/stroke_trial.csv.gz").query("OCCODE in [1, 2, 3, 4]")
    quarter = pd.PeriodIndex(trial.MONTH, freq="Q").strftime("%Y-Q%q")
    records = trial.assign(risk=trial.EXPD6, status=(trial.OCCODE == 1) * 1, quarter=quarter)
    settings = {"time": None, "detail": False, "replicates": 400, "metrics": cases.METRICS}
    by_country = evaluate(records, ["risk"], sites="COUNTRY", **settings)
    levels = by_country["findings"].query("kind == 'miscalibration' and metric == 'oe_ratio'").set_index("subgroup")
    assert verdict(by_country) == "uneven"
    assert levels.estimate[["COUNTRY=SWED", "COUNTRY=CZEC"]].tolist() == approx([0.57, 1.42], abs=0.01)
    halved = records.assign(risk=records.risk / (1 + (quarter == quarter.max())))
    assert verdict(evaluate(halved, ["risk"], periods="quarter", **settings)) == "drifted"
    assert verdict(evaluate(records, ["risk"], periods="quarter", **settings)) == "fit"
