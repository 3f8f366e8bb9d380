"""Paths as they are written into files, the same on every system."""

import os
from pathlib import Path


def path_from(folder: Path, target: Path) -> str:
    """Relative where it can be. On Windows, no relative path leads to another drive."""
    is_on_one_drive = target.absolute().drive.lower() == folder.absolute().drive.lower()
    return (Path(os.path.relpath(target, folder)) if is_on_one_drive else target.absolute()).as_posix()
