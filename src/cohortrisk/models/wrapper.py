"""What the kinds that wrap another model share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from cohortrisk.models.base import Model
from cohortrisk.models.registry import AnyModel

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pandas as pd

    from cohortrisk.models.equations.format import Input
    from cohortrisk.target import Horizon, Target


class Wrapper(Model):
    model: AnyModel
    """The model to wrap: its settings, or the name of another of the study's models."""

    def own_inputs(self) -> list[str]:
        raise NotImplementedError

    def in_words_of(self, labels: Mapping[str, str]) -> Self:
        return super().in_words_of(labels).model_copy(update={"model": self.model.in_words_of(labels)})

    def inputs(self) -> list[str]:
        return list(dict.fromkeys([*self.model.inputs(), *self.own_inputs()]))

    def limits(self) -> dict[str, Input]:
        return self.model.limits()

    def never_imputed(self) -> list[str]:
        return self.model.never_imputed()

    def modifiers(self) -> list[str]:
        return [*self.model.modifiers(), *self.own_inputs()]

    def parts(self) -> list[Model]:
        return [self, *self.model.parts()]

    def departures(self) -> list[str]:
        return self.model.departures()

    def horizons(self, target: Target) -> list[Horizon]:
        return self.model.horizons(target)

    def outcome_variables(self) -> list[str]:
        return self.model.outcome_variables()

    def problems(self, target: Target) -> list[str]:
        return self.model.problems(target)

    def check(self, rows: pd.DataFrame) -> None:
        self.model.check(rows)

    @property
    def reads_scored_outcomes(self) -> bool:
        return self.model.reads_scored_outcomes

    @property
    def can_memorise(self) -> bool:
        return self.model.can_memorise

    @property
    def fits_every_copy(self) -> bool:
        return self.model.fits_every_copy

    @property
    def weighs_censoring(self) -> bool:
        return self.model.weighs_censoring

    @property
    def uses_threads(self) -> bool:
        return self.model.uses_threads

    @property
    def can_be_saved(self) -> bool:
        return self.model.can_be_saved
