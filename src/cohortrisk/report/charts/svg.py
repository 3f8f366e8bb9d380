"""A drawing as SVG, for a file or for the page."""

import re
from collections.abc import Mapping
from html import escape
from itertools import pairwise

from cohortrisk.report.charts.drawing import Drawing, Item, Label, Shape, ShapeGroup
from cohortrisk.report.charts.style import PAPER, TEXT_SIZE

PIXELS_PER_INCH = 120
"""Three panels then span a journal's page, with type of about 7 points."""
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_STYLE = f'fill="none" stroke-linejoin="round" font-size="{TEXT_SIZE}"'


def inline_svg(drawing: Drawing, description: str) -> str:
    role = f'role="img" aria-label="{escape(description)}"' if description else 'aria-hidden="true"'
    size = f'width="{drawing.width:.0f}" height="{drawing.height:.0f}"'
    return f"<svg {size} {_view_box(drawing)} {role} {_STYLE}>{_element(ShapeGroup(drawing.items), True)}</svg>"


def svg_file(drawing: Drawing, title: str) -> str:
    """Text stays text, so that it can be edited."""
    width, height = drawing.width / PIXELS_PER_INCH, drawing.height / PIXELS_PER_INCH
    text = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.3f}in" height="{height:.3f}in" {_view_box(drawing)} '
        f'{_STYLE} font-family="Helvetica, Arial, sans-serif"><title>{escape(title)}</title>'
        f'<rect width="100%" height="100%" fill="{PAPER}"/>{_element(ShapeGroup(drawing.items), False)}</svg>\n'
    )
    return _NOT_XML.sub(" ", text)


def _view_box(drawing: Drawing) -> str:
    return f'viewBox="0 0 {drawing.width:.0f} {drawing.height:.0f}"'


def _element(item: Item, on_page: bool) -> str:
    if isinstance(item, Shape):
        return _path(item)
    if isinstance(item, Label):
        return _text(item)
    if item.on_demand and not on_page:
        return ""
    inner = "".join([_element(child, on_page) for child in item.items])
    if on_page and (item.model or item.tip):
        model = f' data-model="{escape(item.model)}"' if item.model else ""
        tip = f"<title>{escape(item.tip)}</title>" if item.tip else ""
        inner = f"<g{model}{' data-on-demand' if item.on_demand else ''}>{tip}{inner}</g>"
    x, y = item.at
    if item.clip:
        return f'<svg x="{x:.1f}" y="{y:.1f}" width="{item.clip[0]:.1f}" height="{item.clip[1]:.1f}">{inner}</svg>'
    return f'<g transform="translate({x:.1f} {y:.1f})">{inner}</g>' if x or y else inner


def _path(shape: Shape) -> str:
    # Steps between points that are rounded first: short to write, and no error builds up.
    tenths = [(round(x * 10), round(y * 10)) for x, y in shape.points]
    steps = [(x - before_x, y - before_y) for (before_x, before_y), (x, y) in pairwise([(0, 0), *tenths])]
    course = " ".join([f"{x / 10:g} {y / 10:g}" for x, y in steps]).replace(" -", "-").replace(" 0.", " .")
    attributes = {
        "stroke": shape.stroke,
        "fill": shape.fill,
        "stroke-width": shape.width != 1 and f"{shape.width:.2g}",
        "stroke-dasharray": " ".join(map(str, shape.dash)),
        "opacity": shape.opacity != 1 and shape.opacity,
    }
    return f'<path d="m{course}{"z" * shape.closed}"{_joined(attributes)}/>'


def _text(label: Label) -> str:
    attributes = {
        "fill": label.colour,
        "text-anchor": label.anchor != "start" and label.anchor,
        "font-size": label.size != TEXT_SIZE and label.size,
        "font-weight": label.bold and "bold",
        "transform": label.upright and f"rotate(-90 {label.x:.0f} {label.y:.0f})",
    }
    baseline = label.y + 0.35 * label.size
    return f'<text x="{label.x:.0f}" y="{baseline:.0f}"{_joined(attributes)}>{escape(label.text, quote=False)}</text>'


def _joined(attributes: Mapping[str, object]) -> str:
    return "".join([f' {name}="{value}"' for name, value in attributes.items() if value])
