"""What became of people by their risk or their score."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil, isnan

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortrisk.columns import EVERYONE
from cohortrisk.errors import InputError
from cohortrisk.files.schemas import Status
from cohortrisk.files.tables import rows_of
from cohortrisk.phrases import count_text
from cohortrisk.plots import style
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.excerpt import Excerpt, Names
from cohortrisk.plots.marks import Line, Points
from cohortrisk.plots.numbers import EMPTY, significant
from cohortrisk.plots.observed import midway
from cohortrisk.plots.panels import Plot, draw_panels
from cohortrisk.plots.style import INK, RULE, Series, group_series, line_height, plain, theme

_LEFT, _RIGHT, _HEIGHT, _BELOW = 1.75, 0.3, 2.2, 0.5
_MOST_CUT_OFFS = 7


@theme()
def incidence(
    tables: Mapping[str, pd.DataFrame],
    *,
    model: str | None = None,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
    unit: str = "",
    scale: float = 1,
) -> Figure:
    """Step curves of cumulative incidence in one model's risk groups, above the numbers at risk.

    Times are multiplied by `scale`, and `unit` names the result.
    """
    excerpt = Excerpt(tables, model, EVERYONE, population, horizon, labels)
    rows = excerpt.rows("incidence_by_risk", excerpt.models[0])
    if not len(rows):
        raise InputError("Incidence by risk group needs a timed outcome, and a model that scored some people.")
    groups = [(group_series(at, own["label"].iloc[0]), own) for at, (_, own) in enumerate(rows.groupby("group"))]
    width, table = style.COLUMN_AND_A_HALF, (len(groups) + 1.2) * 1.15 * line_height()
    total = style.TOP_MARGIN + 0.08 + _HEIGHT + _BELOW + table
    figure, inner = Figure((width, total)), width - _LEFT - _RIGHT
    axes = figure.add_axes((_LEFT / width, (_BELOW + table) / total, inner / width, _HEIGHT / total))
    for series, own in groups:
        known = own.dropna(subset="observed")
        look = {"color": series.colour, "linestyle": series.dash, "drawstyle": "steps-post"}
        sns.lineplot(x=known["time"].to_numpy() * scale, y=known["observed"].to_numpy(), ax=axes, **look)
    up, times = Axis("Cumulative incidence", 0, percent=True), np.unique(rows["time"])
    up.apply(axes, "y", up.span(np.append(rows["observed"], 0)), _HEIGHT)
    across = Axis(f"{unit.capitalize() or 'Time'} since baseline", 0, times[-1] * scale)
    across.apply(axes, "x", (0, 1.02 * times[-1] * scale), inner)
    # Five intervals suit horizons of 5, 10 or 30, and four those of 2, 12 or 24.
    shown = times[:: 4 if round(times[-1] * scale, 6) % 5 == 0 or times[-1] * scale == 1 else 5]
    axes.set_xticks(shown * scale, [significant(time * scale) for time in shown])
    _at_risk(axes, groups, shown, scale, inner)
    return excerpt.finished(figure)


def _at_risk(
    axes: Axes, groups: list[tuple[Series, pd.DataFrame]], times: np.ndarray, scale: float, inner: float
) -> None:
    """Its rows are the legend too."""
    left = (0.08 - _LEFT) / inner
    heights = -(_BELOW + 1.15 * line_height() * np.arange(len(groups) + 1)) / _HEIGHT
    axes.text(left, heights[0], "Number at risk", weight="bold", va="center", transform=axes.transAxes)
    for (series, own), y in zip(groups, heights[1:], strict=True):
        key = {"color": series.colour, "linestyle": series.dash, "clip_on": False, "transform": axes.transAxes}
        axes.plot([left, left + 0.25 / inner], [y, y], **key)
        axes.text(left + 0.32 / inner, y, plain(series.label), va="center", transform=axes.transAxes)
        for row in rows_of(own[own["time"].isin(times)]):
            is_rounded = "at_risk" in str(getattr(row, "rounded", "")).split()
            text = EMPTY if isnan(row.at_risk) else count_text(row.at_risk, is_rounded=is_rounded)
            axes.text(row.time * scale, y, text, ha="center", va="center", transform=axes.get_xaxis_transform())


def score_points(
    tables: Mapping[str, pd.DataFrame],
    *,
    models: Names = None,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
) -> Figure:
    """For each score of whole points: the observed risk at each point, and the net benefit of each cut-off."""
    excerpt = Excerpt(tables, models, EVERYONE, population, horizon, labels)
    scores = {model: rows for model in excerpt.models if len(rows := excerpt.rows("score_points", model))}
    if not scores:
        raise InputError("No model is a score of whole points. Name one under `scores`.")
    panels = [draw(model, midway(rows)) for model, rows in scores.items() for draw in (_risk_by_point, _benefit)]
    return excerpt.finished(draw_panels(panels, 2))


def _risk_by_point(model: Series, rows: pd.DataFrame) -> Plot:
    names = [label.replace(" or more", "+").replace(" or less", "\N{MINUS SIGN}") for label in rows["label"]]
    every, is_bounded = ceil(len(names) / 14), (rows["status"] == Status.BOUNDED).to_numpy()
    points = np.column_stack([np.arange(len(rows)), rows[["observed", "lower", "upper"]].to_numpy(float)])
    marks = [
        Points(replace(model, marker="o"), *points[~is_bounded].T),
        Points(Series("Given only as bounds", RULE, "s"), *points[is_bounded].T),
    ]
    across = Axis("Points", categories=[name if at % every == 0 else " " for at, name in enumerate(names)])
    return Plot(
        model.label, across, Axis("Observed risk", 0, percent=True), marks, model=model.model, has_own_legend=True
    )


def net_benefits(points: pd.DataFrame, thresholds: np.ndarray) -> np.ndarray:
    """Of acting at each point or above (rows), for someone with each threshold of risk (columns)."""
    share, risk = (points[name].to_numpy(float)[::-1] for name in ("share", "observed"))
    found, alarms = (np.nancumsum(share * part)[::-1, None] for part in (risk, 1 - risk))
    return found - alarms * thresholds / (1 - thresholds)


def _benefit(model: Series, rows: pd.DataFrame) -> Plot:
    end = min(1.1 * np.nanmax(np.append(rows["observed"], 0.02)), 0.9)
    thresholds = np.linspace(0, end, 80)
    benefits = 1000 * net_benefits(rows, thresholds)
    places = range(1, len(rows), ceil(max(len(rows) - 1, 1) / _MOST_CUT_OFFS))
    names = [f"{label.removesuffix(' or more')} or more" for label in rows["label"]]
    lines = [Line(group_series(at + 1, names[place]), thresholds, benefits[place]) for at, place in enumerate(places)]
    guides = [
        Line(Series("Treat all", INK, "", "--"), thresholds, benefits[0]),
        Line(Series("Treat none", INK, ""), [0, 1], [0, 0]),
    ]
    top = 1.05 * benefits.max() or 1
    across, up = Axis("Risk threshold", 0, end, percent=True), Axis("Net benefit per 1,000", -0.2 * top, top)
    return Plot("Acting on a cut-off", across, up, lines, guides)
