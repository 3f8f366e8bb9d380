"""What can be drawn between two axes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import nan
from typing import Any, ClassVar

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes

from cohortrisk.plots.style import BAND_TAG, Series, tag


@dataclass
class Mark:
    series: Series
    x: Any
    y: Any
    lower: Any = nan
    upper: Any = nan
    alpha: ClassVar[float] = 1

    @cached_property
    def known(self) -> np.ndarray:
        """A row of x, y and limits for each point that has a value."""
        rows = np.column_stack(np.broadcast_arrays(self.x, self.y, self.lower, self.upper)).astype(float)
        return rows[np.isfinite(rows[:, :2]).all(axis=1)]

    def draw(self, axes: Axes) -> None:
        raise NotImplementedError


@dataclass
class Line(Mark):
    _: KW_ONLY
    hides_band: bool = False
    """Among many lines, a band is drawn but not visible, until a reader asks for it."""

    def draw(self, axes: Axes) -> None:
        """Its band. `draw_lines` does the rest."""
        (x, _, lower, upper), series = self.known.T, self.series
        if np.isfinite(lower + upper).any():
            band = axes.fill_between(x, lower, upper, color=series.colour, alpha=0.18, linewidth=0)
            band.set_visible(not self.hides_band)
            tag(band, series.model, *([BAND_TAG] if self.hides_band else []))


def draw_lines(axes: Axes, lines: Sequence[Line]) -> None:
    """In one call, since each call of seaborn's takes as long as making a panel."""
    if not lines:
        return
    x, y, *_ = np.vstack([line.known for line in lines]).T
    units = np.repeat(range(len(lines)), [len(line.known) for line in lines]) if len(lines) > 1 else None
    sns.lineplot(x=x, y=y, units=units, estimator=None, errorbar=None, sort=False, legend=False, ax=axes)
    for line, drawn in zip(lines, axes.lines[-len(lines) :], strict=True):
        drawn.set(color=line.series.colour, linestyle=line.series.dash)
        tag(drawn, line.series.model)


@dataclass
class Points(Mark):
    def draw(self, axes: Axes) -> None:
        (x, y, lower, upper), series = self.known.T, self.series
        tag(axes.vlines(x, lower, upper, color=series.colour, linewidth=0.6), series.model)
        tag(axes.plot(x, y, series.marker, color=series.colour, markeredgewidth=0)[0], series.model)


@dataclass
class Bars(Mark):
    _: KW_ONLY
    width: float = 0.8

    def draw(self, axes: Axes) -> None:
        x, y, lower, upper = self.known.T
        axes.bar(x, y, self.width, color=self.series.colour, linewidth=0)
        axes.vlines(x, lower, upper, color="black", linewidth=0.6)


@dataclass
class Steps(Mark):
    """A histogram: `x` holds each bin's two ends in turn, and `y` its height twice."""

    _: KW_ONLY
    base: float = 0
    alpha = 0.55

    def draw(self, axes: Axes) -> None:
        x, y, *_ = self.known.T
        axes.fill_between(x, self.base, y, color=self.series.colour, alpha=self.alpha, linewidth=0)


def through_midpoints(line: Line) -> Line:
    """A curve that was rounded for privacy moves in steps, and its true path runs near their midpoints."""
    if len(rows := line.known) < 3:
        return line
    runs = np.split(rows, np.flatnonzero(np.diff(rows[:, 1])) + 1)
    # A stretch at zero or one is no effect of rounding: nobody's risk is that high, or that low.
    points = [run if run[0, 1] in (0, 1) else run.mean(axis=0, keepdims=True) for run in runs]
    first, last = rows[: int(len(runs[0]) > 1)], rows[len(rows) - int(len(runs[-1]) > 1) :]
    return Line(line.series, *np.vstack([first, *points, last]).T, hides_band=line.hides_band)
