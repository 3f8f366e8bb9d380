"""What each fitted model learned, in numbers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from math import exp, isfinite, nan
from typing import Any

from cohortrisk.plots.axis import Axis
from cohortrisk.plots.forests import ForestPlot, Interval
from cohortrisk.plots.numbers import Format, limits, number, significant
from cohortrisk.report.blocks import Exhibit, Figure, ReportTable, Row, TableCell, TableColumn, Text
from cohortrisk.report.estimates import forests
from cohortrisk.report.results import Results
from cohortrisk.report.wording import count_cell, p_text, sentence

ORDER, TITLE = 72, "The fitted models"
_RATIO, _MOST_TERMS = Format(3), 50
_CONSTANTS = ("baseline_survival", "intercept")


def blocks(results: Results) -> Iterator[Exhibit]:
    notes = [
        f"{model.label}: {sentence(row.text)}"
        for name, model in results.models.items()
        for row in results.rows("model_notes", model=name)
    ]
    yield Text(
        "model_notes", "Notes from fitting", list(dict.fromkeys(notes)), is_list=True, folded=len(set(notes)) > 4
    )
    yield from _figures(results)
    yield _coefficients(results)
    hazards = _table(
        results,
        ("proportional_hazards", "Tests of proportional hazards"),
        ["Term", "χ²", "df", "p"],
        lambda row: [row.label, significant(row.chi_square), count_cell(row.df), p_text(row.p)],
        "On Schoenfeld residuals. A small p suggests that a term's effect changes over follow-up.",
    )
    yield from [hazards] if results.study.has_tests else []
    yield _table(
        results,
        ("recalibration", "Recalibration"),
        ["Group", "Slope", "Shift"],
        lambda row: [row.group, *(TableCell(number(value, _RATIO), note=row.note) for value in (row.slope, row.shift))],
        "The slope and shift apply to log(\N{MINUS SIGN}log(1 \N{MINUS SIGN} risk))."
        if results.study.target.is_timed
        else "The slope and shift apply to the log odds.",
    )
    yield _table(
        results,
        ("tuning", "Tuning"),
        ["Step", TableColumn("Setting", is_text=True), "Chosen value", TableColumn("Criterion", is_text=True), "Score"],
        lambda row: row.chosen and [row.step, row.setting, _value(row.value), row.criterion, significant(row.score, 4)],
        "tables/tuning.tsv has every value that was tried.",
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
) -> ReportTable:
    rows: list[Row] = []
    for model in results.models:
        for label, fit in groupby(results.rows(names[0], model=model), partial(_fit_label, results)):
            rows += [Row([label], model), *(Row(cells, model) for cells in map(cells_of, fit) if cells)]
    return ReportTable(*names, columns, rows, caption=caption, folded=True)


def _ratio_name(rows: Sequence[Any]) -> str:
    kinds = [kind for kind in ("hazard", "odds") if any(isfinite(getattr(row, f"{kind}_ratio", nan)) for row in rows)]
    return f"{' or '.join(kinds)} ratio".strip().capitalize()


def _exponential(value: float) -> float:
    return exp(min(value, 700))


def _coefficients(results: Results) -> ReportTable:
    def cells(row: Any) -> list[TableCell | str]:
        is_term, uncentred = row.term not in _CONSTANTS, getattr(row, "uncentred", nan)
        between = limits(_exponential(row.lower), _exponential(row.upper), _RATIO) if abs(row.upper) < 12 else ""
        return [
            row.label,
            TableCell(significant(row.coefficient, 4), note=row.note),
            TableCell(_ratio_text(row.coefficient), between) if is_term else "",
            *([p_text(row.p) if is_term else ""] if results.study.has_tests else []),
            significant(uncentred, 4),
            _ratio_text(uncentred) if is_term else "",
        ][: len(columns) + 1]

    rows = [row for name in results.models for row in results.rows("coefficients", model=name)]
    ratio, is_centred = _ratio_name(rows), any(isfinite(getattr(row, "uncentred", nan)) for row in rows)
    labels = ["Coefficient", ratio, *(["p"] if results.study.has_tests else [])]
    columns = [TableColumn(label, "Centred" if is_centred else "") for label in labels]
    caption = "Brackets are 95% intervals. Penalised fits have none."
    if is_centred:
        columns += [TableColumn(label, "Uncentred") for label in ("Coefficient", ratio)]
        caption += " Centred terms have their training means taken off before interactions are formed."
    return _table(results, ("coefficients", "Coefficients"), ["Term", *columns], cells, caption)


def _ratio_text(coefficient: float) -> str:
    return number(exp(coefficient), _RATIO) if abs(coefficient) < 7 else significant(_exponential(coefficient))


def _figures(results: Results) -> Iterator[Figure]:
    """A figure for each model, shared with its twin without a variable."""
    sets = [[one.without, one.with_] for one in results.study.comparisons]
    sets += [[name] for name in results.models if not any(name in pair for pair in sets)]
    panels, drawn = [], set[str]()
    for names in sets:
        terms: dict[str, list[Interval]] = {}
        for model in (results.models[name] for name in names):
            for row in results.rows("coefficients", model=model.name):
                is_shown = not getattr(row, "stratum", "") and getattr(row, "cause", "") != "competing"
                if is_shown and row.term not in _CONSTANTS and row.coefficient and isfinite(row.coefficient):
                    ratio, lower, upper = map(_exponential, (row.coefficient, row.lower, row.upper))
                    terms.setdefault(row.label, []).append(
                        Interval(model.series, ratio, lower, upper, _ratio_text(row.coefficient))
                    )
        shown = dict.fromkeys(line.series.label for lines in terms.values() for line in lines)
        if shown.keys() - drawn:  # Beside a stratified twin, a model that has a panel already would be alone.
            drawn.update(shown)
            title = f"First {_MOST_TERMS} of {len(terms)} terms" if len(terms) > _MOST_TERMS else ""
            rows = [row for name in names for row in results.rows("coefficients", model=name)]
            axis = Axis(_ratio_name(rows), ratio=True)
            panels.append(ForestPlot(title, axis, list(terms.items())[:_MOST_TERMS], 1))
    caption = (
        "Per unit of each term, with 95% intervals unless the fit is penalised. Terms that a model left out "
        "have no point. Stratified models are in the table alone."
    )
    for position, panel in enumerate(panels[:6], 1):
        models = {series.model: series.label for _, series in panel.lines if series.model}
        name, title = f"coefficient_plot_{position}", f"The terms in {' and '.join(models.values())}"
        yield Figure(name, title, forests([panel]), caption=caption, models=list(models), folded=True)
