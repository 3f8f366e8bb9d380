"""From scored records to tidy tables. Calling this package calls `cohortrisk.evaluate.evaluation.evaluate`."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """Importing a package sets its name in the parent, which would replace a function of that name."""

    def __call__(self, *arguments: Any, **settings: Any) -> Any:
        return import_module(".evaluation", __name__).evaluate(*arguments, **settings)


sys.modules[__name__].__class__ = _CallablePackage
