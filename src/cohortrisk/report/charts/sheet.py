"""Panels side by side under one title and legend, as a figure that stands alone."""

from collections.abc import Sequence

from cohortrisk.report.charts.drawing import Drawing, Item, Label, ShapeGroup, key_to, legend_of, paragraph
from cohortrisk.report.charts.style import INK, MUTED, PANEL_WIDTH, WARNING

_MARGIN, _GAP = 10, 10


def sheet(panels: Sequence[Drawing], columns: int, title: str, caption: str, warning: str) -> Drawing:
    cell = max(panel.width for panel in panels) + _GAP
    columns = max(1, min(columns, len(panels), int(4 * (PANEL_WIDTH + _GAP) // cell)))
    width = columns * cell - _GAP
    items: list[Item] = []
    y = 0.0

    def write(text: str, colour: str, size: float, bold: bool) -> float:
        lines, height = paragraph(Label(2, y + size * 0.7, text, colour=colour, size=size, bold=bold), width - 4)
        items.extend(lines)
        return height + 5 * bool(lines)

    y += write(warning, WARNING, 12, True)
    y += write(title, INK, 13, True)
    key, height = key_to(legend_of(series for panel in panels for series in panel.legend), width)
    items.append(ShapeGroup(key, (0, y)))
    y += height + 4
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        items += [ShapeGroup(panel.items, (place * cell, y)) for place, panel in enumerate(row)]
        y += max(panel.height for panel in row) + 6
    y += write(caption, MUTED, 10, False)
    return Drawing(width + 2 * _MARGIN, y + 2 * _MARGIN - 5, [ShapeGroup(items, (_MARGIN, _MARGIN))])
