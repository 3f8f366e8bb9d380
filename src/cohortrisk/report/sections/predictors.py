"""How each model uses its predictors: their shares and their SHAP values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortrisk.files.tables import groups_of_rows
from cohortrisk.metrics.catalog import PERCENT
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.marks import Line, Points
from cohortrisk.plots.numbers import number
from cohortrisk.plots.panels import Plot, with_shared_height
from cohortrisk.plots.style import guide
from cohortrisk.report.blocks import Exhibit, Figure, ReportTable, Row, View
from cohortrisk.report.estimates import model_columns, panels_of
from cohortrisk.report.results import Results, ShownModel

ORDER, TITLE = 70, "How the models use their predictors"
NEEDS_OUTCOME = False


def blocks(results: Results) -> Iterator[Exhibit]:
    yield _shares(results)
    yield from (_shap(results, model) for model in results.models.values())


def _shares(results: Results) -> ReportTable:
    shares: dict[str, dict[str, float]] = {}
    for row in (row for name in results.models for row in results.rows("importance", model=name)):
        shares.setdefault(row.variable, {})[row.model] = row.share
    models = [model for model in results.models.values() if results.rows("importance", model=model.name)]
    rows = [
        Row(
            [
                results.variable_label(name),
                *(number(share[one.name], PERCENT) if one.name in share else "" for one in models),
            ]
        )
        for name, share in sorted(shares.items(), key=lambda item: -np.nansum(list(item[1].values())))
    ]
    caption = (
        "How far a model's risks move, on a log scale, when one predictor is swapped between people, as a share. "
        "A blank means that the model does not use it. Shares are not causal effects."
    )
    return ReportTable(
        "predictor_shares", "Each predictor's share", ["Predictor", *model_columns(models)], rows, caption=caption
    )


def _shap(results: Results, model: ShownModel) -> Figure:
    panels = []
    own = results.of_model("shap", model).dropna(subset="mean")
    parts = [name for name in ("stratum", "cause", "label") if name in own]
    up = Axis(f"Log {'hazard' if results.study.target.is_timed else 'odds'}")
    for key, bins in groups_of_rows(own, parts):
        values = pd.to_numeric(bins["value"], errors="coerce")
        is_number = values.notna().all() and len(bins) > 2
        across = Axis(key[-1]) if is_number else Axis(key[-1], categories=[one.capitalize() for one in bins["bin"]])
        spread = (bins["mean"], bins["mean"] - bins["sd"], bins["mean"] + bins["sd"])
        points = Points(model.series, values if is_number else range(len(bins)), *spread)
        title = " · ".join(part for part in key[::-1] if part not in ("", "event"))
        panels.append(Plot(title, across, up, [points], [Line(guide(), [-1e3, 1e6], [0, 0])], model=model.name))
    caption = "Each point is the mean of a bin of people, never one person, and its bar one standard deviation."
    return Figure(
        "shap",
        "What each predictor adds (SHAP)",
        panels_of(with_shared_height(panels)),
        caption=caption,
        view=View(model=model.name),
    )
