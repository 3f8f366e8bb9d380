"""Keep SQL's `else`, `least` and `greatest` from making up a value for someone whose inputs are missing."""

from collections.abc import Collection

import numpy as np

from cohortrisk import sql
from cohortrisk.errors import InputError
from cohortrisk.files.column import Column, rows_have

_FEWEST_TO_ASK = 5
_CONDITIONS = ("BETWEEN", "COMPARISON", "CONJUNCTION")


def guarded(tree: sql.Node, yes_no: Collection[str]) -> sql.Node:
    """The expression, but missing wherever one of them would. `yes_no` names the inputs that are only 0 or 1."""
    node = sql.with_children(tree, lambda child: guarded(child, yes_no))
    if node["class"] == "CASE" and _is_fixed(tree["else_expr"]):
        untold = sql.any_of([sql.filled("x is null", x=check["when_expr"]) for check in node["case_checks"]])
        return node | {"case_checks": [*node["case_checks"], {"when_expr": untold, "then_expr": sql.filled("null")}]}
    if node.get("function_name") not in ("least", "greatest"):
        return node
    operands = node["children"]
    if all(one["class"] in _CONDITIONS or one.get("column_names", [""])[0] in yes_no for one in operands):
        joint = "a or b" if node["function_name"] == "greatest" else "a and b"
        return sql.filled("x::integer", x=sql.syntax_tree(joint) | {"children": operands}) if operands[1:] else node
    measured = [one for one in operands if not _is_number(one)]
    if not measured or len(measured) == len(operands):
        return node
    is_known = sql.any_of([sql.filled("x is not null", x=one) for one in measured])
    return sql.filled("case when known then x end", known=is_known, x=node)


def _is_number(node: sql.Node) -> bool:
    return node["class"] == "CONSTANT" and node["value"]["type"]["id"] not in ("NULL", "VARCHAR")


def _is_fixed(node: sql.Node) -> bool:
    """A constant, or a choice between constants. An `else` that reads other columns is a way to fall back on them."""
    if node["class"] == "CASE":
        return _is_fixed(node["else_expr"]) and all(_is_fixed(check["then_expr"]) for check in node["case_checks"])
    return not sql.is_null(node) and not any(one["class"] == "COLUMN_REF" for one in sql.nodes(node))


def check_are_unknown(column: Column, is_lost: np.ndarray, *, is_status: bool) -> None:
    """An empty cell may also mean no or never. Where it looks so, neither reading is safe."""
    lost = is_lost.sum()
    if lost >= _FEWEST_TO_ASK and (is_status or 2 * lost > len(column) or np.count_nonzero(column.counts) < 2):
        raise InputError(
            f"{column.source}: {rows_have(lost)} a missing input, for which `else`, `least` or `greatest` would make "
            "up a value. If missing means no, say `if_missing`, or use `coalesce`. If it means unknown, begin with "
            "`case when COLUMN is null then null`."
        )
