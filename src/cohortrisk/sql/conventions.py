"""Translate the manual's conventions into SQL that DuckDB reads in the same way.

Yes is 1 and no is 0. Dates and times subtract to days. Where only one side has a time of day, they compare by day.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from cohortrisk.sql.syntax import Node, any_of, filled, is_null, with_children

_ARITHMETIC = frozenset(
    """
    + - * / // % ^ ** abs cbrt ceil ceiling exp floor ln log log10 log2 pow power round sign sqrt trunc list_value
    """.split()  # noqa: SIM905
)
_TESTS = frozenset(
    "~~ !~~ ~~* !~~* contains ends_with list_contains regexp_full_match regexp_matches starts_with".split()  # noqa: SIM905
)
_TESTING_OPERATORS = ("OPERATOR_NOT", "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL")
_CHOICES = ("greatest", "least", "nullif")
_DIFFERENCES = ("date_diff", "datediff", "date_sub", "datesub")


class Kind(Enum):
    """As much of a value's type as the conventions depend on."""

    DATE = auto()
    TIMED = auto()
    """A date with its time of day."""
    PARTLY_TIMED = auto()
    """Some rows are plain dates, which stand at midnight."""
    DAYS = auto()
    """An interval of days or longer units."""
    HOURS = auto()
    """An interval of shorter units, or a time of day."""
    CONDITION = auto()
    TEXT = auto()
    OTHER = auto()

    @property
    def is_moment(self) -> bool:
        return self in (Kind.DATE, Kind.TIMED, Kind.PARTLY_TIMED)

    @property
    def is_interval(self) -> bool:
        return self in (Kind.DAYS, Kind.HOURS)


_GIVES = {
    **dict.fromkeys(_TESTS, Kind.CONDITION),
    **dict.fromkeys(["to_days", "to_weeks", "to_months", "to_years"], Kind.DAYS),
    **dict.fromkeys(["to_minutes", "to_hours"], Kind.HOURS),
    "make_date": Kind.DATE,
}
_HAS_TIME = {Kind.DATE: "false", Kind.TIMED: "true", Kind.PARTLY_TIMED: "x <> x::date"}


class Typed(NamedTuple):
    node: Node
    kind: Kind


@dataclass
class Translation:
    columns: Mapping[str, Kind]
    same_day: list[Node] = field(default_factory=list)
    """Conditions that hold where a time met a plain date of the same day, so that their order is unknown."""

    def of(self, node: Node) -> Typed:
        if node["class"] == "COLUMN_REF":
            return Typed(node, self.columns[".".join(node["column_names"])])
        parts: list[Typed] = []

        def translate(child: Node) -> Node:
            parts.append(self.of(child))
            return parts[-1].node

        node = with_children(node, translate)
        match node["class"]:
            case "CONSTANT":
                return Typed(node, Kind.TEXT if node["value"]["type"]["id"] == "VARCHAR" else Kind.OTHER)
            case "COLLATE":
                return Typed(node, Kind.TEXT)
            case "CAST":
                return Typed(node, _kind_of_cast(node["cast_type"]["id"], parts[0]))
            case "CASE":
                results, kind = _alike([*parts[1::2], parts[-1]])  # Each `when` stands before its `then`.
                parts[1::2], parts[-1] = results[:-1], results[-1]
                return Typed(_with(node, parts), kind)
            case "FUNCTION" if node["function_name"] not in _CHOICES:
                return self._function(node, parts)
        if node["type"] == "OPERATOR_COALESCE" or node["class"] == "FUNCTION":
            parts, kind = _alike(parts)
            return Typed(_with(node, parts), kind)
        if node["type"].startswith("COMPARE_"):
            return Typed(self._comparison(node, parts), Kind.CONDITION)
        is_test = node["class"] == "CONJUNCTION" or node["type"] in _TESTING_OPERATORS
        return Typed(node, Kind.CONDITION if is_test else Kind.OTHER)

    def _function(self, node: Node, parts: list[Typed]) -> Typed:
        name = node["function_name"]
        if name in _ARITHMETIC:
            node = _with(node, parts := [_as_number(part) for part in parts])
        if name in ("+", "-") and len(parts) == 2 and any(part.kind.is_moment for part in parts):
            return self._calendar_sum(node, *sorted(parts, key=lambda part: not part.kind.is_moment))
        if name in _DIFFERENCES and len(parts) == 3:
            return Typed(_with(node, [parts[0], *self._on_one_scale(*_alike(parts[1:])[0])]), Kind.OTHER)
        if name in ("strptime", "try_strptime") and parts:
            return Typed(node, Kind.TIMED if re.search("%-?[HITXc]", _text(parts[-1])) else Kind.DATE)
        intervals = [part.kind for part in parts if part.kind.is_interval and name in _ARITHMETIC]
        if intervals:
            return Typed(node, Kind.HOURS if Kind.HOURS in intervals else Kind.DAYS)
        return Typed(node, _GIVES.get(name, Kind.OTHER))

    def _calendar_sum(self, node: Node, moment: Typed, other: Typed) -> Typed:
        if other.kind.is_moment and node["function_name"] == "-":
            later, earlier = self._on_one_scale(moment, other)
            days = "a::date - b::date" if later.kind is Kind.DATE else "epoch(a::timestamp - b::timestamp) / 86400"
            return Typed(filled(days, a=later.node, b=earlier.node), Kind.OTHER)
        if other.kind is Kind.OTHER and moment.kind is not Kind.DATE:
            days_as_interval = filled("to_microseconds(1000 * (days * 86400000::double)::bigint)", days=other.node)
            return Typed(node | {"children": [moment.node, days_as_interval]}, moment.kind)
        return Typed(node, Kind.TIMED if (moment.kind, other.kind) == (Kind.DATE, Kind.HOURS) else moment.kind)

    def _comparison(self, node: Node, parts: list[Typed]) -> Node:
        if not all(part.kind.is_interval or part.kind is Kind.TEXT for part in parts):
            parts = [_in_days(part) for part in parts]
        alike, kind = _alike(parts)
        if kind is not Kind.PARTLY_TIMED:
            return _with(node, alike)
        value, *others = alike

        def compared(template: str, other: Typed) -> Node:
            left, right = self._on_one_scale(value, other)
            return filled(template, a=left.node, b=right.node)

        if node["class"] == "BETWEEN":
            return filled("a and b", a=compared("a >= b", others[0]), b=compared("a <= b", others[1]))
        if node["class"] == "OPERATOR":
            is_among = any_of([compared("a = b", other) for other in others])
            return is_among if node["type"] == "COMPARE_IN" else filled("not a", a=is_among)
        return _with(node, self._on_one_scale(value, others[0]))

    def _on_one_scale(self, first: Typed, second: Typed) -> list[Typed]:
        """Both with their times of day, in the rows where both have one, and otherwise both as days."""
        pair, kinds = [first, second], {first.kind, second.kind}
        if not all(kind.is_moment for kind in kinds) or kinds in ({Kind.DATE}, {Kind.TIMED}):
            return pair
        names = {"a": first.node, "b": second.node}
        names |= {
            f"{name}_timed": filled(_HAS_TIME[one.kind], x=one.node) for name, one in zip("ab", pair, strict=True)
        }
        self.same_day.append(filled("a::date = b::date and a_timed <> b_timed", **names))
        if Kind.DATE in kinds:
            return [Typed(filled("x::date", x=one.node), Kind.DATE) for one in pair]
        cut = "case when a_timed and b_timed then x::timestamp else x::date::timestamp end"
        return [Typed(filled(cut, x=one.node, **names), Kind.TIMED) for one in pair]


def _with(node: Node, parts: list[Typed]) -> Node:
    remaining = iter(parts)
    return with_children(node, lambda _: next(remaining).node)


def _text(part: Typed) -> str:
    return str(part.node["value"].get("value", "")) if part.node["class"] == "CONSTANT" else ""


def _kind_of_cast(target: str, source: Typed) -> Kind:
    if target.startswith("TIMESTAMP"):
        is_plain_date = _text(source) and ":" not in _text(source)
        return source.kind if source.kind.is_moment else Kind.DATE if is_plain_date else Kind.TIMED
    if target == "INTERVAL":
        return Kind.HOURS if re.search(r"(?i):|\d *(h|min|s)", _text(source)) else Kind.DAYS
    return {"DATE": Kind.DATE, "TIME": Kind.HOURS, "BOOLEAN": Kind.CONDITION}.get(target, Kind.OTHER)


def _as_number(part: Typed) -> Typed:
    return Typed(filled("x::integer", x=part.node), Kind.OTHER) if part.kind is Kind.CONDITION else part


def _in_days(part: Typed) -> Typed:
    return Typed(filled("epoch(x) / 86400", x=part.node), Kind.OTHER) if part.kind.is_interval else part


def _as_moment(part: Typed) -> Typed:
    if part.kind is not Kind.TEXT:
        return part
    kind = _kind_of_cast("TIMESTAMP", part) if _text(part) else Kind.PARTLY_TIMED
    return Typed(filled("x::date" if kind is Kind.DATE else "x::timestamp", x=part.node), kind)


def _alike(parts: list[Typed]) -> tuple[list[Typed], Kind]:
    """Values that are compared or chosen between, given one type; and the kind that they share."""
    if any(part.kind.is_moment for part in parts):
        parts = [_as_moment(part) for part in parts]
    elif any(part.kind is Kind.OTHER and not is_null(part.node) for part in parts):
        parts = [_as_number(part) for part in parts]
    kinds = {part.kind for part in parts if not is_null(part.node)}
    if len(kinds) == 1:
        return parts, kinds.pop()
    return parts, Kind.PARTLY_TIMED if kinds and all(kind.is_moment for kind in kinds) else Kind.OTHER
