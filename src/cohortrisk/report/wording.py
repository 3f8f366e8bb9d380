"""Cells and sentences as a reader sees them."""

from math import isnan, nan
from typing import Any

from cohortrisk.answers.readout import Estimate
from cohortrisk.files.schemas import Status
from cohortrisk.phrases import count_text
from cohortrisk.plots.numbers import EMPTY, bounds, format_of, limits, number
from cohortrisk.report.blocks import TableCell

LEVEL = 0.05


def estimate_cell(row: Any, metric: str) -> TableCell:
    """For anything with an estimate, limits and a note."""
    style = format_of(metric, row)
    if row.status == Status.BOUNDED:
        return TableCell(bounds(row, style), note=row.note)
    return TableCell(number(row.estimate, style), limits(row.lower, row.upper, style), row.note)


def difference_cell(row: Any, metric: str, *, strong: bool | None = None) -> TableCell:
    """Signed, in points if the metric is a percentage, and by default strong if its interval leaves out zero."""
    style = format_of(metric, row)._replace(unit="")
    if row.status == Status.BOUNDED:
        return TableCell(bounds(row, style), note=row.note)
    smallest = min((abs(limit) for limit in (row.lower, row.upper) if limit), default=1.0)
    for _ in range(3 if isnan(getattr(row, "decimals", nan)) else 0):  # So that no limit reads as zero.
        style = style._replace(digits=style.digits + (smallest * style.scale < 0.5 * 10**-style.digits))
    strong = excludes(row, 0) if strong is None else strong
    text = number(row.estimate, style, signed=True)
    return TableCell(text, limits(row.lower, row.upper, style), row.note, strong)


def magnitude(row: Estimate, metric: str) -> str:
    """A difference with its interval, for a sentence that gives the direction in words."""
    return str(difference_cell(row.negated() if row.estimate < 0 else row, metric)).lstrip("+")


def excludes(row: Any, value: float) -> bool:
    return row.lower > value or row.upper < value


def count_of(row: Any, name: str) -> str:
    """One of a row's counts of people, marked if it is rounded."""
    count = getattr(row, name)
    return EMPTY if isnan(count) else count_text(count, is_rounded=name in row.rounded.split())


def count_cell(row: Any, name: str) -> TableCell | int:
    count = getattr(row, name)
    if isnan(count):
        return TableCell(EMPTY, note=row.note or "Withheld: too few people")
    return TableCell(count_of(row, name)) if name in row.rounded.split() else round(count)


def whole_number(value: float) -> str | int:
    return EMPTY if isnan(value) else round(value)


def p_text(p: float) -> str:
    if isnan(p):
        return EMPTY
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_phrase(p: float) -> str:
    return ("p < 0.001" if p < 0.001 else f"p = {p_text(p)}").replace(" ", "\N{NO-BREAK SPACE}")


def unused(name: str, taken: set[str]) -> str:
    """The name, numbered if need be, and now taken."""
    numbered = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    free = next(one for one in numbered if one not in taken)
    taken.add(free)
    return free
