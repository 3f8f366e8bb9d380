"""Forest plots. Each row is named in words, so colour is never the only key."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite, isnan
from typing import Any, NamedTuple

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortrisk.files.schemas import Status
from cohortrisk.plots import style
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.style import MUTED, RULE, Series, line_height, lines_in, plain, tag, theme

_WIDEST_LABELS, _VALUE, _GAP, _BELOW = 2.5, 0.42, 0.12, 0.58
_MOST_BESIDE = 3
_MARGIN = "#e3f1e7"


class Interval(NamedTuple):
    series: Series
    estimate: float
    lower: float
    upper: float
    text: str
    """Beside the point, or in its place if there is none."""


@dataclass
class ForestPlot:
    title: str
    axis: Axis
    groups: Sequence[tuple[str, Sequence[Interval]]]
    reference: float | None = None
    margin: tuple[float, float] | None = None
    """A range to shade, within which a value is acceptable."""

    @property
    def lines(self) -> dict[tuple[str, Series], Interval]:
        """By group and series. A name that is repeated gets a number, so that no line takes another's place."""
        keyed, uses = {}, Counter[tuple[str, Series]]()
        for group, lines in self.groups:
            for line in lines:
                uses[group, line.series] += 1
                count = uses[group, line.series]
                keyed[f"{group} ({count})" if count > 1 else group, line.series] = line
        return keyed


class _Label(NamedTuple):
    text: str
    key: tuple[str, Series] | None
    """None for a heading."""

    @property
    def height(self) -> float:
        return (lines_in(self.text) + (0.2 if self.key else 0.6)) * line_height()


def interval_of(series: Series, row: Any, text: str, scale: float = 1) -> Interval:
    """From a row of estimates, where `text` is its value or its bounds."""
    if isnan(row.estimate) and row.status != Status.BOUNDED:
        text = "withheld" if row.status == Status.WITHHELD else "not estimable"
    elif row.status == Status.UNRELIABLE:
        text += "*"
    return Interval(series, row.estimate * scale, row.lower * scale, row.upper * scale, text)


def with_shared_axis(plots: Sequence[ForestPlot]) -> list[ForestPlot]:
    lows, highs = zip(*map(_span, plots), strict=True)
    return [replace(plot, axis=replace(plot.axis, low=min(lows), high=max(highs))) for plot in plots]


@theme()
def in_pages(plot: ForestPlot, inches: float) -> list[ForestPlot]:
    """Cut between groups, so that no page's rows are taller than this."""
    pages: list[list[tuple[str, Sequence[Interval]]]] = [[]]
    for group in plot.groups:
        labels = _labels(replace(plot, groups=[*pages[-1], group]))
        if pages[-1] and sum(label.height for label in labels) > inches:
            pages.append([])
        pages[-1].append(group)
    return [replace(plot, groups=groups) for groups in pages]


@theme()
def draw_forests(plots: Sequence[ForestPlot]) -> Figure:
    """Neighbours with the same rows stand side by side, and share their labels."""
    bands: list[list[ForestPlot]] = []
    for plot in plots:
        if bands and len(bands[-1]) < _MOST_BESIDE and plot.lines.keys() <= bands[-1][0].lines.keys():
            bands[-1].append(plot)
        else:
            bands.append([plot])
    width = style.TWO_COLUMNS if len(bands) < len(plots) else style.COLUMN_AND_A_HALF
    labels = [_labels(band[0]) for band in bands]
    longest = max(
        style.text_width(line, bold=not label.key)
        for band in labels
        for label in band
        for line in label.text.split("\n")
    )
    left = longest + 0.2
    cell = (width - left) / max(map(len, bands))
    inner = cell - _VALUE - _GAP
    titles = [[plain(plot.title, cell - _GAP, bold=True) for plot in band] for band in bands]
    above = [max(map(lines_in, band)) * line_height() + 0.08 for band in titles]
    heights = [sum(label.height for label in band) + 0.05 for band in labels]
    total = style.TOP_MARGIN + sum(above) + sum(heights) + _BELOW * len(bands)

    figure, top = Figure((width, total)), total - style.TOP_MARGIN
    for band, rows, own_titles, head, height in zip(bands, labels, titles, above, heights, strict=True):
        bottom, ends = top - head - height, np.cumsum([label.height for label in rows])
        places = [end - label.height / 2 for end, label in zip(ends, rows, strict=True)]
        for column, (plot, title) in enumerate(zip(band, own_titles, strict=True)):
            axes = figure.add_axes(((left + column * cell) / width, bottom / total, inner / width, height / total))
            axes.set(ylim=(height, 0), yticks=[])
            axes.set_title(title, pad=3)
            _fill(axes, plot, {label.key: place for label, place in zip(rows, places, strict=True)}, inner)
        for label, place in zip(rows, places, strict=True):
            x, weight = (0.12, "normal") if label.key else (0.04, "bold")
            text = figure.text(x / width, (top - head - place) / total, label.text, va="center", weight=weight)
            tag(text, label.key and label.key[1].model)
        top = bottom - _BELOW
    return figure


def _labels(plot: ForestPlot) -> list[_Label]:
    """Series under each group, or the groups under the one series that there is."""
    keys = list(plot.lines)
    is_one_series = len({series for _, series in keys}) == 1
    labels, heading = [], None
    for group, series in keys:
        upper, lower = (series.label, group) if is_one_series else (group, series.label)
        if upper != heading:
            labels.append(_Label(plain(heading := upper, _WIDEST_LABELS, bold=True), None))
        labels.append(_Label(plain(lower, _WIDEST_LABELS), (group, series)))
    return labels


def _span(plot: ForestPlot) -> tuple[float, float]:
    lines = plot.lines.values()
    values = [value for line in lines for value in (line.estimate, line.lower, line.upper)]
    # An unreliable estimate's interval may run off the axis, or it would leave the others no room.
    sound = [value for line in lines if "*" not in line.text for value in (line.lower, line.upper)]
    wanted = [*values[::3], *sound] if any(map(isfinite, sound)) else values
    return plot.axis.span([*wanted, *([] if plot.reference is None else [plot.reference]), *(plot.margin or ())])


def _fill(axes: Axes, plot: ForestPlot, places: dict[Any, float], width: float) -> None:
    lines = {places[key]: line for key, line in plot.lines.items()}
    low, high = _span(plot)
    plot.axis.apply(axes, "x", (low, high), width)
    sns.despine(ax=axes, left=True)
    axes.grid(axis="x", color=style.WASH, linewidth=0.8)
    if plot.margin:
        axes.axvspan(*plot.margin, color=_MARGIN, linewidth=0, zorder=0)
    if plot.reference is not None:
        axes.axvline(plot.reference, color=RULE, linewidth=0.8, linestyle="--")
    for series in dict.fromkeys(line.series for line in lines.values()):
        rows = [(place, *line[1:4]) for place, line in lines.items() if line.series == series]
        y, x, lower, upper = np.array(rows).T
        bars = axes.hlines(y, lower.clip(low, high), upper.clip(low, high), color=series.colour, linewidth=0.9)
        tag(bars, series.model)
        tag(axes.plot(x, y, series.marker, color=series.colour, markeredgewidth=0)[0], series.model)
    beside = axes.get_yaxis_transform()
    for place, line in lines.items():
        # Identifiers such as "withheld" are longer than a value, and end where values do.
        x, side = (1 + _VALUE / width, "right") if isnan(line.estimate) else (1 + 0.03 / width, "left")
        colour = MUTED if isnan(line.estimate) else style.INK
        text = axes.text(x, place, line.text, transform=beside, ha=side, va="center", size="small", color=colour)
        if isnan(line.estimate):
            text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 0.5})
        tag(text, line.series.model)
