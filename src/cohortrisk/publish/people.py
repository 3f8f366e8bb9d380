"""A study's records as whole-number codes, and the groups of them that results speak of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from cohortrisk import columns
from cohortrisk.job import JobSettings
from cohortrisk.publish.labels import EVERYONE, UNKNOWN
from cohortrisk.study.subgroups import with_levels
from cohortrisk.study.variables import with_derived

# How follow-up stands at the horizon. The first three are the statuses in `columns`.
STATE = "_state"
EVENT_FREE = 3
TEST_PART = "held_out"
MOST_DESCRIBED_GROUPS = 60


@dataclass(frozen=True)
class Coded:
    """Each record's position in `levels`."""

    codes: np.ndarray
    levels: list[str]

    @classmethod
    def of(cls, values: pd.Series) -> "Coded":
        """Missing values are the last level, as they are in subgroups."""
        names = [*map(str, values.cat.categories), UNKNOWN]
        levels = [*dict.fromkeys(name for name in names if name != UNKNOWN), UNKNOWN]
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([position[name] for name in names], dtype=np.min_scalar_type(len(levels)))
        return cls(codes[values.cat.codes], levels)


@dataclass(frozen=True, eq=False)
class Group:
    population: str
    exam: str
    levels: Mapping[str, str]
    where: Mapping[str, tuple[int, ...]]
    """The codes that its members have."""
    is_described: bool

    @cached_property
    def subgroup(self) -> str:
        return ",".join(f"{name}={level}" for name, level in self.levels.items()) or EVERYONE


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
        time, status, horizon = records[columns.TIME].to_numpy(), records[columns.STATUS].to_numpy(), study["horizon"]
        has_ended = np.where(status == columns.CENSORED, time < horizon, time <= horizon)
        self.codes = {name: coded.codes for name, coded in self.coded.items()}
        self.codes[STATE] = np.where(has_ended, status, EVENT_FREE)
        self.codes[TEST_PART] = np.any([scored.asked for scored in models.values()], axis=0)
        self.populations = {
            name: {columns.POPULATION: tuple(map(self.coded[columns.POPULATION].levels.index, population["parts"]))}
            for name, population in study["populations"].items()
        }
        if study["design"]["kind"] == "split":
            self.populations[TEST_PART] = {TEST_PART: (1,)}
        self.groups = [group for name in self.populations for group in self._groups_in(name)]

    def _groups_in(self, population: str) -> Iterator[Group]:
        whole = self.populations[population]
        members = self.rows(whole)
        for names in self.subgroupings:
            found = self._combinations(names, members)
            for codes in found:
                levels = {name: self.coded[name].levels[code] for name, code in zip(names, codes, strict=True)}
                where = whole | {name: (code,) for name, code in zip(names, codes, strict=True)}
                yield Group(population, EVERYONE, levels, where, len(found) <= MOST_DESCRIBED_GROUPS)
        exams = self._combinations([columns.EXAM], members)
        if 1 < len(exams) <= MOST_DESCRIBED_GROUPS and len(self._combinations([columns.COHORT], members)) == 1:
            for (code,) in exams:
                yield Group(
                    population, self.coded[columns.EXAM].levels[code], {}, whole | {columns.EXAM: (code,)}, True
                )

    def _combinations(self, names: Sequence[str], rows: np.ndarray) -> list[tuple[int, ...]]:
        if not names:
            return [()]
        shape = [len(self.coded[name].levels) for name in names]
        present = np.sort(pd.unique(np.ravel_multi_index([self.codes[name][rows] for name in names], shape)))
        return list(zip(*(codes.tolist() for codes in np.unravel_index(present, shape)), strict=True))

    def rows(self, where: Mapping[str, tuple[int, ...]]) -> np.ndarray:
        return np.flatnonzero(np.all([np.isin(self.codes[name], codes) for name, codes in where.items()], axis=0))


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
