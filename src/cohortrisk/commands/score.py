"""`cohortrisk score`: add each row's risk to a table."""

from typing import Any

from cohortrisk.models.score import score_file


def score(**arguments: Any) -> None:
    print(*score_file(**arguments).messages, sep="\n")
