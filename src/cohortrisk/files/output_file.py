"""Write a file that a command is asked for: whole or not at all, and never over someone else's.

A CSV file has no place for a mark, so a hidden file beside each output holds the SHA-256 of what was written.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cohortrisk.errors import InputError
from cohortrisk.files.delivery import sha256_of


def check_may_write(output: Path, overwrite: bool) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give the output another name.")
    if os.path.lexists(output) and not overwrite and not _is_as_written(output):
        raise InputError(
            f"{output} exists already, and is not an unchanged output of cohortrisk. "
            "Give the output another name, or add --overwrite to replace it."
        )


@contextmanager
def writing(output: Path, overwrite: bool) -> Iterator[Path]:
    """A path to write to. The file takes the output's name once it is whole."""
    try:
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".cohortrisk-") as folder:
            partial, receipt = Path(folder, "output"), Path(folder, "receipt")
            yield partial
            receipt.write_text(sha256_of(partial))
            check_may_write(output, overwrite)
            partial.replace(output)
            receipt.replace(_receipt_of(output))
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else "is the disk full?"
        raise InputError(f"{output} cannot be written: {reason}") from None


def _is_as_written(output: Path) -> bool:
    receipt = _receipt_of(output)
    return output.is_file() and receipt.is_file() and receipt.read_bytes() == sha256_of(output).encode()


def _receipt_of(output: Path) -> Path:
    return output.with_name(f".{output.name}.cohortrisk")
