"""Faults put into the last quarter of the International Stroke Trial reach the first screen."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml
from publish_helpers import Run, patients, row
from workflow_helpers import COX, PROGRAMS, clinic_mapping, clinic_patients, cohortrisk, write_study

LAST = "1996-Q2"


def halved(trial, is_last):
    return trial.assign(EXPD6=trial.EXPD6.mask(is_last, trial.EXPD6 / 2))


FAULTS = {
    "none": lambda trial, is_last: trial,
    "unscored": lambda trial, is_last: trial.assign(EXPD6=trial.EXPD6.mask(is_last)),
    "not_in": lambda trial, is_last: halved(trial, is_last).assign(OCCODE=trial.OCCODE.mask(is_last)),
    "points": lambda trial, is_last: halved(trial, is_last).eval("EXPD6 = 100 * EXPD6"),
}


def write_trial(folder, shared, fault):
    trial = pd.read_csv(shared / "data/references/stroke_trial.csv.gz")
    FAULTS[fault](trial, trial.MONTH >= "1996-04").assign(day=trial.MONTH + "-15").to_csv(
        folder / "trial.csv", index=False
    )
    variables = {"sex": {"from": "SEX", "map": {"F": "female", "M": "male"}}, "given": "EXPD6"}
    outcome = {"status": {"from": "OCCODE", "missing": [0, 9]}, "event": [1], "censored": [2, 3, 4]}
    mapping = {"file": "trial.csv", "variables": variables | {"day": {"from": "day", "type": "date"}}}
    scale, threshold = ("score", 30) if fault == "points" else ("fraction", 0.3)
    study = {
        "cohorts": {"trial": mapping | {"outcomes": {"death": outcome}}},
        "outcome": "death",
        "horizon": "6 months",
    }
    study |= {"models": {"given": {"kind": "column", "column": "given", "scale": scale}}, "thresholds": [threshold]}
    (folder / "trial.yaml").write_text(yaml.safe_dump(study | {"subgroups": [["sex"]], "monitor": {"date": "day"}}))


@pytest.mark.ci
@pytest.mark.parametrize(
    ("fault", "shifts", "words"),
    [
        ("none", [], "No shift is shown"),
        ("unscored", ["share_unscored"], "left unscored rose to 100%, from 0% in 1995-Q2 to 1996-Q1"),
        ("not_in", ["mean_score", "share_flagged"], "The outcomes of 1996-Q2 are still coming in"),
        ("points", ["mean_score", "share_flagged"], "flags at 30 fell to 6%, from 26%"),
    ],
)
def test_each_fault_is_on_the_first_screen_and_in_the_exit_status(shared, tmp_path, fault, shifts, words):
    write_trial(tmp_path, shared, fault)
    command = [PROGRAMS / "cohortrisk", "run", "trial.yaml", "--fail-on", "drift"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == (3 if shifts else 0), finished.stdout + finished.stderr
    findings, metrics = (
        pd.read_csv(tmp_path / f"results/trial/{name}.tsv", sep="\t") for name in ("findings", "metrics")
    )
    found = findings.query("kind == 'shift'")
    assert (sorted(found.reason), set(found.period)) == (shifts, {LAST} if shifts else set())
    assert words in " ".join(finished.stdout.split())
    page = (tmp_path / "results/trial/report.html").read_text()
    assert page.index(words) < page.index("Scorecard</")
    if fault == "not_in":
        last = metrics[metrics.subgroup == f"period={LAST}"].set_index("metric")
        assert (last.n["expected"], last.estimate["expected"]) == (940, pytest.approx(0.1075, abs=0.005))
        assert "drift" not in set(findings.kind)


def dated(size=6000):
    """Eight quarters of a yes or no within 90 days, with true risks."""
    people = patients(size)
    people["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(size) * 730 // size, "D")
    return people, people["day"] >= "2021-10-01"


def monitored(folder, people, monitor=None, **changes):
    variables = {name: name for name in ("race", "age", "smoker", "risk_a")} | {"day": {"from": "day", "type": "date"}}
    mapping = {"variables": variables, "outcomes": {"stroke": {"status": "status"}}}
    study = {"models": {"a": {"kind": "column", "column": "risk_a"}}, "horizon": "90 days", "bootstrap": 200}
    return Run(folder, people, mapping, monitor={"date": "day"} | (monitor or {}), **study | changes)


@pytest.mark.parametrize("blank", [0, np.nan], ids=["read as no", "left blank"])
def test_events_that_are_not_in_yet_are_no_fall_in_the_level(tmp_path, blank):
    people, is_last = dated()
    is_late = is_last & (people.status == 1) & (people.index % 3 > 0)
    run = monitored(tmp_path, people.assign(status=people.status.mask(is_late, blank)))
    findings, earlier = run["findings"], people[~is_last]
    assert not {"drift", "shift"} & set(findings.kind)
    assert row(findings, reason="awaited").period == "2021-Q4"
    level = row(run.true["metrics"], subgroup="all", metric="oe_ratio")
    assert (level.n, level.estimate) == (len(earlier), pytest.approx(earlier.status.mean() / earlier.risk_a.mean()))
    waiting = row(run.true["metrics"], subgroup="period=2021-Q4", metric="expected")
    assert (waiting.n, waiting.estimate) == (is_last.sum(), pytest.approx(people.risk_a[is_last].mean()))
    assert np.isnan(row(run["metrics"], subgroup="period=2021-Q4", metric="flagged").events)


@pytest.mark.parametrize(
    ("until", "awaited", "has_drift"), [("2022-06-01", [], True), ("2021-12-01", ["2021-Q3 to 2021-Q4"], False)]
)
def test_a_stated_last_day_of_outcomes_decides_which_periods_wait(tmp_path, until, awaited, has_drift):
    people, is_last = dated()
    run = monitored(
        tmp_path,
        people.assign(status=people.status.mask(is_last & (people.index % 2 > 0), 0)),
        {"outcomes_until": until},
    )
    assert run["findings"].query("reason == 'awaited'").period.tolist() == awaited
    assert ("drift" in set(run["findings"].kind)) == has_drift


def test_an_input_that_goes_missing_is_a_shift_and_no_awaited_outcome_reaches_a_fit(tmp_path):
    people, is_last = dated()
    people = people.assign(
        smoker=people.smoker.mask(is_last), status=people.status.mask(is_last & (people.index % 2 > 0))
    )
    settings = {
        "models": {"a": {"kind": "logistic", "predictors": ["age", "smoker"]}},
        "design": {"kind": "cross_validation", "folds": 2},
    }
    run = monitored(tmp_path, people, **settings)
    shift = row(run["findings"], kind="shift", reason="share_missing")
    assert (shift.variable, shift.subgroup_estimate, shift.versus_estimate) == ("smoker", 1, 0)
    assert shift.text.startswith("In 2021-Q4, the share missing current smoker rose to 100%")
    assert run.true["fit_size"].n.item() == (~is_last).sum()
    assert row(run.true["metrics"], subgroup="period=2021-Q4", metric="expected").n == is_last.sum()


def test_a_study_without_an_outcome_is_watched_too_and_a_few_people_stay_hidden(tmp_path):
    people, is_last = dated()
    is_unscored = (is_last & (people.index % 4 == 0)) | people.index.isin([3000, 3500, 4000])
    run = monitored(tmp_path, people.assign(risk_a=people.risk_a.mask(is_unscored)), outcome=None)
    shift = row(run["findings"], kind="shift")
    assert (shift.reason, shift.subgroup_estimate, shift.versus_estimate) == ("share_unscored", 0.25, 0)
    assert row(run.true["findings"], kind="shift").versus_estimate > 0
    assert shift.n % 5 == shift.versus_n % 5 == 0


def test_check_finds_too_few_held_out_periods_and_an_alarm_needs_a_monitor(tmp_path):
    rows = clinic_patients(600).assign(day=["2019-02-01", "2019-05-01", "2019-08-01"] * 200)
    mapping = clinic_mapping()
    mapping["variables"]["day"] = {"from": "day", "type": "date"}
    parts = {
        "early": {"cohort": "clinic", "where": "month(day) < 7"},
        "late": {"cohort": "clinic", "where": "month(day) >= 7"},
    }
    settings = {"cohorts": {"clinic": mapping}, "populations": parts, "models": {"cox": COX}}
    design = {"kind": "external", "train": ["early"], "test": ["late"]}
    study = write_study(tmp_path, patients=rows, monitor={"date": "day"}, design=design, **settings)
    assert "spans 1 quarter among those who are held out" in cohortrisk("check", study, cwd=tmp_path, fails=True)
    unwatched = write_study(tmp_path, "unwatched")
    assert "needs the key `monitor`" in cohortrisk("run", unwatched, "--fail-on=drift", cwd=tmp_path, fails=True)
