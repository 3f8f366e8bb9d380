"""`cohortrisk init`: a study file to start from."""

import os
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from cohortrisk.cohorts.draft import draft_study
from cohortrisk.commands.omop_draft import draft_omop_study
from cohortrisk.config.settings import TO_FILL_IN
from cohortrisk.config.shipped import CONFIG
from cohortrisk.errors import InputError
from cohortrisk.simulate.write import write_standin


def init(
    folder: Path, source: Path | None, omop: Path | None, encoding: str | None, sheet: str | None, overwrite: bool
) -> None:
    study = folder / "study.yaml"
    if omop:
        if encoding or sheet:
            raise InputError("--encoding and --sheet go with --from. Give OMOP tables an `encoding` in the study file.")
        contents = {study.name: draft_omop_study(omop, folder).encode()}
    else:
        contents = {study.name: draft_study(source, folder, encoding, sheet).encode()} if source else _example()
    for name, content in contents.items():
        file = folder / name
        if os.path.lexists(file) and not overwrite and not (file.is_file() and file.read_bytes() == content):
            raise InputError(f"{file} exists already. Choose another folder, or add --overwrite to replace it.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).unlink(missing_ok=True)  # Or a link would be followed, to a file that was not named.
        (folder / name).write_bytes(content)

    if source or omop:
        print(f"Wrote {study}. Read it through, replace each {TO_FILL_IN}, and then:")
    else:
        print(f"Wrote {study} and a simulated cohort, {folder / 'patients.csv'}. Next:")
    typed = subprocess.list2cmdline([study]) if os.name == "nt" else shlex.quote(str(study))
    for command in ("check", "run"):
        print(f"  cohortrisk {command} {typed}")


def _example() -> dict[str, bytes]:
    """The example's files, by name."""
    with TemporaryDirectory() as folder:
        write_standin(CONFIG / "standins" / "example.yaml", Path(folder))
        cohort = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    return {"study.yaml": (CONFIG / "example_study.yaml").read_bytes(), **cohort}
