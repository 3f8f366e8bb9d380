"""Net benefit over the thresholds at which someone might act."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cohortrisk.columns import EVERYONE
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.excerpt import Excerpt, Names
from cohortrisk.plots.marks import Line, through_midpoints
from cohortrisk.plots.numbers import format_of, metric_label
from cohortrisk.plots.panels import Plot, draw_panels
from cohortrisk.plots.style import INK, Series, guide

_MOST_BANDS = 2


def decision_curve(
    tables: Mapping[str, pd.DataFrame],
    *,
    models: Names = None,
    subgroup: str = EVERYONE,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
    standardized: bool = False,
) -> Figure:
    """Each model beside treating all and treating none. `standardized` divides by the observed risk."""
    excerpt = Excerpt(tables, models, subgroup, population, horizon, labels)
    metric = "standardized_net_benefit" if standardized else "net_benefit"
    curves = {model: excerpt.rows("threshold_curves", model) for model in excerpt.risks("threshold_curves")}
    lines = [swept(rows, metric, model, hides_band=len(curves) > _MOST_BANDS) for model, rows in curves.items()]
    observed = {model: row for model in curves if (row := excerpt.estimates(model).get("observed"))}
    rate = max((row.estimate for row in observed.values() if isfinite(row.estimate)), default=0.0)

    # Where models scored different people, acting on all of them differs too. Each set of people has its longest curve.
    longest = {whom_scored(observed[one]): curves[one] for one in sorted(observed, key=lambda one: len(curves[one]))}
    treat_all = Series("Treat all" if len(longest) < 2 else "Treat all whom a model scored", INK, "", "--")
    guides = [
        Line(treat_all, *swept(rows, f"{metric}_treat_all", treat_all).known[:, :2].T) for rows in longest.values()
    ]
    metrics = excerpt.table("metrics")
    thresholds = [at for at in metrics["threshold"][metrics["metric"] == metric].unique() if 0 < at < 1]
    guides += [Line(Series("Treat none", INK, ""), [0, 1], [0, 0]), *threshold_guides(thresholds)]

    last = max((line.known[-1, 0] for line in lines if len(line.known)), default=1)
    end = min(max([4 * rate, 0.02, *(2 * at for at in thresholds)]), last)
    highest = max((line.known[:, 1].max() for line in lines if len(line.known)), default=0)
    top = 1.05 * max(1 if standardized else 1000 * rate, highest) or 1
    across, up = (
        Axis("Risk threshold", 0, end, percent=True),
        Axis(metric_label(metric), -0.2 * top, top, percent=standardized),
    )
    return excerpt.finished(draw_panels([Plot("", across, up, lines, guides)]))


def whom_scored(row: Any) -> tuple[str, str]:
    """The same for rows about the same people. It is text, since a count that is withheld would not equal itself."""
    return f"{row.n}", f"{row.events}"


def swept(rows: pd.DataFrame, metric: str, series: Series, *, hides_band: bool = False) -> Line:
    """One metric of one model's `threshold_curves`."""
    values = rows[[metric, f"{metric}_lower", f"{metric}_upper"]].to_numpy(float).T
    scale = 1000 if format_of(metric).scale == 1000 else 1
    return through_midpoints(Line(series, rows["threshold"].to_numpy(float), *values * scale, hides_band=hides_band))


def threshold_guides(thresholds: Sequence[float]) -> list[Line]:
    return [Line(guide("Chosen threshold", ":"), [at, at], [-1e3, 1e3]) for at in thresholds if 0 < at < 1]
