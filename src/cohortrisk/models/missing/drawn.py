"""The `conditional` and `multiple` methods: which rows each imputer learns from, and what it may read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.columns import COHORT, EXAM, PERSON, WEIGHT, copies_of
from cohortrisk.models.base import Model
from cohortrisk.models.labels import label_of
from cohortrisk.models.missing.copies import with_first_copy, without_copies
from cohortrisk.models.missing.derived import sources_of, with_derived_copies
from cohortrisk.models.missing.typical import unmeasured_note, with_fixed_values
from cohortrisk.models.task import SMALLEST_GROUP, Task

# Separate streams of random numbers, so that no draws depend on how many others were made.
_FOR_FITTING, _FOR_SCORING, _SHARED = range(3)


def with_draws(model: Model, task: Task, rows: pd.DataFrame) -> tuple[Task, pd.DataFrame, list[str]]:
    """The task and the rows to score, completed by their first copy and carrying them all, and notes."""
    rule = task.imputation
    names = sources_of(model.imputable(), task.derived)
    supplied = sources_of(model.inputs(), task.derived) if rule.copies else []
    # Copies that the rows bring were drawn with everyone's outcome, so they may serve no fit that holds people out.
    keeps_copies = bool(supplied) and rows[PERSON].isin(task.train[PERSON]).all()

    def prepared(frame: pd.DataFrame, kept: Sequence[str]) -> pd.DataFrame:
        return with_fixed_values(without_copies(frame, kept), rule, [*names, *model.imputable()])

    frames: dict[str, Any] = {
        key: prepared(frame, supplied if keeps_copies else []) for key, frame in task.frames().items()
    }
    rows = prepared(rows, supplied or names if rule.method == "multiple" else [])
    train, notes = frames["train"], list[str]()
    if not any(f[name].hasnans for f in [rows, *frames.values()] for name in {*names, *supplied} if len(f)):
        return replace(task, **frames), rows, notes

    unmeasured = Unmeasured([rows, *frames.values()], [] if supplied else names)
    if rule.method == "conditional":
        rows = _joined(rows, _for_scoring(unmeasured.without(rows), unmeasured.without(train), names, task))
    for keys in [] if keeps_copies else [["train", "tune"] if model.learns else [], ["scored_outcomes"]]:
        if keys := [key for key in keys if key in frames and len(frames[key])]:
            drawn = _for_fitting([unmeasured.without(frames[key]) for key in keys], names, model, task)
            frames |= {key: _joined(frames[key], own) for key, own in zip(keys, drawn, strict=True)}

    def finished(frame: pd.DataFrame) -> pd.DataFrame:
        return with_first_copy(with_derived_copies(frame, task.derived))

    return replace(task, **frames).with_frames(finished), finished(rows), unmeasured.notes()


def with_shared_copies(models: Sequence[Model], task: Task) -> pd.DataFrame:
    """`task.train`, which holds every record, with the copies that all models score under `multiple`."""
    names = sources_of((name for model in models for name in model.imputable()), task.derived)
    inputs = sources_of((name for model in models for name in model.inputs()), task.derived)
    rows = with_fixed_values(task.train, task.imputation, names)
    if not (wanted := [name for name in names if rows[name].hasnans]):
        return task.train
    known = [name for name in inputs if name in names or not rows[name].hasnans]
    rows = _with_outcomes(rows, known, wanted, models, task, _SHARED, task.imputation.draws)
    unmeasured = Unmeasured([rows], wanted)
    drawn = (name for name in wanted if copies_of(name) in rows)
    return task.train.assign(**{copies_of(n): rows[copies_of(n)].mask(unmeasured.among(rows, n), None) for n in drawn})


class Unmeasured:
    """The cohorts and exams in which nobody has a value. Imputed there, a model would only seem to be validated."""

    def __init__(self, frames: Sequence[pd.DataFrame], names: Sequence[str]) -> None:
        self.keys = [COHORT, EXAM] if EXAM in frames[0] else [COHORT]
        rows = pd.concat([frame[list({*self.keys, PERSON, *names})] for frame in frames if len(frame)])
        by_exam = rows.groupby([rows[key].astype(object) for key in self.keys])
        counts = by_exam[list(names)].count()
        self.in_cohort = counts.groupby(level=0).transform("sum") == 0
        # A handful of people, as where exams are dates, may all lack a value by chance.
        is_large = by_exam[PERSON].nunique().to_numpy()[:, None] >= SMALLEST_GROUP
        self.lacking = self.in_cohort | ((counts == 0) & is_large)

    def among(self, rows: pd.DataFrame, *names: str) -> np.ndarray:
        """The rows of those that lack one of these variables, or any."""
        lacks = (self.lacking[list(names)] if names else self.lacking).any(axis=1)
        return rows.set_index(self.keys).index.isin(lacks.index[lacks]) if lacks.any() else np.zeros(len(rows), bool)

    def without(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~self.among(rows)] if len(rows) else rows

    def notes(self) -> list[str]:
        return [
            unmeasured_note(name, cohort)
            if self.in_cohort[name].loc[[cohort]].all()
            else f"{label_of(name)} was not measured at some exams of {cohort}, so this model leaves those exams out."
            for name in self.lacking.columns
            for cohort in self.lacking.index[self.lacking[name]].unique(level=0)
        ]


def _for_scoring(rows: pd.DataFrame, train: pd.DataFrame, names: list[str], task: Task) -> pd.DataFrame:
    """With copies from nothing but the model's own inputs: no outcome, cohort or subgroup."""
    from cohortrisk.models.missing.chained import Chain  # Only steps that impute have its libraries.

    if not (wanted := [name for name in names if rows[name].hasnans]):
        return rows
    source = train if len(train) else rows
    # Training rows with one value of a yes/no would give it to everyone.
    if constant := [name for name in wanted if source[name].nunique() < 2 <= rows[name].nunique()]:
        source = pd.concat([train.drop(columns=constant), rows])
    chain = Chain(source[[*names, PERSON, WEIGHT]], names, wanted, np.random.default_rng([task.seed, _FOR_SCORING]))
    return chain.with_copies(rows, task.imputation.draws)


def _with_outcomes(
    rows: pd.DataFrame,
    names: list[str],
    wanted: list[str],
    models: Sequence[Model],
    task: Task,
    stream: int,
    copies: int,
) -> pd.DataFrame:
    """With copies that agree with the outcome and these models' terms."""
    from cohortrisk.models.missing.chained import Chain
    from cohortrisk.models.missing.compatible import compatible_draws

    groups = [COHORT]
    for name in task.subgroups:
        # A group made from an incomplete variable would give that variable away where known, and say nothing where not.
        groups += sources_of([name], task.derived) if rows[name].hasnans else [name]
    chain = Chain(rows, {*names, *groups}, wanted, np.random.default_rng([task.seed, stream]))
    return chain.attached(rows, *compatible_draws(chain, models, task, groups, copies))


def _for_fitting(frames: list[pd.DataFrame], names: list[str], model: Model, task: Task) -> list[pd.DataFrame]:
    """Only the first frame teaches the imputer."""
    wanted = [name for name in names if any(frame[name].hasnans for frame in frames)]
    if not (wanted and len(frames[0])):
        return frames
    rows = pd.concat([frames[0], *(frame.assign(**{WEIGHT: 0.0}) for frame in frames[1:])], keys=range(len(frames)))
    copies = task.imputation.draws if model.fits_every_copy else 1
    rows = _with_outcomes(rows, names, wanted, [model], task, _FOR_FITTING, copies)
    return [rows[rows.index.get_level_values(0) == number].droplevel(0) for number in range(len(frames))]


def _joined(frame: pd.DataFrame, with_copies: pd.DataFrame) -> pd.DataFrame:
    return frame.join(with_copies[with_copies.columns.difference(frame.columns)])
