"""Windows, under Wine, gives Linux's numbers, and no desktop needs a compiler."""

import shutil

import pandas as pd
import pytest
from docs_helpers import commands_in, example
from workflow_helpers import PROGRAMS, REPOSITORY, call, cohortrisk, read_metrics

from cohortrisk.errors import InputError
from cohortrisk.files.delivery import Receipt, deliver

WHILE_WORD_HAS_IT_OPEN = """
from pathlib import Path
from cohortrisk.errors import problems_as_messages
from cohortrisk.files.delivery import Receipt, deliver

with open("results/study/manuscript.docx", "rb"), problems_as_messages():
    deliver([Path("work/study/shareable"), Path("work/study/_report")], Path("results/study"), Receipt("", True))
"""


@pytest.fixture(scope="module")
def windows(shared, tmp_path_factory):
    """Call Windows' Python, with the project's wheel installed."""
    if not shutil.which("wine"):
        pytest.skip("needs wine")
    folder = tmp_path_factory.mktemp("wheel")
    call("uv", "build", "--wheel", "--out-dir", folder, cwd=REPOSITORY)
    command = ["bash", shared / "tools" / "with-windows.sh", *folder.glob("*.whl")]
    return lambda *arguments, **options: call(*command, *arguments, env={"PYTHONPATH": ""}, **options)


def assert_same_metrics(folder, other, study):
    assert (folder / "results" / study / "manuscript.docx").exists()
    pd.testing.assert_frame_equal(read_metrics(folder, study), read_metrics(other, study), rtol=0, atol=1e-6)


@pytest.mark.slow
def test_the_tutorial_on_windows(windows, tmp_path):
    here, there = tmp_path / "linux", tmp_path / "Zoë's studies"
    for folder in (here, there):
        folder.mkdir()
        shutil.copy(REPOSITORY / "docs/tutorial/export.csv", folder)
    ((_, *init),) = commands_in(example("docs/tutorial.md", "cohortrisk init"))
    cohortrisk(*init, cwd=here)
    windows("-m", "cohortrisk", *init, cwd=there)
    assert (there / "clinic/study.yaml").read_bytes() == (here / "clinic/study.yaml").read_bytes()
    for folder in (here, there):
        study = example("docs/tutorial.md", "simulated:") + "notes: [Łódź 東京]\n"
        (folder / "clinic/study.yaml").write_text(study)
        (folder / "clinic/repair.yaml").write_text(example("docs/tutorial.md", "extends:"))
    assert "No problems" in windows("-m", "cohortrisk", "check", "clinic\\study.yaml", cwd=there)
    for study in ("study", "repair"):
        cohortrisk("run", f"clinic/{study}.yaml", cwd=here)
        assert "Łódź 東京" in windows("-m", "cohortrisk", "run", f"clinic\\{study}.yaml", cwd=there)
        assert_same_metrics(there, here, study)
        assert "Łódź 東京" in (there / "results" / study / "report.html").read_text()
    (there / "word.py").write_text(WHILE_WORD_HAS_IT_OPEN)
    assert "manuscript.docx is open in another program" in windows("word.py", cwd=there, fails=True)


@pytest.mark.slow
def test_stroke_on_windows(windows, tmp_path, shipped_run):
    windows("-m", "cohortrisk", "run", "stroke", cwd=tmp_path)
    assert_same_metrics(tmp_path, shipped_run("stroke"), "stroke")


def test_no_result_is_replaced_while_one_is_open(tmp_path, monkeypatch):
    made, results = tmp_path / "made", tmp_path / "results"
    made.mkdir()

    def deliver_all(text):
        for name in ("contrasts.tsv", "manuscript.docx"):
            (made / name).write_text(text)
        deliver([made], results, Receipt("study", simulated=True))

    def rename(file, target):
        if file.suffix == ".docx":
            raise PermissionError

    deliver_all("old")
    monkeypatch.setattr("pathlib.Path.rename", rename)
    with pytest.raises(InputError, match=r"manuscript\.docx is open in another program"):
        deliver_all("new")
    assert (results / "contrasts.tsv").read_text() == "old"


@pytest.mark.ci
@pytest.mark.parametrize("system", ["aarch64-apple-darwin", "x86_64-pc-windows-msvc", "x86_64-manylinux_2_28"])
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_every_dependency_has_a_wheel(system, version):
    # Snakemake's connection-pool has no wheel, and is plain Python.
    wheels_only = ["--only-binary", ":all:", "--no-binary", "connection-pool"]
    target = ["--python-platform", system, "--python-version", version]
    resolved = call("uv", "pip", "compile", "pyproject.toml", "--group", "dev", *wheels_only, *target, cwd=REPOSITORY)
    assert ("snakemake-executor-plugin-slurm==" in resolved) == ("windows" not in system)


def test_the_catalogues_entry_point_plans_the_same_run(tmp_path):
    command = [PROGRAMS / "snakemake", "-s", REPOSITORY / "workflow/Snakefile", "--directory", tmp_path, "--dry-run"]
    assert "results/stroke/report.html" in call(*command, cwd=REPOSITORY)
