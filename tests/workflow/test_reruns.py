"""After each kind of change, exactly the jobs that it affects are planned."""

import os
import shutil
from pathlib import Path

import pytest
from workflow_helpers import (
    COX,
    REPOSITORY,
    VENDOR,
    clinic_mapping,
    clinic_patients,
    planned_jobs,
    run_to_metrics,
    snakemake,
    write_study,
)

from cohortrisk.workflow import fingerprint

pytestmark = pytest.mark.ci

EQUATION = """
{format: 1, label: Age rule, citation: None, outcome: ASCVD, horizon: 10, verification: None, inputs: {age: {}},
 formula: {form: cox, baseline_survival: 0.8, mean: 3, coefficients: {age: 0.05}}}
"""
MODELS = {
    "vendor": VENDOR,
    "rule": {"kind": "equation", "equation": "rule.yaml"},
    "repaired": {"kind": "recalibrated", "model": "rule"},
    "cox": COX,
}
STUDY = {
    "cohorts": {"first": clinic_mapping(), "second": clinic_mapping("second.csv")},
    "design": {"kind": "external", "train": ["first"], "test": ["second"]},
    "models": MODELS,
}
REPORTING = {"publish_results", "write_report", "deliver_report"}
EVALUATION = {"evaluate_models", *REPORTING}
PREDICTION = {"collect_predictions", *EVALUATION}
FITS = {f"fit_model:{name}" for name in ("repaired", "cox")}


def append(file, text):
    file.write_text(file.read_text() + text)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns") / "run"
    folder.mkdir()
    (folder / "rule.yaml").write_text(EQUATION)
    clinic_patients(seed=1).to_csv(folder / "second.csv", index=False)
    snakemake(folder, write_study(folder, **STUDY))
    return folder, shutil.copytree(folder, folder.with_name("as_finished"))


@pytest.fixture
def folder(baseline):
    folder, as_finished = baseline
    shutil.rmtree(folder)
    return shutil.copytree(as_finished, folder)


@pytest.fixture
def checkout(tmp_path):
    """A copy of the product to edit, with new dates. Snakemake itself reruns a rule whose script has one."""
    for part in ["src", "scripts", "workflow", "config", "envs", "profiles"]:
        shutil.copytree(
            REPOSITORY / part, tmp_path / part, copy_function=shutil.copy2 if part == "scripts" else shutil.copy
        )
    shutil.copy(REPOSITORY / "Snakefile", tmp_path)
    return tmp_path


def reruns(folder, checkout=REPOSITORY):
    dry_run = snakemake(folder, "clinic.yaml", "--dry-run", root=checkout, env={"PYTHONPATH": str(checkout / "src")})
    return planned_jobs(dry_run)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"thresholds": [0.2]}, EVALUATION),
        ({"bootstrap": 200}, EVALUATION),
        # A repair's censoring weights depend on the subgroups.
        (
            {"variables": {"older": {"sql": "age", "cut": [60]}}, "subgroups": [["older"]]},
            {"check_study", "fit_model:repaired", *PREDICTION},
        ),
        ({"models": MODELS | {"cox": COX | {"predictors": ["age"]}}}, {"check_study", "fit_model:cox", *PREDICTION}),
        ({"models": MODELS | {"added": COX}}, {"check_study", "fit_model:added", *PREDICTION}),
        (
            {"cohorts": STUDY["cohorts"] | {"first": clinic_mapping(missing=["-9"])}},
            {"harmonize_cohort:first", "assemble_study", "check_study", *FITS, *PREDICTION},
        ),
    ],
    ids=["threshold", "replicates", "subgroup", "model's setting", "new model", "mapping"],
)
def test_a_change_to_the_study(folder, change, expected):
    write_study(folder, **STUDY | change)
    assert reruns(folder) == expected


def test_a_cohorts_file_replaced_by_one_of_the_same_size_and_date(folder):
    file = folder / "second.csv"
    before = file.stat()
    file.write_text(file.read_text().replace("Black", "White", 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reruns(folder) == {"harmonize_cohort:second", "assemble_study", "check_study", *FITS, *PREDICTION}


def test_an_equations_coefficient(folder):
    (folder / "rule.yaml").write_text(EQUATION.replace("0.05", "0.06"))
    assert reruns(folder) == {"check_study", "fit_model:repaired", *PREDICTION}


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("commands/size.py", set()),
        ("evaluate/claims.py", EVALUATION),
        ("models/kinds/cox.py", {"assemble_study", "check_study", *FITS, *PREDICTION}),
    ],
)
def test_a_change_to_the_source_reruns_the_steps_that_can_load_it(folder, checkout, file, expected):
    append(checkout / "src/cohortrisk" / file, "CHANGED = True\n")
    assert reruns(folder, checkout) == expected


def test_only_the_steps_that_draw_depend_on_matplotlib(monkeypatch):
    before = {script: fingerprint.code_digest(script) for script in fingerprint.SCRIPTS}
    monkeypatch.setitem(fingerprint.library_versions(), "matplotlib", "99")
    assert [name for name in before if fingerprint.code_digest.__wrapped__(name) != before[name]] == ["report"]


def test_the_reports_source(folder, checkout):
    append(checkout / "src/cohortrisk/report/page.py", "CHANGED = True\n")
    assert reruns(folder, checkout) == REPORTING


def test_a_comment_or_new_dates_on_code_and_data(folder, checkout):
    append(folder / "clinic.yaml", "# A comment.\n")
    (folder / "patients.csv").touch()
    assert "Nothing to be done" in snakemake(
        folder, "clinic.yaml", root=checkout, env={"PYTHONPATH": str(checkout / "src")}
    )


def test_losing_snakemakes_records_reruns_everything(folder):
    shutil.rmtree(folder / ".snakemake")
    assert {"harmonize_cohort:first", *FITS, *PREDICTION} <= reruns(folder)


def test_a_second_study_harmonizes_nothing_again(folder):
    write_study(folder, "another", **STUDY)
    assert not [job for job in planned_jobs(snakemake(folder, "another.yaml", "--dry-run")) if "harmonize" in job]


def test_a_removed_model_and_subgroup_leave_nothing_behind(folder):
    kept = {name: model for name, model in MODELS.items() if name != "repaired"}
    run_to_metrics(write_study(folder, **STUDY | {"models": kept, "subgroups": []}))
    for file in filter(Path.is_file, (folder / "results").rglob("*")):
        assert "repaired" not in file.name
        assert not [word for word in (b"repaired", b"race=black") if word in file.read_bytes()], file
