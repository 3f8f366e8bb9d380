"""Another model, with its level, or its level and slope, reset to the local data."""

from typing import Literal, Self

from pydantic import model_validator

from cohortrisk.config.settings import OneOrMore, Sql
from cohortrisk.errors import InputError
from cohortrisk.models.formulas import names_in
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.task import Fit, Task
from cohortrisk.models.wrapper import Wrapper


class Recalibrated(Wrapper):
    """Shifts a model's log cumulative hazard, or log odds for a yes or no, until its mean risk is the observed risk."""

    kind: Literal["recalibrated"]
    method: Literal["level", "slope"] = "level"
    """`slope` first rescales the risks by a Cox fit, or a logistic one for a yes or no, and then sets the level."""
    by: OneOrMore[Sql] = []
    """Variables or expressions whose groups are each recalibrated on their own."""
    fit_on: Literal["training", "scored"] = "training"
    """`scored` uses the outcomes of the very people being scored, which flatters calibration."""

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.method == "level" and not self.model.is_risk:
            raise InputError("A score on its own scale needs `method: slope` to become a risk.")
        return self

    def own_inputs(self) -> list[str]:
        return names_in(self.by)

    def fit(self, task: Task) -> Fit:
        from cohortrisk.models.fitting.recalibration import recalibrate

        return recalibrate(self, task)

    def describe(self) -> str:
        what = "Its level was" if self.method == "level" else "Its slope and level were"
        groups = f", by {listed_labels(self.by)}" if self.by else ""
        return f"{self.model.describe()} {what} recalibrated in the {self.fit_on} rows{groups}."

    def departures(self) -> list[str]:
        own = "It was recalibrated on the outcomes of the people it scores, which flatters its calibration."
        return [*super().departures(), *([own] if self.fit_on == "scored" else [])]

    @property
    def learns(self) -> bool:
        return self.fit_on == "training" or self.model.learns

    @property
    def reads_scored_outcomes(self) -> bool:
        return self.fit_on == "scored" or self.model.reads_scored_outcomes
