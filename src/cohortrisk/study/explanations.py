"""A study's keys for asking why a group is served worse, what repairs it, and whether the data are enough."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from cohortrisk.config.settings import TRUE_OR_SETTINGS, Name, OneOrMore, Settings
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.models.base import Model
from cohortrisk.models.registry import AnyModel
from cohortrisk.sql import identifier


def supplied_risks(model: Model) -> set[str]:
    """Its inputs that already hold a risk or score."""
    return {name for part in model.parts() if part.kind == "column" for name in part.inputs()}


def predictors_of(model: Model) -> list[str]:
    return [name for name in model.inputs() if name not in supplied_risks(model)]


class CaseMix(Settings):
    """Split each gap in Uno's C between groups into case mix and the rest."""

    models: OneOrMore[Name] = Field([])
    """The models whose gaps are split. By default, all."""
    variables: OneOrMore[Name] = Field([], max_length=100)
    """What case mix consists of. By default, each model's own predictors."""

    def predictors(self, models: Mapping[str, Model]) -> dict[str, list[str]]:
        chosen = [name for name in models if name in self.models or not self.models]
        return {name: self.variables or predictors_of(models[name]) for name in chosen}


OptionalCaseMix = Annotated[CaseMix | None, TRUE_OR_SETTINGS]


class Repairs(Settings):
    """Compare ever larger repairs of one model, on held-out people."""

    model: Name
    """The model to repair."""
    by: OneOrMore[Name] = Field([])
    """An entry of `subgroups`, whose groups get a level and slope of their own. By default, the first."""
    refit: Name | None = None
    """The model that stands for starting afresh. By default, a Cox or logistic model of the same predictors."""

    def groups(self, subgroups: list[list[str]]) -> list[str]:
        """The variables, in the order that names the study's subgroups; none if no entry has them."""
        return next((names for names in subgroups if not self.by or set(names) == set(self.by)), [])

    def ladder(self, models: Mapping[str, Model], subgroups: list[list[str]]) -> dict[str, tuple[str, Model]]:
        """Each step's model and its name. One that the study has already is not fitted twice."""
        broken = models[self.model]
        # A user's own name may be a word of SQL, or hold a hyphen.
        by = [name if name in vocabulary() else identifier(name) for name in self.groups(subgroups)]
        # A score has no level until a slope turns it into a risk.
        methods = ["level", "slope"] if broken.is_risk else ["slope"]
        steps: dict[str, dict[str, Any]] = {
            method + suffix: {"kind": "recalibrated", "model": broken, "method": method, "by": groups}
            for suffix, groups in ([("", []), ("_by_group", by)] if by else [("", [])])
            for method in methods
        }
        if not self.refit and predictors_of(broken):
            steps["refit"] = {"kind": "cox", "predictors": predictors_of(broken)}
        ladder = {"none": (self.model, broken)} if broken.is_risk else {}
        for step, settings in steps.items():
            model = _any_model().validate_python(settings)
            twins = (named for named in models.items() if named[1].model_copy(update={"label": None}) == model)
            # No model of the user's has a dot in its name.
            ladder[step] = next(twins, (f"repair.{step}", model))
        if self.refit:
            ladder["refit"] = self.refit, models[self.refit]
        return {step: named for step, named in ladder.items() if step == "none" or named[0] != self.model}


@cache
def _any_model() -> TypeAdapter[Model]:
    return TypeAdapter(AnyModel)
