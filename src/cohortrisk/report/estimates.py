"""Pieces of figures and tables that several sections share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from cohortrisk import plots
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.plots import forests as forest_plots
from cohortrisk.plots.forests import ForestPlot, Interval, draw_forests
from cohortrisk.plots.numbers import COMPLEMENTS
from cohortrisk.plots.panels import Plot, draw_panels
from cohortrisk.plots.style import Series
from cohortrisk.report.blocks import Drawing, TableCell, TableColumn
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.wording import count_cell, estimate_cell

INTERVALS = "Brackets hold 95% intervals."
BARS = "Bars are 95% intervals. A star marks an unreliable estimate, whose bar may be cut at the axis."
NOT_A_RISK = TableCell("n/a", note="a score on its own scale is not a risk")
_TABLES_OF = {
    plots.calibration: ["calibration_curve", "calibration_groups", "risk_distribution"],
    plots.decision_curve: ["threshold_curves"],
    plots.roc: ["threshold_curves"],
    plots.risk_distribution: ["risk_distribution"],
}


def is_unreliable(row: Any) -> bool:
    return row.status == Status.UNRELIABLE


def interval_of(series: Series, row: Any, cell: TableCell, scale: float = 1) -> Interval:
    return forest_plots.interval_of(series, row, cell.text, scale)


def forests(panels: Sequence[ForestPlot]) -> Drawing | None:
    filled = [panel for panel in panels if panel.lines]
    return partial(draw_forests, filled) if filled else None


def panels_of(panels: Sequence[Plot], columns: int | None = None) -> Drawing | None:
    return partial(draw_panels, panels, columns) if panels else None


def curves(results: Results, plot: Callable, population: str, subgroup: str, **options: Any) -> Drawing | None:
    """One of the curves of `cohortrisk.plots`, for every model that gives risks."""
    tables = {name: results.part(name, population, [subgroup]) for name in ["metrics", *_TABLES_OF[plot]]}
    if results.study.target.is_timed and results.study.weights_given is None:
        # It reads only known outcomes, so under marginal censoring it can contradict the O/E beside it.
        tables["metrics"] = tables["metrics"][tables["metrics"]["metric"] != "logistic_intercept"]
    present = set(tables["metrics"]["model"])
    models = [model.name for model in results.models_in(population, risks_only=True) if model.name in present]
    return partial(plot, tables, models=models, subgroup=subgroup, labels=results.labels, **options) if models else None


def metric_forests(
    results: Results,
    population: str,
    subgroups: Sequence[str],
    models: Sequence[ShownModel],
    metrics: Sequence[str],
    threshold: float | None = None,
) -> Drawing | None:
    rows = results.part("metrics", population, subgroups)
    rows = rows[rows["metric"].isin(metrics) & rows["model"].isin([model.name for model in models])]
    rows = rows if threshold is None else rows[rows["threshold"] == threshold]
    chosen: dict[str, Any] = {
        f"{column}s": [name for name in wanted if name in set(rows[column])]
        for column, wanted in {"metric": metrics, "subgroup": subgroups, "model": [one.name for one in models]}.items()
    }
    return partial(plots.performance, {"metrics": rows}, labels=results.labels, **chosen) if len(rows) else None


def measures(results: Results) -> list[str]:
    """Those of the study that need no threshold."""
    return [name for name in METRICS if results.rows("metrics", metric=name, threshold=None)]


def metric_cell(
    results: Results, population: str, subgroup: str, model: ShownModel, metric: str, threshold: float | None = None
) -> TableCell:
    if not (model.is_risk or METRICS[COMPLEMENTS.get(metric, metric)].for_scores):
        return NOT_A_RISK
    return estimate_cell(results.estimate(population, subgroup, model.name, metric, threshold), metric)


def model_columns(models: Iterable[ShownModel]) -> list[TableColumn]:
    return [TableColumn(model.label, model=model.name) for model in models]


def counts_of(results: Results, population: str, subgroup: str, model: ShownModel) -> list[TableCell | int]:
    """The records that a model scored, and their events."""
    row = results.estimate(population, subgroup, model.name, "observed")
    return [count_cell(row, "n"), count_cell(row, "events")]


def columns_of(rows: Sequence[Any], *names: str) -> list[list[float]]:
    return [[getattr(row, name) for row in rows] for name in names]
