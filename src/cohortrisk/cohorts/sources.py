"""Find a cohort's files."""

import csv
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.shipped import CONFIG
from cohortrisk.errors import InputError
from cohortrisk.files.options import SUFFIXES, absence_of, split_name

MANIFESTS = CONFIG / "cohorts"
_DBGAP_NAME = re.compile(r"phs\d+\.v\d+\.(?P<table>pht\d+)\.v\d+\.p\d+\.(?P<consent>c\d+\.)?")


def manifest(name: str) -> list[dict[str, str]]:
    """The `file`, `sha256` and `url` of each public file of a shipped cohort."""
    path = MANIFESTS / f"{name}_files.tsv"
    if not path.is_file():
        raise InputError(f"No shipped cohort '{name}' can be downloaded. Leave out `download`.")
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def source_files(mapping: Mapping, folder: Path | None) -> list[Path]:
    """Every file that harmonizing reads. Files still to be downloaded are listed where they will be."""
    if mapping.download and folder:
        expected = [folder / entry["file"] for entry in manifest(mapping.download)]
        if {path for path in folder.rglob("*") if split_name(path)[1] in SUFFIXES} <= {*expected}:
            return expected
    return list(dict.fromkeys(path for paths in table_files(mapping, folder).values() for path in paths))


def table_files(mapping: Mapping, folder: Path | None) -> dict[str, list[Path]]:
    """The files to stack for each table."""
    tables = mapping.all_tables
    folder = folder or mapping.folder
    candidates: list[Path] = []
    if any(table.find for table in tables.values()):
        if folder is None or not folder.is_dir():
            raise InputError(f"The folder {folder} does not exist. Name the folder of the cohort's files.")
        candidates = sorted(path for path in folder.rglob("*") if split_name(path)[1] in SUFFIXES)

    problems = []
    files = {name: list(table.file) for name, table in tables.items()}
    for name, table in tables.items():
        problems += [absence_of(path) for path in table.file if not path.is_file()]
        if len(set(table.file)) < len(table.file):
            problems.append(f"The table '{name}' names a file twice.")
        for wanted in table.find:
            try:
                files[name] += _find(wanted, candidates)
            except InputError as error:
                problems.append(f"{folder}: the table '{name}' {error}")
    if problems := problems or _missing_consent_groups(files):
        raise InputError(*problems)
    return files


def _find(wanted: str, candidates: list[Path]) -> list[Path]:
    """One file for each consent group, by the first of the names that matches any."""
    for pattern in map(str.strip, wanted.lower().split("|")):
        by_consent = defaultdict(list)
        for path in candidates:
            stem = split_name(path)[0]
            dbgap = _DBGAP_NAME.match(stem)
            if fnmatchcase(dbgap["table"] if dbgap else stem, pattern):
                by_consent[dbgap and dbgap["consent"]].append(path)
        for paths in by_consent.values():
            if len({split_name(path)[0] for path in paths}) > 1 or len({p.name for p in paths}) < len(paths):
                raise InputError(f"matches {' and '.join(map(str, paths))}. Keep one of them in the folder.")
        if by_consent:
            return [min(paths, key=lambda p: SUFFIXES.index(split_name(p)[1])) for paths in by_consent.values()]
    raise InputError(f"has no file named like {wanted}. Add it, decrypted and unzipped, or correct `find`.")


def _missing_consent_groups(files: dict[str, list[Path]]) -> list[str]:
    """dbGaP delivers a file for every group, even an empty one, so a gap would lose people's values."""
    matches = {name: [_DBGAP_NAME.match(path.name.lower()) for path in paths] for name, paths in files.items()}
    groups = {name: {m["consent"][:-1] for m in found if m and m["consent"]} for name, found in matches.items()}
    everyone = next(iter(groups.values()))
    return [
        f"{files[name][0].name} has no companion for consent group {', '.join(sorted(everyone - present))}, "
        "which the first table has. Add that group's file."
        for name, present in groups.items()
        if present and everyone - present
    ]
