"""Competing events: fit each cause on its own, and find the baselines that combine them into a risk."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from cohortrisk.columns import CENSORED, COMPETING
from cohortrisk.metrics.cox import baseline_hazard
from cohortrisk.models.fitting.cut_points import bin_of, cut_points
from cohortrisk.models.fitting.sample import Sample
from cohortrisk.models.formulas import ProportionalHazards, Score, Step
from cohortrisk.models.task import FEW_EVENTS, Remedy, Task

MOST_STEPS = 20
_GOLDEN_RATIO = (5**0.5 - 1) / 2

T = TypeVar("T")


@dataclass(frozen=True)
class Learned(Generic[T]):
    value: T
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    remedies: frozenset[Remedy] = frozenset()


def fit_per_cause(sample: Sample, task: Task, learn: Callable[[Sample, bool], Learned[T]]) -> Learned[list[T]]:
    """Learn the event's hazard, and that of competing events if any happen by the horizon.

    `learn` takes a sample whose event is the cause to fit, and whether to use the predictors.
    """
    learned = {"event": learn(sample, True)}
    notes = list(learned["event"].notes)
    if competing := sample.people_with(COMPETING, task.horizon):
        learned["competing"] = learn(sample.for_competing_events(), competing >= FEW_EVENTS)
        notes += [f"For competing events: {note}" for note in learned["competing"].notes if note not in notes]
        if competing < FEW_EVENTS:
            notes.append("Competing events are too few to model, so everyone gets the same hazard of them.")
    tables = stacked({cause: result.tables for cause, result in learned.items()}, "cause")
    remedies = frozenset(remedy for result in learned.values() for remedy in result.remedies)
    return Learned([result.value for result in learned.values()], tables, notes, remedies)


def stacked(tables: dict[str, dict[str, pd.DataFrame]], key: str) -> dict[str, pd.DataFrame]:
    """Several fits' tables of each name as one, with a first column that tells the fits apart."""
    by_name: dict[str, dict[str, pd.DataFrame]] = {}
    for fit, own in tables.items():
        for name, table in own.items():
            by_name.setdefault(name, {})[fit] = table.drop(columns=key, errors="ignore")
    return {
        name: pd.concat(parts, names=[key]).reset_index(key).reset_index(drop=True) for name, parts in by_name.items()
    }


def step_of_times(sample: Sample, task: Task, times: np.ndarray, most: int = MOST_STEPS) -> np.ndarray:
    """Divide the time up to the horizon into steps that each hold many people's events."""
    by_horizon = sample.event & (sample.time <= task.horizon)
    _, first_row = np.unique(sample.person[by_horizon], return_index=True)
    return bin_of(times, cut_points(sample.time[by_horizon][first_row], most, task.smallest_group))


def hazard_by_horizon(sample: Sample, score: np.ndarray, horizon: float) -> float:
    """The baseline cumulative hazard, for a score of zero."""
    times, hazard = baseline_hazard(score, sample.time, sample.event, sample.weight)
    return float(hazard[times <= horizon][-1])


def with_baseline(score: Score, log_hazard: float, where: str | None = None) -> ProportionalHazards:
    """The formula whose log cumulative hazard at the horizon is `log_hazard` plus the score."""
    # A survival very near 0 or 1 has too few digits, so any more of the level goes into the mean.
    kept = np.clip(log_hazard, -8, 2)
    fields = dict(score) | {"mean": score.mean - (log_hazard - kept)}
    return ProportionalHazards(form="cox", where=where, baseline_survival=np.exp(-np.exp(kept)), **fields)


def baseline_steps(sample: Sample, event_score: np.ndarray, competing_score: np.ndarray, task: Task) -> list[Step]:
    """Both baselines in a few steps, which hold no times and no single event.

    A step carries the competing hazard averaged over its own events, so that little is lost by merging them.
    """
    times, hazard = baseline_hazard(event_score, sample.time, sample.event, sample.weight)
    times, hazard = times[times <= task.horizon], hazard[times <= task.horizon]
    leaving = sample.with_events_first().time
    other_times, other = baseline_hazard(competing_score, leaving, sample.status == COMPETING, sample.weight)
    other_before = np.append(0, other)[np.searchsorted(other_times, times)]
    step, jump = step_of_times(sample, task, times), np.diff(hazard, prepend=0)
    rise = np.bincount(step, jump)
    competing = np.bincount(step, jump * other_before) / rise
    return [Step(event=end, competing=mean) for end, mean in zip(rise.cumsum(), competing, strict=True)]


def as_subdistribution(sample: Sample) -> Sample:
    """Rows on which a Cox fit models the absolute risk itself, as Fine and Gray's does.

    Someone with a competing event stays at risk until they would have been censored. That time is drawn
    from the censoring distribution (Ruan and Gray 2008), at evenly spread quantiles and not at random.
    """
    if not (sample.status == COMPETING).any():
        return sample
    is_censored = sample.status == CENSORED
    order = np.lexsort((is_censored, sample.time))
    weight = sample.weight[order]
    uncensored = np.cumprod(1 - is_censored[order] * weight / weight[::-1].cumsum()[::-1])
    place = np.flatnonzero(sample.status[order] == COMPETING)
    quantile = (0.5 + np.arange(len(place)) * _GOLDEN_RATIO) % 1
    leaves = np.searchsorted(-uncensored, -uncensored[place] * quantile)
    time = sample.time.copy()
    time[order[place]] = sample.time[order].take(leaves, mode="clip")
    return replace(sample, time=time, status=np.where(sample.event, sample.status, CENSORED))
