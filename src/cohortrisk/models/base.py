"""What every kind of model offers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cohortrisk.config.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from cohortrisk.models.equations import Input
    from cohortrisk.models.task import Fit, Task


class Model(Settings):
    """One entry under a study's `models`."""

    kind: str
    """Which kind of model this is."""
    label: str | None = None
    """Its name in tables and figures."""

    def fit(self, task: Task) -> Fit:
        """Learn from the task's rows, which are imputed already. May raise `CannotFit`."""
        raise NotImplementedError

    def describe(self) -> str:
        """A sentence for a methods section."""
        raise NotImplementedError

    def inputs(self) -> list[str]:
        """The variables that it reads."""
        raise NotImplementedError

    def limits(self) -> dict[str, Input]:
        """What an equation or a scale says about some of the inputs."""
        return {}

    def never_imputed(self) -> list[str]:
        return [name for name, given in self.limits().items() if given.optional]

    def parts(self) -> list[Model]:
        """Itself and the models inside it."""
        return [self]

    def departures(self) -> list[str]:
        """A sentence for each setting that departs from the sound default."""
        return []

    def problems(self, horizon: float) -> list[str]:
        """Why it cannot serve a study with this horizon."""
        return []

    def check(self, rows: pd.DataFrame) -> None:
        """Raise an InputError if the data contradict the settings."""

    @property
    def learns(self) -> bool:
        """Whether it needs training rows."""
        return True

    @property
    def is_risk(self) -> bool:
        """False for a score on a scale of its own."""
        return True

    @property
    def reads_scored_outcomes(self) -> bool:
        return False

    @property
    def uses_threads(self) -> bool:
        """Whether it gains from more than one."""
        return False

    @property
    def can_be_saved(self) -> bool:
        return True
