"""Each model as a clinician's chart of made-up people, and the difference between two."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from cohortrisk.metrics.catalog import Format
from cohortrisk.plots.heatmap import draw_heatmap
from cohortrisk.plots.numbers import number
from cohortrisk.report.blocks import Drawing, Exhibit, Figure, View
from cohortrisk.report.results import Results
from cohortrisk.report.views import pairs_of

ORDER, TITLE = 71, "Risk charts"
NEEDS_OUTCOME = False
_MOST_CELLS = 1500
"""A larger chart is a table to look up, not a figure."""


def blocks(results: Results) -> Iterator[Exhibit]:
    every = {
        name: results.of_model("risk_chart", model).dropna(subset="risk") for name, model in results.models.items()
    }
    charts = {name: cells.reset_index(drop=True) for name, cells in every.items() if 0 < len(cells) <= _MOST_CELLS}
    if not charts:
        return
    highest = max(cells["risk"].max() for cells in charts.values())
    for name, cells in charts.items():
        drawing = _heatmap(results, cells, highest, is_signed=False)
        caption = f"The risk of {results.outcome_within}, in percent. {_caption(results, cells)}"
        yield Figure("risk_chart", "Risk chart", drawing, caption=caption, view=View(model=name))
    for model, versus in pairs_of(results, results.main_population):
        if model.name in charts and versus.name in charts:
            own, other = charts[model.name], charts[versus.name]
            cells = own.assign(
                risk=own["risk"] - other["risk"], out_of_range=own["out_of_range"].eq(1) | other["out_of_range"].eq(1)
            )
            title = f"{model.label} minus {versus.label}, in percentage points"
            drawing = _heatmap(results, cells, cells["risk"].abs().max(), is_signed=True)
            caption, view = (
                f"{title}. Colours span this chart's own range. {_caption(results, cells)}",
                View(model=model.name),
            )
            yield Figure("risk_chart_difference", "Difference between two charts", drawing, caption=caption, view=view)


def _caption(results: Results, cells: pd.DataFrame) -> str:
    assert results.study.risk_chart
    fixed = [
        f"{results.variable_label(name, with_unit=True)}: {results.level_label(name, value)}"
        for name, value in results.study.risk_chart.fixed.items()
    ]
    beyond = " * Outside the range in which the equation was validated." if cells["out_of_range"].any() else ""
    return ". ".join(["For made-up people", *fixed]) + f".{beyond}"


def _heatmap(results: Results, cells: pd.DataFrame, limit: float, *, is_signed: bool) -> Drawing:
    def side(kind: str) -> pd.MultiIndex:
        names = getattr(results.study.risk_chart, f"{kind}s")
        levels = [[results.level_label(name, value) for value in cells[f"{kind}:{name}"]] for name in names]
        labels = [results.variable_label(name, with_unit=True) for name in names]
        return pd.MultiIndex.from_arrays(levels or [[""] * len(cells)], names=labels or [""])

    rows, columns = side("row"), side("column")
    values = pd.DataFrame(float("nan"), rows.unique(), columns.unique())
    risks, texts = values.to_numpy(), values.to_numpy(object)
    places = values.index.get_indexer(rows), values.columns.get_indexer(columns)
    risks[places] = cells["risk"]
    texts[places] = [
        number(risk, Format(1, 100), signed=is_signed) + ("*" if is_outside else "")
        for risk, is_outside in zip(cells["risk"], cells["out_of_range"], strict=True)
    ]
    return partial(draw_heatmap, pd.DataFrame(risks, values.index, values.columns), texts, limit, is_signed=is_signed)
