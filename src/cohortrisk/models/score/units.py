"""Which of a file's columns are in another unit than the vocabulary's."""

from collections.abc import Iterable, Sequence

from cohortrisk.config.vocabulary import Variable, vocabulary
from cohortrisk.errors import InputError, suggest


def units_of(names: Iterable[str], told: Iterable[str]) -> dict[str, str]:
    """The unit of each of these variables that differs, as the vocabulary spells it.

    `told` has entries such as `hdl=mmol/L`, or a unit alone for every variable that may be in it, which they overrule.
    """
    stated = _stated(told)
    return {name: stated[name] for name in names if name in stated and stated[name] != vocabulary()[name].unit}


def sentences_on_units(names: Sequence[str], told: Sequence[str]) -> list[str]:
    """How these columns were read. Beside other units, one whose values cannot show its own must have it stated."""
    stated, sentences = _stated(told), []
    for name in names:
        if name in stated:
            sentences += [f"{name} was read as {unit}." for unit in units_of([name], told).values()]
        elif name in vocabulary() and (other := _unit_that_would_pass(vocabulary()[name])):
            own = vocabulary()[name].unit
            if units_of(stated, told):
                raise InputError(
                    f"Other inputs are in SI units, and the values of {name} are possible in both {own} and {other}. "
                    f"Say which: --unit {name}={other} or --unit {name}={own}."
                )
            sentences.append(f"{name} was read as {own}. If it is in {other}, add --unit {name}={other}.")
    return sentences


def _unit_that_would_pass(variable: Variable) -> str | None:
    """One whose possible values are all possible in the vocabulary's unit too."""
    if not variable.plausible:
        return None
    low, high = variable.plausible
    bounds = {unit: scale.in_own_unit((low, high)) for unit, scale in variable.scales.items() if unit != variable.unit}
    return next((unit for unit, (least, most) in bounds.items() if low <= least and most <= high), None)


def _stated(told: Iterable[str]) -> dict[str, str]:
    known = {name: variable for name, variable in vocabulary().items() if variable.unit}
    chosen: dict[str, str] = {}
    for name, _, unit in sorted(entry.strip().rpartition("=") for entry in told):
        if name and name not in known:
            raise InputError(f"--unit: '{name}' is no variable with a unit. {suggest(name, known)}")
        meant = {name: known[name]} if name else known
        matching = {one: own for one, variable in meant.items() if (own := variable.unit_typed_as(unit))}
        if not matching:
            hint = suggest(unit, {own for variable in meant.values() for own in variable.scales})
            raise InputError(f"--unit: {name or 'No variable'} {'cannot' if name else 'can'} be in '{unit}'. {hint}")
        chosen |= matching
    return chosen
