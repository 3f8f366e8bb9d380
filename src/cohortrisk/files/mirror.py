"""An estimate seen from its other side: a contrast the other way round, or one minus a rate."""

from typing import Any

_SOURCES = {
    "estimate": "estimate",
    "apparent": "apparent",
    "lower": "upper",
    "upper": "lower",
    "at_least": "at_most",
    "at_most": "at_least",
}


def mirrored(values: Any, whole: float = 0) -> dict[str, Any]:
    """Each value of a row's mapping or of a table, taken from `whole`, so that lower and upper limits change places."""
    return {name: whole - values[source] for name, source in _SOURCES.items() if source in values}


def other_way_round(pair: Any) -> dict[str, Any]:
    """What changes in a difference between two models, or a table of them, when the models change places."""
    return {"model": pair["versus_model"], "versus_model": pair["model"], **mirrored(pair)}
