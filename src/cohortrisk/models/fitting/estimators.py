"""Absolute risks from a library's estimator: with tuning, competing events, and censoring for a classifier."""

from dataclasses import replace
from typing import Any

import numpy as np

from cohortrisk.metrics.states import time_order
from cohortrisk.models.equations.risks import absolute_risk
from cohortrisk.models.fitting.adapters import Adapter, EventFree
from cohortrisk.models.fitting.causes import Learned, fit_per_cause, kaplan_meier, times_to_combine
from cohortrisk.models.fitting.censoring import CensoredRows
from cohortrisk.models.fitting.design import learn_design
from cohortrisk.models.fitting.horizons import at_each
from cohortrisk.models.fitting.in_memory import InMemory
from cohortrisk.models.fitting.mean_risk import RiskOf, check_mean_risk
from cohortrisk.models.fitting.sample import (
    Sample,
    TimedSample,
    held_out_sets,
    notes_on_rows_left_out,
    sample_of,
    training_and_tuning_rows,
    tuning_table,
)
from cohortrisk.models.predictors import Learner
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Horizon

_STEPS = 50
_Grid = list[dict[str, Any]]


def fit_estimator(model: Learner, adapter: Adapter, grid: _Grid, task: Task, *, check_calibration: bool) -> Fit:
    rows, design = training_and_tuning_rows(task), learn_design(model, task)
    x = design.matrix(rows)
    sample = sample_of(rows, x, task, model.max_follow_up)
    notes = design.notes + notes_on_rows_left_out(rows, sample)

    def learn(of_cause: Sample, with_predictors: bool) -> Learned[EventFree]:
        assert isinstance(of_cause, TimedSample)
        if with_predictors and design.columns:
            return _tuned(adapter, grid, of_cause, task.target.main_horizon, task.seed)
        return Learned(_same_for_everyone(of_cause.training))

    def checked(risk_of: RiskOf, fitted_to: Sample, horizon: Horizon) -> InMemory:
        if check_calibration:
            check_mean_risk(risk_of, fitted_to.training, horizon, task.seed)
        return InMemory(design=design, from_terms=risk_of)

    def classify_at(horizon: Horizon) -> Fit:
        censored = CensoredRows(task, rows, x, horizon)
        known = censored.known_outcomes() if horizon else sample
        learned = _tuned(adapter, grid, known, None, task.seed)
        formula = checked(lambda x: 1 - learned.value(x, np.zeros(1))[:, 0], known, horizon)
        return Fit({horizon: formula}, learned.tables, censored.notes)

    if not (adapter.gives_curves and isinstance(sample, TimedSample)):
        fit = at_each(task.target.horizons, classify_at)
        return replace(fit, notes=notes + fit.notes)
    learned = fit_per_cause(sample, task, learn)

    def read_at(horizon: Horizon) -> Fit:
        assert horizon
        sample.check_can_be_fitted(horizon)
        return Fit({horizon: checked(_risk(learned.value[horizon], sample, horizon), sample, horizon)})

    fit = at_each(task.target.horizons, read_at)
    return Fit(fit.formulas, learned.tables, notes + learned.notes + fit.notes)


def _tuned(adapter: Adapter, candidates: _Grid, sample: Sample, horizon: Horizon, seed: int) -> Learned[EventFree]:
    if len(candidates) == 1:
        return Learned(adapter.fit(sample.training, candidates[0]))
    (held,) = held_out_sets(sample, seed)
    tuning, scores = sample[held], []
    for candidate in candidates:
        event_free = adapter.fit(sample[~held], candidate)
        scores.append(tuning.concordance(1 - event_free(tuning.x, np.array([horizon or 0]))[:, 0], horizon))
    table = tuning_table("estimator", "", np.arange(1, len(scores) + 1), "concordance", np.array(scores))
    table["setting"] = [", ".join(f"{name} = {value}" for name, value in one.items()) for one in candidates]
    return Learned(adapter.fit(sample.training, candidates[np.nanargmax(scores)]), {"tuning": table})


def _same_for_everyone(sample: TimedSample) -> EventFree:
    ordered = sample[time_order(sample.time, sample.event.astype(int))]
    curve = np.append(1, kaplan_meier(ordered.event, ordered.weight))
    return lambda x, times: np.tile(curve[np.searchsorted(ordered.time, times, "right")], (len(x), 1))


def _risk(causes: list[EventFree], sample: TimedSample, horizon: float) -> RiskOf:
    if len(causes) == 1:
        return lambda x: 1 - causes[0](x, np.array([horizon]))[:, 0]
    ends, middles = times_to_combine(sample.training, horizon, _STEPS, fewest_events=1)
    return lambda x: absolute_risk(causes[0](x, ends).T, causes[1](x, middles).T)
