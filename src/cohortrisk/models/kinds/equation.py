"""A published equation, or a model that another study saved."""

from typing import Literal, Self

from pydantic import model_validator

from cohortrisk.config.settings import Name, OneOrMore
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.base import Model
from cohortrisk.models.equations.format import Input, NamedEquation
from cohortrisk.models.equations.formulas import Form, Strata
from cohortrisk.models.labels import label_of, listed_labels
from cohortrisk.models.task import Fit, Task
from cohortrisk.phrases import in_sentence, listed
from cohortrisk.sql import identifier, literal
from cohortrisk.target import Horizon, Target, duration


class EquationModel(Model):
    """A published equation or a saved model, used as it stands."""

    kind: Literal["equation"]
    equation: NamedEquation
    """A shipped equation's name, or the path of an equation file or saved model."""
    optional_inputs: OneOrMore[Name] = []
    """The equation's optional inputs to use where people have them; none by default."""
    use: dict[Name, Name] = {}
    """Inputs to read from a variable of another name, as in `{diabetes: diabetes_self_report}`."""
    set: dict[Name, float | str] = {}
    """Inputs that have one value for everyone, as in `{region: low}`; in the vocabulary's units."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        inputs = self.equation.inputs
        optional = [name for name in inputs if inputs[name].optional]
        for names, known, what in [
            (self.use, inputs, "input"),
            (self.optional_inputs, optional, "optional input"),
        ]:
            for name in names:
                if name not in known:
                    raise InputError(f"The equation has no {what} '{name}'. {suggest(name, known)}")
        if chained := self.use.keys() & self.use.values():
            raise InputError(f"Under `use`, {listed_labels(sorted(chained))} is both an input and a source.")
        if both := self.use.keys() & self._fixed().keys():
            raise InputError(f"'{min(both)}' is under both `use` and `set`. Keep one.")
        return self

    def _fixed(self) -> dict[str, float | str]:
        return {name: self.equation.fixed_value(name, value) for name, value in self.set.items()}

    def _unused(self) -> list[str]:
        inputs = self.equation.inputs
        return [name for name in inputs if inputs[name].optional and name not in [*self.optional_inputs, *self.set]]

    def limits(self) -> dict[str, Input]:
        return {
            self.use.get(name, name): given.model_copy(update={"type": self.equation.type_of(name)})
            for name, given in self.equation.inputs.items()
            if name not in [*self._unused(), *self.set]
        }

    def inputs(self) -> list[str]:
        return list(self.limits())

    def fit(self, task: Task) -> Fit:
        define = {name: identifier(source) for name, source in self.use.items()}
        define |= dict.fromkeys(self._unused(), "cast(null as double)")
        for name, value in self._fixed().items():
            define[name] = literal(value) if isinstance(value, str) else f"cast({value!r} as double)"
        formulas: dict[Horizon, Form] = {}
        for horizon in task.target.horizons:
            if formula := self.equation.formula_at(task.target.period(horizon)):
                formulas[horizon] = Strata(form="strata", define=define, strata=[formula]) if define else formula
        return Fit(formulas)

    def describe(self, target: Target) -> str:
        extras = f", with {listed_labels(self.optional_inputs)} where known" if self.optional_inputs else ""
        fixed = [f"{name} set to {v if isinstance(v, str) else format(v, 'g')}" for name, v in self._fixed().items()]
        extras += f", with {listed(fixed, most=None)} for everyone" if fixed else ""
        swaps = [f"{in_sentence(label_of(name))} from '{source}'" for name, source in self.use.items()]
        extras += f", reading {listed(swaps, most=None)}" if swaps else ""
        return f"{self.equation.label} ({self.equation.citation.rstrip('.')}){extras}."

    def horizons(self, target: Target) -> list[Horizon]:
        return [horizon for horizon in target.horizons if self.equation.formula_at(target.period(horizon))]

    def problems(self, target: Target) -> list[str]:
        if target.is_timed and self.equation.horizon is None:
            return [f"{self.equation.label} is for a yes/no outcome, but the study's has follow-up."]
        if self.horizons(target):
            return []
        own, wanted = (listed(duration(at or 0) for at in years) for years in (self.equation.formulas, target.years))
        return [
            f"{self.equation.label} gives the risk at {own}, but the study's "
            f"horizon is {wanted}. Change the horizon, or choose an equation for it."
        ]

    @property
    def learns(self) -> bool:
        return False
