"""The folders of a run: `work/` stays private, and `results/` is never lost, mixed or taken over."""

import json
import os
import shutil
from pathlib import Path

from cohortrisk.errors import InputError
from cohortrisk.job import remove
from cohortrisk.workflow.plan import Plan, PlannedStudy

WORK = Path("work")
RESULTS = Path("results")
SETTINGS = WORK / "_settings"
HISTORY = Path(".snakemake/cohortrisk.history")
"""As old as Snakemake's record of what each job was run with. Without that record everything reruns."""


def prepare(plan: Plan) -> None:
    for study in plan.studies.values():
        _check_results_are_its_own(study)
    WORK.mkdir(mode=0o700, exist_ok=True)
    if WORK.stat().st_mode & 0o077:
        WORK.chmod(0o700)
    # Settings are written while Snakemake plans the jobs, where it answers any failure with a traceback.
    if shutil.disk_usage(WORK).free < 2**20:
        raise InputError(f"The disk that holds {WORK.absolute()} is full. Free some space, and run again.")
    SETTINGS.mkdir(exist_ok=True)
    HISTORY.parent.mkdir(exist_ok=True)
    for file, text in [(WORK / ".gitignore", "*\n"), (HISTORY, "")]:
        if not file.exists():
            file.write_text(text)


def _check_results_are_its_own(study: PlannedStudy) -> None:
    folder = RESULTS / study.name
    if not (folder / "provenance.json").exists():
        return
    earlier = json.loads((folder / "provenance.json").read_text())
    if earlier.get("study_file_id") != study.file_id:
        raise InputError(
            f"{folder} holds the results of another study file called {study.name}, and {study.path} would "
            f"overwrite them. Rename that file, run in another folder, or move {folder} away."
        )
    if study.is_simulated and not earlier["simulated"]:
        raise InputError(
            f"{folder} holds results from real data, and a run on stand-ins would overwrite them. "
            f"Name the real files under `data`, or move {folder} away."
        )


def library_for_conda() -> Path:
    """A folder that holds our package alone, so that nothing else leaks into a rule's environment."""
    link = WORK / "_library" / "cohortrisk"
    package = Path(__file__).resolve().parents[1]
    if link.resolve() != package:
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(package)
    return link.parent.absolute()


def _backup_of(study: str) -> Path:
    return WORK / study / "earlier_results"


def back_up_results(plan: Plan) -> None:
    """Snakemake deletes a job's outputs before it starts, so a full disk would otherwise lose them."""
    for study in plan.studies:
        # A backup left by a killed run is the last whole result, unless that run got to its end.
        if (RESULTS / study).exists() and (_is_complete(study) or not _backup_of(study).exists()):
            draft = _backup_of(study).with_suffix(".partial")
            remove(draft)
            try:
                shutil.copytree(RESULTS / study, draft)
            except OSError as error:
                remove(draft)
                raise InputError(f"{RESULTS / study} cannot be backed up. Is the disk full? {error}") from None
            remove(_backup_of(study))
            draft.rename(_backup_of(study))


def restore_results(plan: Plan) -> None:
    """After a failure, put back the results of each study that did not get to its end."""
    for study in plan.studies:
        if _backup_of(study).exists() and not _is_complete(study):
            remove(RESULTS / study)
            shutil.move(_backup_of(study), RESULTS / study)
            # One output older than its inputs makes the next run publish again.
            (WORK / study / "published").touch()
            os.utime(WORK / study / "published", (1, 1))
    drop_backups(plan)


def drop_backups(plan: Plan) -> None:
    remove(*map(_backup_of, plan.studies))


def _is_complete(study: str) -> bool:
    return all((RESULTS / study / name).exists() for name in ("metrics.tsv", "report.html"))
