"""A study's tables at one horizon, with quick look-ups and readers' words for what they name."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple

import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.files.mirror import mirrored
from cohortrisk.files.schemas import Status
from cohortrisk.files.tables import rows_of
from cohortrisk.target import Horizon

AGREEMENTS = ("spearman", "kappa")
"""The measures of two models that are the same either way round."""


class Estimate(NamedTuple):
    """The columns that rows of `metrics` and `contrasts` share."""

    estimate: float = nan
    lower: float = nan
    upper: float = nan
    note: str = ""
    p: float = nan
    n: float = nan
    events: float = nan
    apparent: float = nan
    status: str = Status.OK
    at_least: float = nan
    at_most: float = nan
    decimals: float = nan
    rounded: str = ""

    @classmethod
    def of(cls, row: Any) -> "Estimate":
        """From a row of any table, with those of these columns that it has."""
        return cls(**{name: getattr(row, name) for name in cls._fields if hasattr(row, name)})

    def negated(self) -> "Estimate":
        return self._replace(**mirrored(self._asdict()))


class ModelPair(NamedTuple):
    model: str
    versus: str
    variable: str | None = None
    """If `model` uses it, and that is how they differ."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the answers know of a study. A model, group or population without a label keeps its key."""

    models: Mapping[str, str]
    horizons: Sequence[Horizon]
    population: str
    thresholds: Sequence[float]
    replicates: int
    margin: float
    ranking: str
    """The metric."""
    subgroupings: Mapping[str, str] = field(default_factory=dict)
    """Their labels, with the main one first."""
    main_model: str | None = None
    comparisons: Sequence[ModelPair] = ()
    sites: str | None = None
    monitored: str | None = None
    """The variable of the calendar periods."""
    marker: str | None = None
    """The variable of a test's result."""
    groups: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Each group's, by variable."""
    populations: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    duration: Callable[[float], str] = "{:g}".format
    wraps: Mapping[str, str] = field(default_factory=dict)
    """For each repair, the model that it was made from."""
    steps: Mapping[str, str] = field(default_factory=dict)
    """The labels of the repairs that are not among the `models`."""
    periods: Sequence[str] | None = None
    """Those that may be named, if not all may."""
    departures: int = 0
    has_outcome: bool = True
    has_treatment: bool = False
    scores: Sequence[str] = ()
    """The models that give a score, and not a risk."""
    rules: Mapping[str, str] = field(default_factory=dict)
    """For some models, their own rule for treatment."""
    pairs: Sequence[Sequence[str]] = ()
    """Each a model and the one that it would replace."""
    is_weighted: bool = False
    paper: str | None = None
    is_simulated: bool = False

    def model_label(self, model: str) -> str:
        return self.models.get(model) or self.steps.get(model, model)


class Readout:
    def __init__(self, read: Callable[[str], pd.DataFrame], context: Context, horizon: Horizon = None) -> None:
        self._read, self.context, self.horizon = read, context, horizon or context.horizons[0]
        self._tables: dict[str, pd.DataFrame] = {}
        self._rows: dict[str, list[Any]] = {}
        self._indexes: dict[tuple[str, ...], dict[tuple, list[Any]]] = {}

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            table = self._read(name)
            if self.horizon and "horizon" in table:
                table = table[~((table["horizon"] - self.horizon).abs() > 1e-8)]
            self._tables[name] = table
        return self._tables[name]

    def rows(self, name: str, /, **keys: str | float | None) -> list[Any]:
        """The rows, as named tuples, with these values in these columns. None matches an empty number."""
        if (name, *keys) not in self._indexes:
            table, index = self.table(name), defaultdict(list)
            if name not in self._rows:
                self._rows[name] = rows_of(table)
            if len(table):
                columns = ([None if value != value else value for value in table[key].tolist()] for key in keys)
                found = zip(*columns, strict=True) if keys else [()] * len(table)
                for row, values in zip(self._rows[name], found, strict=True):
                    index[values].append(row)
            self._indexes[name, *keys] = index
        return self._indexes[name, *keys].get(tuple(keys.values()), [])

    def estimate(self, population: str, subgroup: str, model: str, metric: str, threshold: float | None = None) -> Any:
        """A row of `metrics`, or an empty one."""
        found = self.rows(
            "metrics", population=population, subgroup=subgroup, model=model, metric=metric, threshold=threshold
        )
        return found[0] if found else Estimate()

    def difference(
        self, population: str, subgroup: str, model: str, versus: str, metric: str, threshold: float | None = None
    ) -> Estimate:
        """`model` minus `versus` on the same people, whichever way round it was published."""
        keys = {"population": population, "subgroup": subgroup, "versus_subgroup": "", "metric": metric}
        for row in self.rows("contrasts", **keys, model=model, versus_model=versus, threshold=threshold):
            return Estimate.of(row)
        for row in self.rows("contrasts", **keys, model=versus, versus_model=model, threshold=threshold):
            return Estimate.of(row) if metric in AGREEMENTS else Estimate.of(row).negated()
        return Estimate()

    def subgroup_label(self, key: str) -> str:
        return self.context.groups.get(key, key)

    def value(self, model: str, metric: str, subgroup: str = EVERYONE, threshold: float | None = None) -> Any:
        """A row of `metrics` in the population that the answers are about."""
        return self.estimate(self.context.population, subgroup, model, metric, threshold)

    def groups_by(self, subgrouping: str | None) -> list[str]:
        rows = self.rows("subgroups", population=self.context.population, subgrouping=subgrouping)
        return list(dict.fromkeys(row.subgroup for row in rows))
