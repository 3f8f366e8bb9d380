"""A paper's values beside ours."""

from collections.abc import Iterator
from itertools import groupby
from math import isfinite
from typing import Any

from cohortrisk.report.blocks import Block, Cell, Column, Header, Row, Table, Text
from cohortrisk.report.results import Results
from cohortrisk.report.wording import listed, plural, sentence, significant

ORDER, TITLE = 85, "Replication"
_COLUMNS = ["Value", "Published", "Ours", "Difference", "Within the paper's interval", "Check"]


def blocks(results: Results) -> Iterator[Block]:
    rows = list(results.table("replication").itertuples(index=False))
    if not rows:
        return
    yield Text("replication_words", "", list(_in_words(results, rows)))
    suspects = [Row([*_cells(row)[:4], row.mapped_from]) for row in rows if row.check == "differs" and not row.model]
    columns: Header = [*_COLUMNS[:4], Column("Mapped from", is_text=True)]
    caption = "These describe the people, not a model, so a difference points to a mapping or to eligibility."
    title = "Differences to check first"
    yield Table("replication_mappings", title, columns, suspects, caption=caption, folded=results.is_simulated)
    sources = list(dict.fromkeys(row.source for row in rows))
    for position, source in enumerate(sources, 1):
        lines = []
        for population, found in groupby(results.rows("replication", source=source), lambda row: row.population):
            lines += (
                [Row([results.population_label(population)])] if population and len(results.populations) > 1 else []
            )
            lines += [Row(_cells(row), row.model or None, row.subgroup) for row in found]
        caption = (
            "Risks and rates are fractions. A value differs if it is further off than rounding and chance explain."
        )
        yield Table(f"replication_{position}", f"The paper's {source}", _COLUMNS, lines, caption=caption, folded=True)


def _in_words(results: Results, rows: list[Any]) -> Iterator[str]:
    if results.is_simulated:
        yield (
            "This run is on stand-ins, which were made to resemble the paper's participants. So for any value that "
            "depends on the data, agreement with the paper proves nothing, and disagreement shows no fault."
        )
    checked = [row for row in rows if row.check]
    yield (
        f"Of {plural(len(rows), 'published value')}, this run has a counterpart for {len(checked):,}, and "
        f"{sum(row.check == 'differs' for row in checked):,} of those differ by more than rounding and chance explain."
    )
    if within := [row.within_interval == "yes" for row in rows if row.within_interval]:
        yield f"Where the paper gives an interval, {sum(within):,} of our {len(within):,} values lie within it."
    suspects = (
        f"{results.variable_label(row.variable)} in {results.population_label(row.population)}"
        for row in rows
        if row.mapped_from and row.variable
    )
    if not results.is_simulated and (names := listed(dict.fromkeys(suspects), 12)):
        yield sentence(f"Check these first: {names}")


def _cells(row: Any) -> list[Cell | str]:
    def value(estimate: float, lower: float, upper: float, note: str = "") -> Cell:
        return Cell(
            significant(estimate, 4), f"{significant(lower)} to {significant(upper)}" * isfinite(lower + upper), note
        )

    return [
        row.label,
        value(row.published, row.published_lower, row.published_upper),
        value(row.ours, row.lower, row.upper, row.note),
        significant(row.difference, 2),
        row.within_interval,
        Cell(row.check, strong=row.check == "differs"),
    ]
