"""Load one of a mapping's tables, from the files that it stacks."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk import sql
from cohortrisk.cohorts import expressions
from cohortrisk.cohorts.moments import SAME_DAY
from cohortrisk.cohorts.problems import ProblemList
from cohortrisk.cohorts.references import FILE_NAME
from cohortrisk.cohorts.row_numbers import may_be_forgotten_id, row_numbers
from cohortrisk.cohorts.table_settings import Table
from cohortrisk.errors import InputError, suggest
from cohortrisk.files.column import Column, as_text, plain, rows_have
from cohortrisk.files.database import is_database
from cohortrisk.files.readers import read_file, read_header
from cohortrisk.files.sheet import Sheet, Sieve, Wanted, name_key
from cohortrisk.files.spelling import EXCEL_MISSING, Spelling, key, matches

Keeps = Callable[[Column], np.ndarray]


@dataclass
class Sought:
    """The concepts that a table is searched for, and what its rows turned out to hold."""

    sets: dict[str, np.ndarray]
    not_in_hierarchy: set[str]
    """Sets with descendants, none of whose concepts the hierarchy knows."""
    takes_all: bool
    """Some search names no concepts."""
    history_of: list[int] = field(default_factory=list)
    """Concepts whose rows are searched by their value."""
    is_tallied: bool = False
    """Whether to fill `passed_over`, which takes time."""
    rows: int = 0
    unmapped_rows: int = 0
    passed_over: Counter[int] = field(default_factory=Counter)
    """How many rows have each concept that is in no set."""

    def is_sought(self, concepts: Column) -> np.ndarray:
        """For each value of a column of numbers."""
        return np.isin(concepts.values.numbers[0], np.concatenate([self.history_of, *self.sets.values()]))

    def others_among(self, concepts: Column) -> Counter[int]:
        """The rows of each concept that is not sought, other than 0."""
        ids, found = concepts.values.numbers[0], Counter[int]()
        for place in np.flatnonzero(~self.is_sought(concepts) & (concepts.counts > 0) & (ids != 0)):
            found[int(ids[place])] += int(concepts.counts[place])
        return found

    def keeps(self, concepts: Column) -> np.ndarray:
        numbers = concepts.as_numbers()
        self.rows += len(numbers)
        self.unmapped_rows += len(numbers) - int(numbers.counts[numbers.values.numbers[0] != 0].sum())
        self.passed_over.update(self.others_among(numbers) if self.is_tallied else {})
        return self.is_sought(numbers) | self.takes_all


@dataclass
class Loaded:
    """The rows of a table, or those of them that belong to the cohort."""

    source: str
    header: list[str]
    columns: dict[str, Column | InputError]
    """A column that the file lacks is an error only once used, so that the others are still checked."""
    ids: Column
    marked: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows to which something was done, by its words. They are counted once it is known who is in the cohort."""
    linked: np.ndarray = field(init=False)
    """With many rows a person, each row's person. Else each person's row or, for codes, each code's."""
    sought: Sought | None = field(init=False, default=None)
    """The concept sets that values search it for."""

    def column(self, name: str) -> Column:
        found = self.columns[name]
        if isinstance(found, InputError):
            raise found
        return found

    def only(self, is_kept: np.ndarray) -> "Loaded":
        rows = None if is_kept.all() else np.flatnonzero(is_kept)
        kept = {name: c.take(rows) if isinstance(c, Column) else c for name, c in self.columns.items()}
        marked = {step: is_marked[is_kept] for step, is_marked in self.marked.items()}
        return Loaded(self.source, self.header, kept, self.ids.take(rows), marked)

    def mark(self, step: str, rows: np.ndarray) -> None:
        if rows.any():
            self.marked[step] = rows

    @cached_property
    def people(self) -> tuple[pa.Array, np.ndarray]:
        """The distinct IDs in order, and each row's place among them."""
        used = np.flatnonzero(self.ids.counts)
        ranks = np.zeros(self.ids.null + 1, np.int32)
        texts = self.ids.values.texts.take(used)
        ranks[used] = pc.rank(texts, tiebreaker="dense").to_numpy() - 1
        first = np.empty(ranks.max() + 1 if len(used) else 0, np.int32)
        first[ranks[used]] = np.arange(len(used))
        return texts.take(first), ranks[self.ids.codes]


def _patterns(table: Table, name: str) -> list[str] | None:
    aliases = {name_key(alias): list(map(name_key, names)) for alias, names in table.columns.items()}
    return aliases.get(name_key(name))


def _is_called(table: Table, name: str, found: str) -> bool:
    return found == name_key(name) or any(fnmatchcase(found, pattern) for pattern in _patterns(table, name) or ())


def _wanted(table: Table, names: Iterable[str]) -> Wanted:
    sought = [*names, *table.id]
    exact = {*map(name_key, sought)}
    wildcards = [pattern for name in sought for pattern in _patterns(table, name) or ()]

    def is_sought(found: str) -> bool:
        return (
            found in exact
            or any(fnmatchcase(found, pattern) for pattern in wildcards)
            or may_be_forgotten_id(table, found)
        )

    return Wanted(is_sought)


def _reading(table: Table, path: Path) -> Table:
    """In a database, `find` names the table."""
    if not (table.find and is_database(path)):
        return table
    if len(table.find) > 1:
        raise InputError(f"{path.name}: `find` takes one table of a database. Stack several in a view there.")
    return table.model_copy(update={"sheet": table.find[0]})


def _file_name(table: Table, path: Path) -> str:
    return f"{path.name} (table {_reading(table, path).sheet})" if is_database(path) else path.name


def absent_columns(table: Table, paths: list[Path], names: Collection[str]) -> set[str]:
    """Those that some file of the table lacks, told from the headers alone."""
    absent = set()
    for path in paths:
        header = list(table.positions) or read_header(path, _reading(table, path), _wanted(table, names))
        absent |= {name for name in names if header and _lacks(table, header, name)}
    return absent - {FILE_NAME, *table.may_lack}


def _lacks(table: Table, header: list[str], name: str) -> bool:
    is_id = name_key(name) in map(name_key, table.id)
    return not is_id and not any(_is_called(table, name, name_key(title)) for title in header)


def load(table: Table, paths: list[Path], read: Iterable[str], keeps: Keeps | None = None) -> Loaded:
    """Stack a table's files, keeping the columns that are read and the rows whose `concept` the caller `keeps`."""
    names = sorted(set(read))
    wanted = _wanted(table, names)
    if table.concept:
        wanted = replace(wanted, sieve=Sieve(partial(_is_called, table, table.concept), keeps))
    sheets = {
        path: sheet
        for path in paths
        if (sheet := read_file(path, _reading(table, path), wanted, table.positions)).header
    }
    source = _file_name(table, paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    if table.numbers_its_rows:
        ids = row_numbers(sheets, table, source)
    else:
        ids = _stack(sheets, list(map(name_key, table.id)), table.id[0], source, table)
    ids = replace(ids, values=replace(ids.values, are_ids=True)).without_blanks()
    columns: dict[str, Column | InputError] = {}
    for column in names:
        try:
            if column == FILE_NAME:
                sizes = [sheet.size for sheet in sheets.values()]
                file_names = Column.of(pa.array([path.name for path in sheets], pa.string()), source)
                columns[column] = file_names.take(np.repeat(np.arange(len(sizes)), sizes))
            elif name_key(column) in map(name_key, table.id):
                columns[column] = ids
            elif column in table.may_lack:
                columns[column] = _where_present(sheets, column, source, table)
            else:
                columns[column] = _stack(sheets, _patterns(table, column), column, source, table)
        except InputError as error:
            columns[column] = error
    header = [title.strip() for sheet in sheets.values() for title in sheet.header]
    sheets.clear()
    return Loaded(source, header, columns, ids)


def _where_present(sheets: dict[Path, Sheet], name: str, source: str, table: Table) -> Column:
    """A column that is empty in the rows of the files that lack it."""
    having = {path: sheet for path, sheet in sheets.items() if not _lacks(table, sheet.header, name)}
    if having and len(having) == len(sheets):
        return _stack(sheets, _patterns(table, name), name, source, table)
    column = _stack(having, _patterns(table, name), name, source, table)
    is_present = np.repeat([path in having for path in sheets], [sheet.size for sheet in sheets.values()])
    return column.take(np.where(is_present, np.cumsum(is_present, dtype=np.int32) - 1, -1))


def _stack(sheets: dict[Path, Sheet], patterns: list[str] | None, name: str, source: str, table: Table) -> Column:
    titles = {path: _title(_file_name(table, path), sheet, patterns, name) for path, sheet in sheets.items()}
    arrays = [plain(sheets[path].values(title, path)) for path, title in titles.items()]
    if len({array.type for array in arrays}) > 1:
        arrays = list(map(as_text, arrays))
    chunks = [chunk for array in arrays for chunk in getattr(array, "chunks", [array])]
    source = f"{source}, column '{next(iter(titles.values()), name).strip()}'"
    labels = [sheets[path].labels.get(title, {}) for path, title in titles.items()] or [{}]
    merged = {code: label for part in labels for code, label in part.items()}
    if any(key(merged[code]) != key(label) for part in labels for code, label in part.items()):
        raise InputError(f"{source}: the files label the same code differently. Recode one of them.")
    marks = {sheet.decimal_seen for sheet in sheets.values()}
    how = Spelling(table.decimal, table.date_format, min(filter(None, marks), default=None), merged)
    column = Column.of(pa.chunked_array(chunks, arrays[0].type if arrays else pa.string()), source, how)
    if not any(sheet.places for sheet in sheets.values()):
        return column
    by_file = np.split(column.codes, np.cumsum([len(array) for array in arrays])[:-1])
    codes = [
        own[sheets[path].places.get(title, slice(None))]
        for (path, title), own in zip(titles.items(), by_file, strict=True)
    ]
    return replace(column, codes=codes[0] if len(codes) == 1 else np.concatenate(codes))


def _title(file: str, sheet: Sheet, patterns: list[str] | None, name: str) -> str:
    """How one file spells a column's name."""
    titles = {name_key(title): title for title in sheet.columns}
    for pattern in patterns or [name_key(name)]:
        if pattern in titles:
            return titles[pattern]
        found = [title for spelled, title in titles.items() if patterns and fnmatchcase(spelled, pattern)]
        if len(found) > 1:
            raise InputError(f"{file}: '{name}' matches {' and '.join(found)}. Name one in `columns`.")
        if found:
            return found[0]
    # Without a header, the row taken for one is about a person and must not be quoted.
    has_header = sheet.columns or not any(title.strip()[:1].isdigit() for title in sheet.header)
    hint = suggest(name, filter(None, map(str.strip, sheet.header))) if has_header else "Add a row of names."
    raise InputError(f"{file} has no column '{name}'. {hint}")


def cohort_rows(name: str, table: Table, loaded: Loaded, findings: ProblemList) -> Loaded:
    """Without empty rows, those that `keep` leaves out, and the codes for missing."""
    with findings.collecting():
        is_summary = loaded.ids.values.spelled_as(["total", "totals", "grand total", "sum", "mean", "average"])
        loaded.ids.refuse(is_summary, "a word such as Total for an ID", "Delete the rows that sum up the table.")
    with findings.collecting():
        refuse_rounded(loaded.ids)
    has_no_id = loaded.ids.is_missing
    if has_no_id.any():
        read = [c for title, c in loaded.columns.items() if isinstance(c, Column) and title != FILE_NAME]
        if count := np.any([has_no_id & ~column.without_blanks().is_missing for column in read], axis=0).sum():
            findings.problems.append(
                f"{loaded.ids.source}: {rows_have(count)} values but no ID. Fill it in, or delete such rows."
            )
        loaded = loaded.only(~has_no_id)
    for title, column in loaded.columns.items():
        if table.missing and isinstance(column, Column) and not column.values.are_ids:
            is_code = column.has_code(table.missing)
            loaded.mark(f"Values of {title} set to missing: a declared code", _rows_with(column, is_code))
            loaded.columns[title] = column.without(is_code)
    if table.keep:
        is_kept, is_same_day = expressions.holds(
            table.keep, lambda parts: loaded.column(parts[-1]), len(loaded.ids), loaded.source
        )
        loaded.mark(f"Rows kept with {SAME_DAY}", is_same_day)
        # The condition itself may name IDs, and counts are published.
        step = f"Rows left out: not in the cohort by {', '.join(sql.parse(table.keep).names)}"
        findings.count(None, name, step, (~is_kept).sum())
        loaded = loaded.only(is_kept)
    for title, column in loaded.columns.items():
        if isinstance(column, Column) and column.values.is_text and not column.values.are_ids:
            step = f"Values of {title} read as missing: Excel's #N/A or #NULL!"
            if (is_error := column.values.spelled_as(EXCEL_MISSING)).any():
                loaded.mark(step, _rows_with(column, is_error))
    return loaded


def _rows_with(column: Column, is_among: np.ndarray) -> np.ndarray:
    return is_among[column.codes] & ~column.is_missing


def refuse_rounded(ids: Column) -> None:
    """A float holds whole numbers only up to 2^53, so it would merge people with longer IDs."""
    if ids.values.is_text:
        is_rounded = matches(ids.values.texts, r"^-?\d(\.\d+)?[eE]\+(1[5-9]|[2-9]\d)$")
    else:
        is_rounded = np.zeros(ids.null + 1, bool) if ids.is_dates else np.abs(ids.values.numbers[0]) > 2**53
    remedy = "Export the table again, with its IDs as whole numbers or text."
    ids.refuse(is_rounded, "an ID that lost digits as a decimal number", remedy, quote=False)
