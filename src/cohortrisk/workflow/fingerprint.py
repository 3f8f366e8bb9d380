"""Digests of the code and data behind a job, since Snakemake sees neither imports nor older files."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from cohortrisk.cohorts.unchanged import state_of
from cohortrisk.config.vocabulary import VOCABULARY_FILE
from cohortrisk.delivery import sha256_of

PACKAGE = Path(__file__).resolve().parents[1]
_IMPORT = re.compile(r"^ *(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_FOR_TYPE_CHECKING = re.compile(r"^if TYPE_CHECKING:\n(?:    .*\n|\n)+", re.MULTILINE)


def digest(*parts: str | bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hashed.hexdigest()[:16]


@cache
def library_versions() -> dict[str, str]:
    """The installed version of each library that we require."""
    versions = {}
    for requirement in metadata.requires("cohortrisk") or []:
        name = re.split(r"[^\w.-]", requirement)[0]
        with suppress(metadata.PackageNotFoundError):  # Some are for other platforms.
            versions[name] = metadata.version(name)
    return versions


@cache
def code_digest(script: Path) -> str:
    """Changes with the script, any file of ours that it can reach, the vocabulary or a library."""
    libraries = {name: version for name, version in library_versions().items() if "snakemake" not in name}
    files = [*sorted(files_behind(script) - {script}), script, VOCABULARY_FILE]
    return digest(json.dumps(libraries), *(file.read_bytes() for file in files))


def files_behind(script: Path) -> set[Path]:
    found: set[Path] = set()
    pending = [script]
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            pending.extend(_used_by(file))
    return found


@cache
def _used_by(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    names = set(_imported_names(file.read_text(encoding="utf-8")))
    used = [module for name in names for module in _modules_run_by_importing(name)]
    if "pkgutil" in names:
        # It loads, by discovery, the modules of each package that it imports.
        for name in names:
            if name.startswith("cohortrisk."):
                used += _path_of(name).glob("*.py")
    if file.name == "__init__.py" and file.parent != PACKAGE:
        used += _data_files(file.parent)
    return used


def modules_imported_by(file: Path) -> list[str]:
    """Ours, and only those that the file itself names."""
    parents = (name.rpartition(".")[0] for name in _imported_names(file.read_text(encoding="utf-8")))
    return [name for name in dict.fromkeys(parents) if name.startswith("cohortrisk.")]


def _imported_names(source: str) -> Iterator[str]:
    """At any depth, since heavy libraries are imported inside functions. A parser would slow every run's start."""
    for module, names in _IMPORT.findall(_FOR_TYPE_CHECKING.sub("", source)):
        is_ours = module.startswith("cohortrisk")
        for name in re.findall(r"[\w.]+", names):
            yield f"{module}.{name}" if is_ours else module or name


def _path_of(name: str) -> Path:
    return PACKAGE.joinpath(*name.split(".")[1:])


@cache
def _modules_run_by_importing(name: str) -> list[Path]:
    parts = name.split(".")
    if parts[0] != "cohortrisk":
        return []
    paths = (_path_of(".".join(parts[:length])) for length in range(1, len(parts) + 1))
    return [file for path in paths for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()]


def _data_files(folder: Path) -> Iterator[Path]:
    """A package's templates and styles, without those of its subpackages."""
    for path in folder.iterdir():
        if path.name.startswith((".", "__")) or path.suffix == ".py" or (path / "__init__.py").exists():
            continue
        yield from _data_files(path) if path.is_dir() else [path]


def file_hash(file: Path, cache_folder: Path) -> str:
    """A data file's SHA-256, read again only once the file system has seen the file change."""
    remembered = cache_folder / f"{digest(str(file.resolve()), repr(state_of(file)))}.sha256"
    if not remembered.exists():
        write_whole(remembered, sha256_of(file))
    return remembered.read_text()


def write_whole(file: Path, text: str) -> None:
    """Jobs on a cluster each read the Snakefile, so none may see another's half-written file."""
    draft = file.with_name(f".{os.uname().nodename}.{os.getpid()}.{file.name}")
    draft.write_text(text)
    draft.replace(file)
