"""From what a study left in `work/` to what it may share."""

import re
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from cohortrisk.job import JobSettings
from cohortrisk.publish import notes, redaction
from cohortrisk.publish.census import Census
from cohortrisk.publish.describe import describe
from cohortrisk.publish.explanations import explained, with_ladder
from cohortrisk.publish.fits import Fit, main_fits, model_tables, saved_models
from cohortrisk.publish.flow import flow_table
from cohortrisk.publish.labels import Labels
from cohortrisk.publish.marker import marker_distribution, marker_values
from cohortrisk.publish.people import People
from cohortrisk.publish.rare import fits_without_rare, rare_levels, table_without_rare
from cohortrisk.publish.replication import replication
from cohortrisk.publish.rows import Tables, noted
from cohortrisk.publish.suppress import suppressed
from cohortrisk.publish.tripod import checklist
from cohortrisk.publish.wording import data_wording


@dataclass(frozen=True)
class Work:
    people: People
    flow: pd.DataFrame
    counts: Tables
    """By cohort, what its mapping dropped or set to missing."""
    fits: list[Fit]
    tables: Tables
    ladder: Tables = field(default_factory=dict)
    """The evaluation of the steps of `repairs`, whose fits follow."""
    ladder_fits: list[Fit] = field(default_factory=list)


@dataclass(frozen=True)
class Published:
    tables: Tables
    models: dict[str, dict[str, Any]]
    study: dict[str, Any]
    unsuppressed: Tables
    """The tables first made here, for `work/`."""


def publish(work: Work, settings: JobSettings) -> Published:
    study, people, asked = settings["study"], work.people, settings["explanations"]
    census = Census(people, study["thresholds"], study["risk_categories"], study["min_cell"])
    described = describe(census, study)
    others = settings["other_outcomes"]
    changes = {cohort: counts[~counts["variable"].isin(others[cohort])] for cohort, counts in work.counts.items()}
    described["flow"] = flow_table(work.flow, changes, described["missingness"], census)

    rare = rare_levels(people, study["min_cell"])
    inputs = {name for model in study["models"].values() for name in model["inputs"]} | set(asked["by"])
    rare_in_fits = {name: levels for name, levels in rare.items() if name in inputs}
    fits, ladder_fits = (fits_without_rare(each, rare_in_fits) for each in (main_fits(work.fits), work.ladder_fits))

    tables = suppressed(with_ladder(work.tables, work.ladder, asked) | described | model_tables(fits), census)
    tables = explained(tables, work.tables, work.ladder, ladder_fits, asked)
    if marker := study.get("marker"):
        tables["marker_distribution"] = marker_distribution(census, marker["variable"])
    tables = {name: table_without_rare(table, people, rare) for name, table in tables.items()}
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
    return Published(tables, redaction.redacted(saved_models(fits), settings["about_ids"]), wording, described)
