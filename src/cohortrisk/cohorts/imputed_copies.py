"""Files that hold several imputed copies of each row, as `mice::complete(action = "long")` writes them."""

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have

_ORIGINAL = 0
_KEYS = [columns.ID, columns.EXAM]


def numbers_in(column: Column, has_id: np.ndarray) -> np.ndarray:
    """Each row's copy. A row without an ID, such as a blank line, goes to the first, to be dropped or refused there."""
    numbers = column.floats()[has_id]
    if wrong := (~((numbers >= 0) & (numbers % 1 == 0))).sum():
        raise InputError(
            f"{column.source}: {rows_have(wrong)} no number of a copy. Number them from 1, with 0 for the original."
        )
    if not 2 <= (count := len(set(numbers) - {_ORIGINAL})) <= 200:
        raise InputError(
            f"{column.source}: It numbers {count:,} imputed copies, where 2 to 200 are needed. "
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
            "Give every copy every row, and let `keep` read no imputed column."
        )
    return copy.iloc[found.get_indexer(wanted)]
