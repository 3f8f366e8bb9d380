"""From a study's published files to its page, workbook and figures."""

import importlib
import pkgutil
from pathlib import Path

from cohortrisk.report import sections
from cohortrisk.report.blocks import Section, is_empty
from cohortrisk.report.files import write_figures
from cohortrisk.report.page import page_of
from cohortrisk.report.results import Results
from cohortrisk.report.workbook import write_workbook


def sections_of(results: Results) -> list[Section]:
    """Those that have something to show for this study."""
    names = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    modules = {name: importlib.import_module(f"{sections.__name__}.{name}") for name in names}
    found = (
        Section(name, module.TITLE, [block for block in module.blocks(results) if not is_empty(block)])
        for name, module in sorted(modules.items(), key=lambda item: item[1].ORDER)
    )
    made = []
    for section in (section for section in found if section.blocks):
        results.exhibits |= {block.name: block.title for block in section.blocks if block.on_page}
        made.append(section)
    return made


def write_report(published: Path, page: Path, workbook: Path, figures: Path) -> None:
    results = Results(published)
    contents = sections_of(results)
    write_figures(results, contents, figures)
    write_workbook(results, contents, workbook)
    page.write_text(page_of(results, contents), encoding="utf-8")
