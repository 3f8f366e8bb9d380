"""The gaps that the study could have found, and the events that a stated precision would need."""

from collections.abc import Iterator
from math import isnan
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import Format
from cohortrisk.phrases import listed, plural, quoted
from cohortrisk.plots.numbers import format_of, metric_label, number
from cohortrisk.report.blocks import Exhibit, ReportTable, Row, TableCell, TableColumn, Text, View
from cohortrisk.report.estimates import is_unreliable
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import groups_of
from cohortrisk.report.wording import count_cell, count_of, whole_number

ORDER, TITLE = 58, "Are the data enough?"


def blocks(results: Results) -> Iterator[Exhibit]:
    if not results.study.replicates:
        return
    population = results.main_population
    groups = set(groups_of(results, population))
    for model in results.models_in(population):
        view = View(None, None, model.name)
        gaps, needs = (
            [row for row in results.rows(name, population=population, model=model.name) if row.subgroup in groups]
            for name in ("detectable_gaps", "events_needed")
        )
        findings = [*_gap_findings(results, model, gaps), *_need_findings(results, needs)]
        yield Text("precision_findings", "What this many events can show", findings, view=view)
        yield _gaps_table(results, gaps, view)
        yield _needs_table(results, needs, view)


def _label(results: Results, metric: str) -> str:
    return metric_label(results.shown_as(metric))


def _margin(metric: str, value: float) -> str:
    style = Format(0, 100, "%") if metric == "oe_ratio" else format_of(metric)
    return ("±" if not isnan(value) else "") + number(value, style)


def _where(results: Results) -> str:
    return f"In {results.population_label(results.main_population)}. " if len(results.populations) > 1 else ""


def _is_sound(row: Any, column: str) -> bool:
    return not (isnan(getattr(row, column)) or is_unreliable(row))


def _gap_findings(results: Results, model: ShownModel, gaps: list[Any]) -> Iterator[str]:
    rows = [row for row in gaps if row.metric == "uno_c"]
    if sound := sorted((row for row in rows if _is_sound(row, "detectable")), key=lambda row: row.detectable):
        ends = [
            f"{number(row.detectable, Format(3))} for {quoted(results.pair_label(row))}"
            for row in (sound[0], sound[-1])
        ]
        size = f"is {ends[0]}" if len(sound) == 1 else f"runs from {ends[0]} to {ends[1]}"
        yield (
            f"Under {quoted(model.label)}, the smallest gap in {_label(results, 'uno_c')} that this study would find "
            f"four times in five {size}. Where it found no gap, a smaller one may well exist."
        )
    if thin := [quoted(results.pair_label(row)) for row in rows if not _is_sound(row, "detectable")]:
        yield f"The data are too thin to say what gap could be found for {listed(thin, 3)}."


def _need_findings(results: Results, needs: list[Any]) -> Iterator[str]:
    for overall in (row for row in needs if row.subgroup == EVERYONE and _is_sound(row, "events_needed")):
        rows = [row for row in needs if row.metric == overall.metric and row.subgroup != EVERYONE]
        enough = sum(_is_sound(row, "margin") and row.margin <= row.wanted_margin for row in rows)
        yield (
            f"{_label(results, overall.metric)} is known to {_margin(overall.metric, overall.margin)} for everyone "
            f"together, from {count_of(overall, 'events')} events. A margin of "
            f"{_margin(overall.metric, overall.wanted_margin)} takes about {overall.events_needed:,.0f} events"
            + (f", and is reached in {enough} of {plural(len(rows), 'subgroup')}." if rows else ".")
        )


def _gaps_table(results: Results, gaps: list[Any], view: View) -> ReportTable:
    cells: dict[str, list[TableCell]] = {}
    for row in gaps:
        cell = TableCell(number(row.detectable, format_of(row.metric)), note=row.note)
        cells.setdefault(results.pair_label(row), []).append(cell)
    columns = ["Groups", *dict.fromkeys(_label(results, row.metric) for row in gaps)]
    caption = f"{_where(results)}The true gap that would be a finding four times in five, allowing for all tests."
    rows = [Row([pair, *found]) for pair, found in cells.items()]
    return ReportTable("detectable_gaps", "Smallest detectable gaps", columns, rows, caption=caption, view=view)


def _needs_table(results: Results, needs: list[Any], view: View) -> ReportTable:
    cells: dict[str, list[TableCell | str | int]] = {}
    for row in needs:
        line = cells.setdefault(row.subgroup, [results.subgroup_label(row.subgroup), count_cell(row, "events")])
        line += [TableCell(_margin(row.metric, row.margin), note=row.note), whole_number(row.events_needed)]
    columns = [TableColumn("Subgroup"), TableColumn("Events")]
    for metric, wanted in {row.metric: row.wanted_margin for row in needs}.items():
        labels = "Margin now", f"Events for {_margin(metric, wanted)}"
        columns += [TableColumn(label, _label(results, metric)) for label in labels]
    caption = (
        f"{_where(results)}A margin is half of a 95% interval. The events needed are approximate, and hold for more "
        "people sampled and followed in the same way."
    )
    rows = [Row(line) for line in cells.values()]
    return ReportTable("events_needed", "Events needed", columns, rows, caption=caption, view=view, folded=True)
