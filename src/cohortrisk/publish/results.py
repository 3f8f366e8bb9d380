"""From what a study left in `work/` to what it may share."""

import re
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from cohortrisk import columns
from cohortrisk.job import JobSettings
from cohortrisk.publish import notes, redaction
from cohortrisk.publish.census import Census
from cohortrisk.publish.describe import describe
from cohortrisk.publish.explanations import explained, with_ladder
from cohortrisk.publish.fits import Fit, main_fits, model_tables, saved_models, without_rare_levels
from cohortrisk.publish.flow import flow_table
from cohortrisk.publish.labels import Labels
from cohortrisk.publish.marker import marker_distribution, marker_values
from cohortrisk.publish.people import People
from cohortrisk.publish.replication import replication
from cohortrisk.publish.suppress import suppressed
from cohortrisk.publish.tripod import checklist
from cohortrisk.publish.tsv import noted
from cohortrisk.publish.wording import Rare, data_wording, public_key

MADE_FROM_RESULTS = ("report.html", "figures", "tables.xlsx")
"""What later steps add to a study's results, and new tables make stale."""


@dataclass(frozen=True)
class Work:
    people: People
    flow: pd.DataFrame
    counts: dict[str, pd.DataFrame]
    """By cohort, what its mapping dropped or set to missing."""
    fits: list[Fit]
    tables: dict[str, pd.DataFrame]
    ladder: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The evaluation of the steps of `repairs`, whose fits follow."""
    ladder_fits: list[Fit] = field(default_factory=list)


@dataclass(frozen=True)
class Results:
    tables: dict[str, pd.DataFrame]
    models: dict[str, dict[str, Any]]
    study: dict[str, Any]
    unsuppressed: dict[str, pd.DataFrame]
    """The tables first made here, for `work/`."""


def publish(work: Work, settings: JobSettings) -> Results:
    study, people, asked = settings["study"], work.people, settings["explanations"]
    census = Census(people, study["thresholds"], study["risk_categories"], study["min_cell"])
    described = describe(census, study)
    described["flow"] = flow_table(work.flow, work.counts, described["missingness"], census)

    rare = people.rare_levels(study["min_cell"])
    inputs = {name for model in study["models"].values() for name in model["inputs"]} | set(asked["by"])
    mentions = [
        pattern for name in inputs for level in rare.get(name, ()) for pattern in redaction.mentions_of(name, level)
    ]
    fits, ladder_fits = (
        [without_rare_levels(fit, redaction.withholding(mentions)) for fit in each]
        for each in (main_fits(work.fits), work.ladder_fits)
    )

    tables = suppressed(with_ladder(work.tables, work.ladder, asked) | described | model_tables(fits), census)
    tables = explained(tables, work.tables, work.ladder, ladder_fits, asked)
    if marker := study.get("marker"):
        tables["marker_distribution"] = marker_distribution(census, marker["variable"])
    tables = {name: _without_rare_labels(table, people, rare) for name, table in tables.items()}
    about_ids = redaction.withholding(map(re.escape, settings["about_ids"]))
    tables["flow"]["step"] = tables["flow"]["step"].map(about_ids)
    tables["replication"] = replication(settings["published"], tables, settings, marker_values(tables))
    wording = study | data_wording(people, rare, Labels(settings["labels"]))
    tables["tripod_ai"] = checklist(wording, tables, saved_models(fits))
    # Replication says itself which of its rows are simulated.
    tables = {
        name: noted(table, study["simulated"] and name != "replication", notes.SIMULATED)
        for name, table in tables.items()
    }
    return Results(tables, redaction.redacted(saved_models(fits), settings["about_ids"]), wording, described)


def _without_rare_labels(table: pd.DataFrame, people: People, rare: Rare) -> pd.DataFrame:
    """Rows about such levels are empty already. They become one row, which does not name them."""
    if not any(rare.values()):
        return table
    named = (group for group in people.groups if any(level in rare[name] for name, level in group.levels.items()))
    keys = {group.subgroup: public_key(group, rare) for group in named}
    public = {name: table[name].map(keys) for name in ("subgroup", "versus_subgroup") if name in table}
    for name, variable in [("exam", columns.EXAM), ("type", columns.EVENT_TYPE)]:
        if name in table:
            public[name] = table[name].map(dict.fromkeys(rare.get(variable, ()), redaction.WITHHELD))
    if {"variable", "level"} <= set(table):
        pairs = zip(table["variable"], table["level"], strict=True)
        public["level"] = pd.Series(
            [redaction.WITHHELD if level in rare.get(name, ()) else None for name, level in pairs], table.index
        )
    is_renamed = pd.DataFrame(public, table.index).notna().any(axis=1)
    table = table.assign(**{name: names.where(names.notna(), table[name]) for name, names in public.items()})
    # Even a zero would tell where the few are not.
    numbers = table.select_dtypes("number").columns.difference(["threshold"])
    table = table.assign(**table[numbers].mask(is_renamed, axis=0), note=table["note"].mask(is_renamed, notes.WITHHELD))
    return table[~(is_renamed & table.duplicated())]
