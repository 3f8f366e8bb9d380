"""Risks that the cohort's file already holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from cohortrisk.config.settings import Name
from cohortrisk.errors import InputError
from cohortrisk.models.base import Model
from cohortrisk.models.equations import Input
from cohortrisk.models.formulas import Expression
from cohortrisk.models.task import Fit, Task
from cohortrisk.sql import identifier

if TYPE_CHECKING:
    import pandas as pd

_RANGES = {"fraction": (0, 1), "percent": (0, 100), "score": None}


class ColumnModel(Model):
    """A variable that holds each person's predicted risk or score, such as a vendor's."""

    kind: Literal["column"]
    column: Name
    """The variable. It is never imputed."""
    scale: Literal["fraction", "percent", "score"] = "fraction"
    """A `score` is on a scale of its own, where higher means more risk."""

    def inputs(self) -> list[str]:
        return [self.column]

    def limits(self) -> dict[str, Input]:
        return {self.column: Input(type="number", range=_RANGES[self.scale])}

    def never_imputed(self) -> list[str]:
        return [self.column]

    def check(self, rows: pd.DataFrame) -> None:
        values = rows[self.column].dropna()
        if not len(values):
            return
        if values.dtype.kind not in "fiub":
            raise InputError(f"'{self.column}' holds text in {len(values):,} rows, but a risk must be a number.")
        limits = self.limits()[self.column]
        if outside := limits.is_outside(values).sum():
            could_be_percent = values.between(0, 100).all()
            raise InputError(
                f"'{self.column}' is taken as a {self.scale}, but is outside {limits.validated_for()} in "
                f"{outside:,} of {len(values):,} rows. "
                + ("If it is in percent, add `scale: percent` to the model. " if could_be_percent else "")
                + "If it is not a risk, use `scale: score`. If those are codes for missing, declare them."
            )
        if self.scale == "percent" and values.max() <= 1:
            raise InputError(
                f"'{self.column}' is declared as a percent, but is at most 1 in all {len(values):,} rows, "
                "as fractions are. Use `scale: fraction`; if the risks really are all below 1%, divide "
                "them by 100 in the mapping first."
            )

    def fit(self, task: Task) -> Fit:
        risk = identifier(self.column) + (" / 100" if self.scale == "percent" else "")
        return Fit(Expression(form="expression", risk=risk))

    def describe(self) -> str:
        return f"The {'risk' if self.is_risk else 'score'} supplied with the data as {self.column}."

    @property
    def learns(self) -> bool:
        return False

    @property
    def is_risk(self) -> bool:
        return self.scale != "score"
