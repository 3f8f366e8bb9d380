"""The few operations that a page, a workbook and a query each know, and SQL expressions reduced to them.

A value is a number, text or missing, and a truth value is 1 or 0. An operation with no answer, such as ln(0), is
missing. So is any with a missing operand, but for `case`, `coalesce`, `is_null`, `and` and `or`, which are SQL's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cohortrisk import sql
from cohortrisk.errors import InputError


@dataclass(frozen=True)
class Slot:
    """The value of an input or of an earlier step."""

    key: str
    is_text: bool = False
    may_be_missing: bool = True


@dataclass(frozen=True)
class Operation:
    name: str
    """For `case`, the operands are each condition and its result in turn, and last the result where none holds."""
    operands: tuple[Operand, ...]


Operand = Slot | Operation | float | str | None

COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}
CONDITIONS = frozenset([*COMPARISONS.values(), "and", "or", "not", "is_null"])
_OF_NUMBERS = {name: name for name in ("+", "-", "*", "/", "^", "abs", "exp", "floor", "ln", "sqrt")}
_OF_NUMBERS |= dict.fromkeys(["**", "pow", "power"], "^")
_MAY_HAVE_NO_ANSWER = ("/", "^", "ln", "sqrt")
_TAKE_TEXT = ("=", "<>", "case", "coalesce", "concat", "is_null")
_REWRITTEN = {
    ("+", 1): "a",
    ("-", 1): "0 - a",
    ("cbrt", 1): "sign(a) * abs(a)^(1 / 3)",
    ("ceil", 1): "-floor(-a)",
    ("ceiling", 1): "-floor(-a)",
    ("log", 1): "ln(a) / ln(10)",
    ("log", 2): "ln(b) / ln(a)",
    ("log10", 1): "ln(a) / ln(10)",
    ("log2", 1): "ln(a) / ln(2)",
    ("nullif", 2): "case when a = b then null else a end",
    ("pi", 0): "3.141592653589793",
    ("round", 1): "sign(a) * floor(abs(a) + 0.5)",
    ("round", 2): "round(a * 10^b) / 10^b",
    ("sign", 1): "(a > 0) - (a < 0)",
    ("trunc", 1): "sign(a) * floor(abs(a))",
}
_NEAREST_EVEN = "floor(a + 0.5) - (a / 2 - floor(a / 2) = 0.25)"
_MOST_OPERATIONS = 20_000
"""Rewriting repeats operands, so nested calls could grow without bound."""


class CannotBeWritten(InputError):
    """The model has no calculator of this kind."""


def operation(name: str, *operands: Operand) -> Operation:
    """Numbers become Python's own floats, which every writer knows how to spell."""
    return Operation(name, tuple(float(one) if isinstance(one, int | float) else one for one in operands))


def any_of(*conditions: Operand) -> Operand:
    return Operation("or", conditions) if len(conditions) > 1 else next(iter(conditions), 0.0)


def all_of(*conditions: Operand) -> Operand:
    conditions = tuple(one for one in conditions if one != 1.0)
    return Operation("and", conditions) if len(conditions) > 1 else next(iter(conditions), 1.0)


def is_text(value: Operand) -> bool:
    if isinstance(value, Operation):
        return value.name == "concat" or any(map(is_text, results_of(value)))
    return value.is_text if isinstance(value, Slot) else isinstance(value, str)


def results_of(choice: Operation) -> tuple[Operand, ...]:
    """The operands that it chooses between, if it does."""
    if choice.name == "case":
        return (*choice.operands[1::2], choice.operands[-1])
    return choice.operands if choice.name == "coalesce" else ()


def parts_of(value: Operand) -> Iterator[Operand]:
    yield value
    for operand in value.operands if isinstance(value, Operation) else ():
        yield from parts_of(operand)


def template(text: str, **values: Operand) -> Operand:
    """An expression of our own, with these values in place of its names."""
    return _Reduction(text, values).of(sql.syntax_tree(text))


def reduced(text: str, values: Mapping[str, Operand]) -> Operand:
    """A model's expression, missing wherever `sql.calculate` has it missing."""
    parsed, tree = sql.parse(text), sql.syntax_tree(text)
    makes_missing = any(sql.is_null(node) or node.get("function_name") == "nullif" for node in sql.nodes(tree))
    reduction = _Reduction(text, values, extremes_skip_missing=parsed.handles_missing or makes_missing)
    try:
        value = reduction.of(tree)
    except RecursionError:
        raise reduction.refusal("it is nested too deeply") from None
    faults = reduction.hidden_faults
    hides_missing = any(
        isinstance(p, Operation) and p.name in ("case", "coalesce", "and", "or") for p in parts_of(value)
    )
    if hides_missing and not parsed.handles_missing:
        read = (values[name] for name in parsed.names)
        faults += [operation("is_null", one) for one in read if one is None or getattr(one, "may_be_missing", False)]
    return operation("case", any_of(*faults), None, value) if faults else value


class _Reduction:
    def __init__(self, text: str, values: Mapping[str, Operand], *, extremes_skip_missing: bool = False) -> None:
        self.text, self.values, self.extremes_skip_missing = text, values, extremes_skip_missing
        self.hidden_faults: list[Operand] = []
        """Where a part has no answer. In DuckDB the whole is then missing, even inside `coalesce`."""

    def refusal(self, reason: str) -> CannotBeWritten:
        return CannotBeWritten(
            f"`{self.text[:200]}` cannot be written in a calculator, because {reason}. Make it a variable of its own, "
            "under the study's `variables`, and fit the model to that."
        )

    def of(self, node: sql.Node, reached: tuple[Operand, ...] = (), *, is_hidden: bool = False) -> Operand:
        """It is worked out only where all of `reached` hold. `is_hidden` if its being missing may not show."""

        def part(child: sql.Node, *where: Operand, hides: bool = False) -> Operand:
            return self.of(child, (*reached, *where), is_hidden=is_hidden or hides)

        def parts(*, hides: bool = False) -> list[Operand]:
            return [part(child, hides=hides) for child in node["children"]]

        match node["type"], node.get("function_name") or node.get("cast_type", {}).get("id"):
            case "COLUMN_REF", _:
                return self.values[".".join(node["column_names"])]
            case "VALUE_CONSTANT", _:
                return _constant(node["value"])
            case "OPERATOR_CAST", "DOUBLE" | "INTEGER" | "BIGINT" | "BOOLEAN" as target:
                return self._cast(part(node["child"]), target)
            case kind, _ if kind in COMPARISONS:
                return self._checked(COMPARISONS[kind], part(node["left"]), part(node["right"]))
            case "COMPARE_BETWEEN", _:
                value, lower, upper = (part(node[key]) for key in ("input", "lower", "upper"))
                return all_of(self._checked(">=", value, lower), self._checked("<=", value, upper))
            case "COMPARE_IN" | "COMPARE_NOT_IN" as kind, _:
                value, *levels = parts()
                is_among = any_of(*(self._checked("=", value, level) for level in levels))
                return is_among if kind == "COMPARE_IN" else operation("not", is_among)
            case "CONJUNCTION_AND" | "CONJUNCTION_OR" as kind, _:
                return self._checked("and" if kind == "CONJUNCTION_AND" else "or", *parts(hides=True))
            case "OPERATOR_NOT", _:
                return self._checked("not", *parts())
            case "OPERATOR_IS_NULL", _:
                return operation("is_null", *parts(hides=True))
            case "OPERATOR_IS_NOT_NULL", _:
                return operation("not", operation("is_null", *parts(hides=True)))
            case "OPERATOR_COALESCE", _:
                choices: list[Operand] = []
                for child in node["children"]:
                    choices.append(part(child, *(operation("is_null", one) for one in choices), hides=True))
                return self._checked("coalesce", *choices)
            case "CASE_EXPR", _:
                return self._case(node, part)
            case "FUNCTION", "least" | "greatest" as name:
                return self._extreme(name, parts(hides=self.extremes_skip_missing))
            case "FUNCTION", "concat":
                return self._checked("concat", *(self._checked("coalesce", one, "") for one in parts(hides=True)))
            case "FUNCTION", name:
                operands = parts()
                value = self._function(name, operands)
                if is_hidden and (name.startswith("log") or _OF_NUMBERS.get(name) in _MAY_HAVE_NO_ANSWER):
                    known = (operation("not", operation("is_null", one)) for one in operands)
                    self.hidden_faults.append(all_of(*reached, *known, operation("is_null", value)))
                return value
        raise self.refusal("a calculator knows only numbers, categories, arithmetic, comparisons and choices")

    def _case(self, node: sql.Node, part: Callable[..., Operand]) -> Operand:
        operands: list[Operand] = []
        passed: list[Operand] = []
        for check in node["case_checks"]:
            condition = part(check["when_expr"], *passed, hides=True)
            operands += [condition, part(check["then_expr"], *passed, condition)]
            passed.append(operation("case", condition, 0.0, 1.0))
        return self._checked("case", *operands, part(node["else_expr"], *passed))

    def _extreme(self, name: str, operands: list[Operand]) -> Operand:
        extreme, *others = operands
        for other in others:
            both = self._checked(name, extreme, other)
            extreme = self._checked("coalesce", both, extreme, other) if self.extremes_skip_missing else both
        return extreme

    def _function(self, name: str, operands: list[Operand]) -> Operand:
        if rewritten := _REWRITTEN.get((name, len(operands))):
            return _Reduction(self.text, dict(zip("ab", operands, strict=False))).of(sql.syntax_tree(rewritten))
        if name not in _OF_NUMBERS:
            raise self.refusal(f"it uses `{name}`")
        return self._checked(_OF_NUMBERS[name], *operands)

    def _cast(self, value: Operand, target: str) -> Operand:
        if target == "BOOLEAN" and value in ("t", "f"):
            return float(value == "t")
        if is_text(value):
            raise self.refusal("it reads text as a number")
        if target == "DOUBLE" or (isinstance(value, Operation) and value.name in CONDITIONS):
            return value
        return template("a <> 0" if target == "BOOLEAN" else _NEAREST_EVEN, a=value)

    def _checked(self, name: str, *operands: Operand) -> Operation:
        made = operation(name, *operands)
        if any(count > _MOST_OPERATIONS for count, _ in enumerate(parts_of(made))):
            raise self.refusal("it is nested too deeply")
        kinds = {is_text(one) for one in results_of(made) or operands if one is not None}
        if True in kinds and (name not in _TAKE_TEXT or False in kinds):
            raise self.refusal("it orders text, or mixes text with numbers")
        return made


def _constant(constant: dict[str, Any]) -> float | str | None:
    if constant["is_null"]:
        return None
    value = constant["value"]
    if isinstance(value, dict):
        value = value["upper"] * 2**64 + value["lower"]
    if constant["type"]["id"] == "DECIMAL":
        return value / 10 ** constant["type"]["type_info"]["scale"]
    return value if isinstance(value, str) else float(value)
