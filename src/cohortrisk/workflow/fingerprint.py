"""Digests of the code and data behind a job, since Snakemake sees neither imports nor older files."""

import hashlib
import json
import os
import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from cohortrisk.config.shipped import PACKAGE, ROOT
from cohortrisk.config.vocabulary import VOCABULARY_FILE
from cohortrisk.files.delivery import sha256_of
from cohortrisk.files.unchanged import state_of

LAST_STAGES = ("disclosure", "plots", "report")
"""Packages that only the last two steps may load. `script.run` enforces that."""
LAST_STEPS = ("publish", "report")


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
def code_digest(*, with_last_stages: bool) -> str:
    """Of every file in the package, every script and every library. No list of imports is kept, so none goes stale."""
    left_out = {"bundle"} if with_last_stages else {"bundle", *LAST_STAGES}
    parts = (path for path in PACKAGE.iterdir() if path.name not in left_out)
    files = [file for part in sorted(parts) for file in ([part] if part.is_file() else sorted(part.rglob("[!.]*")))]
    files = [file for file in files if file.is_file() and "__pycache__" not in file.parts]
    files += [*sorted((ROOT / "scripts").glob("*.py")), VOCABULARY_FILE]
    libraries = {name: version for name, version in library_versions().items() if "snakemake" not in name}
    return digest(json.dumps(libraries), *(file.read_bytes() for file in files))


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
