"""Users' expressions: DuckDB's SQL, limited to calculations on one row, with no way out to files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from cohortrisk.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Node = dict[str, Any]

MAX_EXPRESSION_LENGTH = 10_000
_SELECT = "select "

# An allow-list keeps out aggregates, whose value would depend on who else is in the table, and
# functions that are random, read the clock or build huge values.
FUNCTIONS = frozenset(
    """
    abs cbrt ceil ceiling exp floor greatest least ln log log10 log2 pi pow power round sign sqrt trunc
    ifnull nullif list_value list_avg list_sum list_min list_max list_count list_contains
    concat contains ends_with left length lower ltrim regexp_full_match regexp_matches regexp_extract
    right rtrim split_part starts_with substr substring trim upper
    date_diff datediff date_sub datesub date_part day month year make_date strptime try_strptime
    to_days to_months to_years
    """.split()  # noqa: SIM905
)
_ROW_WISE_NODES = frozenset(
    ["BETWEEN", "CASE", "CAST", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT", "FUNCTION", "OPERATOR"]
)
_TESTS_FOR_MISSING = frozenset(["OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL", "OPERATOR_COALESCE"])
_TESTS_FOR_MISSING |= {"COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"}


@dataclass(frozen=True)
class Parsed:
    """What a checked expression reads. A reference is `(column,)` or `(table, column)`, as typed."""

    references: tuple[tuple[str, ...], ...]
    handles_missing: bool

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(".".join(reference) for reference in self.references)


def connect(database: Path | None = None) -> duckdb.DuckDBPyConnection:
    """A connection that sees only the tables registered with it, and those of `database`, which it cannot change."""
    connection = duckdb.connect(
        database or ":memory:",
        read_only=bool(database),
        config={
            **({"memory_limit": "1GB"} if database else {}),  # Or it would keep every block that it has read.
            "threads": 1,
            "temp_directory": "",  # Rows about people are never spilled to the current folder.
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        },
    )
    return connection.execute(
        "set enable_progress_bar = false; set enable_external_access = false; set lock_configuration = true"
    )


@cache
def shared_connection() -> duckdb.DuckDBPyConnection:
    return connect()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def enclose(expression: str) -> str:
    """A checked expression as a part of a query. The line break ends any trailing comment."""
    return f"({expression}\n)"


@cache
def parse(expression: str) -> Parsed:
    """Check that the text is a single calculation on one row, and find the columns that it reads."""
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise InputError(f"An expression may have at most {MAX_EXPRESSION_LENGTH:,} characters.")
    # Only text that parses both bare and enclosed is free of stray brackets, aliases and clauses.
    _syntax_tree(expression, expression)
    parts = list(nodes(syntax_tree(expression)))
    for node in parts:
        if node["type"] == "OPERATOR_TRY":
            raise InputError(f"`{expression}` cannot use `try`. Guard the calculation with `case when` instead.")
        if node["class"] not in _ROW_WISE_NODES:
            raise InputError(f"`{expression}` may only calculate from the columns of one row.")
        function = node.get("function_name")
        if function and not node["is_operator"] and function not in FUNCTIONS:
            raise InputError(f"`{expression}` uses the unknown function '{function}'. {suggest(function, FUNCTIONS)}")
    references = (tuple(node["column_names"]) for node in parts if node["class"] == "COLUMN_REF")
    handles_missing = any(node["type"] in _TESTS_FOR_MISSING for node in parts)
    return Parsed(tuple(dict.fromkeys(references)), handles_missing)


@cache
def syntax_tree(expression: str) -> Node:
    """DuckDB's own tree of a checked expression. Callers share it, so none may change it."""
    return _syntax_tree(enclose(expression), expression)


def text_of(tree: Node) -> str:
    """The expression that has this tree."""
    query = json.loads(_call("json_serialize_sql", _SELECT + "null"))
    query["statements"][0]["node"]["select_list"] = [tree]
    return _call("json_deserialize_sql", json.dumps(query)).removeprefix("SELECT ")


def _call(function: str, text: str) -> str:
    # A literal, because binding a parameter makes DuckDB import pandas.
    return shared_connection().sql(f"select {function}({literal(text)})").fetchall()[0][0]


def text_between(expression: str, first: Node, second: Node) -> str:
    """What was typed from one node of the expression's tree up to another. An operator's node is at its sign."""
    query = (_SELECT + enclose(expression)).encode()  # DuckDB counts bytes.
    return query[first["query_location"] : second["query_location"]].decode(errors="ignore")


def _syntax_tree(text: str, as_typed: str) -> Node:
    try:
        parsed = json.loads(_call("json_serialize_sql", _SELECT + text))
    except (duckdb.Error, RecursionError):
        raise InputError(f"`{as_typed[:80]}` cannot be read as a SQL expression.") from None
    if parsed["error"]:
        raise InputError(f"`{as_typed}` is not a SQL expression: {parsed['error_message']}.")
    selected = [statement["node"].get("select_list", []) for statement in parsed["statements"]]
    if [len(items) for items in selected] != [1]:
        raise InputError(f"`{as_typed}` must be a single expression.")
    return selected[0][0]


def nodes(tree: Any) -> Iterator[Node]:
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            if "class" in item:
                yield item
            pending.extend(reversed(item.values()))
        elif isinstance(item, list):
            pending.extend(reversed(item))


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
                f"`{expressions[name]}` reads the unknown variable '{unknown[0]}'. {suggest(unknown[0], rows)}"
            )
    read = {name for expression in parsed.values() for name in expression.names}
    _check_are_distinct(read)
    # Arrow turns NaN into null, which DuckDB would otherwise rank above every number.
    inputs = {name: pa.array(rows[name], from_pandas=True) for name in sorted(read)}
    inputs |= {name: given.cast(pa.date32()) for name, given in inputs.items() if pa.types.is_timestamp(given.type)}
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

    def select(wrapper: str) -> list[pa.ChunkedArray]:
        selected = ", ".join(wrapper + enclose(text) for text in expressions)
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

    return table.cast(pa.schema(f.with_type(pa.string()) if pa.types.is_date(f.type) else f for f in table.schema))
