"""A study's rule for missing predictors. The package `missing` applies it."""

from contextlib import suppress
from math import isfinite
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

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

    method: Literal["conditional", "multiple", "training", "scored", "term_means", "none"] = "conditional"
    """`conditional`: the mean risk over draws given the model's other inputs, as in use. `multiple`: copies drawn with
    the outcome and pooled by Rubin's rules, as if all were measured. `none`: people who lack an input go unscored.
    The rest are departures. `training`: the training rows' mean or commonest value, and nothing if the design has none.
    `scored`: those of the people being scored. `term_means`: each model term's mean within the groups in `by`."""
    draws: int = Field(20, ge=2, le=200)
    """How many times `conditional` and `multiple` draw each missing value."""
    copies: str | None = None
    """With `multiple`: the column that numbers the copies in files that you imputed, such as `.imp` from mice or
    `_mi_m` from Stata. For Stata's wide style it is `_mi_miss`, and for a file for each copy `_file`."""
    by: OneOrMore[Sql] = []
    """The variables whose groups `term_means` works within."""
    fill: OneOrMore[Fill] = []
    """Fixed values, which come before the method."""
    extrapolate: OneOrMore[Name] = []
    """Variables to impute even for a group in which nobody has them. By default that stops the run."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.by and self.method != "term_means":
            raise InputError("`by` goes with `method: term_means` only.")
        if self.copies and self.method != "multiple":
            raise InputError("`copies` goes with `method: multiple` only.")
        if self.copies and self.fill:
            raise InputError("Your `copies` are filled in already. Leave out `fill`.")
        return self

    @property
    def is_drawn(self) -> bool:
        return self.method in ("conditional", "multiple")

    def inputs(self) -> list[str]:
        """The variables that its groups and conditions read."""
        return names_in([*self.by, *(fill.where for fill in self.fill if fill.where)])

    def describe(self, *, has_fits: bool = True) -> str:
        fitting = (
            f"Models were fitted to their training rows imputed {self.draws} times with those rows' outcomes, "
            "compatibly with the model's terms: regressions to all the copies, "
            "and other learners and recalibrations to one."
        )
        pooling = (
            "and results were pooled by Rubin's rules. They are as if every predictor had been measured, which may "
            "be better than in use."
        )
        if self.copies:
            return (
                f"Missing predictors came from the imputed copies in the files, {pooling} Scored outcomes may have "
                "reached those imputations, and never a fit that held people out: its training rows were imputed anew."
            )
        if self.method == "conditional" and not has_fits:
            return (
                f"Where a predictor was missing, the risk was the mean over {self.draws} draws of it from chained "
                "equations on that model's other predictors."
            )
        return {
            "conditional": f"Where a predictor was missing, the risk was the mean over {self.draws} draws of it from "
            "chained equations on that model's other predictors and no outcome, learned from the training rows or, "
            f"without any, from the scored people. {fitting}",
            "multiple": f"Missing predictors were imputed {self.draws} times by chained equations with the outcome, "
            f"cohort and subgroup variables and the models' terms, {pooling} Scored outcomes reached these imputations "
            f"and never a fit. {fitting * has_fits}".strip(),
            "training": "Missing predictors took the mean or commonest value of the training rows, if any.",
            "scored": "Missing predictors took the mean or commonest value of the people being scored.",
            "term_means": "A missing model term took its mean within groups of "
            f"{', '.join(self.by) or 'all rows'}, among the training rows and the scored rows separately.",
            "none": "People who lacked a predictor were not scored.",
        }[self.method]

    def departures(self) -> list[str]:
        own = [self.describe()] if self.method in ("training", "scored", "term_means") else []
        own += [f"Missing {name} was imputed even in groups where nobody had a value." for name in self.extrapolate]
        return own + [
            f"Missing {name} was set to {value}" + (f" where {fill.where}." if fill.where else ".")
            for fill in self.fill
            for name, value in fill.values.items()
        ]
