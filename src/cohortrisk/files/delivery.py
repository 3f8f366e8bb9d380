"""Copy a study's finished files into `results/`, where the user keeps files too.

A list of what we wrote stays beside the results. Nothing else there is ever replaced or removed.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from cohortrisk.errors import InputError

RECEIPT = ".cohortrisk.json"


@dataclass(frozen=True)
class Receipt:
    """Whose results a folder holds."""

    study_file_id: str
    simulated: bool
    files: dict[str, list[str]] = field(default_factory=dict)
    """The SHA-256 of each file that we wrote. While one is being replaced, it may have either of two."""

    @classmethod
    def read(cls, folder: Path) -> "Receipt | None":
        try:
            return cls(**json.loads((folder / RECEIPT).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, folder: Path) -> None:
        draft = draft_of(folder / RECEIPT)
        draft.write_text(json.dumps(asdict(self), indent=1, sort_keys=True) + "\n")
        draft.replace(folder / RECEIPT)


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def draft_of(path: Path) -> Path:
    """Where a file is written until it is whole."""
    return path.with_name(f".partial.{path.name}")


def files_in(folders: Iterable[Path]) -> dict[str, Path]:
    """By their paths within those folders."""
    found = ((folder, file) for folder in folders for file in sorted(folder.rglob("[!.]*")) if file.is_file())
    return {file.relative_to(folder).as_posix(): file for folder, file in found}


def is_delivered(sources: Iterable[Path], folder: Path) -> bool:
    """Whether every one of these folders' files reached the results, and is still there."""
    receipt, files = Receipt.read(folder), files_in(sources)
    if not (receipt and files):
        return False
    return all(
        receipt.files.get(name) == [sha256_of(file)] and _has_content(folder / name) for name, file in files.items()
    )


def _has_content(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0


def check_replaceable(names: Iterable[str], folder: Path, receipt: Receipt | None) -> None:
    problems = []
    for name in names:
        file, written = folder / name, receipt.files.get(name, []) if receipt else []
        if blocking := next((path for path in file.parents if path.is_file()), file if file.is_dir() else None):
            problems.append(f"{blocking} is in the way of the results. Move it, or run in another folder.")
        elif _has_content(file) and sha256_of(file) not in written:
            origin = "was changed since cohortrisk wrote it" if written else "was not written by cohortrisk"
            problems.append(f"{file} {origin}, and this run would replace it. Rename or delete it, and run again.")
    if problems:
        raise InputError(*dict.fromkeys(problems))


def _check_are_closed(files: Iterable[Path]) -> None:
    """Windows renames no file that is open, as in Word. Finding that out halfway would mix old and new results."""
    for file in filter(Path.is_file, files):
        try:
            file.rename(file)
        except PermissionError:
            raise InputError(f"{file} is open in another program. Close it there, and run again.") from None


def deliver(sources: list[Path], folder: Path, owner: Receipt) -> None:
    """Replace the earlier results by these folders' files. If there is no room for them all, nothing changes."""
    files, earlier = files_in(sources), Receipt.read(folder) or owner
    check_replaceable(files, folder, earlier)
    _check_are_closed(folder / name for name in earlier.files | files)
    hashes = {name: [sha256_of(file)] for name, file in files.items()}
    either = {name: [*earlier.files.get(name, []), *hashes.get(name, [])] for name in earlier.files | hashes}
    try:
        for name, file in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, draft_of(folder / name))
        replace(owner, files=either).write(folder)
        check_replaceable(files, folder, earlier)  # Again, since copying takes a while.
        for name in files:
            draft_of(folder / name).replace(folder / name)
    finally:
        for name in [*files, RECEIPT]:
            draft_of(folder / name).unlink(missing_ok=True)

    for name in earlier.files.keys() - files.keys():
        stale = folder / name
        is_inside = stale.resolve().is_relative_to(folder.resolve())
        if is_inside and stale.is_file() and sha256_of(stale) in earlier.files[name]:
            stale.unlink()
    replace(owner, files=hashes).write(folder)


def withdraw(folder: Path) -> None:
    """Remove the results that we wrote there, but for any that were edited since."""
    if receipt := Receipt.read(folder):
        deliver([], folder, receipt)
