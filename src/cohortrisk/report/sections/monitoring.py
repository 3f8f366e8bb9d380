"""Performance by calendar period, beside the changes in the people that could explain it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cohortrisk.columns import EVERYONE, PERIOD
from cohortrisk.files.schemas import Status
from cohortrisk.groups import UNKNOWN, subgroup_key
from cohortrisk.metrics.catalog import LEVEL, METRICS, SLOPE
from cohortrisk.phrases import sentence
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.estimates import metric_axis
from cohortrisk.plots.marks import Points
from cohortrisk.plots.numbers import EMPTY, metric_label, share_text, significant
from cohortrisk.plots.strips import Along, Strip, draw_strips
from cohortrisk.plots.style import Series, group_series
from cohortrisk.report.blocks import Exhibit, Figure, Header, Part, ReportTable, Row, TableCell, TableColumn, Text, View
from cohortrisk.report.estimates import INTERVALS, columns_of, counts_of, metric_cell
from cohortrisk.report.overview import MonitorInfo
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import drawn_thresholds, leading_first, main_groups
from cohortrisk.report.wording import count_cell

ORDER, TITLE = 18, "Over time"
NEEDS_OUTCOME = False
_MOST_COLUMNS, _MOST_GROUPS, _MOST_MISSING = 12, 25, 7
_Measure = tuple[str, float | None]


def blocks(results: Results) -> Iterator[Exhibit]:
    if not ((monitor := results.study.monitor) and monitor.periods):
        return
    periods = [name for name in monitor.periods if subgroup_key({PERIOD: name}) in results.study.subgroups]
    models = leading_first(results)
    has_outcome = results.study.target.has_outcome
    measures: list[_Measure] = [
        (name, None) for name in (LEVEL.name, SLOPE.name, results.ranking_metric) if has_outcome
    ]
    measures += [("flagged", None)] if results.study.treat_if else []
    measures += [("flagged", at) for at in drawn_thresholds(results).values()]
    yield Text("drift", "Has it drifted?", _drift(results) if has_outcome else [], True)
    shifts = [sentence(row.text) for row in results.rows("findings", kind="shift")]
    yield Text("shifts", "Shifts in the latest period", shifts, True)
    along, groups = _along(results, monitor), main_groups(results)[:_MOST_GROUPS]
    for group in groups if measures else ():
        strips = [_strip(results, monitor, group, models, *measure) for measure in measures]
        caption = "Bars are 95% intervals, which are not adjusted for the number of periods and may be cut at the axis."
        drawing, view = partial(draw_strips, strips, along), View(subgroup=group)
        yield Figure(
            "monitoring",
            f"{'Performance' if has_outcome else 'The share flagged'} by {monitor.every}",
            drawing,
            group == EVERYONE,
            caption=caption,
            view=view,
            part=Part.RESULTS,
        )
    strips = [_strip(results, monitor, EVERYONE, models, "expected", None), *_missing_strip(results, monitor)]
    caption = "A change in who is seen, or in what is recorded about them, can move every measure above."
    yield Figure(
        "monitoring_case_mix", "Case mix and missing values", partial(draw_strips, strips, along), caption=caption
    )
    yield from (_table(results, periods, group, model, measures) for group in groups for model in models if has_outcome)
    yield _case_mix(results, periods)
    yield _missing(results, periods)
    yield _protected_inputs(results, monitor)


def _key(results: Results, period: str, group: str) -> str:
    return subgroup_key({PERIOD: period} | results.study.subgroups[group].levels)


def _drift(results: Results) -> list[str]:
    found = [sentence(row.text) for row in results.rows("findings", kind="drift")]
    nothing = "No drift was found, which does not show that there is none."
    if not results.study.replicates:
        nothing = "Without intervals, the periods cannot be compared."
    cautions = [
        sentence(row.text)
        for row in results.rows("findings", kind="caution")
        if row.reason in ("too_recent", "awaited", "too_few_periods")
    ]
    undated = results.study.levels_of(PERIOD).keys() & {UNKNOWN}
    was_tested = not results.rows("findings", reason="too_few_periods")
    return [
        *(found or [nothing] * was_tested),
        *cautions,
        *(["Records without a date are in no period."] if undated else []),
    ]


def _along(results: Results, monitor: MonitorInfo) -> Along:
    first = monitor.periods.index(monitor.first_too_recent) if monitor.first_too_recent in monitor.periods else None
    return Along("", len(monitor.periods), monitor.periods, first, "Too recent to judge")


def _strip(
    results: Results, monitor: MonitorInfo, group: str, models: list[ShownModel], metric: str, threshold: float | None
) -> Strip:
    keys, points = [_key(results, period, group) for period in monitor.periods], []
    for model in models:
        rows = [results.estimate(results.main_population, key, model.name, metric, threshold) for key in keys]
        points.append(Points(model.series, range(len(keys)), *columns_of(rows, "estimate", "lower", "upper")))
        points += _bounds(model.series, rows)
    title = "Mean predicted risk" if metric == "expected" else metric_label(metric, threshold)
    return Strip(title, metric_axis(metric), points, METRICS[metric].target)


def _bounds(series: Series, rows: list[Any]) -> list[Points]:
    """A value that may be given only as bounds is a bar between them, without a point."""
    bounded = [
        (place, row.at_least, row.at_most) for place, row in enumerate(rows) if row and row.status == Status.BOUNDED
    ]
    if not bounded:
        return []
    places, low, high = np.array(bounded).T
    return [
        Points(
            replace(series, label=f"{series.label}: between these bounds", marker="|"),
            places,
            (low + high) / 2,
            low,
            high,
        )
    ]


def _table(
    results: Results, periods: list[str], group: str, model: ShownModel, measures: list[_Measure]
) -> ReportTable:
    main, rows = results.main_population, []
    for period in periods:
        if results.rows("metrics", population=main, subgroup=(key := _key(results, period, group))):
            cells = (metric_cell(results, main, key, model, *measure) for measure in measures)
            counts = counts_of(results, main, key, model)
            if not results.rows("metrics", population=main, subgroup=key, model=model.name, metric="observed"):
                scored = results.rows("subgroups", population=main, subgroup=key, model=model.name)
                counts = [
                    count_cell(scored[0], "n") if scored else 0,
                    TableCell(EMPTY, note="Outcomes are still coming in"),
                ]
            rows.append(Row([period, *counts, *cells]))
    columns = ["Period", "Records", "Events so far", *(metric_label(*measure) for measure in measures)]
    view = View(subgroup=group, model=model.name)
    return ReportTable("each_period", "Each period", columns, rows, caption=INTERVALS, view=view, folded=True)


def _described(results: Results, table: str, period: str) -> list[Any]:
    """The rows about variables that could explain a drift, with the models' inputs first."""
    study, key = results.study, subgroup_key({PERIOD: period})
    inputs = {name for model in study.models.values() for name in model.inputs}
    date = study.monitor and study.monitor.date
    rows = results.rows(table, population=results.main_population, exam=EVERYONE, subgroup=key)
    rows = [row for row in rows if row.variable not in (date, study.sites) and not row.variable.startswith("_")]
    return sorted(rows, key=lambda row: row.variable not in inputs)


def _share(row: Any) -> TableCell:
    return TableCell(share_text(row.share, row), note=row.note)


def _case_mix(results: Results, periods: list[str]) -> ReportTable:
    found = {
        period: {(row.variable, row.level): row for row in _described(results, "characteristics", period)}
        for period in periods
    }
    shown = list(dict.fromkeys(key for own in found.values() for key in own))[:_MOST_COLUMNS]

    def cell(row: Any) -> TableCell:
        if row is None:
            return TableCell(EMPTY)
        return _share(row) if row.level else TableCell(significant(row.mean), note=row.note)

    header: Header = ["Period"]
    for variable, level in shown:
        label = results.level_label(variable, level) if level else "Mean"
        header.append(TableColumn(label, results.variable_label(variable, with_unit=True)))
    rows = [Row([period, *(cell(own.get(key)) for key in shown)]) for period, own in found.items() if shown]
    caption = "Eligible records, unweighted. tables/characteristics.tsv has every variable."
    return ReportTable("case_mix_by_period", "Case mix by period", header, rows, caption=caption, folded=True)


def _missing_rows(results: Results, periods: list[str], most: int) -> dict[str, list[Any]]:
    """For each variable that is ever missing, its row in each period, or None."""
    found = [{row.variable: row for row in _described(results, "missingness", period)} for period in periods]
    is_missing = (name for own in found for name, row in own.items() if row.share > 0 or row.status == Status.BOUNDED)
    return {name: [own.get(name) for own in found] for name in list(dict.fromkeys(is_missing))[:most]}


def _missing_strip(results: Results, monitor: MonitorInfo) -> Iterator[Strip]:
    points = []
    for place, (name, rows) in enumerate(_missing_rows(results, monitor.periods, _MOST_MISSING).items()):
        shares = [row.share if row else float("nan") for row in rows]
        series = group_series(place, results.variable_label(name))
        points += [Points(series, range(len(rows)), shares), *_bounds(series, rows)]
    if points:
        yield Strip("Share missing", Axis("", percent=True, first_tick=0), points)


def _missing(results: Results, periods: list[str]) -> ReportTable:
    found = _missing_rows(results, periods, _MOST_COLUMNS)
    by_period = zip(periods, *found.values(), strict=True)
    rows = [Row([period, *(_share(row) if row else EMPTY for row in own)]) for period, *own in by_period]
    columns, caption = ["Period", *map(results.variable_label, found)], "tables/missingness.tsv has every variable."
    return ReportTable("missing_by_period", "Missing values by period", columns, rows, caption=caption, folded=True)


def _protected_inputs(results: Results, monitor: MonitorInfo) -> ReportTable:
    words = {True: "Yes", False: "No", None: "Not known"}
    rows = [
        Row([results.models[name].label, *(words[reads] for reads in traits.values())], name)
        for name, traits in monitor.protected_inputs.items()
    ]
    caption = (
        "Read from a model's inputs and the variables that the study derives them from. A variable outside the "
        "vocabulary may be any of them. "
        "An input such as eGFR may itself have been calculated from these. Where risks came with the data, ask their "
        "supplier."
    )
    columns = ["Model", "Race", "Sex", "Age"]
    return ReportTable("protected_inputs", "Which models read race, sex or age", columns, rows, caption=caption)
