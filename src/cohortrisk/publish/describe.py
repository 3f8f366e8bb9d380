"""Tables about the people themselves, with true values. A column `shows_X` says where the count X may be shown."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.groups import MOST_DETAILED_GROUPS, UNKNOWN
from cohortrisk.metrics.states import EVENT_FREE
from cohortrisk.publish import labels
from cohortrisk.publish.census import Census, asked_of, scored_by
from cohortrisk.publish.ledger import Ledger, Who
from cohortrisk.publish.people import STATE, TEST_PART, Group

SUMMARIES = ["mean", "sd", "q1", "median", "q3"]
_GROUP = ["population", "exam", "subgroup"]
_Row = dict[str, Any]
_SCORING = ("records", "n", "unscored", "imputed", "out_of_range", "competing", "censored")
_COLUMNS = {
    "scoring": "population subgroup model " + " ".join(f"{name} shows_{name}" for name in _SCORING),
    "missingness": "population exam subgroup variable n missing shows_n shows_missing",
    "characteristics": "population exam subgroup variable level count known share mean sd q1 median q3"
    " size shows_count shows_known",
    "event_types": "population subgroup type events of shows_events shows_of",
}


def _counted(**counts: tuple[float, bool]) -> _Row:
    """Each count, and beside it whether it may be shown."""
    return {
        key: value for name, pair in counts.items() for key, value in zip((name, f"shows_{name}"), pair, strict=True)
    }


def _whole(ledger: Ledger, who: Who) -> tuple[int, bool]:
    return ledger.count(who), ledger.knows(who) and not ledger.is_small(who)


def _named(group: Group) -> _Row:
    return dict(zip(_GROUP, (group.population, group.exam, group.subgroup), strict=True))


def describe(census: Census, study: dict[str, Any]) -> dict[str, pd.DataFrame]:
    people = census.people
    flags = {f"_missing:{name}": people.records[name].isna().to_numpy() for name in people.variables}
    for model, scored in people.models.items():
        flags |= {f"_imputed:{model}": scored.imputed, f"_out_of_range:{model}": scored.out_of_range}
    ledger = census.ledger.divided(flags)
    groups = [group for group in people.by_importance if group.is_described]
    # In order of importance: what one table shows, the next must work around.
    tables = {
        "scoring": _scoring(census, ledger),
        "missingness": _missingness(census, ledger, groups),
        "characteristics": _characteristics(census, ledger, groups, study),
        "event_types": _event_types(census, ledger, groups),
    }
    return {
        name: _in_display_order(pd.DataFrame(rows, columns=_COLUMNS[name].split()), census)
        for name, rows in tables.items()
    }


def _members(ledger: Ledger, groups: Sequence[Group]) -> list[Who]:
    return [ledger.who(group.where) for group in groups]


def _in_display_order(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    position = {tuple(_named(group).values()): at for at, group in enumerate(census.people.groups)}
    keys = table.assign(exam=table.get("exam", columns.EVERYONE))[_GROUP].itertuples(index=False, name=None)
    return table.iloc[np.argsort([position[key] for key in keys], kind="stable")].reset_index(drop=True)


def _scoring(census: Census, ledger: Ledger) -> Iterator[_Row]:
    """Who was scored by each model, how, and how their follow-up ended."""
    cells = [
        (group, model, asked, asked & ledger.who(scored_by(model)))
        for group in census.groups.values()
        for model in census.people.models
        if TEST_PART not in group.where
        if (asked := ledger.who({**group.where, **asked_of(model)}))
    ]
    states = [ledger.who({STATE: [state]}) for state in (columns.COMPETING, columns.CENSORED, EVENT_FREE)]
    endings = ledger.tally([(scored, [scored & state for state in states]) for *_, scored in cells])
    imputed, out_of_range = (
        ledger.tally([(scored, [scored & ledger.who({f"{flag}:{model}": [1]})]) for _, model, _, scored in cells])
        for flag in ("_imputed", "_out_of_range")
    )
    for at, (group, model, asked, scored) in enumerate(cells):
        yield {"population": group.population, "subgroup": group.subgroup, "model": model} | _counted(
            records=_whole(ledger, asked),
            n=_whole(ledger, scored),
            unscored=_whole(ledger, asked ^ scored),
            imputed=imputed[at][0],
            out_of_range=out_of_range[at][0],
            competing=endings[at][0],
            censored=endings[at][1],
        )


def _missingness(census: Census, ledger: Ledger, groups: list[Group]) -> Iterator[_Row]:
    cells = [(group, name, ledger.who(group.where)) for name in census.people.variables for group in groups]
    tallies = ledger.tally([(who, [who ^ _known(ledger, who, name)]) for _, name, who in cells])
    for (group, name, who), (missing,) in zip(cells, tallies, strict=True):
        yield _named(group) | {"variable": name} | _counted(n=_whole(ledger, who), missing=missing)


def _characteristics(census: Census, ledger: Ledger, groups: list[Group], study: dict[str, Any]) -> Iterator[_Row]:
    people = census.people
    for group in groups:
        counts = _counted(
            count=_whole(ledger, ledger.who(group.where)),
            known=_whole(ledger, ledger.who(people.populations[group.population])),
        )
        yield _named(group) | {"variable": labels.RECORDS, "level": "", "size": counts["known"]} | counts

    # The variables of subgroups come first and share a ledger, since each one's counts are the others' too.
    by_name = {}
    for name in sorted(people.variables, key=lambda name: name not in people.codes):
        if (coded := people.coded.get(name)) and len(coded.levels) <= MOST_DETAILED_GROUPS + 1:
            own = ledger if name in people.codes else ledger.divided({name: coded.codes})
            is_yes_no = "yes" in coded.levels and set(coded.levels) <= {"no", "yes", UNKNOWN}
            shown = ["yes"] if is_yes_no else coded.levels[:-1]
            by_name[name] = list(_levels(own, groups, name, coded.levels, shown))
    rows = {who: people.rows(group.where) for who, group in zip(_members(ledger, groups), groups, strict=True)}
    for name in people.variables:
        if name in by_name:
            yield from by_name[name]
        elif name not in people.coded and pd.api.types.is_numeric_dtype(people.records[name]):
            yield from _numbers(ledger, groups, rows, name, people.records[name].to_numpy(float))
    if not study["outcome"]["is_yes_no"]:
        yield from _numbers(ledger, groups, rows, labels.FOLLOW_UP, people.records[columns.TIME].to_numpy())
    outcomes = [(labels.EVENTS, columns.EVENT), (labels.COMPETING, columns.COMPETING)]
    for name, state in outcomes[: 1 + study["outcome"]["has_competing"]]:
        members = _members(ledger, groups)
        tallies = ledger.tally([(who, [who & ledger.who({STATE: [state]})]) for who in members])
        for group, who, (count,) in zip(groups, members, tallies, strict=True):
            counts = _counted(count=count, known=_whole(ledger, who))
            yield _named(group) | {"variable": name, "level": "yes", "size": group.size} | counts


def _known(ledger: Ledger, who: Who, name: str) -> Who:
    return who if name == labels.FOLLOW_UP else who & ledger.who({f"_missing:{name}": [0]})


def _levels(ledger: Ledger, groups: list[Group], name: str, levels: list[str], shown: list[str]) -> Iterator[_Row]:
    members = _members(ledger, groups)
    parts = [ledger.who({name: [code]}) for code in range(len(levels))]
    ledger.protect(_known(ledger, who, name) & ~part for who in members for part in parts)
    tallies = ledger.tally([(who, [who & parts[levels.index(level)] for level in shown]) for who in members])
    for group, who, counts in zip(groups, members, tallies, strict=True):
        known = _whole(ledger, _known(ledger, who, name))
        for level, count in zip(shown, counts if known[0] else [], strict=False):
            yield (
                _named(group)
                | {"variable": name, "level": level, "size": group.size}
                | _counted(count=count, known=known)
            )


def _numbers(
    ledger: Ledger, groups: list[Group], rows: dict[Who, np.ndarray], name: str, values: np.ndarray
) -> Iterator[_Row]:
    summaries = {who: _summaries(values[members]) for who, members in rows.items()}
    for group, who in zip(groups, _members(ledger, groups), strict=True):
        if summaries[who]:
            counts = _counted(count=(np.nan, True), known=_whole(ledger, _known(ledger, who, name)))
            yield _named(group) | {"variable": name, "level": "", "size": group.size} | counts | summaries[who]


def _summaries(values: np.ndarray) -> _Row:
    known = values[np.isfinite(values)]
    if not known.size:
        return {}
    moments = known.mean(), known.std(ddof=1) if known.size > 1 else np.nan
    known.sort()  # Several times as fast as the partitions of `np.quantile`.
    quartiles = np.interp(np.array([0.25, 0.5, 0.75]) * (known.size - 1), np.arange(known.size), known)
    return dict(zip(SUMMARIES, [*moments, *quartiles], strict=True))


def _event_types(census: Census, ledger: Ledger, groups: list[Group]) -> Iterator[_Row]:
    if not (types := census.people.coded.get(columns.EVENT_TYPE)):
        return
    ledger = ledger.divided({columns.EVENT_TYPE: types.codes})
    groups = [group for group in groups if group.exam == columns.EVERYONE]
    events = ledger.who({STATE: [columns.EVENT]})
    parts = {
        level: part
        for code, level in enumerate(types.levels)
        if (part := events & ledger.who({columns.EVENT_TYPE: [code]}))
    }
    members = [who & events for who in _members(ledger, groups)]
    tallies = ledger.tally([(who, [who & part for part in parts.values()]) for who in members])
    for group, who, counts in zip(groups, members, tallies, strict=True):
        for level, count in zip(parts, counts, strict=True):
            yield _named(group) | {"type": level} | _counted(events=count, of=_whole(ledger, who))
