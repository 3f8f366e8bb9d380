"""Rows that carry several imputed values for what they lack.

A variable's values stand in a column of arrays beside it, which is empty where the variable was measured. So any
fold, group or resample of the rows takes its copies with it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cohortrisk.columns import COPIES, WEIGHT
from cohortrisk.files.tables import categorical

MEASURED = "_measured:"
"""Before an incomplete variable's name: in training rows, the column that keeps it as it was before imputation."""
_ROWS_AT_ONCE = 250_000


def without_copies(rows: pd.DataFrame, but: Sequence[str] = ()) -> pd.DataFrame:
    """`but` names the variables that keep theirs."""
    dropped = [name for name in _columns(rows) if name.removeprefix(COPIES) not in but]
    return rows.drop(columns=dropped) if dropped else rows


def has_copies(rows: pd.DataFrame) -> np.ndarray:
    return rows[_columns(rows)].notna().any(axis=1).to_numpy()


def count_copies(rows: pd.DataFrame) -> int:
    """One, where nothing is imputed."""
    return max((len(values) for name in _columns(rows) for values in rows[name].dropna()[:1].to_numpy()), default=1)


def each_copy(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return in_batches(rows, 1)


def in_batches(rows: pd.DataFrame, copies_at_once: int | None = None) -> Iterator[pd.DataFrame]:
    """The rows completed by each copy in turn, with several copies one below the other."""
    count, plain = count_copies(rows), without_copies(rows)
    at_once = copies_at_once or max(_ROWS_AT_ONCE // max(len(rows), 1), 1)
    places = {name: np.flatnonzero(rows[name].notna()) for name in _columns(rows)}
    drawn = {name: np.array(rows[name].to_numpy()[at].tolist()).T for name, at in places.items() if len(at)}
    for first in range(0, count, at_once):
        size = min(at_once, count - first)
        batch = plain.copy(deep=False) if size == 1 else pd.concat([plain] * size, ignore_index=True)
        for name, values in drawn.items():
            at = (places[name] + len(rows) * np.arange(size)[:, None]).ravel()
            variable = name.removeprefix(COPIES)
            batch[variable] = _with_values(batch[variable], at, values[first : first + size].ravel())
        yield batch


def with_first_copy(rows: pd.DataFrame) -> pd.DataFrame:
    """Completed, for whatever reads one table, and still carrying all the copies."""
    return next(each_copy(rows)).assign(**{name: rows[name] for name in _columns(rows)})


def stack_of_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """The complete rows once, and every copy of the others with its share of their weight."""
    is_drawn, count = has_copies(rows), count_copies(rows)
    drawn = rows[is_drawn].assign(**{WEIGHT: rows[WEIGHT][is_drawn] / count})
    return pd.concat([without_copies(rows)[~is_drawn], *in_batches(drawn)], ignore_index=True)


def places_in_stack(rows: pd.DataFrame) -> Iterator[np.ndarray]:
    """For each copy in turn, where each row stands in `stack_of_copies`."""
    is_drawn = has_copies(rows)
    first = np.argsort(np.argsort(is_drawn, kind="stable"))
    return (first + is_drawn * number * is_drawn.sum() for number in range(count_copies(rows)))


def only_first_copy(rows: pd.DataFrame) -> pd.DataFrame:
    kept = {name: rows[name].map(lambda values: values[:1], na_action="ignore") for name in _columns(rows)}
    return rows.assign(**kept) if kept else rows


def _columns(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows.columns if name.startswith(COPIES)]


def _with_values(column: pd.Series, at: np.ndarray, values: np.ndarray) -> np.ndarray | pd.Categorical:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        filled = column.to_numpy(copy=True)
        filled[at] = values
        return filled
    levels = column.cat.categories.union(pd.Index(pd.unique(values)).dropna(), sort=False)
    codes = column.cat.codes.to_numpy(np.int32, copy=True)
    codes[at] = levels.get_indexer(pd.Index(values))
    return categorical(codes, levels)
