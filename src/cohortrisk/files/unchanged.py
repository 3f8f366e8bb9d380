"""Make sure that the bytes which were read are the ones that the results name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cohortrisk.errors import InputError
from cohortrisk.files.delivery import sha256_of


def state_of(file: Path) -> tuple[int, ...]:
    """Changes with any edit: unlike the modification time, the change time cannot be set back."""
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def unchanged(files: Sequence[Path], planned: Sequence[str]) -> Iterator[dict[Path, str]]:
    """Gives each file's SHA-256, and refuses a file that is edited inside the block or is not as `planned`."""
    states = {file: state_of(file) for file in files}
    hashes = {file: sha256_of(file) for file in files}
    if planned and list(planned) != list(hashes.values()):
        _refuse([file for file in files if hashes[file] not in planned] or files)
    try:
        yield hashes
    finally:
        # An edit is also the likeliest cause of any error in reading.
        if edited := [file for file in files if not file.exists() or state_of(file) != states[file]]:
            _refuse(edited)


def _refuse(files: Sequence[Path]) -> None:
    raise InputError(*(f"{file} was changed during the run. Finish editing it, and run again." for file in files))
