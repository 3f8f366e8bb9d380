"""Whether predicted risks are the risks that people have."""

from collections.abc import Iterator
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.report.blocks import Exhibit, Figure, Header, ReportTable, Row, TableCell, TableColumn, View
from cohortrisk.report.charts.axis import Axis
from cohortrisk.report.charts.plot import Bars, Line, Mark, Plot, Points, with_shared_height
from cohortrisk.report.charts.style import RULE, Series, guide
from cohortrisk.report.estimates import INTERVALS, columns_of, counts_of
from cohortrisk.report.results import Estimate, Results, ShownModel
from cohortrisk.report.views import figure_views, groups_of, main_groups, subgroup_files
from cohortrisk.report.wording import (
    PERCENT,
    count_cell,
    estimate_cell,
    number,
    p_phrase,
    p_text,
    significant,
)

ORDER, TITLE = 30, "Calibration"
_READING = "Below the diagonal, risk is overestimated. Any bands and bars are 95% intervals."
_MERGED = " A group whose risk may be given only as bounds has its point midway between them, and its bar spans them."
_OBSERVED = Series("Observed", RULE, "square")
_KINDS = {"curves": "Smooth curve", "deciles": "By tenth of predicted risk"}
_TESTS = {"greenwood_nam_dagostino": "Greenwood-Nam-D'Agostino", "nam_dagostino": "Nam-D'Agostino"}


def blocks(results: Results) -> Iterator[Exhibit]:
    main = results.main_population
    models = results.models_in(main, risks_only=True)
    if not models:
        return
    caption = _READING + (_MERGED if results.study.min_cell > 1 else "")

    def panel(kind: str, population: str, subgroup: str) -> Plot:
        mark_of, shown = _curve if kind == "curves" else _deciles, results.models_in(population, risks_only=True)
        return _square(_KINDS[kind], [mark_of(results, population, subgroup, model) for model in shown])

    def panels(population: str, subgroup: str) -> list[Plot]:
        return [panel(kind, population, subgroup) for kind in _KINDS]

    yield from figure_views(results, "calibration", "Observed against predicted risk", caption, panels)
    for kind, words in _KINDS.items():
        title = f"Calibration: {words.lower()}"
        yield from subgroup_files(results, f"calibration_{kind}", title, caption, partial(panel, kind, main))
    for subgroup in main_groups(results):
        view, is_everyone = View(main, subgroup), subgroup == EVERYONE
        each = [_one_model(results, main, subgroup, model) for model in models if len(models) > 1]
        title = "Each model's calibration"
        yield Figure("calibration_by_model", title, each, caption=caption, view=view, saved=is_everyone, folded=True)
    if results.study.risk_categories:
        yield from _category_figures(results, models)
    yield from (_ratios(results, population) for population in results.populations)
    yield from (_tests(results, population) for population in results.populations)
    yield from (_groups(results, subgroup, model) for subgroup in main_groups(results) for model in models)


def _curve(results: Results, population: str, subgroup: str, model: ShownModel) -> Line:
    rows = results.rows("calibration_curve", population=population, subgroup=subgroup, model=model.name)
    return Line(model.series, *columns_of(rows, "risk", "observed", "lower", "upper"))


def _risk_groups(
    results: Results, table: str, population: str, subgroup: str, model: ShownModel, grouping: str
) -> list:
    return results.rows(table, population=population, subgroup=subgroup, model=model.name, grouping=grouping)


def _deciles(results: Results, population: str, subgroup: str, model: ShownModel) -> Points:
    rows = map(_midway, _risk_groups(results, "calibration_groups", population, subgroup, model, "decile"))
    return Points(model.series, *columns_of(list(rows), "expected", "observed", "lower", "upper"))


def _midway(row: Any) -> Any:
    if row.status != Status.BOUNDED:
        return row
    return row._replace(observed=(row.at_least + row.at_most) / 2, lower=row.at_least, upper=row.at_most)


def _square(title: str, marks: list[Mark], remark: str = "") -> Plot:
    """Both axes end together, so that the diagonal is one."""
    end = min(1.1 * max([value for mark in marks for row in mark.known for value in row[:2]], default=0) or 0.1, 1)
    predicted, observed = (Axis(f"{name} risk", 0, end, percent=True) for name in ("Predicted", "Observed"))
    return Plot(title, predicted, observed, marks, [Line(guide("Perfect calibration"), [0, 1], [0, 1])], remark, 245)


def _test_remark(results: Results, population: str, subgroup: str, model: ShownModel, grouping: str) -> str:
    tests = _risk_groups(results, "calibration_tests", population, subgroup, model, grouping)
    p = next((row.p for row in tests if row.test == "greenwood_nam_dagostino"), np.nan)
    return f"Greenwood-Nam-D'Agostino {p_phrase(p)}" if isfinite(p) else "No test of calibration"


def _one_model(results: Results, population: str, subgroup: str, model: ShownModel) -> Plot:
    marks = [_curve(results, population, subgroup, model), _deciles(results, population, subgroup, model)]
    return _square(model.label, marks, _test_remark(results, population, subgroup, model, "decile"))


def _category_figures(results: Results, models: list[ShownModel]) -> Iterator[Figure]:
    main, title = results.main_population, "Observed and expected risk by category"
    caption = "Grey bars are observed risks with 95% intervals, and coloured bars the model's mean predictions."

    def panel(subgroup: str, model: ShownModel) -> Plot:
        rows = list(map(_midway, _risk_groups(results, "calibration_groups", main, subgroup, model, "category")))
        places = np.arange(len(rows))
        observed = Bars(_OBSERVED, places - 0.2, *columns_of(rows, "observed", "lower", "upper"), width=0.38)
        expected = Bars(model.series, places + 0.2, *columns_of(rows, "expected"), width=0.38)
        categories = Axis("Predicted risk", categories=[row.label for row in rows] or [""])
        remark = _test_remark(results, main, subgroup, model, "category")
        return Plot(model.label, categories, Axis("Risk", 0, percent=True), [observed, expected], [], remark, 150)

    for subgroup in main_groups(results):
        panels, view = with_shared_height([panel(subgroup, model) for model in models]), View(main, subgroup)
        yield Figure("risk_categories", title, panels, caption=caption, view=view, saved=subgroup == EVERYONE)
    for model in models:
        yield from subgroup_files(results, "risk_categories", title, caption, partial(panel, model=model), model.name)


def _ratios(results: Results, population: str) -> ReportTable:
    """The models as published, if there are any, since the others were made to fit."""
    risks = results.models_in(population, risks_only=True)
    models = [model for model in risks if not model.learns] or risks
    subgroups = groups_of(results, population)
    counts = {key: [counts_of(results, population, key, model) for model in models] for key in subgroups}
    is_shared = all(pair == pairs[0] for pairs in counts.values() for pair in pairs)
    ratio = "oe_ratio_debray" if results.rows("metrics", metric="oe_ratio_debray") else "oe_ratio"
    rows = []
    for key in subgroups if models else []:
        cells: list[TableCell | str | int] = [results.subgroup_label(key), *(counts[key][0] if is_shared else [])]
        for model, pair in zip(models, counts[key], strict=True):
            cells += [] if is_shared else pair
            for metric in ("observed", "expected"):
                cell = estimate_cell(results.estimate(population, key, model.name, metric), metric)
                cells.append(cell._replace(detail=""))
            cells.append(estimate_cell(results.estimate(population, key, model.name, ratio), ratio))
        rows.append(Row(cells, subgroup=key))
    shared, own = (["Records", "Events"], []) if is_shared else ([], ["Records", "Events"])
    columns = [
        TableColumn(one, model.label, model.name) for model in models for one in [*own, "Observed", "Expected", "O/E"]
    ]
    source = " by Debray's formula" if ratio == "oe_ratio_debray" else ""
    caption = f"O/E is observed over expected risk, with a 95% interval{source}. Below 1, risk is overestimated."
    title = "Ratios of observed to expected risk"
    return ReportTable(
        "observed_expected", title, ["Subgroup", *shared, *columns], rows, caption=caption, view=View(population)
    )


def _tests(results: Results, population: str) -> ReportTable:
    groupings = {"decile": "by tenth", "category": "by category"}
    present = [one for one in groupings if results.rows("calibration_tests", grouping=one)]
    tests = [(grouping, test) for grouping in present for test in _TESTS]
    rows = []
    for subgroup in groups_of(results, population):
        rows.append(Row([results.subgroup_label(subgroup)]))
        for model in results.models_in(population, risks_only=True):
            found = results.rows("calibration_tests", population=population, subgroup=subgroup, model=model.name)
            cells = {
                (row.grouping, row.test): TableCell(
                    p_text(row.p),
                    f"χ² {significant(row.statistic)}, {row.df:g} df" if isfinite(row.p) else "",
                    row.note,
                )
                for row in found
            }
            rows += [Row([model.label, *(cells.get(key, "") for key in tests)], model.name, subgroup)] if found else []
    columns: Header = [
        "Model",
        *(TableColumn(_TESTS[test], f"p, {groupings[grouping]} of risk") for grouping, test in tests),
    ]
    caption = "A small p is evidence of miscalibration. A large one does not show that a model is calibrated."
    return ReportTable(
        "calibration_tests", "Tests of calibration", columns, rows, caption=caption, view=View(population), folded=True
    )


def _groups(results: Results, subgroup: str, model: ShownModel) -> ReportTable:
    main, rows = results.main_population, []
    for grouping, heading in [("decile", "Tenths of predicted risk"), ("category", "Categories of predicted risk")]:
        found = _risk_groups(results, "calibration_groups", main, subgroup, model, grouping)
        rows += [Row([heading])] if found else []
        for row in found:
            counts = [count_cell(row.n, row.note), count_cell(row.events, row.note)]
            limits = {name: getattr(row, name) for name in ("status", "at_least", "at_most", "decimals")}
            observed = estimate_cell(Estimate(row.observed, row.lower, row.upper, row.note, **limits), "observed")
            rows.append(Row([row.label, *counts, number(row.expected, PERCENT), observed]))
    columns, view = ["Group", "Records", "Events", "Expected", "Observed"], View(main, subgroup, model.name)
    return ReportTable(
        "calibration_groups", "Risk groups in numbers", columns, rows, caption=INTERVALS, view=view, folded=True
    )
