"""What each fitted model learned, in numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import isfinite
from typing import Any

from cohortrisk.files.schemas import Ratio
from cohortrisk.files.tables import groups_of_rows
from cohortrisk.metrics.catalog import Format
from cohortrisk.models.hazards import clear_breaches
from cohortrisk.phrases import sentence
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.forests import ForestPlot, Interval, in_pages, with_shared_axis
from cohortrisk.plots.marks import Line
from cohortrisk.plots.numbers import number, ratio_text, significant
from cohortrisk.plots.panels import Plot
from cohortrisk.plots.style import guide
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, TableCell, TableColumn, Text, View
from cohortrisk.report.estimates import forests, panels_of
from cohortrisk.report.formulas import equations
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.wording import count_cell, p_text, whole_number

ORDER, TITLE = 72, "The fitted models"
_MOST_TERMS, _MOST_EFFECTS = 36, 12
_ROWS_HEIGHT = 7.2
"""In inches, so that a page holds a forest plot with its axis."""


def blocks(results: Results) -> Iterator[Exhibit]:
    notes = [
        f"{model.label}: {sentence(row.text)}"
        for name, model in results.models.items()
        for row in results.rows("model_notes", model=name)
    ]
    yield Text(
        "model_notes",
        "Notes from fitting",
        list(dict.fromkeys(notes)),
        is_list=True,
        folded=len(set(notes)) > 4,
        part=Part.SUPPLEMENT,
    )
    yield from (_effects(results, model) for model in results.models.values())
    yield from _figures(results)
    yield _ratios(results)
    yield from equations(results)
    yield from _joint_tables(results)
    hazards = _table(
        results,
        ("proportional_hazards", "Tests of proportional hazards"),
        ["Term", "χ²", "df", "p"],
        lambda row: [row.label, significant(row.chi_square), whole_number(row.df), p_text(row.p)],
        "On Schoenfeld residuals. A small p suggests that a term's effect changes over follow-up.",
    )
    yield from [hazards] if results.study.has_tests or clear_breaches(results.table("proportional_hazards")) else []
    yield _table(
        results,
        ("recalibration", "Recalibration"),
        ["Group", "Slope", "Shift"],
        lambda row: [
            row.group,
            *(TableCell(number(value, Format(3)), note=row.note) for value in (row.slope, row.shift)),
        ],
        "The slope and shift apply to log(\N{MINUS SIGN}log(1 \N{MINUS SIGN} risk))."
        if results.study.target.is_timed
        else "The slope and shift apply to the log odds.",
        part=None,
    )
    yield _table(
        results,
        ("tuning", "Tuning"),
        ["Step", TableColumn("Setting", is_text=True), "Chosen value", TableColumn("Criterion", is_text=True), "Score"],
        lambda row: row.chosen and [row.step, row.setting, _value(row.value), row.criterion, significant(row.score, 4)],
        "tables/tuning.tsv has every value that was tried.",
        part=None,
    )


def _effects(results: Results, model: ShownModel) -> Figure:
    own, panels = results.of_model("effects", model), []
    up = Axis(_ratio_name(results.rows("ratios", model=model.name)), ratio=True)
    shown = own[(own["cause"] != "competing") & own["ratio"].notna()] if len(own) else own
    for (stratum, label, variable, _), curve in groups_of_rows(shown, ["stratum", "label", "variable", "horizon"]):
        line = Line(model.series, curve["value"], curve["ratio"], curve["lower"], curve["upper"])
        no_effect = Line(guide(), [curve["value"].min(), curve["value"].max()], [1, 1])
        is_variable = variable in results.study.variables
        across = Axis(results.variable_label(variable, with_unit=True) if is_variable else variable)
        panels.append(
            Plot(" · ".join(filter(None, [label, stratum])), across, up, [line], [no_effect], model=model.name)
        )
    caption = "Against the predictor's median, with the others held fixed. "
    caption += "Bands are 95%, and penalised or shrunk fits have none."
    if len(panels) > _MOST_EFFECTS:
        caption += f" These are the first {_MOST_EFFECTS} of {len(panels)}; tables/effects.tsv has all."
    return Figure(
        "effects",
        "Each predictor's effect",
        panels_of(panels[:_MOST_EFFECTS]),
        caption=caption,
        view=View(model=model.name),
        part=Part.SUPPLEMENT,
    )


def _joint_tables(results: Results) -> Iterator[ReportTable]:
    def test(row: Any) -> list[TableCell | str | int]:
        return [TableCell(significant(row.chi_square), note=row.note), whole_number(row.df), p_text(row.p)]

    def nested(row: Any) -> list[TableCell | str | int]:
        is_tested = isfinite(row.chi_square)
        return [results.models[row.versus_model].label, *test(row), significant(row.aic_change)] if is_tested else []

    yield _table(
        results,
        ("term_tests", "Tests of whole predictors"),
        ["Predictor", "χ²", "df", "p"],
        lambda row: [row.label + (": curvature" if row.test == "nonlinear" else ""), *test(row)],
        "Wald's test of all a predictor's terms, its interactions included.",
    )
    yield _table(
        results,
        ("nested_tests", "Do the added terms help?"),
        ["Against", "χ²", "df", "p", "Change in AIC"],
        nested,
        "Likelihood-ratio tests in the training rows. A fall in AIC favours the larger model.",
    )
    yield _table(
        results,
        ("fit_size", "Were there people enough?"),
        ["People", "Events", "Parameters", "Events per parameter", "People needed"],
        lambda row: [
            count_cell(row, "n"),
            count_cell(row, "events"),
            whole_number(row.parameters),
            significant(row.events_per_parameter, 2),
            whole_number(row.people_needed),
        ],
        "The people needed are Riley's minimum, for a model that explains 15% of what could be explained.",
    )


def _value(value: float | str) -> str:
    return value if isinstance(value, str) else significant(value)


def _fit_label(results: Results, row: Any) -> str:
    parts = [
        results.models[row.model].label,
        getattr(row, "stratum", ""),
        "Competing events" if getattr(row, "cause", "") == "competing" else "",
    ]
    return " · ".join(filter(None, parts))


def _table(
    results: Results,
    names: tuple[str, str],
    columns: Sequence[TableColumn | str],
    cells_of: Callable[[Any], list],
    caption: str,
    part: Part | None = Part.SUPPLEMENT,
    heading: Callable[[Any], str] | None = None,
) -> ReportTable:
    rows: list[Row] = []
    for model in results.models:
        for label, fit in groupby(results.rows(names[0], model=model), heading or partial(_fit_label, results)):
            rows += [Row([label], model), *(Row(cells, model) for cells in map(cells_of, fit) if cells)]
    return ReportTable(*names, columns, rows, caption=caption, folded=True, part=part)


def _ratio_name(rows: Sequence[Any]) -> str:
    measures = {Ratio(row.measure) for row in rows}
    if len(measures) == 1:
        return measures.pop().label
    return "Hazard or odds ratio" if Ratio.ODDS in measures else "Hazard ratio"


def _ratios(results: Results) -> ReportTable:
    def cells(row: Any) -> list[TableCell | str]:
        between = "\N{EN DASH}".join(map(ratio_text, (row.lower, row.upper))) if isfinite(row.lower) else ""
        return [row.label, TableCell(ratio_text(row.ratio), between, row.note), p_text(row.p)]

    def heading(row: Any) -> str:
        kind = f" · {Ratio(row.measure).label}s" if len({one.measure for one in rows}) > 1 else ""
        return _fit_label(results, row) + kind

    rows = [row for name in results.models for row in results.rows("ratios", model=name)]
    name = _ratio_name(rows)
    caption = "Each is adjusted for the model's other terms."
    if any(isfinite(row.ratio) and not isfinite(row.lower) for row in rows):
        caption += " Penalised and shrunk fits have no intervals."
    if any(isfinite(row.reference) for row in rows):
        caption += " A curved effect is given between two stated values, and differs elsewhere."
    table = _table(results, ("ratios", f"{name}s"), ["Term", f"{name} (95% CI)", "p"], cells, caption, heading=heading)
    return replace(table, name="coefficients", folded=False, part=Part.RESULTS)


def _figures(results: Results) -> Iterator[Figure]:
    """A figure for each model, shared with its twin without a variable."""
    sets = [[one.versus, one.model] for one in results.study.comparisons]
    sets += [[name] for name in results.models if not any(name in pair for pair in sets)]
    panels, drawn = [], set[str]()
    for names in sets:
        terms: dict[str, list[Interval]] = {}
        rows = [row for name in names for row in results.rows("ratios", model=name)]
        for row in (row for row in rows if not row.stratum and row.cause != "competing" and isfinite(row.ratio)):
            line = Interval(results.models[row.model].series, row.ratio, row.lower, row.upper, ratio_text(row.ratio))
            terms.setdefault(row.label, []).append(line)
        shown = dict.fromkeys(line.series.label for lines in terms.values() for line in lines)
        if shown.keys() - drawn:  # Beside a stratified twin, a model that has a panel already would be alone.
            drawn.update(shown)
            title = f"First {_MOST_TERMS} of {len(terms)} terms" if len(terms) > _MOST_TERMS else ""
            panels.append(ForestPlot(title, Axis(_ratio_name(rows), ratio=True), list(terms.items())[:_MOST_TERMS], 1))
    caption = (
        "With 95% intervals unless the fit is penalised or shrunk. Terms that a model left out have no point. "
        "Stratified models are in the table alone."
    )
    for position, panel in enumerate(panels[:6], 1):
        models = {series.model: series.label for _, series in panel.lines if series.model}
        name, title = f"coefficient_plot_{position}", f"The terms in {' and '.join(models.values())}"
        for part, page in enumerate(with_shared_axis(in_pages(panel, _ROWS_HEIGHT)), 1):
            words = (f"{name}_part_{part}", f"{title}, part {part}") if part > 1 else (name, title)
            yield Figure(*words, forests([page]), caption=caption, models=list(models), folded=True)
