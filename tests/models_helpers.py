"""Simulated people with a known truth, and short ways to run a model on them."""

import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from cohortrisk.models.registry import AnyModel
from cohortrisk.models.run import fit_and_predict
from cohortrisk.models.task import Task
from cohortrisk.target import Target

HORIZON = 10
REFERENCE = Path(__file__).parent / "reference"
PCE = {"kind": "equation", "equation": "pce"}
YES_NO = Target("the outcome", is_timed=False)


def timed(horizon):
    return Target("the outcome", is_timed=True, years=tuple(np.ravel(horizon).tolist()))


def as_saved(result):
    """As its file holds it."""
    return result.saved.model_dump(mode="json", exclude_defaults=True)


def model(**settings):
    return TypeAdapter(AnyModel).validate_python(settings)


def assembled(**columns):
    """Typed columns as assembly would deliver them."""
    rows = pd.DataFrame(columns)
    for name in rows:
        if not name.startswith("_"):
            rows[name] = rows[name].astype("category" if rows[name].dtype == object else float)
    defaults = {"cohort": "clinic", "_person": np.arange(len(rows)), "_weight": 1.0}
    return rows.assign(**{name: value for name, value in defaults.items() if name not in rows})


def people(n, seed=1, death_rate=0.0, event_rate=0.015):
    """Exponential hazards, so that `true_risk` has a closed form. A quarter are censored early."""
    random = np.random.default_rng(seed)
    rows = assembled(
        age=random.uniform(45, 79, n).round(),
        sex=random.choice(["female", "male"], n).astype(object),
        race=random.choice(["black", "white"], n).astype(object),
        sbp=random.normal(130, 15, n).clip(90, 200).round(),
        total_cholesterol=random.normal(200, 30, n).clip(130, 320).round(),
        hdl=random.normal(52, 12, n).clip(20, 100).round(),
        bp_treatment=random.random(n) < 0.3,
        smoker=random.random(n) < 0.2,
        diabetes=random.random(n) < 0.15,
    )
    score = 0.05 * (rows.age - 62) + 0.02 * (rows.sbp - 130) + 0.6 * rows.smoker + 0.5 * (rows.sex == "male")
    event = event_rate * np.exp(score - 0.4)
    death = death_rate * np.exp(0.09 * (rows.age - 62))
    first = random.exponential(1 / (event + death))
    end = np.minimum(random.exponential(35, n), 12)
    cause = np.where(random.random(n) < event / (event + death), 1, 2)
    return rows.assign(
        _time=np.ceil(np.minimum(first, end) * 365.25) / 365.25,
        _status=np.where(first <= end, cause, 0).astype("int8"),
        true_risk=event / (event + death) * -np.expm1(-HORIZON * (event + death)),
    )


def run(settings, train, rows=None, runner=fit_and_predict, **task):
    """Fit on `train`, which may be None, and score `rows`, which are the training rows by default."""
    rows = (train if rows is None else rows).drop(columns=["_time", "_status"], errors="ignore")
    is_timed = train is None or "_time" in train
    task = {"tune": None, "target": timed(task.pop("horizon", HORIZON)) if is_timed else YES_NO} | task
    task.setdefault("censoring_groups", [name for name in task.get("censoring") or [] if name == "cohort"])
    return runner(model(**settings), Task(rows.head(0) if train is None else train, **task), rows)


def risks(*arguments, **task):
    return run(*arguments, **task).predictions["risk"].to_numpy()


def tuned_over_given_folds(model, task, rows):
    """A runner whose folds are the column `fold`, as R's were."""
    folds = [np.flatnonzero(task.train.fold == number) for number in task.train.fold.unique()]

    def given(sample, *_):
        return [np.isin(sample.person, people) for people in folds]

    with patch("cohortrisk.models.fitting.penalised.held_out_sets", given):
        return fit_and_predict(model, task, rows)


@cache
def from_r():
    """The people that R was given, with and without competing events, and its results."""
    table = pd.read_csv(REFERENCE / "models_people.csv")
    outcome = {"_time": table.pop("months") / 12, "_status": table.pop("status")}
    competing = assembled(**table, **outcome)
    alone = competing.assign(_status=(competing._status == 1).astype(int))
    return SimpleNamespace(competing=competing, alone=alone, **json.loads((REFERENCE / "models.json").read_text()))


def coefficients(result, column="coefficient", cause="event"):
    table = result.tables["coefficients"]
    return table[(table.cause == cause) & (table.term != "baseline_survival")].set_index("term")[column]
