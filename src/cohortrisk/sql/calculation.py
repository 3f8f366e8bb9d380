"""Calculate expressions on a table of typed variables."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import duckdb

from cohortrisk.errors import InputError, suggest
from cohortrisk.sql.conventions import Kind, Translation
from cohortrisk.sql.syntax import enclose, parse, shared_connection, syntax_tree, text_of

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def calculate(rows: pd.DataFrame, expressions: Mapping[str, str], *, strict: bool = True) -> pd.DataFrame:
    """One column per expression: floats for numbers and truth values (NaN where missing), else text.

    SQL's `least`, `greatest` and `case ... else` turn a missing input into an ordinary value. With
    `strict`, a result is missing wherever an input is, unless the expression itself asks about
    missing values. A calculation with no answer, such as `ln(0)`, is missing.
    """
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    parsed = {name: parse(text) for name, text in expressions.items()}
    for name, expression in parsed.items():
        if unknown := [read for read in expression.names if read not in rows]:
            raise InputError(
                f"`{expressions[name]}` reads the unknown variable '{unknown[0]}'. {suggest(unknown[0], rows.columns)}"
            )
    read = {name for expression in parsed.values() for name in expression.names}
    _check_are_distinct(read)
    # Arrow turns NaN into null, which DuckDB would otherwise rank above every number.
    inputs = {name: pa.array(rows[name], from_pandas=True) for name in sorted(read)}
    inputs |= {name: days_if_untimed(given) for name, given in inputs.items() if pa.types.is_timestamp(given.type)}
    results = _select(list(expressions.values()), pa.table(inputs or {"_": pa.nulls(len(rows))}))

    calculated = {}
    for (name, expression), column in zip(parsed.items(), results, strict=True):
        check_is_one_value(column.type, f"`{expressions[name]}`")
        values: np.ndarray
        if pa.types.is_string(column.type) or pa.types.is_temporal(column.type):
            values = np.array(column.cast(pa.string()).to_numpy(), dtype=object)
        else:
            values = column.cast(pa.float64(), safe=False).to_numpy()
            values = np.where(np.isfinite(values), values, np.nan)
        if strict and not expression.handles_missing:
            for given in (inputs[input_name] for input_name in expression.names):
                if given.null_count:
                    values[np.asarray(given.is_null())] = None
        calculated[name] = values
    return pd.DataFrame(calculated, index=rows.index, copy=False)


def days_if_untimed(times: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Timestamps that are all at midnight are dates."""
    import pyarrow as pa

    days = times.cast(pa.date32(), safe=False)
    return days if not times.type.tz and days.cast(times.type, safe=False).equals(times) else times


def kind_of(column: pa.DataType) -> Kind:
    import pyarrow as pa

    if pa.types.is_timestamp(column):
        return Kind.TIMED
    if pa.types.is_string(column) or pa.types.is_dictionary(column):
        return Kind.TEXT
    return Kind.DATE if pa.types.is_date(column) else Kind.OTHER


@cache
def _translated(expression: str, kinds: tuple[tuple[str, Kind], ...]) -> str:
    tree = syntax_tree(expression)
    try:
        translated = Translation(dict(kinds)).of(tree).node
        return expression if translated == tree else text_of(translated)
    except RecursionError:  # DuckDB goes deeper than Python, as in a sum of hundreds of terms.
        return expression


def _check_are_distinct(names: set[str]) -> None:
    """DuckDB ignores letter case, and would read one column for both names."""
    seen: dict[str, str] = {}
    for name in sorted(names):
        if (other := seen.setdefault(name.lower(), name)) != name:
            raise InputError(f"Calculations cannot tell the variables '{other}' and '{name}' apart. Rename one.")


def check_is_one_value(kind: pa.DataType, subject: str) -> None:
    """Refuse a result that no column of ours can hold, such as a list or a length of time."""
    import pyarrow as pa

    if pa.types.is_nested(kind) or pa.types.is_interval(kind):
        raise InputError(f"{subject} must give a number, text, a date, or yes or no.")


def _select(expressions: list[str], table: pa.Table) -> list[pa.ChunkedArray]:
    if not expressions:
        return []
    connection = shared_connection()
    connection.register("input_rows", table)
    kinds = {field.name: kind_of(field.type) for field in table.schema}
    texts = [_translated(text, tuple((name, kinds[name]) for name in parse(text).names)) for text in expressions]

    def select(wrapper: str) -> list[pa.ChunkedArray]:
        selected = ", ".join(wrapper + enclose(text) for text in texts)
        return connection.sql(f"select {selected} from input_rows").to_arrow_table().columns

    try:
        try:
            return select("")
        except duckdb.OutOfRangeException:
            # `try` hides mistakes such as sex = 1, and DuckDB 1.5.1 corrupts it inside `case`. So it
            # is used only when needed, and only outermost.
            return select("try")
    except duckdb.Error as error:
        if len(expressions) > 1:
            return [column for text in expressions for column in _select([text], table)]
        if (with_texts := _dates_as_text(table)).schema != table.schema:  # As in `left(visit_date, 4)`.
            return _select(expressions, with_texts)
        reason = str(error).splitlines()[0]
        if isinstance(error, duckdb.ConversionException):
            reason = "it mixes text and numbers. Compare a category with quoted text, and yes or no with 1 or 0."
        raise InputError(f"`{expressions[0]}` cannot be calculated: {reason}") from None
    finally:
        connection.unregister("input_rows")


def _dates_as_text(table: pa.Table) -> pa.Table:
    import pyarrow as pa

    return table.cast(pa.schema(f.with_type(pa.string()) if kind_of(f.type).is_moment else f for f in table.schema))
