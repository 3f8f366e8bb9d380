"""One model against another, on the people whom both scored."""

from collections.abc import Iterator
from itertools import combinations
from math import isfinite

from cohortrisk.answers.readout import AGREEMENTS
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import METRICS, PERCENT
from cohortrisk.phrases import threshold_label
from cohortrisk.plots.numbers import as_published, metric_label, number
from cohortrisk.report.blocks import Exhibit, Header, Part, ReportTable, Row, TableCell, TableColumn, View
from cohortrisk.report.claims import differs
from cohortrisk.report.estimates import INTERVALS
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import compared, every_view, main_groups, pairs_of
from cohortrisk.report.wording import count_of, difference_cell, estimate_cell, p_text

ORDER, TITLE = 60, "One model against another"
_MOST_MODELS = 10
"""For showing every pair. Beyond it, each model is shown against one other."""
_COMPARED = {
    "flagged": "Flagged, percentage points",
    "categorical_nri_events": "With the event",
    "categorical_nri_nonevents": "Without",
}
_NRIS = [name for name, metric in METRICS.items() if metric.measure == "reclassification"]


def blocks(results: Results) -> Iterator[Exhibit]:
    main = results.main_population
    views = [(population, key) for population, key in every_view(results) if population == main or key == EVERYONE]
    yield _comparison(results)
    yield from (_differences(results, *view) for view in views)
    yield from (_improvement(results, subgroup) for subgroup in main_groups(results))
    for subgroup in main_groups(results):
        yield from (_reclassification(results, subgroup, *pair) for pair in pairs_of(results, main))


def _comparison(results: Results) -> ReportTable:
    """The study's own comparisons, or else each model against the one that it is meant to improve on."""
    main, rows = results.main_population, []
    at_thresholds = [(metric, at) for at in results.thresholds[:2] for metric in ("net_benefit", "flagged")]
    nri = ["categorical_nri_events", "categorical_nri_nonevents"]
    measures: list[tuple[str, float | None]] = [(results.ranking_metric, None), *at_thresholds]
    measures += [(metric, None) for metric in nri]
    found = {
        (model, versus): [results.difference(main, EVERYONE, model.name, versus.name, *measure) for measure in measures]
        for model, versus in compared(results)
    }
    known = [at for at in range(len(measures)) if any(isfinite(own[at].estimate) for own in found.values())]
    for (model, versus), own in found.items() if known else ():
        cells = [difference_cell(own[at], measures[at][0], strong=False) for at in known]
        rows.append(Row([f"{model.label} minus {versus.label}", *cells], model.name, versus_model=versus.name))
    columns = [
        TableColumn(
            _COMPARED.get(metric, metric_label(metric)),
            f"At {threshold_label(at)}" if at else "Net reclassified" * (metric in nri),
        )
        for metric, at in (measures[place] for place in known)
    ]
    caption = f"Differences on the people whom both models scored. {INTERVALS}"
    if any(measures[at][0] in nri for at in known):
        caption += " Net reclassified is the share moved to a better category of risk, less the share moved to a worse."
    title, view = "One model against another", View(main)
    return ReportTable(
        "model_comparison", title, ["Models", *columns], rows, caption=caption, view=view, part=Part.RESULTS
    )


def _differences(results: Results, population: str, subgroup: str) -> ReportTable:
    models, ranking = results.models_in(population), results.ranking_metric
    every = [(later, earlier) for earlier, later in combinations(models, 2)]
    metrics = list(dict.fromkeys([ranking, "auc", "brier", "expected"]))
    agreement = [one for one in AGREEMENTS if one != "kappa" or one in results.study.extra_metrics]
    rows, heading = [], None
    is_whole = (population, subgroup) == (results.main_population, EVERYONE)
    for model, versus in every if is_whole and len(models) <= _MOST_MODELS else pairs_of(results, population):
        found = {
            metric: results.difference(population, subgroup, model.name, versus.name, metric)
            for metric in [*metrics, *agreement]
        }
        cells: list[TableCell | str] = [difference_cell(found[one], one, strong=differs(found[one])) for one in metrics]
        cells[1:1] = [p_text(found[ranking].p)] * results.study.has_tests
        rows += [Row([f"Minus {versus.label}"])] if versus is not heading else []
        cells += [estimate_cell(found[one], one) for one in agreement]
        rows.append(Row([model.label, *cells], model.name, versus_model=versus.name))
        heading = versus
    labels = [metric_label(metric) + (", points" if metric == "expected" else "") for metric in metrics]
    columns = [TableColumn(label, "Difference") for label in [labels[0], *["p"] * results.study.has_tests, *labels[1:]]]
    columns += [TableColumn(one.capitalize(), "Agreement") for one in agreement]
    caption = (
        f"{INTERVALS} Bold differences leave out zero; they are not adjusted for the number of pairs. Spearman's "
        "correlation compares the order of risks."
    ) + (" Kappa compares who is above the group's observed risk." if "kappa" in agreement else "")
    view, title = View(population, subgroup), "Paired differences and agreement"
    return ReportTable(
        "model_differences", title, ["Model", *columns], rows, caption=caption, view=view, folded=len(rows) > 10
    )


def _improvement(results: Results, subgroup: str) -> ReportTable:
    main, rows = results.main_population, []
    is_asked = any(one.startswith("nri") for one in results.study.extra_metrics)
    wanted = [metric for metric in _NRIS if is_asked or not metric.startswith("nri")]
    metrics = [metric for metric in wanted if results.rows("contrasts", metric=metric)]
    for model, versus in pairs_of(results, main):
        if model.is_risk and versus.is_risk and metrics:
            found = [results.difference(main, subgroup, model.name, versus.name, metric) for metric in metrics]
            cells = [
                difference_cell(row, metric, strong=differs(row)) for row, metric in zip(found, metrics, strict=True)
            ]
            rows.append(Row([model.label, versus.label, *cells], model.name, versus_model=versus.name))
    parts = [metric_label(metric).partition(", ") for metric in metrics]
    columns = [TableColumn(part.capitalize() or "Total", group) for group, _, part in parts]
    caption = (
        f"{INTERVALS} For events it is the share moved up less the share moved down, and for non-events the reverse. "
        "It can reward a miscalibrated model, so read it beside net benefit."
    )
    header: Header = ["Model", TableColumn("Against", is_text=True), *columns]
    return ReportTable(
        "nri", "Net reclassification improvement", header, rows, caption=caption, view=View(main, subgroup)
    )


def _reclassification(results: Results, subgroup: str, model: ShownModel, versus: ShownModel) -> ReportTable:
    keys = {"population": results.main_population, "subgroup": subgroup}
    down, across = versus, model
    if not (found := results.rows("reclassification", **keys, model=across.name, versus_model=down.name)):
        down, across = model, versus
        found = results.rows("reclassification", **keys, model=across.name, versus_model=down.name)
    labels = [label for _, label in sorted({(row.group, row.label) for row in found})]
    lines: dict[str, dict[str, TableCell]] = {}
    for row in sorted(found, key=lambda row: row.versus_group):
        risk = f"risk {number(row.observed, as_published(PERCENT, row))}" if isfinite(row.observed) else ""
        lines.setdefault(row.versus_label, {})[row.label] = TableCell(
            count_of(row, "n"), risk, row.note, row.label == row.versus_label
        )
    rows = [Row([name, *(cells.get(label, "") for label in labels)]) for name, cells in lines.items()]
    columns: Header = [down.label, *(TableColumn(label, across.label) for label in labels)]
    caption = "Records by each model's category of risk, with their observed risk. Bold ones keep their category."
    view = View(results.main_population, subgroup, model.name)
    return ReportTable("reclassification", "Reclassification", columns, rows, caption=caption, view=view, folded=True)
