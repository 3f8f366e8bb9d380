"""`cohortrisk.run`: the workflow, from Python."""

import subprocess
import sys
from pathlib import Path

from cohortrisk.answers.results import StudyResults
from cohortrisk.errors import PROBLEM_PREFIX, InputError
from cohortrisk.files.schemas import COLUMNS, file_of
from cohortrisk.files.tsv import read_tsv
from cohortrisk.phrases import SIMULATED_WARNING
from cohortrisk.report.overview import Overview


def run(study: str | Path, *options: str) -> StudyResults:
    """Do what `cohortrisk run` does with these options, and return the shareable tables."""
    finished = subprocess.run(
        [sys.executable, "-m", "cohortrisk", "run", study, *options], stderr=subprocess.PIPE, encoding="utf-8"
    )
    if finished.returncode:
        raise InputError(*(line.removeprefix(PROBLEM_PREFIX) for line in finished.stderr.splitlines() if line))
    folder = Path("results", Path(study).stem)
    overview = Overview.model_validate_json((folder / "study.json").read_bytes())
    tables = {name: read_tsv(folder / file_of(name)) for name in COLUMNS if (folder / file_of(name)).exists()}
    return StudyResults(tables, overview.context, SIMULATED_WARNING if overview.simulated else "")
