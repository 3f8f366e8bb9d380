"""Put what a study monitors into a reader's words."""

from cohortrisk.columns import PERIOD, PERSON
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.evaluate.people import People
from cohortrisk.models.base import Model
from cohortrisk.report.overview import MonitorInfo
from cohortrisk.study.schema import Study
from cohortrisk.study.variables import needed_for

PROTECTED = ("race", "sex", "age")


def monitor_info(study: Study, people: People) -> MonitorInfo | None:
    if not study.monitor:
        return None
    inputs = {name: _protected_inputs(model, study) for name, model in study.models.items()}
    periods = _well_filled_span(people, study.min_cell)
    return MonitorInfo(**dict(study.monitor), periods=periods, protected_inputs=inputs)


def _well_filled_span(people: People, min_cell: int) -> list[str]:
    """Without the small periods at either end, which would date a few people's visits."""
    periods = people.records[PERIOD]
    is_filled = people.records[PERSON].groupby(periods, observed=False).nunique() >= min_cell
    return list(is_filled.index[is_filled.cummax() & is_filled[::-1].cummax()[::-1]])


def _protected_inputs(model: Model, study: Study) -> dict[str, bool | None]:
    """Also those that it reads through a derived variable, or under another name."""
    names = {*model.inputs(), *(name for part in model.parts() for name in getattr(part, "use", ()))}
    names = names.union(*(derived.inputs for derived in needed_for(names, study.variables).values()))
    sources = {name.lower() for name in names if name not in study.variables}
    is_unknown = any(part.kind == "column" for part in model.parts()) or not sources <= vocabulary().keys()
    return {trait: True if trait in sources else None if is_unknown else False for trait in PROTECTED}
