"""Put what a study monitors into a reader's words."""

import re

from cohortrisk.columns import PERIOD, PERSON
from cohortrisk.evaluate.people import People
from cohortrisk.models.base import Model
from cohortrisk.report.overview import MonitorWords
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import needed_for

PROTECTED = {
    "race": {"race", "ethnicity", "black", "hispanic", "asian"},
    "sex": {"sex", "gender", "female", "male", "woman", "man"},
    "age": {"age"},
}
"""Each trait, with the words that mark it in a variable's name."""


def monitor_words(study: Study, people: People) -> MonitorWords | None:
    if not study.monitor:
        return None
    inputs = {name: _protected_inputs(model, study) for name, model in study.models.items()}
    periods = _well_filled_span(people, study.min_cell)
    return MonitorWords(**dict(study.monitor), periods=periods, protected_inputs=inputs)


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
