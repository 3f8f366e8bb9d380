"""The flow of participants, as boxes and arrows."""

from collections.abc import Mapping, Sequence
from math import ceil

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cohortrisk.plots import style
from cohortrisk.plots.panels import in_a_row
from cohortrisk.plots.style import MUTED, RULE, WASH, line_height, lines_in, plain, theme

_ARROW, _MARGIN = 0.26, 0.06


@theme()
def draw_flow(cohorts: Mapping[str, Sequence[tuple[str, str]]]) -> Figure:
    """Each cohort's steps: what is written beside the arrow that leads to a box, and what is written in the box."""
    columns = in_a_row(len(cohorts))
    width = style.ONE_COLUMN if columns == 1 else style.TWO_COLUMNS
    cell = width / columns
    box = cell - 2 * _MARGIN
    titles = [plain(title, box, bold=True) for title in cohorts]
    head = max(map(lines_in, titles)) * line_height() + 0.08
    texts = [[(arrow, plain(words, box - 0.1)) for arrow, words in steps] for steps in cohorts.values()]
    row = head + max(sum(_height(words) + _ARROW for _, words in steps) for steps in texts) - _ARROW / 2
    total = style.TOP_MARGIN + ceil(len(cohorts) / columns) * row

    figure = Figure((width, total))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(total, 0))
    axes.set_axis_off()
    for place, (title, steps) in enumerate(zip(titles, texts, strict=True)):
        down, along = divmod(place, columns)
        left, y = along * cell + _MARGIN, style.TOP_MARGIN + down * row + head
        axes.text(left, y - 0.05, title, weight="bold", va="bottom")
        for position, (arrow, words) in enumerate(steps):
            if position:
                x, line = left + 0.16, {"arrowstyle": "-|>", "color": MUTED, "lw": 0.7, "shrinkA": 0, "shrinkB": 0}
                axes.annotate("", (x, y), (x, y - _ARROW), arrowprops=line)
                axes.text(x + 0.08, y - _ARROW / 2, arrow, va="center", color=MUTED, size="small")
            axes.add_patch(Rectangle((left, y), box, _height(words), facecolor=WASH, edgecolor=RULE, linewidth=0.6))
            axes.text(left + 0.06, y + _height(words) / 2, words, va="center")
            y += _height(words) + _ARROW
    return figure


def _height(words: str) -> float:
    return lines_in(words) * line_height() + 0.1
