"""A script's outputs are whole or absent, however it ends."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, signal
from cohortrisk.errors import InputError
from cohortrisk.workflow.script import Output, run

def step(ending: str, table: Output):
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
        command = [sys.executable, "-c", SCRIPT, "--ending", ending, "--table", tmp_path / "table.tsv"]
        return subprocess.run(command, capture_output=True, text=True)

    stopped = run(ending)
    assert stopped.returncode != 0
    assert stopped.stderr.startswith(log)
    assert not (tmp_path / "table.tsv").exists()
    assert run("finished").returncode == 0
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"table.tsv": "whole"}
