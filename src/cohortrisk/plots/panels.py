"""Panels of curves, points and bars, in a grid under one legend.

Margins are set in inches. A layout engine would measure every label, which doubles the time that a report takes.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cohortrisk.plots import style
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.marks import Line, Mark, Points, draw_lines
from cohortrisk.plots.style import MUTED, Series, line_height, lines_in, plain, tag, theme

_LEFT, _RIGHT, _BELOW, _KEY = 0.52, 0.17, 0.44, 0.45


@dataclass
class Plot:
    title: str
    across: Axis
    up: Axis
    marks: Sequence[Mark]
    guides: Sequence[Line] = ()
    """Lines to compare with. They do not widen the axes."""
    _: KW_ONLY
    remarks: Sequence[str] = ()
    """Lines under the title."""
    aspect: float = 0.8
    """Height over width."""
    model: str | None = None
    """The one model that it is about, whose series then needs no legend."""
    has_own_legend: bool = False
    why_empty: str = "withheld, not estimable or not computed"

    @property
    def points(self) -> np.ndarray:
        return np.vstack([np.empty((0, 4)), *(mark.known for mark in self.marks)])

    @property
    def legend(self) -> dict[Series, Mark]:
        marks = (mark for mark in [*self.marks, *self.guides] if mark.series.label and len(mark.known))
        return {mark.series: mark for mark in marks if not (self.model and mark.series.model == self.model)}


class Panels(Figure):
    cells: dict[str, tuple[float, float, float, float]]
    """The left, top, width and height of each model's panel in inches, so that a page can show it alone."""


def with_shared_height(plots: Sequence[Plot]) -> list[Plot]:
    values = np.concatenate([np.empty(0), *(plot.points[:, 1:].ravel() for plot in plots)])
    spans = (plot.up.span(values) for plot in plots)
    return [
        replace(plot, up=replace(plot.up, low=low, high=high)) for plot, (low, high) in zip(plots, spans, strict=True)
    ]


def in_a_row(count: int) -> int:
    """The columns that leave a grid fullest."""
    return count if count < 5 else 3 if count in (5, 6, 9) else 4


@theme()
def draw_panels(plots: Sequence[Plot], columns: int | None = None) -> Figure:
    columns = min(columns or in_a_row(len(plots)), len(plots))
    legend = {series: mark for plot in plots if not plot.has_own_legend for series, mark in plot.legend.items()}
    is_beside = len(plots) == 1 and len(legend) > 3
    grid_width = style.ONE_COLUMN if columns == 1 else style.TWO_COLUMNS
    width = style.COLUMN_AND_A_HALF if is_beside else grid_width
    cell = grid_width / columns
    inner = cell - _LEFT - _RIGHT
    height = inner * max(plot.aspect for plot in plots)
    titles = [plain(plot.title, inner + 0.42, bold=True) for plot in plots]
    remarks = max(len(plot.remarks) for plot in plots)
    above = (max(map(lines_in, titles)) + remarks) * line_height() + 0.1
    extra = max(
        lines_in(plain(one, 1.1 * inner / max(len(plot.across.categories), 1)))
        for plot in plots
        for one in plot.across.categories or ["0"]
    )
    below = _BELOW + (extra - 1) * line_height()
    row = above + height + below

    longest = max((style.text_width(series.label) for series in legend), default=0) + _KEY + 0.1
    key_columns = 1 if is_beside else max(min(int(width / longest), len(legend)), 1)
    room = (width - grid_width if is_beside else width / key_columns) - _KEY
    labels = [plain(series.label, room) for series in legend]
    key_height = ceil(sum(lines_in(label) + 0.45 for label in labels) / key_columns + bool(labels)) * line_height()
    grid_height = ceil(len(plots) / columns) * row
    total = style.TOP_MARGIN + (max(grid_height, key_height + above) if is_beside else grid_height + key_height)

    figure = Panels((width, total))
    figure.cells = {}
    for place, (plot, title) in enumerate(zip(plots, titles, strict=True)):
        down, along = divmod(place, columns)
        bottom = total - style.TOP_MARGIN - (down + 1) * row + below
        axes = figure.add_axes(((along * cell + _LEFT) / width, bottom / total, inner / width, height / total))
        if plot.model:
            figure.cells[plot.model] = along * cell, style.TOP_MARGIN + down * row, cell, row
        axes.set_title(title, x=-0.3 / inner, pad=7 + 72 * remarks * line_height())
        axes.xaxis.set_label_coords(0.5, -(below - _BELOW + 0.2) / height)
        axes.yaxis.set_label_coords(-0.37 / inner, 0.5)
        _fill(axes, plot, inner, height)
    if len(figure.cells) < len(plots):
        figure.cells = {}
    if legend:
        corner = (grid_width / width, 1 - (style.TOP_MARGIN + above) / total) if is_beside else (0.5, 0.0)
        handles = [_handle(mark) for mark in legend.values()]
        anchor: Any = "upper left" if is_beside else "lower center"
        key = figure.legend(
            handles, labels, loc=anchor, bbox_to_anchor=corner, ncols=key_columns, borderaxespad=0, columnspacing=1
        )
        for series, *entry in zip(legend, key.legend_handles, key.get_texts(), strict=True):
            for artist in filter(None, entry):
                tag(artist, series.model)
    return figure


def _fill(axes: Axes, plot: Plot, width: float, height: float) -> None:
    points = plot.points
    plot.across.apply(axes, "x", plot.across.span(points[:, 0]), width)
    plot.up.apply(axes, "y", plot.up.span(points[:, 1:].ravel()), height)
    tag(axes, plot.model)
    if not len(points):
        axes.set_axis_off()
        axes.text(
            0.4,
            0.6,
            plain(f"Nothing to draw: {plot.why_empty}", width),
            ha="center",
            color=MUTED,
            transform=axes.transAxes,
        )
        return
    for line in plot.guides:
        axes.plot(*line.known.T[:2], color=line.series.colour, linestyle=line.series.dash, linewidth=0.8, zorder=1)
    for mark in plot.marks:
        if len(mark.known):
            mark.draw(axes)
    draw_lines(axes, [mark for mark in plot.marks if isinstance(mark, Line) and len(mark.known)])
    for above, remark in enumerate(reversed(plot.remarks)):
        place = (-0.3 / width, 1 + (0.09 + above * line_height()) / height)
        axes.text(*place, plain(remark), color=MUTED, size="small", transform=axes.transAxes)
    if plot.has_own_legend and plot.legend:
        labels = [plain(series.label, width - _KEY) for series in plot.legend]
        axes.legend([_handle(mark) for mark in plot.legend.values()], labels, loc="upper left", fontsize="small")


def _handle(mark: Mark) -> Artist:
    series = mark.series
    if isinstance(mark, Line):
        return Line2D([], [], color=series.colour, linestyle=series.dash)
    if isinstance(mark, Points):
        return Line2D([], [], color=series.colour, marker=series.marker, linestyle="")
    return Patch(color=series.colour, alpha=mark.alpha, linewidth=0)
