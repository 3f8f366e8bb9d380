"""Which of a file's columns are in another unit than the vocabulary's."""

from collections.abc import Iterable

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.errors import InputError, suggest


def units_of(names: Iterable[str], told: Iterable[str]) -> dict[str, str]:
    """The unit of each of these variables that differs, as the vocabulary spells it.

    `told` has entries such as `hdl=mmol/L`, or a unit alone for every variable that may be in it, which they overrule.
    """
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
    return {name: chosen[name] for name in names if name in chosen and chosen[name] != known[name].unit}
