"""`cohortrisk run --fail-on drift`: an exit status that a scheduler can act on."""

import argparse
import csv
import sys
from pathlib import Path

from cohortrisk.config import shipped
from cohortrisk.errors import InputError
from cohortrisk.files.schemas import file_of
from cohortrisk.study.load import load_study
from cohortrisk.workflow.workspace import RESULTS

ALARM_STATUS = 3


def split_off_fail_on(options: list[str]) -> tuple[str | None, list[str]]:
    """After the study's name, it stands among Snakemake's options."""
    parser = argparse.ArgumentParser("cohortrisk run", add_help=False, allow_abbrev=False)
    parser.add_argument("--fail-on", choices=["drift"])
    own, others = parser.parse_known_args(options)
    return own.fail_on, others


def check_can_raise_alarms(study: str) -> None:
    """A scheduler would take the silence of a study that tests nothing for good news."""
    settings = load_study(shipped.locate(study, "studies", Path.cwd(), "study")).study
    if not (settings.monitor and settings.bootstrap):
        raise InputError(f"{study}: `--fail-on drift` needs the key `monitor`, and `bootstrap` above 0.")


def exit_on_alarms(study: str) -> None:
    with (RESULTS / Path(study).stem / file_of("findings")).open(encoding="utf-8", newline="") as file:
        alarms = [row["text"] for row in csv.DictReader(file, delimiter="\t") if row["kind"] in ("drift", "shift")]
    if alarms:
        print(*(f"alarm: {text}" for text in alarms), sep="\n", file=sys.stderr)
        sys.exit(ALARM_STATUS)
