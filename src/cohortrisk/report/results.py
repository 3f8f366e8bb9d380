"""A study's published files, with their labels and quick look-ups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cohortrisk.answers.readout import Readout
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import file_of
from cohortrisk.files.tsv import read_tsv
from cohortrisk.groups import range_key
from cohortrisk.metrics.catalog import headline_metrics
from cohortrisk.phrases import NOTE_SEPARATOR, SIMULATED_NOTE, threshold_label
from cohortrisk.plots.numbers import with_complements
from cohortrisk.plots.style import Series, model_series
from cohortrisk.report.blocks import View
from cohortrisk.report.overview import Overview, VariableInfo
from cohortrisk.target import Horizon, duration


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


def read_published(folder: Path, name: str) -> pd.DataFrame:
    """Empty if the study has none. Exhibits say that they are simulated, so notes do not."""
    file = folder / file_of(name)
    table = read_tsv(file) if file.exists() else pd.DataFrame(columns=["note"])
    table = with_complements(table) if name == "metrics" else table
    return table.assign(note=without_simulated_note(table["note"]))


class Results(Readout):
    """At one horizon, by default the main one."""

    def __init__(self, folder: Path, horizon: Horizon = None) -> None:
        self.folder = folder
        self.study = Overview.model_validate_json((folder / "study.json").read_bytes())
        super().__init__(partial(read_published, folder), self.study.context, horizon)
        self.title = self.study.title
        self.is_simulated = self.study.simulated
        self.main_population = self.study.headline_population
        self.outcome = self.study.target.label
        self.outcome_within = self.study.target.within(self.horizon)
        self.headline_metrics = headline_metrics(is_timed=self.study.target.is_timed)
        self.ranking_metric = self.headline_metrics[0]
        self.thresholds = self.study.thresholds
        self.models = {
            name: ShownModel(
                name,
                series=model_series(position, name, model.label),
                **model.model_dump(exclude={"kind", "inputs", "kinds", "selects", "correction"}),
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
        self._places: dict[str, dict] = {}

    def shown_as(self, metric: str) -> str:
        """For a yes or no, Uno's C is the AUC, and readers know it by that name."""
        return self.ranking_metric if metric == "uno_c" else metric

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
        is_another = population in described and described[population].role != "untreated"
        return is_another and population != self.main_population and len(described[EVERYONE].parts) == 1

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

    def pair_label(self, gap: Any) -> str:
        return f"{self.subgroup_label(gap.subgroup)} against {self.subgroup_label(gap.versus_subgroup)}"

    def population_label(self, key: str) -> str:
        return (
            self.study.populations[key].label if key in self.study.populations else key.replace("_", " ").capitalize()
        )

    def variable_label(self, name: str, *, with_unit: bool = False) -> str:
        variable = self.study.variables.get(name, VariableInfo(label=name))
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
