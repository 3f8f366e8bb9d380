"""Differences between groups, under the same model."""

from collections.abc import Iterator
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.plots.numbers import metric_label
from cohortrisk.report.blocks import Exhibit, ReportTable, Row, TableCell, View
from cohortrisk.report.estimates import model_columns
from cohortrisk.report.results import Results, ShownSubgrouping
from cohortrisk.report.views import detailed
from cohortrisk.report.wording import difference_cell, estimate_cell, p_phrase

ORDER, TITLE = 50, "Gaps between groups"
_MOST_COLUMNS = 8
Measure = tuple[str, float | None]


def blocks(results: Results) -> Iterator[Exhibit]:
    yield from (_gaps(results, population) for population in results.populations)
    for position, subgrouping in enumerate(results.subgroupings, 1):
        yield _ranges(results, subgrouping, position)


def _tested(results: Results, row: Any, metric: str) -> TableCell:
    """Bold only if it is a finding, so that the supplement never claims more than the first screen."""
    findings = results.rows("findings", kind="gap", population=row.population, model=row.model, metric=metric)
    is_finding = any({one.subgroup, one.versus_subgroup} == {row.subgroup, row.versus_subgroup} for one in findings)
    cell = difference_cell(row, metric, strong=is_finding)
    return cell._replace(remark=p_phrase(row.p_adjusted)) if cell.detail and results.study.has_tests else cell


def _gaps(results: Results, population: str) -> ReportTable:
    models, rows = results.models_in(population), []
    shown = {key for subgrouping in detailed(results) for key in subgrouping.subgroups}
    for metric in results.headline_metrics:
        pairs: dict[tuple[str, str], dict[str, TableCell]] = {}
        for row in results.rows("contrasts", population=population, contrast="gap", metric=metric):
            if row.subgroup in shown:
                pairs.setdefault((row.subgroup, row.versus_subgroup), {})[row.model] = _tested(results, row, metric)
        rows += [Row([metric_label(metric)])] if pairs else []
        for pair, cells in pairs.items():
            label = " \N{MINUS SIGN} ".join(map(results.subgroup_label, pair))
            rows.append(Row([label, *(cells.get(model.name, "") for model in models)], subgroup=pair[0]))
    caption = (
        "Each group minus its reference group, with a 95% interval. Bold gaps are the findings, which allow for all "
        "the groups, models and measures that were tested in the main population. The lower O/E or "
        "slope is not always the worse one. A gap that is not detected may still exist."
    )
    title = "Each group against a reference group"
    return ReportTable("gaps", title, ["Groups", *model_columns(models)], rows, caption=caption, view=View(population))


def _ranges(results: Results, subgrouping: ShownSubgrouping, position: int) -> ReportTable:
    population = results.main_population
    subgroups = results.subgroups_in(population, subgrouping)
    shown = [EVERYONE, *(subgroups if len(subgroups) <= _MOST_COLUMNS else [])]
    calibration = [one for one in METRICS if METRICS[one].target is not None and not METRICS[one].needs_threshold]
    measures: list[Measure] = [
        (one, None) for one in dict.fromkeys([results.ranking_metric, "auc", "oe_ratio", *calibration])
    ]
    measures += [
        (one, at) for at in results.thresholds for one in ("fpr", "fnr", "ppv", "npv", "standardized_net_benefit")
    ]
    rows = []
    for metric, threshold in measures:
        keys = {"population": population, "subgroup": subgrouping.range_key, "metric": metric, "threshold": threshold}
        ranges = [row for row in results.rows("contrasts", contrast="range", **keys) if row.model in results.models]
        rows += [Row([metric_label(metric, threshold)])] if ranges else []
        for row in ranges:
            cells = [
                estimate_cell(results.estimate(population, key, row.model, metric, threshold), metric) for key in shown
            ]
            ends = " \N{MINUS SIGN} ".join(results.subgroup_label(key) for key in (row.highest, row.lowest) if key)
            spread = _tested(results, row, metric)
            spread = spread._replace(text=spread.text.lstrip("+"))
            rows.append(
                Row([results.models[row.model].label, *cells, spread, *([ends] if len(shown) == 1 else [])], row.model)
            )
    if rows:
        first = results.models_in(population)[0].name
        risks = [estimate_cell(results.estimate(population, key, first, "observed"), "observed") for key in shown]
        rows.insert(
            0, Row(["Observed risk", *(risk._replace(detail="") for risk in risks), *[""] * (1 + (len(shown) == 1))])
        )
    columns = ["Model", *map(results.subgroup_label, shown), "Range", *(["Between"] if len(shown) == 1 else [])]
    caption = (
        "The range is the highest group minus the lowest, in points for a percentage. Chance alone makes it positive, "
        "which its interval allows for. Predictive values and net benefit move with a group's observed risk."
    )
    title = f"The range between groups: {subgrouping.label}"
    return ReportTable(f"ranges_{position}", title, columns, rows, caption=caption, view=View(population), folded=True)
