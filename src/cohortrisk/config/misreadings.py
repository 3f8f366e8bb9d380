"""Spellings to which DuckDB gives another meaning than R, SAS, Stata or Python would lead one to expect.

They are refused where people write them. They can still be calculated, since a saved model may be fitted on one.
"""

import re
from collections.abc import Iterator

from cohortrisk import sql
from cohortrisk.sql import Node

_QUOTED = r"""'[^']*'|"[^"]*\""""
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_PARTS_OF_FIXED_LENGTH = r"(week|day|hour|minute|second)s?|[wd]"
_CONDITIONS = ("BETWEEN", "COMPARISON", "CONJUNCTION")
_BITWISE = {"&": "and", "|": "or"}


def misreadings(expression: str) -> list[str]:
    """For each such spelling in a checked expression, a sentence with what to write instead."""
    found = list(_in_comments(expression))
    for node in sql.nodes(sql.syntax_tree(expression)):
        if node["class"] == "FUNCTION":
            found += _in_function(node, expression)
        elif node["class"] == "CAST":
            found += _in_cast(node)
        elif node["type"] in ("COMPARE_EQUAL", "COMPARE_NOTEQUAL") and any(
            node[side].get("value", {}).get("is_null") for side in ("left", "right")
        ):
            found.append("a comparison with null is never true. Write `x is null` or `x is not null`.")
    return [f"In `{expression}`, {sentence}" for sentence in dict.fromkeys(found)]


def _in_comments(expression: str) -> Iterator[str]:
    for match in re.finditer(f"{_QUOTED}|{_COMMENT}", expression, re.DOTALL):
        follows_a_space = expression[: match.start()][-1:].isspace()
        if re.match(r"--[\d.(]" if follows_a_space else r"--\S", match[0]):
            yield "`--` starts a comment. Write `a - (-b)` to subtract, or put a space after `--` for a comment."


def _in_function(node: Node, expression: str) -> Iterator[str]:
    name, operands = node["function_name"], node["children"]
    match name, operands:
        case "log", [_, _]:
            yield "`log(a, b)` takes the base first, where R and Python take it last. Write `ln(x) / ln(base)`."
        case "log", _:
            yield "`log` has base 10. Write `ln(x)` for the natural logarithm, or `log10(x)` for base 10."
        case "^" | "**", [base, _]:
            yield from _in_power(name, sql.text_between(expression, base, node))
        case "date_diff" | "datediff", [part, *_] if not re.fullmatch(_PARTS_OF_FIXED_LENGTH, _constant(part).lower()):
            unit = _constant(part) or "year"
            yield (
                f"`{name}` counts changes of the calendar, so 31 December to 1 January is a whole month and year. "
                f"Write `date_sub('{unit}', earlier, later)` for completed ones, as in an age, or "
                "`date_diff('day', earlier, later) / 365.25` for years with their fraction."
            )
        case "//", _:
            yield "`//` does not round down, so 7.5 // 2 is 3.75. Write `floor(a / b)`."
        case "round", [_, digits] if digits.get("value", {}).get("type", {}).get("id") in ("DECIMAL", "DOUBLE"):
            yield "`round` takes a number of decimals and not a unit. Write `round(x, 1)`, or `round(x / unit) * unit`."
        case "||", _ if any(operand["class"] in _CONDITIONS for operand in operands):
            yield "`||` joins texts. Write `or`."
        case "&" | "|", _ if not any(operand["class"] == "CAST" for operand in operands):
            yield f"`{name}` works on the bits of whole numbers. Write `{_BITWISE[name]}`."


def _in_power(operator: str, base: str) -> Iterator[str]:
    """`base` runs from the base's own sign or operator up to this one. The tree keeps no brackets, but it does."""
    code = re.sub(f"{_QUOTED}|{_COMMENT}", "", base, flags=re.DOTALL)
    if code.count(")") > code.count("("):
        return
    if re.match(r"[+\s]*-", code):
        yield f"the minus sign applies before the power. Write `-(x{operator}2)`, or `(-x){operator}2` if so meant."
    elif code.startswith(("^", "**")):
        yield f"powers are worked out from the left. Write `a{operator}(b{operator}c)` or `(a{operator}b){operator}c`."


def _in_cast(node: Node) -> Iterator[str]:
    kind, details = node["cast_type"]["id"], node["cast_type"]["type_info"] or {}
    if re.fullmatch(r"INTEGER|\w+INT", kind) and _may_be_fraction(node["child"]):
        yield "a cast to a whole number rounds to the nearest. Put `trunc(x)` or `round(x)` inside it."
    elif kind == "DECIMAL" and (details.get("width"), details.get("scale")) == (18, 3):
        yield "a cast to `numeric` or `decimal` keeps only three decimals. Cast to `double`."


def _may_be_fraction(node: Node) -> bool:
    """A column alone is let through: years and codes have to be cast, as in `make_date(born::int, 7, 1)`."""
    if node.get("function_name") in ("+", "-", "*"):
        return any(map(_may_be_fraction, node["children"]))
    is_decimal = node.get("value", {}).get("type", {}).get("id") in ("DECIMAL", "DOUBLE")
    return is_decimal or node.get("function_name") in ("/", "exp", "ln", "log10", "log2", "sqrt")


def _constant(node: Node) -> str:
    return str(node.get("value", {}).get("value", ""))
