"""What a clinician can use: each saved model's calculator, and a regression's nomogram and points."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cohortrisk.metrics.catalog import PERCENT
from cohortrisk.models.calculators.expressions import CannotBeWritten
from cohortrisk.models.calculators.points import PointsModel, points_of, round_values
from cohortrisk.phrases import threshold_label
from cohortrisk.plots.nomogram import Ruler, draw_nomogram
from cohortrisk.plots.numbers import number
from cohortrisk.report.blocks import Exhibit, Figure, Links, Part, ReportTable, Row, Text, View
from cohortrisk.report.calculators import calculators_of, saved_equation
from cohortrisk.report.results import Results

ORDER, TITLE, SUITS_ANY_HORIZON = 19, "Use a model", True
_RISKS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


def blocks(results: Results) -> Iterator[Exhibit]:
    calculators = calculators_of(results)
    yield Links(
        "calculators",
        "Calculators",
        {f"models/{one.file}": one.label for one in calculators if one.calculator},
        caption="Each is one file in the folder models, which works offline and can be sent on its own. For a "
        "workbook or SQL, run: cohortrisk calculator --equation models/NAME.json --output FILE",
    )
    absent = [f"{one.label} has no calculator. {one.why_not}" for one in calculators if one.why_not]
    regressions = {}
    for model in results.models.values():
        equation = saved_equation(results, f"{model.name}.json")
        if equation and not model.wraps and results.rows("coefficients", model=model.name):
            try:
                regressions[model.name] = points_of(equation)
            except CannotBeWritten as reason:
                absent.append(f"{model.label} has no nomogram, because {reason}.")
    for exhibit in (_nomogram, _points_table, _totals_table):
        for name, points in regressions.items():
            block = exhibit(points)
            block.view, block.folded, block.part = View(model=name), True, Part.SUPPLEMENT
            yield block
    yield Text("not_usable", "Why some are missing", absent, is_list=True, folded=True)


def _totals(points: PointsModel, most: int) -> np.ndarray:
    return np.array(round_values(0, 10 * np.ceil(points.highest_total / 10), most))


def _nomogram(points: PointsModel) -> Exhibit:
    tens, totals = np.arange(0, 101, 10), _totals(points, 15)
    rulers = [Ruler("Points", list(tens / 100), list(map(str, tens)), is_bold=True)]
    rulers += [Ruler(one.label, list(one.points / 100), one.values, one.is_number) for one in points.scales]
    rulers.append(Ruler("Total points", list(totals / totals[-1]), [f"{one:g}" for one in totals], is_bold=True))
    fine = np.linspace(0, totals[-1], 2000)
    for scale in points.risk_scales:
        risks = points.risk_at(fine, scale)
        marks = _RISKS[(risks[0] <= _RISKS) & (risks[-1] >= _RISKS)]
        if len(marks) < 4:
            marks = np.unique([float(f"{risk:.2g}") for risk in np.linspace(risks[0], risks[-1], 9)[1:-1]])
        places = np.interp(marks, risks, fine) / totals[-1]
        rulers.append(Ruler(scale.label, list(places), list(map(threshold_label, marks)), is_bold=True))
    caption = (
        "Find each of a person's values, and read its points from the top scale. Add the points, and read the risk "
        "below their total. The scales span nearly all the training people."
    )
    return Figure("nomogram", "Nomogram", partial(draw_nomogram, rulers), caption=caption)


def _points_table(points: PointsModel) -> Exhibit:
    rows = []
    for scale in points.scales:
        rows += [Row([scale.label]), *(Row([text, round(at)]) for text, at in zip(*scale[1:3], strict=True))]
    caption = "For a value between two rows, take points in proportion. The next table turns their total into a risk."
    return ReportTable("points", "Points for each predictor", ["Value", "Points"], rows, caption=caption)


def _totals_table(points: PointsModel) -> Exhibit:
    totals = _totals(points, 30)
    risks = np.column_stack([points.risk_at(totals, scale) for scale in points.risk_scales])
    rows = [
        Row([f"{total:g}", *(number(risk, PERCENT) for risk in own)]) for total, own in zip(totals, risks, strict=True)
    ]
    columns = ["Total points", *(scale.label for scale in points.risk_scales)]
    caption = "Points are rounded, so the calculator's risk is the more exact."
    return ReportTable("points_to_risk", "Risk for each total of points", columns, rows, caption=caption)
