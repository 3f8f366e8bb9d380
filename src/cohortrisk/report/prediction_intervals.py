"""Words for a random-effects summary, over populations or over sites."""

from collections.abc import Mapping
from math import isnan
from typing import Any

from cohortrisk.answers.readout import Estimate
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import Format
from cohortrisk.plots.forests import Interval, interval_of
from cohortrisk.plots.numbers import EMPTY, as_published, format_of, limits, number
from cohortrisk.plots.style import Series
from cohortrisk.report.wording import excludes

SHORT_NAMES = {"uno_c": "C", "auc": "AUC", "oe_ratio": "O/E", "calibration_slope": "slope"}
SPREAD = ["Prediction interval", "Tau", "I²"]


def prediction_of(row: Any) -> Estimate:
    return Estimate(row.estimate, row.prediction_lower, row.prediction_upper, row.note, status=row.status)


def prediction_line(series: Series, row: Any, count: float) -> Interval:
    """From so few sites or populations it is starred, or it would leave them no room on the axis."""
    prediction = prediction_of(row)._replace(status=Status.UNRELIABLE) if count <= 4 else prediction_of(row)
    return interval_of(series, prediction, "" if prediction_text(row) else "none")


def prediction_text(row: Any) -> str:
    """With three populations, an upper limit for O/E can run to thousands."""
    style = format_of(row.metric, row)
    if row.prediction_upper >= 100:
        return f"{number(row.prediction_lower, style)} to over 100"
    text = limits(row.prediction_lower, row.prediction_upper, style)
    return text and text + style.unit


def spread_cells(row: Any) -> list[str]:
    """For the `SPREAD` columns. On a metric's own scale, tau is in the unit that its mean is printed in."""
    style = format_of(row.metric, row)
    tau = style._replace(unit="") if row.scale == "plain" and style.scale != 1 else as_published(Format(3), row)
    return [prediction_text(row) or EMPTY, number(row.tau, tau), number(row.i_squared, Format(0, 100, "%"))]


def about_spread(units: str, scales: str) -> str:
    return (
        f"Tau is the standard deviation between {units}, of {scales}. I² is the share of their scatter that is beyond "
        "chance."
    )


def expectation(summaries: Mapping[str, Any], unit: str) -> str:
    """From each metric's row. `unit` is "population" or "site"."""
    rows = {name: row for name, row in summaries.items() if not isnan(row.estimate)}
    if not rows:
        return f"too few {unit}s have an estimate."
    means = ", ".join(f"{SHORT_NAMES[name]} {number(row.estimate, format_of(name, row))}" for name, row in rows.items())
    ranges = ", ".join(
        f"{SHORT_NAMES[name]} {prediction_text(row)}" for name, row in rows.items() if prediction_text(row)
    )
    count = max(row.sites if unit == "site" else row.cohorts for row in rows.values())
    text = f"over {count:.0f} {unit}s, on average {means}. "
    text += f"In a new one, expect {ranges}." if ranges else "That is too few for a prediction."
    if any(row.status == Status.UNRELIABLE for row in rows.values()):
        return f"{text} Some of these are unreliable, and the table says why."
    if (ratio := rows.get("oe_ratio")) and excludes(prediction_of(ratio), 1):
        text += f" It can be expected to {'over' if ratio.estimate < 1 else 'under'}estimate risk there."
    return text
