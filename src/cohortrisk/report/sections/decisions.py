"""What happens if people at or above a threshold of risk are acted on."""

from collections.abc import Iterator

from cohortrisk import plots
from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import threshold_label
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.decisions import swept, threshold_guides
from cohortrisk.plots.marks import Line
from cohortrisk.plots.numbers import COMPLEMENTS, metric_label
from cohortrisk.plots.panels import Plot
from cohortrisk.plots.style import group_series
from cohortrisk.report.blocks import Drawing, Exhibit, Figure, Part, View
from cohortrisk.report.estimates import BARS, curves, panels_of
from cohortrisk.report.results import Results, ShownModel, ShownSubgrouping
from cohortrisk.report.views import drawn_thresholds, forest_figures

ORDER, TITLE = 40, "Ranking and decisions in detail"
_ROC = "roc", "ROC curves"
_RATES = ["sensitivity", "specificity", "ppv", "npv"]
_MOST_LINES, _MOST_BANDS, _MOST_MODELS = 7, 3, 6


def blocks(results: Results) -> Iterator[Exhibit]:
    main = results.main_population
    risks = [model.name for model in results.models_in(main, risks_only=True)]
    figures: dict[tuple[str, str], tuple[Drawing | None, str]] = {
        _ROC: (
            curves(results, plots.roc, main, EVERYONE),
            "Straight lines join a grid of thresholds. Each AUC is from all the risks, with its 95% interval.",
        ),
        ("risk_distribution", "Distribution of predicted risk"): (
            curves(results, plots.risk_distribution, main, EVERYONE),
            "The share of people in each percentage point of predicted risk. The less the two overlap, the better.",
        ),
        ("standardized_decision_curve", "Standardized decision curves"): (
            curves(results, plots.decision_curve, main, EVERYONE, standardized=True),
            "Net benefit divided by the observed risk, so that 100% is a perfect model.",
        ),
    }
    for names, (drawing, caption) in figures.items():
        part = Part.RESULTS if names == _ROC else None
        yield Figure(*names, drawing, caption=caption, view=View(main, EVERYONE), models=risks, part=part)
    caption = f"The predictive value moves with a group's observed risk. {BARS}"
    for letter, threshold in drawn_thresholds(results).items():
        title = f"Sensitivity and specificity at {threshold_label(threshold)}"
        for figure in forest_figures(results, f"error_rates_{letter}", title, caption, _RATES[:3], threshold):
            figure.folded, figure.saved = True, False
            yield figure
    asked = [[pair.variable] for pair in results.study.comparisons]
    for number, subgrouping in enumerate((one for one in results.subgroupings if one.variables in asked), 1):
        if 1 < len(results.subgroups_in(main, subgrouping)) <= _MOST_LINES:
            yield _sweeps(results, subgrouping, number)


def _sweeps(results: Results, subgrouping: ShownSubgrouping, number: int) -> Figure:
    main = results.main_population
    groups = {key: group_series(n, results.subgroup_label(key)) for n, key in enumerate(subgrouping.subgroups)}
    models = results.models_in(main, risks_only=True)[:_MOST_MODELS]
    rate = max((results.estimate(main, EVERYONE, model.name, "observed").estimate for model in models), default=0)
    end = min(max([0.1, 4 * rate, *(2 * one for one in results.thresholds if one < 1)]), 1)

    def panel(model: ShownModel, metric: str) -> Plot:
        lines = []
        for key, series in groups.items():
            rows = results.part("threshold_curves", main, [key])
            rows = rows[(rows["model"] == model.name) & (rows["threshold"] <= end)]
            x, *values = swept(rows, COMPLEMENTS.get(metric, metric), series).known.T
            values = [1 - one for one in values] if metric in COMPLEMENTS else values
            lines.append(Line(series, x, *values[: 3 if len(groups) <= _MOST_BANDS else 1]))
        across = Axis("Risk threshold", 0, end, percent=True)
        up = Axis(
            metric.upper() if len(metric) == 3 else metric_label(metric), *_rate_limits(metric, lines), percent=True
        )
        title = model.label if metric == _RATES[0] else ""
        return Plot(title, across, up, lines, threshold_guides(results.thresholds), model=model.name)

    return Figure(
        f"threshold_sweep_{number}",
        f"Error rates over all thresholds: {subgrouping.label}",
        panels_of([panel(model, metric) for model in models for metric in _RATES], len(_RATES)),
        caption="A row for each model. PPV and NPV are the positive and negative predictive values. Any bands are "
        "95% intervals.",
        view=View(main),
        models=[model.name for model in models],
        subgroups=[EVERYONE, *groups],
    )


def _rate_limits(metric: str, lines: list[Line]) -> tuple[float, float | None]:
    """An NPV's axis follows its estimates. Its interval among the last few unflagged would flatten the curves."""
    if metric == "npv":
        lowest = min((row[1] for line in lines for row in line.known), default=0)
        return max(lowest - max(0.5 * (1 - lowest), 0.01), 0), 1
    return 0, None if metric == "ppv" else 1
