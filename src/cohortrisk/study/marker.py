"""A study's `marker`, which is short for making each of its logistic models a `two_stage` one."""

from typing import Any

from cohortrisk.config.settings import Name, Settings
from cohortrisk.models.base import Model
from cohortrisk.models.equations.examples import Examples
from cohortrisk.models.equations.formulas import Update
from cohortrisk.models.registry import schema_of


class Marker(Settings):
    """The study's outcome must be whether this result is above zero."""

    variable: Name
    """The result, as the cohorts' mappings name it."""
    update: Update | None = None
    """With this, each model is saved as an equation that updates a pretest risk."""
    risk_of: str = "the pretest risk's outcome"
    """What the updated risk is of, in words."""
    examples: dict[Name, Examples] = {}
    """By model."""
    calculator: Name | None = None
    """The model to write a workbook for. Its examples' `published` equation is used, if it has one."""

    def applied_to(self, name: str, model: Model) -> Model:
        if model.kind != "logistic":
            return model
        stages: dict[str, Any] = {"marker": self.variable, "update": self.update, "risk_of": self.risk_of}
        stages |= {"examples": self.examples.get(name), "calculator": name == self.calculator}
        return schema_of("two_stage").model_validate(dict(model) | stages | {"kind": "two_stage"})
