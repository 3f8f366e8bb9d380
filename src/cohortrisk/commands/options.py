"""Options that several commands take."""

from collections.abc import Sequence

from cohortrisk.errors import InputError


def values_by_input(entries: Sequence[str]) -> dict[str, str]:
    if wrong := [entry for entry in entries if "=" not in entry]:
        raise InputError(f"--set {wrong[0]}: Name the input too, as in --set region=low.")
    return {name: value for name, _, value in (entry.partition("=") for entry in entries)}
