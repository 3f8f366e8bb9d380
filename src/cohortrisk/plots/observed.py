"""Observed against predicted risk."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.phrases import NOTE_SEPARATOR, SIMULATED_NOTE
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.excerpt import Excerpt, Names, value_text
from cohortrisk.plots.marks import Line, Mark, Points, Steps
from cohortrisk.plots.panels import Plot, draw_panels
from cohortrisk.plots.ranking import densities
from cohortrisk.plots.style import RULE, Series, guide

_INTERCEPTS = ("cloglog_intercept", "logistic_intercept")
_HISTOGRAM = 0.16
"""The room below zero, as a share of the axis."""


def calibration(
    tables: Mapping[str, pd.DataFrame],
    *,
    models: Names = None,
    subgroup: str = EVERYONE,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
) -> Figure:
    """A panel for each model: its smooth curve with a 95% band, tenths of risk, and a histogram of its risks."""
    excerpt = Excerpt(tables, models, subgroup, population, horizon, labels)
    panels = [_panel(excerpt, model) for model in excerpt.risks("calibration_groups")]
    return excerpt.finished(draw_panels(panels))


def midway(groups: pd.DataFrame) -> pd.DataFrame:
    """A risk that is given only as bounds gets its point between them, and a bar that spans them."""
    is_bounded, low, high = groups["status"] == Status.BOUNDED, groups["at_least"], groups["at_most"]
    if not is_bounded.any():
        return groups
    shown = {"observed": (low + high) / 2, "lower": low, "upper": high}
    return groups.assign(**{name: groups[name].mask(is_bounded, values) for name, values in shown.items()})


def _panel(excerpt: Excerpt, model: Series) -> Plot:
    smooth, groups = excerpt.rows("calibration_curve", model), excerpt.rows("calibration_groups", model)
    tenths = groups[groups["grouping"] == "decile"]
    band = ["observed", "lower", "upper"]
    solid, is_bounded = replace(model, dash="-", marker="o"), (tenths["status"] == Status.BOUNDED).to_numpy()
    points = midway(tenths)[["expected", *band]].to_numpy(float)
    marks: list[Mark] = [
        Line(solid, *smooth[["risk", *band]].to_numpy(float).T),
        Points(Series("Tenth of risk, given only as bounds", RULE, "s"), *points[is_bounded].T),
        Points(solid, *points[~is_bounded].T),
    ]
    reach = max((mark.known[:, :2].max() for mark in marks if len(mark.known)), default=0)
    end = min(1.06 * reach, 1) or 0.1
    edges, heights = densities(excerpt.rows("risk_distribution", model), "share")
    if reach and np.nansum(heights):
        base = -_HISTOGRAM * end
        tops = base * (1 - 0.85 * heights / np.nanmax(heights))
        marks.append(Steps(Series("Distribution of predicted risk", RULE), edges, tops, base=base))
    found = excerpt.estimates(model)
    names = {"oe_ratio": "O/E", "calibration_slope": "Slope"}
    names |= dict.fromkeys([name for name in _INTERCEPTS if name in found][:1], "Intercept")
    return Plot(
        model.label,
        Axis("Predicted risk", 0, end, percent=True),
        Axis("Observed risk", -_HISTOGRAM * end, end, percent=True, first_tick=0),
        marks,
        [Line(guide("Perfect calibration"), [0, 1], [0, 1])],
        remarks=[
            f"{words} {value_text(found[name], with_interval=True)}" for name, words in names.items() if name in found
        ],
        aspect=1 + _HISTOGRAM,
        model=model.model,
        why_empty=_why_empty(found.get("oe_ratio")),
    )


def _why_empty(level: Any) -> str:
    if level is not None and level.status == Status.NOT_ESTIMABLE and level.note:
        return str(level.note).removeprefix(SIMULATED_NOTE + NOTE_SEPARATOR)
    return "too few people or events to show"
