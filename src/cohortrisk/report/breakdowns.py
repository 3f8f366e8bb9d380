"""Put a study's sites and periods into a reader's words."""

import re

from cohortrisk.columns import PERIOD, PERSON
from cohortrisk.evaluate.people import People
from cohortrisk.groups import subgrouping_key
from cohortrisk.models.base import Model
from cohortrisk.report.full_overview import FullOverview, MonitorWords
from cohortrisk.report.overview import Overview
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import needed_for

PROTECTED = {
    "race": {"race", "ethnicity", "black", "hispanic", "asian"},
    "sex": {"sex", "gender", "female", "male", "woman", "man"},
    "age": {"age"},
}
"""Each trait, with the words that mark it in a variable's name."""


def with_breakdowns(overview: Overview, study: Study, people: People) -> FullOverview:
    brief, design = {subgrouping_key(names) for names in people.brief}, study.applied_design
    changes = {
        "subgroupings": {key: one for key, one in overview.subgroupings.items() if key not in brief},
        "subgroups": {
            key: one for key, one in overview.subgroups.items() if one.levels or one.subgrouping not in brief
        },
        "design": design.kind,
        "design_description": design.describe(),
    }
    if study.sites and design is not study.design:  # No population is held out as a whole.
        changes["populations"] = {
            key: one.model_copy(update={"role": "scored"}) if one.role == "held_out" else one
            for key, one in overview.populations.items()
        }
    inputs = {name: _protected_inputs(model, study) for name, model in study.models.items()}
    monitor = None
    if study.monitor:
        periods = _well_filled_span(people, study.min_cell)
        monitor = MonitorWords(**dict(study.monitor), periods=periods, protected_inputs=inputs)
    return FullOverview(**dict(overview) | changes, sites=study.sites, monitor=monitor)


def _well_filled_span(people: People, min_cell: int) -> list[str]:
    """Without the small periods at either end, which would date a few people's visits."""
    periods = people.records[PERIOD]
    is_filled = people.records[PERSON].groupby(periods, observed=False).nunique() >= min_cell
    return list(is_filled.index[is_filled.cummax() & is_filled[::-1].cummax()[::-1]])


def _protected_inputs(model: Model, study: Study) -> dict[str, bool | None]:
    """Also those that it reads through a derived variable, or under another name."""
    names = {*model.inputs(), *(name for part in model.parts() for name in getattr(part, "use", ()))}
    names = names.union(*(derived.inputs for derived in needed_for(names, study.variables).values()))
    words = {word for name in names for word in re.findall("[a-z]+", name.lower())}
    is_supplied = any(part.kind == "column" for part in model.parts())
    return {trait: True if marks & words else None if is_supplied else False for trait, marks in PROTECTED.items()}
