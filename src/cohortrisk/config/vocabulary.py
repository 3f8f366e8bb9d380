"""The variables that mean the same in every cohort and equation."""

from functools import cache
from typing import Literal

from cohortrisk.config.settings import Settings, load
from cohortrisk.config.shipped import CONFIG

VOCABULARY_FILE = CONFIG / "vocabulary.yaml"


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
    def conversions(self) -> dict[str, tuple[float, float]]:
        """Every unit, its own included, with what to multiply by and what to add then."""
        factors = ({self.unit: 1.0} if self.unit else {}) | self.other_units
        return {unit: (factor, 0.0) for unit, factor in factors.items()} | self.shifted_units


class _Vocabulary(Settings):
    variables: dict[str, Variable]


@cache
def vocabulary() -> dict[str, Variable]:
    return load(_Vocabulary, VOCABULARY_FILE).variables
