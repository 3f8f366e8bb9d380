"""Logistic regression, with an optional search for interactions and squares."""

from typing import Literal

from pydantic import Field

from cohortrisk.config.settings import Settings
from cohortrisk.models.predictors import Regression
from cohortrisk.models.task import Fit, Task


class Search(Settings):
    """Try every combination of added terms, and keep the simplest of those with the best cross-validated C."""

    interactions: int = Field(2, ge=0, le=3)
    """The most pairs of predictors that a candidate may add."""
    squares: bool = True
    """Whether a candidate may add the square of each continuous predictor."""
    digits: int = Field(3, ge=2, le=4)
    """Candidates whose C is the same to this many decimals are equally good."""


class LogisticModel(Regression):
    """Logistic regression, for an outcome that is known for everyone at the horizon."""

    kind: Literal["logistic"]
    search: Search | None = None
    """Adds terms by cross-validation within the training rows; `{}` takes the defaults."""
    folds: int = Field(10, ge=2, le=50)
    """For the search, and for the cross-validated C and R² of a study's `marker`."""

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.logistic import fit_logistic_model

        return fit_logistic_model(self, task)

    def describe(self) -> str:
        sentence = f"Logistic regression on {self._describe_predictors()}"
        if not self.search:
            return f"{sentence}."
        squares = " and a square of each continuous predictor" * self.search.squares
        return (
            f"{sentence}. Of all models that add up to {self.search.interactions} interactions{squares}, it is the "
            f"simplest with the best {self.folds}-fold cross-validated C, to {self.search.digits} decimals."
        )
