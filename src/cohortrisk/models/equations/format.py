"""The file that holds a published equation or a saved model."""

from __future__ import annotations

import re
from math import isclose
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from cohortrisk.config.settings import Name, Settings, Years, folder_of, load, validate
from cohortrisk.config.shipped import locate, shipped_files
from cohortrisk.config.vocabulary import TRUTH, vocabulary
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.equations.formulas import Formula
from cohortrisk.models.imputation import checked_value, number_in
from cohortrisk.models.labels import label_of, label_of_value
from cohortrisk.phrases import capitalized, listed
from cohortrisk.target import duration

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 3
FITTED = "Not verified outside the study that fitted it."
"""Every release has put this in a saved model's `verification`, so it tells one from a hand-written file."""
_INSTANT = 1e-9
UNNAMED = "Fitted {} model"
"""With its kind, the label of a saved model that was given none."""


class Input(Settings):
    """A variable that an equation reads."""

    type: Literal["number", "yes_no", "category"] | None = None
    """Needed only for a yes/no or category that is not in the vocabulary."""
    range: tuple[float | None, float | None] | None = None
    """The lowest and highest value that the equation was validated for; either may be null. `age` is in completed
    years, so 69 reaches to the 70th birthday."""
    levels: list[str] | None = None
    """The categories that it was validated for."""
    optional: bool = False
    """Whether the formula works without it."""
    fitted_range: tuple[float, float] | None = None
    """In a saved model, round limits within which nearly all its training people lay. Others get a risk and a note."""
    whole_numbers: bool = False
    """Whether it was a count or the like in the training rows, so that a nomogram marks no fractions."""
    label: str | None = None
    """Its name in a calculator; by default the vocabulary's, or else made from its own."""
    unit: str | None = None
    """Shown in a calculator, for an input that is not in the vocabulary."""
    level_labels: dict[str, str] = {}
    """Its categories' names in a calculator."""

    def is_outside(self, values: pd.Series) -> pd.Series:
        """Where a value is present and is not one that the equation was validated for."""
        if self.levels is not None:
            return values.notna() & ~values.isin(self.levels)
        low, high = self.range or (None, None)
        outside = values.notna() & False
        if low is not None:
            outside |= values < low
        if high is not None:
            outside |= values > self.highest
        return outside

    def is_unlike_training(self, values: pd.Series) -> pd.Series:
        return values.notna() & (~values.between(*self.fitted_range) if self.fitted_range else False)

    def fitted_to(self) -> str:
        return Input(range=self.fitted_range).validated_for()

    @property
    def highest(self) -> float | None:
        return self.range[1] if self.range else None

    def validated_for(self) -> str:
        match self.range:
            case (None, None) | None:
                return ", ".join(self.levels or [])
            case (low, None):
                return f"{low:g} or more"
            case (None, high):
                return f"up to {high:g}"
            case (low, high) if low == high:
                return f"only {low:g}"
        return "{:g} to {:g}".format(*self.range)


class _Age(Input):
    """Papers give ages in completed years, so "40 to 69" leaves no gap before "70 or more"."""

    @property
    def highest(self) -> float | None:
        high = super().highest
        return high + 1 - _INSTANT if high is not None and high.is_integer() else high


class Impossibility(NamedTuple):
    """`name` cannot reach `other` plus `gap`. Each value may be possible alone, as when two columns are swapped."""

    name: str
    other: str
    gap: float
    words: str


_IMPOSSIBILITIES = [
    Impossibility("hdl", "total_cholesterol", 0.0, "hdl is not below total_cholesterol"),
    Impossibility("age_at_diabetes", "age", 1.0, "age_at_diabetes is above age"),
]


def risk_column(years: float) -> str:
    """The name of a further horizon's risk."""
    return f"risk_{years:.4g}y"


class Equation(Settings):
    """A published equation or a saved model."""

    format: Literal[1, 2, 3]
    """The version of this file's layout. Format 2 adds `other_horizons`, and may leave out `horizon`. Format 3 adds
    `simulated`, and inputs' `fitted_range`, `whole_numbers`, labels and `unit`."""
    label: str
    """Its name, for readers."""
    citation: str
    """Where it was published, or the study that fitted it."""
    outcome: str
    """What it predicts, in words."""
    horizon: Annotated[Years, Field(ge=0)] | None = None
    """Years, or text such as `30 days`; 0 for an outcome that is present already, and none for a yes or no with no
    stated period."""
    verification: str
    """What its numbers were checked against."""
    inputs: dict[Name, Input]
    """Every variable that it reads, in the vocabulary's units."""
    formula: Formula
    """How the risk follows from the inputs."""
    other_horizons: dict[Annotated[Years, Field(gt=0)], Formula] = {}
    """The formula at each further horizon."""
    simulated: bool = False
    """Whether it was fitted to a simulated stand-in, which its calculators then say."""

    @model_validator(mode="before")
    @classmethod
    def _read_format(cls, given: Any) -> Any:
        version = given.get("format") if isinstance(given, dict) else None
        if isinstance(version, str) and version.isdecimal():
            version = int(version)
            given = given | {"format": version}
        if isinstance(version, int) and version > FORMAT:
            raise InputError(f"This file has format {version}, from a later release. Upgrade cohortrisk.")
        return given

    @field_validator("inputs")
    @classmethod
    def _count_age_in_completed_years(cls, inputs: dict[str, Input]) -> dict[str, Input]:
        return {name: _Age(**dict(given)) if name == "age" else given for name, given in inputs.items()}

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        problems = [
            f"The formula reads '{name}', which is not under `inputs`. {suggest(name, self.inputs)}"
            for formula in self.formulas.values()
            for name in formula.reads()
            if name not in self.inputs
        ]
        problems += [
            f"The input '{name}' is a category, so give it `levels` and not a `range`."
            for name, given in self.inputs.items()
            if given.range and self.type_of(name) == "category"
        ]
        if self.format == 1 and self.horizon is None:
            problems.append("The key 'horizon' is required.")
        if problems:
            raise InputError(*problems)
        return self

    @property
    def formulas(self) -> dict[float | None, Formula]:
        """By horizon, the main one first."""
        return dict([(self.horizon, self.formula), *self.other_horizons.items()])

    def formula_at(self, years: float | None) -> Formula | None:
        """Where either side states no period, the main formula serves."""
        if years is None or self.horizon is None:
            return self.formula
        return next((one for at, one in self.formulas.items() if isclose(at or 0, years, rel_tol=1e-3)), None)

    def type_of(self, name: str) -> str:
        if name in vocabulary():
            return vocabulary()[name].type
        return self.inputs[name].type or ("category" if self.inputs[name].levels else "number")

    def levels_of(self, name: str) -> list[str]:
        """The categories that it was validated for, or else all those of the vocabulary."""
        known = vocabulary().get(name)
        return self.inputs.get(name, Input()).levels or list(known.levels if known else [])

    def label_of(self, name: str) -> str:
        return self.inputs.get(name, Input()).label or label_of(name)

    def label_of_level(self, name: str, level: str) -> str:
        usual = label_of_value(name, level) if name in vocabulary() else capitalized(level.replace("_", " "))
        return self.inputs.get(name, Input()).level_labels.get(level, usual)

    def unit_of(self, name: str) -> str:
        return getattr(vocabulary().get(name) or self.inputs.get(name), "unit", None) or ""

    def impossibilities(self) -> list[Impossibility]:
        numbers = {name for name in self.inputs if self.type_of(name) == "number"}
        return [rule for rule in _IMPOSSIBILITIES if {rule.name, rule.other} <= numbers]

    def fixed_value(self, name: str, typed: float | str) -> float | str:
        """A value that everyone is to have for an input, unless the equation is not for it."""
        if name not in self.inputs:
            raise InputError(f"The equation has no input '{name}'. {suggest(name, self.inputs)}")
        given, kind, value = self.inputs[name], self.type_of(name), number_in(typed)
        if kind == "category":
            text = typed if isinstance(typed, str) else f"{typed:g}"
            levels = self.levels_of(name) or [text]
            if found := [level for level in levels if level.lower() in (text.lower(), text.lower().replace(" ", "_"))]:
                return found[0]
            raise InputError(f"'{text}' is not a value of {name} in {self.label}. {suggest(text, levels)}")
        if kind == "yes_no":
            value = TRUTH.get(value.lower() if isinstance(value, str) else f"{value:g}", "")
        if isinstance(value, str):
            raise InputError(f"{name} takes {'yes or no' if kind == 'yes_no' else 'a number'}, not '{typed}'.")
        low, high = given.range[0] if given.range else None, given.highest
        if (low is not None and value < low) or (high is not None and value > high):
            raise InputError(f"{self.label} is validated where {name} is {given.validated_for()}, not {value:g}.")
        return checked_value(name, value)

    def describe_input(self, name: str) -> str:
        """Such as "hdl (mg/dL, 20 to 100)"."""
        given = self.inputs[name]
        values = given.validated_for() or ", ".join(self.levels_of(name))
        details = [self.unit_of(name), "yes or no" if self.type_of(name) == "yes_no" else "", values]
        details = [*filter(None, details), *(["optional"] if given.optional else [])]
        return f"{name} ({', '.join(map(str, details))})" if details else name


def load_equation(name_or_path: str, relative_to: Path = Path()) -> Equation:
    """A shipped equation by its name, or an equation or saved model by its path."""
    path = locate(name_or_path, "equations", relative_to, "equation")
    content = read_yaml(path)
    is_saved = FITTED in str(content.get("verification"))
    if is_saved and re.fullmatch(UNNAMED.format(r"\w+"), str(content.get("label"))):
        # Its file is named as the model was in its study.
        content["label"] = capitalized(re.sub(r"[_.]", " ", path.stem))
    return validate(Equation, content, path, is_hand_written=not is_saved)


def _by_name_or_path(given: Any, info: ValidationInfo) -> Any:
    return load_equation(given, folder_of(info)) if isinstance(given, str) else given


NamedEquation = Annotated[Equation, BeforeValidator(_by_name_or_path)]
"""A setting that holds an equation, and is typed as a shipped name or a path."""


def shipped_equations() -> dict[str, Equation]:
    return {name: load(Equation, path) for name, path in shipped_files("equations").items()}


def list_equations(width: int = 100) -> str:
    """Each shipped equation with its outcome, inputs, ranges and verification, for a terminal."""
    entries = []
    for name, equation in shipped_equations().items():
        periods = listed(duration(at) for at in equation.formulas if at)
        facts = {
            "Outcome": f"{equation.outcome}, within {periods}" if equation.horizon else equation.outcome,
            "Inputs": "; ".join(map(equation.describe_input, equation.inputs)),
            "Source": equation.citation,
            "Verified": equation.verification,
        }
        lines = (
            fill(text, width, initial_indent=f"  {title + ':':10}", subsequent_indent=" " * 12)
            for title, text in facts.items()
        )
        entries.append("\n".join([f"{name}: {equation.label}", *lines]))
    return "\n\n".join(entries)
