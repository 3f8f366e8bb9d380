"""The folders of a run. Ours in `work/` are private, and nothing of the user's is taken over."""

import os
import shutil
from pathlib import Path

from cohortrisk.errors import InputError
from cohortrisk.files.delivery import Receipt, check_replaceable, is_delivered
from cohortrisk.workflow.plan import DOWNLOADS, STANDINS, Plan, PlannedStudy
from cohortrisk.workflow.script import FINISHED, is_whole, remove

WORK = Path("work")
RESULTS = Path("results")
EXACT = "exact"
"""The folder of a study's exact report, within its folder in `work/`."""
HISTORY = Path(".snakemake/cohortrisk.history")
"""As old as Snakemake's record of what each job was run with. Without that record everything reruns."""
TABLE_TARGETS = ("metrics.tsv", "contrasts.tsv", "findings.tsv", "replication.tsv", "provenance.json")
REPORT_TARGETS = ("report.html", "tables.xlsx", "manuscript.docx")

_SHARED_FOLDERS = [STANDINS, DOWNLOADS, WORK / "_cohorts", WORK / "_logs"]
_MARK = "# Written by cohortrisk. This folder holds data about individuals.\n*\n"


def _folders(plan: Plan) -> list[Path]:
    return [*_SHARED_FOLDERS, *(WORK / name for name in plan.studies)]


def inspect(plan: Plan) -> None:
    """Before the jobs are planned: stop where the user's files are in the way, and outdate what has lost files."""
    for folder in _folders(plan):
        _check_is_ours(folder)
    for study in plan.studies.values():
        _check_results_are_its_own(study)
    if shutil.disk_usage(WORK if WORK.exists() else Path.cwd()).free < 2**20:
        raise InputError(f"The disk that holds {WORK.absolute()} is full. Free some space, and run again.")
    if not HISTORY.exists():
        HISTORY.parent.mkdir(exist_ok=True)
        HISTORY.touch()
    for folder in [*STANDINS.glob("*"), *DOWNLOADS.glob("*")]:
        if not is_whole(folder):
            remove(folder)
    for name in plan.studies:
        _outdate_what_is_incomplete(name)


def make_folders(plan: Plan) -> None:
    WORK.mkdir(mode=0o700, exist_ok=True)
    for folder in (folder for folder in _folders(plan) if not _is_marked(folder)):
        folder.mkdir(exist_ok=True)
        folder.chmod(0o700)
        (folder / ".gitignore").write_bytes(_MARK.encode())


def _is_marked(folder: Path) -> bool:
    return (folder / ".gitignore").is_file() and (folder / ".gitignore").read_bytes() == _MARK.encode()


def _check_is_ours(folder: Path) -> None:
    if blocking := next((path for path in (WORK, folder) if path.is_file()), None):
        raise InputError(f"{blocking} is a file, where cohortrisk needs a folder. Move it, or run in another folder.")
    if folder.exists() and any(folder.iterdir()) and not _is_marked(folder):
        raise InputError(
            f"{folder} was not made by cohortrisk, which needs that name for its own files. "
            "Move it, or run in another folder."
        )


def _check_results_are_its_own(study: PlannedStudy) -> None:
    folder = RESULTS / study.name
    earlier = Receipt.read(folder)
    if earlier and earlier.study_file_id != study.file_id:
        raise InputError(
            f"{folder} holds the results of another study file called {study.name}, and {study.path} would "
            f"overwrite them. Rename that file, run in another folder, or move {folder} away."
        )
    if earlier and study.is_simulated and not earlier.simulated:
        raise InputError(
            f"{folder} holds results from real data, and a run on stand-ins would overwrite them. "
            f"Name the real files under `data`, or move {folder} away."
        )
    # Snakemake takes any file with one of these names for its own. It deletes one whose job was interrupted.
    check_replaceable([*TABLE_TARGETS, *REPORT_TARGETS], folder, earlier)


def _outdate_what_is_incomplete(study: str) -> None:
    """Snakemake looks neither inside a folder, nor at what a job put in `results/`."""
    work = WORK / study
    for mark in work.rglob(FINISHED):
        if not is_whole(mark.parent):
            mark.unlink()
    for report in ("_report", "_exact_report"):
        if not is_whole(work / report):
            remove(work / report)
    deliveries = [
        (TABLE_TARGETS, [work / "shareable"], RESULTS / study),
        (["report.html"], [work / "shareable", work / "_report"], RESULTS / study),
        (["report.html"], [work / "exact_tables", work / "_exact_report"], work / EXACT),
    ]
    for targets, sources, folder in deliveries:
        if not (sources[-1].exists() and is_delivered(sources, folder)):
            for file in (folder / name for name in targets):
                if file.exists():
                    os.utime(file, (1, 1))  # Older than its inputs, so Snakemake makes it again.
