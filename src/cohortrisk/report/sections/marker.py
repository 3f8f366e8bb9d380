"""A test's result that is often zero: its distribution, what predicts it, and what each result means for risk."""

from collections.abc import Iterator
from itertools import groupby
from math import exp, isfinite, isnan
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import PERCENT, Format
from cohortrisk.phrases import in_sentence, listed
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.marks import Bars
from cohortrisk.plots.numbers import limits, number
from cohortrisk.plots.panels import Plot
from cohortrisk.plots.style import MUTED, Series, group_series
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, TableCell, TableColumn, Text
from cohortrisk.report.estimates import panels_of
from cohortrisk.report.overview import MarkerInfo
from cohortrisk.report.results import Results
from cohortrisk.report.wording import p_text, whole_number

ORDER, TITLE = 45, "The result to expect, and what it means"
_WHOLE_PERCENT = Format(0, 100, "%")
_MOST_PANELS, _MOST_CANDIDATES = 16, 10


def blocks(results: Results) -> Iterator[Exhibit]:
    if not (marker := results.study.marker):
        return
    name = results.variable_label(marker.variable)
    yield Text("marker_method", "Two stages", _method(name, marker), part=Part.METHODS)
    yield from _distributions(results, name)
    yield from (_fits(results), _coefficients(results), _search(results))
    yield from (_examples(results, marker, name, source) for source in ("published", "fitted"))


def _method(name: str, marker: MarkerInfo) -> list[str]:
    paragraphs = [
        f"{name} is often zero. So each model has two stages with the same terms: logistic regression for whether "
        "it is above zero, and linear regression for its natural logarithm if so. The fits below use everyone who "
        "may train, and are not those that the other sections validate."
    ]
    if marker.relative_risks:
        ratios = ", ".join(f"{ratio:g}" for ratio in marker.relative_risks)
        paragraphs.append(
            "The two stages give the probability of each category of result. A person's annual pretest risk is "
            f"taken as the mean of the categories' annual risks, whose relative sizes are assumed to be {ratios} "
            "in everyone. So a result raises the risk if it is higher than expected for that person, and lowers it "
            "if not. The models folder holds each fit as an equation for cohortrisk score"
            f"{', and the calculator' if marker.calculator else ''}."
        )
    return paragraphs


def _distributions(results: Results, name: str) -> Iterator[Figure]:
    """By each subgrouping that no other one divides further, or else for everyone."""
    drawable = [one for one in results.subgroupings if len(one.subgroups) <= _MOST_PANELS]
    finest = [one for one in drawable if not any(set(one.variables) < set(other.variables) for other in drawable)]
    figures = {f", by {in_sentence(one.label)}": one.subgroups for one in finest} or {"": [EVERYONE]}
    caption = "The first bar is people with a result of zero. The others are evenly spaced on a logarithmic scale."
    if results.study.min_cell > 1:
        caption += (
            " A share that may be given only as bounds is drawn midway between them, and a small group is left out."
        )
    for place, (about, keys) in enumerate(figures.items(), start=1):
        groups = {key: rows for key in keys if (rows := _bins(results, key))}
        highest = max((row.share for rows in groups.values() for row in rows), default=1)
        panels = [_histogram(results.subgroup_label(key), name, rows, highest) for key, rows in groups.items()]
        title = f"{name}: distribution{about}"
        yield Figure(
            f"marker_distribution_{place}", title, panels_of(panels, 3 if len(panels) % 2 else 2), caption=caption
        )


def _bins(results: Results, subgroup: str) -> list[Any]:
    rows = [row for row in results.rows("marker_distribution", subgroup=subgroup) if row.status != Status.WITHHELD]
    return [
        row._replace(share=(row.at_least + row.at_most) / 2) if row.status == Status.BOUNDED else row for row in rows
    ]


def _histogram(title: str, name: str, bins: list[Any], highest: float) -> Plot:
    shares = [row.share for row in bins]
    zero = Bars(Series("Zero", MUTED), [0], shares[:1])
    above = Bars(group_series(4, "Above zero"), range(1, len(bins)), shares[1:])
    across = Axis(f"{name}, natural logarithm", categories=[_bin_label(row) for row in bins])
    return Plot(title, across, Axis("Share of the group", 0, 1.05 * highest, percent=True), [zero, above], aspect=0.45)


def _bin_label(row: Any) -> str:
    if isnan(row.log_from):
        return "Zero"
    if isfinite(row.log_from):
        return f"{row.log_from:g}" + (f"\N{EN DASH}{row.log_to:g}" if isfinite(row.log_to) else "+")
    return f"<{row.log_to:g}" if isfinite(row.log_to) else "Any"


def _fits(results: Results) -> ReportTable:
    measures = {
        "cross_validated_c": "C, for any",
        "cross_validated_r2": "R², for the amount",
        "residual_sd": "Residual SD",
    }
    rows = [
        Row(
            [
                TableCell(results.models[row.model].label, note=row.note),
                *(number(getattr(row, key), Format(3)) for key in measures),
            ],
            row.model,
        )
        for row in results.rows("marker_fit")
    ]
    caption = (
        "C and R² are cross-validated with each model's terms held fixed, in folds of the model's own. The other "
        "sections use the study's design, and repeat any search within each fold."
    )
    return ReportTable(
        "marker_fit",
        "How well the result can be predicted",
        ["Model", *measures.values()],
        rows,
        caption=caption,
        part=Part.RESULTS,
    )


def _coefficients(results: Results) -> ReportTable:
    def estimate(row: Any, scale: Any, style: Format) -> TableCell:
        return TableCell(number(scale(row.coefficient), style), limits(scale(row.lower), scale(row.upper), style))

    rows = []
    for model in results.models.values():
        stages = results.rows("marker_coefficients", model=model.name, stage="presence")
        rows += [Row([model.label], model.name)] if stages else []
        for presence in stages:
            is_intercept = presence.term == "intercept"
            odds = estimate(
                presence, float if is_intercept else exp, Format(2 if abs(presence.coefficient) > 0.2 else 3)
            )
            cells = [
                presence.label,
                odds._replace(note="Log odds" if is_intercept else ""),
                p_text(presence.p),
                "",
                "",
                "",
            ]
            for extent in results.rows("marker_coefficients", model=model.name, stage="extent", term=presence.term):
                change = "" if is_intercept else estimate(extent, lambda value: exp(value) - 1, _WHOLE_PERCENT)
                cells[3:] = [estimate(extent, float, Format(3)), change, p_text(extent.p)]
            rows.append(Row(cells, model.name))
    columns = [TableColumn(label, "Any result above zero") for label in ("Odds ratio", "p")]
    columns += [TableColumn(label, "Logarithm of the amount") for label in ("Coefficient", "Change in amount", "p")]
    caption = (
        "With 95% intervals, which do not allow for any search. A category is compared with the level not listed. "
        "Terms are not centred, so the main effect of one in an interaction is for the other at zero."
    )
    return ReportTable(
        "marker_coefficients", "What predicts the result", ["Term", *columns], rows, caption=caption, part=Part.RESULTS
    )


def _search(results: Results) -> ReportTable:
    rows = []
    for model in results.models.values():
        tried = results.rows("marker_search", model=model.name)
        rows += [Row([f"{model.label}: {tried[0].candidates:,.0f} candidates"], model.name)] if tried else []
        highest = sorted(tried, key=lambda row: -row.cross_validated_c if isfinite(row.cross_validated_c) else 0)
        for row in dict.fromkeys([*tried[:1], *highest[:_MOST_CANDIDATES], *(one for one in tried if not one.label)]):
            added = TableCell(row.label or "None", "chosen" if row.chosen else "", strong=bool(row.chosen))
            rows.append(
                Row([added, whole_number(row.coefficients_added), number(row.cross_validated_c, Format(4))], model.name)
            )
    caption = "The choice is the simplest model whose C rounds to the highest. The highest scoring ones follow it."
    columns = ["Terms added", "Coefficients added", "Cross-validated C"]
    return ReportTable(
        "marker_search", "The search for interactions and squares", columns, rows, caption=caption, folded=True
    )


def _percent(share: float) -> str:
    """No chance reads as none, or as certainty."""
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 else number(share, PERCENT)


def _examples(results: Results, marker: MarkerInfo, name: str, source: str) -> ReportTable:
    worked, rows = results.rows("marker_examples", source=source), []
    for model, of_model in groupby(worked, lambda row: row.model):
        rows.append(Row([results.models[model].label], model))
        for _, of_person in groupby(of_model, lambda row: row.example):
            person = list(of_person)
            before = person[0].pretest_risk
            cells: list[TableCell | str] = [
                *(_percent(row.category_probability) for row in person),
                TableCell(
                    number(before, PERCENT), note="Too little is given for a pretest risk" if isnan(before) else ""
                ),
                *(_percent(row.post_test_risk) for row in person),
            ]
            rows.append(Row([person[0].text, *cells], model))
    labels = list(dict.fromkeys(row.label for row in worked))
    test = in_sentence(results.variable_label(marker.variable, with_unit=True))
    risk = f"{marker.years:g}-year risk" if worked else ""
    columns = [TableColumn(label, f"Chance of each {test}") for label in labels]
    columns += [TableColumn(f"{risk} before the test")]
    columns += [TableColumn(label, f"{risk} after each {test}") for label in labels]
    caption = f"{name} by category, in made-up people. The risk is of {in_sentence(marker.risk_of)}. "
    used = (one for one in results.study.variables.values() if any(one.label in row.text for row in worked))
    if units := [f"{in_sentence(one.label)} in {one.unit}" for one in used if one.unit not in (None, "fraction")]:
        caption += f"Values are {listed(units, None)}. "
    if source == "published":
        caption += "How well each model's coefficients are verified: "
        caption += " ".join(f"{results.models[model].label}: {text}" for model, text in marker.verification.items())
    title = f"Worked examples, from the {source} coefficients"
    title += ", which owe nothing to the simulated data" if source == "published" and results.is_simulated else ""
    is_second = source == "fitted" and bool(marker.verification)
    return ReportTable(
        f"marker_examples_{source}",
        title,
        ["Person", *columns],
        rows,
        caption=caption,
        folded=is_second,
        part=Part.RESULTS if source == "fitted" else None,
    )
