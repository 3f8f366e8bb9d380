"""How far a model sets people with the event apart from those without."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortrisk.columns import EVERYONE
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.excerpt import Excerpt, Names, value_text
from cohortrisk.plots.marks import Line, Steps
from cohortrisk.plots.panels import Plot, draw_panels
from cohortrisk.plots.style import INK, RULE, Series, guide


def roc(
    tables: Mapping[str, pd.DataFrame],
    *,
    models: Names = None,
    subgroup: str = EVERYONE,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
) -> Figure:
    """Sensitivity against the false positive rate. Straight lines join a grid of thresholds; the AUC is exact."""
    excerpt, lines = Excerpt(tables, models, subgroup, population, horizon, labels), []
    for model in excerpt.risks("threshold_curves"):
        rows = excerpt.rows("threshold_curves", model).dropna(subset=["fpr", "fnr"]).sort_values("threshold")
        area = excerpt.estimates(model).get("auc")
        label = f"{model.label}: AUC {value_text(area, with_interval=True)}" if area else model.label
        if len(rows):
            lines.append(Line(replace(model, label=label), [1, *rows["fpr"], 0], [1, *(1 - rows["fnr"]), 0]))
    across, up = (Axis(label, 0, 1, percent=True) for label in ("1 \N{MINUS SIGN} specificity", "Sensitivity"))
    chance = Line(guide("Chance"), [0, 1], [0, 1])
    return excerpt.finished(draw_panels([Plot("", across, up, lines, [chance], aspect=1)]))


def risk_distribution(
    tables: Mapping[str, pd.DataFrame],
    *,
    models: Names = None,
    subgroup: str = EVERYONE,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
) -> Figure:
    """A panel for each model: its risks among people with the event, and among those without."""
    excerpt, panels = Excerpt(tables, models, subgroup, population, horizon, labels), []
    for model in excerpt.risks("risk_distribution"):
        rows = excerpt.rows("risk_distribution", model)
        # The last bins reach to 100%, and would leave the rest no room.
        is_filled = rows["share_of_events"][::-1].cumsum()[::-1] > 0.05
        reach = 1.3 * max(rows["risk_from"][is_filled], default=0) or 1
        marks = [
            Steps(Series("Without the event", RULE), *densities(rows, "share_of_nonevents")),
            Line(Series("With the event", INK), *densities(rows, "share_of_events")),
        ]
        across, up = Axis("Predicted risk", 0, min(reach, 1), percent=True), Axis("Share per point", 0, percent=True)
        panels.append(Plot(model.label, across, up, marks, model=model.model))
    return excerpt.finished(draw_panels(panels))


def densities(bins: pd.DataFrame, share: str) -> tuple[np.ndarray, np.ndarray]:
    """The outline of a histogram, as the share in each percentage point of risk, since bins differ in width."""
    ends = bins[["risk_from", "risk_to"]].to_numpy(float)
    return ends.ravel(), (bins[share].to_numpy(float) / (100 * (ends[:, 1] - ends[:, 0]))).repeat(2)
