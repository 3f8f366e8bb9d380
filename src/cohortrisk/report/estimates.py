"""Estimates of one metric as a forest panel, and pieces of tables that several sections share."""

from collections.abc import Iterable, Sequence
from math import isnan
from typing import Any

from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.report.blocks import TableCell, TableColumn
from cohortrisk.report.charts.axis import Axis
from cohortrisk.report.charts.forest import ForestPlot, Interval
from cohortrisk.report.charts.style import Series
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.wording import count_cell, estimate_cell, format_of, metric_label

_IDEAL = {"higher": "Higher is better", "lower": "Lower is better", None: ""}
INTERVALS = "Brackets and bars are 95% intervals."
NOT_A_RISK = TableCell("n/a", note="a score on its own scale is not a risk")


def is_unreliable(row: Any) -> bool:
    return row.status == Status.UNRELIABLE


def interval_of(series: Series, row: Any, cell: TableCell, scale: float = 1) -> Interval:
    if isnan(row.estimate):
        text = (
            cell.text
            if row.status == Status.BOUNDED
            else "withheld"
            if row.status == Status.WITHHELD
            else "not estimable"
        )
    else:
        text = str(cell) + ("*" if is_unreliable(row) else "")
    return Interval(series, row.estimate * scale, row.lower * scale, row.upper * scale, text)


def metric_axis(metric: str) -> Axis:
    traits = METRICS[metric]
    if metric.startswith("oe_ratio"):
        return Axis("Below 1, risk is overestimated", ratio=True)
    ideal = _IDEAL[traits.better] if traits.target is None else f"Ideal: {traits.target:g}"
    return Axis(ideal, percent=format_of(metric).unit == "%")


def metric_forest(
    results: Results,
    population: str,
    subgroups: Sequence[str],
    models: Sequence[ShownModel],
    metric: str,
    threshold: float | None = None,
) -> ForestPlot:
    def line(subgroup: str, model: ShownModel) -> Interval:
        row = results.estimate(population, subgroup, model.name, metric, threshold)
        return interval_of(model.series, row, estimate_cell(row, metric))

    groups = [(results.subgroup_label(key), [line(key, model) for model in models]) for key in subgroups]
    return ForestPlot(metric_label(metric, threshold), metric_axis(metric), groups, METRICS[metric].target)


def forest_caption(panels: Iterable[ForestPlot]) -> str:
    texts = [line.text for panel in panels for _, lines in panel.groups for line in lines]
    cautions = {
        " * Unreliable: too few people with, or without, the event.": any(text.endswith("*") for text in texts),
        " Withheld values would reveal a small count.": "withheld" in texts,
        " The tables say why a value is not estimable.": "not estimable" in texts,
    }
    return INTERVALS + "".join(text for text, applies in cautions.items() if applies)


def model_columns(models: Iterable[ShownModel]) -> list[TableColumn]:
    return [TableColumn(model.label, model=model.name) for model in models]


def counts_of(results: Results, population: str, subgroup: str, model: ShownModel) -> list[TableCell | int]:
    """The records that a model scored, and their events."""
    row = results.estimate(population, subgroup, model.name, "observed")
    return [count_cell(row.n, row.note), count_cell(row.events, row.note)]


def columns_of(rows: Sequence[Any], *names: str) -> list[list[float]]:
    return [[getattr(row, name) for row in rows] for name in names]
