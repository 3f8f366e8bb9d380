"""Every model in every subgroup: the forest plot, the radar, and the tables of estimates."""

from collections.abc import Iterator
from functools import partial
from math import isfinite, nan

from cohortrisk.columns import EVERYONE
from cohortrisk.groups import MOST_DETAILED_GROUPS
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.estimates import metric_axis
from cohortrisk.plots.marks import Line, Points
from cohortrisk.plots.numbers import metric_label
from cohortrisk.plots.panels import Plot
from cohortrisk.plots.radar import MOST_SPOKES, draw_radars
from cohortrisk.plots.style import guide
from cohortrisk.report.blocks import Exhibit, Figure, Header, ReportTable, Row, TableCell, View
from cohortrisk.report.estimates import (
    BARS,
    INTERVALS,
    columns_of,
    counts_of,
    is_unreliable,
    measures,
    metric_cell,
    model_columns,
    panels_of,
)
from cohortrisk.report.results import Results, ShownModel, ShownSubgrouping
from cohortrisk.report.views import coarse, every_view, forest_figures, groups_of
from cohortrisk.report.wording import estimate_cell

ORDER, TITLE = 25, "Performance in detail"


def blocks(results: Results) -> Iterator[Exhibit]:
    yield from forest_figures(
        results, "forest", "Ranking and calibration of every model", BARS, results.headline_metrics
    )
    yield _radar(results)
    for population in results.populations:
        yield _main_table(results, population)
    for position, subgrouping in enumerate(results.subgroupings, 1):
        if len(subgrouping.subgroups) > MOST_DETAILED_GROUPS:
            yield from _many_groups(results, subgrouping, f"many_groups_{position}")
    yield from (_all_measures(results, *view) for view in every_view(results))


def _radar(results: Results) -> Figure:
    """For seeing several cohorts at once, so it shows the models scored in all of them."""
    populations, metric = list(results.populations), results.ranking_metric
    models = [model for model in results.models.values() if all(model in results.models_in(p) for p in populations)]
    spokes = groups_of(results, results.main_population, coarse(results))[1:]

    def reliable(population: str, subgroup: str, model: ShownModel) -> float:
        """A radar has no intervals to warn of the others."""
        row = results.estimate(population, subgroup, model.name, metric)
        return nan if is_unreliable(row) else row.estimate

    values = {
        population: {model.series: [reliable(population, key, model) for key in spokes] for model in models}
        for population in populations
    }
    extent = [value for each in values.values() for series in each.values() for value in series]
    labels = [results.subgroup_label(key) for key in spokes]
    is_apt = len(populations) > 1 and 3 <= len(spokes) <= MOST_SPOKES and any(map(isfinite, extent))
    panels = {results.populations[key]: values[key] for key in populations}
    caption = "Further out is better, and 0.5 is chance. A spoke without a point has no reliable estimate."
    title = f"{metric_label(metric)} in every population and subgroup"
    return Figure(
        "radar",
        title,
        partial(draw_radars, panels, labels) if is_apt else None,
        caption=caption,
        models=[model.name for model in models],
    )


def _main_table(results: Results, population: str) -> ReportTable:
    models, rows = results.models_in(population), []
    for subgroup in groups_of(results, population):
        rows.append(Row([results.subgroup_label(subgroup)]))
        counts = [counts_of(results, population, subgroup, model) for model in models]
        lines: list[list] = [[name, *(both[n] for both in counts)] for n, name in enumerate(["Records", "Events"])]
        for metric in [results.ranking_metric, "brier", "ipa", "observed", "expected", "oe_ratio"]:
            lines.append([metric_label(metric), *_across(results, population, subgroup, models, metric)])
        rows += [Row(line, subgroup=subgroup) for line in lines]
    caption = f"{INTERVALS} The scaled Brier score is also known as the Brier R²."
    title = "Discrimination, accuracy, and observed and expected risk"
    return ReportTable(
        "by_subgroup",
        title,
        ["Measure", *model_columns(models)],
        rows,
        caption=caption,
        view=View(population),
        folded=True,
    )


def _across(results: Results, population: str, subgroup: str, models: list[ShownModel], metric: str) -> list[TableCell]:
    return [metric_cell(results, population, subgroup, model, metric) for model in models]


def _all_measures(results: Results, population: str, subgroup: str) -> ReportTable:
    models = results.models_in(population)
    rows = [
        Row([metric_label(name), *_across(results, population, subgroup, models, name)]) for name in measures(results)
    ]
    columns: Header = ["Measure", *model_columns(models)]
    view = View(population, subgroup)
    return ReportTable("all_measures", "Every measure", columns, rows, caption=INTERVALS, view=view, folded=True)


def _many_groups(results: Results, subgrouping: ShownSubgrouping, name: str) -> Iterator[Exhibit]:
    """Too many for a line each, so the figure sorts them and the table names them."""
    population = results.main_population
    subgroups = results.subgroups_in(population, subgrouping)
    for model in results.models_in(population):
        metrics, view = results.headline_metrics[: 3 if model.is_risk else 1], View(population, None, model.name)
        found = {one: [results.estimate(population, key, model.name, one) for key in subgroups] for one in metrics}
        panels = []
        for metric, estimates in found.items():
            sound = [row for row in estimates if isfinite(row.estimate) and not is_unreliable(row)]
            values = columns_of(sorted(sound, key=lambda row: row.estimate), "estimate", "lower", "upper")
            overall = results.estimate(population, EVERYONE, model.name, metric).estimate
            across = Axis(f"{len(sound):,} of {len(subgroups):,} groups, in rising order", 0, len(sound) + 1)
            points = Points(model.series, range(1, len(sound) + 1), *values)
            level = Line(guide("Everyone together"), [0, len(sound) + 1], overall)
            panels.append(Plot(metric_label(metric), across, metric_axis(metric), [points], [level], model=model.name))
        caption = (
            "Bars are 95% intervals: about 1 in 20 misses the line by chance. Groups with few events are left out."
        )
        yield Figure(name, f"{subgrouping.label}: every group", panels_of(panels), caption=caption, view=view)
        rows = []
        for position, key in enumerate(subgroups):
            cells = [estimate_cell(found[metric][position], metric) for metric in metrics]
            rows.append(Row([results.subgroup_label(key), *counts_of(results, population, key, model), *cells]))
        columns = [subgrouping.label, "Records", "Events", *map(metric_label, metrics)]
        title = f"{subgrouping.label}: every group's estimates"
        yield ReportTable(f"{name}_table", title, columns, rows, caption=INTERVALS, view=view, folded=True)
