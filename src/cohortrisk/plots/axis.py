"""What an axis shows, and its ticks."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from math import inf, log10

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator

from cohortrisk.plots.numbers import significant
from cohortrisk.plots.style import plain


@dataclass(frozen=True)
class Axis:
    label: str
    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    percent: bool = False
    ratio: bool = False
    """On a logarithmic scale."""
    first_tick: float = -inf
    categories: Sequence[str] = ()

    def span(self, values: Sequence[float] | np.ndarray) -> tuple[float, float]:
        """Its limits: those that were set, or else just beyond these values."""
        if self.categories:
            return -0.6, len(self.categories) - 0.4
        known = np.asarray(values, float)
        known = known[np.isfinite(known) & ((known > 0) | (not self.ratio))]
        known = np.log(known) if self.ratio else known
        low, high = (known.min(), known.max()) if known.size else (0.0, 0.0)
        margin = 0.07 * (high - low) or 0.1
        low, high = np.exp([low - margin, high + margin]) if self.ratio else (low - margin, high + margin)
        low, high = low if self.low is None else self.low, high if self.high is None else self.high
        return low, high if high > low else low + 0.1

    def apply(self, axes: Axes, side: str, span: tuple[float, float], inches: float) -> None:
        """`side` is x or y, and `inches` its length."""
        axis, room = getattr(axes, f"{side}axis"), max(int(inches / 0.36), 2)
        if self.ratio:
            axes.set(**{f"{side}scale": "log"})
            axis.set_minor_locator(NullLocator())
        getattr(axes, f"set_{side}lim")(span)
        axis.set_label_text(plain(self.label, inches + 0.35))
        axis.set_tick_params(labelsize=mpl.rcParams["xtick.labelsize" if side == "x" else "ytick.labelsize"])
        if self.categories:
            width = 1.1 * inches / len(self.categories)
            axis.set_ticks(range(len(self.categories)), [plain(one, width) for one in self.categories], size=5.5)
            return
        ticks = _ratio_ticks(*span, room) if self.ratio else _even_ticks(*span, room)
        axis.set_major_locator(FixedLocator([tick for tick in ticks if tick >= self.first_tick]))
        axis.set_major_formatter(_as_percent if self.percent else _as_number)


def _as_percent(value: float, _: int) -> str:
    return significant(100 * value) + "%"


def _as_number(value: float, _: int) -> str:
    return significant(value, 4)


def _even_ticks(low: float, high: float, room: int) -> list[float]:
    ticks = np.asarray(MaxNLocator(room + 1, steps=[1, 2, 5, 10]).tick_values(low, high)).round(12)
    return [tick for tick in ticks if low - 1e-9 <= tick <= high + 1e-9]


def _ratio_ticks(low: float, high: float, room: int) -> list[float]:
    if log10(high / low) < 0.6:
        return _even_ticks(low, high, room)
    for multiples in [(1, 2, 5), (1, 3), (1,)]:
        found = LogLocator(subs=multiples, numticks=1000).tick_values(low, high)
        if len(ticks := [tick for tick in found if low <= tick <= high]) <= room + 1:
            break
    return ticks[:: 1 + (len(ticks) - 1) // (room + 1)] if ticks else []
