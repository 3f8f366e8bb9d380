"""A nomogram: rulers, one under another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohortrisk.plots import style
from cohortrisk.plots.style import INK, RULE, line_height, lines_in, plain, text_width, theme

_NAMES, _MARGIN, _ROW, _TICK, _TALLEST = 1.9, 0.35, 0.36, 0.035, 8.4


class Ruler(NamedTuple):
    label: str
    places: Sequence[float]
    """Of its marks, from 0 to 1 across the figure."""
    marks: Sequence[str]
    is_ordered: bool = True
    is_bold: bool = False


@theme()
def draw_nomogram(rulers: Sequence[Ruler]) -> Figure:
    width = style.TWO_COLUMNS
    lines = [line for ruler in rulers for line in _one_way(ruler)]
    names = [plain(line.label, _NAMES - _MARGIN, bold=line.is_bold) for line in lines]
    heights = np.array([max(_ROW, lines_in(name) * line_height() + 0.06) for name in names])
    heights *= min(1, _TALLEST / heights.sum())
    total = style.TOP_MARGIN + heights.sum() + 0.1
    figure = Figure((width, total))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(total, 0))
    axes.set_axis_off()
    for line, name, y in zip(lines, names, style.TOP_MARGIN + heights.cumsum() - heights / 2, strict=True):
        axes.text(0.05, y, name, va="center", weight="bold" if line.is_bold else "normal")
        _draw_ruler(axes, line, _NAMES + np.asarray(line.places) * (width - _NAMES - _MARGIN), y)
    return figure


def _one_way(ruler: Ruler) -> list[Ruler]:
    """A curve that turns back gets a line for each direction."""
    directions = np.sign(np.diff(ruler.places))
    turns = np.flatnonzero((directions[1:] * directions[:-1] < 0) & ruler.is_ordered) + 1
    ends = [0, *turns, len(ruler.places) - 1]
    return [
        Ruler("" if start else ruler.label, ruler.places[start : end + 1], ruler.marks[start : end + 1], *ruler[3:])
        for start, end in pairwise(ends)
    ]


def _draw_ruler(axes: Axes, ruler: Ruler, x: np.ndarray, y: float) -> None:
    """A mark's label goes above the line, or else below it. Crowded numbers are left out, but never a category."""
    colour = INK if ruler.is_bold else style.MUTED
    axes.hlines(y, _NAMES, max(x.min(), _NAMES), color=RULE, linewidth=0.4, linestyle=":")
    axes.hlines(y, x.min(), x.max(), color=colour, linewidth=0.8)
    marks: list[tuple[float, int, str]] = []
    free_from = {-1: -np.inf, 1: -np.inf}
    for place, text in sorted(zip(x, ruler.marks, strict=True)):
        reach = 0.45 * text_width(text) + 0.02
        if side := next((side for side in free_from if place - reach >= free_from[side]), 0):
            marks.append((place, side, text))
            free_from[side] = place + reach
        elif not ruler.is_ordered:
            marks[-1] = (*marks[-1][:2], f"{marks[-1][2]} \u2264 {text}")
            marks.append((place, marks[-1][1], ""))
    axes.vlines([one[0] for one in marks], y, [y + one[1] * _TICK for one in marks], color=colour, linewidth=0.6)
    for place, side, text in marks:
        upright = "bottom" if side < 0 else "top"
        axes.text(place, y + side * (_TICK + 0.01), plain(text), ha="center", va=upright, size="small")
