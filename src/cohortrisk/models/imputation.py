"""A study's rule for missing predictors. `fitting/missing_inputs.py` applies it."""

from contextlib import suppress
from math import isfinite
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from cohortrisk.config.settings import Name, OneOrMore, Settings, Sql
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.equations.formulas import names_in


def number_in(value: float | str) -> float | str:
    """A number that was typed in quotation marks, as a number. Other text stays as it is."""
    with suppress(ValueError):
        if isfinite(float(value)):
            return float(value)
    return value


def checked_value(name: str, value: float | str) -> float | str:
    """A typed value, unless it is one that a variable of the vocabulary cannot take."""
    if not (variable := vocabulary().get(name)):
        return value
    if variable.levels:
        if value not in variable.levels:
            raise InputError(f"'{value}' is not a value of {name}. {suggest(value, variable.levels)}")
        return value
    low, high = variable.plausible or (0, 1)
    value = number_in(value)
    if isinstance(value, str) or not low <= value <= high:
        raise InputError(f"{name} takes a number from {low:g} to {high:g}, not '{value}'.")
    return value


def _checked_values(values: dict[str, float | str]) -> dict[str, float | str]:
    return {name: checked_value(name, value) for name, value in values.items()}


ValueOfEach = Annotated[dict[Name, float | str], AfterValidator(_checked_values)]


class Fill(Settings):
    values: ValueOfEach
    """The value that each variable takes where it is missing; 1 or 0 for yes or no."""
    where: Sql | None = None
    """The rows that this holds for; all by default."""


class Imputation(Settings):
    """What a model is given in place of a missing predictor."""

    method: Literal["training", "scored", "term_means", "none"] = "training"
    """`training`: the training rows' mean or commonest value, and nothing if the design has none.
    `scored`: those of the people being scored. `term_means`: each model term's mean within the groups
    in `by`. `none`: people who lack an input go unscored."""
    by: OneOrMore[Sql] = []
    """The variables whose groups `term_means` works within."""
    fill: OneOrMore[Fill] = []
    """Fixed values, which come before the method."""

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        if self.by and self.method != "term_means":
            raise InputError("`by` goes with `method: term_means` only.")
        return self

    def inputs(self) -> list[str]:
        """The variables that its groups and conditions read."""
        return names_in([*self.by, *(fill.where for fill in self.fill if fill.where)])

    def describe(self) -> str:
        return {
            "training": "Missing predictors took the mean or commonest value of the training rows, if any.",
            "scored": "Missing predictors took the mean or commonest value of the people being scored.",
            "term_means": "A missing model term took its mean within groups of "
            f"{', '.join(self.by) or 'all rows'}, among the training rows and the scored rows separately.",
            "none": "People who lacked a predictor were not scored.",
        }[self.method]

    def departures(self) -> list[str]:
        fills = [
            f"Missing {name} was set to {value}" + (f" where {fill.where}." if fill.where else ".")
            for fill in self.fill
            for name, value in fill.values.items()
        ]
        return [self.describe(), *fills] if self.method in ("scored", "term_means") else fills
