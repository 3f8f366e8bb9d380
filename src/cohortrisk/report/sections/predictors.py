"""How each model uses its predictors: their shares, SHAP values, and charts of made-up people."""

from collections.abc import Iterator
from math import isfinite, nan

import numpy as np
import pandas as pd

from cohortrisk.report.blocks import Block, Figure, Row, Table, View
from cohortrisk.report.charts.axis import Axis
from cohortrisk.report.charts.heatmap import Heatmap
from cohortrisk.report.charts.plot import Line, Plot, Points
from cohortrisk.report.charts.style import guide
from cohortrisk.report.estimates import model_columns
from cohortrisk.report.results import Model, Results
from cohortrisk.report.views import pairs_of
from cohortrisk.report.wording import PERCENT, Format, in_sentence, listed, number

ORDER, TITLE = 70, "How the models use their predictors"
_MOST_CELLS = 1500
"""Of a risk chart. A larger one is a table to look up, not a figure."""


def blocks(results: Results) -> Iterator[Block]:
    yield _shares(results)
    yield from (_shap(results, model) for model in results.models.values())
    if len(results.table("risk_chart")):
        yield from _risk_charts(results)


def _of_first_fold(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    own = table[table["model"] == model.name]
    return own[own["fold"] == own["fold"].iloc[0]] if len(own) else own


def _shares(results: Results) -> Table:
    shares: dict[str, dict[str, list[float]]] = {}
    for row in results.table("importance").itertuples():
        shares.setdefault(row.variable, {}).setdefault(row.model, []).append(row.share)
    models = [model for model in results.models.values() if results.rows("importance", model=model.name)]
    means = {name: {model: float(np.mean(each)) for model, each in found.items()} for name, found in shares.items()}
    rows = [
        Row(
            [
                results.variable_label(name),
                *(number(mean[one.name], PERCENT) if one.name in mean else "" for one in models),
            ]
        )
        for name, mean in sorted(means.items(), key=lambda item: -np.nansum(list(item[1].values())))
    ]
    caption = (
        "How far a model's log hazards move when one predictor is swapped between people, as a share of the total, "
        "averaged over any folds. A blank means that the model does not use it. Shares are not causal effects."
    )
    return Table(
        "predictor_shares", "Each predictor's share", ["Predictor", *model_columns(models)], rows, caption=caption
    )


def _shap(results: Results, model: Model) -> Figure:
    panels = []
    table = results.table("shap")
    own = _of_first_fold(table, model) if len(table) else table
    parts = [name for name in ("stratum", "cause", "label") if name in own]
    up = Axis("SHAP value (log hazard)")
    for key, bins in own.groupby(parts, sort=False) if len(own) else []:
        values = pd.to_numeric(bins["value"], errors="coerce")
        is_number = values.notna().all() and len(bins) > 2
        across = (
            Axis(key[-1])
            if is_number
            else Axis(key[-1], categories=[_bin_label(results, row) for row in bins.itertuples()])
        )
        spread = (bins["mean"], bins["mean"] - bins["sd"], bins["mean"] + bins["sd"])
        points = Points(model.series, values if is_number else range(len(bins)), *spread)
        title = " · ".join(part for part in key[::-1] if part not in ("", "event"))
        panels.append(Plot(title, across, up, [points], [Line(guide(), [-1e9, 1e9], [0, 0])], height=170))
    caption = "Each point is the mean of a bin of people, never one person, and its bar one standard deviation."
    return Figure("shap", "What each predictor adds (SHAP)", panels, caption=caption, view=View(model=model.name))


def _bin_label(results: Results, row: tuple) -> str:
    return _level(results, row.variable, row.bin if isinstance(row.bin, str) else row.value)


def _level(results: Results, variable: str, value: float | str) -> str:
    if isinstance(value, str):
        return results.level_label(variable, value)
    is_yes_no = "yes" in results.study["variables"].get(variable, {}).get("levels", {})
    return ("Yes" if value else "No") if is_yes_no else f"{value:g}"


def _risk_charts(results: Results) -> Iterator[Figure]:
    table, chart = results.table("risk_chart"), results.study["risk_chart"]
    charts = {
        name: own
        for name, model in results.models.items()
        if 0 < len(own := _of_first_fold(table, model)) <= _MOST_CELLS
    }
    fixed = listed(
        (
            f"{in_sentence(results.variable_label(name))} {in_sentence(_level(results, name, value))}"
            for name, value in chart["fixed"].items()
        ),
        30,
    )
    about = f" For made-up people with {fixed}." * bool(fixed)

    def heatmap(title: str, cells: pd.DataFrame, values: np.ndarray, limit: float, is_signed: bool) -> Heatmap:
        sides = []
        for prefix in ("row", "column"):
            names = list(chart[f"{prefix}s"])
            columns = [[_level(results, name, value) for value in cells[f"{prefix}:{name}"]] for name in names]
            sides.append(
                ([results.variable_label(name, with_unit=True) for name in names], list(zip(*columns, strict=True)))
            )
        (row_names, down), (column_names, across) = sides
        marks = ["*" * (flag in (True, 1, "True")) for flag in cells["out_of_range"]]
        texts = [
            number(value, Format(1, 100), signed=is_signed) + mark for value, mark in zip(values, marks, strict=True)
        ]
        found = dict(zip(zip(down, across, strict=True), zip(values.tolist(), texts, strict=True), strict=True))
        rows, columns = list(dict.fromkeys(down)), list(dict.fromkeys(across))
        grids = ([[found[row, column][part] for column in columns] for row in rows] for part in (0, 1))
        return Heatmap(title, row_names, rows, column_names, columns, *grids, limit, is_signed)

    caption = f"{about} * Outside the range in which the equation was validated.".strip()
    highest = max((own["risk"].max() for own in charts.values()), default=nan)
    for name, own in charts.items():
        panel = heatmap(f"Risk of {results.outcome_within}, %", own, own["risk"].to_numpy(), highest, False)
        yield Figure("risk_chart", "Risk chart", [panel], caption=caption, view=View(model=name))
    for model, versus in pairs_of(results, results.main_population):
        if model.name in charts and versus.name in charts:
            change = charts[model.name]["risk"].to_numpy() - charts[versus.name]["risk"].to_numpy()
            largest = max(map(abs, filter(isfinite, change)), default=0)
            panel = heatmap(
                f"{model.label} minus {versus.label}, percentage points", charts[model.name], change, largest, True
            )
            yield Figure(
                "risk_chart_difference",
                "Difference between two risk charts",
                [panel],
                caption=caption,
                view=View(model=model.name),
            )
