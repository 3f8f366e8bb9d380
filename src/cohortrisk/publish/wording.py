"""The part of `study.json` that depends on the data: the subgroups and levels that occur."""

from typing import Any

from cohortrisk import columns
from cohortrisk.columns import EVERYONE
from cohortrisk.groups import range_key
from cohortrisk.publish import labels
from cohortrisk.publish.labels import Labels
from cohortrisk.publish.people import People
from cohortrisk.publish.rare import Rare, public_key, public_levels
from cohortrisk.publish.tsv import on_one_line


def data_wording(people: People, rare: Rare, words: Labels) -> dict[str, Any]:
    subgroupings: dict[str, dict[str, Any]] = {}
    subgroups: dict[str, dict[str, Any]] = {}
    for group in people.groups:
        if group.population == EVERYONE and (key := public_key(group, rare)) not in subgroups:
            name, label, levels = group.subgrouping, words.subgrouping(group.levels), public_levels(group, rare)
            listed = subgroupings.setdefault(name, {"label": label, "variables": list(levels), "subgroups": []})
            listed["subgroups"].append(key)
            subgroups[key] = {"label": words.subgroup(levels), "subgrouping": name, "levels": levels}
    for name, subgrouping in list(subgroupings.items())[1:]:
        label = f"Range across groups: {subgrouping['label']}"
        subgroups[range_key(name)] = {"label": label, "subgrouping": name, "levels": {}}

    occurring = {
        name: [on_one_line(level) for level in coded.levels if level not in rare[name]]
        for name, coded in people.coded.items()
    }
    names = [*people.variables, columns.EXAM, labels.RECORDS, labels.FOLLOW_UP, labels.EVENTS, labels.COMPETING]
    variables = {name: words.described(name, occurring.get(name, [])) for name in names}
    return {"variables": variables, "subgroupings": subgroupings, "subgroups": subgroups}
