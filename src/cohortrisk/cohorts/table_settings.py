"""The keys of a mapping that describe one of its tables."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cohortrisk.cohorts.definitions import Code
from cohortrisk.config.settings import Name, OneOrMore, Settings, Sql, Years
from cohortrisk.errors import InputError
from cohortrisk.files.options import Location, ReadingOptions

ROW_NUMBER = "_row"


class TableDefaults(ReadingOptions):
    """Keys that a mapping gives for all of its tables, and that a table may give for itself."""

    id: OneOrMore[str] = []
    """The column that identifies a person, always read as text. Of several, the first that exists.
    Without it, or with `_row`, each row of a cohort's only table is another person."""
    missing: OneOrMore[Code] = []
    """Codes that mean missing in every column."""
    partial: bool | None = None
    """A joined table may lack some people of the first table, and hold others."""


class TableFiles(ReadingOptions):
    """Where a table is, and where its columns are."""

    file: OneOrMore[Location] = []
    """Its path, or paths to stack."""
    find: OneOrMore[str] = []
    """In place of `file`: a pht number or name to find in the cohort's folder; `a | b` takes either."""
    columns: dict[str, OneOrMore[str]] = {}
    """A name for a column that files call by several; `*`, `?` and `[0-9]` are wildcards."""
    positions: dict[str, tuple[int, int]] = {}
    """For a fixed-width file, each column's first and last character, counting from 1."""

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if bool(self.file) == bool(self.find):
            raise InputError("Give either `file` or `find`.")
        if any(not 1 <= first <= last for first, last in self.positions.values()):
            raise InputError("Write `positions` as [first, last], counting from 1.")
        return self

    def as_table(self, **keys: Any) -> "Table":
        return Table(**{key: getattr(self, key) for key in TableFiles.model_fields}, **keys)


class Limits(Settings):
    """How a table says that a number is only a limit, as in a laboratory's "<30"."""

    of: str
    """The column of numbers."""
    operator: str
    """The column that says so."""
    below: OneOrMore[Code] = ["<", "<="]
    """Its codes for a value below the number, which is then divided by the square root of 2."""
    above: OneOrMore[Code] = [">"]
    """Its codes for a value above the number, which is then taken to be just above it."""


class History(Settings):
    """How a table records that someone had a disease at some earlier time."""

    concepts: OneOrMore[int]
    """The concepts that mean "history of"."""
    value: str
    """The column that then holds the disease's concept."""


class Table(TableFiles, TableDefaults):
    """One table of a cohort, from one file or from several stacked. A bare path stands for `file`."""

    rows: Literal["one", "many"] = "one"
    """How many rows a person may have."""
    date: str | None = None
    """With `rows: many`, the column of dates or days that `first`, `last` and `when` go by."""
    datetime: str | None = None
    """A column that repeats `date` with its time of day, where that is known. It is used if baseline has times."""
    until: str | None = None
    """For rows that last a while, such as prescriptions: the column of their last day."""
    days: str | None = None
    """For rows whose `until` is empty: the column of how many days they last."""
    concept: str | None = None
    """With `rows: many`, the column of concept IDs that `concepts` goes by."""
    unit: str | None = None
    """With `rows: many`, the column of unit codes that `units` goes by."""
    limits: Limits | None = None
    """With `rows: many`, which numbers are only limits."""
    history: History | None = None
    """With `concept`, which rows record a history of another concept."""
    may_lack: OneOrMore[str] = []
    """Columns that count as empty in a file that has none of that name."""
    may_be_empty: bool = True
    """If false, the run stops when the table has no rows, or none with a `date`."""
    keep: Sql | None = None
    """Which rows belong to the cohort."""
    describes: str | None = None
    """For a list of codes, such as drugs: the `TABLE.COLUMN` whose codes its `id` holds."""

    bare_key = "file"

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if (self.until or self.concept or self.unit) and self.rows != "many":
            raise InputError("`until`, `concept` and `unit` need `rows: many`.")
        for key, needed in {"datetime": "date", "days": "until", "history": "concept"}.items():
            if getattr(self, key) and not getattr(self, needed):
                raise InputError(f"`{key}` needs the key `{needed}`.")
        if self.limits and self.rows != "many":
            raise InputError("`limits` needs `rows: many`.")
        return self

    @property
    def numbers_its_rows(self) -> bool:
        """Whether a row's number stands for its ID."""
        return self.id in ([], [ROW_NUMBER])


class Hierarchy(TableFiles):
    """The table of all pairs of a concept and a descendant of it, at any depth. It is read whole."""

    id: str
    """The column of ancestors."""
    descendant: str
    """The column of descendants."""


class Release(TableFiles):
    """A table that says which release of the concepts the files use. It need not exist."""

    version: str
    """The column whose text is recorded in provenance.json."""


class ConceptNames(TableFiles):
    """A table that names the concepts, for `check` to show. It need not exist."""

    id: str
    """The column of concepts."""
    name: str
    """The column of their names."""


class ConceptSet(Settings):
    """The concepts that mean one thing. A bare list stands for `ids`."""

    ids: OneOrMore[int] = []
    """Concepts that count by themselves."""
    with_descendants: OneOrMore[int] = []
    """Concepts that count with all that `hierarchy` puts below them."""
    without: OneOrMore[int] = []
    """Concepts that are taken out again, with their descendants if the set has `with_descendants`."""
    needs_hierarchy: bool = True
    """If false, the listed concepts serve alone where the hierarchy is absent or empty."""

    bare_key = "ids"

    @model_validator(mode="before")
    @classmethod
    def _read_list(cls, given: Any) -> Any:
        return {"ids": given} if isinstance(given, list) else given


class Observed(Settings):
    """When people were under observation. Only those observed at baseline are in the cohort."""

    table: Name
    """A table of periods, with `rows: many`, `date` and `until`."""
    lookback: Annotated[Years, Field(ge=0)] = 0
    """For how long a person must have been observed by baseline."""
