"""Apply a mapping to a cohort's files."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk import columns
from cohortrisk.cohorts import imputed_copies, joins, outcomes
from cohortrisk.cohorts.clocks import mark_doubtful_midnights, put_on_one_clock
from cohortrisk.cohorts.concepts import sought_in_tables
from cohortrisk.cohorts.definitions import Value
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.moments import Moments
from cohortrisk.cohorts.periods import period_at
from cohortrisk.cohorts.problems import PassedOver, ProblemList
from cohortrisk.cohorts.qualifiers import with_times
from cohortrisk.cohorts.records import MappedRecords
from cohortrisk.cohorts.references import BASELINE
from cohortrisk.cohorts.sources import HIERARCHY, table_files
from cohortrisk.cohorts.spellings import shared_spellings
from cohortrisk.cohorts.table_settings import Observed, Table
from cohortrisk.cohorts.tables import Loaded, Sought, cohort_rows, load
from cohortrisk.cohorts.windows import in_days
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have
from cohortrisk.files.spelling import times_from_days
from cohortrisk.files.tables import categorical
from cohortrisk.metrics.states import EVENT

Built = dict[str, np.ndarray | pd.Categorical]
"""Columns of the harmonized table, by name."""


class Harmonized(NamedTuple):
    table: pd.DataFrame
    """One row per person and exam, sorted so."""
    counts: pd.DataFrame
    """What was dropped or changed: `exam` (None for a table's rows), `variable` or table, `step`, `count`."""


class PartlyHarmonized(InputError):
    """Problems, with the columns that had none, so that a study's own checks can still be made."""

    def __init__(self, problems: list[str], table: pd.DataFrame) -> None:
        super().__init__(*dict.fromkeys(problems))
        self.table = table


def harmonize(
    mapping: Mapping, folder: Path | None = None, threads: int = 1, passed_over: PassedOver | None = None
) -> Harmonized:
    """Read and check the files, raising one InputError with every problem found. `passed_over` is filled, if given."""
    pa.set_cpu_count(threads)
    findings = ProblemList(passed_over=passed_over)
    if mapping.copies:
        table = _from_copies(mapping, mapping.copies, _load(mapping, folder, findings), findings)
    else:
        table = _table(*_build(mapping, _linked(mapping, _load(mapping, folder, findings), findings), findings))
    return Harmonized(table, _count_table(mapping, findings))


def _from_copies(mapping: Mapping, column: str, tables: dict[str, Loaded], findings: ProblemList) -> pd.DataFrame:
    """Each copy is mapped as a cohort of its own. Only the first adds to the counts, which are then of people."""
    (name, first), *_ = tables.items()
    by_number: dict[int, pd.DataFrame] = {}
    for number, rows in imputed_copies.each_copy(mapping, column, first):
        own = ProblemList() if by_number else findings
        copy = tables | {name: cohort_rows(name, mapping.all_tables[name], rows, own)}
        by_number[number] = _table(*_build(mapping, _linked(mapping, copy, own), own))
    return imputed_copies.merged(by_number, mapping.variable_names, first.column(column).source)


def _table(people: pa.Array, person: np.ndarray, built: Built) -> pd.DataFrame:
    pa.default_memory_pool().release_unused()  # Arrow would keep the files' memory, which NumPy cannot use.
    order = np.lexsort((pd.Categorical(built[columns.EXAM]).codes, person))
    ids = people.to_numpy(zero_copy_only=False)[person[order]]
    return pd.DataFrame({columns.ID: ids} | {name: built.pop(name)[order] for name in list(built)}, copy=False)


def _build(mapping: Mapping, tables: dict[str, Loaded], findings: ProblemList) -> tuple[pa.Array, np.ndarray, Built]:
    """The distinct IDs, each record's place among them, and the other columns, exam after exam."""
    exams = []
    for exam in mapping.exam_names:
        with findings.collecting():
            exams.append(_records(mapping, exam, tables, findings))
    if len(exams) < len(mapping.exam_names):
        findings.stop_if_any()

    person = np.concatenate([records.person for records in exams])
    built: Built = {}
    with findings.collecting():
        built[columns.EXAM] = _exam_column(mapping, exams, person)
    for name in mapping.variable_names:
        with findings.collecting():
            built |= _variable(name, exams)
    for name, value in mapping.survey_design.items():
        with findings.collecting():
            built[name] = _design_column(name, value, exams, is_subsample=mapping.subsample)
    for name in mapping.outcomes:
        with findings.collecting():
            earlier_problems = set(findings.problems)
            outcome = _outcome(mapping, name, exams, person)
            built |= outcome if {*findings.problems} == earlier_problems else {}
    if findings.problems:
        raise PartlyHarmonized(findings.problems, pd.DataFrame(built, copy=False))
    return next(iter(tables.values())).people[0], person, built


def _count_table(mapping: Mapping, findings: ProblemList) -> pd.DataFrame:
    totals: Counter[tuple[str | None, str, str]] = Counter()
    for exam, subject, step, count in findings.counts:
        totals[None if mapping.exam else exam, subject, step] += count
    rows = [(*place, count) for place, count in totals.items()]
    return pd.DataFrame(rows, columns=["exam", "variable", "step", "count"]).astype({"count": int})


def _load(mapping: Mapping, folder: Path | None, findings: ProblemList) -> dict[str, Loaded]:
    specs, read = mapping.all_tables, mapping.columns_read()
    tables: dict[str, Loaded] = {}
    files = table_files(mapping, folder)
    sought_in = sought_in_tables(mapping, files.pop(HIERARCHY, []))
    for name, paths in files.items():
        with findings.collecting():
            names, sought = [column for owner, column in read if owner == name], sought_in.get(name)
            if sought:
                sought.is_tallied = findings.passed_over is not None
            if mapping.copies and name == next(iter(specs)):
                names += imputed_copies.wide_columns(specs[name], mapping.copies, paths, names)
            tables[name] = load(specs[name], paths, names, sought.keeps if sought else None)
    with findings.collecting():
        put_on_one_clock(tables, mapping.time_zone)
    for name in list(tables):
        with findings.collecting():
            table, sought = specs[name], sought_in.get(name)
            mark_doubtful_midnights(tables[name], [title for title in tables[name].columns if title != table.datetime])
            if not (mapping.copies and name == next(iter(specs))):  # Copies are told apart first.
                tables[name] = cohort_rows(name, table, tables.pop(name), findings)
            tables[name].sought = sought
            if not table.may_be_empty:
                _check_has_rows(name, table, tables[name])
            if sought:
                _count_concepts(name, table, tables[name], sought, findings)
    if len(tables) < len(specs):
        for loaded in tables.values():
            findings.problems += (str(c) for c in loaded.columns.values() if isinstance(c, InputError))
        findings.stop_if_any()
    return tables


def _count_concepts(name: str, table: Table, loaded: Loaded, sought: Sought, findings: ProblemList) -> None:
    findings.count(None, name, f"Rows whose {table.concept} is 0 or empty", sought.unmapped_rows)
    for unknown in sorted(sought.not_in_hierarchy & sought.sets.keys()):
        step = f"Concepts of {unknown} taken without descendants: the hierarchy lists none"
        findings.count(None, name, step, len(sought.sets[unknown]))
    if findings.passed_over is not None:
        findings.passed_over[name] = sought.passed_over
        if table.history and sought.history_of:
            is_history = np.isin(loaded.column(str(table.concept)).floats(), sought.history_of)
            diseases = loaded.column(table.history.value).take(np.flatnonzero(is_history)).as_numbers()
            findings.passed_over[f"{name}, as a history"] = sought.others_among(diseases)


def _check_has_rows(name: str, table: Table, loaded: Loaded) -> None:
    if loaded.sought and loaded.sought.rows and not loaded.sought.takes_all:
        return  # It has rows, though those of other concepts were dropped in reading.
    if (loaded.column(table.date).without_blanks() if table.date else loaded.ids).is_missing.all():
        lacks = f"no row with a {table.date}" if len(loaded.ids) else "no rows"
        raise InputError(
            f"{loaded.source} has {lacks}, so nobody would seem to have what it records, and risks would be wrong. "
            f"Export it again. Only if that is true of these people, say `tables: {{{name}: {{may_be_empty: true}}}}`."
        )


def _linked(mapping: Mapping, tables: dict[str, Loaded], findings: ProblemList) -> dict[str, Loaded]:
    (_, first), *others = tables.items()
    if not len(first.ids):
        raise InputError(*findings.problems, f"{first.source} has no rows of data, or `keep` leaves none.")
    unlinked = {name for name, _ in others}
    for name, loaded in others:
        with findings.collecting():
            if described := mapping.all_tables[name].describes:
                table, column = mapping.names[mapping.exam_names[0]].column(described)
                loaded.linked = joins.link_codes(name, loaded, tables[table].column(column), findings)
            else:
                loaded.linked = joins.link_people(name, mapping.all_tables[name], loaded, first, findings)
            unlinked.remove(name)
    if unlinked:
        findings.stop_if_any()
    for name, loaded in tables.items():
        for step, is_marked in loaded.marked.items():
            if loaded is first:
                findings.count(None, name, step, is_marked.sum())
            elif mapping.all_tables[name].rows == "many" and not mapping.all_tables[name].describes:
                findings.count(None, name, step, is_marked[loaded.linked >= 0].sum())
            else:
                findings.count(None, name, step, is_marked[np.unique(loaded.linked[loaded.linked >= 0])].sum())
    return tables


def _records(mapping: Mapping, exam: str, tables: dict[str, Loaded], findings: ProblemList) -> MappedRecords:
    names = mapping.names[exam]
    rows = np.argsort(tables[names.first_table].people[1], kind="stable")
    everyone = MappedRecords(exam, names, tables, rows, ProblemList())
    timed = {name: table for name, table in names.tables.items() if table.datetime}
    if timed and BASELINE in names.values and everyone.variable(BASELINE).values.has_time.any():
        for name, table in timed.items():
            date, datetime = (tables[name].column(str(column)) for column in (table.date, table.datetime))
            tables[name].columns[str(table.date)] = with_times(date, datetime)
    if not (mapping.exams or mapping.observed):
        return MappedRecords(exam, names, tables, rows, findings)
    baseline = everyone.variable(BASELINE)
    step = "People who did not attend" if mapping.exams else "People left out: no index date"
    findings.count(exam, BASELINE, step, baseline.is_missing.sum())
    if not mapping.observed:
        return MappedRecords(exam, names, tables, rows[~baseline.is_missing], findings)
    is_kept, until = _observed(mapping.observed, everyone, findings)
    return MappedRecords(exam, names, tables, rows[is_kept], findings, until.take(np.flatnonzero(is_kept)))


def _observed(rule: Observed, everyone: MappedRecords, findings: ProblemList) -> tuple[np.ndarray, Column]:
    """Which records were under observation for long enough at baseline, and when that ended."""
    baseline, periods, days = everyone.variable(BASELINE), everyone.tables[rule.table], in_days(rule.lookback)
    if baseline.is_missing.all():
        raise InputError(f"{baseline.source}: nobody has an index date. Check the cohort's ID, and that it has rows.")
    start, end = period_at(baseline, everyone.person, everyone.names.tables[rule.table], periods)
    is_outside, is_kept = ~baseline.is_missing & start.is_missing, Moments.of(baseline).since(Moments.of(start)) >= days
    count = partial(findings.count, everyone.exam, rule.table)
    count("People left out: not under observation on the index date", is_outside.sum())
    count(f"People left out: observed for under {days:g} days before it", (~start.is_missing & ~is_kept).sum())
    if not is_kept.any():
        raise InputError(
            f"{periods.source}: nobody was under observation on the index date and for {days:g} days before it. "
            "Choose another date, or shorten that time with `observed: {lookback: ...}`."
        )
    return is_kept, end


def _exam_column(mapping: Mapping, exams: list[MappedRecords], person: np.ndarray) -> pd.Categorical:
    sizes = [len(records.rows) for records in exams]
    exam = categorical(np.repeat(np.arange(len(exams)), sizes), pd.Index(mapping.exam_names))
    remedy = "Remove the repeats or, if they are repeated exams, name the column that says which: `exam: COLUMN`."
    if mapping.exam:
        value = Value.model_validate(mapping.exam)
        column = exams[0].evaluate(value, columns.EXAM, "code").without_blanks()
        column = column.as_dates() if column.guess_type() == "date" else column
        _require(column, "exam")
        exam = _categorical([column], [])
        remedy = f"They also have the same '{mapping.exam}'. Remove the repeats."
    keys = np.sort(person.astype(np.int64) * len(exam.categories) + exam.codes)
    if repeats := (keys[1:] == keys[:-1]).sum():
        ids = exams[0].tables[exams[0].names.first_table].ids
        raise InputError(f"{ids.source}: {rows_have(repeats)} the ID of another row. {remedy}")
    return exam


def _variable(name: str, exams: list[MappedRecords]) -> Built:
    parts = []
    for records in exams:
        with records.findings.collecting():
            parts.append(records.variable(name))
    if len(parts) < len(exams):
        return {}
    definitions = [records.names.values[name] for records in exams]
    known = vocabulary().get(name)
    values: np.ndarray | pd.Categorical
    if any(part.is_dates for part in parts) and all(part.is_dates or not part.counts.any() for part in parts):
        values = times_from_days(np.concatenate([part.floats() for part in parts])).to_numpy(False, writable=True)
    elif any(part.values.is_text or part.is_dates for part in parts):
        values = _categorical(parts, list(known.levels) if known else _map_order(definitions), keep_unused=bool(known))
    else:
        values = np.concatenate([part.floats() for part in parts])
    is_later_at_exam = [records.names.is_after_baseline(name) for records in exams]
    if not any(is_later_at_exam):
        return {name: values}
    is_later, later = np.repeat(is_later_at_exam, [len(part) for part in parts]), values.copy()
    values[is_later], later[~is_later] = None, None
    return {name: values, columns.after_baseline(name): later}


def _design_column(
    name: str, value: Value, exams: list[MappedRecords], *, is_subsample: bool
) -> np.ndarray | pd.Categorical:
    what = name.removeprefix("_")
    parts = [records.evaluate(value, what, "number" if name == columns.WEIGHT else "code") for records in exams]
    parts = [part.without_blanks() for part in parts]
    if name == columns.WEIGHT and is_subsample:
        for part in parts:
            part.refuse(part.values.numbers[0] < 0, "a negative weight", "Correct it.", quote=False)
        return np.nan_to_num(np.concatenate([part.floats() for part in parts]))
    for part in parts:
        _require(part, what)
        if name == columns.WEIGHT:
            remedy = "Correct it, leave such rows out with `keep`, or say `subsample: true`."
            part.refuse(part.values.numbers[0] <= 0, "a weight that is not above zero", remedy, quote=False)
    return np.concatenate([part.floats() for part in parts]) if name == columns.WEIGHT else _categorical(parts, [])


def _outcome(mapping: Mapping, name: str, exams: list[MappedRecords], person: np.ndarray) -> Built:
    outcome = mapping.outcomes[name]
    parts = [outcomes.follow_up(name, outcome, records) for records in exams]
    follow = outcomes.FollowUp.stacked(parts)
    if outcome.cut_at_next_exam:
        windows = []
        for records, following in zip(exams, [*exams[1:], None], strict=True):
            days = mapping.exams[records.exam].days_if_next_missed if mapping.exams and following else None
            has_missed = ~np.isin(records.person, following.person if following else [])
            windows.append(np.where(has_missed, days or np.nan, np.nan))
        cut = outcomes.cut_at_next_exam(follow, person, np.concatenate(windows))
        exams[0].findings.count(None, name, "Records censored at the next exam", cut)
    built: Built = {
        columns.of_outcome(columns.TIME, name): follow.years,
        columns.of_outcome(columns.STATUS, name): follow.status,
    }
    if follow.is_calendar:
        built[columns.of_outcome(columns.ENTRY_YEAR, name)] = follow.entry_year
    if outcome.treated_at:
        times = [outcomes.years_to_treatment(name, outcome, outcome.treated_at, records) for records in exams]
        built[columns.of_outcome(columns.TREATED_AT, name)] = np.concatenate(times)
    if outcome.event_type:
        types = [records.evaluate(outcome.event_type, name, "category") for records in exams]
        event_type = _categorical(types, _map_order([outcome.event_type]))
        event_type[follow.status != EVENT] = np.nan
        built[columns.of_outcome(columns.EVENT_TYPE, name)] = event_type.remove_unused_categories()
    return built


def _require(column: Column, what: str) -> None:
    if count := column.is_missing.sum():
        raise InputError(
            f"{column.source}: {rows_have(count)} no {what}. Fill it in, or leave such rows out with `keep`."
        )


def _map_order(definitions: list[Value]) -> list[str]:
    return [level for value in definitions for level in value.map.values() if level is not None]


def _categorical(parts: list[Column], order: list[str], *, keep_unused: bool = False) -> pd.Categorical:
    """Levels in the given order, and any others after them, with 2 before 10."""
    texts = [part.values.texts.filter(part.counts > 0).to_pylist() for part in parts]
    spelled = shared_spellings(texts)
    used = {spelled.get(text, text) for own in texts for text in own}
    given = [level for level in dict.fromkeys(order) if keep_unused or level in used]

    def naturally(text: str) -> list[str | float]:
        pieces = re.split(r"([0-9]+)", text.casefold())
        return [float(piece) if i % 2 else piece for i, piece in enumerate(pieces)]

    levels = given + sorted(sorted(used - {*given}), key=naturally)
    among = pa.array([*levels, *spelled], pa.string())
    level_of = np.array([*range(len(levels)), *pd.Index(levels).get_indexer(pd.Index(spelled.values())), -1], np.int32)
    codes = [level_of[pc.index_in(part.values.texts, among).fill_null(-1).to_numpy()][part.codes] for part in parts]
    return categorical(np.concatenate(codes), pd.Index(levels, dtype=object))
