"""A drawing as pixels, by matplotlib's rasterizer."""

import warnings
from math import ceil

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from cohortrisk.report.charts.drawing import Drawing, Group, Item, Label, Shape, font, rectangle, text_width
from cohortrisk.report.charts.style import PAPER
from cohortrisk.report.charts.svg import PIXELS_PER_INCH

DPI = 300
_SCALE = DPI / PIXELS_PER_INCH


def rasterize(drawing: Drawing) -> Image.Image:
    width, height = ceil(drawing.width * _SCALE), ceil(drawing.height * _SCALE)
    # At this resolution one of matplotlib's points is one of the drawing's pixels.
    renderer = RendererAgg(width, height, 72 * _SCALE)
    paper = rectangle(-1, -1, drawing.width + 1, drawing.height + 1, PAPER)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The SVG has every character.
        _paint(renderer, Group([paper, *drawing.items]), Affine2D().scale(_SCALE, -_SCALE).translate(0, height), None)
    return Image.frombuffer("RGBA", (width, height), renderer.buffer_rgba(), "raw", "RGBA", 0, 1).convert("RGB")


def _paint(renderer: RendererAgg, item: Item, place: Affine2D, clip: Bbox | None) -> None:
    if isinstance(item, Shape):
        _paint_shape(renderer, item, place, clip)
    elif isinstance(item, Label):
        _paint_label(renderer, item, place)
    elif not item.on_demand:
        place = Affine2D(place.get_matrix() @ Affine2D().translate(*item.at).get_matrix())
        if item.clip:
            clip = Bbox(place.transform([(0, item.clip[1]), (item.clip[0], 0)]))
        for child in item.items:
            _paint(renderer, child, place, clip)


def _paint_shape(renderer: RendererAgg, shape: Shape, place: Affine2D, clip: Bbox | None) -> None:
    pen = renderer.new_gc()
    pen.set_clip_rectangle(clip)
    pen.set_snap(False)
    pen.set_linewidth(shape.width if shape.stroke else 0)
    pen.set_foreground(to_rgba(shape.stroke or PAPER, shape.opacity))
    pen.set_dashes(0, shape.dash or None)
    path = Path([*shape.points, *shape.points[: shape.closed]], closed=shape.closed)
    renderer.draw_path(pen, path, place, to_rgba(shape.fill, shape.opacity) if shape.fill else None)


def _paint_label(renderer: RendererAgg, label: Label, place: Affine2D) -> None:
    before = text_width(label.text, label.size, label.bold) * {"start": 0, "middle": 0.5, "end": 1}[label.anchor]
    below = 0.35 * label.size
    x, y = place.transform(
        (label.x + below, label.y + before) if label.upright else (label.x - before, label.y + below)
    )
    pen = renderer.new_gc()
    pen.set_foreground(label.colour)
    renderer.draw_text(pen, x, renderer.height - y, label.text, font(label.size, label.bold), 90 * label.upright)
