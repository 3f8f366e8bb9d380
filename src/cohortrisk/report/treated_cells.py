"""What the first screen and the section on treatment both show."""

from math import isfinite
from typing import Any

from cohortrisk.answers.flagging import cuts_of, people
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.phrases import ABOUT, threshold_label
from cohortrisk.plots.numbers import EMPTY
from cohortrisk.report.blocks import Header, Part, ReportTable, Row, TableCell, TableColumn
from cohortrisk.report.estimates import metric_cell
from cohortrisk.report.results import Results
from cohortrisk.report.wording import estimate_cell


def basis(results: Results, model: str, cut: float | None) -> str:
    """When the model treats someone."""
    if cut is None:
        return " ".join(results.study.treat_if.get(model, "no rule").split())
    return f"{'risk' if results.models[model].is_risk else 'score'} of {threshold_label(cut)} or more"


def total_cell(results: Results, row: Any) -> TableCell:
    def text(total: float) -> str:
        return people(total, row, is_weighted=results.study.weighted)

    if row.status == Status.BOUNDED:
        return TableCell(f"{text(row.at_most)} or fewer", note=row.note)
    if not isfinite(row.estimate):
        return TableCell(EMPTY, note=row.note)
    limits = (text(limit).removeprefix(ABOUT) for limit in (row.lower, row.upper) if isfinite(limit))
    interval = "\N{EN DASH}".join(limits)
    # Where all three are in millions, the word stands once.
    return TableCell(text(row.estimate), interval.replace(" million", "") if row.lower >= 1e6 else interval, row.note)


def treatment_card(results: Results) -> ReportTable:
    """In place of the scorecard, where there is no outcome to judge the models by."""
    main, rows, has_cuts = results.main_population, [], bool(results.thresholds or results.study.treat_if)
    for model in results.models_in(main):
        for position, cut in enumerate(cuts_of(results, model.name)[:3] or [None]):
            share, total = (
                results.estimate(main, EVERYONE, model.name, one, cut) for one in ("flagged", "flagged_total")
            )
            own: list[TableCell | str] = [model.label, metric_cell(results, main, EVERYONE, model, "expected")]
            treated: list[TableCell | str] = [
                basis(results, model.name, cut),
                estimate_cell(share, "flagged"),
                total_cell(results, total),
            ]
            rows.append(Row([*(["", ""] if position else own), *treated * has_cuts]))
    columns: Header = ["Model", "Mean risk", TableColumn("Treated if", is_text=True), "Share treated", "People treated"]
    return ReportTable("scorecard", "Scorecard", columns if has_cuts else columns[:2], rows, part=Part.RESULTS)
