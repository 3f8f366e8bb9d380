"""The rows of the tidy tables that one figure is about."""

from collections.abc import Iterable, Mapping, Sequence
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortrisk.columns import EVERYONE
from cohortrisk.errors import InputError, suggest
from cohortrisk.files.schemas import Status
from cohortrisk.files.tables import rows_of
from cohortrisk.phrases import SIMULATED_NOTE
from cohortrisk.plots.numbers import bounds, format_of, limits, number
from cohortrisk.plots.style import Series, mark_simulated, model_series

Names = str | Sequence[str] | None


class Excerpt:
    """One population at one horizon, with some of its models and subgroups."""

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        models: Names,
        subgroups: Names,
        population: str | None,
        horizon: float | None,
        labels: Mapping[str, str] | None,
    ) -> None:
        if not isinstance(tables, Mapping) or "metrics" not in tables or not len(tables["metrics"]):
            raise InputError("Give all the tables that `evaluate` returns, by name.")
        self._tables, self._labels, self._chosen = tables, labels or {}, dict[str, pd.DataFrame]()
        metrics = tables["metrics"]
        populations = list(metrics["population"].unique())
        default = EVERYONE if EVERYONE in populations else populations[0]
        (self.population,) = _among(population or default, populations, "population")
        horizons = list(metrics["horizon"].dropna().unique())
        if horizon is not None and not np.isclose(horizons, horizon).any():
            raise InputError(f"There are no results for the horizon {horizon:g}.")
        self.horizon = horizon or next(iter(horizons), None)
        own = self.table("metrics")
        self.subgroups = _among(subgroups, own["subgroup"].unique(), "subgroup")
        # A model keeps its colour in every figure, whichever others are drawn.
        labelled = (name for name in self._labels if "=" not in name and name != EVERYONE)
        every = list(dict.fromkeys([*labelled, *metrics["model"].unique()]))
        self.models = [
            model_series(every.index(name), name, self.label(name))
            for name in _among(models, own["model"].unique(), "model")
        ]

    def label(self, name: str) -> str:
        return self._labels.get(name, "Everyone" if name == EVERYONE else name)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._chosen:
            if name not in self._tables:
                raise InputError(f"This figure needs the table '{name}'.")
            rows = self._tables[name]
            keep = rows["population"] == self.population
            self._chosen[name] = rows[keep & np.isclose(rows["horizon"], self.horizon) if self.horizon else keep]
        return self._chosen[name]

    def rows(self, name: str, model: Series) -> pd.DataFrame:
        """A model's in the first subgroup, without those that are withheld."""
        rows = self.table(name)
        is_own = (rows["model"].to_numpy() == model.model) & (rows["subgroup"].to_numpy() == self.subgroups[0])
        return rows[is_own & (rows["status"].to_numpy() != Status.WITHHELD)]

    def estimates(self, model: Series) -> dict[str, Any]:
        return {row.metric: row for row in rows_of(self.rows("metrics", model)) if isnan(row.threshold)}

    def risks(self, table: str) -> list[Series]:
        """The models that give a risk, which are those that have curves."""
        metrics = self.table("metrics")
        with_level = set(metrics["model"][metrics["metric"] == "expected"]) | set(self.table(table)["model"])
        return [model for model in self.models if model.model in with_level] or self.models

    def finished(self, figure: Figure) -> Figure:
        is_simulated = self._tables["metrics"]["note"].head(1).astype(str).str.contains(SIMULATED_NOTE).any()
        return mark_simulated(figure) if is_simulated else figure


def _among(wanted: Names, present: Iterable[str], kind: str) -> list[str]:
    known = list(present)
    names = known if wanted is None else [wanted] if isinstance(wanted, str) else list(wanted)
    if missing := [name for name in names if name not in known]:
        raise InputError(f"There are no results for the {kind} '{missing[0]}'. {suggest(missing[0], known)}")
    if not names:
        raise InputError(f"Name at least one {kind}.")
    return names


def value_text(row: Any, *, with_interval: bool = False) -> str:
    style = format_of(row.metric, row)
    if row.status == Status.BOUNDED:
        return bounds(row, style)
    text, between = number(row.estimate, style), limits(row.lower, row.upper, style)
    if not with_interval:
        return text
    return (f"{text} ({between})" if between else text) + ("*" if row.status == Status.UNRELIABLE else "")
