"""What every workflow script shares: its arguments, whole outputs only, and failing without a traceback."""

import gc
import inspect
import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import TypeAdapter

from cohortrisk.errors import print_in_utf8, problems_as_messages
from cohortrisk.files.delivery import draft_of, files_in
from cohortrisk.workflow.fingerprint import code_of

Output = Annotated[Path, "output"]
"""A file or folder that takes its real name only once the step has finished."""
FINISHED = ".finished"
"""In the rules, this file stands for its folder. Snakemake empties a folder that is an output, users' files and all."""
_CONTENTS = ".contents"


_ENVIRONMENT = {
    # Sums in BLAS depend on its number of threads, so it gets one, and our own code uses the rest.
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"], "1"),
    # Pydantic would otherwise search every installed package for plugins.
    "PYDANTIC_DISABLE_PLUGINS": "1",
}


class JobSettings(str):
    """A rule's parameter. Snakemake stores, compares and prints the digest, and the script reads the JSON."""

    json: str

    def __new__(cls, digest: str, json: str = "") -> Self:
        settings = super().__new__(cls, digest)
        settings.json = json
        return settings


def run(step: Callable[..., None]) -> None:
    """Call `step` with the job's inputs, outputs, wildcards, parameters and threads that have its parameters' names."""
    gc.freeze()  # Spares the collector the libraries' objects, above all at exit.
    os.environ.update(_ENVIRONMENT)
    job, parameters = step.__globals__["snakemake"], inspect.signature(step).parameters
    with Path(job.log[0]).open("wb") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    print_in_utf8()
    given = {
        **dict(job.wildcards.items()),
        **dict(job.params.items()),
        **dict(job.input.items()),
        "threads": job.threads,
    }
    given |= dict(job.output.items())
    arguments = {name: _as_type(given[name], parameter.annotation) for name, parameter in parameters.items()}
    outputs = {name: arguments[name] for name in parameters if parameters[name].annotation == Output}
    drafts = {name: draft_of(path) for name, path in outputs.items()}
    try:
        with problems_as_messages():
            remove(*drafts.values())
            step(**arguments | drafts)
            _check_digest_covers_what_ran(Path(step.__globals__["__file__"]).stem)
            for name, path in outputs.items():
                if drafts[name].is_dir():
                    _replace_contents(path, drafts[name])
                else:
                    drafts[name].replace(path)
    finally:
        remove(*drafts.values())


def _as_type(given: Any, annotation: Any) -> Any:
    if isinstance(given, JobSettings):
        return TypeAdapter(annotation).validate_python(json.loads(given.json))
    if annotation == list[Path]:
        return [_path(text) for text in ([given] if isinstance(given, str) else given)]
    return int(given) if annotation is int else _path(given)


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


def _check_digest_covers_what_ran(script: str) -> None:
    loaded = {
        Path(str(module.__file__)).resolve() for name, module in sys.modules.items() if name.startswith("cohortrisk.")
    }
    if missed := loaded - code_of(script):
        raise RuntimeError(f"This step loads {missed}, whose changes would not rerun it.")


def is_whole(folder: Path) -> bool:
    """False for a job's output that has lost some of its files."""
    return all(file.exists() for file in _contents(folder))


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
