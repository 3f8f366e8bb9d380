"""A grid of made-up people, to show a model as a clinician's chart."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, Self

from pydantic import Field, field_validator, model_validator

from cohortrisk.config.settings import Name, Settings
from cohortrisk.errors import InputError
from cohortrisk.models.imputation import ValueOfEach, checked_value

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 10_000


class RiskChart(Settings):
    """The risk for every combination of some values."""

    rows: dict[Name, list[float | str]] = Field(min_length=1)
    """The variables down the chart with their values, outermost first; 1 or 0 for yes or no."""
    columns: dict[Name, list[float | str]] = Field(min_length=1)
    """The variables across it."""
    fixed: ValueOfEach = {}
    """The value of each other input."""

    @field_validator("rows", "columns")
    @classmethod
    def _check_axes(cls, axes: dict[str, list[float | str]]) -> dict[str, list[float | str]]:
        return {name: [checked_value(name, value) for value in values] for name, values in axes.items()}

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        values = self._values()
        if len(values) < len(self.rows) + len(self.columns) + len(self.fixed):
            raise InputError("A variable may be under only one of `rows`, `columns` and `fixed`.")
        if not 0 < prod(map(len, values.values())) <= MAX_CELLS:
            raise InputError(f"A risk chart has from 1 to {MAX_CELLS:,} cells.")
        return self

    def _values(self) -> dict[str, list[float | str]]:
        return {**self.rows, **self.columns, **{name: [value] for name, value in self.fixed.items()}}

    def people(self) -> pd.DataFrame:
        import pandas as pd

        values = self._values()
        return pd.MultiIndex.from_product(list(values.values()), names=list(values)).to_frame(index=False)
