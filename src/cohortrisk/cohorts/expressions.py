"""Calculate a mapping's SQL on columns whose types are not declared.

A file's cells are text. Each mention of a column is given the type that the expression asks of it, so
that `code like '410%'` works on codes that happen to be numbers, and text among numbers is refused.
"""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk import sql
from cohortrisk.cohorts.column import Column
from cohortrisk.cohorts.spelling import TRUTH, key
from cohortrisk.errors import InputError

Lookup = Callable[[tuple[str, ...]], Column]
Node = dict[str, Any]

_TEXT_FUNCTIONS = frozenset(
    """
    ~~ !~~ ~~* !~~* || concat contains ends_with left length lower ltrim regexp_extract regexp_full_match
    regexp_matches right rtrim split_part starts_with strptime substr substring trim try_strptime upper
    """.split()  # noqa: SIM905
)
_connection = cache(sql.connect)


def _ask(function: str, text: str) -> str:
    return _connection().sql(f"select {function}({sql.literal(text)})").fetchall()[0][0]


@cache
def _serialized(expression: str) -> str:
    return _ask("json_serialize_sql", f"select {sql.enclose(expression)}")


def _tree(expression: str) -> Node:
    return json.loads(_serialized(expression))["statements"][0]["node"]["select_list"][0]


def _text(tree: Node) -> str:
    statement = json.loads(_serialized("null"))
    statement["statements"][0]["node"]["select_list"] = [tree]
    return _ask("json_deserialize_sql", json.dumps(statement)).removeprefix("SELECT ")


@cache
def conditions(expression: str) -> tuple[str, ...]:
    """The parts that `and` joins, so that each can be tried on only the rows that passed the others."""
    tree = _tree(expression)
    return tuple(map(_text, tree["children"])) if tree["type"] == "CONJUNCTION_AND" else (expression,)


def calculate(expression: str, lookup: Lookup, rows: int, source: str) -> Column:
    """The expression's value in each row."""
    columns = {parts: lookup(parts) for parts in sql.parse(expression).references}
    inputs: dict[str, Column] = {}

    def bind(node: Any, words: list[str] | None) -> Any:
        """The tree with typed inputs in place of names. `words` are the texts it is compared with."""
        if isinstance(node, list):
            return [bind(item, words) for item in node]
        if not isinstance(node, dict):
            return node
        if node.get("class") != "COLUMN_REF":
            words = _use_as_text(node, words) if "class" in node else words
            return {name: bind(child, words) for name, child in node.items()}
        column = _typed(columns[tuple(node["column_names"])], words)
        if not column.counts.any():
            return _tree("null")
        name = f"c{len(inputs)}"
        inputs[name] = column
        return _tree(f"{name} collate nocase" if column.values.is_text else name)

    query = f"select {_text(bind(_tree(expression), None))} from inputs"
    if len(columns) == 1 and inputs:  # One column's distinct values are enough.
        (column,) = columns.values()
        first_rows = np.full(column.null + 1, -1)
        first_rows[column.codes] = np.arange(rows)
        result = _run(query, {name: c.take(first_rows) for name, c in inputs.items()}, expression, source)
        return result.take(column.codes)
    result = _run(query, inputs, expression, source)
    return result if inputs else result.take(np.zeros(rows, int))


def holds(expression: str, lookup: Lookup, rows: int, source: str) -> np.ndarray:
    """Where a condition is true; not where it is false or missing."""
    column = calculate(expression, lookup, rows, source)
    if column.guess_type() != "yes_no":
        raise InputError(f"{source}: `{expression}` is not a condition. Compare it with something.")
    return column.has_code(["1", "true"])[column.codes]


def _use_as_text(node: Node, inherited: list[str] | None) -> list[str] | None:
    """None unless the node's operands are text; then the texts that they are compared with, if any."""
    if node.get("function_name") in _TEXT_FUNCTIONS:
        return []
    if node["type"] in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
        return []
    if node["type"] == "OPERATOR_COALESCE" or node["type"].startswith("COMPARE_"):
        operands = node.get("children") or [node.get(part) for part in ("left", "right", "lower", "upper")]
        constants = [operand["value"] for operand in operands if operand and operand["class"] == "CONSTANT"]
        words = [constant["value"] for constant in constants if constant["type"]["id"] == "VARCHAR"]
        return words or (inherited if node["type"] == "OPERATOR_COALESCE" else None)
    return None


def _typed(column: Column, words: list[str] | None) -> Column:
    column = column.without_blanks({key(word) for word in words or ()})
    if words == []:
        return column.replacing(column.values.texts)
    kind = column.guess_type()
    if kind == "date":
        return column.as_dates()
    if words is None and (kind == "number" or (column.values.spelling.labels and kind != "number")):
        return column.as_numbers()
    if kind == "yes_no" or column.values.spelling.labels:
        as_typed = {TRUTH[key(word)]: word for word in words or () if key(word) in TRUTH}
        spelled: list[Any] = [None] * (column.null + 1)
        for code, text in column.without_blanks(dashes=True).used_texts().items():
            text = text if text in (words or ()) else column.label(text)
            truth = TRUTH.get(key(text))
            spelled[code] = truth if words is None else as_typed.get(truth, text)  # type: ignore[arg-type]
        return column.replacing(pa.array(spelled, pa.float64() if words is None else pa.string()))
    return column.replacing(column.values.texts)


def _run(query: str, inputs: dict[str, Column], expression: str, source: str) -> Column:
    arrays = {name: column.values.array.take(column.codes) for name, column in inputs.items()}
    connection = _connection()
    connection.register("inputs", pa.table(arrays or {"_": [0]}))
    try:
        result = connection.sql(query).to_arrow_table().column(0)
    except duckdb.BinderException as error:
        reason = str(error).splitlines()[0].removeprefix("Binder Error: ")
        raise InputError(f"{source}: `{expression}` mixes text, numbers and dates. {reason}") from None
    except duckdb.Error:  # These messages quote the value.
        raise InputError(
            f"{source}: `{expression}` cannot be calculated for some rows. Look for text used as a number; "
            "or write try(...) around what may have no answer, such as ln(0)."
        ) from None
    finally:
        connection.unregister("inputs")
    if pa.types.is_nested(result.type) or pa.types.is_interval(result.type):
        raise InputError(f"{source}: `{expression}` must give a number, text, a date, or yes or no.")
    if not pa.types.is_string(result.type) and not pa.types.is_temporal(result.type):
        result = result.cast(pa.float64(), safe=False)
        result = pc.if_else(pc.is_nan(result), np.inf, result)  # No answer is refused, not taken as missing.
    return Column.of(result, source)
