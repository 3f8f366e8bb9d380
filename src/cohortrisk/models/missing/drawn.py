"""The `conditional` and `multiple` methods: which rows each imputer learns from, and what it may read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cohortrisk.columns import COHORT, EXAM, PERSON, copies_of
from cohortrisk.models.base import Model
from cohortrisk.models.labels import label_of
from cohortrisk.models.missing.copies import with_first_copy, without_copies
from cohortrisk.models.missing.derived import sources_of, with_derived_copies
from cohortrisk.models.missing.outcome_terms import OutcomeTerms
from cohortrisk.models.missing.typical import unmeasured_note, with_fixed_values
from cohortrisk.models.task import SMALLEST_GROUP, Task

if TYPE_CHECKING:
    from cohortrisk.models.missing.chained import Chain  # Only steps that impute have its libraries.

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

    frames = {key: prepared(frame, supplied if keeps_copies else []) for key, frame in task.frames().items()}
    rows = prepared(rows, supplied or names if rule.method == "multiple" else [])
    train, notes = frames["train"], list[str]()
    if not any(f[name].hasnans for f in [rows, *frames.values()] for name in {*names, *supplied} if len(f)):
        return replace(task, **frames), rows, notes

    unmeasured = Unmeasured([rows, *frames.values()], [] if supplied else names)
    if rule.method == "conditional":
        # Nothing but the model's own inputs: no outcome, cohort or subgroup.
        source = train[~unmeasured.among(train)] if len(train) and not unmeasured.among(train).all() else rows
        (rows,) = _completed([rows], source, names, unmeasured, task, None)
    for keys in [] if keeps_copies else [["train", "tune"] if model.learns else [], ["scored_outcomes"]]:
        if keys := [key for key in keys if key in frames and len(frames[key])]:
            own = [frames[key] for key in keys]
            frames |= zip(keys, _completed(own, own[0], names, unmeasured, task, model), strict=True)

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
    (rows,) = _chain_with_outcomes(rows, known, models, task, _SHARED).complete([rows], wanted, task.imputation.draws)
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

    def notes(self) -> list[str]:
        return [
            unmeasured_note(name, cohort)
            if self.in_cohort[name].loc[[cohort]].all()
            else f"{label_of(name)} was not measured at some exams of {cohort}, so this model leaves those exams out."
            for name, lacks in self.lacking.items()
            for cohort in lacks.index[lacks].unique(level=0)
        ]


def _completed(
    frames: list[pd.DataFrame],
    source: pd.DataFrame,
    names: list[str],
    unmeasured: Unmeasured,
    task: Task,
    fitted: Model | None,
) -> list[pd.DataFrame]:
    """With copies from what `source` teaches, with outcomes only if they are for a model to be `fitted`."""
    from cohortrisk.models.missing.chained import Chain

    source, usable = source[~unmeasured.among(source)], [frame[~unmeasured.among(frame)] for frame in frames]
    if not (len(source) and any(frame[name].hasnans for frame in usable for name in names)):
        return frames
    if fitted:
        chain = _chain_with_outcomes(source, names, [fitted], task, _FOR_FITTING)
    else:
        chain = Chain(source, names, np.random.default_rng([task.seed, _FOR_SCORING]))
    completed = chain.complete(usable, names, 1 if fitted and not fitted.fits_every_copy else task.imputation.draws)
    return [
        frame.join(own[own.columns.difference(frame.columns)]) for frame, own in zip(frames, completed, strict=True)
    ]


def _chain_with_outcomes(
    rows: pd.DataFrame, names: list[str], models: Sequence[Model], task: Task, stream: int
) -> "Chain":
    from cohortrisk.models.missing.chained import Chain

    groups = [COHORT]
    for name in task.subgroups:
        # A group made from an incomplete variable would give that variable away where known, and say nothing where not.
        groups += sources_of([name], task.derived) if rows[name].hasnans else [name]
    modifiers = sources_of((name for model in models for name in model.modifiers()), task.derived)
    outcome = OutcomeTerms(rows, task.target, sorted({name for model in models for name in model.outcome_variables()}))
    random = np.random.default_rng([task.seed, stream])
    return Chain(rows, list({*names, *groups}), random, outcome, sorted({*groups, *modifiers}))
