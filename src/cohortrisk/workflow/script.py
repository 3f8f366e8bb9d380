"""What every workflow script shares: its arguments, whole outputs only, and failing without a traceback."""

import argparse
import gc
import inspect
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import TypeAdapter

from cohortrisk.errors import problems_as_messages
from cohortrisk.files.delivery import draft_of, files_in
from cohortrisk.workflow.fingerprint import LAST_STAGES, LAST_STEPS

Output = Annotated[Path, "output"]
"""A file or folder that takes its real name only once the step has finished."""
FINISHED = ".finished"
"""In the rules, this file stands for its folder. Snakemake empties a folder that is an output, users' files and all."""
_CONTENTS = ".contents"


def run(step: Callable[..., None]) -> None:
    """Call `step` with one command-line option for each of its parameters.

    A parameter called `settings` is read as its annotated type from standard input, where no length limit applies.
    """
    gc.freeze()  # Spares the collector the libraries' objects, above all at exit.
    parameters = inspect.signature(step).parameters
    parser = argparse.ArgumentParser(description=step.__doc__)
    for name, parameter in parameters.items():
        if name != "settings":
            parser.add_argument(
                "--" + name.replace("_", "-"),
                type=parameter.annotation if parameter.annotation in (int, str) else _path,
                nargs="*" if parameter.annotation == list[Path] else None,
                required=True,
            )
    arguments = vars(parser.parse_args())
    if "settings" in parameters:
        schema = parameters["settings"].annotation
        arguments["settings"] = TypeAdapter(schema).validate_python(json.load(sys.stdin))
    outputs = {name: arguments[name] for name in parameters if parameters[name].annotation == Output}
    drafts = {name: draft_of(path) for name, path in outputs.items()}
    try:
        with problems_as_messages():
            remove(*drafts.values())
            step(**arguments | drafts)
            _check_fingerprint_covers_what_ran()
            for name, path in outputs.items():
                if drafts[name].is_dir():
                    _replace_contents(path, drafts[name])
                else:
                    drafts[name].replace(path)
    finally:
        remove(*drafts.values())


def _path(text: str) -> Path:
    return Path(text).parent if Path(text).name == FINISHED else Path(text)


def _contents(folder: Path) -> list[Path]:
    """The files that a step last wrote there."""
    listing = folder / _CONTENTS
    return [folder / name for name in json.loads(listing.read_bytes())] if listing.is_file() else []


def _replace_contents(folder: Path, draft: Path) -> None:
    remove(*_contents(folder))
    files = files_in([draft])
    folder.mkdir(exist_ok=True)
    (folder / _CONTENTS).write_text(json.dumps(list(files)))
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.replace(folder / name)
    (folder / FINISHED).touch()


def _check_fingerprint_covers_what_ran() -> None:
    loaded = [name for name in LAST_STAGES if f"cohortrisk.{name}" in sys.modules]
    if loaded and Path(sys.argv[0]).stem not in LAST_STEPS:
        raise RuntimeError(f"This step loads {loaded}, whose changes would not rerun it.")


def is_whole(folder: Path) -> bool:
    """False for a job's output that has lost some of its files."""
    return all(file.exists() for file in _contents(folder))


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
