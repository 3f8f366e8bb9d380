"""IDs for a table that has none: each row is another person."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from cohortrisk.cohorts.table_settings import ROW_NUMBER, Table
from cohortrisk.cohorts.usual_names import roles_of
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column
from cohortrisk.files.sheet import Sheet


def may_be_forgotten_id(table: Table, title: str) -> bool:
    return not table.id and bool({"id", "maybe_id"} & {*roles_of(title)})


def row_numbers(sheets: dict[Path, Sheet], table: Table, source: str) -> Column:
    """Counted from 1 through all the files. A row with nothing in the columns that are read has none."""
    has_values = [np.zeros(0, bool)]
    for path, sheet in sheets.items():
        columns = {title: sheet.column(title, path) for title in sheet.columns}
        if not columns:
            raise InputError(f"{path.name} has none of the columns that the mapping names. Check their spelling.")
        has_values.append(np.any([~column.is_missing for column in columns.values()], axis=0))
        for title, column in columns.items():
            # One person's exams, taken for several people, would narrow intervals and cross folds.
            if may_be_forgotten_id(table, title) and column.without_blanks().counts.max() > 1:
                raise InputError(
                    f"{column.source}: it looks like an ID and its values repeat, but the mapping has no `id`. "
                    f"Name it as `id`, with `exam`; or, if each row is another person, say `id: {ROW_NUMBER}`."
                )
    is_person = np.concatenate(has_values)
    return Column.of(pa.array(np.arange(1, len(is_person) + 1), mask=~is_person), source)
