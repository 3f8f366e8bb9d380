"""Where the workflow and its studies, mappings and equations are, in a checkout or an installed wheel."""

from pathlib import Path

from cohortrisk.errors import InputError, suggest

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
CONFIG = ROOT / "config"


def shipped_files(folder: str) -> dict[str, Path]:
    """The YAML files in one folder of `config/`, by name."""
    return {path.stem: path for path in sorted((CONFIG / folder).glob("*.yaml"))}


def locate(name_or_path: str, folder: str, relative_to: Path, what: str) -> Path:
    """The file meant by a shipped name, or by a path, which has a suffix or a folder in it."""
    path = Path(name_or_path).expanduser()
    if path.suffix or len(path.parts) > 1:
        if not (relative_to / path).is_file():
            raise InputError(f"The {what} file {relative_to / path} does not exist.")
        return (relative_to / path).resolve()
    shipped = shipped_files(folder)
    if name_or_path not in shipped:
        raise InputError(
            f"No shipped {what} is called '{name_or_path}'. {suggest(name_or_path, shipped)} "
            "Give a file of your own by its path, with its suffix."
        )
    return shipped[name_or_path]
