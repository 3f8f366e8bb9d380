"""The first screen. Whatever it asserts is a row of `findings.tsv`."""

from collections.abc import Iterator, Sequence
from math import isfinite, isnan
from typing import Any

from cohortrisk.columns import EVERYONE
from cohortrisk.evaluate.verdicts import CALIBRATION, LEAST_USEFUL_C
from cohortrisk.phrases import capitalized, count_text, listed, plural, threshold_label
from cohortrisk.plots.numbers import EMPTY, PERCENT, as_published, metric_label, number
from cohortrisk.report.blocks import Answer, Answers, Exhibit, Header, ReportTable, Row, TableCell, TableColumn, Text
from cohortrisk.report.estimates import headline_metrics
from cohortrisk.report.findings import VERDICTS, verdicts
from cohortrisk.report.results import Results
from cohortrisk.report.wording import count_of, estimate_cell, quoted, sentence

ORDER, TITLE = 10, "What was found"
SUITS_ANY_HORIZON = True
_MOST_THRESHOLDS, _USUAL_CAUTIONS, _MOST_CAUTIONS, _MOST_FOLDED = 3, 2, 8, 200
_FOR_EACH_MODEL = {"other_outcome": 1, "unscored": 2, "imputed": 3}
"""Cautions that come by the dozen, in the order in which they follow the others."""
_SIGNS = {"good": "✓", "poor": "✗", "unclear": "?"}
_DESIGNS = {
    "split": ", the test part",
    "cross_validation": ", by cross-validation",
    "optimism": ", allowing for optimism",
}


def blocks(results: Results) -> Iterator[Exhibit]:
    yield Text("sample", "", [_sample(results)])
    for position, own in enumerate(results.at_each_horizon):
        name, about = (f"_{position + 1}", capitalized(own.outcome_within)) if position else ("", "")
        answers = [_fit(own), _for_whom(own), _repairs(own), _cautions(own, is_main=not position)]
        yield Answers(f"findings{name}", about, [one for one in answers if one.sentences], folded=bool(position))
        title = f"Scorecard: {own.outcome_within}" if position else "Scorecard"
        caption = "" if position else _terms(own)
        yield ReportTable(f"scorecard{name}", title, *_scorecard(own), caption=caption, folded=bool(position))


def _sample(results: Results) -> str:
    main, models = results.main_population, results.models_in(results.main_population)
    population = results.study.populations[main]
    rows = [results.estimate(main, EVERYONE, model.name, "observed") for model in models]
    fullest = max((row for row in rows if isfinite(row.n)), key=lambda row: row.n, default=None)
    is_held_out = population.role == "held_out" and any(one.learns for one in models)
    text = f"{plural(len(models), 'model')} in {population.label}"
    text += (", held out from training" if is_held_out else "") + _DESIGNS.get(results.study.design, "")
    if fullest:
        text += f": {'up to ' if any(row.n != fullest.n for row in rows) else ''}{count_of(fullest, 'n')} records"
        text += "" if population.has_repeats else ", one for each person"
        text += f", {count_of(fullest, 'events')} with {results.outcome_within}" if isfinite(fullest.events) else ""
        if isfinite(fullest.estimate):
            risk = number(fullest.estimate, as_published(PERCENT, fullest))
            text += f" ({'weighted' if results.study.weighted else 'observed'} risk {risk})"
    if population.has_repeats:
        people = count_text(population.people or 0, is_rounded=results.study.min_cell > 1)
        who = f"The population has {people} people, and some" if population.people else "Some people"
        text += f". {who} have several records"
    return f"{text}."


def _texts(rows: Sequence[Any]) -> list[str]:
    return list(dict.fromkeys(sentence(row.text) for row in rows))


def _answer(question: str, shown: list[str], further: list[str]) -> Answer:
    rest = len(further) - _MOST_FOLDED
    return Answer(question, shown, further[:_MOST_FOLDED] + [f"findings.tsv has {rest:,} more."] * (rest > 0))


def _faulty_groups(results: Results, model: str) -> list[str]:
    rows = sorted(results.rows("findings", kind="miscalibration", model=model), key=_least_size, reverse=True)
    return list(dict.fromkeys(row.subgroup for row in rows if row.subgroup != EVERYONE))


def _but(results: Results, model: str) -> str:
    """The end of a sentence on where a model that is calibrated overall is not; empty if nowhere."""
    groups = [quoted(results.subgroup_label(key)) for key in _faulty_groups(results, model)]
    return f" is miscalibrated in {listed(groups, 3)}." if groups else ""


def _exceptions(results: Results, fit: list[str]) -> list[str]:
    faulty = [name for name in fit if _faulty_groups(results, name)]
    if len(faulty) > 2:
        return [f"That is overall: {len(faulty)} of them are miscalibrated in some groups."]
    return [f"But {quoted(results.models[name].label)}{_but(results, name)}" for name in faulty]


def _fit(results: Results) -> Answer:
    found = verdicts(results)
    better = _texts(results.rows("findings", kind="better_model"))
    faults = results.rows("findings", kind="miscalibration", subgroup=EVERYONE)
    overall = _texts(faults)
    if len(found) < 2:
        shown = _texts([*found.values(), *(row for row in faults if row.model in found)])
        shown += [f"But it{but}" for name, row in found.items() if row.reason == "fit" and (but := _but(results, name))]
        return _answer("Is the model fit to use here?", shown, [text for text in overall if text not in shown])
    shown = [] if any(row.reason == "fit" for row in found.values()) else ["No model is shown to be fit to use."]
    for reason, (words, _) in VERDICTS.items():
        if names := [quoted(results.models[name].label) for name, row in found.items() if row.reason == reason]:
            shown.append(f"{words}: {listed(names, None if reason == 'fit' else 4)}.")
        if reason == "fit":
            shown += _exceptions(results, [name for name, row in found.items() if row.reason == reason])
    return _answer("Which models are fit to use here?", shown, [*_texts(list(found.values())), *overall, *better])


def _least_size(row: Any) -> float:
    """How large a fault is at the least, by its interval. A gap of 0.05 in C counts like one of 0.25 in a ratio."""
    if row.kind == "miscalibration":
        return max(0.0, 1 - row.upper, 1 - 1 / row.lower if row.lower > 1 else 0.0)
    return max(0.0, row.lower, -row.upper) * (1 if row.metric in CALIBRATION else 5)


def _for_whom(results: Results) -> Answer:
    fit = {name for name, row in verdicts(results).items() if row.reason == "fit"}

    def found(kind: str) -> list[Any]:
        """A recommended model's first, since that is the one that people will meet, and then the largest."""
        return sorted(results.rows("findings", kind=kind), key=lambda row: (row.model not in fit, -_least_size(row)))

    rows = found("miscalibration")
    overall = {(row.model, row.reason) for row in rows if row.subgroup == EVERYONE}
    in_groups = [row for row in rows if row.subgroup != EVERYONE]
    # A fault that a model has in everyone does not single out a group.
    own = [row for row in in_groups if (row.model, row.reason) not in overall and row.model in results.models]
    gaps, drift = _texts(found("gap")), _texts(sorted(found("drift"), key=lambda row: row.subgroup != EVERYONE))
    kinds = [texts for texts in (gaps, _texts(own), drift) if texts]
    shown = [text for texts in kinds for text in texts[: 2 if len(kinds) == 1 else 1]]
    if gaps and fit and fit.isdisjoint(row.model for row in found("gap")):
        shown.insert(0, "No gap was found for a model that is fit to use, which does not show that there is none.")
    if results.subgroupings and verdicts(results) and not gaps:
        nothing = "No gap in ranking or calibration was found between groups, which does not show that there is none."
        nothing += " Error rates at a threshold may still differ: see the supplement." * bool(results.thresholds)
        shown.append(nothing if results.study.replicates else "Without intervals, the groups cannot be compared.")
    every = dict.fromkeys([*gaps, *_texts(own), *drift, *_texts(in_groups)])
    return _answer("Who is served worse?", shown, [text for text in every if text not in shown])


def _repairs(results: Results) -> Answer:
    rows = results.rows("findings", kind="verdict", reason="repaired")
    repaired = [
        sentence(row.text) + (f" But it{but}" if (but := _but(results, row.model)) else "")
        for row in sorted(rows, key=lambda row: len(_faulty_groups(results, row.model)))
    ]
    broken = [name for name, row in verdicts(results).items() if row.reason == "miscalibrated"]
    if broken and not repaired:
        tried = [model for model in results.models.values() if model.wraps in broken]
        levels = {row.model: row.reason for row in results.rows("findings", kind="verdict", metric="oe_ratio")}
        if any(row.reason == "circular" for row in verdicts(results).values()):
            repaired = ["The repairs that look calibrated were fitted to these same people. Judge them in others."]
        elif tried or (results.study.repairs and results.study.repairs.model in broken):
            repaired = ["No repair that was tried is shown to be calibrated in both level and slope."]
        else:
            repaired = ["No repair of a miscalibrated model was tried. The study file's key “repairs” tries several."]
        if right := [
            quoted(one.label) for one in tried if (levels.get(one.wraps), levels.get(one.name)) == ("poor", "good")
        ]:
            repaired.append(f"The level is put right by {listed(right, 4)}.")
    return _answer("What repairs it?", repaired[:2], repaired[2:])


def _cautions(results: Results, *, is_main: bool) -> Answer:
    rows = [row for row in results.rows("findings", kind="caution") if is_main or not isnan(row.horizon)]
    rows = [row for row in rows if row.reason != "population" or row.model in results.models]
    texts = _texts(sorted(rows, key=lambda row: _FOR_EACH_MODEL.get(row.reason, 0)))
    always = sum(row.reason not in _FOR_EACH_MODEL for row in rows)
    if is_main and (count := len(results.study.departures)):
        departures = f"The analysis has {plural(count, 'departure')} from the sound defaults, listed with the methods."
        texts.insert(always, departures)
    shown = min(max(always, _USUAL_CAUTIONS), _MOST_CAUTIONS)
    return _answer("Read with care", texts[:shown], texts[shown:])


def _scorecard(results: Results) -> tuple[Header, list[Row]]:
    cells = {
        (row.model, row.metric, None if isnan(row.threshold) else row.threshold): row
        for row in results.rows("findings", kind="verdict")
        if row.metric
    }
    ranking, level, slope = headline_metrics(results)
    columns: dict[tuple[str, float | None], str] = {
        (ranking, None): f"Ranking: {metric_label(ranking)}",
        (level, None): "Level: O/E",
        (slope, None): "Slope",
    }
    for at in list(dict.fromkeys(at for *_, at in cells if at is not None))[:_MOST_THRESHOLDS]:
        columns["net_benefit", at] = f"Net benefit at {threshold_label(at)}"

    def cell(model: str, metric: str, threshold: float | None) -> TableCell:
        if not (row := cells.get((model, metric, threshold))):
            return TableCell(EMPTY)
        shown = estimate_cell(row, metric)
        return shown._replace(text=f"{_SIGNS[row.reason]}\N{NO-BREAK SPACE}{shown.text}", tone=row.reason)

    rows = []
    for name, row in verdicts(results).items():
        words, tone = VERDICTS[row.reason]
        verdict = TableCell(words, strong=row.reason == "fit", tone=tone)
        rows.append(Row([results.models[name].label, verdict, *(cell(name, *key) for key in columns)]))
    return ["Model", TableColumn("Verdict", is_text=True), *columns.values()], rows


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
            f"too extreme. Each is good if its interval lies within {1 / margin:.3g} to {margin:.3g}, and otherwise "
            "poor if it differs from 1 after allowing for all the tests made.",
            "Net benefit is the cases found per 1,000 people, less false alarms weighed by the threshold's odds; it "
            "is good if it beats treating all and treating none.",
        ]
    return " ".join(terms)
