"""The schema of a mapping: which files a cohort has, and how they become variables and outcomes."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Any, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, model_validator

from cohortrisk import columns
from cohortrisk.cohorts import omop as omop_mapping
from cohortrisk.cohorts.cycles import Cycle, in_cycles
from cohortrisk.cohorts.definitions import Outcome, Value
from cohortrisk.cohorts.references import BASELINE, VARIABLES, Names, Reference
from cohortrisk.cohorts.table_settings import (
    ConceptNames,
    ConceptSet,
    Hierarchy,
    Observed,
    Release,
    Table,
    TableDefaults,
)
from cohortrisk.config.settings import Name, OneOrMore, Settings, Sql
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError, suggest
from cohortrisk.files.options import Location

ONLY_TABLE = "file"


def _check_time_zone(name: str) -> str:
    if name not in available_timezones():
        raise InputError(f"Unknown time zone '{name}'. Write it like Europe/Berlin, America/Chicago or UTC.")
    return name


class Exam(Settings):
    """One of several exams whose values stand in different columns or tables."""

    baseline: Value
    """Date or day of the exam; missing for those who did not attend."""
    variables: dict[Name, Value] = {}
    """Variables that differ from the mapping's at this exam."""
    helpers: dict[Name, Value] = {}
    """Likewise for helpers."""
    days_if_next_missed: float | None = None
    """With `cut_at_next_exam`, where to cut follow-up for those who missed the next exam."""


class Mapping(TableDefaults):
    """How a cohort's files become one row per person and exam."""

    label: str | None = None
    """The cohort's name for readers."""
    restricted: bool = False
    """Its files need approval, so a run uses a simulated stand-in unless `data:` names their folder."""
    download: Name | None = None
    """Shipped mappings only: the list of public files to fetch, unless `data:` names their folder."""
    cycles: dict[str, Cycle] = {}
    """A survey's cycles, each with its own files among those that the tables `find`."""
    use_cycles: OneOrMore[str] = []
    """The cycles to read; all by default. Calculations know the years that they cover together as `years_pooled`."""
    lacks: dict[Name, str] = {}
    """Variables, helpers and outcomes that cannot be had, each with the reason. A cycle that is used adds its own."""
    file: OneOrMore[Location] = []
    """The cohort's one table: a path, or paths to stack."""
    keep: Sql | None = None
    """Which rows of `file` belong to the cohort."""
    tables: dict[Name, Table] = {}
    """In place of `file`: several tables, joined by `id`. The first says who is in the cohort."""
    folder: Location | None = None
    """Where the tables with `find` are, at any depth; or a DuckDB file that holds them."""
    omop: Location | None = None
    """In place of `file` and `tables`: a folder or DuckDB file of OMOP tables, read by the shipped mapping. The other
    keys change that mapping or add to it."""
    index: date | datetime | omop_mapping.FromCohort | None = None
    """With `omop`, when risk is predicted from: a date, with or without a time, or `{cohort: ID}`."""
    concept_sets: dict[Name, ConceptSet] = {}
    """Sets that values name under `concepts`. With `omop`, one replaces the shipped set of its name."""
    add_to_concept_sets: dict[Name, ConceptSet] = {}
    """With `omop`, concepts to add to shipped sets."""
    hierarchy: Hierarchy | None = None
    """Where to look up descendants."""
    concept_names: ConceptNames | None = None
    """Where to look up the names of concepts that were passed over."""
    release: Release | None = None
    """Where the concepts' release is named."""
    observed: Observed | None = None
    """Periods of observation."""
    on_demand: list[Name] = []
    """Variables and outcomes that are read only for a study that uses them."""
    exam: str | None = None
    """The column that tells a person's repeated rows apart, such as a visit number."""
    exams: dict[Name, Exam] = {}
    """In place of `exam`: exams that stand in different columns or tables, earliest first."""
    copies: str | None = None
    """The column that numbers imputed copies of the first table's rows. A study's `imputation` sets it."""
    baseline: Value | None = None
    """Date or day from which risk is predicted. Calculations know it as `baseline`."""
    time_zone: Annotated[str, AfterValidator(_check_time_zone)] | None = None
    """Where the cohort's clocks are, such as `Europe/Berlin`. Times in UTC or with an offset are converted to it."""
    weight: Value | None = None
    """Sampling weight."""
    subsample: bool = False
    """`weight` is a subsample's. People whose weight is zero or missing are outside it, and studies exclude them."""
    cluster: Value | None = None
    """A survey's primary sampling unit."""
    stratum: Value | None = None
    """A survey's stratum."""
    helpers: dict[Name, Value] = {}
    """Values that calculations use by name, and that are not kept."""
    variables: dict[Name, Value] = {}
    """By their names in the vocabulary, or names of your own."""
    outcomes: dict[Name, Outcome] = {}
    """By the names that studies choose them by."""

    @model_validator(mode="before")
    @classmethod
    def _read_omop(cls, given: Any) -> Any:
        return omop_mapping.expanded(given) if isinstance(given, dict) and given.get("omop") else given

    @model_validator(mode="before")
    @classmethod
    def _choose_cycles(cls, given: Any) -> Any:
        return (
            in_cycles(given) if isinstance(given, dict) and (given.get("cycles") or given.get("use_cycles")) else given
        )

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if bool(self.file) == bool(self.tables):
            raise InputError("Give either `file` or `tables`, or else `omop`.")
        if self.index or self.add_to_concept_sets:
            raise InputError("`index` and `add_to_concept_sets` go with `omop`. Use `baseline` and `concept_sets`.")
        if problems := list(dict.fromkeys(self._problems())):
            raise InputError(*problems)
        return self

    def _problems(self) -> Iterator[str]:
        if self.keep and self.tables:
            yield "With `tables`, give `keep` in the table whose rows it chooses."
        if self.exams and (self.exam or self.baseline):
            yield "With `exams`, leave out `exam`, and give `baseline` in each exam."
        for name, table in self.all_tables.items():
            if table.numbers_its_rows and (len(self.all_tables) > 1 or self.exam):
                needs = "to tell whose exam a row is" if self.exam else "to join tables"
                yield f"The key 'id' is required {needs}: name the column that identifies a person."
            if table.numbers_its_rows and self.copies:
                yield "The key 'id' is required with imputed copies: name the column that identifies a person."
            if name == VARIABLES:
                yield f"A table cannot be called '{VARIABLES}'."
            if table.find and not (self.folder or self.restricted or self.download):
                yield "Tables with `find` need the key `folder`."
        first = next(iter(self.all_tables.values()))
        if first.rows == "many" or first.describes:
            yield "The first table lists the cohort's people. If it has a row per exam, give `exam`."
        has_baseline = bool(self.baseline or self.exams)
        for name in sorted({*columns.IDENTIFIERS, BASELINE} & {*self.variable_names, *self.helpers}):
            yield f"A variable cannot be called '{name}'. Choose another name."
        for name, outcome in self.outcomes.items():
            if outcome.end and not (outcome.start or has_baseline):
                yield f"The outcome '{name}' has `end`, so it needs `start`."
        for names in self.names.values():
            for name, value in names.values.items():
                yield from _vocabulary_problems(name, value)
                known, searched = vocabulary().get(name), self.all_tables.get(value.table or "")
                if known and known.unit and searched and searched.unit and not (value.units or value.unit):
                    yield f"'{name}' comes from a table with a unit on each row. Give `units`, or else one `unit`."
        yield from self._observation_problems(has_baseline)
        yield from self._concept_problems()
        self.columns_read()

    def _observation_problems(self, has_baseline: bool) -> Iterator[str]:
        if self.observed:
            periods = self.all_tables.get(self.observed.table)
            if not (has_baseline and periods and periods.date and periods.until):
                yield "`observed` needs `baseline`, and a `table` that has `rows: many`, `date` and `until`."
        elif any(value.formula == "end_of_observation" for value in self.all_values):
            yield "`formula: end_of_observation` needs the key `observed`."

    def _concept_problems(self) -> Iterator[str]:
        named = dict.fromkeys(name for value in self.all_values for name in value.concept_sets)
        for name in named:
            if name not in self.concept_sets:
                yield f"Unknown concept set '{name}'. {suggest(name, self.concept_sets)}"
        for name, concepts in self.concept_sets.items():
            if concepts.with_descendants and not self.hierarchy:
                yield f"The concept set '{name}' has `with_descendants`, which needs the key `hierarchy`."

    @property
    def unnamed_values(self) -> list[Value]:
        """Those of the design and the outcomes."""
        values = [*self.survey_design.values(), *([Value.model_validate(self.exam)] if self.exam else [])]
        for outcome in self.outcomes.values():
            values += filter(None, [*outcome.endings, outcome.start, outcome.event_type, outcome.treated_at])
        return values

    @property
    def all_values(self) -> list[Value]:
        return [*(value for names in self.names.values() for value in names.values.values()), *self.unnamed_values]

    @property
    def used_concept_sets(self) -> dict[str, ConceptSet]:
        return {name: self.concept_sets[name] for value in self.all_values for name in value.concept_sets}

    def inheriting(self, table: Table) -> Table:
        """With the keys that the mapping gives for all of its tables."""
        unset = (key for key in TableDefaults.model_fields if getattr(table, key) in (None, []))
        return table.model_copy(update={key: getattr(self, key) for key in unset})

    @cached_property
    def all_tables(self) -> dict[str, Table]:
        """The tables, with the keys that they inherit."""
        tables = self.tables or {ONLY_TABLE: Table(file=self.file, keep=self.keep)}
        return {name: self.inheriting(table) for name, table in tables.items()}

    @property
    def exam_names(self) -> list[str]:
        return list(self.exams) or [BASELINE]

    @property
    def variable_names(self) -> list[str]:
        at_exams = (name for exam in self.exams.values() for name in exam.variables)
        return list(dict.fromkeys([*self.variables, *at_exams]))

    @property
    def survey_design(self) -> dict[str, Value]:
        given = {columns.WEIGHT: self.weight, columns.CLUSTER: self.cluster, columns.STRATUM: self.stratum}
        return {name: value for name, value in given.items() if value}

    @cached_property
    def names(self) -> dict[str, Names]:
        """What names mean, by exam. A variable that only other exams have is missing there."""
        return {exam: self._names_at(exam) for exam in self.exam_names}

    def _names_at(self, exam: str) -> Names:
        values = dict.fromkeys(self.variable_names, Value.model_validate({"value": ""}))
        parts: list[Mapping | Exam] = [self, self.exams[exam]] if self.exams else [self]
        for part in parts:
            values |= part.helpers | part.variables | ({BASELINE: part.baseline} if part.baseline else {})
        return Names(self.all_tables, values)

    def columns_read(self) -> set[Reference]:
        """Every column that the mapping reads, apart from IDs."""
        others = self.unnamed_values
        read = {Reference(next(iter(self.all_tables)), self.copies)} if self.copies else set()
        if self.observed and (periods := self.all_tables.get(self.observed.table)) and periods.until:
            read.add(Reference(self.observed.table, periods.until))
        for names in self.names.values():
            read |= names.read_by_tables()
            read.update(*(names.behind(Reference(VARIABLES, name)) for name in names.values))
            read.update(*(names.behind(source) for value in others for source in names.read_by(value)))
        return read

    def columns_behind(self, name: str, *, outcome: bool = False) -> set[Reference]:
        """The source columns of a variable, or of how and when an outcome's follow-up ends."""
        found: set[Reference] = set()
        for names in self.names.values():
            sources = [Reference(VARIABLES, name)]
            if outcome:
                sources = [source for value in self.outcomes[name].endings for source in names.read_by(value)]
            found.update(*map(names.behind, sources))
        return found

    def other_outcomes(self, outcome: str | None) -> list[str]:
        """The flow leaves out their counts, unless a table or variable shares the name."""
        return sorted(self.outcomes.keys() - {outcome, *self.all_tables, *self.variable_names})

    def source_of(self, name: str, *, outcome: bool = False) -> str:
        """The files and columns behind a variable or outcome, for a message."""
        outcome = outcome or (name in self.outcomes and name not in self.variable_names)
        behind = sorted(self.columns_behind(name, outcome=outcome))
        places = []
        for table_name, table in self.all_tables.items():
            if found := [f"'{column}'" for owner, column in behind if owner == table_name]:
                files = ", ".join([path.name for path in table.file] or table.find)
                places.append(f"{files}, column{'s' if len(found) > 1 else ''} {', '.join(found)}")
        return "; ".join(places) or "the mapping"

    def restates_outcome(self, variable: str, outcome: str) -> bool:
        """Whether a variable is made only of columns that say how or when follow-up ended.

        History is not that: it comes from a table of events, or compares a date with `baseline`.
        """
        own, ending = (
            {(table, column.lower()) for table, column in found}
            for found in (self.columns_behind(variable), self.columns_behind(outcome, outcome=True))
        )
        is_history = any(
            names.is_history(name) for names in self.names.values() for name in names.values_behind([variable])
        )
        return bool(own) and own <= ending and not is_history


def _vocabulary_problems(name: str, value: Value) -> Iterator[str]:
    known = vocabulary().get(name)
    named_units = [one.unit for one in value.units.values() if one and one.unit]
    if known is None:
        if value.unit:
            yield f"'{name}' is not in the vocabulary, so its `unit` cannot be converted. Leave it out."
        if named_units:
            yield f"'{name}' is not in the vocabulary, so give its `units` as factors, such as `{{times: 1}}`."
        return
    if value.type not in (None, known.type):
        yield f"'{name}' has the type {known.type} in the vocabulary. Leave out `type`, or rename it."
    for level in dict.fromkeys(filter(None, value.map.values())) if known.levels else ():
        if "_".join(level.lower().split()) not in known.levels:
            yield f"'{name}' cannot be mapped to '{level}'. {suggest(level, known.levels)}"
    for unit in filter(None, [value.unit, *named_units]):
        if not known.unit_typed_as(unit):
            yield f"'{name}' cannot be in {unit}. {suggest(unit, known.scales)}"
