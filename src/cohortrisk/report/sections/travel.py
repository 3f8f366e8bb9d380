"""Random-effects summaries over the held-out cohorts, and what to expect in a new one."""

from collections.abc import Iterator
from math import isnan
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.plots.estimates import metric_axis
from cohortrisk.plots.forests import ForestPlot, Interval
from cohortrisk.plots.numbers import EMPTY, Format, format_of, limits, metric_label, number
from cohortrisk.report.blocks import Exhibit, Figure, ReportTable, Row, TableCell, Text, View
from cohortrisk.report.estimates import BARS, INTERVALS, forests, interval_of
from cohortrisk.report.results import Estimate, Results, ShownModel
from cohortrisk.report.views import groups_of, main_groups
from cohortrisk.report.wording import count_cell, estimate_cell, excludes, quoted

ORDER, TITLE = 56, "Will it travel?"
_METRICS = {"uno_c": "C", "oe_ratio": "O/E", "calibration_slope": "slope"}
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
    findings = [f"{quoted(model.label)}: {_finding(results, model)}" for model in results.models.values()]
    yield Text("travel_findings", "What to expect in a new population, for everyone together", findings, True)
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
        )
    yield _table(results)


def _summaries(results: Results, subgroup: str, model: ShownModel) -> dict[str, Any]:
    return {row.metric: row for row in results.rows("heterogeneity", subgroup=subgroup, model=model.name)}


def _prediction(row: Any) -> Estimate:
    return Estimate(row.estimate, row.prediction_lower, row.prediction_upper, row.note, status=row.status)


def _range(row: Any) -> str:
    """With three populations, an upper limit for O/E can run to thousands."""
    style = format_of(row.metric)
    if row.prediction_upper >= 100:
        return f"{number(row.prediction_lower, style)} to over 100"
    return limits(row.prediction_lower, row.prediction_upper, style)


def _finding(results: Results, model: ShownModel) -> str:
    rows = {name: row for name, row in _summaries(results, EVERYONE, model).items() if not isnan(row.estimate)}
    if not rows:
        return "too few populations have an estimate."
    means = ", ".join(f"{_METRICS[name]} {number(row.estimate, format_of(name))}" for name, row in rows.items())
    ranges = ", ".join(f"{_METRICS[name]} {_range(row)}" for name, row in rows.items() if _range(row))
    text = f"over {max(row.cohorts for row in rows.values()):.0f} populations, on average {means}. "
    text += f"In a new one, expect {ranges}." if ranges else "That is too few for a prediction."
    if (ratio := rows.get("oe_ratio")) and excludes(_prediction(ratio), 1):
        text += f" It can be expected to {'over' if ratio.estimate < 1 else 'under'}estimate risk there."
    return text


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
    new = [
        interval_of(model.series, _prediction(row), TableCell("" if _range(row) else "none"))
        for model, row in summaries.items()
    ]
    groups += [("Random-effects mean", lines(summaries)), ("A new population (prediction interval)", new)]
    return ForestPlot(metric_label(metric), metric_axis(metric), groups, METRICS[metric].target) if summaries else None


def _table(results: Results) -> ReportTable:
    rows = []
    for subgroup in groups_of(results, results.main_population):
        rows.append(Row([results.subgroup_label(subgroup)]))
        for model in results.models.values():
            for metric, row in _summaries(results, subgroup, model).items():
                spread = [number(row.tau, Format(3)), number(row.i_squared, Format(0, 100, "%"))]
                cells = [count_cell(row.cohorts), estimate_cell(row, metric), _range(row) or EMPTY, *spread]
                rows.append(Row([f"{model.label}: {metric_label(metric)}", *cells], model.name, subgroup))
    caption = (
        f"{INTERVALS} Tau is the standard deviation between populations, of the logit of C, the logarithm of O/E or "
        "the slope. I² is the share of their scatter that is beyond chance."
    )
    columns = ["Model and measure", "Populations", "Mean", "Prediction interval", "Tau", "I²"]
    return ReportTable("heterogeneity", "Random-effects summaries", columns, rows, caption=caption, folded=True)
