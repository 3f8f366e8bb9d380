"""The self-contained page."""

import base64
import hashlib
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import SIMULATED_WARNING
from cohortrisk.report import grid
from cohortrisk.report.blocks import Exhibit, Figure, Section
from cohortrisk.report.charts.drawing import legend_of, swatch
from cohortrisk.report.charts.svg import inline_svg
from cohortrisk.report.results import Results

_ASSETS = Path(__file__).with_name("assets")
_MOST_ROWS = 600
"""Of a table on the page. The workbook has them all."""


def page_of(results: Results, sections: list[Section]) -> str:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_bold_names"] = _with_bold_names
    script = (_ASSETS / "pickers.js").read_text(encoding="utf-8")
    shown = [block for section in sections for block in section.blocks if block.on_page]
    picked = {block.view.subgroup for block in shown}
    return environment.get_template("page.html").render(
        results=results,
        sections=[(section, exhibits) for section in sections if (exhibits := _exhibits(results, section))],
        subgroupings=[
            (subgrouping, keys)
            for subgrouping in results.subgroupings
            if (keys := [key for key in subgrouping.subgroups if key in picked])
        ],
        style=Markup((_ASSETS / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        warning=SIMULATED_WARNING,
        most_rows=_MOST_ROWS,
        grid=grid,
        drawn=_drawn,
        kind_of=lambda value: type(value).__name__,
    )


def _exhibits(results: Results, section: Section) -> list[tuple[list[Exhibit], Exhibit | None]]:
    """The views of each block, with the one that shows at first, and still does where scripts do not run."""
    views: dict[str, list[Exhibit]] = {}
    for block in section.blocks:
        if block.on_page:
            views.setdefault(block.name, []).append(block)
    exhibits = []
    for blocks in views.values():
        suitable = (
            block
            for block in blocks
            if block.view.population in (None, results.main_population) and block.view.subgroup in (None, EVERYONE)
        )
        exhibits.append((blocks, next(suitable, None)))
    return exhibits


def _with_bold_names(text: str) -> Markup:
    return Markup(re.sub("“(.+?)”", r"<b>\1</b>", str(escape(text))))


def _drawn(figure: Figure) -> dict[str, list]:
    drawings = [panel.draw() for panel in figure.panels]
    legend = legend_of(series for drawing in drawings for series in drawing.legend)
    return {
        "legend": [(series, Markup(inline_svg(swatch(series), ""))) for series in legend],
        "panels": [
            (drawing.width, Markup(inline_svg(drawing, f"{figure.title}: {panel.title}")))
            for panel, drawing in zip(figure.panels, drawings, strict=True)
        ],
    }
