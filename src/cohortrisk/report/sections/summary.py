"""The first screen. Whatever it asserts is a row of `findings.tsv`."""

from collections.abc import Iterator, Sequence
from math import isclose, isfinite, isnan
from typing import Any

from cohortrisk.answers.answer import VERDICTS, answers_of, verdicts
from cohortrisk.answers.readout import Estimate
from cohortrisk.answers.wording import deciding_limits, digits_apart
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import PASSING
from cohortrisk.metrics.catalog import LEAST_USEFUL_C, LEVEL, METRICS, PERCENT, headline_metrics
from cohortrisk.phrases import ABOUT, capitalized, count_text, plural, threshold_label
from cohortrisk.plots.numbers import EMPTY, as_published, format_of, metric_label, number
from cohortrisk.report.blocks import Answers, Exhibit, Header, ReportTable, Row, TableCell, TableColumn, Text
from cohortrisk.report.results import Results
from cohortrisk.report.treated_cells import treatment_card
from cohortrisk.report.wording import count_of, estimate_cell

ORDER, TITLE = 10, "What was found"
SUITS_ANY_HORIZON = True
NEEDS_OUTCOME = False
_MOST_THRESHOLDS = 3
_SIGNS = {"good": "✓", "poor": "✗", "unclear": "?"}


def blocks(results: Results) -> Iterator[Exhibit]:
    yield Text("sample", "", [_sample(results)])
    for position, own in enumerate(results.at_each_horizon):
        name, about = (f"_{position + 1}", capitalized(own.outcome_within)) if position else ("", "")
        yield Answers(f"findings{name}", about, answers_of(own), folded=bool(position))
        if not results.study.target.has_outcome:
            yield treatment_card(results)
            continue
        title = f"Scorecard: {own.outcome_within}" if position else "Scorecard"
        caption = "" if position else _terms(own)
        yield ReportTable(f"scorecard{name}", title, *_scorecard(own), caption=caption, folded=bool(position))


def _sample(results: Results) -> str:
    main, models = results.main_population, results.models_in(results.main_population)
    population = results.study.populations[main]
    rows = [results.estimate(main, EVERYONE, model.name, "observed") for model in models]
    if not results.study.target.has_outcome:
        rows = [Estimate.of(row) for row in results.rows("subgroups", population=main, subgroup=EVERYONE)]
    fullest = max((row for row in rows if isfinite(row.n)), key=lambda row: row.n, default=None)
    is_held_out = population.role == "held_out" and any(one.learns for one in models)
    text = f"{plural(len(models), 'model')} in {population.label}"
    text += (", held out from training" if is_held_out else "") + results.study.design_phrase
    if fullest:
        text += f": {'up to ' if any(row.n != fullest.n for row in rows) else ''}{count_of(fullest, 'n')}"
        text += " records" if population.has_repeats else " people"
        text += f", {count_of(fullest, 'events')} with {results.outcome_within}" if isfinite(fullest.events) else ""
        if isfinite(fullest.estimate):
            risk = number(fullest.estimate, as_published(PERCENT, fullest))
            text += f" ({'weighted' if results.study.weighted else 'observed'} risk {risk})"
    if population.has_repeats:
        people = count_text(population.people or 0, is_rounded=results.study.min_cell > 1)
        who = f"The population has {people} people, and some" if population.people else "Some people"
        text += f". {who} have several records"
    if results.study.monitor and (periods := results.study.monitor.periods):
        text += f". The data span {periods[0]} to {periods[-1]}"
    elif years := results.study.entry_years:
        text += f". Follow-up began in {' to '.join(dict.fromkeys(map(str, years)))}"
    return f"{text}."


def _scorecard(results: Results) -> tuple[Header, list[Row]]:
    cells = {
        (row.model, row.metric, None if isnan(row.threshold) else row.threshold): row
        for row in results.rows("findings", kind="verdict")
        if row.metric
    }
    judged = headline_metrics(is_timed=results.study.target.is_timed, has_sites=bool(results.study.sites))
    columns: dict[tuple[str, float | None], str] = {
        (name, None): capitalized(METRICS[name].headline) for name in judged
    }
    columns[results.ranking_metric, None] = f"Ranking: {metric_label(results.ranking_metric)}"
    columns[LEVEL.name, None] = f"Level: {LEVEL.headline}"
    for at in list(dict.fromkeys(at for *_, at in cells if at is not None))[:_MOST_THRESHOLDS]:
        columns["net_benefit", at] = f"Net benefit at {threshold_label(at)}"

    def cell(model: str, metric: str, threshold: float | None) -> TableCell:
        if not (row := cells.get((model, metric, threshold))):
            return TableCell(EMPTY)
        shown = _clear_of_limits(row, deciding_limits(metric, results.study.calibration_margin))
        return shown._replace(text=f"{_SIGNS[row.reason]}\N{NO-BREAK SPACE}{shown.text}", tone=row.reason)

    rows = []
    for name, row in verdicts(results).items():
        words, tone = VERDICTS[row.reason]
        verdict = TableCell(words, strong=row.reason in PASSING, tone=tone)
        rows.append(Row([results.models[name].label, verdict, *(cell(name, *key) for key in columns)]))
    return ["Model", TableColumn("Verdict", is_text=True), *columns.values()], rows


def _clear_of_limits(row: Any, deciding: Sequence[float]) -> TableCell:
    """Each end gets the digits that show its side of a limit, or a mark if it was published without them."""
    cell, style = estimate_cell(row, row.metric), format_of(row.metric, row)
    if not (cell.detail and deciding):
        return cell
    ends = [
        ABOUT * (row.reason == "unclear" and any(isclose(end, limit) for limit in deciding))
        + number(end, style._replace(digits=digits_apart(end, style.digits, deciding)))
        for end in (row.lower, row.upper)
    ]
    return cell._replace(detail=(" to " if row.lower < 0 else "\N{EN DASH}").join(ends))


def _terms(results: Results) -> str:
    margin = results.study.calibration_margin
    ranking = "Uno's C, the C-index," if results.study.target.is_timed else "The AUC, or C-index,"
    terms = [
        "✓ good, ✗ poor, ? these data cannot tell; brackets hold 95% intervals.",
        f"{ranking} is how often the person with the {'earlier ' * results.study.target.is_timed}event has the higher "
        f"risk; 0.5 is chance, and {LEAST_USEFUL_C} the least that counts as good.",
    ]
    if any(model.is_risk for model in results.models.values()):
        terms += [
            "O/E is observed over expected risk: below 1, risk is overestimated. A slope below 1 means that risks are "
            f"too extreme. Each is good if its interval lies within {1 / margin:.3g} to {margin:.3g}, and "
            "poor if it lies wholly outside.",
            "Net benefit is the cases found per 1,000 people, less false alarms weighed by the threshold's odds; it "
            "is good if it beats treating all and treating none.",
        ]
    return " ".join(terms)
