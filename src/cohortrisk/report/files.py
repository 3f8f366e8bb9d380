"""Figures for a manuscript, each as SVG and as PNG."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import SIMULATED_WARNING
from cohortrisk.report.blocks import Figure, Section
from cohortrisk.report.charts.png import rasterize, save_png
from cohortrisk.report.charts.sheet import sheet
from cohortrisk.report.charts.svg import svg_file
from cohortrisk.report.results import Results


def write_figures(results: Results, sections: list[Section], folder: Path) -> None:
    folder.mkdir()
    figures = [block for section in sections for block in section.blocks if isinstance(block, Figure) and block.saved]
    taken: set[str] = set()
    # Compressing takes longest and frees the interpreter, so it goes on while the next figure is drawn.
    with ThreadPoolExecutor(1) as compressor:
        saving: Future = compressor.submit(lambda: None)
        for figure in figures:
            stem = unused(_stem(results, figure), taken)
            title = " · ".join(filter(None, [figure.title, results.scope(figure.view)]))
            drawings = [panel.draw() for panel in figure.panels]
            drawing = sheet(
                drawings, figure.columns, title, figure.caption, SIMULATED_WARNING if results.is_simulated else ""
            )
            (folder / f"{stem}.svg").write_text(svg_file(drawing, title), encoding="utf-8")
            image = rasterize(drawing)
            saving.result()
            saving = compressor.submit(save_png, image, folder / f"{stem}.png")
        saving.result()


def _stem(results: Results, figure: Figure) -> str:
    population, subgroup, model = figure.view
    parts = [
        figure.name,
        population != results.main_population and population,
        subgroup != EVERYONE and subgroup,
        model,
    ]
    return "-".join(re.sub(r"[^a-z0-9]+", "_", part.lower()).strip("_")[:60] for part in parts if part)


def unused(name: str, taken: set[str]) -> str:
    """The name, numbered if need be, and now taken."""
    numbered = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    free = next(one for one in numbered if one not in taken)
    taken.add(free)
    return free
