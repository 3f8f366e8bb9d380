"""Competing events: fit each cause on its own, and find the baselines that combine them into a risk."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from cohortrisk.files.tables import stacked
from cohortrisk.metrics.cox import baseline_hazard
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT
from cohortrisk.models.equations.formulas import ProportionalHazards, Score, Step
from cohortrisk.models.fitting.cut_points import bin_of, cut_points
from cohortrisk.models.fitting.sample import Sample, SubdistributionSample, TimedSample
from cohortrisk.models.task import SMALLEST_GROUP, Remedy, Task
from cohortrisk.target import Horizon

MOST_STEPS = 20
_GOLDEN_RATIO = (5**0.5 - 1) / 2

T = TypeVar("T")


@dataclass(frozen=True)
class Learned(Generic[T]):
    value: T
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    remedies: frozenset[Remedy] = frozenset()


def fit_per_cause(
    sample: Sample, task: Task, learn: Callable[[Sample, bool], Learned[T]]
) -> Learned[dict[Horizon, list[T]]]:
    """For each horizon, what was learned of the event, and of competing events if both happen by then.

    `learn` takes a sample whose event is the cause to fit, and whether to use the predictors. Horizons share its fits.
    """
    event, competing = learn(sample, True), dict[bool, Learned[T]]()
    causes, notes = {horizon: [event.value] for horizon in task.target.horizons}, list(event.notes)
    for horizon in [] if isinstance(sample, SubdistributionSample) else causes:
        count = sample.people_with(COMPETING, horizon)
        if isinstance(sample, TimedSample) and count and sample.people_with(EVENT, horizon):
            if (with_predictors := count >= SMALLEST_GROUP) not in competing:
                competing[with_predictors] = learn(sample.for_competing_events(), with_predictors)
            causes[horizon].append(competing[with_predictors].value)
    notes += [f"For competing events: {note}" for one in competing.values() for note in one.notes if note not in notes]
    if False in competing:
        notes.append(
            "Competing events by some horizon are too few to model, so there everyone has the same hazard of them."
        )
    parts = [("event", event), *(("competing", one) for one in competing.values())]
    tables = stacked({name: table.assign(cause=cause) for name, table in one.tables.items()} for cause, one in parts)
    return Learned(causes, tables, notes, frozenset(remedy for _, one in parts for remedy in one.remedies))


def step_of_times(sample: TimedSample, horizon: float, times: np.ndarray, most: int, fewest_events: int) -> np.ndarray:
    """Divide the time up to the horizon into steps that hold about equally many people's events."""
    by_horizon = sample.event & (sample.time <= horizon)
    _, first_row = np.unique(sample.person[by_horizon], return_index=True)
    return bin_of(times, cut_points(sample.time[by_horizon][first_row], most, fewest_events))


def times_to_combine(sample: TimedSample, horizon: float, most: int, fewest_events: int) -> list[np.ndarray]:
    """Where to read two causes' curves: the event's at each step's end, the other just before its typical event."""
    times = pd.Series(sample.time[sample.event & (sample.time <= horizon)])
    steps = times.groupby(step_of_times(sample, horizon, times.to_numpy(), most, fewest_events))
    return [np.append(steps.max().to_numpy()[:-1], horizon), np.nextafter(steps.median().to_numpy(), -np.inf)]


def hazard_by_horizon(sample: TimedSample, score: np.ndarray, horizon: float) -> float:
    """The baseline cumulative hazard, for a score of zero."""
    sets = sample.risk_sets()
    return float(sets.cumulative_hazard(score)[sets.times <= horizon].max(initial=0))


def with_baseline(score: Score, log_hazard: float, where: str | None = None) -> ProportionalHazards:
    """The formula whose log cumulative hazard at the horizon is `log_hazard` plus the score."""
    # A survival very near 0 or 1 has too few digits, so any more of the level goes into the mean.
    kept = np.clip(log_hazard, -8, 2)
    fields = dict(score) | {"mean": score.mean - (log_hazard - kept)}
    return ProportionalHazards(form="cox", where=where, baseline_survival=np.exp(-np.exp(kept)), **fields)


def baseline_steps(
    sample: TimedSample, event_score: np.ndarray, competing_score: np.ndarray, horizon: float
) -> list[Step]:
    """Both baselines in a few steps, which hold no times and no single event.

    A step carries the competing hazard averaged over its own events, so that little is lost by merging them.
    """
    times, hazard = baseline_hazard(event_score, sample.time, sample.event, sample.weight)
    times, hazard = times[times <= horizon], hazard[times <= horizon]
    leaving = sample.with_events_first().time
    other_times, other = baseline_hazard(competing_score, leaving, sample.status == COMPETING, sample.weight)
    other_before = np.append(0, other)[np.searchsorted(other_times, times)]
    step, jump = step_of_times(sample, horizon, times, MOST_STEPS, SMALLEST_GROUP), np.diff(hazard, prepend=0)
    rise = np.bincount(step, jump)
    competing = np.bincount(step, jump * other_before) / rise
    return [Step(event=end, competing=mean) for end, mean in zip(rise.cumsum(), competing, strict=True)]


def people_in_smallest_step(sample: TimedSample, horizon: float) -> int:
    """With the event, in the steps of `baseline_steps`."""
    by_horizon = sample.event & (sample.time <= horizon)
    step = step_of_times(sample, horizon, sample.time[by_horizon], MOST_STEPS, SMALLEST_GROUP)
    return int(pd.Series(sample.person[by_horizon]).groupby(step).nunique().min())


def kaplan_meier(ends: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The share without such an end after each row, for rows in the order in which they leave."""
    return np.cumprod(1 - ends * weight / weight[::-1].cumsum()[::-1])


def as_subdistribution(sample: TimedSample) -> TimedSample:
    """Rows on which a Cox fit models the absolute risk itself, as Fine and Gray's does.

    Someone with a competing event stays at risk until they would have been censored. That time is drawn
    from the censoring distribution (Ruan and Gray 2008), at evenly spread quantiles and not at random.
    """
    if not (sample.status == COMPETING).any():
        return sample
    is_censored = sample.status == CENSORED
    order = np.lexsort((is_censored, sample.time))
    uncensored = kaplan_meier(is_censored[order], sample.weight[order])
    place = np.flatnonzero(sample.status[order] == COMPETING)
    quantile = (0.5 + np.arange(len(place)) * _GOLDEN_RATIO) % 1
    leaves = np.searchsorted(-uncensored, -uncensored[place] * quantile)
    time = sample.time.copy()
    time[order[place]] = sample.time[order].take(leaves, mode="clip")
    return replace(sample, time=time, status=np.where(sample.event, sample.status, CENSORED))
