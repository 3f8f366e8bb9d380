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

from cohortrisk.errors import problems_as_messages

Output = Annotated[Path, "output"]
"""A file or folder that takes its real name only once the step has finished."""
JobSettings = dict[str, Any]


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
    drafts = {name: path.with_name(f".partial.{path.name}") for name, path in outputs.items()}
    try:
        with problems_as_messages():
            remove(*drafts.values())
            step(**arguments | drafts)
            for name, path in outputs.items():
                remove(path)
                drafts[name].rename(path)
    finally:
        remove(*drafts.values())


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
