"""The one style of every chart. Series differ in shape as well as colour, for grey print and colour blindness."""

from dataclasses import dataclass

INK, MUTED, WARNING = "#1c2530", "#566270", "#a3330b"
RULE, GRID, WASH, PAPER = "#98a2ad", "#e6eaee", "#f1f4f6", "#ffffff"
PANEL_WIDTH = 340
"""In CSS pixels: one panel fills a phone, and three fill a page."""
TEXT_SIZE = 11

# Okabe and Ito's palette without its yellow, then Paul Tol's muted one.
_MODEL_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933"]
_GROUP_COLOURS = ["#222222", "#aa4499", "#117733", "#b8860b", "#6699cc", "#cc6677", "#44aa99"]
_DASHES: list[tuple[float, ...]] = [(), (6, 3), (2, 2), (8, 2, 2, 2)]
_SHAPES = ["circle", "square", "triangle", "diamond", "wedge"]


@dataclass(frozen=True)
class Series:
    """What a legend explains."""

    label: str
    colour: str = INK
    shape: str = "circle"
    dash: tuple[float, ...] = ()
    model: str | None = None
    """Set on a model's own series, which the page's picker can then bring forward."""


def model_series(position: int, name: str, label: str) -> Series:
    lap, place = divmod(position, len(_MODEL_COLOURS))
    return Series(label, _MODEL_COLOURS[place], _SHAPES[position % len(_SHAPES)], _DASHES[lap % len(_DASHES)], name)


def group_series(position: int, label: str) -> Series:
    """For anything that is not a model, so that it takes no model's colour."""
    colour, shape = _GROUP_COLOURS[position % len(_GROUP_COLOURS)], _SHAPES[position % len(_SHAPES)]
    return Series(label, colour, shape, _DASHES[position % len(_DASHES)])


def guide(label: str = "", dash: tuple[float, ...] = (4, 3)) -> Series:
    """For a line to compare with, such as perfect calibration. Without a label it stays out of the legend."""
    return Series(label, MUTED, "", dash)
