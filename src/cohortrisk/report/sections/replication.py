"""A paper's values beside ours."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from math import isfinite
from typing import Any

from cohortrisk.answers.questions.published import headline_value
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import DIFFERS, TOLERATED
from cohortrisk.phrases import listed, plural, sentence, threshold_label
from cohortrisk.plots.numbers import significant
from cohortrisk.report.blocks import Exhibit, Header, Part, ReportTable, Row, TableCell, TableColumn, Text
from cohortrisk.report.estimates import INTERVALS
from cohortrisk.report.results import Results
from cohortrisk.report.wording import count_of

ORDER, TITLE = 85, "Replication"
NEEDS_OUTCOME = False
_COLUMNS = ["Value", "Published", "Ours", "Difference", "Within the paper's interval", "Check"]


def blocks(results: Results) -> Iterator[Exhibit]:
    rows = results.rows("replication")
    if not rows:
        return
    yield Text("replication_words", "", list(_in_words(results, rows)))
    lines = [
        Row([row.headline, *(TableCell(*headline_value(row, side)) for side in ("published", "ours")), _check(row)])
        for row in rows
        if row.headline
    ]
    yield ReportTable(
        "replication_headline",
        "The paper's headline values",
        ["Value", "Published", "Ours", "Check"],
        lines,
        caption=INTERVALS,
        part=None if results.is_simulated else Part.RESULTS,
    )
    suspects = [row for row in rows if row.check == DIFFERS and not row.model]
    lines = _under_headings(results, suspects, lambda row: [*_cells(results, row)[:4], row.mapped_from])
    columns: Header = [*_COLUMNS[:4], TableColumn("Mapped from", is_text=True)]
    caption = "These describe the people, not a model, so a difference points to a mapping or to eligibility."
    title = "Differences to check first"
    yield ReportTable("replication_mappings", title, columns, lines, caption=caption, folded=results.is_simulated)
    caption = (
        "Risks and rates are fractions. Beyond the printed rounding, a description agrees within 2%, and a model's "
        "value if either lies in the other's interval. One without an interval may differ by chance alone."
    )
    for position, source in enumerate(dict.fromkeys(row.source for row in rows), 1):
        lines = _under_headings(results, results.rows("replication", source=source), partial(_cells, results))
        yield ReportTable(
            f"replication_{position}", f"The paper's {source}", _COLUMNS, lines, caption=caption, folded=True
        )


def _under_headings(results: Results, rows: list[Any], cells_of: Callable[[Any], list]) -> list[Row]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(_whom(results, row), []).append(Row(cells_of(row), row.model or None, row.subgroup))
    return [line for heading, lines in groups.items() for line in [Row([heading]), *lines]]


def _whom(results: Results, row: Any) -> str:
    population = results.population_label(row.population) if len(results.populations) > 1 else ""
    exam = row.exam.replace("_", " ") if row.exam != EVERYONE else ""
    return " · ".join(filter(None, [population, exam, _subgroup(results, row.subgroup or EVERYONE)]))


def _subgroup(results: Results, key: str) -> str:
    """A paper may have groups, or made-up people, that the study does not."""
    if key in results.study.subgroups:
        return results.subgroup_label(key)
    levels = (part.partition("=")[::2] for part in key.split(","))
    return ", ".join(f"{results.variable_label(name)} {results.level_label(name, level)}" for name, level in levels)


def _in_words(results: Results, rows: list[Any]) -> Iterator[str]:
    if results.study.paper:
        yield sentence(f"The published values are those of {results.study.paper}")
    if results.is_simulated:
        yield (
            "This run is on stand-ins, which were made to resemble the paper's participants. So for any value that "
            "depends on the data, agreement with the paper proves nothing, and disagreement shows no fault."
        )
    checks = Counter(row.check for row in rows if row.check)
    yield (
        f"Of {plural(len(rows), 'published value')}, this run has a counterpart for {checks.total():,}, and "
        f"{checks[DIFFERS]:,} of those differ."
    )
    if checks[TOLERATED]:
        yield (
            f"Another {checks[TOLERATED]:,} are off, but within a tolerance that was set for a known cause, which "
            "their footnotes give."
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


def _cells(results: Results, row: Any) -> list[TableCell | str]:
    def value(estimate: float, lower: float, upper: float, note: str = "") -> TableCell:
        return TableCell(
            significant(estimate, 4),
            f"{significant(lower)} to {significant(upper)}" if isfinite(lower + upper) else "",
            note,
        )

    names = (results.models[key].label if key in results.models else key for key in (row.model, row.versus_model))
    at = f", at {threshold_label(row.threshold)}" if isfinite(row.threshold) else ""
    if row.quantity == "category_share":
        at = f" from {100 * row.threshold:g}%"
    return [
        ": ".join(filter(None, [" against ".join(filter(None, names)), row.label + at])),
        value(row.published, row.published_lower, row.published_upper)
        if isfinite(row.published)
        else _range(row.published_lower, row.published_upper),
        TableCell(count_of(row, "ours"), note=row.note)
        if row.rounded
        else value(row.ours, row.lower, row.upper, row.note),
        significant(row.difference, 2),
        row.within_interval,
        _check(row),
    ]


def _check(row: Any) -> TableCell:
    return TableCell(row.check, strong=row.check == DIFFERS)


def _range(lower: float, upper: float) -> str:
    if isfinite(lower + upper):
        return f"{lower:g} to {upper:g}"
    return f"above {lower:g}" if isfinite(lower) else f"below {upper:g}" if isfinite(upper) else ""
