"""Run one side of a comparison in a process of its own, and measure it."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

HERE = Path(__file__).parent
CORES = len(os.sched_getaffinity(0))

# A process inherits its parent's peak memory, so a small one starts the command and reports on it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss / 1024, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    """Of the largest process, or of all that run at one moment if that is more."""
    reported: dict[str, Any] = field(default_factory=dict)
    largest_process_mb: float = 0


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    ours: Measured
    theirs: Measured | None
    goal: float | None = None
    """The least acceptable ratio of their time to ours."""
    accuracy: str = ""
    is_less_accurate: bool = False
    own_goal: str = ""
    """For work without a peer: its goals, each with its `verdict`."""


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def measure(*command: str | Path, cwd: Path = HERE.parent) -> Measured:
    """Wall time and peak memory of a command.

    Its last line of output may be a JSON object, which is kept. A key `seconds` there replaces the wall
    time, so that both sides can leave out start-up and reading.
    """
    words = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    finished = threading.Event()
    process = subprocess.Popen(words, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with ThreadPoolExecutor(1) as watcher:
        together = watcher.submit(_peak_of_children, process.pid, finished)
        output, errors = process.communicate()
        finished.set()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors}")
    seconds, largest_mb = map(float, errors.split()[-2:])
    last_line = output.strip().rpartition("\n")[2]
    reported = json.loads(last_line) if last_line.startswith("{") else {}
    return Measured(reported.pop("seconds", seconds), max(largest_mb, together.result()), reported, largest_mb)


def _peak_of_children(pid: int, finished: threading.Event) -> float:
    """Megabytes that a process's descendants hold together, looked at twice a second."""
    peak = 0
    while not finished.wait(0.5):
        with suppress(psutil.Error):
            children = [child.memory_info() for child in psutil.Process(pid).children(recursive=True)]
            peak = max(peak, sum(memory.rss - memory.shared for memory in children))
    return peak / 2**20


def measure_r(script: str, *arguments: object) -> Measured:
    return measure("Rscript", HERE / script, *map(str, arguments))


def measure_python(module: str, *arguments: object) -> Measured:
    return measure(sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments))
