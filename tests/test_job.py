"""A script's outputs are whole or absent, however it ends."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, sys
from types import SimpleNamespace
from cohortrisk.errors import InputError
from cohortrisk.workflow.script import Output, run

ending, table, log = sys.argv[1:]
snakemake = SimpleNamespace(wildcards={}, params={}, input={}, output={"table": table}, log=[log], threads=1)
__file__ = "simulate.py"

def step(table: Output):
    table.write_text("the first half")
    if ending == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if ending != "finished":
        raise {"refused": InputError, "crashed": KeyError}[ending]("the reason")
    table.write_text("whole")

run(step)
"""


@pytest.mark.parametrize(
    ("ending", "log"), [("killed", ""), ("refused", "error: the reason\n"), ("crashed", "Traceback (most recent")]
)
def test_a_step_that_stops_while_writing_leaves_no_output_and_can_be_run_again(tmp_path, ending, log):
    def run(ending):
        command = [sys.executable, "-c", SCRIPT, ending, tmp_path / "table.tsv", tmp_path / "log"]
        return subprocess.run(command).returncode

    assert run(ending) != 0
    assert (tmp_path / "log").read_text().startswith(log)
    assert not (tmp_path / "table.tsv").exists()
    assert run("finished") == 0
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"table.tsv": "whole", "log": ""}
