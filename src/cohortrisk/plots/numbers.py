"""Metrics and their values as a reader sees them, in a figure or a table."""

from math import isfinite, isnan, log10, nan
from typing import Any

import pandas as pd

from cohortrisk.files.mirror import mirrored
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import METRICS, PERCENT, Format
from cohortrisk.phrases import threshold_label

EMPTY = "\N{EN DASH}"
COMPLEMENTS = {"sensitivity": "fnr", "specificity": "fpr"}
"""Measures that the tables hold as one minus another."""


def format_of(metric: str, row: Any = None) -> Format:
    return as_published(METRICS.get(COMPLEMENTS.get(metric, metric), METRICS["auc"]).shown_as, row)


def as_published(style: Format, row: Any) -> Format:
    """With no digit that the row was not given, and without rounding its last one a second time."""
    given = getattr(row, "decimals", nan) - log10(style.scale)
    return style._replace(digits=max(round(given), 0)) if given <= style.digits + 1 else style


def bounds(row: Any, style: Format) -> str:
    """Such as "88% or more"."""
    low, high = (significant(limit * style.scale) + style.unit for limit in (row.at_least, row.at_most))
    if row.at_least == 0 or row.at_most == 1:
        return f"{high} or less" if row.at_least == 0 else f"{low} or more"
    return f"between {low} and {high}"


def share_text(share: float, row: Any) -> str:
    """In percent, with the digits or the bounds that its row was published with."""
    return bounds(row, PERCENT) if row.status == Status.BOUNDED else number(share, as_published(PERCENT, row))


def metric_label(metric: str, threshold: float | None = None) -> str:
    label = metric.capitalize() if metric in COMPLEMENTS else METRICS[metric].label
    label += " per 1,000" if format_of(metric).scale == 1000 else ""
    return label if threshold is None or isnan(threshold) else f"{label}, at {threshold_label(threshold)}"


def number(value: float, style: Format, *, signed: bool = False, unit: bool = True) -> str:
    if isnan(value):
        return EMPTY
    scaled, digits = value * style.scale, style.digits
    text = f"{scaled:{'+' if signed else ''}z,.{digits}f}" if isfinite(value) else ("-" if value < 0 else "") + "∞"
    text = text if text.strip("+0.") else text.lstrip("+")
    return text.replace("-", "\N{MINUS SIGN}") + (style.unit if unit else "")


def significant(value: float, digits: int = 3) -> str:
    """For quantities of any size."""
    text = f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:z.{digits}g}"
    return EMPTY if isnan(value) else text.replace("-", "\N{MINUS SIGN}")


def ratio_text(ratio: float) -> str:
    """A hazard or odds ratio."""
    return number(ratio, Format(2)) if 0.05 < ratio < 1000 else significant(ratio, 2)


def limits(lower: float, upper: float, style: Format) -> str:
    if isnan(lower + upper):
        return ""
    between = " to " if lower < 0 else "\N{EN DASH}"
    return number(lower, style, unit=False) + between + number(upper, style, unit=False)


def with_complements(metrics: pd.DataFrame) -> pd.DataFrame:
    """With rows for sensitivity and specificity, unless it has them."""
    names = {rate: name for name, rate in COMPLEMENTS.items() if not metrics["metric"].eq(name).any()}
    rates = metrics[metrics["metric"].isin(list(names))]
    flipped = rates.assign(metric=rates["metric"].map(names), **mirrored(rates, 1))
    return pd.concat([metrics, flipped]) if len(rates) else metrics
