"""What the models learned, how well they did, and how they compare."""

from collections.abc import Iterator
from math import isfinite, log

from cohortrisk.answers.wording import is_sound, main_threshold
from cohortrisk.columns import EVERYONE, UNTREATED
from cohortrisk.files.schemas import Ratio
from cohortrisk.metrics.catalog import LEVEL, SLOPE
from cohortrisk.models.hazards import clear_breaches
from cohortrisk.phrases import in_sentence, listed, threshold_label
from cohortrisk.plots.numbers import format_of, number, ratio_text, significant
from cohortrisk.report.paper.prose import Paragraph, Statement, Voice, bare, clauses, share, signed, with_limits
from cohortrisk.report.views import compared
from cohortrisk.target import duration

_MOST_IN_FULL, _MOST_TERMS, _MOST_PAIRS = 3, 3, 4
FAULTS = {
    "too_high": "overestimated risk",
    "too_low": "underestimated risk",
    "too_extreme": "gave risks that were too extreme",
    "too_narrow": "gave risks that varied too little",
}


def development(voice: Voice) -> Iterator[Paragraph]:
    yield [*_strongest_terms(voice), *_breaches(voice)]
    yield _optimism(voice)


def _strongest_terms(voice: Voice) -> Iterator[Statement]:
    results = voice.results
    rows = [row for row in results.rows("ratios", model=voice.model) if row.cause != "competing" and not row.stratum]
    if not (rows := [row for row in rows if isfinite(row.ratio) and row.ratio > 0]):
        return
    clear = [row for row in rows if not row.lower <= 1 <= row.upper]
    terms = []
    for row in sorted(clear, key=lambda row: -abs(log(row.ratio)))[:_MOST_TERMS]:
        interval = f" (95% CI {ratio_text(row.lower)} to {ratio_text(row.upper)})" if isfinite(row.lower) else ""
        terms.append(f"{ratio_text(row.ratio)}{interval} for {in_sentence(row.label)}")
    measure, name = in_sentence(Ratio(rows[0].measure).label), voice.name(voice.model)
    text = f"In {name}, the adjusted {measure}{'s furthest from 1 were' if len(terms) > 1 else ' was'} {listed(terms)}"
    yield Statement(text if terms else f"In {name}, the interval of every {measure} included 1", ("coefficients",))
    for row in results.rows("tuning", model=voice.model, step="shrinkage", cause="event"):
        yield Statement(f"The coefficients were shrunk by a factor of {float(row.value):.2f}")
    if results.study.models[voice.model].selects:
        yield Statement("These intervals do not allow for the selection of predictors")
    yield Statement("The supplement gives the equation in full", ("equation",))


def _breaches(voice: Voice) -> Iterator[Statement]:
    by_terms: dict[str, list[str]] = {}
    for model, terms in clear_breaches(voice.results.table("proportional_hazards")).items():
        if model in voice.results.models:
            by_terms.setdefault(listed(map(in_sentence, terms)), []).append(model)
    if by_terms:
        each = "; ".join(f"for {terms} in {voice.names(models)}" for terms, models in by_terms.items())
        text = f"Hazards were not proportional {each}, so those hazard ratios are averages over follow-up"
        yield Statement(text, ("proportional_hazards",))


def _optimism(voice: Voice) -> Iterator[Statement]:
    results, study = voice.results, voice.results.study
    if not (study.optimism and results.models[voice.model].learns):
        return
    training = [key for key, one in study.populations.items() if one.role == "training"]
    for population in training[:1] if len(training) == 1 else [] if training else [results.main_population]:
        row = results.estimate(population, EVERYONE, voice.model, voice.ranking)
        if isfinite(row.apparent + row.estimate):
            apparent = number(row.apparent, format_of(voice.ranking, row))
            yield Statement(
                f"In the development data, the {voice.measure(voice.ranking)} of {voice.name(voice.model)} was "
                f"{apparent} before and {bare(row, voice.ranking)} after correction for optimism",
                ("validation",),
            )
        for row in results.rows("stability", population=population, subgroup=EVERYONE, model=voice.model, group=0)[:1]:
            if isfinite(row.mape):
                text = f"A refit in a bootstrap sample moved a person's risk by {100 * row.mape:.2g} percentage points"
                yield Statement(f"{text} on average", ("stability_plot",))


def performance(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    others = [model.name for model in results.models_in(results.main_population) if model.name != voice.model]
    yield [
        *_in_full(voice),
        *_faults(voice),
        *_other_models(voice, others),
        *_other_horizons(voice),
        *_untreated(voice),
    ]
    yield [*_at_threshold(voice), *_risk_groups(voice)]


def _headline(voice: Voice, model: str) -> str:
    subjects = {
        voice.ranking: f"the {voice.measure(voice.ranking)}",
        LEVEL.name: "O/E",
        SLOPE.name: "the calibration slope",
    }
    return clauses({subject: voice.value(metric, model) for metric, subject in subjects.items()})


def _in_full(voice: Voice) -> Iterator[Statement]:
    results, name = voice.results, voice.name(voice.model)
    if not (values := _headline(voice, voice.model)):
        yield Statement(f"The performance of {name} could not be estimated", ("performance",), is_key=True)
        return
    if is_chosen := len(results.models) > 1 and not results.study.main_model:
        yield Statement(
            "No main model was named in advance, so we give fuller results for the one that did best, judged by "
            "calibration and then by discrimination"
        )
    is_corrected = results.study.design == "optimism" and results.models[voice.model].learns
    text = f"For {name}, {'which did best, ' * is_chosen}{'after correction for optimism, ' * is_corrected}{values}"
    yield Statement(text, ("performance", "calibration"), is_key=True)


def _faults(voice: Voice) -> Iterator[Statement]:
    """Only what was tested to be so."""
    results, by_fault = voice.results, dict[str, list[str]]()
    for row in results.rows("findings", kind="miscalibration", subgroup=EVERYONE):
        if row.model in results.models and not isfinite(row.threshold):
            by_fault.setdefault(row.reason, []).append(row.model)
    for fault, models in by_fault.items():
        named = voice.names(distinct := dict.fromkeys(models))
        if len(distinct) >= _MOST_IN_FULL:
            named = f"Of the {len(results.models)} models, {len(distinct)}"
            named += f", including {voice.name(voice.model)}," * (voice.model in distinct)
        yield Statement(f"{named} {FAULTS[fault]}")


def _other_models(voice: Voice, others: list[str]) -> Iterator[Statement]:
    if len(others) < _MOST_IN_FULL:
        values = {model: _headline(voice, model) for model in others}
        yield from (Statement(f"For {voice.name(model)}, {text}") for model, text in values.items() if text)
        return
    models, spans = [voice.model, *others], list[str]()
    for metric in (voice.ranking, LEVEL.name):
        rows = {model: row for model in models if is_sound(row := voice.results.value(model, metric))}
        if len(rows) > 1:
            lowest, *_, highest = sorted(rows, key=lambda model: rows[model].estimate)
            ends = (
                f"{bare(rows[model], metric)} ({voice.results.context.model_label(model)})"
                for model in (lowest, highest)
            )
            spans.append(f"{voice.the(metric)} {'ranged ' * (not spans)}from {' to '.join(ends)}")
    if spans:
        yield Statement(f"Across the {len(models)} models, {', and '.join(spans)}", is_key=True)


def _other_horizons(voice: Voice) -> Iterator[Statement]:
    for own in voice.results.at_each_horizon[1:]:
        if own.horizon and (values := _headline(Voice(own), voice.model)):
            yield Statement(f"At {duration(own.horizon)}, for {voice.name(voice.model)}, {values}")


def _untreated(voice: Voice) -> Iterator[Statement]:
    if ratio := with_limits(voice.results.estimate(UNTREATED, EVERYONE, voice.model, LEVEL.name), LEVEL.name):
        yield Statement(
            f"Had nobody started treatment, O/E for {voice.name(voice.model)} would have been {ratio}", is_key=True
        )


def _at_threshold(voice: Voice) -> Iterator[Statement]:
    results = voice.results
    if (at := main_threshold(results, voice.model)) is None:
        if results.models[voice.model].is_risk:
            yield Statement("Net benefit is shown over a range of thresholds", ("decision_curve",))
        return
    rates = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "the positive predictive value"}
    text = f"At a threshold of {threshold_label(at)}, {voice.name(voice.model)} flagged "
    text += bare(results.value(voice.model, "flagged", EVERYONE, at), "flagged") + " of people"
    values = clauses({subject: voice.value(metric, at=at) for metric, subject in rates.items()})
    yield Statement(text + (f"; {values}" if values else ""), ("thresholds",))
    everyone = results.value(voice.model, "net_benefit_treat_all", EVERYONE, at)
    if (benefit := voice.value("net_benefit", at=at)) and isfinite(everyone.estimate):
        against = f"against {bare(everyone, 'net_benefit')} for treating everyone"
        yield Statement(f"Its net benefit per 1,000 people was {benefit}, {against}", ("decision_curve",))


def _risk_groups(voice: Voice) -> Iterator[Statement]:
    results, place = voice.results, {"population": voice.results.main_population, "model": voice.model}
    ends = [row for row in results.rows("incidence_by_risk", **place) if abs(row.time - row.horizon) < 1e-8]
    if len(ends) > 1 and isfinite(ends[0].observed + ends[-1].observed):
        low, high = (f"{significant(round(100 * row.observed, 2))}%" for row in (ends[0], ends[-1]))
        text = f"The cumulative incidence by the horizon was {low} in the lowest risk group and {high} in the highest"
        yield Statement(text, ("incidence_by_risk",))
    elif ends:
        yield Statement("Cumulative incidence is shown by risk group", ("incidence_by_risk",))
    for model in results.models:
        points = [row for row in results.rows("score_points", **place | {"model": model}) if isfinite(row.observed)]
        if len(points) > 1:
            spans = (f"{share(row, row.observed)} at a score of {row.label}" for row in (points[0], points[-1]))
            yield Statement(
                f"For {voice.name(model)}, the observed risk went from {' to '.join(spans)}",
                ("score_points", "score_point_risks"),
            )


def comparisons(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    pairs = [(model.name, versus.name) for model, versus in compared(results)]
    pairs.sort(key=lambda pair: voice.model not in pair)
    is_asked = bool(results.study.comparisons)
    for position, pair in enumerate(pairs[: _MOST_PAIRS if is_asked else 1]):
        statements = list(_comparison(voice, *pair, is_key=is_asked and not position))
        yield statements if not position else statements[:2]


def _by_group(voice: Voice, model: str, versus: str, at: float) -> Iterator[Statement]:
    """The two groups between which the others' changes lie."""
    results = voice.results
    place, variable = next(
        (
            (place, pair.variable)
            for place, pair in enumerate(results.study.comparisons, 1)
            if pair[:2] == (model, versus)
        ),
        (0, None),
    )
    groups = next(filter(None, map(results.groups_by, [variable, *results.context.subgroupings])), [])
    for metric, words in {"flagged": "share flagged", "fnr": "share of cases missed"}.items():
        changes = {key: results.difference(results.main_population, key, model, versus, metric, at) for key in groups}
        if (
            len(
                known := sorted(
                    (key for key in groups if is_sound(changes[key])), key=lambda key: changes[key].estimate
                )
            )
            > 1
        ):
            ends = (f"{signed(changes[key], metric, ' points')} in {voice.group(key)}" for key in (known[0], known[-1]))
            yield Statement(f"The difference in the {words} ran from {' to '.join(ends)}", (f"including_{place}",))


def _comparison(voice: Voice, model: str, versus: str, *, is_key: bool) -> Iterator[Statement]:
    results, change = voice.results, voice.change(voice.ranking, model, versus)
    if not (size := signed(change, voice.ranking)):
        return
    yield Statement(
        f"{voice.the(voice.ranking)} of {voice.name(model)} differed from that of {voice.name(versus)} by {size}",
        ("model_comparison",),
        is_key,
    )
    is_shown = any(
        results.rows("findings", kind="better_model", model=a, versus_model=b)
        for a, b in [(model, versus), (versus, model)]
    )
    if not is_shown and (change.lower > 0 or change.upper < 0):
        yield Statement("That difference was not significant after adjustment for multiple comparisons")
    if (at := main_threshold(results, model, versus)) is not None:
        units = {"net_benefit": ("net benefit", " per 1,000"), "flagged": ("the share flagged", " percentage points")}
        sizes = {
            words: signed(voice.change(metric, model, versus, at), metric, unit)
            for metric, (words, unit) in units.items()
        }
        if parts := [
            f"in {words} {'was ' * (not place)}{size}" for place, (words, size) in enumerate(sizes.items()) if size
        ]:
            yield Statement(f"At a threshold of {threshold_label(at)}, the difference {', and '.join(parts)}")
        yield from _by_group(voice, model, versus, at)
    sides = {"categorical_nri_events": "with the event", "categorical_nri_nonevents": "without it"}
    moved = {words: signed(voice.change(metric, model, versus), metric) for metric, words in sides.items()}
    if all(moved.values()):
        each = " and ".join(f"{size} in those {words}" for words, size in moved.items())
        yield Statement(f"Net reclassification across the categories of risk was {each}")
