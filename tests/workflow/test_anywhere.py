"""The same numbers from an installed copy, from conda environments and from a cluster."""

import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from docs_helpers import commands_in, example
from workflow_helpers import (
    COX,
    PROGRAMS,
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
IMPATIENT = ["--max-threads", "2", "--retries", "0"]
IMPATIENT += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
SLURM = ["--profile", REPOSITORY / "profiles" / "slurm", *IMPATIENT]
SMALL = {"design": {"kind": "split"}, "models": {"vendor": VENDOR, "coxnet": COX | {"kind": "coxnet"}}}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def on_a_cluster(request, command):
    if os.geteuid():
        pytest.skip("a throw-away Slurm needs root")
    return ["bash", request.getfixturevalue("shared") / "tools" / "with-slurm.sh", *command]


def run_elsewhere(request, folder, study, options):
    command = snakemake_command(folder, study, *options, config=["evaluation_jobs=2"])
    if "--profile" in options:
        command = on_a_cluster(request, command)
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
@pytest.mark.parametrize("options", WAYS[2:])
def test_a_small_study_gives_the_local_numbers(request, tmp_path, options):
    local = run_to_metrics(write_study(tmp_path / "local", **SMALL))
    study = write_study(tmp_path / "elsewhere", **SMALL)
    pd.testing.assert_frame_equal(run_elsewhere(request, study.parent, study, options), local, check_exact=True)


@pytest.mark.ci
@needs("slurmctld")
def test_the_manuals_slurm_command_gives_the_local_numbers(request, tmp_path):
    local = run_to_metrics(write_study(tmp_path / "local", **SMALL))
    study = write_study(tmp_path / "elsewhere", **SMALL)
    written = example("docs/clusters.md", "cohortrisk run").replace("stroke", study.name)
    ((program, *words),) = commands_in(written.replace("ACCOUNT", "root").replace("PARTITION", "main"))
    command = [PROGRAMS / program, *words, *IMPATIENT, "--verbose"]
    printed = call(*on_a_cluster(request, command), cwd=study.parent)
    assert "has been submitted with SLURM jobid" in printed
    assert re.search(r"sbatch .* -A '?root'? .*-p '?main", printed)
    pd.testing.assert_frame_equal(read_metrics(study.parent, study.stem), local, check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("options", WAYS)
def test_stroke_gives_the_local_numbers(request, tmp_path, shipped_run, options):
    local = read_metrics(shipped_run("stroke"), "stroke")
    pd.testing.assert_frame_equal(run_elsewhere(request, tmp_path, "stroke", options), local, check_exact=True)


@pytest.mark.slow
@needs("uv")
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_an_installed_copy_runs_stroke_in_an_empty_folder(tmp_path, shipped_run, source, version):
    package = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        call("uv", "build", "--wheel", "--out-dir", tmp_path, cwd=REPOSITORY)
        (package,) = tmp_path.glob("*.whl")
    call("uv", "venv", "--python", version, "installed", cwd=tmp_path)
    call("uv", "pip", "install", "--python", "installed", "--compile-bytecode", package, cwd=tmp_path)
    cohortrisk, folder = tmp_path / "installed" / "bin" / "cohortrisk", tmp_path / "empty"
    folder.mkdir()
    assert "SIMULATED" in call(cohortrisk, "run", "stroke", cwd=folder, env={"PYTHONPATH": ""})
    pd.testing.assert_frame_equal(read_metrics(folder, "stroke"), read_metrics(shipped_run("stroke"), "stroke"))


@pytest.mark.ci
@needs("python3.11")
def test_the_manuals_install_without_internet_access(tmp_path):
    connected, enclave = tmp_path / "connected", tmp_path / "enclave"
    call("git", "clone", "--quiet", REPOSITORY, connected, cwd=tmp_path)
    call("bash", "-ec", example("docs/clusters.md", "pip wheel"), cwd=connected)
    enclave.mkdir()
    shutil.move(connected / "wheels", enclave)
    *install, run = commands_in(example("docs/clusters.md", "python3.11 -m venv"))
    for command in [*install, [run[0], "init", "."], run]:
        call(*command, cwd=enclave, env={"PYTHONPATH": ""})
    assert one_row(read_metrics(enclave, "study"), model="vendor", metric="uno_c").n == 2000
