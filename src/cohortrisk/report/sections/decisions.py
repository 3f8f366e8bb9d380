"""What happens if people at or above a threshold of risk are acted on."""

from collections.abc import Iterator
from math import isfinite

import numpy as np

from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import threshold_label
from cohortrisk.report.blocks import Exhibit, Figure, ReportTable, Row, TableCell, View
from cohortrisk.report.charts.axis import Axis
from cohortrisk.report.charts.plot import Line, Plot
from cohortrisk.report.charts.style import RULE, Series, group_series, guide
from cohortrisk.report.estimates import INTERVALS, NOT_A_RISK, columns_of, forest_caption, metric_forest
from cohortrisk.report.results import Results, ShownModel, ShownSubgrouping
from cohortrisk.report.views import drawn_thresholds, figure_views, forest_parts, groups_of, subgroup_files
from cohortrisk.report.wording import estimate_cell, format_of, metric_label

ORDER, TITLE = 40, "Decisions"
_RATES = {"fnr": "Missed cases", "fpr": "False alarms", "ppv": "Right when flagged", "npv": "Right when not flagged"}
_AT_THRESHOLD = ["flagged", *_RATES, "net_benefit", "standardized_net_benefit"]
_SHARES = ("share_of_events", "share_of_nonevents")
_NON_EVENTS = Series("Without the event", RULE, "")
_MOST_LINES = 7


def blocks(results: Results) -> Iterator[Exhibit]:
    main = results.main_population
    if results.models_in(main, risks_only=True):
        yield from _decision_curves(results)
        caption = (
            "The share of people in each percentage point of predicted risk: in colour those with "
            f"{results.outcome_within}, and in grey those without. The less they overlap, the better."
        )
        yield from figure_views(
            results,
            "risk_distribution",
            "Distribution of predicted risk",
            caption,
            lambda *view: _spread(results, *view),
        )
    for letter, threshold in drawn_thresholds(results).items():
        for part in forest_parts(results, main):
            models = [model for model in part.models if results.is_flagging(model, threshold)]
            metrics = ["fnr", "fpr", "ppv"] if models else []
            panels = [metric_forest(results, main, part.subgroups, models, metric, threshold) for metric in metrics]
            caption = (
                "False negatives are missed cases, and false positives false alarms. The predictive value moves with "
                f"a group's observed risk. {forest_caption(panels)}"
            )
            name, title = f"error_rates_{letter}", f"Error rates at {threshold_label(threshold)}"
            figure = part.figure(name, title, panels, caption)
            figure.folded |= letter > "a"
            yield figure
    yield from (_at_thresholds(results, population) for population in results.populations)
    few = [one for one in results.subgroupings if 1 < len(results.subgroups_in(main, one)) <= _MOST_LINES]
    for number, subgrouping in enumerate(few, 1):
        yield from _sweeps(results, subgrouping, number)


def _swept(results: Results, population: str, subgroup: str, model: ShownModel, metric: str, series: Series) -> Line:
    rows = results.rows("threshold_curves", population=population, subgroup=subgroup, model=model.name)
    end = _last_threshold(results)
    shown = [row for row in rows if row.threshold <= end]
    thresholds, *values = columns_of(shown, "threshold", metric, f"{metric}_lower", f"{metric}_upper")
    return Line(series, thresholds, *np.multiply(values, 1000 if format_of(metric).scale == 1000 else 1))


def _last_threshold(results: Results) -> float:
    return min(max([0.3, 3 * _event_rate(results), *(1.5 * one for one in results.thresholds if one < 1)]), 1)


def _event_rate(results: Results, population: str = "", subgroup: str = EVERYONE) -> float:
    population = population or results.main_population
    rates = (
        results.estimate(population, subgroup, one.name, "observed").estimate for one in results.models_in(population)
    )
    return max(filter(isfinite, rates), default=0.0)


def _threshold_guides(results: Results) -> list[Line]:
    return [Line(guide("Study threshold", (1, 3)), [one, one], [-1e3, 1e3]) for one in results.thresholds if one < 1]


def _decision_curves(results: Results) -> Iterator[Figure]:
    def panel(population: str, subgroup: str, metric: str) -> Plot:
        models = results.models_in(population, risks_only=True)
        lines = [_swept(results, population, subgroup, model, metric, model.series) for model in models]
        # Where models scored different people, acting on all of them differs too.
        everyone = [
            _swept(results, population, subgroup, one, f"{metric}_treat_all", guide("Treat all")) for one in models
        ]
        guides = [Line(line.series, line.x, line.y) for line in everyone]
        if len({results.estimate(population, subgroup, model.name, "observed").events for model in models}) < 2:
            guides = sorted(guides, key=lambda line: len(line.known))[-1:]
        is_standardized = metric != "net_benefit"
        top = 1.0 if is_standardized else 1050 * _event_rate(results, population, subgroup) or 1
        rate = _event_rate(results, population)
        end = min(max([4 * rate, 0.02, *(2 * one for one in results.thresholds if one < 1)]), _last_threshold(results))
        across = Axis("Risk threshold", 0, end, percent=True)
        up = Axis(metric_label(metric), -0.15 * top, top, percent=is_standardized)
        guides += [Line(guide("Treat none", ()), [0, 1], [0, 0]), *_threshold_guides(results)]
        return Plot(metric_label(metric), across, up, lines, guides)

    caption = (
        "Net benefit counts the cases found, less the false alarms weighed by the odds of the threshold. A model helps "
        "where it is above both treating all and treating none. Standardizing divides by the observed risk."
    )
    metrics = ["standardized_net_benefit", "net_benefit"]
    yield from figure_views(
        results,
        "decision_curves",
        "Decision curves",
        caption,
        lambda population, subgroup: [panel(population, subgroup, one) for one in metrics],
    )
    yield from subgroup_files(
        results,
        "decision_curves_by_subgroup",
        "Standardized decision curves",
        caption,
        lambda subgroup: panel(results.main_population, subgroup, metrics[0]),
    )


def _spread(results: Results, population: str, subgroup: str) -> list[Plot]:
    panels = []
    for model in results.models_in(population, risks_only=True):
        rows = results.rows("risk_distribution", population=population, subgroup=subgroup, model=model.name)
        start, end, *shares = map(np.array, columns_of(rows, "risk_from", "risk_to", *_SHARES))
        edges = np.column_stack([start, end]).ravel()
        events, others = ((share / (100 * (end - start))).repeat(2) for share in shares)
        # The last bins reach to 100%, and would leave the rest no room.
        reach = 1.3 * max(start[np.cumsum(shares[0][::-1])[::-1] > 0.05], default=0) or 1
        lines = [Line(_NON_EVENTS, edges, others, 0, others), Line(model.series, edges, events)]
        across, up = Axis("Predicted risk", 0, min(reach, 1), percent=True), Axis("Share per point", 0, percent=True)
        panels.append(Plot(model.label, across, up, lines, height=140))
    return panels


def _at_thresholds(results: Results, population: str) -> ReportTable:
    rows = []
    for threshold in results.thresholds:
        for subgroup in groups_of(results, population):
            rows.append(Row([f"{results.subgroup_label(subgroup)}, at {threshold_label(threshold)}"]))
            treat_all: dict[tuple[TableCell, ...], str] = {}
            for model in (one for one in results.models_in(population) if results.is_flagging(one, threshold)):
                found = [results.estimate(population, subgroup, model.name, one, threshold) for one in _AT_THRESHOLD]
                cells = [estimate_cell(*pair) for pair in zip(found, _AT_THRESHOLD, strict=True)]
                cells = cells if model.is_risk else [*cells[:-2], NOT_A_RISK, NOT_A_RISK]
                rows.append(Row([model.label, *cells], model.name, subgroup))
                names = [f"{one}_treat_all" for one in _AT_THRESHOLD[-2:]]
                found = [results.estimate(population, subgroup, model.name, one, threshold) for one in names]
                if isfinite(found[0].estimate):
                    treat_all.setdefault(tuple(map(estimate_cell, found, names)), model.label)
            for benefits, label in treat_all.items():
                name = "Treat all" if len(treat_all) == 1 else f"Treat all whom {label} scored"
                rows.append(Row([name, *[""] * 5, *benefits], subgroup=subgroup))
    caption = f"{INTERVALS} Predictive values and net benefit move with a group's observed risk."
    columns, view = ["Model", *map(metric_label, _AT_THRESHOLD)], View(population)
    return ReportTable(
        "thresholds", "Error rates and net benefit", columns, rows, caption=caption, view=view, folded=True
    )


def _rate_limits(metric: str, lines: list[Line]) -> tuple[float, float | None]:
    """An NPV's axis follows its estimates. Its interval among the last few unflagged would flatten the curves."""
    if metric == "npv":
        lowest = min((row[1] for line in lines for row in line.known), default=0)
        return max(lowest - max(0.5 * (1 - lowest), 0.01), 0), 1
    return 0, None if metric == "ppv" else 1


def _sweeps(results: Results, subgrouping: ShownSubgrouping, number: int) -> Iterator[Figure]:
    main, name = results.main_population, f"threshold_sweep_{number}"
    groups = {key: group_series(n, results.subgroup_label(key)) for n, key in enumerate(subgrouping.subgroups)}
    across = Axis("Risk threshold", 0, _last_threshold(results), percent=True)

    def panel(model: ShownModel, metric: str, title: str) -> Plot:
        swept = (_swept(results, main, key, model, metric, series) for key, series in groups.items())
        lines = [line if len(groups) < 4 else Line(line.series, line.x, line.y) for line in swept]
        up = Axis(metric_label(metric), *_rate_limits(metric, lines), percent=True)
        return Plot(title, across, up, lines, _threshold_guides(results), height=170)

    title = f"Error rates over all thresholds: {subgrouping.label}"
    caption = "Bands are 95% intervals." if len(groups) < 4 else ""
    models = results.models_in(main, risks_only=True)
    for model in models:
        panels, view = [panel(model, *rate) for rate in _RATES.items()], View(main, None, model.name)
        yield Figure(name, title, panels, 2, caption=caption, view=view, saved=False, folded=number > 1)
    is_asked = any([pair.variable] == subgrouping.variables for pair in results.study.comparisons)
    if is_asked or number == 1:
        panels = [panel(model, metric, model.label) for model in models[:10] for metric in _RATES]
        yield Figure(name, title, panels, 4, caption=caption, view=View(main), on_page=False)
