"""Estimates with intervals, one to a line, under the name of their group."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite, isnan
from typing import NamedTuple

from cohortrisk.report.charts.axis import Axis, Scale
from cohortrisk.report.charts.drawing import (
    Drawing,
    Item,
    Label,
    Shape,
    ShapeGroup,
    heading,
    legend_of,
    marker,
    paragraph,
    rectangle,
    text_width,
)
from cohortrisk.report.charts.plot import bottom_axis
from cohortrisk.report.charts.style import GRID, MUTED, PANEL_WIDTH, WASH, Series

_LINE, _LEFT = 13, 18
_TALL = 500
"""Beyond this height the axis is repeated at the top."""


class Interval(NamedTuple):
    series: Series
    estimate: float
    lower: float
    upper: float
    text: str
    """Written beside it. Where there is no estimate, it says why."""


@dataclass
class ForestPlot:
    title: str
    axis: Axis
    groups: Sequence[tuple[str, Sequence[Interval]]]
    reference: float | None = None
    """Where to draw a line to compare with."""

    def draw(self) -> Drawing:
        items, top = heading(self.title, PANEL_WIDTH)
        every = [interval for _, intervals in self.groups for interval in intervals]
        texts = max((text_width(interval.text, 9.5) for interval in every), default=0)
        scale = self.axis.fit(self._range(every), max(PANEL_WIDTH - _LEFT - texts - 12, 100))
        area: list[Item] = []
        y = 0.0
        for name, intervals in self.groups:
            label, height = paragraph(Label(6 - _LEFT, y + 9, name), PANEL_WIDTH - 12)
            area += [rectangle(2 - _LEFT, y, PANEL_WIDTH - _LEFT - 2, y + height + 3, WASH), *label]
            y += height + 5
            area += self._grid(scale, y, y + _LINE * len(intervals))
            for interval in intervals:
                area.append(_line(interval, scale, y + _LINE / 2))
                y += _LINE
            y += 3
        below, depth = bottom_axis(self.axis, scale, y + 1)
        if y > _TALL:
            top += 12
            area += [Label(scale(x), -8, text, "middle", MUTED, 10) for x, text in scale.spaced_ticks()]
        items.append(ShapeGroup(area + below, (_LEFT, top + 5)))
        return Drawing(PANEL_WIDTH, top + 5 + depth, items, legend_of(interval.series for interval in every))

    def _range(self, intervals: list[Interval]) -> list[float]:
        """Every estimate, and the limits but for wild ones, which would squeeze the rest."""
        values = [self.reference, *(interval.estimate for interval in intervals)]
        widths = sorted(one.upper - one.lower for one in intervals if isfinite(one.upper - one.lower))
        usual = [one for one in intervals if widths and one.upper - one.lower <= 4 * widths[len(widths) // 2]]
        return [value for value in values if value is not None] + [limit for one in usual for limit in one[2:4]]

    def _grid(self, scale: Scale, top: float, bottom: float) -> list[Item]:
        lines: list[Item] = [Shape([(scale(x), top), (scale(x), bottom)], GRID) for x, _ in scale.spaced_ticks()]
        if self.reference is not None:
            lines.append(Shape([(scale(self.reference), top), (scale(self.reference), bottom)], MUTED))
        return lines


def _line(interval: Interval, scale: Scale, y: float) -> ShapeGroup:
    series = interval.series
    items: list[Item] = [Label(PANEL_WIDTH - _LEFT - 4, y, interval.text, "end", MUTED, 9.5)]
    if not isnan(interval.estimate):
        middle = scale(interval.estimate)
        has_limits = not isnan(interval.lower + interval.upper)
        left, right = (scale(interval.lower), scale(interval.upper)) if has_limits else (middle, middle)
        if has_limits and right > 0 and left < scale.length:
            items.append(Shape([(max(left, 0), y), (min(right, scale.length), y)], series.colour, width=1.5))
        for is_cut, end, inward in [(left < 0, 0, 4), (right > scale.length, scale.length, -4)]:
            if is_cut:
                items.append(Shape([(end + inward, y - 3), (end, y), (end + inward, y + 3)], series.colour))
        if 0 <= middle <= scale.length:
            items.append(marker(middle, y, series))
    return ShapeGroup(items, model=series.model, tip=series.label)
