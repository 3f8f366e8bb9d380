"""From what a study left in `work/` to what it may share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.job import JobSettings
from cohortrisk.publish import notes
from cohortrisk.publish.fits import Fit, model_tables, saved_models
from cohortrisk.publish.labels import Labels
from cohortrisk.publish.people import People
from cohortrisk.publish.tsv import noted

MADE_FROM_RESULTS = ("report.html", "figures", "tables.xlsx")
"""What later steps add to a study's results, and new tables make stale."""


@dataclass(frozen=True)
class Work:
    people: People
    flow: pd.DataFrame
    counts: dict[str, pd.DataFrame]
    fits: list[Fit]
    tables: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Results:
    tables: dict[str, pd.DataFrame]
    models: dict[str, dict[str, Any]]
    study: dict[str, Any]
    unsuppressed: dict[str, pd.DataFrame]


def publish(work: Work, settings: JobSettings) -> Results:
    study, labels = settings["study"], Labels(settings["labels"])
    tables = work.tables | model_tables(work.fits) | {"replication": pd.DataFrame(columns=["source"])}
    for name, table in tables.items():
        is_small = np.zeros(len(table), dtype=bool)
        if "events" in table:
            for count in (table["events"], table["n"] - table["events"]):
                is_small |= count.between(1, study["min_cell"] - 1)
            numbers = [c for c in table.select_dtypes("number") if c not in ("threshold", "group", "versus_group")]
            table = table.assign(**{c: table[c].mask(is_small) for c in numbers})
        tables[name] = noted(noted(table, is_small, notes.WITHHELD), study["simulated"], notes.SIMULATED)
    subgroupings, subgroups = {}, {}
    for names in work.people.subgroupings:
        key = ",".join(names) or "all"
        own = {g.subgroup: g.levels for g in work.people.groups if tuple(g.levels) == names and g.population == "all"}
        subgroupings[key] = {"label": labels.subgrouping(names), "variables": names, "subgroups": list(own)}
        subgroups |= {k: {"label": labels.subgroup(v), "subgrouping": key, "levels": v} for k, v in own.items()}
        if names:
            subgroups[f"range({key})"] = {
                "label": f"Range: {labels.subgrouping(names)}",
                "subgrouping": key,
                "levels": {},
            }
    variables = {n: labels.described(n, c.levels) for n, c in work.people.coded.items()}
    study = study | {"subgroupings": subgroupings, "subgroups": subgroups, "variables": variables}
    return Results(tables, saved_models(work.fits), study, {})
