"""Findings, follow-up and repairs under censoring, through the workflow's own jobs."""

import numpy as np
import pytest
from publish_helpers import Run, patients, row, rows


def with_short_site(size):
    people = patients(4000, censored=0.1)
    people.loc[: size - 1, ["site", "time", "status"]] = "brief", 2.0, 0
    return people


def test_a_short_site_is_named_with_rounded_counts(tmp_path):
    run = Run(tmp_path, with_short_site(503), subgroups=[["site"]], labels={"site=brief": "New clinic"})
    caution = row(run["findings"], reason="unassessed")
    assert (caution.subgroup, caution.n) == ("site=brief", 505)
    assert "New clinic" in caution.text and "505 records (13%)" in caution.text
    assert row(run.true["metrics"], subgroup="all", model="a", metric="oe_ratio").n == 3497
    follow_up = row(run["follow_up"], subgroup="site=brief")
    assert (follow_up.median, follow_up.lost, follow_up.is_assessed) == (2, 1, 0)
    assert row(run["follow_up"], subgroup="site=east").lost == pytest.approx(0.1, abs=0.021)


def test_a_short_site_of_few_people_is_not_named(tmp_path):
    run = Run(tmp_path, with_short_site(9), subgroups=[["site"]])
    caution = row(run["findings"], reason="unassessed")
    assert np.isnan([caution.n, caution.estimate]).all()
    assert "brief" not in run.text()
    assert set(rows(run["metrics"], subgroup="all").n) == {3990}


def test_findings_hold_only_the_numbers_of_the_shared_tables(tmp_path):
    people = patients(6000)
    people["risk_b"] = people.risk_a.where(people.race == "white", people.risk_a / 2)
    run = Run(tmp_path, people, bootstrap=200, notes=["Made up."])
    gap = row(run["findings"], kind="gap", metric="oe_ratio", model="b")
    assert (gap.model, gap.subgroup, gap.versus_subgroup) == ("b", "race=black", "race=white")
    assert gap.subgroup_estimate == row(run["metrics"], model="b", subgroup="race=black", metric="oe_ratio").estimate
    black = people[people.race == "black"]
    assert gap.subgroup_estimate == pytest.approx(black.status.mean() / black.risk_b.mean(), abs=1e-4)
    assert "“Black”" in gap.text
    assert rows(run["findings"], reason="note").text.tolist() == ["Made up."]


def test_a_repair_sets_the_level_that_drop_out_hides(tmp_path):
    people, random = patients(20_000), np.random.default_rng(0)
    leaves = random.exponential(np.where(people.risk_a < 0.15, 5, 80))
    people = people.assign(time=np.minimum(people.time, leaves), status=people.status * (people.time <= leaves))
    half = {"kind": "column", "column": "risk_b"}
    models = {"b": half, "mended": {"kind": "recalibrated", "model": "b", "fit_on": "scored"}}
    truth, people["risk_b"] = people.risk_a.mean(), people.risk_a / 2
    sound, plain = (
        Run(tmp_path / str(n), people, models=models, censoring=one) for n, one in enumerate([{}, "marginal"])
    )
    level = [row(run["metrics"], subgroup="all", model="mended", metric="expected").estimate for run in (sound, plain)]
    assert level[0] == pytest.approx(truth, rel=0.03)
    assert level[1] > 1.1 * truth
    assert row(sound["findings"], reason="circular").model == "mended"


def test_a_model_recalibrated_on_the_scored_people_is_not_called_fit(tmp_path):
    people = patients(6000).assign(risk_a=lambda rows: rows.risk_a / 2)
    models = {"a": {"kind": "column", "column": "risk_a"}}
    models["own"] = {"kind": "recalibrated", "model": "a", "fit_on": "scored"}
    verdicts = Run(tmp_path, people, models=models, bootstrap=200)["findings"].query("kind == 'verdict'")
    reasons = verdicts.set_index(["model", "metric"]).reason
    assert (reasons["a", ""], reasons["own", ""]) == ("miscalibrated", "circular")
    assert (reasons["own", "oe_ratio"], reasons["own", "uno_c"]) == ("unclear", "good")


def test_a_model_that_is_fit_overall_gets_a_caution_where_a_cohort_is_off(tmp_path):
    people = patients(12_000).assign(cohort=["south", *["north"] * 7] * 1500)
    people.loc[people.cohort == "south", "risk_a"] /= 2
    findings = Run(tmp_path, people, models={"a": {"kind": "column", "column": "risk_a"}}, bootstrap=200)["findings"]
    assert row(findings, kind="verdict", metric="").reason == "fit"
    caution = row(findings, population="south", reason="population")
    assert caution.estimate == pytest.approx(2, abs=0.25)
    assert caution.text.startswith("A is calibrated overall, but not in South (O/E")
