"""Calculate a mapping's SQL on columns whose types are not declared.

A file's cells are text. Each mention of a column is given the type that the expression asks of it, so
that `code like '410%'` works on codes that happen to be numbers, and text among numbers is refused.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk import sql
from cohortrisk.cohorts import unknowns
from cohortrisk.config.vocabulary import TRUTH
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column
from cohortrisk.files.spelling import DAY_ZERO, Spelling, key

Lookup = Callable[[tuple[str, ...]], Column]
CheckQuantity = Callable[[tuple[str, ...], Column], None]

_TEXT_FUNCTIONS = frozenset(
    """
    ~~ !~~ ~~* !~~* || concat contains ends_with left length lower ltrim regexp_extract regexp_full_match
    regexp_matches right rtrim split_part starts_with strptime substr substring trim try_strptime upper
    """.split()  # noqa: SIM905
)
_TESTS_OF_CODES = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN")


class Calculated(NamedTuple):
    """For each row."""

    column: Column
    is_same_day: np.ndarray
    """A time was set against a plain date of the same day."""
    is_lost: np.ndarray
    """It is missing, where plain SQL would have made up a value."""


@cache
def conditions(expression: str) -> tuple[str, ...]:
    """The parts that `and` joins, so that each can be tried on only the rows that passed the others."""
    tree = sql.syntax_tree(expression)
    return tuple(map(sql.text_of, tree["children"])) if tree["type"] == "CONJUNCTION_AND" else (expression,)


def calculate(
    expression: str,
    lookup: Lookup,
    rows: int,
    source: str,
    check_quantity: CheckQuantity | None = None,
    *,
    keeps_missing: bool = False,
) -> Calculated:
    """`check_quantity` sees numbers that are used as more than codes."""
    columns = {parts: lookup(parts) for parts in sql.parse(expression).references}
    inputs: dict[str, Column] = {}

    def bind(node: Any, words: list[str] | None, parent: str) -> Any:
        """The tree with typed inputs in place of names. `words` are the texts it is compared with."""
        if isinstance(node, list):
            return [bind(item, words, parent) for item in node]
        if not isinstance(node, dict):
            return node
        if node.get("class") != "COLUMN_REF":
            if "class" in node:
                words, parent = _use_as_text(node, words), node["type"]
            return {name: bind(child, words, parent) for name, child in node.items()}
        parts = tuple(node["column_names"])
        column = _typed(columns[parts], words)
        if not column.counts.any():
            return sql.syntax_tree("null")
        if check_quantity and parent not in _TESTS_OF_CODES and not (column.values.is_text or column.is_dates):
            check_quantity(parts, column)
        name = f"c{len(inputs)}"
        inputs[name] = column
        return sql.syntax_tree(f"{name} collate nocase" if column.values.is_text else name)

    try:
        tree = bind(sql.syntax_tree(expression), None, "")
        translation = sql.Translation({name: _kind_of(column) for name, column in inputs.items()})
        plain, kind = translation.of(tree)
        wanted = {"value": plain, "same_day": sql.any_of(translation.same_day[:]) if translation.same_day else None}
        if keeps_missing and (guarded := unknowns.guarded(tree, _yes_no_among(inputs))) != tree:
            wanted |= {"value": translation.of(guarded).node, "had_value": sql.filled("x is not null", x=plain)}
        queries = {name: f"select {sql.text_of(node)} from inputs" for name, node in wanted.items() if node}
    except RecursionError:
        raise InputError(f"{source}: the calculation is nested too deeply. Split it into helpers.") from None
    spread = None if inputs else np.zeros(rows, np.int32)
    if len(columns) == 1 and inputs:  # One column's distinct values are enough.
        (column,) = columns.values()
        examples, spread = np.full(column.null + 1, -1, np.int32), column.codes
        examples[spread] = np.arange(rows, dtype=np.int32)
        inputs = {name: typed.take(examples) for name, typed in inputs.items()}
    # A count of days from SAS's or Excel's day zero stays one.
    day_zero = {column.values.spelling.date_format for column in columns.values()} & {*DAY_ZERO}
    how = Spelling(date_format=day_zero.pop() if len(day_zero) == 1 else None)
    results = {name: _run(query, inputs, expression, source) for name, query in queries.items()}
    column = Column.of(results.pop("value"), source, how).partly_timed(kind is sql.Kind.PARTLY_TIMED).take(spread)
    masks = {name: (one.to_numpy() == 1)[slice(None) if spread is None else spread] for name, one in results.items()}
    nowhere = np.zeros(rows, bool)
    return Calculated(column, masks.get("same_day", nowhere), masks.get("had_value", nowhere) & column.is_missing)


def holds(expression: str, lookup: Lookup, rows: int, source: str) -> tuple[np.ndarray, np.ndarray]:
    """Where a condition is true, and not false or missing; and where it set a time against a date of the same day."""
    column, is_same_day, _ = calculate(expression, lookup, rows, source)
    if column.guess_type() != "yes_no":
        raise InputError(f"{source}: `{expression}` is not a condition. Compare it with something.")
    return column.has_code(["1", "true"])[column.codes], is_same_day


def _kind_of(column: Column) -> sql.Kind:
    kind = sql.kind_of(column.values.array.type)
    return sql.Kind.PARTLY_TIMED if kind is sql.Kind.TIMED and column.values.is_partly_timed else kind


def _yes_no_among(inputs: dict[str, Column]) -> list[str]:
    numeric = {name: column for name, column in inputs.items() if _kind_of(column) is sql.Kind.OTHER}
    return [name for name, one in numeric.items() if np.isin(one.values.numbers[0][one.counts > 0], [0, 1]).all()]


def _use_as_text(node: sql.Node, inherited: list[str] | None) -> list[str] | None:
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
    if not column.is_dates:
        column = column.without_blanks({key(word) for word in words or ()})
    if words == []:
        return column.replacing(column.values.texts)
    kind, has_labels = column.guess_type(), bool(column.values.spelling.labels)
    if kind == "date":
        return column.as_dates()
    if words is None and (kind == "number" or has_labels):
        return column.as_numbers()
    if words is None and kind == "yes_no":
        return column.as_yes_no()
    if words and kind == "number" and not has_labels and not any("." in word for word in words):
        return column.replacing(column.unpadded_texts())
    # So that `smoker = 'Y'` also finds yes and TRUE, and a label finds its code.
    as_typed = {TRUTH[key(word)]: word for word in words or () if key(word) in TRUTH}
    if not has_labels and not (as_typed and kind != "number"):
        return column.replacing(column.values.texts)
    spelled: list[str | None] = [None] * (column.null + 1)
    for code, text in column.used_texts().items():
        text = text if text in (words or ()) else column.label(text)
        spelled[code] = as_typed.get(TRUTH.get(key(text), np.nan), text)
    return column.replacing(pa.array(spelled, pa.string()))


def _run(query: str, inputs: dict[str, Column], expression: str, source: str) -> pa.ChunkedArray:
    arrays = {name: column.values.array.take(column.codes) for name, column in inputs.items()}
    connection = sql.shared_connection()
    connection.register("inputs", pa.table(arrays or {"_": [0]}))
    no_answer = InputError(
        f"{source}: `{expression}` cannot be calculated for some rows. Look for text used as a number; "
        "or guard what may have no answer, as in `case when x > 0 then ln(x) end`."
    )
    try:
        result = connection.sql(query).to_arrow_table().column(0)
    except duckdb.BinderException as error:
        reason = str(error).splitlines()[0].removeprefix("Binder Error: ")
        raise InputError(f"{source}: `{expression}` mixes text, numbers and dates. {reason}") from None
    except duckdb.Error:  # These messages quote the value.
        raise no_answer from None
    finally:
        connection.unregister("inputs")
    sql.check_is_one_value(result.type, f"{source}: `{expression}`")
    if not pa.types.is_string(result.type) and not pa.types.is_temporal(result.type):
        result = result.cast(pa.float64(), safe=False)
        if not pc.all(pc.is_finite(result), min_count=0).as_py():
            raise no_answer
    return result
