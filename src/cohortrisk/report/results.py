"""A study's published files, with their labels and quick look-ups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.mirror import mirrored
from cohortrisk.files.schemas import Status, file_of
from cohortrisk.files.tsv import read_tsv
from cohortrisk.groups import range_key
from cohortrisk.phrases import NOTE_SEPARATOR, SIMULATED_NOTE, threshold_label
from cohortrisk.plots.numbers import with_complements
from cohortrisk.plots.style import Series, model_series
from cohortrisk.report.blocks import View
from cohortrisk.report.overview import Overview, VariableWords
from cohortrisk.target import Horizon, duration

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


@dataclass(frozen=True)
class ShownModel:
    name: str
    label: str
    description: str
    is_risk: bool
    learns: bool
    is_fitted: bool
    wraps: str | None
    series: Series


class ShownSubgrouping(NamedTuple):
    label: str
    variables: list[str]
    subgroups: list[str]
    range_key: str


def without_simulated_note(notes: pd.Series) -> pd.Series:
    return notes.map({note: note.removeprefix(SIMULATED_NOTE).removeprefix(NOTE_SEPARATOR) for note in notes.unique()})


class Results:
    """At one horizon, by default the main one."""

    def __init__(self, folder: Path, horizon: Horizon = None) -> None:
        self.folder = folder
        self.study = Overview.model_validate_json((folder / "study.json").read_bytes())
        self.horizon = horizon or self.study.target.main_horizon
        self.title = self.study.title
        self.is_simulated = self.study.simulated
        self.main_population = self.study.headline_population
        self.outcome = self.study.target.label
        self.outcome_within = self.study.target.within(self.horizon)
        self.ranking_metric = "uno_c" if self.study.target.is_timed else "auc"
        self.thresholds = self.study.thresholds
        self.models = {
            name: ShownModel(
                name,
                series=model_series(position, name, model.label),
                **model.model_dump(exclude={"kind", "inputs"}),
            )
            for position, (name, model) in enumerate(self.study.models.items())
        }
        self.subgroupings = [
            ShownSubgrouping(one.label, one.variables, one.subgroups, range_key(key))
            for key, one in self.study.subgroupings.items()
            if key != EVERYONE
        ]
        self.exhibits: dict[str, str] = {}
        """The titles of the blocks made so far, by name, for later sections to point to."""
        self._tables: dict[str, pd.DataFrame] = {}
        self._rows: dict[str, list[Any]] = {}
        self._places: dict[str, dict] = {}
        self._indexes: dict[tuple[str, ...], dict[tuple, list[Any]]] = {}

    def shown_as(self, metric: str) -> str:
        """For a yes or no, Uno's C is the AUC, and readers know it by that name."""
        return self.ranking_metric if metric == "uno_c" else metric

    def table(self, name: str) -> pd.DataFrame:
        """A published table, empty if the study has none. Exhibits say that they are simulated, so notes do not."""
        if name not in self._tables:
            file = self.folder / file_of(name)
            table = read_tsv(file) if file.exists() else pd.DataFrame(columns=["note"])
            if self.horizon and "horizon" in table:
                table = table[~((table["horizon"] - self.horizon).abs() > 1e-8)]
            table = with_complements(table) if name == "metrics" else table
            self._tables[name] = table.assign(note=without_simulated_note(table["note"]))
        return self._tables[name]

    def rows(self, name: str, /, **keys: str | float | None) -> list[Any]:
        """The rows, as named tuples, with these values in these columns. None matches an empty number."""
        if (name, *keys) not in self._indexes:
            table, index = self.table(name), defaultdict(list)
            if name not in self._rows:
                self._rows[name] = list(table.itertuples(index=False))
            if len(table):
                columns = (table[key].astype(object).where(table[key].notna(), None).tolist() for key in keys)
                found = zip(*columns, strict=True) if keys else [()] * len(table)
                for row, values in zip(self._rows[name], found, strict=True):
                    index[values].append(row)
            self._indexes[name, *keys] = index
        return self._indexes[name, *keys].get(tuple(keys.values()), [])

    @cached_property
    def at_each_horizon(self) -> list["Results"]:
        return [self, *(Results(self.folder, horizon) for horizon in self.study.target.horizons[1:])]

    @cached_property
    def labels(self) -> dict[str, str]:
        """Of models and subgroups, as `cohortrisk.plots` takes them."""
        subgroups = {key: one.label for key, one in self.study.subgroups.items()}
        return {name: model.label for name, model in self.models.items()} | subgroups

    def part(self, name: str, population: str, subgroups: Sequence[str]) -> pd.DataFrame:
        """The rows that one figure needs."""
        table = self.table(name)
        if name not in self._places:
            self._places[name] = table.groupby(["population", "subgroup"]).indices
        return table.iloc[[place for key in subgroups for place in self._places[name].get((population, key), [])]]

    def of_model(self, name: str, model: ShownModel) -> pd.DataFrame:
        table = self.table(name)
        return table[table["model"] == model.name] if len(table) else table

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

    @cached_property
    def populations(self) -> dict[str, str]:
        """The labels of those with results of their own."""
        described = self.study.populations
        return {
            key: one.label
            for key, one in described.items()
            if key == self.main_population or (self.models_in(key) and not self.repeats_another(key))
        }

    def repeats_another(self, population: str) -> bool:
        """A pool of one and its part are the same people, and the main population is the one to show."""
        described = self.study.populations
        return population in described and population != self.main_population and len(described[EVERYONE].parts) == 1

    def models_in(self, population: str, *, risks_only: bool = False) -> list[ShownModel]:
        """In a pool, those scored in all of its parts: the others' values there are for other people."""
        parts = self.study.populations[population].parts if population != self.main_population else []
        return [
            model
            for model in self.models.values()
            if (model.is_risk or not risks_only)
            and all(self.rows("subgroups", population=part, model=model.name) for part in [population, *parts])
        ]

    def is_flagging(self, model: ShownModel, threshold: float) -> bool:
        """A score has cut-offs of its own, at which risks are not assessed."""
        return bool(self.rows("metrics", model=model.name, threshold=threshold))

    def subgroups_in(self, population: str, subgrouping: ShownSubgrouping) -> list[str]:
        return [key for key in subgrouping.subgroups if self.rows("subgroups", population=population, subgroup=key)]

    def subgroup_label(self, key: str) -> str:
        return self.study.subgroups[key].label

    def pair_label(self, gap: Any) -> str:
        return f"{self.subgroup_label(gap.subgroup)} against {self.subgroup_label(gap.versus_subgroup)}"

    def population_label(self, key: str) -> str:
        return (
            self.study.populations[key].label if key in self.study.populations else key.replace("_", " ").capitalize()
        )

    def variable_label(self, name: str, *, with_unit: bool = False) -> str:
        variable = self.study.variables.get(name, VariableWords(label=name))
        return f"{variable.label}, {variable.unit}" if with_unit and variable.unit else variable.label

    def level_label(self, variable: str, level: str | float) -> str:
        levels = self.study.variables[variable].levels if variable in self.study.variables else {}
        if isinstance(level, str):
            return levels.get(level, level)
        return ("Yes" if level else "No") if "yes" in levels else f"{level:g}"

    def scope(self, view: View) -> str:
        """Whom and what a view is about, in a reader's words."""
        population, subgroup, model, threshold, horizon = view
        parts = [
            population and len(self.populations) > 1 and self.population_label(population),
            subgroup and self.subgroupings and self.subgroup_label(subgroup),
            model and len(self.models) > 1 and self.models[model].label,
            threshold is not None and f"At a threshold of {threshold_label(threshold)}",
            horizon and len(self.study.target.horizons) > 1 and f"Within {duration(horizon)}",
        ]
        return " · ".join(part for part in parts if isinstance(part, str))
