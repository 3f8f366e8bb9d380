"""A study's records as whole-number codes, and the groups of them that results speak of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from cohortrisk import columns
from cohortrisk.columns import EVERYONE, HELD_OUT
from cohortrisk.evaluate.levels import Coded
from cohortrisk.groups import MOST_DETAILED_GROUPS, subgroup_key, subgrouping_key
from cohortrisk.job import JobSettings
from cohortrisk.metrics.states import cut_at_horizon
from cohortrisk.study.subgroups import with_levels
from cohortrisk.study.variables import with_derived

# Among the codes: how follow-up stands at the horizon, and whether any model was asked for the record's risk.
STATE, TEST_PART = "_state", "_test_part"


@dataclass(frozen=True, eq=False)
class Group:
    population: str
    exam: str
    levels: Mapping[str, str]
    where: Mapping[str, tuple[int, ...]]
    """The codes that its members have."""
    size: int
    is_described: bool

    @property
    def key(self) -> tuple[str, str]:
        """As the tables name it. An exam, which has no rows among the estimates, stands for the subgroup."""
        return self.population, self.subgroup if self.exam == EVERYONE else f"at {self.exam}"

    @property
    def subgrouping(self) -> str:
        return subgrouping_key(self.levels)

    @cached_property
    def subgroup(self) -> str:
        return subgroup_key(self.levels)


@dataclass(frozen=True)
class Scored:
    """What one model did with each record."""

    risk: np.ndarray
    asked: np.ndarray
    imputed: np.ndarray
    out_of_range: np.ndarray


class People:
    def __init__(self, records: pd.DataFrame, models: Mapping[str, Scored], settings: JobSettings) -> None:
        study = settings["study"]
        self.records, self.models = records, models
        self.subgroupings = list(dict.fromkeys(map(tuple, [(), *settings["subgroups"]])))
        grouped = with_levels(records, settings["subgroups"])
        names = [columns.POPULATION, columns.COHORT, columns.EXAM, *(n for names in self.subgroupings for n in names)]
        self.coded = {name: Coded.of(grouped[name]) for name in names}
        self.codes = {name: coded.codes for name, coded in self.coded.items()}
        _, self.codes[STATE] = cut_at_horizon(records[columns.TIME], records[columns.STATUS], study["horizon"])
        self.codes[TEST_PART] = np.any([scored.asked for scored in models.values()], axis=0)
        self.variables = [name for name in settings["described"] if name in records]
        inputs = {name for model in study["models"].values() for name in model["inputs"]}
        for name in [*self.variables, columns.EVENT_TYPE]:
            if name in records and name not in self.coded and _has_levels(records[name], is_input=name in inputs):
                self.coded[name] = Coded.of(with_levels(records[[name]], [[name]])[name])
        self.populations = {
            name: {columns.POPULATION: tuple(map(self.coded[columns.POPULATION].levels.index, population["parts"]))}
            for name, population in study["populations"].items()
        }
        self.has_test_part = study["design"]["kind"] == "split"
        if self.has_test_part:
            self.populations[HELD_OUT] = {TEST_PART: (1,)}
        weight = records[columns.WEIGHT].to_numpy()
        self.weight = weight if np.ptp(weight) else None
        self.groups = [group for name in self.populations for group in self._groups_in(name)]
        rank = {study["headline_population"]: 0, EVERYONE: 1}
        self.by_importance = sorted(
            self.groups,
            key=lambda g: (bool(g.levels), not g.is_described, rank.get(g.population, 2), len(g.levels), -g.size),
        )

    def _groups_in(self, population: str) -> Iterator[Group]:
        whole = self.populations[population]
        members = self.rows(whole)
        for names in self.subgroupings:
            found = self._combinations(names, members)
            for codes, size in found.items():
                levels = {name: self.coded[name].levels[code] for name, code in zip(names, codes, strict=True)}
                where = whole | {name: (code,) for name, code in zip(names, codes, strict=True)}
                yield Group(population, EVERYONE, levels, where, size, len(found) <= MOST_DETAILED_GROUPS)
        exams = self._combinations([columns.EXAM], members)
        if 1 < len(exams) <= MOST_DETAILED_GROUPS and len(self._combinations([columns.COHORT], members)) == 1:
            for codes, size in exams.items():
                exam = self.coded[columns.EXAM].levels[codes[0]]
                yield Group(population, exam, {}, whole | {columns.EXAM: codes}, size, is_described=True)

    def _combinations(self, names: Sequence[str], rows: np.ndarray) -> dict[tuple[int, ...], int]:
        """The number of these rows that have each combination of codes."""
        if not names:
            return {(): len(rows)}
        sizes = pd.DataFrame({name: self.codes[name][rows] for name in names}).value_counts().sort_index()
        return dict(zip(sizes.index, sizes.tolist(), strict=True))

    def rows(self, where: Mapping[str, tuple[int, ...]]) -> np.ndarray:
        is_member = np.ones(len(self.records), dtype=bool)
        for name, codes in where.items():
            is_member &= np.isin(self.codes[name], codes, kind="sort")  # For a few codes, it compares each.
        return np.flatnonzero(is_member)


def _has_levels(values: pd.Series, *, is_input: bool) -> bool:
    """Whether results may name its values. The mean of a number with two or three values would be a count."""
    if pd.api.types.is_numeric_dtype(values):
        return values.iloc[:1000].nunique() <= 3 and values.nunique() <= 3
    return is_input or values.nunique() <= MOST_DETAILED_GROUPS


def read_people(settings: JobSettings, records: Path, predictions: Path) -> People:
    stored = [name for name in pq.read_schema(records).names if name != columns.ID]
    rows = with_derived(pq.ParquetFile(records).read(stored).to_pandas(), settings["variables"])
    models = {}
    for model in settings["study"]["models"]:
        wanted = ["record", "risk", "imputed", "out_of_range"]
        table = pq.read_table(predictions, columns=wanted, filters=[("model", "=", model)])
        scored = Scored(np.full(len(rows), np.nan), *np.zeros((3, len(rows)), dtype=bool))
        asked = table["record"].to_numpy()
        scored.asked[asked] = True
        for name in wanted[1:]:
            getattr(scored, name)[asked] = table[name].to_numpy()
        models[model] = scored
    return People(rows, models, settings)
