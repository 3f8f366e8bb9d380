"""Make one value of a person's many rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk.errors import InputError
from cohortrisk.files.column import Column


def summarize(
    column: Column, dates: np.ndarray | None, records: np.ndarray, size: int, take: str, levels: list[str]
) -> Column:
    """One value for each of `size` records, whatever the order of the rows. `levels` order a category."""
    rows = np.flatnonzero(~column.is_missing)
    if dates is not None:
        best = np.full(size, np.nan)
        (np.fmin if take == "first" else np.fmax).at(best, records[rows], dates[rows])
        rows = rows[dates[rows] == best[records[rows]]]
    is_number = not (column.values.is_text or column.is_dates)
    if take == "mean" and not is_number:
        raise InputError(f"{column.source}: `take: mean` needs numbers.")

    if take == "mean" or (dates is not None and is_number and column.guess_type() != "yes_no"):
        numbers, owners = column.take(rows).floats(), records[rows]
        counts = np.bincount(owners, minlength=size)
        # Sums of three or more floats depend on their order.
        crowded = np.flatnonzero(counts[owners] > 2)
        in_order = crowded[np.argsort(numbers[crowded])]
        numbers[crowded], owners[crowded] = numbers[in_order], owners[in_order]
        with np.errstate(invalid="ignore"):
            return Column.of_numbers(np.bincount(owners, numbers, size) / counts, column.source)

    ranked = column.values.array
    if levels and take in ("min", "max"):
        ranked = pc.index_in(ranked, pa.array(levels))
    order = pc.sort_indices(ranked, sort_keys=[("", "descending" if take == "min" else "ascending")])
    codes_by_rank = np.append(order.to_numpy(), column.null).astype(np.int32)
    highest = np.full(size, -1)
    np.maximum.at(highest, records[rows], np.argsort(codes_by_rank[:-1])[column.codes[rows]])
    return Column(codes_by_rank[highest], column.values, column.source)
