"""A drawing as pixels, with shapes by matplotlib's rasterizer and text by Pillow."""

import pathlib
from collections.abc import Iterator
from functools import cache, lru_cache
from math import ceil

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image, ImageDraw, ImageFont

from cohortrisk.report.charts.drawing import Drawing, Item, Label, Shape, ShapeGroup, font_file, rectangle
from cohortrisk.report.charts.style import PAPER
from cohortrisk.report.charts.svg import PIXELS_PER_INCH

_DPI = 300
_SCALE = _DPI / PIXELS_PER_INCH


def rasterize(drawing: Drawing) -> Image.Image:
    width, height = ceil(drawing.width * _SCALE), ceil(drawing.height * _SCALE)
    # At this resolution one of matplotlib's points is one of the drawing's pixels.
    renderer = RendererAgg(width, height, 72 * _SCALE)
    paper = rectangle(-1, -1, drawing.width + 1, drawing.height + 1, PAPER)
    flipped = Affine2D().scale(_SCALE, -_SCALE).translate(0, height)
    labels = list(_paint(renderer, ShapeGroup([paper, *drawing.items]), flipped, None))
    image = Image.frombuffer("RGBA", (width, height), renderer.buffer_rgba(), "raw", "RGBA", 0, 1).convert("RGB")
    for label, place in labels:
        x, y = place.transform((label.x, label.y))
        _write(image, label, x, height - y)
    return image


def save_png(image: Image.Image, file: pathlib.Path) -> None:
    image.save(file, dpi=(_DPI, _DPI), compress_level=1)


def _paint(renderer: RendererAgg, item: Item, place: Affine2D, clip: Bbox | None) -> Iterator[tuple[Label, Affine2D]]:
    """Paint the shapes, and give the labels that go on top of them."""
    if isinstance(item, Shape):
        _paint_shape(renderer, item, place, clip)
    elif isinstance(item, Label):
        yield item, place
    elif not item.on_demand:
        place = Affine2D(place.get_matrix() @ Affine2D().translate(*item.at).get_matrix())
        if item.clip:
            clip = Bbox(place.transform([(0, item.clip[1]), (item.clip[0], 0)]))
        for child in item.items:
            yield from _paint(renderer, child, place, clip)


def _paint_shape(renderer: RendererAgg, shape: Shape, place: Affine2D, clip: Bbox | None) -> None:
    pen = renderer.new_gc()
    pen.set_clip_rectangle(clip)
    pen.set_snap(False)
    pen.set_linewidth(shape.width if shape.stroke else 0)
    pen.set_foreground(to_rgba(shape.stroke or PAPER, shape.opacity))
    pen.set_dashes(0, shape.dash or None)
    path = Path([*shape.points, *shape.points[: shape.closed]], closed=shape.closed)
    renderer.draw_path(pen, path, place, to_rgba(shape.fill, shape.opacity) if shape.fill else None)


def _write(image: Image.Image, label: Label, x: float, y: float) -> None:
    """Pillow sets text several times as fast as matplotlib, and most labels recur."""
    mask, (left, top) = _stencil(label.text, label.size, label.bold, label.anchor)
    if label.upright:
        mask, left, top = mask.transpose(Image.Transpose.ROTATE_90), top, -left - mask.width
    image.paste(label.colour, (round(x + left), round(y + top)), mask)


@lru_cache(maxsize=4096)
def _stencil(text: str, size: float, bold: bool, anchor: str) -> tuple[Image.Image, tuple[float, float]]:
    """The text's pixels, and where their corner lies from the label's point."""
    face, at = _face(size, bold), {"start": "ls", "middle": "ms", "end": "rs"}[anchor]
    text = " ".join(text.splitlines())
    left, top, right, bottom = face.getbbox(text, anchor=at)
    mask = Image.new("L", (ceil(right - left), ceil(bottom - top)))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, face, at)
    return mask, (left, top + 0.35 * size * _SCALE)


@cache
def _face(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(bold), size * _SCALE, layout_engine=ImageFont.Layout.BASIC)
