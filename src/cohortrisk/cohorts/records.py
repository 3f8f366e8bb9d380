"""Evaluate a mapping's values for the records of one exam."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from cohortrisk import sql
from cohortrisk.cohorts import expressions, qualifiers, unknowns
from cohortrisk.cohorts.definitions import Value
from cohortrisk.cohorts.kidney import ckd_epi_2021
from cohortrisk.cohorts.moments import SAME_DAY, Moments, check_same_clock
from cohortrisk.cohorts.plausibility import check_sentinels, negative_codes
from cohortrisk.cohorts.problems import ProblemList
from cohortrisk.cohorts.recode import Count, Expected, fill_missing, recode
from cohortrisk.cohorts.references import BASELINE, FORMULA_INPUTS, VARIABLES, Names, Reference
from cohortrisk.cohorts.searches import summarize
from cohortrisk.cohorts.tables import Loaded
from cohortrisk.cohorts.units import in_one_unit
from cohortrisk.cohorts.windows import is_in_window
from cohortrisk.config.vocabulary import Scale, vocabulary
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column

_FEWEST_TO_EXPECT_A_NO = 5
_NO_DATE = "Rows passed over: no date"


@dataclass(frozen=True)
class Scope:
    """The rows that a value is worked out on: the records, or rows of a searched table paired with them."""

    size: int
    records: np.ndarray | None = None
    table: str | None = None
    rows: np.ndarray | None = None
    """None is all of them."""
    is_same_day: np.ndarray | None = None
    """Where a condition set a time against a plain date of the same day."""

    def only(self, is_kept: np.ndarray, is_same_day: np.ndarray | None = None) -> "Scope":
        kept = np.flatnonzero(is_kept)
        records = None if self.records is None else self.records[kept]
        marks = [mark[kept] for mark in (self.is_same_day, is_same_day) if mark is not None and mark.any()]
        rows = kept if self.rows is None else self.rows[kept]
        return Scope(len(kept), records, self.table, rows, np.any(marks, axis=0) if marks else None)


@dataclass
class MappedRecords:
    exam: str
    names: Names
    tables: dict[str, Loaded]
    rows: np.ndarray
    """Of the first table, in order of person."""
    findings: ProblemList
    observed_until: Column | None = None
    _variables: dict[str, Column | InputError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.person = self.tables[self.names.first_table].people[1][self.rows]

    def variable(self, name: str) -> Column:
        if name not in self._variables:
            try:
                expected: Expected = "moment" if name == BASELINE else None
                self._variables[name] = self.evaluate(self.names.values[name], name, expected, is_variable=True)
            except InputError as error:
                self._variables[name] = error
        found = self._variables[name]
        if isinstance(found, InputError):
            raise found
        return found

    def evaluate(self, value: Value, name: str, expected: Expected, *, is_variable: bool = False) -> Column:
        """One value per record. Counts go under `name`."""
        own_name = name if is_variable else None
        known = vocabulary().get(name) if is_variable else None
        count = partial(self.findings.count, self.exam, name)
        scope = self._search(value, own_name) if value.table else Scope(len(self.rows))
        source = self._source(value, own_name, name)
        if value.concepts and not scope.size:
            self._report_nobody(value, name, is_known=bool(known))
        if value.when:
            scope = self._in_window(value, scope, count)
        if scope.is_same_day is not None:
            count(f"Rows let in with {SAME_DAY}", scope.is_same_day.sum())
        if value.take in ("any", "count"):
            found = self._rows_found(value, scope)
            if value.history:
                reported = self._rows_found(value, self._in_history(value, count))
                count(f"Yes only by a history in {value.history}", ((reported > 0) & (found == 0)).sum())
                found = np.maximum(found, reported)
            column = Column.of_numbers(found, source)
            # Otherwise a count of 99 would be taken for a code.
            is_recoded = known or any([value.map, value.type, value.missing, value.missing_outside, value.plausible])
            column = recode(column, value, known, expected, count) if is_recoded else column
            is_filled = value.if_missing is not None and column.is_missing.any()
            return fill_missing(column, value, name, known, expected, count) if is_filled else column
        if value.sql:
            parts = [self._calculated(value, scope, own_name, source, expected, count)]
        else:
            parts = self._sources(value, scope, source)
        self._count_limits(value, scope, own_name, count)
        if value.map_concepts:
            value = self._with_concepts_mapped(value, parts[0])
        if value.units:
            parts = [in_one_unit(parts[0], self._of_searched(scope, "unit"), value, name, known, count)]
        parts = [recode(part, value, known, "number" if value.mean else expected, count) for part in parts]
        column = _mean(parts, source) if value.mean else parts[0]
        if value.take:
            column = self._taken(column, value, scope, [*known.levels] if known else [], count)
        if value.if_missing is not None:
            column = fill_missing(column, value, name, known, expected, count)
        elif value.concepts and known and known.type == "yes_no":
            _check_has_a_no(column)
        return column

    def _rows_found(self, value: Value, scope: Scope) -> np.ndarray:
        """Whether each record has any, or how many. Without a baseline, it is unknown what is before or after it."""
        assert scope.records is not None
        found = np.bincount(scope.records, minlength=len(self.rows)).astype(float)
        if value.when:
            found[self.variable(BASELINE).is_missing] = np.nan
        return np.minimum(found, 1) if value.take == "any" else found

    def _in_history(self, value: Value, count: Count) -> Scope:
        """The rows of the table `value.history` that have the concepts, or record a history of them."""
        search, name = value.search_of_history, str(value.history)
        loaded, table = self.tables[name], self.names.tables[name]
        assert loaded.sought and table.history
        concepts = loaded.column(str(table.concept)).floats()
        is_history = np.isin(concepts, table.history.concepts)
        concepts[is_history] = loaded.column(table.history.value).take(np.flatnonzero(is_history)).as_numbers().floats()
        is_found = np.isin(concepts, np.concatenate([loaded.sought.sets[one] for one in value.concepts]))
        scope = self._paired(Scope(len(concepts), table=name).only(is_found), loaded)
        return self._in_window(search, scope, count) if value.when else scope

    def _with_concepts_mapped(self, value: Value, column: Column) -> Value:
        """With an entry in `map` for each of the column's codes that is in a set of `map_concepts`."""
        sought, used = self.tables[str(value.table)].sought, column.values.numbers[0][column.counts > 0]
        assert sought
        by_set = {
            f"{code:.0f}": meaning
            for name, meaning in value.map_concepts.items()
            for code in np.intersect1d(used, sought.sets[name])
        }
        return value.model_copy(update={"map": by_set | value.map})

    def _count_limits(self, value: Value, scope: Scope, own_name: str | None, count: Count) -> None:
        limits = self.names.tables[value.table].limits if value.table else None
        if limits and (value.table, limits.of) in self.names.read_by(value, own_name):
            factors = qualifiers.factors_for_limits(
                self._column(Reference(str(value.table), limits.operator), scope), limits
            )
            count("Rows given as below a limit, taken as 0.71 times it", (factors < 1).sum())
            count("Rows given as above a limit, taken as just above it", (factors > 1).sum())

    def _taken(self, column: Column, value: Value, scope: Scope, levels: list[str], count: Count) -> Column:
        """One value for each record, from those of its rows."""
        assert value.table and value.take and scope.records is not None
        dates = None
        if value.take in ("first", "last"):
            dates = self._of_searched(scope, "date").as_moments().floats()
            count(_NO_DATE, (np.isnan(dates) & ~column.is_missing).sum())
        elif value.column and value.column == self.names.tables[value.table].date:
            count(_NO_DATE, column.is_missing.sum())
        return summarize(column, dates, scope.records, len(self.rows), value.take, levels)

    def _of_searched(self, scope: Scope, key: str) -> Column:
        """The column that the searched table names under this key."""
        assert scope.table
        return self._column(Reference(scope.table, getattr(self.names.tables[scope.table], key)), scope)

    def _in_window(self, value: Value, scope: Scope, count: Count) -> Scope:
        date = self._of_searched(scope, "date").as_moments()
        count(_NO_DATE, date.is_missing.sum())
        lasts = value.when == "before" and value.within is not None and self.names.tables[str(value.table)].until
        until = self._of_searched(scope, "until").as_moments() if lasts else None
        baseline = self.variable(BASELINE).take(scope.records)
        check_same_clock(baseline, date, *([] if until is None else [until]))
        start, dated = Moments.of(baseline), Moments.of(date)
        is_same_day = dated.is_unordered_with(start)
        if value.when == "after":
            count(f"Rows passed over with {SAME_DAY}", is_same_day.sum())
        end = None if until is None else Moments.of(until)
        if end and self.names.tables[str(value.table)].days:
            by_length = qualifiers.last_days(date, self._of_searched(scope, "days"))
            end = end._replace(days=np.where(np.isnan(end.days), by_length, end.days))
        return scope.only(is_in_window(value, start, dated, end), is_same_day)

    def _report_nobody(self, value: Value, name: str, *, is_known: bool) -> None:
        """No row at any date has the concepts. That stops the run where the files, not the people, are the cause."""
        loaded, sets = self.tables[str(value.table)], ", ".join(value.concepts)
        assert loaded.sought
        cause, is_event, is_yes_no = None, value.when == "after", value.take == "any"
        if loaded.sought.rows == loaded.sought.unmapped_rows and not len(loaded.ids):
            cause = "The table is empty, or all its concepts are 0. Export it again"
        elif loaded.sought.not_in_hierarchy.issuperset(value.concepts) and (is_known or is_event):
            cause = "The hierarchy has no row for any concept of that set. Export it in full, or list your concepts"
        if cause and is_event:
            raise InputError(
                f"{loaded.source}: no row has a concept of the set {sets}, so nobody would have that event. {cause}."
            )
        if cause and is_yes_no:
            raise InputError(
                f"{loaded.source}: no row has a concept of the set {sets}, so '{name}' would be no for everyone. "
                f"{cause}. Only if that is true of these people, say `{name}: {{value: no}}`."
            )
        self.findings.count(
            self.exam, name, f"People with no row of {sets} in {value.table}: all of them", len(self.rows)
        )

    def _source(self, value: Value, own_name: str | None, name: str) -> str:
        """The files and columns that a calculation reads, for messages."""
        read = self.names.read_by(value, own_name)
        behind = sorted({column for reference in read for column in self.names.behind(reference)})
        by_file = {table: [f"'{c}'" for t, c in behind if t == table] for table, _ in behind}
        places = [f"{self.tables[table].source}, {', '.join(found)}" for table, found in by_file.items()]
        return f"'{name}' (from {'; '.join(places) or 'the mapping'})"

    def _calculated(
        self, value: Value, scope: Scope, own_name: str | None, source: str, expected: Expected, count: Count
    ) -> Column:
        lookup = partial(self._named_in_sql, scope, own_name)
        check = partial(self._check_quantity, value, own_name, expected)
        # In an outcome's times and types, an empty cell is an event that never came.
        column, is_same_day, is_lost = expressions.calculate(
            str(value.sql), lookup, scope.size, source, check, keeps_missing=expected in (None, "code")
        )
        if value.if_missing is None:
            unknowns.check_are_unknown(column, is_lost, is_status=expected == "code")
            count("Left missing: an input is missing", is_lost.sum())
        count(f"Calculated with {SAME_DAY}", is_same_day.sum())
        return column

    def _sources(self, value: Value, scope: Scope, source: str) -> list[Column]:
        if value.value is not None:
            return [Column.of(pa.array([value.value]), source).take(np.zeros(scope.size, int))]
        if value.formula == "end_of_observation":
            if self.observed_until is None:
                raise InputError(f"{source}: baseline cannot be worked out from the end of observation.")
            return [self.observed_until.take(scope.records)]
        if value.formula:
            creatinine, age, sex = (self._column(Reference(VARIABLES, name), scope) for name in FORMULA_INPUTS)
            is_female = np.where(sex.is_missing, np.nan, sex.has_code(["female"])[sex.codes])
            return [Column.of_numbers(ckd_epi_2021(creatinine.floats(), age.floats(), is_female), source)]
        texts = value.mean or [value.column or ""]
        return [self._column(self.names.column(text, scope.table), scope) for text in texts]

    def _check_quantity(
        self, value: Value, own_name: str | None, expected: Expected, parts: tuple[str, ...], column: Column
    ) -> None:
        """A code for missing would vanish into a calculation's result, so look at the columns that go in."""
        if self.names.in_sql(parts, value.table, own_name).table != VARIABLES:
            handled = column.has_code(re.findall(r"-?\d[\d.]*", value.sql or ""))
            negative = [] if expected == "moment" else negative_codes(column)
            unhandled = set(negative) - {*column.values.numbers[0][handled]}
            check_sentinels(
                column.without(handled), Scale(), None, "Read it through a helper, and there say", unhandled
            )

    def _named_in_sql(self, scope: Scope, own_name: str | None, parts: tuple[str, ...]) -> Column:
        reference = self.names.in_sql(parts, scope.table, own_name)
        table = scope.table or self.names.first_table
        if len(parts) == 1 and reference.table == VARIABLES and parts[0] in self.tables[table].header:
            is_same = not scope.table and self.names.values[parts[0]] == Value.model_validate(parts[0])
            if not is_same:
                raise InputError(
                    f"{self.tables[table].source}: '{parts[0]}' is both a column and a variable. In "
                    f"calculations, write {table}.{parts[0]} or {VARIABLES}.{parts[0]}."
                )
        return self._column(reference, scope)

    def _column(self, reference: Reference, scope: Scope) -> Column:
        table, name = reference
        if table == VARIABLES:
            return self.variable(name).take(scope.records)
        loaded = self.tables[table]
        if described := self.names.tables[table].describes:
            rows = loaded.linked[self._column(self.names.column(described), scope).codes]
        elif table == scope.table:
            column, limits = loaded.column(name).take(scope.rows), self.names.tables[table].limits
            if not (limits and name == limits.of):
                return column
            operator = loaded.column(limits.operator).take(scope.rows)
            return qualifiers.beyond_limits(column, qualifiers.factors_for_limits(operator, limits))
        else:
            rows = self.rows if table == self.names.first_table else loaded.linked[self.person]
            rows = rows if scope.records is None else rows[scope.records]
        return loaded.column(name).take(rows)

    def _search(self, value: Value, own_name: str | None) -> Scope:
        """The rows that meet `where`. Conditions on the table alone go first: they leave few to pair."""
        assert value.table
        loaded = self.tables[value.table]
        scope = Scope(len(loaded.ids), table=value.table)
        if value.concepts and loaded.sought:
            concepts = self._of_searched(scope, "concept")
            ids = np.concatenate([loaded.sought.sets[name] for name in value.concepts])
            scope = scope.only(np.isin(concepts.values.numbers[0], ids)[concepts.codes])

        def is_on_table_alone(condition: str) -> bool:
            read = (self.names.in_sql(parts, value.table, own_name) for parts in sql.parse(condition).references)
            return all(self.names.owner(reference.table) == value.table for reference in read)

        conditions = expressions.conditions(value.where) if value.where else ()
        for condition in sorted(conditions, key=is_on_table_alone, reverse=True):
            if scope.records is None and not is_on_table_alone(condition):
                scope = self._paired(scope, loaded)
            lookup = partial(self._named_in_sql, scope, own_name)
            scope = scope.only(*expressions.holds(condition, lookup, scope.size, loaded.source))
        return self._paired(scope, loaded) if scope.records is None else scope

    def _paired(self, scope: Scope, loaded: Loaded) -> Scope:
        """Each row once for every record of its person."""
        rows = np.arange(scope.size, dtype=np.int32) if scope.rows is None else scope.rows
        people = len(self.tables[self.names.first_table].people[0])
        records_of = np.bincount(self.person, minlength=people + 1).astype(np.int32)  # The last is for -1.
        person = loaded.linked[rows]
        repeats = records_of[person]
        records = np.repeat((np.cumsum(records_of, dtype=np.int32) - records_of)[person], repeats)
        if records_of.max() > 1:
            records = records + np.arange(len(records)) - np.repeat(np.cumsum(repeats) - repeats, repeats)
        is_same_day = None if scope.is_same_day is None else np.repeat(scope.is_same_day, repeats)
        return Scope(len(records), records, scope.table, np.repeat(rows, repeats), is_same_day)


def _check_has_a_no(column: Column) -> None:
    """Where only a yes is ever written down, imputation would give one to everyone."""
    answers = column.floats()
    if (answers == 1).sum() >= _FEWEST_TO_EXPECT_A_NO and not (answers == 0).any() and column.is_missing.any():
        raise InputError(
            f"{column.source}: everyone with a record has a yes, and {column.is_missing.sum():,} have no record. "
            "Add the concepts that mean no or, if having no record means no, say `if_missing: no`."
        )


def _mean(readings: list[Column], source: str) -> Column:
    values = np.array([reading.floats() for reading in readings])
    with np.errstate(invalid="ignore"):
        return Column.of_numbers(np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0), source)
