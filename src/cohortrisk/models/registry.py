"""Find the kind of model that a study names. A kind is the module of that name in `kinds/`."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from cohortrisk.errors import InputError, suggest
from cohortrisk.models import kinds
from cohortrisk.models.base import Model


def kind_names() -> list[str]:
    return sorted(module.name for module in iter_modules(kinds.__path__))


def schema_of(kind: str) -> type[Model]:
    if kind not in kind_names():
        raise InputError(f"Unknown kind of model '{kind}'. {suggest(kind, kind_names())}")
    module = import_module(f"{kinds.__name__}.{kind}")
    (schema,) = (
        found
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, Model) and found.__module__ == module.__name__
    )
    return schema


def _by_kind(given: Any, info: ValidationInfo) -> Any:
    if isinstance(given, Model):
        return given
    if not isinstance(given, dict) or "kind" not in given:
        raise InputError(f"A model needs the key 'kind', which is one of: {', '.join(kind_names())}.")
    return schema_of(given["kind"]).model_validate(given, context=info.context)


AnyModel = Annotated[SerializeAsAny[Model], BeforeValidator(_by_kind)]
