"""Nothing that the user wrote is removed or altered, and nothing of ours stays missing."""

import json
import os
import shutil
import signal
import stat
import subprocess
import time

import pytest
from workflow_helpers import clinic_patients, run_to_metrics, snakemake, snakemake_command, write_study

from cohortrisk.errors import InputError
from cohortrisk.files.delivery import sha256_of
from cohortrisk.files.unchanged import unchanged

pytestmark = pytest.mark.ci

OWN = ["results/clinic/figures/mine.png", "results/clinic/tables/mine.tsv", "results/clinic/models/mine.json"]


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("the user's")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "run"
    write(folder, *OWN, "work/notes.txt")
    (folder / "work").chmod(0o755)
    snakemake(folder, write_study(folder))
    return folder, shutil.copytree(folder, folder.with_name("as_finished"))


@pytest.fixture
def folder(first_run):
    shutil.rmtree(first_run[0])
    return shutil.copytree(first_run[1], first_run[0])


def test_a_first_run_leaves_the_users_files_and_work_folder_as_they_were(folder):
    assert {(folder / name).read_text() for name in [*OWN, "work/notes.txt"]} == {"the user's"}
    assert stat.S_IMODE((folder / "work").stat().st_mode) == 0o755
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder / "work").glob("*/")} == {0o700}
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    seen = subprocess.run(["git", "ls-files", "--others", "--exclude-standard", "work"], cwd=folder, stdout=-1)
    assert seen.stdout == b"work/notes.txt\n"


@pytest.mark.parametrize(
    "name", ["results", "work", "results/clinic", "work/clinic/notes.txt", "results/clinic/report.html"]
)
def test_a_file_in_the_way_is_named_and_kept(tmp_path, name):
    write(tmp_path, name)
    assert name.removesuffix("/notes.txt") in snakemake(tmp_path, write_study(tmp_path), fails=True)
    assert (tmp_path / name).read_text() == "the user's"


def test_an_edited_result_is_not_replaced(folder):
    write(folder, "results/clinic/tables/flow.tsv")
    before = contents(folder / "results")
    study = write_study(folder, thresholds=[0.2])
    for _ in range(2):
        assert "flow.tsv was changed since cohortrisk wrote it" in snakemake(folder, study, fails=True)
        assert contents(folder / "results") == before


@pytest.mark.parametrize(
    "pattern",
    [
        *("results/clinic/contrasts.tsv", "results/clinic/tables/flow.tsv", "results/clinic/figures/calibration.png"),
        *("work/clinic/predictions.parquet", "work/clinic/evaluation/metrics.parquet"),
    ],
)
def test_a_deleted_output_is_made_again(folder, pattern):
    before = (folder / pattern).read_bytes()
    (folder / pattern).unlink()
    snakemake(folder, "clinic.yaml")
    assert (folder / pattern).read_bytes() == before


def test_an_emptied_provenance_is_made_again(folder):
    (folder / "results/clinic/provenance.json").write_text("")
    snakemake(folder, "clinic.yaml")
    inputs = json.loads((folder / "results/clinic/provenance.json").read_text())["inputs"]
    assert inputs == {"clinic": [{"file": "patients.csv", "sha256": sha256_of(folder / "patients.csv")}]}
    assert "Nothing to be done" in snakemake(folder, "clinic.yaml")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_failed_run_after_a_stopped_one_keeps_the_results_and_a_new_manuscript(folder, stop):
    study, log = write_study(folder, thresholds=[0.2]), folder / "work/clinic/logs/report.log"
    before = contents(folder / "results")
    log.unlink()
    options = {"start_new_session": True, "stderr": subprocess.DEVNULL}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(snakemake_command(folder, study), **options) as running:
        while running.poll() is None and not log.exists():
            time.sleep(0.01)
        os.killpg(running.pid, stop)
    snakemake(folder, study, "--unlock")
    write(folder, "results/clinic/manuscript.txt")
    write_study(folder, patients=clinic_patients().assign(outcome=7))
    snakemake(folder, study, fails=True)
    assert (folder / "results/clinic/manuscript.txt").read_text() == "the user's"
    assert before.items() <= contents(folder / "results").items()


def test_new_tables_remove_the_report_that_they_outdate_and_no_other(folder):
    run_to_metrics(folder / "clinic.yaml", "--forcerun", "deliver_tables")
    assert (folder / "results/clinic/report.html").exists()
    run_to_metrics(write_study(folder, thresholds=[0.2]))
    assert not (folder / "results/clinic/report.html").exists()
    assert [file.name for file in (folder / "results/clinic/figures").iterdir()] == ["mine.png"]


@pytest.mark.parametrize("name", ["manuscript.docx", "tables.xlsx"])
def test_a_file_saved_while_the_report_is_being_written_is_kept(folder, name):
    study, log = write_study(folder, thresholds=[0.2]), folder / "work/clinic/logs/report.log"
    log.unlink()
    with subprocess.Popen(snakemake_command(folder, study), stderr=subprocess.PIPE, text=True) as running:
        while running.poll() is None and not log.exists():
            time.sleep(0.01)
        write(folder, f"results/clinic/{name}")
        assert f"{name} was changed since cohortrisk wrote it" in running.communicate()[1]
    assert (folder / "results/clinic" / name).read_text() == "the user's"


def test_a_rerun_keeps_the_users_files_in_work_and_withdraws_an_outdated_exact_report(folder):
    snakemake(folder, "clinic.yaml", config=["exact_report=true"])
    assert (folder / "work/clinic/exact/report.html").exists()
    own = [f"work/clinic/{part}/mine.R" for part in ("evaluation", "description", "equations", "exact")]
    own.append("work/clinic/exact/manuscript.docx")
    write(folder, *own)
    run_to_metrics(write_study(folder, patients=clinic_patients(seed=1)))
    assert {(folder / name).read_text() for name in own} == {"the user's"}
    assert not (folder / "work/clinic/exact/report.html").exists()


def test_a_file_edited_before_or_while_it_is_read_is_refused(tmp_path):
    file = tmp_path / "patients.csv"
    file.write_text("first")
    planned = [sha256_of(file)]
    with pytest.raises(InputError, match="changed during the run"), unchanged([file], planned):
        file.write_text("the second")
    with pytest.raises(InputError, match="changed during the run"), unchanged([file], planned):
        pass
