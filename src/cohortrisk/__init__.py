"""Validate, compare and repair clinical risk models on cohort files."""

from importlib import import_module, metadata
from typing import Any

__all__ = ["InputError", "evaluate", "load_model", "plots", "run"]
_HOMES = {"InputError": ".errors", "load_model": ".models.score.loaded", "run": ".commands.library"}


def __getattr__(name: str) -> Any:
    """Each part loads when it is first used, so that a job starts without the others."""
    if name == "__version__":
        return metadata.version(__name__)
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return (
        getattr(import_module(_HOMES[name], __name__), name) if name in _HOMES else import_module(f".{name}", __name__)
    )
