"""Each shipped study, from nothing to its report. The runs stay in `work/_benchmarks/`."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import HERE, Comparison
from benchmarks.workflow import cohortrisk
from cohortrisk.config.shipped import shipped_files
from cohortrisk.workflow.script import remove

RUNS = HERE.parent / "work" / "_benchmarks"


def run(quick: bool) -> Iterator[Comparison]:
    remove(RUNS)
    nhanes = os.environ.get("COHORTRISK_NHANES")
    data = ["--config", f"data={{nhanes: {Path(nhanes).resolve()}}}"] if nhanes else []
    for study in ["stroke"] if quick else sorted(shipped_files("studies"), reverse=True):
        (RUNS / study).mkdir(parents=True)
        yield Comparison(f"`{study}`", "", cohortrisk(RUNS / study, "run", study, *data), None)
    report = cohortrisk(RUNS / "stroke", "run", "stroke", "--forcerun", "write_report")
    yield Comparison("`stroke`, its report and figures alone", "", report, None)
    yield Comparison("`stroke`, `check`", "", cohortrisk(RUNS / "stroke", "check", "stroke"), None)
