"""Load one of a mapping's tables, from the files that it stacks."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk import sql
from cohortrisk.cohorts import expressions
from cohortrisk.cohorts.problems import ProblemList
from cohortrisk.cohorts.references import FILE_NAME
from cohortrisk.cohorts.row_numbers import may_be_forgotten_id, row_numbers
from cohortrisk.cohorts.table_settings import Table
from cohortrisk.errors import InputError, suggest
from cohortrisk.files.column import Column, as_text, plain, rows_have
from cohortrisk.files.readers import read_file
from cohortrisk.files.sheet import Sheet, Wanted, name_key
from cohortrisk.files.spelling import EXCEL_MISSING, Spelling, key


@dataclass
class Loaded:
    """The rows of a table, or those of them that belong to the cohort."""

    source: str
    header: list[str]
    columns: dict[str, Column | InputError]
    """A column that the file lacks is an error only once used, so that the others are still checked."""
    ids: Column
    linked: np.ndarray = field(init=False)
    """With many rows a person, each row's person. Else each person's row or, for codes, each code's."""

    def column(self, name: str) -> Column:
        found = self.columns[name]
        if isinstance(found, InputError):
            raise found
        return found

    def only(self, is_kept: np.ndarray) -> "Loaded":
        rows = None if is_kept.all() else np.flatnonzero(is_kept)
        kept = {name: c.take(rows) if isinstance(c, Column) else c for name, c in self.columns.items()}
        return Loaded(self.source, self.header, kept, self.ids.take(rows))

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


def load(table: Table, paths: list[Path], read: Iterable[str]) -> Loaded:
    """Stack a table's files, keeping the columns that are read."""
    patterns = {name_key(alias): list(map(name_key, names)) for alias, names in table.columns.items()}
    names = sorted(set(read))
    exact = {*map(name_key, [*names, *table.id])}
    wildcards = [pattern for alias in exact for pattern in patterns.get(alias, [])]

    def is_sought(found: str) -> bool:
        return (
            found in exact
            or any(fnmatchcase(found, pattern) for pattern in wildcards)
            or may_be_forgotten_id(table, found)
        )

    sheets = {
        path: sheet for path in paths if (sheet := read_file(path, table, Wanted(is_sought), table.positions)).header
    }
    source = paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    if table.numbers_its_rows:
        ids = row_numbers(sheets, table, source)
    else:
        ids = _stack(sheets, list(map(name_key, table.id)), table.id[0], source, table)
    ids = replace(ids, values=replace(ids.values, are_ids=True)).without_blanks()
    columns: dict[str, Column | InputError] = {}
    for column in names:
        try:
            if column == FILE_NAME:
                sizes = [len(next(iter(sheet.columns.values()))) for sheet in sheets.values()]
                file_names = Column.of(pa.array([path.name for path in sheets], pa.string()), source)
                columns[column] = file_names.take(np.repeat(np.arange(len(sizes)), sizes))
            elif name_key(column) in map(name_key, table.id):
                columns[column] = ids
            else:
                columns[column] = _stack(sheets, patterns.get(name_key(column)), column, source, table)
        except InputError as error:
            columns[column] = error
    header = [title.strip() for sheet in sheets.values() for title in sheet.header]
    sheets.clear()
    return Loaded(source, header, columns, ids)


def _stack(sheets: dict[Path, Sheet], patterns: list[str] | None, name: str, source: str, table: Table) -> Column:
    titles = {path: _title(path, sheet, patterns, name) for path, sheet in sheets.items()}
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
    return Column.of(pa.chunked_array(chunks, arrays[0].type if arrays else pa.string()), source, how)


def _title(path: Path, sheet: Sheet, patterns: list[str] | None, name: str) -> str:
    """How one file spells a column's name."""
    titles = {name_key(title): title for title in sheet.columns}
    for pattern in patterns or [name_key(name)]:
        if pattern in titles:
            return titles[pattern]
        found = [title for spelled, title in titles.items() if patterns and fnmatchcase(spelled, pattern)]
        if len(found) > 1:
            raise InputError(f"{path.name}: '{name}' matches {' and '.join(found)}. Name one in `columns`.")
        if found:
            return found[0]
    # Without a header, the row taken for one is about a person and must not be quoted.
    has_header = sheet.columns or not any(title.strip()[:1].isdigit() for title in sheet.header)
    hint = suggest(name, filter(None, map(str.strip, sheet.header))) if has_header else "Add a row of names."
    raise InputError(f"{path.name} has no column '{name}'. {hint}")


def cohort_rows(name: str, table: Table, loaded: Loaded, findings: ProblemList) -> Loaded:
    """Without empty rows, those that `keep` leaves out, and the codes for missing."""
    with findings.collecting():
        is_summary = loaded.ids.values.spelled_as(["total", "totals", "grand total", "sum", "mean", "average"])
        loaded.ids.refuse(is_summary, "a word such as Total for an ID", "Delete the rows that sum up the table.")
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
            step = f"Values of {title} set to missing: a declared code"
            findings.count(None, name, step, column.counts[is_code].sum())
            loaded.columns[title] = column.without(is_code)
    if table.keep:
        is_kept = expressions.holds(table.keep, lambda parts: loaded.column(parts[-1]), len(loaded.ids), loaded.source)
        # The condition itself may name IDs, and counts are published.
        step = f"Rows left out: not in the cohort by {', '.join(sql.parse(table.keep).names)}"
        findings.count(None, name, step, (~is_kept).sum())
        loaded = loaded.only(is_kept)
    for title, column in loaded.columns.items():
        if isinstance(column, Column) and column.values.is_text and not column.values.are_ids:
            step = f"Values of {title} read as missing: Excel's #N/A or #NULL!"
            is_error = column.values.spelled_as(EXCEL_MISSING)
            findings.count(None, name, step, column.counts[is_error].sum() if is_error.any() else 0)
    return loaded
