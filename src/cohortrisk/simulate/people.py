"""Simulate a stand-in's people, one variable after another."""

from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from cohortrisk import sql
from cohortrisk.errors import InputError, suggest
from cohortrisk.simulate.definition import Draw, PerGroup, Stage, Standin
from cohortrisk.simulate.margins import days_to_event, positions, values_at

# The correlation between one person's noise in a variable at any two exams.
_TRACKING = 0.7


def simulate_people(standin: Standin) -> pd.DataFrame:
    """One row per person, with what the study would have recorded."""
    people = _People(standin.people, standin.seed)
    for stage in standin.stages:
        for exam in stage.exams or [""]:
            people.run(stage, exam)
    return pd.DataFrame({name: people.recorded(name) for name in people.values})


class _People:
    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed, self.exam = size, seed, ""
        self.values = {"person": np.arange(1.0, size + 1), "everyone": np.ones(size)}
        self.unrecorded: dict[str, np.ndarray] = {}

    def run(self, stage: Stage, exam: str) -> None:
        self.exam = exam
        self.values["exam"] = np.full(self.size, exam, dtype=object)
        for name, rule in stage.variables.items():
            try:
                if isinstance(rule, Draw):
                    self.values[name] = self._draw(name, rule, stage)
                else:
                    self.values[name] = self._calculate(rule)
                    self.unrecorded.pop(name, None)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        if exam:
            absent = self._calculate("attended") != 1
            for name in stage.variables:
                self.values[f"{name}_{exam}"] = self.values[name]
                self.unrecorded[f"{name}_{exam}"] = absent | self.unrecorded.get(name, False)

    def recorded(self, name: str) -> pd.Series:
        values = pd.Series(self.values[name])
        return values.mask(self.unrecorded[name]) if name in self.unrecorded else values

    def _calculate(self, expression: str) -> np.ndarray:
        if expression in self.values:
            return self.values[expression]
        names = sql.parse(expression).names
        if unknown := [name for name in names if name not in self.values]:
            raise InputError(f"'{unknown[0]}' is not made before it. {suggest(unknown[0], self.values)}")
        rows = pd.DataFrame({name: self.values[name] for name in names}, index=range(self.size))
        return sql.calculate(rows, {"value": expression}, strict=False)["value"].to_numpy()

    def _random(self, *purpose: str) -> np.random.Generator:
        """A stream of its own, so that adding a variable leaves the others as they were."""
        return np.random.default_rng([self.seed, crc32("/".join(purpose).encode())])

    def _groups(self, targets: PerGroup[Any], by: str) -> list[tuple[np.ndarray, Any]]:
        if not isinstance(targets, dict):
            return [(np.full(self.size, True), targets)]
        labels = self._calculate(by)
        return [(labels == label, target) for label, target in targets.items()]

    def _draw(self, name: str, draw: Draw, stage: Stage) -> np.ndarray:
        among, by = self._calculate(draw.among or stage.among) == 1, draw.by or stage.by
        self.unrecorded[name] = self._missing(name, draw, among, by)
        matched = among & ~self.unrecorded[name]
        score = self._calculate(draw.score)
        if np.isnan(score).any():
            raise InputError("Its score is missing for some people. Fill the gaps with coalesce().")
        random = self._random(name, self.exam)
        if draw.within:
            latent = (random.exponential(size=self.size) / np.exp(score)) ** (1 / draw.shape)
        else:
            lasting = self._random(name).normal(size=self.size)
            latent = score + _TRACKING**0.5 * lasting + (1 - _TRACKING) ** 0.5 * random.normal(size=self.size)

        is_text = any(isinstance(level, str) for level in draw.levels)
        values = np.full(self.size, None if is_text else np.nan)
        within = self._calculate(draw.within) if draw.within else None
        for group, target in self._groups(getattr(draw, draw.margin), by):
            if not (matched_here := matched[group]).any():
                continue
            if within is not None:
                values[group] = days_to_event(latent[group], within[group], matched_here, target)
            else:
                position = positions(latent[group], matched_here)
                values[group] = values_at(position, draw, target, int(matched_here.sum()))
        return values

    def _missing(self, name: str, draw: Draw, among: np.ndarray, by: str) -> np.ndarray:
        missing = self._calculate(draw.missing) == 1 if draw.missing else np.full(self.size, False)
        if draw.known is not None:
            chance = self._random(name, self.exam, "known").random(self.size)
            for group, known in self._groups(draw.known, by):
                chances = np.sort(chance[group & among & ~missing])
                if known < len(chances):
                    missing |= group & (chance >= chances[known])
        return missing
