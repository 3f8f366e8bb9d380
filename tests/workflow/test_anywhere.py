"""The same numbers from an installed copy, from conda environments and from a cluster."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from workflow_helpers import (
    COX,
    REPOSITORY,
    VENDOR,
    call,
    one_row,
    read_metrics,
    run_to_metrics,
    snakemake,
    snakemake_command,
    write_study,
)

CACHE = Path.home() / ".cache" / "cohortrisk"
CONDA = ["--sdm", "conda", "--conda-prefix", CACHE / "environments"]
SLURM = ["--profile", REPOSITORY / "profiles" / "slurm", "--max-threads", "2", "--retries", "0"]
SLURM += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
SMALL = {"design": {"kind": "split"}, "models": {"vendor": VENDOR, "coxnet": COX | {"kind": "coxnet"}}}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def run_elsewhere(request, folder, study, options):
    command = snakemake_command(folder, study, *options)
    if "--profile" in options:
        if os.geteuid():
            pytest.skip("a throw-away Slurm needs root")
        command = ["bash", request.getfixturevalue("shared") / "tools" / "with-slurm.sh", *command]
        if "--sdm" in options:  # The throw-away cluster has no network.
            snakemake(folder, study, *CONDA, "--conda-create-envs-only")
    printed = call(*command, cwd=folder)
    assert ("has been submitted with SLURM jobid" in printed) == ("--profile" in options)
    assert (folder / "results" / Path(study).stem / "report.html").exists()
    return read_metrics(folder, Path(study).stem)


WAYS = [
    pytest.param(CONDA, id="conda", marks=needs("conda")),
    pytest.param(SLURM, id="slurm", marks=needs("slurmctld")),
    pytest.param(SLURM + CONDA, id="slurm with conda", marks=[needs("conda"), needs("slurmctld")]),
]


@pytest.mark.ci
@pytest.mark.parametrize("options", WAYS[1:])
def test_a_small_study_gives_the_local_numbers(request, tmp_path, options):
    local = run_to_metrics(write_study(tmp_path / "local", **SMALL))
    study = write_study(tmp_path / "elsewhere", **SMALL)
    pd.testing.assert_frame_equal(run_elsewhere(request, study.parent, study, options), local, check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("options", WAYS)
def test_stroke_gives_the_local_numbers(request, tmp_path, shipped_run, options):
    local = read_metrics(shipped_run("stroke"), "stroke")
    pd.testing.assert_frame_equal(run_elsewhere(request, tmp_path, "stroke", options), local, check_exact=True)


@needs("uv")
@pytest.mark.parametrize(
    ("source", "studies"),
    [
        pytest.param("wheel", [], marks=pytest.mark.ci),
        pytest.param("wheel", ["stroke"], marks=pytest.mark.slow),
        pytest.param("git", ["stroke"], marks=pytest.mark.slow),
    ],
)
def test_an_installed_copy_runs_in_an_empty_folder(tmp_path, source, studies):
    package = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        call("uv", "build", "--wheel", "--out-dir", tmp_path, cwd=REPOSITORY)
        (package,) = tmp_path.glob("*.whl")
    call("uv", "venv", "--python", "3.11", "installed", cwd=tmp_path)
    call("uv", "pip", "install", "--python", "installed", "--compile-bytecode", package, cwd=tmp_path)
    cohortrisk, folder = tmp_path / "installed" / "bin" / "cohortrisk", tmp_path / "empty"
    folder.mkdir()

    call(cohortrisk, "init", "example", cwd=folder)
    for study in ["example/study.yaml", *studies]:
        assert "SIMULATED" in call(cohortrisk, "run", study, cwd=folder)
    assert one_row(read_metrics(folder, "study"), model="vendor", metric="uno_c").n == 2000
    for study in studies:
        assert one_row(read_metrics(folder, study), model="forest", metric="uno_c").n == 27_032
