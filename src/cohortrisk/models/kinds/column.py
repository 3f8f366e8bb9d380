"""Risks that the cohort's file already holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from cohortrisk.config.settings import Name, Years
from cohortrisk.errors import InputError
from cohortrisk.models.base import Model
from cohortrisk.models.equations.format import Input
from cohortrisk.models.equations.formulas import Expression
from cohortrisk.models.task import Fit, Task
from cohortrisk.phrases import listed
from cohortrisk.sql import identifier
from cohortrisk.target import Horizon, Target

if TYPE_CHECKING:
    import pandas as pd

_RANGES = {"fraction": (0, 1), "percent": (0, 100), "score": None}


class ColumnModel(Model):
    """A variable that holds each person's predicted risk or score, such as a vendor's."""

    kind: Literal["column"]
    column: Name | Annotated[dict[Years, Name], Field(min_length=1)]
    """The variable, which is for the first horizon, or one for each, as in `{10: risk_10y, 5: risk_5y}`.
    It is never imputed."""
    scale: Literal["fraction", "percent", "score"] = "fraction"
    """A `score` is on a scale of its own, where higher means more risk."""

    def inputs(self) -> list[str]:
        return [self.column] if isinstance(self.column, str) else list(dict.fromkeys(self.column.values()))

    def limits(self) -> dict[str, Input]:
        return dict.fromkeys(self.inputs(), Input(type="number", range=_RANGES[self.scale]))

    def never_imputed(self) -> list[str]:
        return self.inputs()

    def _columns(self, target: Target) -> dict[Horizon, str]:
        if isinstance(self.column, str):
            return {target.main_horizon: self.column}
        return {at: name for at in target.horizons for years, name in self.column.items() if years == target.period(at)}

    def horizons(self, target: Target) -> list[Horizon]:
        return list(self._columns(target))

    def problems(self, target: Target) -> list[str]:
        if self.horizons(target):
            return []
        return ["`column` has no variable for any of the study's horizons. Add one, or change `horizon`."]

    def check(self, rows: pd.DataFrame) -> None:
        for name in self.inputs():
            self._check_column(name, rows[name].dropna())

    def _check_column(self, name: str, values: pd.Series) -> None:
        if not len(values):
            return
        if values.dtype.kind not in "fiub":
            raise InputError(f"'{name}' holds text in {len(values):,} rows, but a risk must be a number.")
        limits = self.limits()[name]
        if outside := limits.is_outside(values).sum():
            could_be_percent = values.between(0, 100).all()
            raise InputError(
                f"'{name}' is taken as a {self.scale}, but is outside {limits.validated_for()} in "
                f"{outside:,} of {len(values):,} rows. "
                + ("If it is in percent, add `scale: percent` to the model. " if could_be_percent else "")
                + "If it is not a risk, use `scale: score`. If those are codes for missing, declare them."
            )
        if self.scale == "percent" and values.max() <= 1:
            raise InputError(
                f"'{name}' is declared as a percent, but is at most 1 in all {len(values):,} rows, "
                "as fractions are. Use `scale: fraction`; if the risks really are all below 1%, divide "
                "them by 100 in the mapping first."
            )

    def fit(self, task: Task) -> Fit:
        to_fraction = " / 100" if self.scale == "percent" else ""
        risks = {horizon: identifier(name) + to_fraction for horizon, name in self._columns(task.target).items()}
        return Fit({horizon: Expression(form="expression", risk=risk) for horizon, risk in risks.items()})

    def describe(self, target: Target) -> str:
        return f"The {'risk' if self.is_risk else 'score'} supplied with the data as {listed(self.inputs())}."

    @property
    def learns(self) -> bool:
        return False

    @property
    def is_risk(self) -> bool:
        return self.scale != "score"
