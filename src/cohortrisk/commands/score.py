"""`cohortrisk score`: add each row's risk to a table."""

from typing import Any

from cohortrisk.errors import InputError
from cohortrisk.models.score import score_file


def score(values: list[str], **arguments: Any) -> None:
    if wrong := [entry for entry in values if "=" not in entry]:
        raise InputError(f"--set {wrong[0]}: Name the input too, as in --set region=low.")
    by_input = {name: value for name, _, value in (entry.partition("=") for entry in values)}
    print(*score_file(values=by_input, **arguments).messages, sep="\n")
