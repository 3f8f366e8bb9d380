"""From a study's published files to its page, workbook, figures and manuscript."""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from cohortrisk.report import sections
from cohortrisk.report.blocks import Section, is_empty
from cohortrisk.report.calculators import write_calculators
from cohortrisk.report.pictures import Renderer
from cohortrisk.report.results import Results

_SUPPLEMENT_FROM = 20
"""The `ORDER` from which sections are folded away."""


def sections_of(results: Results) -> Iterator[Section]:
    """Those that have something to show for this study."""
    names = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    modules = {name: importlib.import_module(f"{sections.__name__}.{name}") for name in names}
    if not results.study.target.has_outcome:
        modules = {name: module for name, module in modules.items() if not getattr(module, "NEEDS_OUTCOME", True)}
    for name, module in sorted(modules.items(), key=lambda item: item[1].ORDER):
        if blocks := [block for block in module.blocks(results) if not is_empty(block)]:
            for block in blocks if not getattr(module, "SUITS_ANY_HORIZON", False) else []:
                block.view = block.view._replace(horizon=results.horizon)
            results.exhibits |= {block.name: block.title for block in blocks}
            yield Section(name, module.TITLE, blocks, module.ORDER >= _SUPPLEMENT_FROM)


def write_report(published: Path, folder: Path) -> None:
    results, contents = Results(published), []
    folder.mkdir()
    with Renderer(results, folder / "figures") as renderer:
        for section in sections_of(results):
            renderer.start(section)
            contents.append(section)
        _write_documents(results, contents, renderer, folder)


def _write_documents(results: Results, contents: list[Section], renderer: Renderer, folder: Path) -> None:
    # Their libraries load while the figures are being drawn, which takes the longest.
    from cohortrisk.report.page import page_of
    from cohortrisk.report.paper.manuscript import write_manuscript
    from cohortrisk.report.workbook import write_workbook

    write_calculators(results, folder / "models")
    write_workbook(results, contents, folder / "tables.xlsx")
    write_manuscript(results, contents, renderer, folder / "manuscript.docx")
    renderer.write_captions(contents)
    (folder / "report.html").write_text(page_of(results, contents, renderer), encoding="utf-8")
