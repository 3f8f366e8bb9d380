"""Calendar periods: which are too recent to judge, and the stretches of the others that are tested for drift."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cohortrisk.cohorts.censoring import is_calendar
from cohortrisk.cohorts.levels import Coded
from cohortrisk.columns import EVERYONE
from cohortrisk.errors import InputError
from cohortrisk.evaluate.cells import Cell, CellPlan
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.spans import Span
from cohortrisk.evaluate.subgroups import Subgrouping
from cohortrisk.files.schemas import Status
from cohortrisk.groups import UNKNOWN, subgroup_key
from cohortrisk.metrics.catalog import FEW_EVENTS
from cohortrisk.metrics.states import CENSORED, EVENT, EVENT_FREE

_TOO_RECENT = "too recent to judge: too few were followed to the horizon"
_EVENTS_IN_A_STRETCH = 2 * FEW_EVENTS


class Stretch(NamedTuple):
    """One period, or several neighbours that have too few events by themselves."""

    first: str
    last: str
    time: float
    """Its middle, counted in periods."""
    cell: Cell


class Timeline(NamedTuple):
    """One model in one group."""

    records: Records
    population: str
    subgroup: str
    model: str
    stretches: list[Stretch]


def _periods(by_period: Sequence[Subgrouping], records: Records) -> Coded:
    periods = records.labels[name := by_period[0].variables[0]]
    if not is_calendar(name, periods) or periods.levels[:-1] != sorted(periods.levels[:-1]):
        raise InputError(f"Column '{name}' must hold calendar periods that sort by time, such as 2019-Q1 or 2019-03.")
    return periods


def _recent(by_period: Sequence[Subgrouping], records: Records) -> dict[str, np.ndarray]:
    """The last periods, in which follow-up ended before the horizon for all but a handful. Each has its rows."""
    recent: dict[str, np.ndarray] = {}
    whole = by_period[0] if by_period else None
    for (period,), rows in reversed(list(zip(whole.levels, whole.rows, strict=True))) if whole else ():
        if period == UNKNOWN:
            continue
        # Without anyone at the horizon, a period of events alone is only those whose outcome came early.
        is_known = (records.state[rows] == EVENT_FREE).any() and records.followup(rows).reaches_horizon
        if is_known or records.is_yes_no or not (records.state == CENSORED).any():
            break
        recent[period] = rows
    return dict(reversed(recent.items()))


def period_cautions(
    by_period: Sequence[Subgrouping], timelines: Sequence[Timeline], records: Records
) -> Iterator[dict[str, Any]]:
    """What could not be tested for drift."""
    steady = (sum(not one.cell.is_thin for one in timeline.stretches) for timeline in timelines)
    if by_period and max(steady, default=0) < 2:
        yield {"reason": "too_few_periods", "subgroup": EVERYONE}
    if recent := _recent(by_period, records):
        periods, people = list(recent), np.unique(records.resampler.person[np.concatenate([*recent.values()])])
        period = str(Span(periods[0], periods[-1]))
        yield {"reason": "too_recent", "subgroup": EVERYONE, "period": period, "people": people.size}


def note_recent_periods(metrics: pd.DataFrame, by_period: Sequence[Subgrouping], records: Records) -> None:
    """In place: say why their rows have no estimate."""
    recent = _recent(by_period, records)
    keys = [key for one in by_period for key, levels in zip(one.keys, one.levels, strict=True) if levels[0] in recent]
    if keys:
        is_empty = metrics["subgroup"].isin(keys) & (metrics["status"] == Status.NOT_ESTIMABLE)
        metrics.loc[is_empty, "note"] = _TOO_RECENT


def timelines_of(by_period: Sequence[Subgrouping], plan: CellPlan, records: Records) -> Iterator[Timeline]:
    """For each group and model. This adds the stretches' cells to the plan."""
    if not by_period:
        return
    periods, left_out = _periods(by_period, records), {UNKNOWN, *_recent(by_period, records)}
    for subgrouping in by_period:
        groups = defaultdict[tuple[str, ...], list[np.ndarray]](list)
        for (period, *levels), rows in zip(subgrouping.levels, subgrouping.rows, strict=True):
            if period not in left_out and (assessed := rows[records.is_assessed[rows]]).size:
                groups[tuple(levels)].append(assessed)
        for own_levels, by_time in groups.items():
            if len(joined := _joined(by_time, records)) < 2:
                continue
            key = subgroup_key(dict(zip(subgrouping.variables[1:], own_levels, strict=True)))
            spans = Subgrouping(subgrouping.population, (), [], joined, (), is_brief=True)
            places = [
                (periods.levels[codes.min()], periods.levels[codes.max()], float(codes.mean()))
                for codes in (periods.codes[rows] for rows in joined)
            ]
            for subject, cells in plan.layout(spans, detail=False).items():
                if subject:
                    stretches = [Stretch(*place, cell) for place, cell in zip(places, cells, strict=True)]
                    yield Timeline(records, subgrouping.population, key, subject[0], stretches)


def _joined(by_time: list[np.ndarray], records: Records) -> list[np.ndarray]:
    """From the latest period back. Sizes decide, since joining until there are enough events would bias rates."""
    rate = np.mean(records.state[np.concatenate(by_time)] == EVENT)
    stretches: list[list[np.ndarray]] = [[]]
    for rows in reversed(by_time):
        stretches[-1].append(rows)
        if sum(map(len, stretches[-1])) * min(rate, 1 - rate) >= _EVENTS_IN_A_STRETCH:
            stretches.append([])
    earliest = stretches.pop()
    if stretches:
        stretches[-1] += earliest
    return [np.sort(np.concatenate(one)) for one in reversed(stretches)]
