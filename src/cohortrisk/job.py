"""What every workflow script shares: its arguments, whole outputs only, and failing without a traceback."""

import argparse
import gc
import inspect
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from cohortrisk.delivery import draft_of, files_in
from cohortrisk.errors import problems_as_messages

Output = Annotated[Path, "output"]
"""A file or folder that takes its real name only once the step has finished."""
JobSettings = dict[str, Any]
_CONTENTS = ".contents"


def run(step: Callable[..., None]) -> None:
    """Call `step` with one command-line option for each of its parameters.

    A parameter called `settings` is read from standard input as JSON, where no length limit applies.
    """
    gc.freeze()  # Spares the collector the libraries' objects, above all at exit.
    parameters = inspect.signature(step).parameters
    parser = argparse.ArgumentParser(description=step.__doc__)
    for name, parameter in parameters.items():
        if name != "settings":
            parser.add_argument(
                "--" + name.replace("_", "-"),
                type=parameter.annotation if parameter.annotation in (int, str) else Path,
                nargs="*" if parameter.annotation == list[Path] else None,
                required=True,
            )
    arguments = vars(parser.parse_args())
    if "settings" in parameters:
        arguments["settings"] = json.load(sys.stdin)
    outputs = {name: arguments[name] for name in parameters if parameters[name].annotation == Output}
    drafts = {name: draft_of(path) for name, path in outputs.items()}
    try:
        with problems_as_messages():
            remove(*drafts.values())
            step(**arguments | drafts)
            for name, path in outputs.items():
                if drafts[name].is_dir():
                    (drafts[name] / _CONTENTS).write_text(json.dumps(list(files_in([drafts[name]]))))
                remove(path)
                drafts[name].rename(path)
    finally:
        remove(*drafts.values())


def is_whole(folder: Path) -> bool:
    """False for a job's output that has lost some of its files."""
    listing = folder / _CONTENTS
    return not listing.is_file() or all((folder / name).exists() for name in json.loads(listing.read_bytes()))


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
