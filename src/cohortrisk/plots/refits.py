"""How far a person's risk moves when a model is fitted again."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from cohortrisk.columns import EVERYONE
from cohortrisk.errors import InputError
from cohortrisk.phrases import threshold_label
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.excerpt import Excerpt, Names
from cohortrisk.plots.marks import Line, Mark, Points
from cohortrisk.plots.panels import Plot, draw_panels


def stability(
    tables: Mapping[str, pd.DataFrame],
    *,
    models: Names = None,
    subgroup: str = EVERYONE,
    population: str | None = None,
    horizon: float | None = None,
    labels: Mapping[str, str] | None = None,
) -> Figure:
    """By fifth of risk: the mean move in a refit, and the share who cross the first threshold."""
    excerpt = Excerpt(tables, models, subgroup, population, horizon, labels)
    fifths = {
        model: rows[rows["group"] > 0] for model in excerpt.models if len(rows := excerpt.rows("stability", model))
    }
    if not fifths:
        raise InputError("Stability needs refits, which a study with `design: {kind: optimism}` makes.")
    threshold = next(iter(fifths.values()))["threshold"].dropna().head(1).tolist()

    def panel(column: str, up: Axis, scale: float = 1) -> Plot:
        marks: list[Mark] = []
        for model, rows in fifths.items():
            own = rows.drop_duplicates("group")
            marks += [
                kind(model, own["mean_risk"].to_numpy(), own[column].to_numpy() * scale) for kind in (Line, Points)
            ]
        return Plot("", Axis("Mean predicted risk, by fifth", 0, percent=True), up, marks, aspect=0.65)

    panels = [panel("mape", Axis("Mean move, percentage points", 0), 100)]
    panels += [panel("switched", Axis(f"Change sides at {threshold_label(at)}", 0, percent=True)) for at in threshold]
    return excerpt.finished(draw_panels(panels))
