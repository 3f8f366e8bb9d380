"""One spoke for each group, and one polygon for each model."""

from collections.abc import Mapping, Sequence
from math import ceil, floor

import numpy as np
from matplotlib.figure import Figure

from cohortrisk.plots import style
from cohortrisk.plots.style import MUTED, Series, plain, tag, theme

MOST_SPOKES = 12
_LEGEND = 0.45


@theme()
def draw_radars(panels: Mapping[str, Mapping[Series, Sequence[float]]], spokes: Sequence[str]) -> Figure:
    """For measures of ranking, so the centre is chance unless a value is lower. All panels share their rings."""
    every = np.array([values for panel in panels.values() for values in panel.values()], float)
    inner, outer = floor(10 * min(0.5, np.nanmin(every))), ceil(10 * max(0.7, np.nanmax(every)))
    columns = 2 if len(panels) in (2, 4) else 3
    cell, rows = style.TWO_COLUMNS / columns, ceil(len(panels) / columns)
    side = cell - 1.25
    row = side + 1.05
    total = style.TOP_MARGIN + rows * row + _LEGEND
    figure, handles = Figure((style.TWO_COLUMNS, total)), {}
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    for place, (title, panel) in enumerate(panels.items()):
        down, along = divmod(place, columns)
        left, bottom = (along + 0.5) * cell - side / 2, total - style.TOP_MARGIN - (down + 1) * row + 0.35
        box = (left / style.TWO_COLUMNS, bottom / total, side / style.TWO_COLUMNS, side / total)
        axes = figure.add_axes(box, polar=True, theta_offset=np.pi / 2, theta_direction=-1)
        axes.set_xticks(angles[:-1], [plain(name, 0.6) for name in spokes], size=5.5)
        axes.tick_params(axis="x", pad=5)
        axes.set(ylim=(inner / 10, outer / 10), rlabel_position=180 / len(spokes))
        axes.set_yticks(np.arange(inner + 1, outer + 1) / 10)
        axes.tick_params(axis="y", labelsize=5, labelcolor=MUTED)
        axes.grid(color=style.RULE, linewidth=0.3)
        axes.set_title(plain(title, cell - 0.1, bold=True), loc="center", pad=27)
        for series, values in panel.items():
            look = {"color": series.colour, "marker": series.marker, "linestyle": series.dash, "markersize": 2}
            (handles[series],) = axes.plot(angles, [*values, values[0]], linewidth=0.8, **look)
            tag(handles[series], series.model)
    labels = [plain(series.label, 1.9) for series in handles]
    figure.legend(list(handles.values()), labels, loc="lower center", ncols=3)
    return figure
