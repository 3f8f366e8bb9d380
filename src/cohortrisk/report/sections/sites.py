"""Each site's performance, its random-effects pool, and what to expect at a new site."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import isnan
from typing import Any

import numpy as np

from cohortrisk.answers.wording import is_sound
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import GAP
from cohortrisk.groups import UNKNOWN
from cohortrisk.metrics.catalog import CALIBRATION, LEVEL, METRICS, SLOPE, is_within_margin
from cohortrisk.phrases import in_sentence, quoted
from cohortrisk.plots.estimates import metric_axis, metric_forest
from cohortrisk.plots.marks import Points
from cohortrisk.plots.numbers import EMPTY, metric_label
from cohortrisk.plots.strips import Along, Strip, draw_strips
from cohortrisk.report.blocks import Drawing, Exhibit, Figure, Header, Part, ReportTable, Row, TableColumn, Text, View
from cohortrisk.report.estimates import BARS, INTERVALS, columns_of, counts_of, forests, interval_of, metric_cell
from cohortrisk.report.prediction_intervals import SPREAD, about_spread, expectation, prediction_line, spread_cells
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import leading_first
from cohortrisk.report.wording import count_of, difference_cell, estimate_cell, whole_number

ORDER, TITLE = 17, "Across sites"
_MOST_NAMED = 40
"""The sites that a forest plot has room for."""
_VERDICTS = (
    "A site is called too high or too low if that is a finding, and calibrated if its intervals lie within the margin."
)
_FAULTS = {"too_high": "too high", "too_low": "too low", "too_extreme": "too extreme", "too_narrow": "too narrow"}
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
    models = [model for model in leading_first(results) if _pools(results, model)]
    findings = [f"{quoted(model.label)}: {expectation(_pools(results, model), 'site')}" for model in models]
    yield Text("sites_findings", "What to expect at a new site", findings, True, caption=_METHOD)
    for model in models:
        if len(keys) <= _MOST_NAMED:
            drawing = _forests(results, model, keys)
            caption = (
                f"Sites are in order of O/E, with their events/records. The shading is the margin. {BARS} {_VERDICTS}"
            )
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


def _verdict(results: Results, model: ShownModel, key: str) -> str:
    if faults := results.rows("findings", kind="miscalibration", model=model.name, subgroup=key):
        return "risks " + " and ".join(_FAULTS[row.reason] for row in faults)
    rows = [results.value(model.name, metric, key) for metric in (LEVEL.name, SLOPE.name)]
    is_within = all(
        is_sound(row) and is_within_margin(row.lower, row.upper, results.study.calibration_margin) for row in rows
    )
    return "calibrated" if is_within else "unsure" if model.is_risk else ""


def _described(results: Results, model: ShownModel, key: str) -> str:
    row = results.value(model.name, "observed", key)
    counts = "" if isnan(row.n + row.events) else f" ({count_of(row, 'events')}/{count_of(row, 'n')})"
    return ": ".join(filter(None, [_name(results, key) + counts, counts and _verdict(results, model, key)]))


def _forests(results: Results, model: ShownModel, keys: list[str]) -> Drawing | None:
    panels, margin = [], results.study.calibration_margin
    keys = sorted(keys, key=lambda key: np.nan_to_num(results.value(model.name, LEVEL.name, key).estimate, nan=np.inf))
    for metric, pool in _pools(results, model).items():
        rows = [(_described(results, model, key), results.value(model.name, metric, key)) for key in keys]
        lines = [(name, interval_of(model.series, row, estimate_cell(row, metric))) for name, row in rows]
        mean = interval_of(model.series, pool, estimate_cell(pool, metric))
        new = prediction_line(model.series, pool, pool.sites)
        lines += [("POOLED MEAN", mean), ("A NEW SITE (prediction interval)", new)]
        groups = [(name, [line]) for name, line in lines]
        shaded = (1 / margin, margin) if metric in CALIBRATION else None
        panels.append(replace(metric_forest(metric, groups), margin=shaded))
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
    for row in results.rows("pooled"):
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
                _verdict(results, model, key),
                *counts_of(results, main, key, model),
                *(metric_cell(results, main, key, model, one) for one in metrics),
            ]
        )
        for key in keys
    ]
    columns: Header = ["Site", TableColumn("Verdict", is_text=True), "Records", "Events", *map(metric_label, metrics)]
    return ReportTable(
        "each_site",
        "Each site",
        columns,
        rows,
        caption=f"{INTERVALS} {_VERDICTS}",
        view=View(model=model.name),
        folded=True,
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
