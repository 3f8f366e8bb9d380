"""What the names in a mapping refer to, and which source columns stand behind each value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from cohortrisk import sql
from cohortrisk.errors import InputError, suggest

if TYPE_CHECKING:
    from cohortrisk.cohorts.definitions import Value
    from cohortrisk.cohorts.table_settings import Table

VARIABLES = "variables"
BASELINE = "baseline"
FILE_NAME = "_file"
FORMULA_INPUTS = ("creatinine", "age", "sex")
MAX_CHAIN = 50


class Reference(NamedTuple):
    table: str
    """A table's name, or VARIABLES for a variable or helper."""
    name: str


@dataclass(frozen=True)
class Names:
    """The tables, and the variables and helpers of one exam."""

    tables: dict[str, Table]
    values: dict[str, Value]
    _behind: dict[Reference, set[Reference]] = field(default_factory=dict)

    @property
    def first_table(self) -> str:
        return next(iter(self.tables))

    def column(self, text: str, searched: str | None = None) -> Reference:
        """What `from` names. A dot is part of a column's name unless a table's name is before it."""
        table, dot, name = text.partition(".")
        if dot and table in self.tables:
            return Reference(table, name)
        return Reference(searched or self.first_table, text)

    def in_sql(self, parts: tuple[str, ...], searched: str | None, own_name: str | None) -> Reference:
        """What a calculation names. Within a variable's own definition, its name means the column."""
        if len(parts) == 1:
            is_value = parts[0] in self.values and parts[0] != own_name
            return Reference(VARIABLES if is_value else searched or self.first_table, parts[0])
        if len(parts) > 2 or parts[0] not in (*self.tables, VARIABLES):
            raise InputError(
                f"`{'.'.join(parts)}` names no table. {suggest(parts[0], self.tables)} "
                "Put a column's name in double quotes if it has a dot."
            )
        return Reference(*parts)

    def read_by(self, value: Value, own_name: str | None = None) -> list[Reference]:
        """The columns, variables and helpers that a definition names."""
        read = [self.column(text, value.table) for text in [value.column, *value.mean] if text is not None]
        for expression in filter(None, [value.sql, value.where]):
            read += (self.in_sql(parts, value.table, own_name) for parts in sql.parse(expression).references)
        if value.formula == "ckd_epi_2021":
            read += (Reference(VARIABLES, name) for name in FORMULA_INPUTS)
        if value.when or value.formula == "end_of_observation":
            read.append(Reference(VARIABLES, BASELINE))
        if value.table:
            long_tables = [name for name, table in self.tables.items() if table.rows == "many"]
            if value.table not in long_tables:
                raise InputError(f"No table '{value.table}' has `rows: many`. {suggest(value.table, long_tables)}")
            if value.take in ("first", "last") and not self.tables[value.table].date:
                raise InputError(f"`take: {value.take}` needs the key `date` in the table '{value.table}'.")
            read += self._read_by_search(value, value.table)
        for reference in read:
            owner = self.owner(reference.table)
            if owner not in (VARIABLES, value.table) and self.tables[owner].rows == "many":
                raise InputError(
                    f"A person has many rows of '{'.'.join(reference)}'. "
                    f"Say which to use, with `table: {owner}` and `take`."
                )
        if value.history:
            if not (value.history in self.tables and (history := self.tables[value.history].history)):
                raise InputError(f"`history` must name a table that has the key `history`, not '{value.history}'.")
            read += [Reference(value.history, history.value)]
            read += self._read_by_search(value.search_of_history, value.history)
        return read

    def _read_by_search(self, value: Value, name: str) -> Iterator[Reference]:
        table = self.tables[name]
        for asked, needed in {"concepts": "concept", "when": "date", "units": "unit"}.items():
            if getattr(value, asked):
                if not getattr(table, needed):
                    raise InputError(f"`{asked}` needs the key `{needed}` in the table '{name}'.")
                yield Reference(name, getattr(table, needed))
        if table.until and value.when == "before" and value.within is not None:
            yield from (Reference(name, column) for column in (table.until, table.days) if column)

    def owner(self, table: str) -> str:
        """The table itself or, for a list of codes, the table whose codes it describes."""
        describes = table != VARIABLES and self.tables[table].describes
        return self.column(describes).table if describes else table

    def read_by_tables(self) -> set[Reference]:
        """The columns that tables name in their own keys."""
        read = set()
        for name, table in self.tables.items():
            if table.keep:
                read |= {Reference(name, parts[-1]) for parts in sql.parse(table.keep).references}
                if any(parts[:-1] not in ((), (name,)) for parts in sql.parse(table.keep).references):
                    raise InputError(f"`keep` may only read the columns of its own table, '{name}'.")
            qualifiers = [table.date, table.datetime, table.limits and table.limits.operator]
            read |= {Reference(name, column) for column in qualifiers if column}
            if table.describes:
                read.add(self.column(table.describes))
                if self.tables[self.owner(name)].describes:
                    raise InputError(f"The table '{name}' must describe a column of a table of people.")
        return read

    def behind(self, reference: Reference, chain: tuple[str, ...] = ()) -> set[Reference]:
        """The source columns that a reference comes down to."""
        table, name = reference
        if table != VARIABLES:
            return {reference}
        if name not in self.values:
            raise InputError(f"The mapping needs a variable or helper '{name}'. {suggest(name, self.values)}")
        if name in chain or len(chain) > MAX_CHAIN:
            raise InputError(f"These are defined in a circle, or over {MAX_CHAIN} deep: {', '.join(chain)}.")
        if reference not in self._behind:
            read = self.read_by(self.values[name], name)
            self._behind[reference] = set().union(*(self.behind(source, (*chain, name)) for source in read))
        return self._behind[reference]

    def is_history(self, name: str) -> bool:
        value = self.values[name]
        return bool(value.table) or Reference(VARIABLES, BASELINE) in self.read_by(value, name)

    def values_behind(self, names: Iterable[str]) -> list[str]:
        """These variables and helpers, and all that they are calculated from."""
        found = list(dict.fromkeys(names))
        for current in found:
            read = self.read_by(self.values[current], current)
            found += dict.fromkeys(name for table, name in read if table == VARIABLES and name not in found)
        return found

    def is_after_baseline(self, name: str) -> bool:
        """Whether a variable was measured after baseline, or is calculated from one that was."""
        values = (self.values[current] for current in self.values_behind([name]))
        return any(v.after_baseline or v.when == "after" or v.formula == "end_of_observation" for v in values)
