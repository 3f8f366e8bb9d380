"""Each site's performance, its random-effects pool, and what to expect at a new site."""

from collections.abc import Iterator
from functools import partial
from math import isnan
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import GAP
from cohortrisk.groups import UNKNOWN
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.phrases import in_sentence, quoted
from cohortrisk.plots.estimates import metric_axis, metric_forest
from cohortrisk.plots.marks import Points
from cohortrisk.plots.numbers import EMPTY, metric_label
from cohortrisk.plots.strips import Along, Strip, draw_strips
from cohortrisk.report.blocks import Drawing, Exhibit, Figure, Part, ReportTable, Row, Text, View
from cohortrisk.report.estimates import BARS, INTERVALS, columns_of, counts_of, forests, interval_of, metric_cell
from cohortrisk.report.prediction_intervals import SPREAD, about_spread, expectation, prediction_line, spread_cells
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.wording import difference_cell, estimate_cell, whole_number

ORDER, TITLE = 17, "Across sites"
_MOST_NAMED = 40
"""The sites that a forest plot has room for."""
_METHOD = (
    "The sites' estimates were pooled by random-effects meta-analysis. The mean's interval says how well the typical "
    "site is known. The prediction interval says what to expect at one new site like these, and is the one to go by. "
    "Neither is adjusted for the number of models and measures."
)


def blocks(results: Results) -> Iterator[Exhibit]:
    if not results.study.sites or results.table("pooled").empty:
        return
    sites = {name: key for name, key in results.study.levels_of(results.study.sites).items() if name != UNKNOWN}
    keys = [key for key in sites.values() if results.rows("metrics", population=results.main_population, subgroup=key)]
    models = [model for model in results.models.values() if _pools(results, model)]
    findings = [f"{quoted(model.label)}: {expectation(_pools(results, model), 'site')}" for model in models]
    yield Text("sites_findings", "What to expect at a new site", findings, True, caption=_METHOD, part=Part.RESULTS)
    for model in models:
        if len(keys) <= _MOST_NAMED:
            drawing, caption = _forests(results, model, keys), BARS
        else:
            drawing = _ranked(results, model, keys)
            caption = (
                "Each point is a site, with its 95% interval. Either may be cut at the axis. Small sites scatter by "
                "chance, so a rank says little. Sites that are withheld or have no estimate are not drawn."
            )
        yield Figure(
            "sites",
            "Each site, their mean, and a new one",
            drawing,
            caption=caption,
            view=View(model=model.name),
            part=Part.RESULTS,
        )
    yield _pooled(results, gaps=False)
    yield _pooled(results, gaps=True)
    yield from (_each_site(results, model, keys) for model in models)
    yield from (_without_each(results, model, sites) for model in models)


def _pools(results: Results, model: ShownModel) -> dict[str, Any]:
    """The main metrics' rows for everyone."""
    rows = {row.metric: row for row in results.rows("pooled", subgroup=EVERYONE, model=model.name)}
    return {metric: rows[metric] for metric in results.headline_metrics if metric in rows}


def _name(results: Results, key: str) -> str:
    ((variable, level),) = results.study.subgroups[key].levels.items()
    return results.subgroup_label(key) if level.isdigit() else results.level_label(variable, level)


def _forests(results: Results, model: ShownModel, keys: list[str]) -> Drawing | None:
    panels = []
    for metric, pool in _pools(results, model).items():
        rows = [
            (_name(results, key), results.estimate(results.main_population, key, model.name, metric)) for key in keys
        ]
        lines = [(name, interval_of(model.series, row, estimate_cell(row, metric))) for name, row in rows]
        mean = interval_of(model.series, pool, estimate_cell(pool, metric))
        new = prediction_line(model.series, pool, pool.sites)
        lines += [("POOLED MEAN", mean), ("A NEW SITE (prediction interval)", new)]
        groups = [(name, [line]) for name, line in lines]
        panels.append(metric_forest(metric, groups))
    return forests(panels)


def _ranked(results: Results, model: ShownModel, keys: list[str]) -> Drawing:
    strips, most = [], 1
    for metric, pool in _pools(results, model).items():
        rows = (results.estimate(results.main_population, key, model.name, metric) for key in keys)
        known = sorted((row for row in rows if not isnan(row.estimate)), key=lambda row: row.estimate)
        points = Points(model.series, range(len(known)), *columns_of(known, "estimate", "lower", "upper"))
        title, most = f"{metric_label(metric)}: {len(known)} of {len(keys)} sites", max(most, len(known))
        band = pool.prediction_lower, pool.prediction_upper
        strips.append(Strip(title, metric_axis(metric), [points], METRICS[metric].target, pool.estimate, band))
    return partial(draw_strips, strips, Along("Sites, from the lowest estimate to the highest", most))


def _pooled(results: Results, *, gaps: bool) -> ReportTable:
    rows, heading = [], ""
    other_ranking = {"uno_c", "auc"} - {results.ranking_metric}
    for row in results.table("pooled").itertuples(index=False):
        metric, threshold = str(row.metric).removesuffix(GAP), row.threshold
        if bool(row.versus_subgroup) != gaps or metric in other_ranking or row.model not in results.models:
            continue
        if heading != (label := results.pair_label(row) if gaps else results.subgroup_label(row.subgroup)):
            rows.append(Row([heading := label]))
        mean = difference_cell(row, metric, strong=False) if gaps else estimate_cell(row, metric)
        cells = [whole_number(row.sites), mean, *spread_cells(row._replace(metric=metric))]
        measure = f"{results.models[row.model].label}: {in_sentence(metric_label(metric, threshold))}"
        rows.append(Row([measure, *cells], row.model, row.subgroup))
    scales = "the difference" if gaps else "the logit of C or a share, the logarithm of O/E, or the value itself"
    caption = f"{INTERVALS} {about_spread('sites', scales)}"
    columns = ["Model and measure", "Sites", "Difference" if gaps else "Mean", *SPREAD]
    if gaps:
        caption = f"Each is the first group less the second, taken within a site and then pooled. {caption}"
        return ReportTable(
            "pooled_gaps", "Gaps between groups, pooled over sites", columns, rows, caption=caption, folded=True
        )
    return ReportTable("pooled", "Pooled estimates, by subgroup", columns, rows, caption=caption, folded=True)


def _each_site(results: Results, model: ShownModel, keys: list[str]) -> ReportTable:
    main, metrics = results.main_population, results.headline_metrics
    rows = [
        Row(
            [
                _name(results, key),
                *counts_of(results, main, key, model),
                *(metric_cell(results, main, key, model, one) for one in metrics),
            ]
        )
        for key in keys
    ]
    columns = ["Site", "Records", "Events", *map(metric_label, metrics)]
    return ReportTable(
        "each_site", "Each site", columns, rows, caption=INTERVALS, view=View(model=model.name), folded=True
    )


def _without_each(results: Results, model: ShownModel, sites: dict[str, str]) -> ReportTable:
    found = {(row.site, row.metric): row for row in results.rows("without_site", model=model.name)}
    metrics = results.headline_metrics
    rows = [
        Row(
            [
                _name(results, key),
                *(estimate_cell(found[name, one], one) if (name, one) in found else EMPTY for one in metrics),
            ]
        )
        for name, key in sites.items()
        if any((name, one) in found for one in metrics)
    ]
    caption = f"This shows whether one site decides the pooled mean. No model was fitted again for it. {INTERVALS}"
    columns, view = ["Site left out", *map(metric_label, metrics)], View(model=model.name)
    return ReportTable(
        "without_site", "The pooled mean without each site", columns, rows, caption=caption, view=view, folded=True
    )
