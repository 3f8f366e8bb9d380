"""Levels that only a few people's records spell out, so that naming one could name a person."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.groups import UNKNOWN, subgroup_key
from cohortrisk.publish import notes
from cohortrisk.publish.fits import Fit
from cohortrisk.publish.people import Group, People
from cohortrisk.publish.redaction import WITHHELD, mentions_of, texts_in, withholding
from cohortrisk.publish.tsv import on_one_line

Rare = dict[str, set[str]]
"""The rare levels of each variable."""


def rare_levels(people: People, min_cell: int) -> Rare:
    rare = {}
    for name, coded in people.coded.items():
        known = vocabulary().get(name)
        public = {"yes", "no", UNKNOWN, *(known.levels if known else ())}
        sizes = np.bincount(coded.codes, minlength=len(coded.levels))
        rare[name] = {level for level, size in zip(coded.levels, sizes, strict=True) if size < min_cell} - public
    return rare


def public_levels(group: Group, rare: Rare) -> dict[str, str]:
    return {name: WITHHELD if level in rare[name] else on_one_line(level) for name, level in group.levels.items()}


def public_key(group: Group, rare: Rare) -> str:
    return subgroup_key(public_levels(group, rare))


def table_without_rare(table: pd.DataFrame, people: People, rare: Rare) -> pd.DataFrame:
    """Rows about such levels are empty already. They become one row, which does not name them."""
    if not any(rare.values()):
        return table
    named = (group for group in people.groups if any(level in rare[name] for name, level in group.levels.items()))
    keys = {group.subgroup: public_key(group, rare) for group in named}
    public = {name: table[name].map(keys) for name in ("subgroup", "versus_subgroup") if name in table}
    for name, variable in [("exam", columns.EXAM), ("type", columns.EVENT_TYPE)]:
        if name in table:
            public[name] = table[name].map(dict.fromkeys(rare.get(variable, ()), WITHHELD))
    if {"variable", "level"} <= set(table):
        pairs = zip(table["variable"], table["level"], strict=True)
        public["level"] = pd.Series(
            [WITHHELD if level in rare.get(name, ()) else None for name, level in pairs], table.index
        )
    is_renamed = pd.DataFrame(public, table.index).notna().any(axis=1)
    if not is_renamed.any():
        return table
    table = table.assign(**{name: names.where(names.notna(), table[name]) for name, names in public.items()})
    # Even a zero would tell where the few are not.
    numbers = table.select_dtypes("number").columns.difference(["threshold"])
    table = table.assign(**table[numbers].mask(is_renamed, axis=0), note=table["note"].mask(is_renamed, notes.WITHHELD))
    return table[~(is_renamed & table.duplicated())]


def fits_without_rare(fits: Iterable[Fit], rare: Rare) -> list[Fit]:
    """Fits that do not name, or give the coefficient of, any of these levels."""
    withhold = withholding(pattern for name in rare for level in rare[name] for pattern in mentions_of(name, level))

    def names_one(content: Any) -> bool:
        return any(withhold(text) != text for text in texts_in(content))

    def without(fit: Fit) -> Fit:
        tables = {}
        for name, table in fit["tables"].items():
            kept = [not names_one(row) for row in zip(*table.values(), strict=True)]
            tables[name] = {column: list(compress(values, kept)) for column, values in table.items()}
        remarks, saved = list(map(withhold, fit["notes"])), fit["saved"]
        if names_one(fit["tables"]):
            remarks.append("Rows about levels that only a few people have are withheld.")
        if saved and names_one(saved.get("formula")):
            remarks.append("The model is not saved, because it names a level that only a few people have.")
            saved = None
        return fit | {"tables": tables, "notes": remarks, "saved": saved}

    return list(map(without, fits))
