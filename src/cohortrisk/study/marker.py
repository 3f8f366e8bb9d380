"""A study's `marker`: a test's result that is often zero, and how it updates a pretest risk."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from cohortrisk.config.settings import Name, Settings
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.base import Model
from cohortrisk.models.equations import NamedEquation
from cohortrisk.models.formulas import Update
from cohortrisk.models.imputation import checked_value
from cohortrisk.models.pretest import update_of


class Examples(Settings):
    """Made-up people, to show what one model expects of the test and what each result would mean."""

    columns: list[Name] = Field(min_length=1)
    """The model's variables, and for post-test risks either `pretest_risk` or the usual pretest equation's."""
    people: list[list[float | str]] = Field(min_length=1, max_length=200)
    """Each person's values, in the order of `columns`; 1 or 0 for yes or no."""
    published: NamedEquation | None = None
    """A published update to show beside the fitted one: a shipped equation's name or a file's path."""

    @model_validator(mode="after")
    def _check_people(self) -> Self:
        if {len(person) for person in self.people} != {len(set(self.columns))}:
            raise InputError("Give each of the `people` one value for each of the `columns`, and each column once.")
        for person in self.people:
            person[:] = map(checked_value, self.columns, person)
        if self.published:
            update_of(self.published)
        return self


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

    def wording(self) -> dict[str, Any]:
        """What the report says of it."""
        checks = {name: one.published.verification for name, one in self.examples.items() if one.published}
        return self.model_dump(exclude={"examples"}) | {"verification": checks}

    def problems(self, models: Mapping[str, Model], variables: Sequence[str]) -> Iterator[str]:
        logistic = [name for name, model in models.items() if model.kind == "logistic"]
        if self.variable not in variables:
            yield f"No cohort's mapping gives the variable '{self.variable}'. {suggest(self.variable, variables)}"
        if not logistic:
            yield "It needs a model with `kind: logistic`."
        if (self.examples or self.calculator) and not self.update:
            yield "`examples` and `calculator` need `update`, which gives the categories."
        for name, model in models.items():
            if self.variable in model.inputs():
                yield f"The model '{name}' reads '{self.variable}', which is the outcome. Take it out."
        for name in [*self.examples, *filter(None, [self.calculator])]:
            if name not in logistic:
                yield f"No logistic model is called '{name}'. {suggest(name, logistic)}"
            elif examples := self.examples.get(name):
                needed = [
                    *models[name].inputs(),
                    *(update_of(examples.published).expects() if examples.published else []),
                ]
                if lacking := sorted(set(needed) - set(examples.columns)):
                    yield f"examples > {name}: Add {', '.join(lacking)} to the `columns`."
