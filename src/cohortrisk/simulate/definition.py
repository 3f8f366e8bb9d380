"""What a stand-in's file may say. docs/standins.md explains it with an example."""

from typing import Self, TypeAlias, TypeVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from cohortrisk.config.settings import OneOrMore, Settings, Sql
from cohortrisk.errors import InputError

T = TypeVar("T")
PerGroup: TypeAlias = T | dict[str, T]
"""One target for everyone, or one for each value of `by`."""

MARGINS = ("count", "share", "counts", "quantiles", "quartiles", "mean_sd", "events")


class Draw(Settings):
    """A random variable. People are ranked by `score` plus noise, and the ranks are given a margin."""

    score: Sql = "0"
    """What raises the value, in standard deviations of the noise; with `events`, the log hazard ratio."""
    among: Sql | None = None
    """Who must show the margin. Everyone else gets the value of a like-ranked person among them."""
    by: Sql | None = None
    """The text that picks a target where there is one per group. Unlisted groups get no value."""
    count: PerGroup[NonNegativeInt] | None = None
    """Yes/no: how many are yes."""
    share: PerGroup[NonNegativeFloat] | None = None
    """Yes/no: the fraction that are yes."""
    levels: list[int] | list[str] = []
    """A category's values, from the lowest score to the highest."""
    counts: PerGroup[list[NonNegativeFloat]] | None = None
    """The number in each level, scaled to the people there are."""
    quantiles: PerGroup[list[float]] | None = None
    """A number: its evenly spaced quantiles, from the least value to the greatest."""
    quartiles: PerGroup[tuple[PositiveFloat, PositiveFloat, PositiveFloat]] | None = None
    """A positive number with log-normal tails: its three quartiles."""
    mean_sd: PerGroup[tuple[PositiveFloat, PositiveFloat]] | None = None
    """A log-normal number: its mean and standard deviation."""
    events: PerGroup[PositiveInt] | None = None
    """Whole days to an event: how many people have it `within` their follow-up."""
    within: Sql | None = None
    """Each person's days of follow-up in which `events` are counted."""
    shape: PositiveFloat = 1
    """The Weibull shape of the days to an event: above 1, the hazard rises with time."""
    limits: tuple[float, float] | None = None
    """The least and greatest value of a number."""
    digits: int = 0
    """Decimal places of a number."""
    known: PerGroup[NonNegativeInt] | None = None
    """How many have a value in the files. Later variables still see everyone's."""
    missing: Sql | None = None
    """Who lacks a value in the files."""

    @property
    def margin(self) -> str:
        return next(name for name in MARGINS if getattr(self, name) is not None)

    @model_validator(mode="after")
    def _check_margin(self) -> Self:
        if sum(getattr(self, name) is not None for name in MARGINS) != 1:
            raise InputError(f"Give exactly one of: {', '.join(MARGINS)}.")
        if (self.events is None) != (self.within is None):
            raise InputError("`events` and `within` go together.")
        counts = self.counts.values() if isinstance(self.counts, dict) else [self.counts or []]
        if any(len(per_level) != len(self.levels) for per_level in counts):
            raise InputError("`counts` needs one number for each of `levels`.")
        return self


class Stage(Settings):
    """Variables made in order, each from those before it."""

    variables: dict[str, Sql | Draw]
    """An expression or a draw for each name. `person` numbers people from 1 and `everyone` is yes."""
    among: Sql = "everyone"
    """The `among` of draws that name none."""
    by: Sql = "exam"
    """The `by` of draws that name none."""
    exams: list[str] = []
    """Repeats the stage with `exam` set to each. The files read NAME_EXAM, known only if `attended`."""


class Rows(Settings):
    """One row for each person who meets a condition."""

    where: Sql = "everyone"
    """Who has the row."""
    columns: dict[str, Sql]
    """An expression for each column."""
    missing_as: dict[str, OneOrMore[str]] = {}
    """For each code that stands for missing, the columns that use it."""


class Consent(Settings):
    """One of dbGaP's consent groups."""

    label: str
    """As in the file names."""
    where: Sql
    """Who is in it."""


class Dbgap(Settings):
    """The parts of dbGaP's file names that all tables share."""

    study: str
    """The accession with its version and participant set, such as phs999999.v1.p1."""
    consent: dict[str, Consent]
    """The consent groups, by code."""


class Standin(Settings):
    """A simulated cohort and the files that hold it."""

    seed: NonNegativeInt
    """Fixes every draw."""
    people: PositiveInt = Field(le=10_000_000)
    """How many people there are, eligible or not."""
    stages: list[Stage]
    """How their variables are made."""
    identifier: dict[str, Sql]
    """The columns that start every table."""
    tables: dict[str, OneOrMore[Rows]]
    """The rows of each file: NAME.csv, NAME.xpt or, under `dbgap`, PHT.VERSION.NAME."""
    dbgap: Dbgap | None = None
    """Writes each table as dbGaP delivers it, in one file per consent group."""
