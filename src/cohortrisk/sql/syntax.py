"""Parse an expression, and check that it only calculates on one row."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from cohortrisk.errors import InputError, suggest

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
    date_diff datediff date_sub datesub date_part minute hour day month year make_date strptime try_strptime
    to_minutes to_hours to_days to_weeks to_months to_years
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
    if database:  # Or a timestamp's day would depend on the machine.
        connection.execute("set TimeZone = 'UTC'")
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


def with_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy in which each expression directly below the node is changed."""
    copy = dict(node)
    for holder, key in _places_of_children(copy):
        holder[key] = change(holder[key])
    return copy


def _places_of_children(holder: Any) -> Iterator[tuple[Any, Any]]:
    """Lists and branches on the way are replaced by copies. Yielding keeps the stack short for long sums."""
    for key, item in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
        if isinstance(item, dict) and "class" in item:
            yield holder, key
        elif isinstance(item, dict | list):
            holder[key] = item.copy()
            yield from _places_of_children(holder[key])


def filled(template: str, **parts: Node) -> Node:
    """The tree of an expression of our own, with these trees in place of its names."""

    def fill(node: Node) -> Node:
        return parts[node["column_names"][0]] if node["class"] == "COLUMN_REF" else with_children(node, fill)

    return fill(syntax_tree(template))


def any_of(conditions: list[Node]) -> Node:
    return conditions[0] if len(conditions) == 1 else syntax_tree("a or b") | {"children": conditions}


def is_null(node: Node) -> bool:
    return node["class"] == "CONSTANT" and node["value"]["is_null"]
