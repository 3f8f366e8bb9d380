"""How much of each gap in C comes from who is in the groups."""

from collections.abc import Iterable, Iterator
from math import isnan
from typing import Any

from cohortrisk.metrics.catalog import PERCENT
from cohortrisk.phrases import listed, quoted, sentence
from cohortrisk.plots.axis import Axis
from cohortrisk.plots.forests import ForestPlot, in_pages, with_shared_axis
from cohortrisk.plots.numbers import number
from cohortrisk.report.blocks import Exhibit, Figure, Part, ReportTable, Row, Text, View
from cohortrisk.report.claims import differs, is_gap
from cohortrisk.report.estimates import BARS, INTERVALS, forests, interval_of
from cohortrisk.report.results import Results, ShownModel
from cohortrisk.report.wording import difference_cell

ORDER, TITLE = 52, "Why is C lower in some groups?"
_PARTS = {
    "gap": "Whole gap",
    "case_mix": "Due to case mix",
    "rest": "The rest",
    "age_mix": "Due to the spread of ages",
    "age_as_model": "Gap if age alone ranks people",
}
_MOST_SENTENCES = 4
_ROWS_HEIGHT = 3.3
"""In inches, so that a page holds both rows of panels."""
_METHOD = (
    "A group whose people are more alike is harder to rank, so it has a lower C even under a perfect model. "
    "Each pair of groups was reweighted to the same spread of predictors. The part of the gap that this removes is "
    "due to case mix. The rest is a difference in how well the model ranks like people: its coefficients may suit "
    "one group less, or causes that it lacks may matter more there."
)

# For each pair of groups in words, its rows by part.
_Gaps = dict[str, dict[str, Any]]


def blocks(results: Results) -> Iterator[Exhibit]:
    if results.table("case_mix").empty:
        return
    apparent = "Fitted models' gaps among their training people are not corrected for optimism."
    yield Text("case_mix_method", "", [_METHOD, *([apparent] if results.study.optimism else [])], part=Part.METHODS)
    for population in results.populations:
        for model in results.models_in(population):
            gaps: _Gaps = {}
            for row in results.rows("case_mix", population=population, model=model.name):
                gaps.setdefault(results.pair_label(row), {})[row.part] = row
            view = View(population, None, model.name)
            if gaps:
                title = f"What the split shows for {model.label}"
                yield Text("case_mix_findings", title, _findings(results, gaps), True, view=view, part=Part.RESULTS)
                yield _figure(gaps, model, view, is_saved=population == results.main_population)
                yield _table(gaps, view)


def _findings(results: Results, gaps: _Gaps) -> list[str]:
    split = [pair for pair, parts in gaps.items() if not isnan(parts["rest"].p)]
    split.sort(key=lambda pair: min(gaps[pair]["gap"].p, gaps[pair]["rest"].p))
    sentences = [f"{quoted(pair)}: {_finding(results, gaps[pair])}" for pair in split[:_MOST_SENTENCES]]
    if len(split) > _MOST_SENTENCES:
        sentences.append(f"These are the clearest of {len(split)} gaps; the table has all.")
    unsplit: dict[str, list[str]] = {}
    for pair, parts in gaps.items():
        if isnan(parts["rest"].estimate):
            unsplit.setdefault(parts["rest"].note, []).append(pair)
    return sentences + [
        f"No split for {listed(map(quoted, pairs), 3)}. {sentence(why)}" for why, pairs in unsplit.items()
    ]


def _finding(results: Results, parts: dict[str, Any]) -> str:
    gap, mix, rest = parts["gap"], parts["case_mix"], parts["rest"]
    has_mix, has_rest = (differs(part) and part.estimate * gap.estimate > 0 for part in (mix, rest))
    keys = {key: getattr(gap, key) for key in ("population", "subgroup", "versus_subgroup", "model")}
    if not any(map(is_gap, results.rows("contrasts", **keys, contrast="gap", metric="uno_c"))):
        verdict = "the gap could be chance" + (", among this many comparisons" if differs(gap) else "")
        verdict += ", though one shows at equal case mix" if differs(rest) and not differs(gap) else ""
    elif has_mix and has_rest:
        verdict = "case mix explains part of the gap, but not all"
    elif has_mix:
        verdict = "case mix explains some of the gap, and perhaps all"
    elif has_rest:
        verdict = "the gap remains at equal case mix"
    else:
        verdict = "the data cannot tell how much of the gap is case mix"
    gap_text, mix_text, rest_text = (difference_cell(part, "uno_c") for part in (gap, mix, rest))
    text = f"{verdict}. C differs by {gap_text}, of which {mix_text} is case mix and {rest_text} the rest."
    if "age_mix" in parts and not isnan(parts["age_mix"].estimate):
        text += f" The spread of ages alone makes {difference_cell(parts['age_mix'], 'uno_c')}."
    return text


def _figure(gaps: _Gaps, model: ShownModel, view: View, is_saved: bool) -> Figure:
    """A panel for each part, and a row for each pair of groups."""
    known = {pair: parts for pair, parts in gaps.items() if not isnan(parts["gap"].estimate)}

    def panel(part: str, pairs: Iterable[str]) -> ForestPlot:
        rows = {pair: known[pair][part] for pair in pairs if part in known[pair]}
        lines = [(pair, [interval_of(model.series, row, difference_cell(row, "uno_c"))]) for pair, row in rows.items()]
        return ForestPlot(_PARTS[part], Axis("Difference in C"), lines, 0)

    drawn = [pair for pair, _ in in_pages(panel("gap", known), _ROWS_HEIGHT)[0].groups]
    panels = [one for part in _PARTS if (one := panel(part, drawn)).groups]
    drawing = forests(with_shared_axis(panels)) if panels else None
    caption = f"Left of zero, the first group is ranked worse. {BARS}"
    if len(drawn) < len(known):
        caption += f" These are the first {len(drawn)} of {len(known)} gaps; the table has all."
    return Figure("case_mix", "Gaps in C, split", drawing, caption=caption, view=view, saved=is_saved)


def _table(gaps: _Gaps, view: View) -> ReportTable:
    shown = list(next(iter(gaps.values())))
    rows = [
        Row([pair, *(difference_cell(parts[one], "uno_c") for one in shown), number(parts["rest"].overlap, PERCENT)])
        for pair, parts in gaps.items()
    ]
    caption = (
        f"{INTERVALS} They include the uncertainty of the reweighting, and are not adjusted for the number of "
        "comparisons. Overlap is 100% for groups with the same predictors, and 0% for groups with none in common."
    )
    columns = ["Groups", *(_PARTS[one] for one in shown), "Overlap"]
    return ReportTable(
        "case_mix_table", "Every gap in C, split", columns, rows, caption=caption, view=view, folded=True
    )
