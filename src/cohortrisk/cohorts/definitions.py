"""How a mapping defines one value, and one outcome."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cohortrisk.config.settings import Name, OneOrMore, Settings, Sql, Years
from cohortrisk.errors import InputError
from cohortrisk.files.options import ValueType

# Names of columns in which 1 often means no event, as in a trial's CNSR.
_CENSORING_FLAG = re.compile(
    r"cnsr|censor|censur|zensi|cens(?![a-z])|cens(fl|ind)|event\W?_?free|(?<![a-z])no_? ?event"
)
_SURVIVAL_FLAG = re.compile(r"alive|surviv(ed|or)|living")


def _spell_truth(given: Any) -> Any:
    return str(given).lower() if isinstance(given, bool) else given


Code = Annotated[str, BeforeValidator(_spell_truth)]
"""What a cell may hold. It matches whatever the letter case, and `1` matches `1.0`."""


class Conversion(Settings):
    """What a unit's code stands for. A bare name stands for `unit`."""

    unit: str | None = None
    """One of the vocabulary's units for the variable."""
    times: float | None = Field(None, gt=0)
    """In place of `unit`: what to multiply a value by."""
    plus: float = 0
    """What to add after that."""

    bare_key = "unit"

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if (self.unit is None) == (self.times is None):
            raise InputError("Give either a unit's name, or a factor as in `{times: 2.54}`.")
        return self


class Value(Settings):
    """Where a value comes from and how to recode it. A bare name stands for `{from: NAME}`."""

    column: str | None = Field(None, alias="from")
    """A column of the first table, or `TABLE.COLUMN`."""
    mean: list[str] = []
    """Columns with repeated readings; the value is the mean of those present."""
    sql: Sql | None = None
    """A calculation on columns, variables and helpers."""
    value: Code | None = None
    """The same value for everyone."""
    formula: Literal["ckd_epi_2021", "end_of_observation"] | None = None
    """A built-in calculation: eGFR from the variables `creatinine`, `age` and `sex`; or, with `observed`, the last
    day of the period that holds baseline."""
    table: Name | None = None
    """A table with `rows: many` to search."""
    where: Sql | None = None
    """Which of a person's rows in `table` count."""
    concepts: OneOrMore[Name] = []
    """Only rows whose concept is in one of these `concept_sets` count."""
    history: Name | None = None
    """With `take: any` and `concepts`: a table in which those concepts, or a `history` of them, also give a yes."""
    when: Literal["before", "after"] | None = None
    """Only rows dated up to baseline count, or only later ones. `after` implies `after_baseline`."""
    within: Annotated[Years, Field(ge=0)] | None = None
    """With `when`, how far from baseline a row may be. A row with `until` counts if it lasts into that time."""
    take: Literal["any", "count", "first", "last", "min", "max", "mean"] | None = None
    """What to make of those rows. `first` and `last` go by the table's `date`."""
    missing: OneOrMore[Code] = []
    """Codes that mean missing."""
    map: dict[Code, Code | None] = {}
    """What each code stands for; `null` is missing."""
    map_concepts: dict[Name, Code | None] = {}
    """With `concepts`: what the codes of each of these `concept_sets` stand for, unless `map` names them."""
    type: ValueType | None = None
    """For a name outside the vocabulary; by default it is told from the values."""
    unit: str | None = None
    """The source's unit, if it is not the vocabulary's."""
    units: dict[Code, Conversion | None] = {}
    """In place of `unit`: what each code in the table's `unit` column stands for; an empty cell has the code 0.
    Rows with another code, or with one that is `null` here, are passed over and counted."""
    plausible: tuple[float, float] | None = None
    """Bounds outside which a value stops the run; they replace the vocabulary's."""
    missing_outside: tuple[float, float] | None = None
    """Bounds, in the vocabulary's unit, outside which a value becomes missing."""
    if_missing: Code | None = None
    """What a missing value stands for, as when a question was skipped."""
    after_baseline: bool = False
    """It was measured after the exam, so it is no predictor unless a study names that departure."""
    caution: str | None = None
    """How it differs from what its name usually means. The report repeats this if a model reads the variable."""

    bare_key = "from"

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        sources = [self.column, self.mean or None, self.sql, self.value, self.formula]
        given = sum(source is not None for source in sources)
        if (self.table is None) != (self.take is None) or (self.where and not self.table):
            raise InputError("To search a table, give both `table` and `take`.")
        if not self.table and (self.concepts or self.when or self.units or self.within is not None):
            raise InputError("`concepts`, `when`, `within` and `units` go with `table`, on the value that searches it.")
        if (self.history or self.map_concepts) and not self.concepts:
            raise InputError("`history` and `map_concepts` go with `concepts`.")
        if self.history and self.take != "any":
            raise InputError("`history` gives a yes or no, so it goes with `take: any`. Say `history: null`.")
        if self.within is not None and not self.when:
            raise InputError("`within` needs `when: before` or `when: after`.")
        if self.units and (self.unit or self.map or self.mean or self.take in ("any", "count")):
            raise InputError("`units` converts one number by each row's unit. Leave out `unit`, `map` and `mean`.")
        if self.take in ("any", "count"):
            if given:
                raise InputError(f"`take: {self.take}` reads no value. Put the condition in `where`.")
        elif given != 1:
            raise InputError("Give exactly one of `from`, `mean`, `sql`, `value` and `formula`.")
        for bounds in (self.plausible, self.missing_outside):
            if bounds and bounds[0] > bounds[1]:
                raise InputError("Write bounds as [lowest, highest].")
        return self

    @property
    def concept_sets(self) -> list[str]:
        return [*self.concepts, *self.map_concepts]

    @property
    def search_of_history(self) -> "Value":
        return Value.model_construct(table=self.history, concepts=self.concepts, when=self.when, within=self.within)


class Outcome(Settings):
    """Follow-up and how it ended. With `status` alone, the outcome is a plain yes or no."""

    label: str | None = None
    """The outcome's name for readers."""
    time: Value | None = None
    """Length of follow-up."""
    start: Value | None = None
    """Date or day on which follow-up starts; by default `baseline`."""
    end: Value | None = None
    """Date or day on which follow-up ends."""
    unit: Literal["hours", "days", "weeks", "months", "years"] | None = None
    """By default years for `time`, and days where `start` and `end` are numbers. Dates need none."""
    status: Value | None = None
    """How follow-up ended, as a code."""
    event: OneOrMore[Code] = ["1"]
    """Codes of `status` for the event."""
    competing: OneOrMore[Code] = []
    """Codes of `status` for what rules the event out, such as death from another cause."""
    censored: OneOrMore[Code] = ["0"]
    """Codes of `status` for no event."""
    event_at: OneOrMore[Value] = []
    """In place of `status`: dates or days of the event. The earliest counts, unless it is after `end`."""
    competing_at: OneOrMore[Value] = []
    """Likewise for competing events. On a tie the event wins."""
    end_covers_competing: bool = False
    """`end` is never after a competing event, so a study that censors those can do without `competing_at`."""
    event_type: Value | None = None
    """A category that tells kinds of event apart."""
    treated_at: Value | None = None
    """Date, day or time of follow-up at which treatment starts. A study's `treatment` sets it."""
    exclude: Literal["negative", "zero_or_negative", "before_landmark"] | None = None
    """Follow-up that makes the outcome unknown. Otherwise negative follow-up stops the run. `before_landmark` says
    that follow-up is counted from a landmark, and leaves out all whose follow-up had ended by then."""
    may_exclude_most: bool = False
    """Go on even if most events, competing events or censored records are excluded or have no follow-up."""
    cut_at_next_exam: bool = False
    """Censor each record at the person's next exam, so that no event counts twice."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if bool(self.status) == bool(self.event_at):
            raise InputError("Give either `status` or `event_at`.")
        if self.time and self.end:
            raise InputError("Give either `time`, or `start` and `end`.")
        if not self.end and (self.start or self.event_at or self.cut_at_next_exam):
            raise InputError("`start`, `event_at` and `cut_at_next_exam` need `end`, the end of follow-up.")
        if self.competing_at and not self.event_at:
            raise InputError("`competing_at` goes with `event_at`. With `status`, list codes in `competing`.")
        if self.is_yes_no and (self.competing or self.unit or self.exclude):
            raise InputError("`competing`, `unit` and `exclude` need follow-up: give `time`, or `end`.")
        codes = [code.lower() for code in (*self.event, *self.competing, *self.censored)]
        if len(set(codes)) < len(codes):
            raise InputError("`event`, `competing` and `censored` ([0] by default) may not share a code.")
        self._check_default_codes()
        return self

    def _check_default_codes(self) -> None:
        if not self.status or self.status.map or {"event", "censored"} & self.model_fields_set:
            return
        column = self.status.column or ""
        if _CENSORING_FLAG.search(column.lower()) or (_SURVIVAL_FLAG.search(column.lower()) and not self.is_yes_no):
            raise InputError(
                f"The status '{column}' is named like a censoring flag, where 1 means no event. Give its codes: "
                "`event: [0]` and `censored: [1]` if so, or `event: [1]` if 1 is the event."
            )

    @property
    def is_yes_no(self) -> bool:
        return self.time is None and self.end is None

    @property
    def has_competing(self) -> bool:
        return bool(self.competing or self.competing_at)

    @property
    def endings(self) -> list[Value]:
        """The values that say when and how follow-up ended."""
        values = [self.time, self.end, self.status, *self.event_at, *self.competing_at]
        return [value for value in values if value]
