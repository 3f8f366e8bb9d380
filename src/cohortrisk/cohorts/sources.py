"""Find a cohort's files."""

import csv
import re
from collections import abc, defaultdict
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.table_settings import TableFiles
from cohortrisk.config.shipped import CONFIG
from cohortrisk.errors import InputError
from cohortrisk.files.database import is_database, opened, table_named, with_its_log
from cohortrisk.files.options import SUFFIXES, absence_of, split_name

MANIFESTS = CONFIG / "cohorts"
HIERARCHY = "_hierarchy"
_DBGAP_NAME = re.compile(r"phs\d+\.v\d+\.(?P<table>pht\d+)\.v\d+\.p\d+\.(?P<consent>c\d+\.)?")


def manifest(name: str) -> list[dict[str, str]]:
    """The `file`, `sha256` and `url` of each public file of a shipped cohort."""
    path = MANIFESTS / f"{name}_files.tsv"
    if not path.is_file():
        raise InputError(f"No shipped cohort '{name}' can be downloaded. Leave out `download`.")
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))


def public_files(mapping: Mapping) -> list[str]:
    """Those in a shipped cohort's list that the mapping's tables ask for."""
    wanted = [
        name.strip() for table in mapping.all_tables.values() for one in table.find for name in one.lower().split("|")
    ]
    files = (entry["file"] for entry in manifest(str(mapping.download)))
    return [file for file in files if any(fnmatchcase(split_name(Path(file))[0], name) for name in wanted)]


def source_files(mapping: Mapping, folder: Path | None) -> list[Path]:
    """Every file that harmonizing reads. Files still to be downloaded are listed where they will be."""
    if mapping.download and folder:
        listed = {folder / entry["file"] for entry in manifest(mapping.download)}
        if {path for path in folder.rglob("*") if split_name(path)[1] in SUFFIXES} <= listed:
            return [folder / file for file in public_files(mapping)]
    files = [*(path for paths in table_files(mapping, folder).values() for path in paths)]
    files += release_files(mapping, folder)
    return list(dict.fromkeys(part for path in files for part in with_its_log(path)))


def table_files(mapping: Mapping, folder: Path | None) -> dict[str, list[Path]]:
    """The files to stack for each table, and for the hierarchy if a concept set needs it."""
    tables = dict[str, TableFiles](mapping.all_tables)
    folder, sets = folder or mapping.folder, [one for one in mapping.used_concept_sets.values() if one.with_descendants]
    if mapping.hierarchy and sets:
        hierarchy = {HIERARCHY: mapping.hierarchy}
        if any(one.needs_hierarchy for one in sets) or located(hierarchy, folder)[0]:
            tables |= hierarchy
    files, problems = located(tables, folder)
    if problems := problems or _missing_consent_groups(files):
        raise InputError(*problems)
    return files


def release_files(mapping: Mapping, folder: Path | None) -> list[Path]:
    files, _ = located({"release": mapping.release} if mapping.release else {}, folder or mapping.folder)
    return files.get("release", [])


def located(tables: abc.Mapping[str, TableFiles], folder: Path | None) -> tuple[dict[str, list[Path]], list[str]]:
    """The files of each table that has all of them, and what is wrong with the others."""
    finder = cache(partial(_finder, folder))
    files, problems = dict[str, list[Path]](), []
    for name, table in tables.items():
        own = [absence_of(path) for path in table.file if not path.is_file()]
        if len(set(table.file)) < len(table.file):
            own.append(f"The table '{name}' names a file twice.")
        found = list(table.file)
        for wanted in table.find:
            find = finder()
            try:
                found += find(wanted)
            except InputError as error:
                table_name = wanted if name == HIERARCHY else name
                subject = folder if folder and folder.is_file() else f"{folder}: the table '{table_name}'"
                own.append(f"{subject} {error}")
        files |= {} if own else {name: found}
        problems += own
    return files, problems


def _finder(folder: Path | None) -> abc.Callable[[str], list[Path]]:
    if folder and is_database(folder):
        return partial(_find_in_database, folder)
    if folder and folder.is_file():
        raise InputError(f"{folder} is neither a folder nor a DuckDB file. If it is an archive, unpack it.")
    if folder is None or not folder.is_dir():
        raise InputError(f"The folder {folder} does not exist. Name the folder of the cohort's files.")
    candidates = sorted(path for path in folder.rglob("*") if split_name(path)[1] in SUFFIXES and not path.is_dir())
    return partial(_find, folder, candidates)


def _find_in_database(database: Path, wanted: str) -> list[Path]:
    with opened(database) as connection:
        table_named(connection, wanted)
    return [database]


def _find(folder: Path, candidates: list[Path], wanted: str) -> list[Path]:
    """One file for each consent group, by the first of the names that matches any."""
    for pattern in map(str.strip, wanted.lower().split("|")):
        by_consent = defaultdict(list)
        for path in candidates:
            stem = split_name(path)[0]
            dbgap = _DBGAP_NAME.match(stem)
            if fnmatchcase(dbgap["table"] if dbgap else stem, pattern):
                by_consent[dbgap and dbgap["consent"]].append(path)
        # One of a table's parts may have the table's own name.
        named = {path for paths in by_consent.values() for path in paths}
        may_have_parts = all(split_name(path.parent)[0] == pattern for path in named)
        if may_have_parts and named < set(parts := _parts(folder, candidates, pattern)):
            return parts
        for paths in by_consent.values():
            if len({split_name(path)[0] for path in paths}) > 1 or len({p.name for p in paths}) < len(paths):
                raise InputError(f"matches {' and '.join(map(str, paths))}. Keep one of them in the folder.")
        if by_consent:
            return [min(paths, key=lambda p: SUFFIXES.index(split_name(p)[1])) for paths in by_consent.values()]
    raise InputError(f"has no file named like {wanted}. Add it, decrypted and unzipped, or correct `find`.")


def _parts(folder: Path, candidates: list[Path], name: str) -> list[Path]:
    """The files in a folder that is named for the table, as Spark and data warehouses export a large one."""
    by_home = defaultdict(list)
    for path in candidates:
        homes = [home for home in path.relative_to(folder).parents if split_name(home)[0] == name]
        if homes and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts):
            by_home[homes[-1], split_name(path)[1]].append(path)
    if len(by_home) > 1:
        places = " and ".join(f"{suffix} files in {home}" for home, suffix in by_home)
        raise InputError(f"matches {places}. Keep one of them in the folder.")
    return next(iter(by_home.values()), [])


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
