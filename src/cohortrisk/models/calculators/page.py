"""A calculator as one page that works offline. The steps are data for a fixed script, so users' text is never code."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cohortrisk.config.vocabulary import Scale, vocabulary
from cohortrisk.models.calculators.calculator import EXTRAPOLATE, Calculator, Entry
from cohortrisk.models.calculators.expressions import Operand, Operation, Slot
from cohortrisk.models.calculators.steps import WeightedSum
from cohortrisk.models.equations.formulas import PRETEST

_ASSETS = Path(__file__).with_name("assets")


def write_page(calculator: Calculator, file: Path) -> None:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    script = (_ASSETS / "calculator.js").read_text(encoding="utf-8")
    model = {
        "entries": [
            {
                "name": entry.name,
                "type": entry.type,
                "levels": list(entry.levels),
                "scales": list(_scales(entry).values()),
                "checks": [[_as_json(fails), *rest] for fails, *rest in entry.checks],
            }
            for entry in calculator.entries
        ],
        "steps": [[step.key, _as_json(step.value)] for step in calculator.steps],
        "results": [[result.column, _as_json(result.value)] for result in calculator.all_results],
    }
    page = environment.get_template("calculator.html").render(
        calculator=calculator,
        model=model,
        scales=_scales,
        extrapolate=EXTRAPOLATE,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    file.write_bytes(page.encode(errors="replace"))


def _scales(entry: Entry) -> dict[str, Scale]:
    """The units that it may be typed in."""
    if entry.name == PRETEST:
        return {"%": Scale(0.01)}
    return getattr(vocabulary().get(entry.name), "scales", None) or {entry.unit: Scale()}


def _as_json(value: Operand | WeightedSum) -> Any:
    if isinstance(value, WeightedSum):
        return ["sum", *(["*", addend.coefficient, _as_json(addend.value)] for addend in value.addends)]
    if isinstance(value, Operation):
        return [value.name, *map(_as_json, value.operands)]
    return {"slot": value.key} if isinstance(value, Slot) else value
