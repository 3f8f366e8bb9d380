"""A panel with two axes, and the lines, points and bars that go on it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from math import isfinite, isnan

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.report.charts.axis import Axis, Scale
from cohortrisk.report.charts.drawing import (
    Drawing,
    Item,
    Label,
    Point,
    Shape,
    ShapeGroup,
    heading,
    key_to,
    legend_of,
    marker,
    paragraph,
    rectangle,
    text_width,
    wrap,
)
from cohortrisk.report.charts.style import GRID, INK, MUTED, PANEL_WIDTH, RULE, Series

Place = Callable[[float, float], Point]
_MOST_BANDS = 2
"""More would hide each other, so the page then shows a model's intervals only while it is picked."""
_INSET = 4
"""Room for a marker that lies on a limit."""


@dataclass
class Mark:
    """Values with optional limits. A missing value leaves a gap."""

    series: Series
    x: ArrayLike
    y: ArrayLike
    lower: ArrayLike = np.nan
    upper: ArrayLike = np.nan

    def __post_init__(self) -> None:
        columns = np.broadcast_arrays(*(np.asarray(part, float) for part in (self.x, self.y, self.lower, self.upper)))
        self.rows: list[list[float]] = np.column_stack(columns).tolist()

    @property
    def is_dense(self) -> bool:
        return len(self.rows) > 60

    @property
    def known(self) -> list[list[float]]:
        return [row for row in self.rows if isfinite(row[0] + row[1])]

    def shapes(self, place: Place) -> Iterable[Item]:
        return [marker(*place(x, y), self.series, 0.5 if self.is_dense else 1) for x, y, *_ in self.known]

    def intervals(self, place: Place) -> Iterator[Item]:
        for x, _, lower, upper in self.known:
            if not isnan(lower + upper):
                yield Shape(
                    [place(x, lower), place(x, upper)], self.series.colour, opacity=0.2 if self.is_dense else 0.7
                )


class Points(Mark):
    pass


class Line(Mark):
    def shapes(self, place: Place) -> Iterator[Item]:
        for run in self._runs(lambda row: isfinite(row[0] + row[1])):
            points = [place(x, y) for x, y, *_ in run]
            if len(points) == 1:
                yield marker(*points[0], self.series, 0.6)
            else:
                yield Shape(points, self.series.colour, width=1.7 if self.series.shape else 1, dash=self.series.dash)

    def intervals(self, place: Place) -> Iterator[Item]:
        for run in self._runs(lambda row: isfinite(sum(row))):
            outline = [place(x, lower) for x, _, lower, _ in run] + [place(x, upper) for x, *_, upper in run[::-1]]
            yield Shape(outline, fill=self.series.colour, opacity=0.16, closed=True)

    def _runs(self, is_known: Callable[[list[float]], bool]) -> list[list[list[float]]]:
        return [list(run) for known, run in groupby(self.rows, is_known) if known]


@dataclass
class Bars(Mark):
    width: float = field(default=0.8, kw_only=True)
    """In units of x."""

    def shapes(self, place: Place) -> Iterator[Item]:
        for x, y, *_ in self.known:
            yield rectangle(*place(x - self.width / 2, y), *place(x + self.width / 2, 0), self.series.colour)

    def intervals(self, place: Place) -> Iterator[Item]:
        return Mark(Series("", INK), self.x, self.y, self.lower, self.upper).intervals(place)


@dataclass
class Plot:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    guides: Sequence[Line] = field(default_factory=list)
    """Lines to compare with. They do not widen the axes."""
    remark: str = ""
    """A line under the title, such as a test's result."""
    height: float = 215
    has_own_legend: bool = False
    """For when the same colours mean other things in the figure's other panels."""

    def draw(self) -> Drawing:
        items, top = heading(self.title, PANEL_WIDTH)
        remark, height = paragraph(Label(2, top + 10, self.remark, colour=MUTED, size=10), PANEL_WIDTH - 4)
        top += height + 14
        rows = [row for mark in self.marks for row in mark.known]
        y = self.y.fit((value for row in rows for value in row[1:]), self.height)
        y_label = wrap(self.y.label, self.height + 16)
        left = 13 * len(y_label) + 13 + max([24, *(text_width(text, 10) for _, text in y.ticks)])
        x = self.x.fit((row[0] for row in rows), PANEL_WIDTH - left - 18)
        below, depth = bottom_axis(self.x, x, self.height)
        area: list[Item] = [*below, *self._marks(x, y)] if rows else [*below, self._nothing(x)]
        for value, text in y.ticks:
            level = self.height - y(value)
            area[:0] = [Shape([(0, level), (x.length, level)], GRID), Label(-6, level, text, "end", MUTED, 10)]
        middle = top + self.height / 2
        items += [Label(8 + 13 * n, middle, line, "middle", upright=True) for n, line in enumerate(y_label)]
        legend = legend_of(mark.series for mark in [*self.marks, *self.guides] if mark.known)
        key, height = key_to(legend if self.has_own_legend else [], PANEL_WIDTH)
        items += [*remark, ShapeGroup(area, (left, top)), ShapeGroup(key, (0, top + depth))]
        return Drawing(PANEL_WIDTH, top + depth + height, items, [] if key else legend)

    def _nothing(self, x: Scale) -> Label:
        return Label(x.length / 2, self.height * 0.45, "Too few people or events to show", "middle", MUTED)

    def _marks(self, x: Scale, y: Scale) -> list[Item]:
        def place(across: float, up: float) -> Point:
            return _INSET + x(across), _INSET + self.height - y(up)

        is_crowded = len({mark.series.model for mark in self.marks} - {None}) > _MOST_BANDS
        behind: list[Item] = [shape for line in self.guides for shape in line.shapes(place)]
        front: list[Item] = []
        for mark in self.marks:
            model = mark.series.model
            front.append(ShapeGroup(list(mark.shapes(place)), model=model, tip=mark.series.label))
            if intervals := list(mark.intervals(place)):
                layer = behind if isinstance(mark, Line) else front
                layer.append(ShapeGroup(intervals, model=model, on_demand=is_crowded and model is not None))
        return [ShapeGroup([*behind, *front], (-_INSET, -_INSET), (x.length + 2 * _INSET, self.height + 2 * _INSET))]


def with_shared_height(plots: list[Plot]) -> list[Plot]:
    """The plots with one vertical axis, so that they can be compared by eye."""
    values = [value for plot in plots for mark in plot.marks for row in mark.known for value in row[1:]]
    if not plots:
        return plots
    scale = plots[0].y.fit(values, plots[0].height)
    return [replace(plot, y=replace(plot.y, low=scale.low, high=scale.high)) for plot in plots]


def bottom_axis(axis: Axis, scale: Scale, height: float) -> tuple[list[Item], float]:
    """The axis under an area of this height, and how far down the two reach."""
    items: list[Item] = [Shape([(0, height), (scale.length, height)], RULE)]
    room = scale.length / len(axis.categories) - 2 if axis.categories else scale.length
    depth = 12.0
    for value, text in scale.ticks if axis.categories else scale.spaced_ticks():
        lines, taken = paragraph(Label(scale(value), height + 13, text, "middle", MUTED, 10), room)
        items += [Shape([(scale(value), height), (scale(value), height + 4)], RULE), *lines]
        depth = max(depth, taken)
    label, taken = paragraph(Label(scale.length / 2, height + depth + 18, axis.label, "middle"), scale.length)
    return items + label, height + depth + taken + 16
