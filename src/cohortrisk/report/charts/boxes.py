"""A flow diagram: boxes down the left, and beside each arrow what left on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

from cohortrisk.report.charts.drawing import Drawing, Item, Label, Shape, heading, paragraph, rectangle
from cohortrisk.report.charts.style import MUTED, PANEL_WIDTH, WASH

_ARROW, _RIGHT = 30, PANEL_WIDTH - 30


@dataclass
class Boxes:
    title: str
    steps: Sequence[tuple[str, str]]
    """What is written beside the arrow into a box, and what in it."""

    def draw(self) -> Drawing:
        items, y = heading(self.title, PANEL_WIDTH)
        y += 6
        for position, (beside, inside) in enumerate(self.steps):
            if position:
                items += [Label(_ARROW + 12, y + 13, beside, colour=MUTED, size=10), *_arrow(y, y + 26)]
                y += 26
            text, height = paragraph(Label(12, y + 14, inside), _RIGHT - 22)
            items += [rectangle(2, y, _RIGHT, y + height + 14, WASH), *text]
            y += height + 14
        return Drawing(PANEL_WIDTH, y + 8, items)


def _arrow(top: float, bottom: float) -> list[Item]:
    head = [(_ARROW - 3.5, bottom - 7), (_ARROW + 3.5, bottom - 7), (_ARROW, bottom)]
    return [Shape([(_ARROW, top), (_ARROW, bottom - 7)], MUTED), Shape(head, fill=MUTED, closed=True)]
