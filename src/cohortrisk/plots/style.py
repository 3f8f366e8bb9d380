"""The one look of every figure. Series differ in shape as well as colour, for grey print and colour blindness."""

import textwrap
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from unicodedata import east_asian_width

import matplotlib as mpl
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from cohortrisk.files.xml_text import for_xml
from cohortrisk.plots.fonts import add_fallback_fonts, with_numbers

INK, MUTED, WARNING, RULE, WASH = "#1c2530", "#566270", "#a3330b", "#98a2ad", "#f1f4f6"
ONE_COLUMN, COLUMN_AND_A_HALF, TWO_COLUMNS = 3.5, 5.5, 7.2
"""Journals' widths, in inches."""
TOP_MARGIN = 0.16
"""In inches. It is left free for the mark of simulated data."""
MODEL_TAG, BAND_TAG = "model:", "band:"
"""An artist's `gid` is one of these and a model's name, so that a page can bring that model forward."""

# Okabe and Ito's palette without its yellow, then Paul Tol's muted one.
_MODEL_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933"]
_GROUP_COLOURS = ["#222222", "#aa4499", "#117733", "#b8860b", "#6699cc", "#cc6677", "#44aa99"]
_DASHES = ["-", "--", "-.", ":"]
_MARKERS = "os^Dv"
_SETTINGS: dict[str, Any] = {
    **sns.axes_style("ticks"),
    **sns.plotting_context("paper"),
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize", "legend.fontsize"], 7),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], 6.5),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"], 2.5),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon", "text.usetex"], False),
    **dict.fromkeys(["text.color", "axes.labelcolor"], INK),
    "font.family": "DejaVu Sans",
    "axes.prop_cycle": cycler(color=_MODEL_COLOURS),
    "axes.titley": 1.0,  # Matplotlib otherwise measures every axis again to place a title.
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "lines.markersize": 3.2,
    "text.parse_math": True,  # Or the escapes of `plain` would show.
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_chosen: ContextVar[Mapping[str, Any] | None] = ContextVar("theme", default=None)
_P = ParamSpec("_P")
_Result = TypeVar("_Result")


class theme:
    """Figures made within it take these matplotlib settings, and any seaborn palette, in place of ours.

    On a function that draws a figure, it also finds fonts for the characters that the chosen one lacks.
    """

    def __init__(self, rc: Mapping[str, Any] | None = None, *, palette: Any = None) -> None:
        self._own, self._undo = dict(rc or {}), ExitStack()
        if palette is not None:
            self._own["axes.prop_cycle"] = cycler(color=sns.color_palette(palette).as_hex())

    def __enter__(self) -> None:
        own = {**(_chosen.get() or {}), **self._own}
        self._undo.enter_context(mpl.rc_context(_SETTINGS | own))  # type: ignore[arg-type]
        self._undo.callback(_chosen.reset, _chosen.set(own))

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def __call__(self, draw: Callable[_P, _Result]) -> Callable[_P, _Result]:
        @wraps(draw)
        def themed(*arguments: _P.args, **options: _P.kwargs) -> _Result:
            with theme(self._own):
                if isinstance(drawn := draw(*arguments, **options), Figure):
                    add_fallback_fonts(drawn)
                return drawn

        return themed


@dataclass(frozen=True)
class Series:
    """What a legend, or a forest plot's row, names."""

    label: str
    colour: str = INK
    marker: str = "o"
    dash: Any = "-"
    model: str | None = None


def model_series(position: int, name: str, label: str) -> Series:
    colours = (_SETTINGS | dict(_chosen.get() or {}))["axes.prop_cycle"].by_key()["color"]
    dash = _DASHES[position // 3 % len(_DASHES)]
    return Series(label, colours[position % len(colours)], _MARKERS[position % len(_MARKERS)], dash, name)


def group_series(position: int, label: str) -> Series:
    """For anything that is not a model, so that it takes no model's colour."""
    colour, marker = _GROUP_COLOURS[position % len(_GROUP_COLOURS)], _MARKERS[position % len(_MARKERS)]
    return Series(label, colour, marker, _DASHES[position % len(_DASHES)])


def guide(label: str = "", dash: str = "--") -> Series:
    """For a line to compare with, such as perfect calibration. Without a label it stays out of the legend."""
    return Series(label, RULE, "", dash)


def tag(artist: Artist, model: str | None, kind: str = MODEL_TAG) -> None:
    if model:
        artist.set_gid(kind + model)


def line_height() -> float:
    """In inches."""
    return 1.25 * mpl.rcParams["font.size"] / 72


def character_width(*, bold: bool = False) -> float:
    """In inches, and on the wide side, since measuring each text would take longer than drawing it."""
    return (0.66 if bold else 0.57) * mpl.rcParams["font.size"] / 72


def text_width(line: str, *, bold: bool = False) -> float:
    """In inches. Chinese, Japanese and Korean characters count twice."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in line) * character_width(bold=bold)


def plain(text: str, inches: float = 100, *, bold: bool = False) -> str:
    """Wrapped to a width, and never read as mathematics."""
    text = with_numbers(for_xml(text))
    mean_width = character_width(bold=bold) if text.isascii() else text_width(text, bold=bold) / len(text)
    lines = textwrap.wrap(text, max(int(inches / mean_width), 4))
    return "\n".join(lines).replace("$", r"\$")


def lines_in(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def mark_simulated(figure: Figure) -> Figure:
    """Say on the figure itself that its data are made up, since figures travel without their captions."""
    top = 1 - 0.03 / figure.get_figheight()
    if not any(text.get_gid() == "simulated" for text in figure.texts):
        words = "SIMULATED data: not a finding"
        figure.text(0.005, top, words, color=WARNING, weight="bold", size=7, va="top", gid="simulated")
    return figure
