"""What a chart is made of, in pixels from the top left."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import cos, sin, tau
from typing import Literal, Protocol

from matplotlib import get_data_path
from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags

from cohortrisk.report.charts.style import INK, TEXT_SIZE, Series

Point = tuple[float, float]


@dataclass
class Shape:
    """A line through points, or the area within them."""

    points: Sequence[Point]
    stroke: str | None = None
    fill: str | None = None
    width: float = 1
    dash: tuple[float, ...] = ()
    opacity: float = 1
    closed: bool = False


@dataclass
class Label:
    """One line of text, centred on `y`."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = INK
    size: float = TEXT_SIZE
    bold: bool = False
    upright: bool = False
    """Reads from the bottom up."""


@dataclass
class ShapeGroup:
    items: Sequence["Item"]
    at: Point = (0, 0)
    clip: Point | None = None
    """The width and height beyond which nothing shows."""
    model: str | None = None
    tip: str = ""
    on_demand: bool = False
    """Shown only on the page, while its model is picked."""


Item = Shape | Label | ShapeGroup


@dataclass
class Drawing:
    width: float
    height: float
    items: list[Item]
    legend: list[Series] = field(default_factory=list)


class Panel(Protocol):
    title: str

    def draw(self) -> Drawing: ...


# Corners, and the width of the outline. A round outline makes an octagon a circle.
_MARKERS: dict[str, tuple[list[Point], float]] = {
    "circle": ([(2 * cos(tau * step / 8), 2 * sin(tau * step / 8)) for step in range(8)], 2.8),
    "square": ([(-2.5, -2.5), (2.5, -2.5), (2.5, 2.5), (-2.5, 2.5)], 1),
    "triangle": ([(0, -3.6), (3.3, 2.4), (-3.3, 2.4)], 1),
    "diamond": ([(0, -3.6), (3.6, 0), (0, 3.6), (-3.6, 0)], 1),
    "wedge": ([(0, 3.6), (3.3, -2.4), (-3.3, -2.4)], 1),
}


def marker(x: float, y: float, series: Series, scale: float = 1) -> Shape:
    corners, outline = _MARKERS[series.shape]
    points = [(x + dx * scale, y + dy * scale) for dx, dy in corners]
    return Shape(points, series.colour, series.colour, outline * scale, closed=True)


def rectangle(left: float, top: float, right: float, bottom: float, fill: str, opacity: float = 1) -> Shape:
    return Shape([(left, top), (right, top), (right, bottom), (left, bottom)], fill=fill, opacity=opacity, closed=True)


def swatch(series: Series) -> Drawing:
    line = Shape([(1, 6), (25, 6)], series.colour, width=1.8, dash=series.dash)
    return Drawing(26, 12, [line, marker(13, 6, series)] if series.shape else [line])


def font_file(bold: bool) -> str:
    """Matplotlib ships it, so every machine draws alike. It is wider than the fonts that browsers use instead."""
    return f"{get_data_path()}/fonts/ttf/DejaVuSans{'-Bold' if bold else ''}.ttf"


@cache
def _advance(character: str, bold: bool) -> float:
    face = get_font(font_file(bold))
    face.set_size(100, 72)
    if not face.get_char_index(ord(character)):
        return 1.0
    return face.load_char(ord(character), flags=LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


@cache
def text_width(text: str, size: float = TEXT_SIZE, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)


def wrap(text: str, width: float, size: float = TEXT_SIZE, bold: bool = False) -> list[str]:
    """Lines that fit. Only a word too long for a line is broken."""
    words = re.findall(r"[^ \t\r\n]+ ?", text)
    pieces = [piece for word in words for piece in (word if text_width(word.strip(), size, bold) > width else [word])]
    lines = [""]
    for piece in pieces:
        if lines[-1] and text_width((lines[-1] + piece).strip(), size, bold) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]


def paragraph(first: Label, width: float) -> tuple[list[Item], float]:
    """A label wrapped downwards to a width, and the height that it takes."""
    step = first.size * 1.25
    lines = wrap(first.text, width, first.size, first.bold)
    style = (first.anchor, first.colour, first.size, first.bold)
    return [Label(first.x, first.y + step * n, line, *style) for n, line in enumerate(lines)], step * len(lines)


def heading(title: str, width: float) -> tuple[list[Item], float]:
    return paragraph(Label(2, 10, title, size=12, bold=True), width - 4)


def legend_of(series: Iterable[Series]) -> list[Series]:
    """Each once, with guides last."""
    return sorted((one for one in dict.fromkeys(series) if one.label), key=lambda one: not one.shape)


def key_to(legend: Iterable[Series], width: float) -> tuple[list[Item], float]:
    """A legend in lines of this width, and the height that it takes."""
    items: list[Item] = []
    x = y = 0.0
    for series in legend:
        needed = 32 + text_width(series.label)
        if x and x + needed > width:
            x, y = 0, y + 16
        label, height = paragraph(Label(x + 32, y + 8, series.label), width - 32)
        items += [ShapeGroup(swatch(series).items, (x + 2, y + 2)), *label]
        x, y = x + needed + 14, y + height - TEXT_SIZE * 1.25
    return items, y + 18 * bool(items)
