"""Run one side of a comparison in a process of its own, and measure it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    """Of the largest process."""
    reported: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    ours: Measured
    theirs: Measured | None
    goal: float | None = None
    """The least acceptable ratio of their time to ours."""
    accuracy: str = ""


def measure(*command: str | Path, cwd: Path = HERE.parent) -> Measured:
    """Wall time and peak memory of a command.

    Its last line of output may be a JSON object, which is kept. A key `seconds` there replaces the wall
    time, so that both sides can leave out start-up and reading.
    """
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], cwd=cwd, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        last_line = output.read().strip().rpartition("\n")[2]
    reported = json.loads(last_line) if last_line.startswith("{") else {}
    return Measured(reported.pop("seconds", seconds), usage.ru_maxrss / 1024, reported)


def measure_r(script: str, *arguments: object) -> Measured:
    return measure("Rscript", HERE / script, *map(str, arguments))


def measure_python(module: str, *arguments: object) -> Measured:
    return measure(sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments))
