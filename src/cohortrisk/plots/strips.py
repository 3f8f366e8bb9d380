"""Wide panels one above the other, for many sites or periods along one shared axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cohortrisk.plots import style
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.marks import Points
from cohortrisk.plots.style import MUTED, RULE, WASH, line_height, plain, tag, theme

_LEFT, _RIGHT, _ABOVE, _HEIGHT, _BELOW = 0.6, 0.25, 0.25, 1.25, 0.45
_MOST_LABELS, _CROWDED, _KEY_COLUMNS = 12, 60, 2
_BAND = "#dce6ee"


@dataclass
class Strip:
    title: str
    up: Axis
    points: Sequence[Points]
    reference: float | None = None
    mean: float = np.nan
    band: tuple[float, float] = (np.nan, np.nan)
    """With `mean`, a pooled estimate and its prediction interval."""


@dataclass
class Along:
    """The shared axis. Its places are numbered from 0."""

    label: str
    places: int
    names: Sequence[str] = ()
    shaded_from: int | None = None
    shading: str = ""
    """What the shaded places are."""


@theme()
def draw_strips(strips: Sequence[Strip], along: Along) -> Figure:
    width, inner = style.TWO_COLUMNS, style.TWO_COLUMNS - _LEFT - _RIGHT
    series = dict.fromkeys(points.series for strip in strips for points in strip.points if len(points.known))
    keys: list[Line2D | Patch] = [
        Line2D([], [], color=one.colour, marker=one.marker, linestyle="", label=plain(one.label, 3)) for one in series
    ]
    if any(np.isfinite(strip.mean) for strip in strips):
        keys += [Line2D([], [], color=style.INK, linewidth=0.8, label="Pooled mean")]
        keys += [Patch(color=_BAND, label="What to expect at a new site (95% prediction interval)")]
    if along.shaded_from is not None:
        keys.append(Patch(color=WASH, label=along.shading))
    lines = sum(style.lines_in(str(key.get_label())) + 0.45 for key in keys)
    row = _ABOVE + _HEIGHT + _BELOW
    total = style.TOP_MARGIN + len(strips) * row + ceil(lines / _KEY_COLUMNS + 1) * line_height()
    figure = Figure((width, total))
    for place, strip in enumerate(strips, 1):
        bottom = total - style.TOP_MARGIN - place * row + _BELOW
        _fill(figure.add_axes((_LEFT / width, bottom / total, inner / width, _HEIGHT / total)), strip, along)
    figure.legend(handles=keys, loc="lower center", ncols=_KEY_COLUMNS, borderaxespad=0)
    return figure


def _fill(axes: Axes, strip: Strip, along: Along) -> None:
    known = np.vstack([np.empty((0, 4)), *(points.known for points in strip.points)])
    # Among many, the widest intervals run off the axis, or they would leave the others no room.
    cut = 10 * (len(known) > _CROWDED / 2)
    sides = [(known[:, 2], cut), (known[:, 3], 100 - cut)]
    limits = [np.nanpercentile(side, share) for side, share in sides if np.isfinite(side).any()]
    guides = [*strip.band, *([] if strip.reference is None else [strip.reference])]
    low, high = strip.up.span([*known[:, 1], *limits, *guides])
    strip.up.apply(axes, "y", (low, high), _HEIGHT)
    axes.set_title(plain(strip.title), pad=5)
    ticks = range(0, len(along.names), ceil(along.places / _MOST_LABELS))
    axes.set_xticks(ticks, [plain(along.names[place]) for place in ticks])
    axes.set(xlim=(-0.6, along.places - 0.4), xlabel=plain(along.label))
    if along.shaded_from is not None:
        axes.axvspan(along.shaded_from - 0.5, along.places, color=WASH, linewidth=0)
    if np.isfinite(strip.band).all():
        axes.axhspan(*strip.band, color=_BAND, linewidth=0)
    if np.isfinite(strip.mean):
        axes.axhline(strip.mean, color=style.INK, linewidth=0.8)
    if strip.reference is not None:
        axes.axhline(strip.reference, color=RULE, linewidth=0.8, linestyle="--")
    if not len(known):
        axes.text(0.5, 0.6, "Withheld or not estimable", ha="center", color=MUTED, transform=axes.transAxes)
    is_crowded = along.places > _CROWDED
    for number, points in enumerate(strip.points):
        (x, y, lower, upper), series = points.known.T, points.series
        x = x + 0.5 * ((number + 0.5) / len(strip.points) - 0.5)
        ends = lower.clip(low, high), upper.clip(low, high)
        tag(axes.vlines(x, *ends, color=series.colour, linewidth=0.3 if is_crowded else 0.7), series.model)
        look: dict[str, Any] = {"color": series.colour, "markeredgewidth": 0, "markersize": 1.8 if is_crowded else 3.6}
        tag(axes.plot(x, y.clip(low, high), series.marker, **look)[0], series.model)
