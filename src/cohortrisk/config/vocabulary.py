"""The variables that mean the same in every cohort and equation."""

from functools import cache
from typing import Any, Literal, NamedTuple

from cohortrisk.config.settings import Settings, load
from cohortrisk.config.shipped import CONFIG

VOCABULARY_FILE = CONFIG / "vocabulary.yaml"
# A lone T is left out: ARIC writes it for missing in columns of 0 and 1.
TRUTH = dict.fromkeys(["1", "yes", "y", "true"], 1.0) | dict.fromkeys(["0", "no", "n", "false"], 0.0)


class Scale(NamedTuple):
    """How a unit's numbers become those of the vocabulary's unit, which the defaults leave as they are."""

    factor: float = 1.0
    shift: float = 0.0

    def convert(self, numbers: Any) -> Any:
        return numbers * self.factor + self.shift

    def in_own_unit(self, bounds: tuple[float, float]) -> tuple[float, float]:
        return (bounds[0] - self.shift) / self.factor, (bounds[1] - self.shift) / self.factor


def _unit_key(unit: str) -> str:
    """One spelling for a unit, however it was typed."""
    return unit.lower().translate(str.maketrans("\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}²", "uu2", " ^"))


class Variable(Settings):
    label: str
    type: Literal["number", "yes_no", "category"]
    """Tables hold numbers and yes/no (1 or 0) as floats, and categories as pandas categoricals."""
    unit: str | None = None
    other_units: dict[str, float] = {}
    """What to multiply a value in each other unit by."""
    shifted_units: dict[str, tuple[float, float]] = {}
    """For each unit with another zero: what to multiply by, and what to add then."""
    plausible: tuple[float, float] | None = None
    """Bounds on a living person's value; one outside them is a wrong unit or a code for missing."""
    levels: dict[str, str] = {}
    """A category's values in their order, with their labels."""

    @property
    def scales(self) -> dict[str, Scale]:
        """By unit, its own first."""
        factors = ({self.unit: 1.0} if self.unit else {}) | self.other_units
        shifted = {unit: Scale(*both) for unit, both in self.shifted_units.items()}
        return {unit: Scale(factor) for unit, factor in factors.items()} | shifted

    def unit_typed_as(self, typed: str) -> str | None:
        """The vocabulary's spelling, if the variable may be in that unit."""
        return next((unit for unit in self.scales if _unit_key(unit) == _unit_key(typed)), None)


class _Vocabulary(Settings):
    variables: dict[str, Variable]


@cache
def vocabulary() -> dict[str, Variable]:
    return load(_Vocabulary, VOCABULARY_FILE).variables
