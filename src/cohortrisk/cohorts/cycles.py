"""A survey whose cycles come in files of their own, of which a study reads some."""

from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from cohortrisk.config.settings import Name, OneOrMore, Settings
from cohortrisk.errors import InputError, suggest

YEARS_POOLED = "years_pooled"


class Cycle(Settings):
    """One cycle of a survey."""

    files: OneOrMore[str]
    """The names under the tables' `find` that are this cycle's; `*` is a wildcard. Other names serve every cycle."""
    span: tuple[int, int]
    """Its first and last calendar year. Cycles that share a year may hold the same people, and are never pooled."""
    years: float | None = Field(None, gt=0)
    """How many years of the survey it counts for, if not those of its `span`."""
    lacks: dict[Name, str] = {}
    """The variables, helpers and outcomes that it cannot give, each with the reason."""

    def has(self, name: str) -> bool:
        return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in self.files)


def in_cycles(mapping: dict[str, Any]) -> dict[str, Any]:
    """A mapping's keys with only the chosen cycles' files, and without what any of those cycles lacks."""
    try:
        every = TypeAdapter(dict[str, Cycle]).validate_python({str(k): v for k, v in mapping.get("cycles", {}).items()})
    except (ValidationError, AttributeError):
        return mapping  # The mapping's own validation says what is wrong.
    chosen = _chosen(every, mapping.get("use_cycles") or list(every))
    lacks = {name: why for cycle in chosen for name, why in cycle.lacks.items()}
    kept = {key: value for key, value in mapping.items() if key not in ("cycles", "use_cycles")}
    for key in ("helpers", "variables", "outcomes"):
        if isinstance(kept.get(key), dict):
            kept[key] = {name: value for name, value in kept[key].items() if name not in lacks}
    if isinstance(helpers := kept.get("helpers", {}), dict):
        years = sum(cycle.years or cycle.span[1] - cycle.span[0] + 1 for cycle in chosen)
        kept["helpers"] = {YEARS_POOLED: {"value": f"{years:g}"}} | helpers
    if isinstance(tables := kept.get("tables"), dict):
        tables = {name: _with_files_of(table, chosen, list(every.values())) for name, table in tables.items()}
        kept["tables"] = {name: table for name, table in tables.items() if table is not None}
    return kept | {"lacks": lacks, "label": f"{mapping.get('label') or 'Cycles'} {_spans(chosen)}"}


def _chosen(every: dict[str, Cycle], given: Any) -> list[Cycle]:
    names = list(dict.fromkeys(map(str, given if isinstance(given, list) else [given])))
    if unknown := [name for name in names if name not in every]:
        raise InputError(*(f"use_cycles: Unknown cycle '{name}'. {suggest(name, every)}" for name in unknown))
    names.sort(key=lambda name: every[name].span)
    for earlier, later in pairwise(names):
        if every[later].span[0] <= every[earlier].span[1]:
            raise InputError(f"use_cycles: {earlier} and {later} hold some of the same people. Keep one of them.")
    return [every[name] for name in names]


def _with_files_of(table: Any, chosen: list[Cycle], every: list[Cycle]) -> Any:
    """None if the chosen cycles have no file of it."""
    if not (isinstance(table, dict) and table.get("find")):
        return table
    names = map(str, table["find"] if isinstance(table["find"], list) else [table["find"]])
    find = [name for name in names if any(one.has(name) for one in chosen) or not any(one.has(name) for one in every)]
    return table | {"find": find} if find else None


def _spans(chosen: list[Cycle]) -> str:
    """Such as "2001-2010", or "2001-2002, 2005-2008"."""
    runs: list[list[int]] = []
    for first, last in (cycle.span for cycle in chosen):
        if runs and runs[-1][1] + 1 == first:
            runs[-1][1] = last
        else:
            runs.append([first, last])
    return ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in runs)
