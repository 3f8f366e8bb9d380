"""Users' expressions: DuckDB's SQL, limited to calculations on one row, with no way out to files."""

from cohortrisk.sql.calculation import calculate, check_is_one_value, days_if_untimed, kind_of
from cohortrisk.sql.conventions import Kind, Translation
from cohortrisk.sql.syntax import (
    FUNCTIONS,
    MAX_EXPRESSION_LENGTH,
    Node,
    any_of,
    connect,
    enclose,
    filled,
    identifier,
    is_null,
    literal,
    nodes,
    parse,
    shared_connection,
    syntax_tree,
    text_between,
    text_of,
    with_children,
)

__all__ = [
    "FUNCTIONS", "MAX_EXPRESSION_LENGTH", "Kind", "Node", "Translation", "any_of", "calculate", "check_is_one_value",
    "connect", "days_if_untimed", "enclose", "filled", "identifier", "is_null", "kind_of", "literal", "nodes", "parse",
    "shared_connection", "syntax_tree", "text_between", "text_of", "with_children",
]  # fmt: skip
