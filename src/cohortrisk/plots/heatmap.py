"""A chart of risks, coloured and written out."""

from itertools import groupby

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from cohortrisk.plots import style
from cohortrisk.plots.style import line_height, lines_in, plain, theme

_CELL_HEIGHT, _LEVEL_WIDTH = 0.15, 0.62


@theme()
def draw_heatmap(values: pd.DataFrame, texts: np.ndarray, limit: float, *, is_signed: bool) -> Figure:
    """Rows and columns have named levels of labels. Colours run from zero, or from minus the limit, to the limit."""
    rows, columns = values.index, values.columns
    left = _LEVEL_WIDTH * rows.nlevels + 0.05
    width = style.TWO_COLUMNS if len(columns) > 8 else style.COLUMN_AND_A_HALF
    names = [plain(str(name), _LEVEL_WIDTH - 0.04) for name in rows.names]
    inner, level_height = width - left - 0.05, 2.4 * line_height()
    head = style.TOP_MARGIN + max(level_height * columns.nlevels, max(map(lines_in, names)) * line_height() + 0.05)
    height = _CELL_HEIGHT * len(rows)
    total = head + height + 0.05

    figure = Figure((width, total))
    axes = figure.add_axes((left / width, 0.05 / total, inner / width, height / total))
    sns.heatmap(
        values.to_numpy(float),
        annot=texts,
        fmt="",
        annot_kws={"size": min(6, 24 * inner / len(columns))},
        cmap="vlag" if is_signed else "rocket_r",
        vmin=-limit if is_signed else 0,
        vmax=limit,
        linewidths=0.3,
        xticklabels=False,
        yticklabels=False,
        cbar=False,
        ax=axes,
    )
    across, down = len(columns) / inner, 1 / _CELL_HEIGHT
    for level, name in enumerate(names):
        x = -(rows.nlevels - level - 0.5) * _LEVEL_WIDTH * across
        axes.text(x, -0.2, name, ha="center", va="bottom", color=style.MUTED, size="small")
        for start, size, label in _runs(rows, level):
            axes.text(x, start + size / 2, plain(label, _LEVEL_WIDTH), ha="center", va="center", size="small")
            if level < rows.nlevels - 1 and start:
                axes.axhline(start, color="white", linewidth=2)
    for level, variable in enumerate(columns.names):
        y = -(columns.nlevels - level - 1) * level_height * down - 0.2
        look = {"ha": "center", "va": "bottom", "size": "small"}
        axes.text(len(columns) / 2, y - line_height() * down, plain(str(variable)), look, color=style.MUTED)
        for start, size, label in _runs(columns, level):
            axes.text(start + size / 2, y, plain(label), look)
            if level < columns.nlevels - 1 and start:
                axes.axvline(start, color="white", linewidth=2)
    return figure


def _runs(index: pd.Index, level: int) -> list[tuple[int, int, str]]:
    """Where each label of a level starts, and how many cells it spans."""
    runs, start = [], 0
    for key, cells in groupby(index, lambda labels: labels[: level + 1]):
        runs.append((start, size := len(list(cells)), key[-1]))
        start += size
    return runs
