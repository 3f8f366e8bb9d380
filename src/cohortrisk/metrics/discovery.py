"""Find the module behind a metric."""

import pkgutil
from functools import cache
from types import ModuleType

from cohortrisk.metrics import measures


@cache
def measure_module(measure: str) -> ModuleType:
    # Through pkgutil, which is how the workflow knows to rerun when any of that package's files changes.
    return pkgutil.resolve_name(f"{measures.__name__}.{measure}")
