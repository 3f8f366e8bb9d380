"""Give a model the rows of each fold or resample, keeping the outcomes of those it scores away from it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from cohortrisk.columns import DRAW, MAIN_FOLD, STATUS, TIME, Role
from cohortrisk.config.settings import Settings
from cohortrisk.errors import InputError
from cohortrisk.files.tables import Tables, stacked, write_tables
from cohortrisk.models.base import Model
from cohortrisk.models.equations.format import Equation
from cohortrisk.models.fitting.sample import draws_of
from cohortrisk.models.labels import with_wording
from cohortrisk.models.missing.copies import only_first_copy
from cohortrisk.models.run import Result, fit_and_predict, rows_where, unscored
from cohortrisk.models.saving import TrainingRanges
from cohortrisk.models.task import Task

_SAVED = "saved.json"


class SavedModel(Settings):
    """A fitted model on its way to `results/`."""

    model: str
    file: str
    support: int
    equation: Equation
    ranges: TrainingRanges = {}


@dataclass(frozen=True)
class Fitted:
    predictions: dict[str, pd.DataFrame]
    """By fold."""
    tables: Tables
    saved: list[SavedModel]


def fit_on_folds(name: str, model: Model, task: Task, folds: Mapping[str, Any]) -> Fitted:
    """`task.train` holds every record, and `folds` each one's Role. Tables and saved models are the main fold's."""
    records, results = task.train, {}
    for fold, roles in folds.items():
        tune = records[Role.TUNE.among(roles)]
        own = replace(task, train=rows_where(records, Role.TRAIN.among(roles)), tune=tune if len(tune) else None)
        to_score = (Role.SCORED if model.learns else Role.SCORED | Role.REPORTED).among(roles)
        results[fold] = _run(name, model, replace(own, with_tables=fold == MAIN_FOLD), rows_where(records, to_score))

    parts, saved = [], []
    for fold, result in results.items():
        notes = [{"text": note, "remedy": ""} for note in result.worded_notes]
        notes += [{"text": remedy.note, "remedy": remedy.value} for remedy in sorted(result.remedies)]
        noted = pd.DataFrame(notes, columns=["text", "remedy"]).drop_duplicates("text", keep="last")
        parts += [result.tables, {"model_notes": with_wording(noted.assign(fold=fold))}]
        files = {f"{name}.json": result.saved, f"{name}.update.json": result.update}
        saved += [
            SavedModel(model=name, file=file, support=result.support, equation=equation, ranges=result.ranges)
            for file, equation in files.items()
            if equation
        ]
    tables = {key: table.assign(model=name) for key, table in stacked(parts).items()}
    return Fitted({fold: result.predictions for fold, result in results.items()}, tables, saved)


def fit_on_resample(name: str, model: Model, task: Task, copies: np.ndarray) -> np.ndarray:
    """Everyone's risk at each horizon (rows), from a fit to a sample that holds each record `copies` times."""
    records = task.train
    drawn = np.repeat(np.arange(len(records)), copies)
    train = records.take(drawn)
    train[DRAW] = draws_of(drawn)
    sample = replace(task, train=train, with_tables=False)
    # The mean over copies that were drawn with the outcome would predict it too well, so refits score the first.
    return _run(name, model, sample, only_first_copy(records)).predictions["risk"].to_numpy().reshape(-1, len(records))


def _run(name: str, model: Model, task: Task, to_score: pd.DataFrame) -> Result:
    if unmapped := [variable for variable in model.inputs() if variable not in to_score]:
        return unscored(model, task, to_score, [f"Nobody is scored, because no mapping gives {', '.join(unmapped)}."])
    if model.reads_scored_outcomes:
        task = replace(task, scored_outcomes=to_score.filter([TIME, STATUS, *model.outcome_variables()]))
    try:
        return fit_and_predict(model, task, to_score)
    except InputError as error:
        raise InputError(*(f"models > {name}: {problem}" for problem in error.problems)) from None


def write_fits(fits: Sequence[Fitted], folder: Path) -> None:
    """Their tables and saved models."""
    write_tables(stacked(fit.tables for fit in fits), folder)
    (folder / _SAVED).write_bytes(TypeAdapter(list[SavedModel]).dump_json([one for fit in fits for one in fit.saved]))


def read_saved(folders: Iterable[Path]) -> list[SavedModel]:
    reader = TypeAdapter(list[SavedModel])
    return [one for folder in folders for one in reader.validate_python(json.loads((folder / _SAVED).read_bytes()))]
