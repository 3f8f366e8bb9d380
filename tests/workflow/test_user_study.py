"""A user's own study, from the command to the numbers."""

import json
import os
import resource
import shutil
import signal
import stat
import subprocess
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from workflow_helpers import (
    COX,
    REPOSITORY,
    VENDOR,
    clinic_mapping,
    clinic_patients,
    cohortrisk,
    one_row,
    read_metrics,
    run_to_metrics,
    snakemake,
    snakemake_command,
    write_study,
)

from cohortrisk.config.shipped import CONFIG
from cohortrisk.simulate.write import write_standin

EXTERNAL = {
    "cohorts": {"first": clinic_mapping(), "second": clinic_mapping("second.csv")},
    "design": {"kind": "external", "train": ["first"], "test": ["second"]},
    "models": {
        "vendor": VENDOR,
        "repaired": {"kind": "recalibrated", "model": "vendor", "by": ["race"]},
        "cox": COX,
        "coxnet": COX | {"kind": "coxnet"},
        "forest": COX | {"kind": "forest", "trees": [10, 20]},
        "boosted": {"kind": "boosted", "model": "vendor", "predictors": ["age"]},
    },
}


def results_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in (folder / "results").rglob("*") if path.is_file()}


def aalen_johansen(time, status, horizon):
    risk, event_free = 0, 1
    for moment in np.unique(time[time <= horizon]):
        at_risk, ended = (time >= moment).sum(), status[time == moment]
        risk += event_free * (ended == 1).sum() / at_risk
        event_free *= 1 - (ended > 0).sum() / at_risk
    return risk


def write_external(folder, first, second):
    folder.mkdir()
    second.to_csv(folder / "second.csv", index=False)
    return write_study(folder, patients=first, **EXTERNAL)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A whole run, in a folder and with a file name that a shell would trip on."""
    folder = tmp_path_factory.mktemp("run") / "Ann's $HOME {data}"
    study = write_study(folder, "my clinic's study")
    return folder, study, cohortrisk("run", study.name, cwd=folder)


@pytest.fixture(scope="module")
def external(tmp_path_factory):
    folder = tmp_path_factory.mktemp("external") / "run"
    run_to_metrics(write_external(folder, clinic_patients(), clinic_patients(seed=1)))
    return folder


def test_the_numbers_are_those_worked_out_from_the_file(finished):
    folder, study, printed = finished
    metrics = read_metrics(folder, study.stem)
    black = clinic_patients().query("Race == 'Black'")
    years, status = black["fu_days"].to_numpy() / 365.25, black["outcome"].to_numpy()
    observed = aalen_johansen(years, status, 10)
    row = one_row(metrics, population="clinic", subgroup="race=black", metric="oe_ratio")
    assert row.estimate == pytest.approx(observed / black["Score"].mean(), abs=1e-6)
    assert row.lower < 1 < row.upper
    assert (row.n, row.events) == (740, 155)
    assert (len(black), ((years <= 10) & (status == 1)).sum()) == (742, 156)
    assert f"{row.estimate:.2f} ({row.lower:.2f}-{row.upper:.2f})" in printed
    assert str(folder / "results" / study.stem / "report.html") in printed
    assert len(printed.splitlines()) < 30


def test_a_second_run_has_nothing_to_do(finished):
    folder, study, _ = finished
    assert "Nothing to be done" in snakemake(folder, study.name)
    assert "Nothing to be done" in cohortrisk("run", study.name, cwd=folder)


def test_people_stay_in_the_private_folder(finished):
    folder, study, _ = finished
    predictions = pd.read_parquet(folder / "work" / study.stem / "predictions.parquet")
    assert predictions[["id", "risk"]].to_numpy().tolist() == clinic_patients()[["MRN", "Score"]].to_numpy().tolist()
    assert stat.S_IMODE((folder / "work").stat().st_mode) == 0o700
    for path, content in results_of(folder).items():
        assert b"P0000" not in content, path
        assert os.fsencode(folder.parent) not in content, path


def test_another_file_of_the_same_name_cannot_overwrite_the_results(finished):
    folder, study, _ = finished
    before = results_of(folder)
    other = write_study(folder / "colleague", study.stem)
    assert "results of another study file" in cohortrisk("run", other, cwd=folder, fails=True)
    assert results_of(folder) == before


def test_a_full_disk_loses_no_earlier_result_and_the_next_run_recovers(tmp_path):
    study = write_study(tmp_path)
    snakemake(tmp_path, study)
    before = results_of(tmp_path)
    # Every earlier file fits, but not the larger tables and report that more subgroups make.
    room = max(map(len, before.values()))
    write_study(tmp_path, subgroups=[["race"], ["sex"], ["race", "sex"]])
    printed = snakemake(
        tmp_path, study, fails=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert "File too large" in printed
    assert results_of(tmp_path) == before
    assert "sex=female" in set(run_to_metrics(study)["subgroup"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Score": lambda rows: rows["Score"] * 100}, "patients.csv, column 'Score'"),
        ({"outcome": lambda rows: rows["outcome"].replace(2, 3)}, "patients.csv, column 'outcome'"),
    ],
)
def test_bad_data_stops_the_run_before_any_estimate_and_says_why(tmp_path, change, message):
    settings = {"design": {"kind": "split"}, "models": {"cox": COX, "vendor": VENDOR}}
    study = write_study(tmp_path, patients=clinic_patients().assign(**change), **settings)
    assert message in snakemake(tmp_path, study, fails=True)
    assert not list(tmp_path.glob("work/clinic/evaluation/*"))
    assert not results_of(tmp_path)


def test_a_mistake_in_the_study_stops_the_run_before_any_job(tmp_path):
    assert "Did you mean 'race'?" in snakemake(tmp_path, write_study(tmp_path, subgroups=[["rase"]]), fails=True)
    assert not (tmp_path / "work").exists()


def test_a_fit_recovers_the_true_model_and_only_equations_are_scored_in_training(external):
    metrics = read_metrics(external, "clinic")
    scored_in = metrics.groupby("population")["model"].agg(set)
    assert (scored_in["first"], scored_in["second"]) == ({"vendor"}, set(EXTERNAL["models"]))
    truth, refit = (one_row(metrics, population="second", model=name, metric="uno_c") for name in ("vendor", "cox"))
    assert refit.estimate == pytest.approx(truth.estimate, abs=0.01)
    for model in EXTERNAL["models"]:
        assert one_row(metrics, population="second", model=model, metric="oe_ratio").estimate == pytest.approx(
            1, abs=0.15
        )


def test_scrambling_the_held_out_outcomes_changes_no_fit_or_prediction(external, tmp_path):
    second = clinic_patients(seed=1)
    second[["fu_days", "outcome"]] = second[["fu_days", "outcome"]].sample(frac=1, random_state=1).to_numpy()
    study = write_external(tmp_path / "run", clinic_patients(), second)
    snakemake(study.parent, study, "work/clinic/predictions.parquet")
    for file in ["predictions.parquet", *(f"fits/{model}/main/saved.json" for model in list(EXTERNAL["models"])[1:])]:
        assert (study.parent / "work/clinic" / file).read_bytes() == (external / "work/clinic" / file).read_bytes()


def test_one_core_and_shuffled_rows_give_the_same_results_even_after_a_kill(external, tmp_path):
    first, second = (clinic_patients(seed=seed).sample(frac=1, random_state=2) for seed in (0, 1))
    study = write_external(tmp_path / "run", first, second)
    command = snakemake_command(study.parent, study, "results/clinic/metrics.tsv", cores=1)
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as running:
        while running.poll() is None and not (study.parent / "work/clinic/logs/fit/forest/main.log").exists():
            time.sleep(0.02)
        os.killpg(running.pid, signal.SIGKILL)
    assert not results_of(study.parent)

    snakemake(study.parent, study, "--unlock")
    run_to_metrics(study, cores=1)
    for table in ("metrics.tsv", "contrasts.tsv"):
        assert (study.parent / "results/clinic" / table).read_text() == (
            external / "results/clinic" / table
        ).read_text()


def test_another_site_gets_the_same_risks_from_a_saved_model(external, tmp_path):
    (saved,) = (external / "results/clinic/models").glob("cox.*")
    study = write_study(
        tmp_path, patients=clinic_patients(seed=1), models={"cox": {"kind": "equation", "equation": str(saved)}}
    )
    snakemake(tmp_path, study, "work/clinic/predictions.parquet")
    here, there = (pd.read_parquet(folder / "work/clinic/predictions.parquet") for folder in (tmp_path, external))
    np.testing.assert_allclose(here["risk"], there.query("model == 'cox'")["risk"], rtol=1e-12)


def test_a_yes_or_no_outcome_at_30_days_with_a_score(tmp_path):
    patients = clinic_patients().assign(
        Readmitted=lambda rows: np.where(rows["outcome"] == 1, "Yes", "No"),
        Score=lambda rows: (rows["Score"] * 40).round(),
    )
    settings = {
        "cohorts": {"clinic": clinic_mapping(outcomes={"readmission": {"status": "Readmitted"}})},
        "outcome": "readmission",
        "horizon": "30 days",
        "models": {"vendor": VENDOR | {"scale": "score"}},
        "thresholds": [10],
    }
    metrics = run_to_metrics(write_study(tmp_path, patients=patients, **settings))
    cases, controls = (patients.query(f"Readmitted == '{answer}'")["Score"].to_numpy() for answer in ("Yes", "No"))
    auc = (np.sign(cases[:, None] - controls).mean() + 1) / 2
    assert one_row(metrics, metric="auc").estimate == pytest.approx(auc, abs=1e-6)
    assert one_row(metrics, metric="fnr").estimate == pytest.approx((cases < 10).mean(), abs=1e-6)
    assert metrics.query("metric in ('brier', 'oe_ratio')")["estimate"].isna().all()
    assert not json.loads((tmp_path / "results/clinic/provenance.json").read_text())["simulated"]


def test_a_study_file_stored_with_the_first_release_still_runs(tmp_path):
    write_standin(CONFIG / "standins" / "example.yaml", tmp_path)
    printed = snakemake(tmp_path, shutil.copy(REPOSITORY / "tests/stored/study.yaml", tmp_path))
    metrics = read_metrics(tmp_path, "study")
    women = pd.read_csv(tmp_path / "patients.csv").query("Race == 'White' and Gender == 'F'")
    expected = one_row(metrics, subgroup="race=white,sex=female", model="vendor", metric="expected")
    assert expected.estimate == pytest.approx(np.average(women["Score"], weights=women["sampling_weight"]), abs=1e-6)
    # It maps too few variables for the guideline's equation.
    assert metrics.query("model == 'guideline'")["estimate"].isna().all()
    for text in (printed, (tmp_path / "results/study/report.html").read_text()):
        assert "scores nobody, because no mapping gives hdl, sbp" in text


def test_an_interrupted_run_says_so(tmp_path):
    study = write_study(tmp_path, bootstrap=20_000)
    default_signal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"start_new_session": True, "stderr": subprocess.PIPE, "text": True, "preexec_fn": default_signal}
    with subprocess.Popen(snakemake_command(tmp_path, study), **options) as running:
        while running.poll() is None and not (tmp_path / "work/clinic/logs/evaluate.log").exists():
            time.sleep(0.01)
        time.sleep(0.5)
        os.killpg(running.pid, signal.SIGINT)
        assert "The run was interrupted" in running.communicate()[1]
    assert not results_of(tmp_path)
