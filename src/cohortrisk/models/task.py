"""What a fit is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cohortrisk.models.imputation import Imputation

if TYPE_CHECKING:
    import pandas as pd

    from cohortrisk.models.formulas import Form
    from cohortrisk.models.risk_chart import RiskChart

FEW_EVENTS = 11
"""With fewer events than this, a group gets no fit of its own."""


@dataclass(frozen=True)
class Task:
    train: pd.DataFrame
    """Assembled rows with their outcomes; empty where the design trains on nobody."""
    tune: pd.DataFrame | None
    """None unless the design sets people aside for tuning. A kind then makes its own split or folds."""
    horizon: float
    seed: int = 1
    threads: int = 1
    imputation: Imputation = field(default_factory=Imputation)
    scored_outcomes: pd.DataFrame | None = None
    """Time and status of the rows to score, only for a model that `reads_scored_outcomes`."""
    chart: RiskChart | None = None
    with_tables: bool = True
    """False skips the tables and the saved model, which a resampled refit does not need."""
    min_cell: int = 11
    """No cut point, bin or step in a table or saved model rests on fewer people than this."""
    outcome: str = "the study's outcome"
    """In words, for the saved model."""
    source: str = "Fitted with cohortrisk."
    """The saved model's citation."""

    @property
    def smallest_group(self) -> int:
        """Has a floor, so that turning suppression off changes no fit."""
        return max(self.min_cell, FEW_EVENTS)


@dataclass(frozen=True)
class Fit:
    formula: Form
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class CannotFit(Exception):
    """The training rows do not allow a fit. The message ends the sentence "... because"."""
