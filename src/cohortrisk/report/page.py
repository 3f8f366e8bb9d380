"""The self-contained page."""

import base64
import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import SIMULATED_WARNING, threshold_label
from cohortrisk.report import grid
from cohortrisk.report.blocks import Exhibit, ReportTable, Section
from cohortrisk.report.pictures import Renderer
from cohortrisk.report.results import Results
from cohortrisk.target import duration

_ASSETS = Path(__file__).with_name("assets")
_MOST_ROWS = 600
"""Of a table on the page. The workbook has them all."""


def page_of(results: Results, sections: list[Section], renderer: Renderer) -> str:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_bold_names"] = _with_bold_names
    environment.globals |= {
        "results": results,
        "renderer": renderer,
        "grid": grid,
        "most_rows": _MOST_ROWS,
        "on_paper": lambda table: grid.in_parts(replace(table, rows=table.rows[:_MOST_ROWS])),
        "suits": _suits,
        "kind_of": lambda value: type(value).__name__,
    }
    script = "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in ("pickers.js", "sharing.js"))
    picked = {block.view.subgroup for section in sections for block in section.blocks}
    return environment.get_template("page.html").render(
        sections=[(section, _exhibits(results, section)) for section in sections],
        subgroupings=[
            (subgrouping, keys)
            for subgrouping in results.subgroupings
            if (keys := [key for key in subgrouping.subgroups if key in picked])
        ],
        opening_models=_opening_models(results),
        thresholds={_key(at): threshold_label(at) for at in results.thresholds},
        horizons={_key(at): duration(at) for at in results.study.target.horizons if at},
        style=Markup((_ASSETS / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        warning=SIMULATED_WARNING,
    )


def _opening_models(results: Results) -> list[str]:
    """The main model and its comparator, if the study has other models to hide."""
    study, main = results.study, results.study.main_model
    if not main:
        return []
    rivals = [name for pair in study.comparisons if main in pair[:2] for name in pair[:2]]
    rivals += [study.models[main].wraps or study.reference_model]
    chosen = list(dict.fromkeys([main, *(name for name in rivals if name in study.models)]))[:2]
    return chosen if len(chosen) < len(study.models) else []


def _key(choice: str | float) -> str:
    return choice if isinstance(choice, str) else f"{choice:.10g}"


def _suits(block: Exhibit) -> str:
    """For each picker that bears on a block, the choices that it has something for."""
    models, subgroups = list(block.models), list(block.subgroups)
    if isinstance(block, ReportTable) and not models:
        rows = [name for row in block.rows for name in (row.model, row.versus_model)]
        models = [name for name in [*rows, *(column.model for column in block.header)] if name]
    choices = {"model": sorted(set(models)), "subgroup": subgroups}
    choices |= {name: [_key(choice)] for name, choice in block.view._asdict().items() if choice is not None}
    return json.dumps({name: values for name, values in choices.items() if values})


def _exhibits(results: Results, section: Section) -> list[tuple[list[Exhibit], Exhibit | None]]:
    """The views of each block, with the one that shows where scripts do not run."""
    views: dict[str, list[Exhibit]] = {}
    for block in section.blocks:
        views.setdefault(block.name, []).append(block)

    def is_opening(block: Exhibit) -> bool:
        return block.view.population in (None, results.main_population) and block.view.subgroup in (None, EVERYONE)

    return [(blocks, next(filter(is_opening, blocks), None)) for blocks in views.values()]


def _with_bold_names(text: str) -> Markup:
    return Markup(re.sub("“(.+?)”", r"<b>\1</b>", str(escape(text))))
