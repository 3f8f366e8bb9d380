"""The few tables and figures that a paper's main text needs, at each horizon."""

from collections.abc import Iterator
from math import isfinite

from cohortrisk import plots
from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import listed
from cohortrisk.plots.decisions import whom_scored
from cohortrisk.plots.numbers import metric_label
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, TableCell, View
from cohortrisk.report.estimates import BARS, INTERVALS, counts_of, metric_cell, metric_forests
from cohortrisk.report.results import Results
from cohortrisk.report.views import every_view, figure_views, groups_of, leading_first
from cohortrisk.report.wording import estimate_cell

ORDER, TITLE = 15, "The evidence"
SUITS_ANY_HORIZON = True
_AT_THRESHOLD = ["flagged", "sensitivity", "specificity", "ppv", "npv", "net_benefit", "standardized_net_benefit"]
_MOST_ROWS = 61
_CALIBRATION = (
    "Below the diagonal, risk is overestimated. The line is a smooth curve and the points are tenths of predicted "
    "risk, with 95% intervals. Each panel has its own scale. A star marks an unreliable estimate."
)
_DECISIONS = "A model helps where its curve is above both treating all and treating none."


def blocks(results: Results) -> Iterator[Exhibit]:
    for own in results.at_each_horizon:
        yield from (_performance(own, *view) for view in every_view(own, with_finest=True))
        for figure in (
            *figure_views(
                own,
                "calibration",
                "Observed against predicted risk",
                _CALIBRATION,
                plots.calibration,
                Part.RESULTS,
            ),
            *_by_subgroup(own),
            *figure_views(
                own,
                "decision_curve",
                "Net benefit of acting on each model",
                _DECISIONS,
                plots.decision_curve,
                Part.RESULTS,
            ),
        ):
            if own is results or figure.view.subgroup in (None, EVERYONE):
                yield figure
        yield from (
            _at_threshold(own, *view, at) for view in every_view(own, with_finest=True) for at in own.thresholds
        )


def _performance(results: Results, population: str, subgroup: str) -> ReportTable:
    metrics = [results.ranking_metric, "brier", "observed", "expected", "oe_ratio", "calibration_slope"]
    rows = [
        Row(
            [
                model.label,
                *counts_of(results, population, subgroup, model),
                *(metric_cell(results, population, subgroup, model, metric) for metric in metrics),
            ],
            model.name,
        )
        for model in results.models_in(population)
    ]
    columns = ["Model", "Records", "Events", *("O/E" if one == "oe_ratio" else metric_label(one) for one in metrics)]
    caption = f"{INTERVALS} The Brier score is the mean squared error of the risks, so lower is better."
    view = View(population, subgroup, horizon=results.horizon)
    return ReportTable(
        "performance", "Performance of each model", columns, rows, caption=caption, view=view, part=Part.RESULTS
    )


def _by_subgroup(results: Results) -> Iterator[Figure]:
    main = results.main_population
    subgroups = groups_of(results, main)[:_MOST_ROWS]
    for position, model in enumerate(leading_first(results) if len(subgroups) > 1 else []):
        drawing = metric_forests(results, main, subgroups, [model], results.headline_metrics)
        view, title = View(main, None, model.name, horizon=results.horizon), "One model in each subgroup"
        yield Figure(
            "subgroups", title, drawing, not position, caption=BARS, view=view, subgroups=subgroups, part=Part.RESULTS
        )


def _at_threshold(results: Results, population: str, subgroup: str, threshold: float) -> ReportTable:
    rows, names = [], [f"{one}_treat_all" for one in _AT_THRESHOLD[-2:]]
    # Acting on all is the same for models that scored the same people, though their intervals may differ by chance.
    treat_all: dict[tuple[str, str], tuple[list[TableCell], list[str]]] = {}
    for model in (one for one in results.models_in(population) if results.is_flagging(one, threshold)):
        cells = [metric_cell(results, population, subgroup, model, one, threshold) for one in _AT_THRESHOLD]
        rows.append(Row([model.label, *cells], model.name))
        found = [results.estimate(population, subgroup, model.name, one, threshold) for one in names]
        if isfinite(found[0].estimate):
            _, labels = treat_all.setdefault(whom_scored(found[0]), (list(map(estimate_cell, found, names)), []))
            labels.append(model.label)
    for benefits, labels in treat_all.values():
        rows.append(
            Row(
                [
                    "Treat all" if len(treat_all) == 1 else f"Treat all whom {listed(labels, 3)} scored",
                    *[""] * 5,
                    *benefits,
                ]
            )
        )
    caption = f"{INTERVALS} People at or above the threshold are flagged. Standardizing divides by the observed risk."
    columns, view = (
        ["Model", *map(metric_label, _AT_THRESHOLD)],
        View(population, subgroup, None, threshold, results.horizon),
    )
    return ReportTable(
        "thresholds",
        "Sensitivity, specificity and net benefit",
        columns,
        rows,
        caption=caption,
        view=view,
        part=Part.RESULTS,
    )
