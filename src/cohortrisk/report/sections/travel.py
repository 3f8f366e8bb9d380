"""Random-effects summaries over the held-out cohorts, and what to expect in a new one."""

from collections.abc import Iterator
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import quoted
from cohortrisk.plots.estimates import metric_forest
from cohortrisk.plots.forests import ForestPlot, Interval
from cohortrisk.plots.numbers import metric_label
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, Text, View
from cohortrisk.report.estimates import BARS, INTERVALS, forests, interval_of
from cohortrisk.report.prediction_intervals import SPREAD, about_spread, expectation, prediction_line, spread_cells
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import groups_of, main_groups
from cohortrisk.report.wording import estimate_cell, whole_number

ORDER, TITLE = 56, "Will it travel?"
_METRICS = ("uno_c", "oe_ratio", "calibration_slope")
_METHOD = (
    "Each population was scored by models fitted to the others, and the results were combined by random-effects "
    "meta-analysis. The mean's interval says how well the average population is known. The prediction interval says "
    "what to expect in one new population like these, and is the one to go by. With few populations it is wide, and "
    "it says nothing of a setting unlike them all."
)


def blocks(results: Results) -> Iterator[Exhibit]:
    if results.table("heterogeneity").empty:
        return
    yield Text("travel_method", "", [_METHOD])
    findings = [
        f"{quoted(model.label)}: {expectation(_summaries(results, EVERYONE, model), 'population')}"
        for model in results.models.values()
    ]
    yield Text(
        "travel_findings",
        "What to expect in a new population, for everyone together",
        findings,
        True,
    )
    for subgroup in main_groups(results):
        panels = [panel for metric in _METRICS if (panel := _forest(results, subgroup, metric))]
        title, view = "Each population, their mean, and a new one", View(None, subgroup)
        yield Figure(
            "travel",
            title,
            forests(panels),
            caption=BARS,
            view=view,
            models=list(results.models),
            saved=subgroup == EVERYONE,
            part=Part.RESULTS,
        )
    yield _table(results)


def _summaries(results: Results, subgroup: str, model: ShownModel) -> dict[str, Any]:
    return {row.metric: row for row in results.rows("heterogeneity", subgroup=subgroup, model=model.name)}


def _forest(results: Results, subgroup: str, metric: str) -> ForestPlot | None:
    summaries = {
        model: row for model in results.models.values() if (row := _summaries(results, subgroup, model).get(metric))
    }

    def lines(rows: dict[ShownModel, Any]) -> list[Interval]:
        return [interval_of(model.series, row, estimate_cell(row, metric)) for model, row in rows.items()]

    groups = [
        (one.label, lines({model: results.estimate(key, subgroup, model.name, metric) for model in summaries}))
        for key, one in results.study.populations.items()
        if one.role == "held_out"
    ]
    new = [prediction_line(model.series, row, row.cohorts) for model, row in summaries.items()]
    groups += [("Random-effects mean", lines(summaries)), ("A new population (prediction interval)", new)]
    return metric_forest(results.shown_as(metric), groups) if summaries else None


def _table(results: Results) -> ReportTable:
    rows = []
    for subgroup in groups_of(results, results.main_population):
        rows.append(Row([results.subgroup_label(subgroup)]))
        for model in results.models.values():
            for metric, row in _summaries(results, subgroup, model).items():
                cells = [whole_number(row.cohorts), estimate_cell(row, metric), *spread_cells(row)]
                measure = f"{model.label}: {metric_label(results.shown_as(metric))}"
                rows.append(Row([measure, *cells], model.name, subgroup))
    caption = f"{INTERVALS} {about_spread('populations', 'the logit of C, the logarithm of O/E or the slope')}"
    columns = ["Model and measure", "Populations", "Mean", *SPREAD]
    return ReportTable("heterogeneity", "Random-effects summaries", columns, rows, caption=caption, folded=True)
