"""A grid of numbers on colours, with nested headings down its side and across its top."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import isfinite

from matplotlib import colormaps
from matplotlib.colors import to_hex

from cohortrisk.report.charts.drawing import Drawing, Label, heading, paragraph, rectangle, text_width, wrap
from cohortrisk.report.charts.style import GRID, INK, MUTED, PANEL_WIDTH, PAPER

_HEIGHT, _GAP = 18, 5
_SIGNED, _RISING = colormaps["RdBu_r"], colormaps["YlOrBr"]
Key = tuple[str, ...]
"""A row's or column's value of each of its variables, outermost first."""


@dataclass
class Heatmap:
    title: str
    row_names: Sequence[str]
    column_names: Sequence[str]
    cells: Mapping[tuple[Key, Key], tuple[float, str]]
    """For each row and column, a value and its text."""
    limit: float
    """The value with the strongest colour."""
    is_signed: bool = False

    def draw(self) -> Drawing:
        rows, columns = (list(dict.fromkeys(keys)) for keys in zip(*self.cells, strict=True))
        widths = [
            max(text_width(text, 10) for text in [*name.split(), *level]) + 10
            for name, level in zip(self.row_names, zip(*rows, strict=True), strict=True)
        ]
        inside = [*(text for _, text in self.cells.values()), *(key[-1] for key in columns)]
        cell = max(28, *(text_width(text, 10) + 7 for text in inside))
        left = max(sum(widths), 70)
        xs = _offsets(columns, left, cell)
        width = max(xs[-1] + cell + 4, PANEL_WIDTH)
        items, y = heading(self.title, width)
        names = [wrap(name, room - 6, 10) for name, room in zip(self.row_names, widths, strict=True)]
        y += 8 + max(0, 12 * max(map(len, names)) - 29 * len(self.column_names))
        for depth, name in enumerate(self.column_names):
            items.append(Label((left + xs[-1] + cell) / 2, y + 6, name, "middle", MUTED, 10))
            width, tallest = max(width, (left + xs[-1] + cell + text_width(name, 10)) / 2 + 2), 0.0
            for first, last, text in _spans(columns, depth):
                start, end = xs[first], xs[last] + cell
                label, height = paragraph(Label((start + end) / 2, y + 20, text, "middle", size=10), end - start)
                items += [*label, rectangle(start, y + 12, end - 1, y + 13, GRID)]
                tallest = max(tallest, height)
            y += tallest + 17
        ys = _offsets(rows, y, _HEIGHT)
        for depth, lines in enumerate(names):
            x = left - sum(widths[depth:]) + widths[depth] / 2
            items += [Label(x, y - 8 - 12 * n, line, "middle", MUTED, 10) for n, line in enumerate(lines[::-1])]
            for first, last, text in _spans(rows, depth):
                items.append(Label(x, (ys[first] + ys[last] + _HEIGHT) / 2, text, "middle", size=10))
        for top, row in zip(ys, rows, strict=True):
            for x, column in zip(xs, columns, strict=True):
                value, text = self.cells[row, column]
                fill, ink = self._colours(value)
                items.append(rectangle(x, top, x + cell - 1, top + _HEIGHT - 1, fill))
                items.append(Label(x + cell / 2, top + _HEIGHT / 2, text, "middle", ink, 10))
        return Drawing(width, ys[-1] + _HEIGHT + 6, items)

    def _colours(self, value: float) -> tuple[str, str]:
        if not isfinite(value):
            return GRID, MUTED
        share = value / (self.limit or 1)
        colour = _SIGNED(0.5 + 0.42 * share) if self.is_signed else _RISING(0.88 * share)
        return to_hex(colour), PAPER if 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2] < 0.47 else INK


def _offsets(keys: Sequence[Key], start: float, size: float) -> list[float]:
    """Where each row or column starts, with a gap wherever an outer heading changes."""
    offsets = [start]
    for before, key in pairwise(keys):
        offsets.append(offsets[-1] + size + _GAP * sum(before[:depth] != key[:depth] for depth in range(len(key))))
    return offsets


def _spans(keys: Sequence[Key], depth: int) -> Iterator[tuple[int, int, str]]:
    for key, run in groupby(range(len(keys)), lambda position: keys[position][: depth + 1]):
        positions = list(run)
        yield positions[0], positions[-1], key[-1]
