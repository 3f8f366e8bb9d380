"""What became of people by their predicted risk or their score."""

from collections.abc import Iterator
from functools import partial

from cohortrisk import plots
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import PERCENT
from cohortrisk.plots.numbers import as_published, limits, share_text
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, TableCell, View
from cohortrisk.report.estimates import INTERVALS
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.views import leading_first
from cohortrisk.report.wording import count_cell
from cohortrisk.target import PER_YEAR

ORDER, TITLE = 32, "Outcomes by risk group"


def blocks(results: Results) -> Iterator[Exhibit]:
    main = results.main_population
    models = sorted(leading_first(results), key=lambda model: model.name != results.study.main_model)
    if results.study.target.is_timed:
        drawable = [one for one in models if results.rows("incidence_by_risk", population=main, model=one.name)]
        yield from (_incidence(results, model, is_first=not at) for at, model in enumerate(drawable))
    if scores := [model for model in models if results.rows("score_points", population=main, model=model.name)]:
        names = [model.name for model in scores]
        yield Figure(
            "score_points",
            "Observed risk at each point, and the net benefit of each cut-off",
            partial(plots.score_points, _tables(results, "score_points"), models=names, labels=results.labels),
            caption="Bars are 95% intervals. Each line is the net benefit of acting at that score or above, for "
            "someone who would act at the risk below it. The highest line is the best cut-off at that threshold.",
            view=View(main),
            models=names,
            part=Part.RESULTS,
        )
        yield _points(results, scores)


def _tables(results: Results, name: str) -> dict:
    return {one: results.part(one, results.main_population, [EVERYONE]) for one in ("metrics", name)}


def _incidence(results: Results, model: ShownModel, *, is_first: bool) -> Figure:
    unit, competing = results.study.target.time_unit, results.study.has_competing
    caption = (
        f"Groups are by {'predicted risk' if model.is_risk else 'score'}. The number at risk counts those "
        f"still followed and free of the event{' and of competing events' * competing} at that time"
        f"{', unweighted' * results.study.weighted}. The curves allow for censoring"
        f"{' and competing events' * competing}, and step at 20 fixed times."
    )
    if results.study.min_cell > 1:
        caption += " A step of too few events joins the next, so a curve may lag or end early."
    tables = _tables(results, "incidence_by_risk")
    drawing = partial(plots.incidence, tables, model=model.name, unit=unit, scale=PER_YEAR[unit])
    title, view = (
        f"Cumulative incidence of {results.outcome} by risk group",
        View(results.main_population, None, model.name),
    )
    return Figure("incidence_by_risk", title, drawing, is_first, caption=caption, view=view, part=Part.RESULTS)


def _points(results: Results, scores: list[ShownModel]) -> ReportTable:
    rows = []
    for model in scores:
        rows.append(Row([model.label], model.name))
        for row in results.rows("score_points", population=results.main_population, model=model.name):
            risk = TableCell(
                share_text(row.observed, row), limits(row.lower, row.upper, as_published(PERCENT, row)), row.note
            )
            rows.append(Row([row.label, count_cell(row, "n"), count_cell(row, "events"), risk], model.name))
    columns, view = ["Points", "Records", "Events", "Observed risk"], View(results.main_population)
    title = f"Observed risk of {results.outcome} at each point"
    return ReportTable("score_point_risks", title, columns, rows, caption=INTERVALS, view=view, part=Part.RESULTS)
