"""Has anything changed over calendar time, since when, and for whom?"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.claims import Claims, Family
from cohortrisk.evaluate.drift import Change, PeriodSpan, Timeline, changes
from cohortrisk.evaluate.question import Question
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.files.schemas import Status
from cohortrisk.files.tables import Tables
from cohortrisk.groups import UNKNOWN, calendar_periods, subgroup_key
from cohortrisk.groups.membership import Subgrouping
from cohortrisk.metrics.catalog import FEW_EVENTS, LEVEL
from cohortrisk.metrics.states import CENSORED, EVENT, EVENT_FREE

_TOO_RECENT = "too recent to judge: too few were followed to the horizon"
_EVENTS_IN_A_SPAN = 2 * FEW_EVENTS


class Monitoring(Question):
    @property
    def is_raised(self) -> bool:
        return bool(self.spec.periods and self.records.members(self.spec.headline).size)

    def plan(self) -> None:
        variable, headline = str(self.spec.periods), self.spec.headline
        self.periods = self.records.labels[variable]
        calendar_periods(self.periods.levels, variable)
        members = self.records.members(headline)
        self.by_period = [
            self.records.membership.divided(headline, members, names) for names in self.spec.axes.breakdowns(variable)
        ]
        self.timelines = [timeline for subgrouping in self.by_period for timeline in self._timelines(subgrouping)]

    @cached_property
    def recent(self) -> dict[str, np.ndarray]:
        """The last periods, in which follow-up ended before the horizon for all but a handful. Each has its rows."""
        recent, records, whole = {}, self.records, self.by_period[0]
        for (period,), rows in reversed(list(zip(whole.levels, whole.rows, strict=True))):
            if period == UNKNOWN:
                continue
            # Without anyone at the horizon, a period of events alone is only those whose outcome came early.
            is_known = (records.state[rows] == EVENT_FREE).any() and records.followup(rows).reaches_horizon
            if is_known or records.is_yes_no or not (records.state == CENSORED).any():
                break
            recent[period] = rows
        return dict(reversed(recent.items()))

    def _timelines(self, subgrouping: Subgrouping) -> Iterator[Timeline]:
        """For each group and model."""
        records, groups = self.records, defaultdict[tuple[str, ...], list[np.ndarray]](list)
        for (period, *others), rows in zip(subgrouping.levels, subgrouping.rows, strict=True):
            if period not in (UNKNOWN, *self.recent) and (assessed := rows[records.is_assessed[rows]]).size:
                groups[tuple(others)].append(assessed)
        for levels, by_time in groups.items():
            if len(joined := _joined(by_time, records)) < 2:
                continue
            key = subgroup_key(dict(zip(subgrouping.variables[1:], levels, strict=True)))
            layout = self.evidence.plan.layout(
                Subgrouping(subgrouping.population, (), [], joined, (), is_brief=True), []
            )
            names, times = self.periods.levels, [self.periods.codes[rows] for rows in joined]
            for subject in filter(None, layout):
                spans = [
                    PeriodSpan(names[codes.min()], names[codes.max()], float(codes.mean()), cell)
                    for codes, cell in zip(times, layout[subject], strict=True)
                ]
                yield Timeline(records, key, subject[0], spans)

    def test(self, claims: Claims) -> None:
        for timeline in (timeline for timeline in self.timelines if timeline.model in self.spec.rivals):
            for metric in self.spec.headline_metrics(timeline.model, is_brief=True):
                for change in changes(timeline, metric):
                    is_overall = timeline.subgroup == EVERYONE
                    is_primary = is_overall and self.spec.is_main(timeline.model)
                    is_foremost = metric == LEVEL.name and is_overall and change.is_foremost
                    family = Family("drift in level", 5, is_primary) if is_foremost else Family("drift", 2, is_primary)
                    claims.add(family, change.test(), partial(self._finding, change))

    def _finding(self, change: Change) -> Rows:
        return self.evidence.place | change.row()

    def cautions(self) -> Iterator[Rows]:
        """What could not be tested for drift."""
        steady = (sum(not span.cell.is_thin for span in timeline.spans) for timeline in self.timelines)
        if max(steady, default=0) < 2:
            yield {"reason": "too_few_periods", "subgroup": EVERYONE}
        if periods := list(self.recent):
            people = np.unique(self.records.resampler.person[np.concatenate([*self.recent.values()])]).size
            span = {"period_from": periods[0], "period_to": periods[-1]}
            yield {"reason": "too_recent", "subgroup": EVERYONE, **span, "people": people}

    def tables(self, made: Tables) -> Tables:
        """Say why the recent periods' rows have no estimate."""
        metrics, keys = made["metrics"], []
        for subgrouping in self.by_period:
            keys += [
                key
                for key, levels in zip(subgrouping.keys, subgrouping.levels, strict=True)
                if levels[0] in self.recent
            ]
        is_empty = metrics["subgroup"].isin(keys) & (metrics["status"] == Status.NOT_ESTIMABLE)
        return {"metrics": metrics.assign(note=metrics["note"].mask(is_empty, _TOO_RECENT))}


def _joined(by_time: list[np.ndarray], records: Records) -> list[np.ndarray]:
    """From the latest period back. Sizes decide, since joining until there are enough events would bias rates."""
    rate = np.mean(records.state[np.concatenate(by_time)] == EVENT)
    spans: list[list[np.ndarray]] = [[]]
    for rows in reversed(by_time):
        spans[-1].append(rows)
        if sum(map(len, spans[-1])) * min(rate, 1 - rate) >= _EVENTS_IN_A_SPAN:
            spans.append([])
    earliest = spans.pop()
    if spans:
        spans[-1] += earliest
    return [np.sort(np.concatenate(one)) for one in reversed(spans)]
