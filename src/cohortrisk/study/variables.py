"""Variables that a study derives from its cohorts' variables.

Each job derives only those that it reads, so a new subgroup does not refit any model.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from cohortrisk import sql
from cohortrisk.config.settings import OneOrMore, Settings, Sql
from cohortrisk.errors import InputError
from cohortrisk.models.equations.format import NamedEquation

if TYPE_CHECKING:
    import pandas as pd


class Derived(Settings):
    """A variable calculated from others. Text alone is short for `{sql: text}`."""

    sql: Sql | None = None
    """The calculation. It is missing wherever an input is, unless it uses `coalesce` or `is null`."""
    equation: NamedEquation | None = None
    """In place of `sql`: the risk from a shipped equation or a file, even outside its validated ranges."""
    cut: OneOrMore[float] = Field([], max_length=100)
    """Rising values that divide it into groups. Each value starts the group above it."""

    bare_key = "sql"

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if bool(self.sql) == bool(self.equation):
            raise InputError("Give either `sql` or `equation`.")
        if any(lower >= upper for lower, upper in pairwise(self.cut)):
            raise InputError("The values in `cut` must rise.")
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.equation.formula.reads()) if self.equation else sql.parse(str(self.sql)).names

    @property
    def required(self) -> tuple[str, ...]:
        """The inputs without which it is missing. None, if it deals with missing values itself."""
        if self.equation:
            optional = [name for name, given in self.equation.inputs.items() if given.optional]
            return tuple(name for name in self.inputs if name not in optional)
        return () if sql.parse(str(self.sql)).handles_missing else self.inputs

    def values(self, records: pd.DataFrame) -> pd.Series:
        import pandas as pd

        from cohortrisk.models.equations.risks import risk_of

        if self.equation:
            return pd.Series(risk_of(self.equation.formula, records), records.index)
        return sql.calculate(records, {"value": str(self.sql)})["value"]

    def column(self, records: pd.DataFrame) -> pd.Series:
        """As tables hold it: text and the groups of a `cut` are categories."""
        import numpy as np
        import pandas as pd

        values = self.values(records)
        if not self.cut:
            return values.astype("category") if values.dtype == object else values
        if values.dtype == object:
            raise InputError(f"`{self.sql}` is text, so it cannot be cut.")
        return pd.cut(values, [-np.inf, *self.cut, np.inf], right=False, labels=self.groups).cat.as_unordered()

    @property
    def groups(self) -> list[str]:
        between = [f"{lower:g} to under {upper:g}" for lower, upper in pairwise(self.cut)]
        return [f"under {self.cut[0]:g}", *between, f"{self.cut[-1]:g} and over"]


def needed_for(names: Iterable[str], derived: Mapping[str, Derived]) -> dict[str, Derived]:
    """The definitions behind these names, in their order; each may use those before it."""
    wanted = with_sources(names, derived)
    return {name: definition for name, definition in derived.items() if name in wanted}


def with_sources(names: Iterable[str], derived: Mapping[str, Derived]) -> set[str]:
    """These names, and every variable that they are derived from."""
    wanted = set(names)
    for name in reversed(list(derived)):
        if name in wanted:
            wanted.update(derived[name].inputs)
    return wanted


def with_derived(records: pd.DataFrame, definitions: Mapping[str, Derived]) -> pd.DataFrame:
    records = records.copy(deep=False)
    for name, definition in definitions.items():
        try:
            values = definition.column(records)
        except InputError as error:
            raise InputError(*(f"variables > {name}: {problem}" for problem in error.problems)) from None
        if values.isna().all():
            raise InputError(
                f"variables > {name}: `{definition.sql or 'equation'}` is missing for everyone. "
                "Check its inputs, and compare categories with quoted text, as in sex = 'female'."
            )
        records[name] = values
    return records
