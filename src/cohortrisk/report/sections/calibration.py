"""Observed and expected risks in numbers, by subgroup and by group of risk."""

from collections.abc import Iterator
from math import isfinite

import numpy as np

from cohortrisk.answers.readout import Estimate
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import PERCENT
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.marks import Bars
from cohortrisk.plots.numbers import number, significant
from cohortrisk.plots.observed import midway
from cohortrisk.plots.panels import Plot, with_shared_height
from cohortrisk.plots.style import RULE, Series, group_series
from cohortrisk.report.blocks import Exhibit, Figure, Header, ReportTable, Row, TableCell, TableColumn, View
from cohortrisk.report.estimates import INTERVALS, counts_of, panels_of
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import groups_of, main_groups
from cohortrisk.report.wording import count_cell, estimate_cell, p_text

ORDER, TITLE = 30, "Calibration in detail"
_OBSERVED = Series("Observed", RULE)
_EXPECTED = group_series(4, "Expected")
_TESTS = {"greenwood_nam_dagostino": "Greenwood-Nam-D'Agostino", "nam_dagostino": "Nam-D'Agostino"}


def blocks(results: Results) -> Iterator[Exhibit]:
    main = results.main_population
    models = results.models_in(main, risks_only=True)
    if not models:
        return
    if results.study.risk_categories:
        yield _category_figure(results, models)
    yield from (_ratios(results, population) for population in results.populations)
    yield from (_tests(results, population) for population in results.populations)
    yield from (_groups(results, subgroup, model) for subgroup in main_groups(results) for model in models)


def _category_figure(results: Results, models: list[ShownModel]) -> Figure:
    main, panels = results.main_population, []
    groups = midway(results.part("calibration_groups", main, [EVERYONE]))
    for model in models:
        rows = groups[(groups["model"] == model.name) & (groups["grouping"] == "category")]
        places = np.arange(len(rows))
        observed = Bars(_OBSERVED, places - 0.2, rows["observed"], rows["lower"], rows["upper"], width=0.38)
        expected = Bars(_EXPECTED, places + 0.2, rows["expected"], width=0.38)
        across, up = Axis("Predicted risk", categories=list(rows["label"]) or [""]), Axis("Risk", 0, percent=True)
        panels.append(Plot(model.label, across, up, [observed, expected], model=model.name))
    return Figure(
        "risk_categories",
        "Observed and expected risk by category",
        panels_of(with_shared_height(panels), 3),
        caption="Lines are 95% intervals, or span the bounds of a risk that may be given only as bounds.",
        view=View(main, EVERYONE),
        models=[model.name for model in models],
    )


def _ratios(results: Results, population: str) -> ReportTable:
    models = results.models_in(population, risks_only=True)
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
        found = results.rows(
            "calibration_groups", population=main, subgroup=subgroup, model=model.name, grouping=grouping
        )
        rows += [Row([heading])] if found else []
        for row in found:
            counts = [count_cell(row, "n"), count_cell(row, "events")]
            observed = estimate_cell(Estimate.of(row)._replace(estimate=row.observed), "observed")
            rows.append(Row([row.label, *counts, number(row.expected, PERCENT), observed]))
    columns, view = ["Group", "Records", "Events", "Expected", "Observed"], View(main, subgroup, model.name)
    return ReportTable(
        "calibration_groups", "Risk groups in numbers", columns, rows, caption=INTERVALS, view=view, folded=True
    )
