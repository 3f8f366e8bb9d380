"""From a study's published files to its page, workbook and figures."""

import importlib
import pkgutil
from pathlib import Path

from cohortrisk.report import sections
from cohortrisk.report.blocks import Section, is_empty
from cohortrisk.report.files import write_figures
from cohortrisk.report.overview import MarkerWords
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


def write_report(published: Path, folder: Path) -> None:
    results = Results(published)
    contents = sections_of(results)
    folder.mkdir()
    write_figures(results, contents, folder / "figures")
    write_workbook(results, contents, folder / "tables.xlsx")
    (folder / "report.html").write_text(page_of(results, contents), encoding="utf-8")
    if results.study.marker and results.study.marker.calculator:
        _write_calculator(results, results.study.marker, folder / "models" / "calculator.xlsx")


def _write_calculator(results: Results, marker: MarkerWords, file: Path) -> None:
    from cohortrisk.models.equations.calculator import write_calculator
    from cohortrisk.models.equations.format import Equation, load_equation

    if marker.published_calculator:
        equation = Equation.model_validate(marker.published_calculator)
        remark = "From a run on simulated data, which does not affect these published coefficients."
    elif (saved := results.folder / "models" / f"{marker.calculator}.update.json").exists():
        equation, remark = load_equation(str(saved.absolute())), "SIMULATED data: not for use on patients."
    else:
        return
    file.parent.mkdir()
    write_calculator(equation, file, remark if results.is_simulated else "")
