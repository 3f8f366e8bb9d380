"""Do the paper's headline values come back?"""

from math import isfinite
from typing import Any

from cohortrisk.answers.answer import Answer
from cohortrisk.answers.readout import Readout
from cohortrisk.files.schemas import DIFFERS
from cohortrisk.metrics.catalog import METRICS, PERCENT, Format
from cohortrisk.phrases import ABOUT

ORDER = 60
NEEDS_OUTCOME = False
_MOST_SHOWN = 4
_MILLIONS = Format(1, 1e-6, " million")


def answer(results: Readout) -> Answer | None:
    context, rows = results.context, results.rows("replication")
    compared = [row for row in rows if row.check]
    # A stand-in's agreement proves nothing, so it has no place among the answers.
    if context.is_simulated or not compared or results.horizon != context.horizons[0]:
        return None
    agreeing = sum(row.check != DIFFERS for row in compared)
    paper = context.paper or "the paper"
    count = f"Of the {len(compared):,} values of {paper} that this run can check, {agreeing:,} agree."
    values = [
        f"{row.headline}: {headline_value(row, 'ours')[0]}, against the paper's {headline_value(row, 'published')[0]}."
        for row in compared
        if row.headline
    ]
    return Answer("Do the paper's headline values come back?", [count, *values[:_MOST_SHOWN]], values[_MOST_SHOWN:])


def headline_value(row: Any, side: str) -> tuple[str, str]:
    """The `published` value or `ours`, and its interval, in the units that a paper would print."""
    limits = (row.lower, row.upper) if side == "ours" else (row.published_lower, row.published_upper)
    value, style = getattr(row, side), _style(row)
    interval = " to ".join(f"{limit * style.scale:,.{style.digits}f}" for limit in limits if isfinite(sum(limits)))
    if not isfinite(value):
        return ("not shown" if side == "ours" else "a range"), interval
    return f"{ABOUT * (side in row.rounded)}{value * style.scale:,.{style.digits}f}{style.unit}", interval


def _style(row: Any) -> Format:
    if row.published >= 1e6:
        return _MILLIONS
    if metric := METRICS.get(row.quantity):
        return (
            PERCENT if metric.shown_as.unit == "%" else Format(metric.shown_as.digits + 3 * (metric.shown_as.scale > 1))
        )
    if row.quantity in ("share", "pretest_risk", "category_probability", "post_test_risk"):
        return PERCENT
    return Format(0 if row.published >= 100 else 2)
