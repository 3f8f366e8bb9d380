"""Estimates of several models in several subgroups, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortrisk.errors import InputError, suggest
from cohortrisk.files.tables import rows_of
from cohortrisk.metrics.catalog import METRICS, headline_metrics
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.excerpt import Excerpt, Names, value_text
from cohortrisk.plots.forests import ForestPlot, Interval, draw_forests, interval_of
from cohortrisk.plots.numbers import COMPLEMENTS, format_of, metric_label, with_complements

_IDEAL = {"higher": "Higher is better", "lower": "Lower is better", None: ""}


def performance(
    tables: Mapping[str, pd.DataFrame],
    *,
    models: Names = None,
    subgroups: Names = None,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
    metrics: Sequence[str] | None = None,
    threshold: float | None = None,
) -> Figure:
    """A forest plot with 95% intervals, by default of ranking, O/E and the calibration slope in every subgroup.

    A star marks an unreliable estimate. A metric such as `sensitivity` needs a `threshold`, if there are several.
    """
    excerpt = Excerpt(tables, models, subgroups, population, horizon, labels)
    table = with_complements(excerpt.table("metrics"))
    present = list(table["metric"].unique())
    usual = headline_metrics(is_timed=bool(excerpt.horizon) and "uno_c" in present)
    wanted = (
        [metrics] if isinstance(metrics, str) else metrics or [one for one in usual if one in present] or present[:3]
    )
    panels = []
    for metric in wanted:
        if metric not in present:
            raise InputError(f"There are no results for the metric '{metric}'. {suggest(metric, present)}")
        rows = table[(table["metric"] == metric) & table["model"].isin([model.model for model in excerpt.models])]
        if len(rows):
            panels.append(_panel(excerpt, metric, *_at_threshold(rows, metric, threshold)))
    if not panels:
        raise InputError("These models have none of these metrics.")
    return excerpt.finished(draw_forests(panels))


def _at_threshold(rows: pd.DataFrame, metric: str, threshold: float | None) -> tuple[pd.DataFrame, float | None]:
    if not (known := list(rows["threshold"].dropna().unique())):
        return rows, None
    threshold = known[0] if threshold is None and len(known) == 1 else threshold
    if threshold is None or not np.isclose(known, threshold).any():
        raise InputError(f"For '{metric}', give one of these as `threshold`: {', '.join(f'{at:g}' for at in known)}.")
    return rows[np.isclose(rows["threshold"], threshold)], threshold


def _panel(excerpt: Excerpt, metric: str, rows: pd.DataFrame, threshold: float | None) -> ForestPlot:
    found = {(row.subgroup, row.model): row for row in rows_of(rows)}
    scale = 1000 if format_of(metric).scale == 1000 else 1
    groups = [
        (
            excerpt.label(key),
            [
                interval_of(one, row, value_text(row), scale)
                for one in excerpt.models
                if (row := found.get((key, one.model)))
            ],
        )
        for key in excerpt.subgroups
    ]
    return metric_forest(metric, groups, threshold)


def metric_forest(
    metric: str, groups: Sequence[tuple[str, Sequence[Interval]]], threshold: float | None = None
) -> ForestPlot:
    target = None if metric in COMPLEMENTS else METRICS[metric].target
    return ForestPlot(metric_label(metric, threshold), metric_axis(metric), groups, target)


def metric_axis(metric: str) -> Axis:
    if metric in COMPLEMENTS:
        return Axis(_IDEAL["higher"], percent=True)
    traits = METRICS[metric]
    if traits.scale == "log":
        return Axis("Below 1, risk is overestimated", ratio=True)
    ideal = _IDEAL[traits.better] if traits.target is None else f"Ideal: {traits.target:g}"
    return Axis(ideal, percent=format_of(metric).unit == "%")
