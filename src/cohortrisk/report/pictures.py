"""Draws each figure once, for the page and for `figures/`, while the rest of the report is being made."""

import gc
import io
import re
import warnings
import zlib
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Self
from xml.etree import ElementTree

from cohortrisk.columns import EVERYONE
from cohortrisk.files.tsv import on_one_line
from cohortrisk.phrases import SIMULATED_WARNING, sentence
from cohortrisk.plots.fonts import add_fallback_fonts, numbers_in_place_of
from cohortrisk.plots.panels import Panels
from cohortrisk.plots.style import BAND_TAG, MODEL_TAG, mark_simulated, theme
from cohortrisk.report.blocks import Drawing, Figure, Section
from cohortrisk.report.results import Results
from cohortrisk.report.wording import unused
from cohortrisk.target import duration

_PROCESSES = 2
"""The threads of the rule `write_report`."""
_DPI = 300
_PNG = {"compress_type": zlib.Z_RLE}
"""For flat colours, it packs as tightly as the default and much sooner."""
_LAYOUT_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
_SVG, _LINK = "http://www.w3.org/2000/svg", "{http://www.w3.org/1999/xlink}href"
_EXTRA_DIGITS = re.compile(r"(?<=\.\d\d)\d+")
_NEEDLESS_SPACE = re.compile(r" ?([MLCz]) ?")
_FONT = re.compile(r"font-family: 'DejaVu Sans'[^;]*; ")
"""With any fallback, which the reader's browser finds for itself."""
# Text stays text, which journals ask for and illustrators can edit.
_SAVING: dict[Any, Any] = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "savefig.bbox": None,
    "savefig.facecolor": "white",
}


class Picture(NamedTuple):
    svg: str
    stem: str
    """Of its files, whether they are saved or downloaded."""
    inches: tuple[float, float]
    label_inches: float
    """The width of a forest plot's row labels, or zero."""
    key: str
    """What the numbers in the PNG and PDF files stand for, where no font could draw a name. Else empty."""
    cells: dict[str, list[float]]
    """Where each model has a panel of its own, that panel's left, top, width and height in points."""


class Renderer:
    def __init__(self, results: Results, folder: Path) -> None:
        folder.mkdir()
        self.results, self.folder = results, folder
        self._pool, self._stems = ProcessPoolExecutor(_PROCESSES, initializer=_prepare_process), set[str]()
        self._pictures: dict[int, Future[Picture]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def start(self, section: Section) -> None:
        for figure in section.blocks:
            if isinstance(figure, Figure) and figure.draw:
                stem, folder = unused(self._stem(figure), self._stems), self.folder if figure.saved else None
                self._pictures[id(figure)] = self._pool.submit(
                    _paint, figure.draw, stem, folder, self.results.is_simulated
                )

    def write_captions(self, sections: list[Section]) -> None:
        """A journal wants no title inside a figure, so the files need these beside them."""
        lines = [SIMULATED_WARNING] * self.results.is_simulated
        for figure in (block for section in sections for block in section.blocks):
            if isinstance(figure, Figure) and figure.saved:
                parts = filter(None, [figure.title, self.results.scope(figure.view), self.caption(figure)])
                lines.append(f"{self.picture(figure).stem}\n{on_one_line(' '.join(map(sentence, parts)))}")
        (self.folder / "captions.txt").write_text("\n\n".join(lines) + "\n", encoding="utf-8")

    def picture(self, figure: Figure) -> Picture:
        return self._pictures[id(figure)].result()

    def caption(self, figure: Figure) -> str:
        """For its PNG and PDF files."""
        return " ".join(filter(None, [figure.caption, self.picture(figure).key]))

    def _stem(self, figure: Figure) -> str:
        view, results = figure.view, self.results
        parts = [
            figure.name,
            view.population != results.main_population and view.population,
            view.subgroup != EVERYONE and view.subgroup,
            view.model,
            view.horizon not in (None, results.horizon) and duration(view.horizon or 0),
        ]
        return "-".join(re.sub(r"[^a-z0-9]+", "_", part.lower()).strip("_")[:60] for part in parts if part)


def _prepare_process() -> None:
    from fontTools.subset import Options

    # Figures are many small objects, and searching them for garbage took a fifth of the time.
    gc.freeze()
    gc.set_threshold(100_000)
    # A PDF places each glyph itself, so its fonts need no rules of layout. Cutting those down took half of a PDF's
    # time, and matplotlib has no setting for it. A fontTools without this default would only be slower.
    Options._drop_tables_default = [*Options().drop_tables, *_LAYOUT_TABLES]


def _paint(draw: Drawing, stem: str, folder: Path | None, is_simulated: bool) -> Picture:
    # Without dates, and with names that follow from the stem, the same results give the same bytes.
    with theme(_SAVING | {"svg.hashsalt": stem}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The SVG leaves those to the reader's fonts.
        figure = mark_simulated(draw()) if is_simulated else draw()
        printed, key = figure, dict[str, str]()
        if folder and (undrawable := add_fallback_fonts(figure)):
            with numbers_in_place_of(undrawable) as key:
                printed = mark_simulated(draw()) if is_simulated else draw()
        if folder:
            printed.savefig(folder / f"{stem}.pdf", metadata={"CreationDate": None})
            printed.savefig(folder / f"{stem}.png", dpi=_DPI, pil_kwargs=_PNG)
        for band in (one for axes in figure.axes for one in axes.collections):
            band.set_visible(True)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = _for_the_page(text.getvalue())
    if folder:
        (folder / f"{stem}.svg").write_text(svg, encoding="utf-8")
    width, height = figure.get_size_inches()
    has_labels = any(text.get_gid() != "simulated" for text in figure.texts)
    label_inches = width * figure.axes[0].get_position().x0 if has_labels else 0
    cells = figure.cells if isinstance(figure, Panels) else {}
    in_points = {model: [round(72 * inches, 1) for inches in cell] for model, cell in cells.items()}
    return Picture(svg, stem, (width, height), label_inches, _key_in_words(key), in_points)


def _key_in_words(key: dict[str, str]) -> str:
    names = "; ".join(f"{number} is {name}" for name, number in key.items())
    return names and f"{names}. No installed font could draw these: install one, such as a Noto Sans, and draw again."


def _for_the_page(svg: str) -> str:
    """Smaller, with no names or style that would reach the rest of a page, and with each model's parts marked."""
    root = ElementTree.fromstring(svg)
    root.attrib |= {"xmlns": _SVG, "stroke-linejoin": "round", "font-family": "DejaVu Sans, Verdana, sans-serif"}
    for element in root.iter():
        element.tag, element.tail = element.tag.partition("}")[2], None
        element[:] = [child for child in element if not child.tag.endswith("}style")]
        element.text = element.text if element.tag in ("text", "tspan") else None
        attributes = element.attrib
        if _LINK in attributes:
            attributes["href"] = attributes.pop(_LINK)
        for name in attributes.keys() & {"d", "x", "y", "transform"}:
            attributes[name] = _EXTRA_DIGITS.sub("", " ".join(attributes[name].split()))
        if "d" in attributes:
            attributes["d"] = _NEEDLESS_SPACE.sub(r"\1", attributes["d"])
        if "style" in attributes:
            attributes["style"] = _FONT.sub("", attributes["style"]).replace(": ", ":").replace("; ", ";")
        if element.tag == "g" and (name := attributes.pop("id", "")).startswith((MODEL_TAG, BAND_TAG)):
            attributes["data-model"] = name.partition(":")[2]
            attributes |= {"data-band": "", "display": "none"} if name.startswith(BAND_TAG) else {}
        elif element.tag == "g" and name.startswith("legend"):
            attributes["data-legend"] = ""
    return ElementTree.tostring(root, encoding="unicode")
