"""Who is in the study: the flow, their characteristics, what is missing, and their events."""

from collections.abc import Callable, Container, Iterator, Mapping
from functools import partial
from itertools import groupby
from math import isfinite
from typing import Any

import numpy as np

from cohortrisk.columns import CASES, EVERYONE, NON_CASES, YEARS_FOLLOWED
from cohortrisk.disclosure.numbers import ROUNDED_TO
from cohortrisk.phrases import ROUNDED_COUNTS, capitalized, count_text, in_sentence, listed
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.flow import draw_flow
from cohortrisk.plots.marks import Line
from cohortrisk.plots.numbers import EMPTY, share_text, significant
from cohortrisk.plots.panels import Plot
from cohortrisk.plots.style import group_series
from cohortrisk.report.blocks import Exhibit, Figure, Header, Part, ReportTable, Row, TableCell, TableColumn, View
from cohortrisk.report.estimates import columns_of, panels_of
from cohortrisk.report.results import Results
from cohortrisk.report.views import detailed, groups_of
from cohortrisk.report.wording import count_cell, count_of, unused
from cohortrisk.target import PER_YEAR

ORDER, TITLE = 20, "Participants"
SUITS_ANY_HORIZON = True
NEEDS_OUTCOME = False
_MOST_COLUMNS = 12
Key = tuple[str, str, str]
"""A population, an exam and a subgroup."""


def blocks(results: Results) -> Iterator[Exhibit]:
    yield _flow_diagram(results)
    yield _flow(results)
    yield _cleaning(results)
    main = results.main_population
    everyone = results.rows("characteristics", subgroup=EVERYONE, variable="_records")
    cohorts = [(row.population, row.exam, EVERYONE) for row in everyone if not results.repeats_another(row.population)]
    # A population with several exams is shown by exam, unless it is the pool of all.
    with_exams = {population for population, exam, _ in cohorts if exam != EVERYONE} - {EVERYONE}
    cohorts = [key for key in cohorts if (key[1] != EVERYONE) == (key[0] in with_exams)]
    by_cohort = {key: _cohort_column(results, key) for key in cohorts}
    caption = "Values are the number (% of those with a value), or the median (quartiles)."
    if people := results.study.populations[EVERYONE].people:
        caption += f" The scored records are of {count_text(people, is_rounded=results.study.min_cell > 1)} people."
    if constants := _constants(results):
        caption += f" Every record with a value has the same for {listed(constants.values(), None)}."
    yield _table_one(results, constants, caption)
    caption = f"All eligible records, unweighted. {caption}"
    if len(by_cohort) > 1:
        parts, title = (
            _characteristics(results, _by_group(results, by_cohort), by_cohort, constants),
            "Characteristics by cohort",
        )
        yield ReportTable("characteristics_by_cohort", title, *parts, caption=caption, part=Part.PARTICIPANTS)
    subgroups = groups_of(results, main, [one for one in detailed(results) if len(one.subgroups) <= _MOST_COLUMNS])
    by_subgroup = {(main, EVERYONE, key): TableColumn(results.subgroup_label(key)) for key in subgroups}
    if len(by_subgroup) > 1:
        parts, title = (
            _characteristics(results, _by_group(results, by_subgroup), by_subgroup, constants),
            "Characteristics by subgroup",
        )
        yield ReportTable("characteristics_by_subgroup", title, *parts, caption=caption, view=View(main), folded=True)
    yield ReportTable("missingness", "Missing values", *_missingness(results, by_cohort), folded=True)
    yield from (_scoring(own, population) for own in results.at_each_horizon for population in results.populations)
    yield _event_types(results, subgroups)
    if results.study.target.is_timed:
        yield _incidence(results, main)
        yield from (_follow_up(own, one) for own in results.at_each_horizon for one in results.populations)


def _cohort_column(results: Results, key: Key) -> TableColumn:
    population, exam = results.population_label(key[0]), key[1]
    return TableColumn(population) if exam == EVERYONE else TableColumn(exam.replace("_", " ").capitalize(), population)


def _with_share(row: Any, name: str) -> TableCell:
    share = share_text(row.share, row)
    if isfinite(getattr(row, name)):
        return TableCell(count_of(row, name), share if share != EMPTY else "")
    return TableCell(share, note=row.note)


def _flow_diagram(results: Results) -> Figure:
    def counted(row: Any, name: str) -> str:
        return count_of(row, name) if isfinite(getattr(row, name)) else "count withheld"

    panels: dict[str, list[tuple[str, str]]] = {}
    for cohort, label in list(results.study.cohorts.items())[:_MOST_COLUMNS]:
        rows = [row for row in results.rows("flow", cohort=cohort) if row.stage != "files"]
        steps = [
            (
                f"Excluded: {counted(row, 'count')}" if row.stage != "design" else "The others train or tune",
                f"{row.step}: {counted(row, 'remaining')}",
            )
            for row in rows
        ]
        if steps and (rows[-1].stage != "design" or rows[-1].remaining):
            steps.append(("", f"Analysed: {counted(rows[-1], 'remaining')}"))
        panels |= {unused(label, set(panels)): steps} if steps else {}
    return Figure(
        "flow_diagram",
        "Participant flow",
        partial(draw_flow, panels) if panels else None,
        caption="Counts are of records." + (f" {ROUNDED_COUNTS}" if results.study.min_cell > 1 else ""),
        part=Part.PARTICIPANTS,
    )


def _flow(results: Results) -> ReportTable:
    cohorts = results.study.cohorts
    steps: dict[str, dict[str, Any]] = {}
    for stage in ("eligibility", "design", "analysis"):
        for row in results.rows("flow", stage=stage):
            steps.setdefault(row.step, {})[row.cohort] = row

    def cell(row: Any) -> TableCell | str:
        if row is None:
            return ""
        excluded = f"{count_of(row, 'count')} excluded" if row.count > 0 else ""
        return TableCell(count_of(row, "remaining"), excluded, row.note)

    # A step may apply to a later cohort alone, so the order is the study's.
    order = dict.fromkeys([*list(steps)[:1], *results.study.eligibility, *steps])
    rows = [Row([step, *(cell(steps[step].get(cohort)) for cohort in cohorts)]) for step in order if step in steps]
    caption = "Records that remain after each step, with those that it excluded. A blank step does not apply."
    return ReportTable("flow", "The flow as a table", ["Step", *cohorts.values()], rows, caption=caption, folded=True)


def _cleaning(results: Results) -> ReportTable:
    rows = []
    for cohort, steps in groupby(results.rows("flow", stage="files"), lambda row: row.cohort):
        rows.append(Row([results.study.cohorts[cohort]]))
        for row in steps:
            cells = [results.variable_label(row.variable), row.exam.replace("_", " "), row.step]
            rows.append(Row([*cells, TableCell(count_of(row, "count"), note=row.note)]))
    columns: Header = [
        "Variable or table",
        TableColumn("Exam", is_text=True),
        TableColumn("What was done", is_text=True),
        "Count",
    ]
    return ReportTable("cleaning", "Rows and values dropped in reading the files", columns, rows, folded=True)


def _pivot(
    results: Results, table: str, columns: dict[Key, TableColumn], name_of: Callable[[Any], Any]
) -> dict[Any, list]:
    """For each name, its row in each column or else None."""
    lines: dict[Any, list] = {}
    for place, (population, exam, subgroup) in enumerate(columns):
        for row in results.rows(table, population=population, exam=exam, subgroup=subgroup):
            lines.setdefault(name_of(row), [None] * len(columns))[place] = row
    return lines


def _constants(results: Results) -> dict[str, str]:
    """The variables that have one value in the whole study, each in words with that value."""
    if 1 < results.study.min_cell < ROUNDED_TO:  # Rounding could hide the few who differ.
        return {}
    found = {}
    for row in results.rows("characteristics", population=EVERYONE, exam=EVERYONE, subgroup=EVERYONE):
        if row.level and row.count == row.known:
            value = row.level if row.level in ("yes", "no") else results.level_label(row.variable, row.level)
        elif not row.level and row.sd == 0:
            value = significant(row.mean)
        else:
            continue
        found[row.variable] = f"{in_sentence(results.variable_label(row.variable))} ({value})"
    return {variable: words for variable, words in found.items() if not variable.startswith("_")}


def _by_group(results: Results, columns: dict[Key, TableColumn]) -> dict[tuple[str, str], list]:
    return _pivot(results, "characteristics", columns, lambda row: (row.variable, row.level))


def _table_one(results: Results, left_out: Container[str], caption: str) -> ReportTable:
    names = {EVERYONE: "Everyone", CASES: "With the event", NON_CASES: "Without"}
    columns = {name: TableColumn(label) for name, label in names.items() if results.rows("by_outcome", outcome=name)}
    lines: dict[tuple[str, str], list] = {}
    for place, outcome in enumerate(columns):
        for row in results.rows("by_outcome", outcome=outcome):
            lines.setdefault((row.variable, row.level), [None] * len(columns))[place] = row
    everyone = results.rows("missingness", population=EVERYONE, exam=EVERYONE, subgroup=EVERYONE)
    missing = {row.variable: _with_share(row, "missing") if row.missing else "0" for row in everyone}
    parts = _characteristics(results, lines, columns, left_out, missing)
    about = "All eligible records" + f". The event is {results.outcome_within}" * results.study.target.has_outcome
    about += (
        ", and those without include anyone whose follow-up ended sooner." if results.study.target.is_timed else "."
    )
    if results.study.weighted:
        about += " Percentages and quartiles are weighted; numbers and the share missing are not."
    return ReportTable(
        "characteristics", "Characteristics at baseline", *parts, caption=f"{about} {caption}", part=Part.PARTICIPANTS
    )


def _characteristics(
    results: Results,
    lines: dict[tuple[str, str], list],
    columns: Mapping[Any, TableColumn],
    left_out: Container[str],
    missing: Mapping[str, TableCell | str] | None = None,
) -> tuple[Header, list[Row]]:
    """`lines` has each variable's and level's row in each column."""

    def cell(row: Any) -> TableCell | str:
        if row is None:
            return ""
        if row.variable == "_records":
            return _with_share(row, "count")._replace(detail="")
        if row.level:
            return _with_share(row, "count")
        scale = PER_YEAR[results.study.target.time_unit] if row.variable == YEARS_FOLLOWED else 1
        q1, median, q3 = (significant(value * scale) for value in (row.q1, row.median, row.q3))
        return TableCell(median, f"{q1}\N{EN DASH}{q3}" if isfinite(row.q1 + row.q3) else "", row.note)

    lines = {key: rows for key, rows in lines.items() if key[0] not in left_out}
    order = list(dict.fromkeys([*results.study.variables, *(variable for variable, _ in lines)]))
    rows, unshown = [], dict(missing or {})
    for variable, level in sorted(
        lines, key=lambda key: (key[0] != "_records", key[0].startswith("_"), order.index(key[0]))
    ):
        label = results.variable_label(variable, with_unit=True)
        if variable == "_events":
            label = capitalized(results.outcome_within)
        elif level not in ("", "yes"):
            label = f"{label}: {results.level_label(variable, level)}"
        last = [] if missing is None else [unshown.pop(variable, "")]
        rows.append(Row([label, *map(cell, lines[variable, level]), *last]))
    return ["Characteristic", *columns.values(), *["Missing"] * (missing is not None)], rows


def _missingness(results: Results, columns: dict[Key, TableColumn]) -> tuple[Header, list[Row]]:
    rows = [
        Row(
            [
                results.variable_label(name),
                *(_with_share(row, "missing") if row else "" for row in found),
            ]
        )
        for name, found in _pivot(results, "missingness", columns, lambda row: row.variable).items()
    ]
    return ["Variable", *columns.values()], rows


def _scoring(results: Results, population: str) -> ReportTable:
    counts = {"records": "Records", "n": "Scored", "unscored": "Not scored", "imputed": "With an imputed input"}
    counts["out_of_range"] = "Outside the equation's range"
    rows = []
    for subgroup in groups_of(results, population):
        rows.append(Row([results.subgroup_label(subgroup)]))
        for model in results.models_in(population):
            for row in results.rows("scoring", population=population, subgroup=subgroup, model=model.name):
                cells = [count_cell(row, name) for name in counts]
                rows.append(Row([model.label, *cells], model.name, subgroup))
    return ReportTable(
        "scoring",
        "Whom each model scored",
        ["Model", *counts.values()],
        rows,
        view=View(population, horizon=results.horizon),
        folded=True,
    )


def _follow_up(results: Results, population: str) -> ReportTable:
    unit = results.study.target.time_unit
    rows = [
        Row(
            [
                results.subgroup_label(key),
                count_cell(row, "n"),
                significant(row.median * PER_YEAR[unit], 2),
                TableCell(share_text(row.lost, row), note=row.note),
                "Yes" if row.is_assessed == 1 else "No" if row.is_assessed == 0 else EMPTY,
            ],
            subgroup=key,
        )
        for key in groups_of(results, population)
        for row in results.rows("follow_up", population=population, subgroup=key)
    ]
    columns = ["Subgroup", "Records", f"Median follow-up, {unit}", "Lost before the horizon", "Can be assessed"]
    caption = "The median is by reverse Kaplan-Meier. A group whose follow-up ends before the horizon is not assessed."
    view = View(population, horizon=results.horizon)
    return ReportTable("follow_up", "Follow-up", columns, rows, caption=caption, view=view, folded=True)


def _event_types(results: Results, subgroups: list[str]) -> ReportTable:
    lines: dict[str, dict[str, TableCell]] = {}
    for row in results.rows("event_types", population=results.main_population):
        lines.setdefault(row.type, {})[row.subgroup] = _with_share(row, "events")
    rows = [Row([name, *(cells.get(key, "") for key in subgroups)]) for name, cells in lines.items()]
    columns, view = ["First event", *map(results.subgroup_label, subgroups)], View(results.main_population)
    return ReportTable(
        "event_types", "Events by type", columns, rows, caption="With their share of each group's events.", view=view
    )


def _incidence(results: Results, population: str) -> Figure:
    assert results.horizon
    unit = results.study.target.time_unit
    per_year = PER_YEAR[unit]
    across = Axis(f"{unit.capitalize()} since baseline", 0, results.horizon * per_year)
    few = {one.label: results.subgroups_in(population, one) for one in results.subgroupings if len(one.subgroups) <= 7}
    panels = []
    for title, subgroups in (few or {results.subgroup_label(EVERYONE): [EVERYONE]}).items():
        lines = []
        for position, key in enumerate(subgroups):
            if rows := results.rows("incidence", population=population, subgroup=key):
                times, *values = ([0, *column] for column in columns_of(rows, "time", "observed", "lower", "upper"))
                lines.append(
                    Line(group_series(position, results.subgroup_label(key)), np.multiply(times, per_year), *values)
                )
        panels.append(Plot(title, across, Axis("Cumulative incidence", 0, percent=True), lines, has_own_legend=True))
    caption = "With 95% intervals. Straight lines join a few fixed times, so that no step shows one person's event."
    title = f"Cumulative incidence of {results.outcome}"
    return Figure("incidence", title, panels_of(panels[:9]), caption=caption, view=View(population))
