"""An axis: its range, its ticks, and where a value falls on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import isfinite, log

from matplotlib.ticker import MaxNLocator

from cohortrisk.report.charts.drawing import text_width


@dataclass
class Axis:
    label: str
    low: float | None = None
    high: float | None = None
    """A limit that is not given is taken from the data."""
    percent: bool = False
    ratio: bool = False
    """A logarithmic scale, on which a half is as far from 1 as a double."""
    categories: Sequence[str] = ()
    """Names for the positions 0, 1, 2 and so on."""

    def fit(self, values: Iterable[float], length: float) -> "Scale":
        if self.categories:
            return Scale(-0.5, len(self.categories) - 0.5, length, list(enumerate(self.categories)))
        shown = [value for value in values if isfinite(value) and (value > 0 or not self.ratio)]
        low = min(shown, default=float(self.ratio)) if self.low is None else self.low
        high = max(shown, default=1.0) if self.high is None else self.high
        if self.ratio:
            return _ratio_scale(low / 1.08, high * 1.08, length)
        margin = (high - low) * 0.04 if high - low > 1e-9 else max(abs(high) * 0.1, 0.01)
        low, high = low - margin * (self.low is None), max(high, low) + margin * (self.high is None or high <= low)
        ticks = [(value, self.tick_text(value)) for value in _round_values(low, high, int(length // 36))]
        return Scale(low, high, length, ticks)

    def tick_text(self, value: float) -> str:
        return (f"{value * 100:.6g}%" if self.percent else f"{value:,.6g}").replace("-", "\N{MINUS SIGN}")


@dataclass
class Scale:
    low: float
    high: float
    length: float
    ticks: Sequence[tuple[float, str]]
    ratio: bool = False

    def __call__(self, value: float) -> float:
        """Pixels from the low end. What lies far outside is brought nearer, where it is still clipped."""
        if self.ratio:
            share = log(max(value, 1e-300) / self.low) / log(self.high / self.low)
        else:
            share = (value - self.low) / (self.high - self.low)
        return min(max(share, -20), 20) * self.length

    def spaced_ticks(self) -> Sequence[tuple[float, str]]:
        """The ticks whose texts fit side by side."""
        widest = max((text_width(text, 10) for _, text in self.ticks), default=0) + 5
        kept: list[tuple[float, str]] = []
        for tick in self.ticks:
            if not kept or self(tick[0]) - self(kept[-1][0]) >= widest:
                kept.append(tick)
        return kept


@cache
def _round_values(low: float, high: float, most: int) -> list[float]:
    values = MaxNLocator(max(most, 2), steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    return [round(float(value), 12) + 0.0 for value in values if low - 1e-12 <= value <= high + 1e-12]


def _ratio_scale(low: float, high: float, length: float) -> Scale:
    if high / low < 2.5:
        values = _round_values(low, high, 5)
    elif high / low < 8 and low > 0.2 and high < 5:
        values = [0.25, 0.5, 0.7, 1, 1.5, 2, 3, 4]
    else:
        steps = (1, 2, 5) if high / low < 30 else (1,)
        values = [step * 10.0**power for power in range(-9, 9) for step in steps]
    return Scale(low, high, length, [(value, f"{value:g}") for value in values if low <= value <= high], ratio=True)
