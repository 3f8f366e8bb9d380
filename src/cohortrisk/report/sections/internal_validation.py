"""What the refits show: how much the training people flatter a model, and how steady its risks are."""

from collections.abc import Iterator
from functools import partial
from math import isnan

from cohortrisk import plots
from cohortrisk.columns import DEVELOPMENT, EVERYONE
from cohortrisk.metrics.catalog import FINE_PERCENT, PERCENT
from cohortrisk.phrases import threshold_label
from cohortrisk.plots.numbers import format_of, metric_label, number
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, TableCell, TableColumn, View
from cohortrisk.report.estimates import INTERVALS, measures, metric_cell
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import drawn_thresholds, groups_of
from cohortrisk.report.wording import count_cell, estimate_cell

ORDER, TITLE = 26, "Internal validation and stability"
SUITS_ANY_HORIZON = True
_APPARENT = "Apparent values are from the people to whom the model was fitted, and flatter it."
_FIFTHS = ["Lowest", "Second", "Middle", "Fourth", "Highest"]


def blocks(results: Results) -> Iterator[Exhibit]:
    if not results.study.optimism:
        return
    described = results.study.populations
    training = [key for key, one in described.items() if one.role == "training"]
    population = DEVELOPMENT if len(training) > 1 else next(iter(training), results.main_population)
    models = [model for model in results.models_in(population) if model.learns]
    yield _side_by_side(results, population, models)
    for own in results.at_each_horizon:
        yield _stability_figure(own, population, models)
        yield _stability(own, population, models)
        yield _every_measure(own, population, models)


def _side_by_side(results: Results, training: str, models: list[ShownModel]) -> ReportTable:
    held_out = {key: one.label for key, one in results.study.populations.items() if one.role == "held_out"}
    metrics, rows = [results.ranking_metric, "brier", "oe_ratio", "calibration_slope"], []
    places = {training: "Internal, corrected"} | {key: f"External: {label}" for key, label in held_out.items()}
    for own in results.at_each_horizon:
        for model in models:
            when = own.scope(View(horizon=own.horizon))
            rows.append(Row([" · ".join(filter(None, [model.label, when]))], model.name))
            found = [own.estimate(training, EVERYONE, model.name, metric) for metric in metrics]
            apparent = [
                number(row.apparent, format_of(metric, row)) for row, metric in zip(found, metrics, strict=True)
            ]
            rows.append(Row(["Apparent", *apparent], model.name))
            for key, label in places.items():
                rows.append(Row([label, *(metric_cell(own, key, EVERYONE, model, one) for one in metrics)], model.name))
    title = "Internal and external validation" if held_out else "Apparent and optimism-corrected performance"
    caption = f"{_APPARENT} Corrected values are what to expect in new people like them. {INTERVALS}"
    caption += f" {results.study.design_description}"
    return ReportTable(
        "validation", title, ["Validation", *map(metric_label, metrics)], rows, caption=caption, part=Part.RESULTS
    )


def _stability_figure(results: Results, population: str, models: list[ShownModel]) -> Figure:
    names = [model.name for model in models if results.rows("stability", population=population, model=model.name)]
    tables = {name: results.part(name, population, [EVERYONE]) for name in ("metrics", "stability")}
    caption = (
        "Each model was fitted again in bootstrap samples. The mean move is how far a refit puts a person's risk from "
        "the full fit's. Those who change sides cross the threshold in an average refit."
    )
    return Figure(
        "stability_plot",
        "How stable a person's risk is",
        partial(plots.stability, tables, models=names, labels=results.labels) if names else None,
        caption=caption,
        view=View(horizon=results.horizon),
        models=names,
        part=Part.RESULTS,
    )


def _stability(results: Results, population: str, models: list[ShownModel]) -> ReportTable:
    thresholds = [at for at in drawn_thresholds(results).values() if results.rows("stability", threshold=at)]
    lines = [(EVERYONE, 0, results.subgroup_label(EVERYONE))]
    lines += [(EVERYONE, group, f"{name} fifth of risk") for group, name in enumerate(_FIFTHS, 1)]
    lines += [(key, 0, results.subgroup_label(key)) for key in groups_of(results, population)[1:]]
    rows = []
    for model in models:
        rows.append(Row([model.label], model.name))
        for subgroup, group, label in lines:
            found = results.rows("stability", population=population, subgroup=subgroup, model=model.name, group=group)
            if not found:
                continue
            first, switched = found[0], {row.threshold: row.switched for row in found}
            move = TableCell(number(first.mape, FINE_PERCENT, unit=False), note=first.note if isnan(first.mape) else "")
            cells = [count_cell(first, "n"), number(first.mean_risk, PERCENT), move]
            rows.append(Row([label, *cells, *(number(switched[at], PERCENT) for at in thresholds)], model.name))
    columns = ["People", "Records", "Mean risk", "Mean move, in percentage points"]
    columns += [f"Change sides at {threshold_label(at)}" for at in thresholds]
    caption = (
        f"In {results.population_label(population)}, each model was fitted again in bootstrap samples. The mean move "
        "is how far a refit puts a person's risk from the full fit's (the mean absolute prediction error)."
        + " Those who change sides cross the threshold in an average refit."
        * bool(thresholds)
    )
    view = View(horizon=results.horizon)
    return ReportTable("stability", "Stability in numbers", columns, rows, caption=caption, view=view, folded=True)


def _every_measure(results: Results, population: str, models: list[ShownModel]) -> ReportTable:
    rows = []
    for subgroup in groups_of(results, population):
        rows.append(Row([results.subgroup_label(subgroup)]))
        for metric in measures(results):
            cells: list[TableCell | str] = [metric_label(metric)]
            for row in (results.estimate(population, subgroup, model.name, metric) for model in models):
                cells += [number(row.apparent, format_of(metric, row)), estimate_cell(row, metric)]
            rows.append(Row(cells, subgroup=subgroup))
    columns = [TableColumn(label, model.label, model.name) for model in models for label in ("Apparent", "Corrected")]
    return ReportTable(
        "optimism",
        f"Every measure, apparent and corrected, in {results.population_label(population)}",
        ["Measure", *columns],
        rows,
        caption=f"{_APPARENT} {INTERVALS}",
        view=View(horizon=results.horizon),
        folded=True,
    )
