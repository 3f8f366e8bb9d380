"""`cohortrisk init`: a study file to start from."""

import shlex
from pathlib import Path

from cohortrisk.cohorts.draft import draft_study
from cohortrisk.config.settings import TO_FILL_IN
from cohortrisk.config.shipped import CONFIG
from cohortrisk.errors import InputError
from cohortrisk.simulate.write import write_standin


def init(folder: Path, source: Path | None, encoding: str | None, sheet: str | None) -> None:
    study = folder / "study.yaml"
    for file in [study] if source else [study, folder / "patients.csv"]:
        if file.exists():
            raise InputError(f"{file} exists already. Choose another folder, or move that file away.")
    text = draft_study(source, folder, encoding, sheet) if source else (CONFIG / "example_study.yaml").read_text()
    folder.mkdir(parents=True, exist_ok=True)
    if not source:
        write_standin(CONFIG / "standins" / "example.yaml", folder)
    study.write_text(text, encoding="utf-8")

    if source:
        print(f"Wrote {study}. Read it through, replace each {TO_FILL_IN}, and then:")
    else:
        print(f"Wrote {study} and a simulated cohort, {folder / 'patients.csv'}. Next:")
    for command in ("check", "run"):
        print(f"  cohortrisk {command} {shlex.quote(str(study))}")
