"""Tables about the people themselves: the flow, their characteristics, and whom each model scored."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.people import Members, People
from cohortrisk.files.tables import Tables, conformed, dicts_of, rows_of
from cohortrisk.groups import MOST_DETAILED_GROUPS, UNKNOWN
from cohortrisk.metrics.observed import reverse_kaplan_meier
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT

SUMMARIES = ["mean", "sd", "q1", "median", "q3"]
_FEWEST_IN_A_TAIL, _SHARE_IN_A_TAIL = 11, 0.01
_OF_FOLLOW_UP = (columns.YEARS_FOLLOWED, columns.WITH_EVENT, columns.WITH_COMPETING, columns.TREATED)
_Row = dict[str, Any]


def describe(people: People, *, has_competing: bool, marker: str | None) -> Tables:
    groups = [group for group in people.groups.values() if group.is_described]
    tables = {
        "scoring": _scoring(people),
        "missingness": _missingness(people, groups),
        "characteristics": _characteristics(people, groups, has_competing),
        "by_outcome": _by_outcome(people, has_competing),
        "follow_up": _follow_up(people, groups),
        "event_types": _event_types(people, groups),
    }
    if marker:
        tables["marker_distribution"] = _marker_distribution(people, groups, marker)
    return {name: conformed(name, pd.DataFrame(rows)) for name, rows in tables.items()}


def flow_table(steps: pd.DataFrame, changes: Mapping[str, pd.DataFrame], people: People) -> pd.DataFrame:
    """`steps` are those of eligibility, and `changes` what each cohort's mapping dropped or set to missing."""
    rows, main = [], people.target.main_horizon
    risks = (one.risk for (_, horizon), one in people.predictions.items() if horizon == main)
    is_analysed = np.any([~np.isnan(risk) for risk in risks], axis=0) & people.is_assessed[main]
    for cohort, changed in changes.items():
        rows += [{"cohort": cohort, "stage": "files"} | change for change in dicts_of(changed)]
        for position, step in enumerate(rows_of(steps[steps["cohort"] == cohort])):
            counts = {"count": step.excluded if position else np.nan, "remaining": step.remaining}
            rows.append({"cohort": cohort, "stage": "eligibility", "step": step.step, "people": step.people} | counts)
        tested = people.was_asked & people.is_known & (people.records[columns.COHORT] == cohort).to_numpy()
        if people.has_test_part:
            rows.append({"cohort": cohort, "stage": "design", "step": "In the test part", "remaining": tested.sum()})
        if (left_out := tested & ~is_analysed).any():
            counts = {"count": left_out.sum(), "remaining": (tested & is_analysed).sum()}
            step = {"cohort": cohort, "stage": "analysis", "step": "Given a risk, and followed long enough"}
            rows.append(step | counts | {"people": np.unique(people.person[left_out]).size})
    return conformed("flow", pd.DataFrame(rows))


def _named(group: Members) -> _Row:
    return {"population": group.population, "exam": group.exam, "subgroup": group.subgroup}


def _share(count: Any, total: Any) -> float:
    return count / total if total else np.nan


def _scoring(people: People) -> Iterator[_Row]:
    for group in people.groups.values():
        if group.exam != EVERYONE or group.population not in people.populations:
            continue
        if len(group.levels) > 1 and tuple(group.levels) in people.axes.brief:
            continue
        for (model, horizon), predictions in people.predictions.items():
            if (asked := group.rows[predictions.was_asked[group.rows] & people.is_assessed[horizon][group.rows]]).size:
                unscored = np.isnan(predictions.risk[asked]).sum()
                yield {
                    "population": group.population,
                    "subgroup": group.subgroup,
                    "model": model,
                    "horizon": horizon or np.nan,
                    "records": asked.size,
                    "n": asked.size - unscored,
                    "unscored": unscored,
                    "imputed": predictions.imputed[asked].sum(),
                    "out_of_range": predictions.out_of_range[asked].sum(),
                }


def _missingness(people: People, groups: list[Members]) -> Iterator[_Row]:
    is_missing = {name: people.records[name].isna().to_numpy() for name in people.variables}
    for group in groups:
        for name in people.variables:
            missing, size = is_missing[name][group.rows].sum(), group.rows.size
            yield _named(group) | {"variable": name, "n": size, "missing": missing, "share": missing / size}


def _characteristics(people: People, groups: list[Members], has_competing: bool) -> Iterator[_Row]:
    numbers = _numbers(people)
    for group in groups:
        # Those who wait for their outcomes are no part of the population's records.
        whole = people.groups[group.population, EVERYONE, EVERYONE] if group.has_outcomes else group
        found = _described(people, numbers, group.rows, whole.rows.size, has_competing)
        yield from (_named(group) | row for row in found if group.has_outcomes or row["variable"] not in _OF_FOLLOW_UP)


def _by_outcome(people: People, has_competing: bool) -> Iterator[_Row]:
    """Everyone, and those with and without the event by the main horizon. Shares and summaries are weighted."""
    group, numbers = people.groups[EVERYONE, EVERYONE, EVERYONE], _numbers(people)
    has_event, weight = (
        people.has_event[people.target.main_horizon][group.rows],
        people.records[columns.WEIGHT].to_numpy(),
    )
    sides = {EVERYONE: group.rows, columns.CASES: group.rows[has_event], columns.NON_CASES: group.rows[~has_event]}
    for outcome, rows in ((name, rows) for name, rows in sides.items() if rows.size):
        if outcome != EVERYONE and not people.target.has_outcome:
            continue
        weights = weight[rows] if np.ptp(weight) else None
        for row in _described(people, numbers, rows, group.rows.size, has_competing, weights):
            if outcome == EVERYONE or row["variable"] != columns.WITH_EVENT:
                yield _named(group) | row | {"outcome": outcome}


def _numbers(people: People) -> dict[str, np.ndarray]:
    numbers = {name: people.records[name].to_numpy(float) for name in people.variables if name not in people.coded}
    if people.target.is_timed:
        numbers[columns.YEARS_FOLLOWED] = people.records[columns.TIME].to_numpy()
    return numbers


def _described(
    people: People,
    numbers: Mapping[str, np.ndarray],
    rows: np.ndarray,
    whole: int,
    has_competing: bool,
    weights: np.ndarray | None = None,
) -> Iterator[_Row]:
    def counted(variable: str, codes: np.ndarray, levels: Mapping[int, str], size: int) -> Iterator[_Row]:
        """Codes from `size` up are of unknown values."""
        counts, sums = (np.bincount(codes, one, size)[:size] for one in (None, weights))
        for code, level in levels.items() if counts.any() else ():
            values = {"count": counts[code], "known": counts.sum(), "share": _share(sums[code], sums.sum())}
            yield {"variable": variable, "level": level, **values}

    yield {
        "variable": columns.RECORDS,
        "level": "",
        "count": rows.size,
        "known": whole,
        "share": _share(rows.size, whole),
    }
    for name in dict.fromkeys([*people.variables, *numbers]):
        if name in numbers:
            yield from ({"variable": name, **summaries} for summaries in _summaries(numbers[name][rows], weights))
        elif len(levels := people.coded[name].levels) <= MOST_DETAILED_GROUPS + 1:
            is_yes_no = "yes" in levels and set(levels) <= {"no", "yes", UNKNOWN}
            shown = {code: level for code, level in enumerate(levels[:-1]) if level == "yes" or not is_yes_no}
            yield from counted(name, people.coded[name].codes[rows], shown, len(levels) - 1)
    state = people.state[people.target.main_horizon][rows]
    is_counted = {EVENT: people.target.has_outcome, COMPETING: has_competing}
    for name, code in {columns.WITH_EVENT: EVENT, columns.WITH_COMPETING: COMPETING}.items():
        yield from counted(name, (state == code) * 1, {1: "yes"}, 2) if is_counted[code] else ()
    if columns.TREATED_AT in people.records:
        started, time = (people.records[name].to_numpy()[rows] for name in (columns.TREATED_AT, columns.TIME))
        when = np.select([started <= 0, started < np.minimum(time, people.target.years[0])], [1, 2], 0)
        yield from counted(columns.TREATED, when, {1: columns.TREATED_ALREADY, 2: columns.TREATED_LATER}, 3)


def _summaries(values: np.ndarray, weights: np.ndarray | None) -> Iterator[_Row]:
    is_known, shares = np.isfinite(values), np.array([0.25, 0.5, 0.75])
    if not (known := values[is_known]).size:
        return
    if weights is None:
        moments = known.mean(), known.std(ddof=1) if known.size > 1 else np.nan
        known.sort()  # Several times as fast as the partitions of `np.quantile`.
        quartiles = np.interp(shares * (known.size - 1), np.arange(known.size), known)
    else:
        mean = np.average(known, weights=weights[is_known])
        moments = mean, np.sqrt(np.average((known - mean) ** 2, weights=weights[is_known]))
        quartiles = np.quantile(known, shares, weights=weights[is_known], method="inverted_cdf")
    yield dict(zip(SUMMARIES, [*moments, *quartiles], strict=True), known=known.size)


def _follow_up(people: People, groups: list[Members]) -> Iterator[_Row]:
    if not people.target.is_timed:
        return
    time, status = (people.records[name].to_numpy() for name in (columns.TIME, columns.STATUS))
    for group in (group for group in groups if group.exam == EVERYONE and group.has_outcomes):
        median, lost = reverse_kaplan_meier(time[group.rows], status[group.rows], people.target.years)
        for horizon, share in zip(people.target.years, lost, strict=True):
            row = {"population": group.population, "subgroup": group.subgroup, "n": group.rows.size, "horizon": horizon}
            censored = (people.state[horizon][group.rows] == CENSORED).sum()
            is_assessed = share < 1 and people.is_assessed[horizon][group.rows].any()
            yield row | {"censored": censored, "median": median, "lost": share, "is_assessed": float(is_assessed)}


def _event_types(people: People, groups: list[Members]) -> Iterator[_Row]:
    if not (types := people.coded.get(columns.EVENT_TYPE)):
        return
    has_event = people.has_event[people.target.main_horizon]
    for group in (group for group in groups if group.exam == EVERYONE and group.has_outcomes):
        counts = np.bincount(types.codes[group.rows[has_event[group.rows]]], minlength=len(types.levels))
        for code in np.unique(types.codes[has_event]):
            row = {"population": group.population, "subgroup": group.subgroup, "type": types.levels[code]}
            yield row | {"events": counts[code], "of": counts.sum(), "share": _share(counts[code], counts.sum())}


def _marker_distribution(people: People, groups: list[Members], variable: str) -> Iterator[_Row]:
    """Each subgroup's share at zero, which has no limits, and between whole numbers of the natural logarithm."""
    result, weight = (people.records[name].to_numpy(float) for name in (variable, columns.WEIGHT))
    logs = np.log(result, out=np.full(len(result), np.nan), where=result > 0)
    # The outer bins are open and well filled, so that no limit tells of the highest or lowest person.
    ascending = np.sort(logs[result > 0])
    tail = max(_FEWEST_IN_A_TAIL, round(_SHARE_IN_A_TAIL * len(ascending)))
    inner = np.arange(np.floor(ascending[tail - 1]) + 1, ascending[-tail]) if len(ascending) > 2 * tail else np.empty(0)
    bins = np.where(result > 0, 1 + np.searchsorted(inner, logs, "right"), 0)
    for group in (group for group in groups if (group.population, group.exam) == (EVERYONE, EVERYONE)):
        rows = group.rows
        for number, limits in enumerate(zip([np.nan, -np.inf, *inner], [np.nan, *inner, np.inf], strict=True)):
            inside = bins[rows] == number
            yield {
                "population": EVERYONE,
                "subgroup": group.subgroup,
                "variable": variable,
                "log_from": limits[0],
                "log_to": limits[1],
                "count": inside.sum(),
                "n": rows.size,
                "share": np.average(inside, weights=weight[rows]),
            }
