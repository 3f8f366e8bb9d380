"""Digests of the code and data behind a job, since Snakemake sees neither imports nor older files."""

import hashlib
import json
import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from uuid import uuid4

from cohortrisk.config.shipped import PACKAGE, ROOT
from cohortrisk.config.vocabulary import VOCABULARY_FILE
from cohortrisk.files.delivery import sha256_of
from cohortrisk.files.unchanged import state_of

SCRIPTS = sorted(file.stem for file in (ROOT / "scripts").glob("*.py"))
_HASHES = Path(".snakemake/cohortrisk")
_IMPORT = re.compile(r"^ *from cohortrisk([\w.]*) import (\([^)]*\)|.*)|import_module\(f\"cohortrisk([\w.]*)\.{", re.M)
_IMPORTED_AS = {"pyyaml": "yaml", "scikit-learn": "sklearn", "scikit-survival": "sksurv", "python-docx": "docx"}
_IMPORTED_AS |= {"pillow": "PIL", "glmstar": "glmnet", "xgboost-cpu": "xgboost", "python-calamine": "python_calamine"}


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
def _source(file: Path) -> str:
    return file.read_text(encoding="utf-8")


@cache
def _modules() -> dict[str, Path]:
    """Ours, by their names after `cohortrisk`, as in `.files.tsv`."""
    depth, modules = len(PACKAGE.parts), {}
    for file in PACKAGE.rglob("*.py"):
        name = "".join(f".{part}" for part in file.parts[depth:])
        modules[name.removesuffix(".py").removesuffix(".__init__")] = file
    return modules


@cache
def _reached_by(name: str) -> set[str]:
    """A module, with the packages above it. A package that is imported by name may load any of its modules."""
    return {module for module in _modules() if module.rpartition(".")[0] == name} | _with_packages(name)


def _with_packages(name: str) -> set[str]:
    return {name, *_with_packages(name.rpartition(".")[0])} if name else {name}


@cache
def _imported_by(file: Path) -> set[Path]:
    modules, reached = _modules(), set[str]()
    for module, names, package in _IMPORT.findall(_source(file)):
        for name in [f"{module}.{name}" for name in re.findall(r"\w+", names)] if names else [package]:
            reached |= _reached_by(name) if name in modules else _with_packages(module)
    return {modules[name] for name in reached if name in modules}


def code_of(*scripts: str) -> set[Path]:
    """The scripts, and every module of ours that they can come to load."""
    files, new = set[Path](), {ROOT / "scripts" / f"{script}.py" for script in scripts}
    while new:
        files |= new
        new = set().union(*map(_imported_by, new)) - files
    return files


@cache
def code_digest(*scripts: str) -> str:
    """Of their code, the data files beside it, and the versions of the libraries that it names."""
    modules = sorted(code_of(*scripts))
    folders = sorted({file.parent for file in modules if file.is_relative_to(PACKAGE)} - {PACKAGE})
    data = [
        file for folder in folders for file in sorted(folder.rglob("[!.]*.*")) if file.suffix not in (".py", ".pyc")
    ]
    code = "".join(_source(file) for file in modules if file != Path(__file__).resolve())
    libraries = {name: version for name, version in library_versions().items() if _IMPORTED_AS.get(name, name) in code}
    libraries.pop("snakemake", None)
    return digest(json.dumps(libraries), code, *(file.read_bytes() for file in [*data, VOCABULARY_FILE]))


def file_hash(file: Path) -> str:
    """A data file's SHA-256, read again only once the file system has seen the file change."""
    remembered = _HASHES / f"{digest(str(file.resolve()), repr(state_of(file)))}.sha256"
    if not remembered.exists():
        _HASHES.mkdir(parents=True, exist_ok=True)
        # Jobs on a cluster each read the Snakefile, so none may see another's half-written file.
        draft = remembered.with_suffix(f".{uuid4().hex}")
        draft.write_text(sha256_of(file))
        draft.replace(remembered)
    return remembered.read_text()
