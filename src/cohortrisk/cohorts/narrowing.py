"""Cut a mapping down, so that a study does not depend on tables and columns that it does not use."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cohortrisk.cohorts.definitions import Outcome
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.references import BASELINE, VARIABLES
from cohortrisk.cohorts.sources import located
from cohortrisk.errors import InputError


@dataclass(frozen=True)
class Use:
    """What a study takes from a mapping."""

    variables: Collection[str]
    outcome: str | None
    censors_competing: bool


def on_demand_only(mapping: Mapping, use: Use) -> Mapping:
    """Without whatever is `on_demand` and is not in demand. A study without an outcome reads none."""
    if not mapping.on_demand and use.outcome:
        return mapping
    variables = [name for name in mapping.variable_names if name in use.variables or name not in mapping.on_demand]
    outcomes = {n: one for n, one in mapping.outcomes.items() if n == use.outcome or n not in mapping.on_demand}
    return with_only(mapping, variables, outcomes if use.outcome else {})


def without_absent(mapping: Mapping, use: Use, folder: Path | None) -> tuple[Mapping, list[str]]:
    """Without the unused parts whose tables or columns the files lack, and a sentence on each.

    It is unchanged where the files lack nothing, so that studies still share its job.
    """
    needed = {
        name: own.model_copy(update={"competing_at": []}) if use.censors_competing and own.end_covers_competing else own
        for name, own in mapping.outcomes.items()
        if name == use.outcome
    }
    used = [name for name in mapping.variable_names if name in use.variables]
    absent = _absent(mapping, folder)
    # What is needed and absent stays in, for the job to refuse it.
    required = {*_lacking(with_only(mapping, used, needed), absent)} if absent else set()
    absent = {place: why for place, why in absent.items() if why not in required}
    if not absent:
        return mapping, []

    variables, outcomes, sentences = list(mapping.variable_names), dict(mapping.outcomes), []
    for name in mapping.variable_names:
        if why := next(_lacking(with_only(mapping, [name], {}), absent), None):
            variables.remove(name)
            sentences.append(f"the variable '{name}' was left out, since {why}")
    for name, outcome in mapping.outcomes.items():
        if why := next(_lacking(with_only(mapping, [], {name: outcome}), absent), None):
            if name == use.outcome:
                outcomes |= needed
                sentences.append(f"competing events cannot be told from other ends of follow-up, since {why}")
            else:
                del outcomes[name]
    return with_only(mapping, variables, outcomes), sentences


def _absent(mapping: Mapping, folder: Path | None) -> dict[tuple[str, str | None], str]:
    """In words, by table and column; the column is None where the whole table is absent."""
    from cohortrisk.cohorts.tables import absent_columns  # The readers take time to import.

    files, _ = located(mapping.all_tables, folder or mapping.folder)
    absent: dict[tuple[str, str | None], str] = {}
    read = mapping.columns_read()
    for name, table in mapping.all_tables.items():
        if name not in files:
            absent[name, None] = f"the table '{name}' was not found"
            continue
        with suppress(InputError):  # A file that cannot be read is the job's to report.
            for column in sorted(absent_columns(table, files[name], [c for t, c in read if t == name])):
                absent[name, column] = f"the table '{name}' has no column '{column}'"
    return absent


def _lacking(mapping: Mapping, absent: dict[tuple[str, str | None], str]) -> Iterator[str]:
    places = {*mapping.columns_read(), *((table, None) for table in mapping.all_tables)}
    return (why for place, why in absent.items() if place in places)


def with_only(mapping: Mapping, variables: list[str], outcomes: dict[str, Outcome]) -> Mapping:
    """With these, and the values, tables and concept sets that they rest on."""
    unnamed = mapping.model_copy(update={"outcomes": outcomes}).unnamed_values
    kept, values = set(variables), list(unnamed)
    tables = {next(iter(mapping.all_tables)), *([mapping.observed.table] if mapping.observed else [])}
    for names in mapping.names.values():
        read = [source for value in unnamed for source in names.read_by(value)]
        roots = [*variables, *(name for table, name in read if table == VARIABLES), *({BASELINE} & {*names.values})]
        for name in names.values_behind(roots):
            kept.add(name)
            values.append(names.values[name])
            read += names.read_by(names.values[name], name)
        tables |= {owner for table, _ in read for owner in (table, names.owner(table))}
    tables |= {value.table for value in values if value.table}
    sets = {name for value in values for name in value.concept_sets}

    def among(named: dict, wanted: Collection[str]) -> dict:
        return {name: one for name, one in named.items() if name in wanted}

    exams = {
        name: exam.model_copy(update={"variables": among(exam.variables, kept), "helpers": among(exam.helpers, kept)})
        for name, exam in mapping.exams.items()
    }
    fields = {name: getattr(mapping, name) for name in Mapping.model_fields}
    return Mapping.model_validate(
        fields
        | {"variables": among(mapping.variables, kept), "helpers": among(mapping.helpers, kept), "outcomes": outcomes}
        | {"tables": among(mapping.tables, tables), "concept_sets": among(mapping.concept_sets, sets)}
        | {"exams": exams, "on_demand": []}
    )
