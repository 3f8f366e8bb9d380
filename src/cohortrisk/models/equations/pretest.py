"""Give an equation that updates a pretest risk another equation to take that risk from."""

from cohortrisk.errors import InputError
from cohortrisk.models.equations.format import Equation, Input
from cohortrisk.models.equations.formulas import PRETEST, Updated
from cohortrisk.models.labels import listed_labels

_DESCRIPTIVE = {"type", "fitted_range", "label", "unit", "level_labels"}


def update_of(equation: Equation) -> Updated:
    if not isinstance(equation.formula, Updated):
        raise InputError(f"{equation.label} does not update a pretest risk, as the equation `calcium` does.")
    return equation.formula


def with_pretest(equation: Equation, pretest: Equation) -> Equation:
    """One equation with the inputs of both, for the pretest equation's outcome and horizon."""
    update = update_of(equation)
    if update.marker in pretest.inputs:
        raise InputError(
            f"{pretest.label} uses {listed_labels([update.marker])} already, so an update would count it twice. "
            "Choose a pretest equation without it."
        )
    if not pretest.horizon:
        raise InputError(f"{pretest.label} gives no risk over time, so it cannot be the pretest equation.")
    inputs = {name: given for name, given in equation.inputs.items() if name != PRETEST}
    for name, given in pretest.inputs.items():
        inputs[name] = _within_both(inputs[name], given) if name in inputs else given
    return equation.model_copy(
        update={
            "label": f"{equation.label}, from {pretest.label}",
            "outcome": pretest.outcome,
            "horizon": pretest.horizon,
            "inputs": inputs,
            "simulated": equation.simulated or pretest.simulated,
            "formula": update.model_copy(update={"pretest": pretest.formula, "years": pretest.horizon}),
        }
    )


def _within_both(first: Input, second: Input) -> Input:
    lows, highs = (
        [end for end in ends if end is not None]
        for ends in zip(*(one.range or (None, None) for one in (first, second)), strict=True)
    )
    levels = [level for level in first.levels or second.levels or [] if level in (second.levels or [level])]
    return type(first)(
        **(second.model_dump(include=_DESCRIPTIVE) | first.model_dump(include=_DESCRIPTIVE, exclude_defaults=True)),
        range=(max(lows, default=None), min(highs, default=None)) if lows or highs else None,
        levels=levels if first.levels or second.levels else None,
        optional=first.optional and second.optional,
    )
