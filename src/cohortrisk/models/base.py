"""What every kind of model offers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from cohortrisk.config.settings import Settings

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pandas as pd

    from cohortrisk.models.equations.format import Input
    from cohortrisk.models.task import Fit, Task
    from cohortrisk.target import Horizon, Target


class Model(Settings):
    """One entry under a study's `models`."""

    kind: str
    """Which kind of model this is."""
    label: str | None = None
    """Its name in tables and figures."""

    def fit(self, task: Task) -> Fit:
        """Learn from the task's rows, which are imputed already. May raise `CannotFit`."""
        raise NotImplementedError

    def describe(self, target: Target) -> str:
        """A sentence for a methods section."""
        raise NotImplementedError

    def in_words_of(self, labels: Mapping[str, str]) -> Self:
        """A copy to describe, whose predictors have a study's labels."""
        return self

    def inputs(self) -> list[str]:
        """The variables that it reads."""
        raise NotImplementedError

    def limits(self) -> dict[str, Input]:
        """What an equation or a scale says about some of the inputs."""
        return {}

    def never_imputed(self) -> list[str]:
        return [name for name, given in self.limits().items() if given.optional]

    def imputable(self) -> list[str]:
        return [name for name in self.inputs() if name not in self.never_imputed()]

    def modifiers(self) -> list[str]:
        """The inputs by which the effects of others may differ, which imputation must allow for."""
        return []

    def parts(self) -> list[Model]:
        """Itself and the models inside it."""
        return [self]

    def departures(self) -> list[str]:
        """A sentence for each setting that departs from the sound default."""
        return []

    def horizons(self, target: Target) -> list[Horizon]:
        """Those of the target's at which it gives a risk."""
        return list(target.horizons)

    def outcome_variables(self) -> list[str]:
        """Variables that are part of the outcome, which it reads in the training rows alone."""
        return []

    def problems(self, target: Target) -> list[str]:
        """Why it cannot serve a study of this target."""
        return []

    def check(self, rows: pd.DataFrame) -> None:
        """Raise an InputError if the data contradict the settings."""

    @property
    def learns(self) -> bool:
        """Whether it needs training rows."""
        return True

    @property
    def can_memorise(self) -> bool:
        """Whether it can learn single people's outcomes, which Harrell's correction for optimism does not undo."""
        return False

    @property
    def is_risk(self) -> bool:
        """False for a score on a scale of its own."""
        return True

    @property
    def is_fitted(self) -> bool:
        """To training people, or to those whom it scores."""
        return self.learns or self.reads_scored_outcomes

    @property
    def fits_scored_slope(self) -> bool:
        """Whether this part sets more than everyone's level from the outcomes of those whom it scores."""
        return False

    @property
    def reads_scored_outcomes(self) -> bool:
        return False

    @property
    def fits_every_copy(self) -> bool:
        """False if its fit reads only the first imputed copy of the training rows, so that no more need be drawn."""
        return self.learns

    @property
    def selects(self) -> bool:
        """Whether it drops predictors by backward elimination."""
        return False

    @property
    def is_cause_specific(self) -> bool:
        """Whether it has a regression for each cause's hazard, where events compete."""
        return False

    @property
    def weighs_censoring(self) -> bool:
        return False

    @property
    def uses_threads(self) -> bool:
        """Whether it gains from more than one."""
        return False

    @property
    def can_be_saved(self) -> bool:
        return True
