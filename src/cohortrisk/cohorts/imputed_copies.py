"""Files that hold several imputed copies of each row, as mice, Stata, SAS and SPSS write them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.cohorts.definitions import Value
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.references import FILE_NAME
from cohortrisk.cohorts.table_settings import Table
from cohortrisk.cohorts.tables import Loaded
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have
from cohortrisk.files.readers import read_header
from cohortrisk.files.sheet import Wanted, name_key

_ORIGINAL, _MOST_COPIES = 0, 200
_KEYS = [columns.ID, columns.EXAM]
# Stata's wide style has no column of numbers. It has this one, and `_1_chol` for `chol` in the first copy.
_WIDE = name_key("_mi_miss")
_IN_A_COPY = re.compile(r"([0-9]+) (.+)")


def wide_columns(table: Table, copies: str, paths: list[Path], names: Collection[str]) -> list[str]:
    """Those that hold copies of the columns read."""
    if name_key(copies) != _WIDE:
        return []
    keys = set(map(name_key, names))
    header = read_header(paths[0], table, Wanted(keys.__contains__))
    return [title for title in header if (found := _IN_A_COPY.fullmatch(name_key(title))) and found[2] in keys]


def each_copy(mapping: Mapping, copies: str, rows: Loaded) -> Iterator[tuple[int, Loaded]]:
    """In order of their numbers, each with all of its rows."""
    column = rows.column(copies)
    if name_key(copies) == _WIDE:
        yield from _from_wide(rows, column.source)
        return
    numbers = _numbers_in(_of_files(column) if copies == FILE_NAME else column, has_id=~rows.ids.is_missing)
    record = _record_numbers(mapping, rows)
    # Stata's default style, mlong, repeats only the incomplete rows.
    times_repeated = np.bincount(record, numbers != _ORIGINAL)[record]
    is_complete = (numbers == _ORIGINAL) & (times_repeated == 0)
    for number in np.unique(numbers):
        yield number, rows.only((numbers == number) | is_complete)


def _from_wide(rows: Loaded, source: str) -> Iterator[tuple[int, Loaded]]:
    by_number: dict[int, dict[str, Column | InputError]] = {_ORIGINAL: {}}
    for title, column in rows.columns.items():
        if found := _IN_A_COPY.fullmatch(name_key(title)):
            own = {name: column for name in rows.columns if name_key(name) == found[2]}
            by_number.setdefault(int(found[1]), {}).update(own)
    if not 2 <= len(by_number) - 1 <= _MOST_COPIES:
        raise InputError(
            f"{source}: Columns such as `_1_age` give {len(by_number) - 1:,} imputed copies of the mapped ones, where "
            f"2 to {_MOST_COPIES} are needed. For Stata's styles mlong and flong, say `copies: _mi_m`."
        )
    for number, own in sorted(by_number.items()):
        yield number, replace(rows, columns=rows.columns | own)


def _of_files(names: Column) -> Column:
    """Each file's number is the one in its name that the others lack. The original has none, as in Stata's flongsep."""
    found = [Counter(re.findall("[0-9]+", name)) for name in names.values.texts.to_pylist()[:-1]]
    shared = Counter({digits: min(one[digits] for one in found) for digits in found[0]})
    numbers = np.array([float("".join((one - shared).elements()) or _ORIGINAL) for one in found])
    return Column.of_numbers(numbers[names.codes], names.source)


def _record_numbers(mapping: Mapping, rows: Loaded) -> np.ndarray:
    """The same for the rows of one person's exam in every copy."""
    names, keys = mapping.names[mapping.exam_names[0]], [rows.ids]
    for read in names.read_by(Value.model_validate(mapping.exam)) if mapping.exam else ():
        keys += [rows.column(column) for table, column in names.behind(read) if table == names.first_table]
    return np.unique([key.codes for key in keys], axis=1, return_inverse=True)[1]


def _numbers_in(column: Column, has_id: np.ndarray) -> np.ndarray:
    """Each row's copy. A row without an ID, such as a blank line, goes to the first, to be dropped or refused there."""
    numbers = column.floats()[has_id]
    if wrong := (~((numbers >= 0) & (numbers % 1 == 0))).sum():
        raise InputError(
            f"{column.source}: {rows_have(wrong)} no number of a copy. Number them from 1, with 0 for the original."
        )
    if not 2 <= (count := len(set(numbers) - {_ORIGINAL})) <= _MOST_COPIES:
        raise InputError(
            f"{column.source}: It numbers {count:,} imputed copies, where 2 to {_MOST_COPIES} are needed. "
            "Under `copies`, name the column that says which copy a row is of."
        )
    return np.where(has_id, column.floats(), numbers.min()).astype(int)


def merged(by_number: dict[int, pd.DataFrame], variables: list[str], source: str) -> pd.DataFrame:
    """One row for each record, which lacks whatever was imputed and has the variables' copies beside it.

    Without the original, a value is known to be imputed only by differing between the copies.
    """
    table = by_number[min(by_number)].copy()
    copies = [_aligned(one, table, number, source) for number, one in by_number.items() if number != _ORIGINAL]
    for name in table.columns.drop(_KEYS):
        own, values = table[name].to_numpy(), np.array([copy[name].to_numpy() for copy in copies])
        differs = ((values != own) & ~(pd.isna(values) & pd.isna(own))).any(axis=0)
        if not differs.any():
            continue
        if name in variables:
            table[columns.copies_of(name)] = columns.packed(values[:, differs], np.flatnonzero(differs), len(table))
        elif name in columns.SURVEY_DESIGN or (_ORIGINAL in by_number and pd.notna(own[differs]).any()):
            what = name.removeprefix("_").replace(":", " of ")
            raise InputError(
                f"{source}: {rows_have(differs.sum())} a {what} that differs between the copies. Only variables may "
                "be imputed. Check that `id` names the same person in every copy."
            )
        table[name] = table[name].mask(differs)
    return table


def _aligned(copy: pd.DataFrame, first: pd.DataFrame, number: int, source: str) -> pd.DataFrame:
    wanted, found = (pd.MultiIndex.from_frame(table[_KEYS].astype(object)) for table in (first, copy))
    if unmatched := len(wanted.symmetric_difference(found)):
        raise InputError(
            f"{source}: Copy {number} and the first do not hold the same people; {rows_have(unmatched)} no match. "
            "Give every copy the same rows, and let `keep` read no imputed column."
        )
    return copy.iloc[found.get_indexer(wanted)]
