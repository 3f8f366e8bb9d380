"""Each model's risks, whom it would treat, and whom two would treat differently. None of this needs an outcome."""

from collections.abc import Iterator
from itertools import pairwise
from math import isfinite
from typing import Any

from cohortrisk.answers.flagging import cuts_of, switched
from cohortrisk.columns import EVERYONE, PERIOD
from cohortrisk.phrases import threshold_label
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.forests import ForestPlot
from cohortrisk.plots.marks import Line
from cohortrisk.plots.numbers import EMPTY, share_text
from cohortrisk.plots.panels import Plot
from cohortrisk.plots.ranking import densities
from cohortrisk.report.blocks import Exhibit, Figure, Header, Part, ReportTable, Row, TableCell, TableColumn, View
from cohortrisk.report.estimates import BARS, INTERVALS, forests, interval_of, metric_cell, panels_of
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.treated_cells import basis, total_cell
from cohortrisk.report.views import coarse, groups_of, main_groups
from cohortrisk.report.wording import count_cell, count_of, difference_cell, estimate_cell

ORDER, TITLE = 12, "Who would be treated"
NEEDS_OUTCOME = False
_MOST_LINES = 60
"""Of the forest plot."""


def blocks(results: Results) -> Iterator[Exhibit]:
    if results.study.target.has_outcome and not results.study.treat_if:
        return
    yield from (_by_group(results, population) for population in results.populations)
    yield _forest(results)
    pairs = [(results.models[model], results.models[versus]) for model, versus in results.context.pairs]
    for number, pair in enumerate(pairs, 1):
        yield _switches(results, number, *pair)
    if results.study.target.has_outcome:
        return
    yield _categories(results)
    yield _distribution(results)
    for number, pair in enumerate(pairs, 1):
        yield from (_reclassification(results, number, subgroup, *pair) for subgroup in main_groups(results))
    for name, variable in {"site": results.study.sites, "period": results.study.monitor and PERIOD}.items():
        if variable:
            keys = list(results.study.levels_of(variable).values())
            yield _treated(
                results, f"treated_by_{name}", f"Risk and treatment by {name}", results.main_population, keys
            )


def _by_group(results: Results, population: str) -> ReportTable:
    subgroups = groups_of(results, population, coarse(results))
    return _treated(results, "treated", "Risk and treatment by group", population, subgroups)


def _treated(results: Results, name: str, title: str, population: str, subgroups: list[str]) -> ReportTable:
    rows, has_cuts = [], bool(results.thresholds or results.study.treat_if)
    for model in results.models_in(population):
        for cut in cuts_of(results, model.name) or [None]:
            rows.append(
                Row([f"{model.label}: {basis(results, model.name, cut)}" if has_cuts else model.label], model.name)
            )
            for key in subgroups:
                for counts in results.rows("subgroups", population=population, subgroup=key, model=model.name):
                    share, total = (
                        results.estimate(population, key, model.name, one, cut) for one in ("flagged", "flagged_total")
                    )
                    cells = [count_cell(counts, "n"), metric_cell(results, population, key, model, "expected")]
                    cells += [estimate_cell(share, "flagged"), total_cell(results, total)] * has_cuts
                    rows.append(Row([results.subgroup_label(key), *cells], model.name, key))
    columns = ["Group", "Records", "Mean risk", *["Share treated", "People treated"] * has_cuts]
    return ReportTable(
        name,
        title,
        columns,
        rows,
        caption=_caption(results),
        view=View(population),
        part=Part.RESULTS,
        folded=len(rows) > 30,
    )


def _caption(results: Results) -> str:
    return INTERVALS + " Shares and people are weighted, and records are not." * results.study.weighted


def _forest(results: Results) -> Figure:
    main, models = results.main_population, results.models_in(results.main_population)
    subgroups = [EVERYONE]
    for subgrouping in coarse(results):
        if (len(subgroups) + len(own := results.subgroups_in(main, subgrouping))) * len(models) <= _MOST_LINES:
            subgroups += own

    def panel(title: str, metric: str, cuts: dict[ShownModel, float | None]) -> ForestPlot:
        groups = []
        for key in subgroups:
            rows = {model: results.estimate(main, key, model.name, metric, cut) for model, cut in cuts.items()}
            lines = [
                interval_of(one.series, row, TableCell(share_text(row.estimate, row))) for one, row in rows.items()
            ]
            groups.append((results.subgroup_label(key), lines))
        return ForestPlot(title, Axis("", 0, percent=True), groups)

    cuts = {model: its[0] for model in models if (its := cuts_of(results, model.name))}
    panels = [panel("Mean risk", "expected", {model: None for model in models if model.is_risk})]
    panels.append(panel("Share treated", "flagged", cuts))
    bases = dict.fromkeys("by its own rule" if cut is None else f"at {threshold_label(cut)}" for cut in cuts.values())
    return Figure(
        "treated_forest",
        "Each model in each group",
        forests(panels),
        caption=f"A model treats people {' or '.join(bases)}. " * bool(bases) + BARS,
        view=View(main),
        models=[model.name for model in models],
        subgroups=subgroups,
        part=Part.RESULTS,
    )


def _switches(results: Results, number: int, model: ShownModel, versus: ShownModel) -> ReportTable:
    main, cuts, rows = results.main_population, cuts_of(results, model.name, versus.name), []
    for cut in cuts or [None]:
        if cuts:
            rows.append(
                Row(["By each model's own rule" if cut is None else f"At a threshold of {threshold_label(cut)}"])
            )
        for key in groups_of(results, main, coarse(results)):
            cells = [
                difference_cell(
                    results.difference(main, key, model.name, versus.name, "expected"), "expected", strong=False
                )
            ]
            if cuts:
                change = results.difference(main, key, model.name, versus.name, "flagged", cut)
                cells.append(difference_cell(change, "flagged", strong=False))
                for metric in ("no_longer_flagged", "newly_flagged"):
                    share, total = (
                        switched(results, key, model.name, versus.name, metric + end, cut) for end in ("", "_total")
                    )
                    cells += [estimate_cell(share, metric), total_cell(results, total)]
            rows.append(Row([results.subgroup_label(key), *cells], model.name, key, versus.name))
    columns: Header = ["Group", TableColumn("Mean risk", "Change, in points")]
    if cuts:
        columns.append(TableColumn("Share treated", "Change, in points"))
        columns += [
            TableColumn(one, group) for group in ("No longer treated", "Newly treated") for one in ("Share", "People")
        ]
    return ReportTable(
        f"switches_{number}",
        f"Going from {versus.label} to {model.label}",
        columns,
        rows,
        caption=f"{_caption(results)} Each is of everyone in the group whom both models scored.",
        view=View(main),
        part=Part.RESULTS,
        folded=number > 1,
    )


def _category_labels(results: Results) -> list[str]:
    rows = results.rows("metrics", metric="category_share")
    limits = [threshold_label(limit) for limit in sorted({row.threshold for row in rows})[1:]]
    between = [f"{low} to under {high}" for low, high in pairwise(limits)]
    return [f"Under {limits[0]}", *between, f"{limits[-1]} or more"] if limits else []


def _categories(results: Results) -> ReportTable:
    main, rows = results.main_population, []
    for model in results.models_in(main, risks_only=True):
        rows.append(Row([model.label], model.name))
        for key in groups_of(results, main, coarse(results)):
            if shares := results.rows(
                "metrics", population=main, subgroup=key, model=model.name, metric="category_share"
            ):
                cells = [estimate_cell(share, "category_share") for share in shares]
                rows.append(Row([results.subgroup_label(key), *cells], model.name, key))
    return ReportTable(
        "risk_categories",
        "Share of people in each category of risk",
        ["Group", *_category_labels(results)],
        rows,
        caption=INTERVALS,
        view=View(main),
        part=Part.RESULTS,
        folded=len(rows) > 12,
    )


def _distribution(results: Results) -> Figure:
    main, lines, reach = results.main_population, [], 0.05
    bins = results.part("risk_distribution", main, [EVERYONE])
    for model in results.models_in(main, risks_only=True):
        if len(own := bins[bins["model"] == model.name]):
            lines.append(Line(model.series, *densities(own, "share")))
            # The last bins reach to 100%, and would leave the rest no room.
            reach = max(reach, *own["risk_from"][own["share"][::-1].cumsum()[::-1] > 0.02], 0)
    across, up = Axis("Predicted risk", 0, min(1.3 * reach, 1), percent=True), Axis("Share per point", 0, percent=True)
    return Figure(
        "risk_distribution",
        "Distribution of predicted risk",
        panels_of([Plot("", across, up, lines)] if lines else []),
        caption="The share of people in each percentage point of predicted risk.",
        view=View(main, EVERYONE),
        models=[str(line.series.model) for line in lines],
    )


def _reclassification(
    results: Results, number: int, subgroup: str, model: ShownModel, versus: ShownModel
) -> ReportTable:
    keys: dict[str, Any] = {"population": results.main_population, "subgroup": subgroup}
    forth = results.rows("reclassification", **keys, model=model.name, versus_model=versus.name)
    back = results.rows("reclassification", **keys, model=versus.name, versus_model=model.name)
    cells = {(row.versus_group, row.group): row for row in forth} | {(row.group, row.versus_group): row for row in back}
    labels = dict(enumerate(_category_labels(results), 1)) if cells else {}

    def cell(down: int, across: int) -> TableCell:
        row = cells[down, across]
        records = count_of(row, "n") if isfinite(row.n) else ""
        return TableCell(_share(row.share), records, row.note, strong=down == across)

    return ReportTable(
        f"reclassification_{number}",
        f"Reclassification by {model.label}",
        [versus.label, *(TableColumn(label, model.label) for label in labels.values())],
        [Row([label, *(cell(down, across) for across in labels)]) for down, label in labels.items()],
        caption="The share of people in each pair of categories, and their records. Bold ones keep their category.",
        view=View(results.main_population, subgroup),
        models=[model.name, versus.name],
        part=Part.RESULTS,
        folded=number > 1,
    )


def _share(share: float) -> str:
    """A share that was rounded to whole percents gets no zero after the point."""
    return f"{round(100 * share, 1):g}%" if isfinite(share) else EMPTY
