"""Numbers and lists as a reader sees them."""

from math import isfinite, isnan, log10, nan
from typing import Any, NamedTuple

from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.phrases import NOTE_SEPARATOR, capitalized, threshold_label
from cohortrisk.report.blocks import TableCell
from cohortrisk.report.results import Estimate

EMPTY = "\N{EN DASH}"
LEVEL = 0.05


class Format(NamedTuple):
    digits: int
    scale: float = 1
    unit: str = ""


PERCENT, FINE_PERCENT = Format(1, 100, "%"), Format(2, 100, "%")
_FORMATS = {
    name: style
    for style, names in [
        (PERCENT, "flagged fpr fnr ppv npv ipa standardized_net_benefit standardized_net_benefit_treat_all"),
        (FINE_PERCENT, "observed expected ici e50 e90"),
        (Format(1, 1000), "net_benefit net_benefit_treat_all net_benefit_over_treat_all"),
        (Format(2), "oe_ratio oe_ratio_debray calibration_slope logistic_slope linear_slope spearman kappa"),
        (Format(4), "brier"),
    ]
    for name in names.split()
}


def format_of(metric: str, row: Any = None) -> Format:
    return as_published(_FORMATS.get(metric, Format(3)), row)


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


def metric_label(metric: str, threshold: float | None = None) -> str:
    label = METRICS[metric].label + (" per 1,000" if format_of(metric).scale == 1000 else "")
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


def limits(lower: float, upper: float, style: Format) -> str:
    if isnan(lower + upper):
        return ""
    between = " to " if lower < 0 else "\N{EN DASH}"
    return number(lower, style, unit=False) + between + number(upper, style, unit=False)


def estimate_cell(row: Any, metric: str) -> TableCell:
    """For anything with an estimate, limits and a note."""
    style = format_of(metric, row)
    if row.status == Status.BOUNDED:
        return TableCell(bounds(row, style), note=row.note)
    return TableCell(number(row.estimate, style), limits(row.lower, row.upper, style), _footnote(row.note))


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
    return TableCell(text, limits(row.lower, row.upper, style), _footnote(row.note), strong)


def magnitude(row: Any, metric: str) -> str:
    """A difference with its interval, for a sentence that gives the direction in words."""
    if row.estimate < 0:
        row = Estimate(-row.estimate, -row.upper, -row.lower, decimals=getattr(row, "decimals", nan))
    return str(difference_cell(row, metric)).lstrip("+")


def quoted(name: str) -> str:
    """Sets a name off within a sentence. The page shows it in bold instead."""
    return f"“{name}”"


def _footnote(note: str) -> str:
    """What bears on the estimate itself, with one wording for any number of failed replicates."""
    parts = note.split(NOTE_SEPARATOR)
    return NOTE_SEPARATOR.join(["some replicates failed" if "replicates failed" in part else part for part in parts])


def excludes(row: Any, value: float) -> bool:
    return row.lower > value or row.upper < value


def count_cell(value: float, note: str = "") -> TableCell | int:
    if isnan(value):
        return TableCell(EMPTY, note=note or "Withheld: too few people")
    return round(value)


def p_text(p: float) -> str:
    if isnan(p):
        return EMPTY
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_phrase(p: float) -> str:
    return ("p < 0.001" if p < 0.001 else f"p = {p_text(p)}").replace(" ", "\N{NO-BREAK SPACE}")


def sentence(text: str) -> str:
    return capitalized(text) + ("." if not text.endswith((".", "?", "!")) else "")
