"""What a fit is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from cohortrisk.models.imputation import Imputation

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    import pandas as pd

    from cohortrisk.models.equations.format import Equation
    from cohortrisk.models.equations.formulas import Form
    from cohortrisk.models.missing.derived import Derivation
    from cohortrisk.models.risk_chart import RiskChart
    from cohortrisk.target import Horizon, Target

SMALLEST_GROUP = 11
"""A group with fewer events gets no fit of its own, and no knot, cut point or step rests on fewer people."""
NO_FINITE_FIT = "it does not converge even with Firth's penalty, as where terms are many and events are few"


@dataclass(frozen=True)
class Task:
    train: pd.DataFrame
    """Assembled rows with their outcomes; empty where the design trains on nobody."""
    tune: pd.DataFrame | None
    """None unless the design sets people aside for tuning. A kind then makes its own split or folds."""
    target: Target
    seed: int = 1
    threads: int = 1
    imputation: Imputation = field(default_factory=Imputation)
    scored_outcomes: pd.DataFrame | None = None
    """The outcomes of the rows to score, only for a model that `reads_scored_outcomes`."""
    chart: RiskChart | None = None
    with_tables: bool = True
    """False skips the tables and the saved model, which only a study's main fit needs."""
    source: str = "Fitted with cohortrisk."
    """The saved model's citation."""
    censoring: list[str] | None = None
    """The columns that censoring may depend on besides the risk, for a model that `weighs_censoring`."""
    censoring_groups: Sequence[str] = ()
    """Those of them that are cohorts, sites or subgroups."""
    derived: Mapping[str, Derivation] = field(default_factory=dict)
    """The study's own variables, which are worked out again once their sources are imputed."""
    subgroups: Sequence[str] = ()
    """Variables that imputation with outcomes reads besides the model's inputs."""

    def frames(self) -> dict[str, pd.DataFrame]:
        """Its tables of rows, by the name of their field."""
        frames = {"train": self.train, "tune": self.tune, "scored_outcomes": self.scored_outcomes}
        return {name: rows for name, rows in frames.items() if rows is not None}

    def with_frames(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Task:
        changed: dict[str, Any] = {name: change(rows) for name, rows in self.frames().items()}
        return replace(self, **changed)


class Remedy(StrEnum):
    """What a fit did in place of the method that was asked for, which had no answer."""

    FIRTH = "firth"

    @property
    def note(self) -> str:
        return _REMEDY_NOTES[self]


_REMEDY_NOTES = {
    Remedy.FIRTH: "A coefficient would be infinite, as for a level with no events, so the fit uses Firth's penalty."
}


@dataclass(frozen=True)
class Fit:
    formulas: dict[Horizon, Form]
    """For each of the target's horizons at which the model gives a risk."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    remedies: frozenset[Remedy] = frozenset()
    """Those used in any part of the model: a cause, a group or a wrapped model."""
    update: Equation | None = None
    """For a model of a test's result, the equation that updates a pretest risk by it."""


class CannotFit(Exception):
    """The training rows do not allow a fit. The message ends the sentence "... because"."""
