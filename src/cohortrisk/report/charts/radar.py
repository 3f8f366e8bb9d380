"""One spoke for each group, and one polygon for each series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, cos, floor, isfinite, sin, tau

from cohortrisk.report.charts.drawing import Drawing, Item, Label, Point, Shape, ShapeGroup, heading, marker, wrap
from cohortrisk.report.charts.style import GRID, INK, MUTED, PANEL_WIDTH, RULE, Series

_RADIUS = 92
MOST_SPOKES = 12


@dataclass
class Radar:
    """For measures of ranking, so the centre is chance unless a value is lower."""

    title: str
    spokes: Sequence[str]
    values: Mapping[Series, Sequence[float]]
    extent: Sequence[float]
    """Values that the rings must reach, so that several panels can share them."""

    def draw(self) -> Drawing:
        known = [value for value in self.extent if isfinite(value)]
        inner, outer = floor(min([0.5, *known]) * 10), ceil(max([0.7, *known]) * 10)

        def at(spoke: float, value: float, beyond: float = 0) -> Point:
            radius = _RADIUS * (value * 10 - inner) / (outer - inner) + beyond
            return radius * sin(tau * spoke / len(self.spokes)), -radius * cos(tau * spoke / len(self.spokes))

        items: list[Item] = []
        for ring in range(inner + 1, outer + 1):
            circle = [at(step * len(self.spokes) / 48, ring / 10) for step in range(48)]
            items.append(Shape(circle, RULE if ring == outer else GRID, closed=True))
        for spoke, name in enumerate(self.spokes):
            items += [Shape([(0, 0), at(spoke, outer / 10)], GRID), *_spoke_label(name, *at(spoke, outer / 10, 7))]
        for series, values in self.values.items():
            corners = {spoke: at(spoke, value) for spoke, value in enumerate(values) if isfinite(value)}
            # A side is left out where a value is, so that no line crosses a spoke at a made-up value.
            sides = [(corner, corners.get((spoke + 1) % len(values))) for spoke, corner in corners.items()]
            shapes = [Shape([start, end], series.colour, width=1.4, dash=series.dash) for start, end in sides if end]
            shapes += [marker(*corner, series, 0.75) for corner in corners.values()]
            items.append(ShapeGroup(shapes, model=series.model, tip=series.label))
        for ring in range(inner, outer + 1, 1 + (outer - inner) // 7):
            items.append(Label(*at(0.5, ring / 10), f"{ring / 10:.1f}", "middle", MUTED, 9))
        title, top = heading(self.title, PANEL_WIDTH)
        centre = (PANEL_WIDTH / 2, top + _RADIUS + 42)
        return Drawing(PANEL_WIDTH, centre[1] + _RADIUS + 40, [*title, ShapeGroup(items, centre)], list(self.values))


def _spoke_label(name: str, x: float, y: float) -> list[Item]:
    is_upright = abs(x) < 1
    lines = wrap(name, 100 if is_upright else PANEL_WIDTH / 2 - abs(x) - 2, 10)
    if len(lines) > 3:
        lines = [*lines[:2], lines[2][:-2] + "…"]
    first = y - 5.5 * (len(lines) - 1) + 5.5 * len(lines) * y / (_RADIUS + 7)
    return [
        Label(x, first + 11 * n, line, "middle" if is_upright else "start" if x > 0 else "end", INK, 10)
        for n, line in enumerate(lines)
    ]
