"""Who would be treated, what a test's result means, and whether a paper's values came back."""

from collections.abc import Iterator
from math import isfinite

from cohortrisk.answers.flagging import cuts_of, people, switched
from cohortrisk.answers.wording import percent
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import DIFFERS
from cohortrisk.phrases import in_sentence, listed, threshold_label
from cohortrisk.report.paper.prose import Paragraph, Statement, Voice, with_limits

_MOST_MODELS, _MOST_PAIRS = 4, 2


def treated(voice: Voice) -> Iterator[Paragraph]:
    results, context = voice.results, voice.results.context
    models = [model for model in context.models if not context.has_outcome or model in context.rules]
    statements = [one for model in models[:_MOST_MODELS] for one in _under(voice, model)]
    if statements:
        first = statements[0]._replace(exhibits=("scorecard", "treated_forest"))
        yield [first._replace(is_key=True), *(one._replace(is_key=not at) for at, one in enumerate(statements[1:]))]
    pairs = [pair for pair in context.pairs if set(pair) <= set(models)]
    for number, (model, versus) in enumerate(pairs[:_MOST_PAIRS], 1):
        for cut in cuts_of(results, model, versus)[:1]:
            stop, start = (
                with_limits(switched(results, EVERYONE, model, versus, metric, cut), metric)
                for metric in ("no_longer_flagged", "newly_flagged")
            )
            if stop and start:
                text = f"On changing from {voice.name(versus)} to {voice.name(model)}{_at(cut)}, {stop} of people "
                text += f"would no longer be treated, and {start} would newly be"
                yield [Statement(text, (f"switches_{number}", f"reclassification_{number}"), number == 1)]


def _at(cut: float | None) -> str:
    return "" if cut is None else f" at a threshold of {threshold_label(cut)}"


def _under(voice: Voice, model: str) -> Iterator[Statement]:
    results = voice.results
    parts = [f"the mean risk was {mean}"] if (mean := voice.value("expected", model)) else []
    for cut in cuts_of(results, model)[:1]:
        if share := voice.value("flagged", model, at=cut):
            total = results.value(model, "flagged_total", EVERYONE, cut)
            count = (
                f", or {people(total.estimate, total, is_weighted=results.study.weighted)} people,"
                if total.estimate > 0
                else ""
            )
            parts.append(f"{share}{count} would be treated{_at(cut)}")
    if parts:
        yield Statement(f"Under {voice.name(model)}, {', and '.join(parts)}")


def marker(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    if not results.study.marker:
        return
    name = in_sentence(results.variable_label(results.study.marker.variable))
    statements = [
        Statement(
            f"Each model's terms for the presence and the amount of {name} are tabulated", ("marker_coefficients",)
        )
    ]
    rows = [
        row
        for row in results.rows("marker_examples", source="fitted")
        if isfinite(row.pretest_risk + row.post_test_risk)
    ]
    rows.sort(key=lambda row: row.model != voice.model)
    for first in rows[:1]:
        own = (row for row in rows if (row.model, row.example) == (first.model, first.example))
        after = listed((f"{percent(row.post_test_risk)} after a result of {row.label}" for row in own), None)
        text = f"By {voice.name(first.model)}, a made-up person ({first.text}) had a risk of "
        statements.append(Statement(f"{text}{percent(first.pretest_risk)} before the test, {after}", is_key=True))
    yield statements


def replication(voice: Voice) -> Iterator[Paragraph]:
    results = voice.results
    # A stand-in's agreement proves nothing.
    if not results.is_simulated and (compared := [row for row in results.rows("replication") if row.check]):
        agreeing, paper = sum(row.check != DIFFERS for row in compared), results.study.paper or "the original paper"
        text = f"Of {len(compared):,} values in {paper} that we could check, {agreeing:,} agreed with ours"
        yield [Statement(text, ("replication_headline",))]
