"""Does each model work here?"""

from collections.abc import Iterator

from cohortrisk.answers.answer import VERDICTS, Answer, leading_model, texts_of, verdicts
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.sentences import verdict_sentence
from cohortrisk.answers.wording import (
    is_sound,
    main_threshold,
    metric_name,
    model_name,
    number,
    percent,
    times,
    times_the_risk,
)
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import PASSING
from cohortrisk.metrics.catalog import CALIBRATION, CURVE_RATIO, LEVEL, is_within_margin
from cohortrisk.phrases import listed, threshold_label

ORDER = 20
_MOST_NAMED = 2


def answer(results: Readout) -> Answer | None:
    if (model := leading_model(results)) not in (rows := verdicts(results)):
        return None
    verdict = verdict_sentence(rows[model], model_name(results, model), model_name(results, rows[model].versus_model))
    if len(rows) > 1 and not results.context.main_model and rows[model].reason not in PASSING:
        verdict = (
            f"{'No model passes.' if VERDICTS[rows[model].reason][1] == 'unclear' else 'Every model fails.'} {verdict}"
        )
    if rows[model].reason == "uneven" and not results.rows("findings", kind="miscalibration", model=model):
        verdict += " The group at fault is too small to show."
    at_curve = results.rows("findings", kind="miscalibration", model=model, metric=CURVE_RATIO.name)
    others = [name for name in rows if name != model]
    sentences = [
        " ".join([verdict, *_in_numbers(results, model), *_also_passing(results, others)]),
        *texts_of(at_curve),
        *_others(results, others),
        *_at_threshold(results, model),
    ]
    further = [row for name, row in rows.items() if name != model]
    further += results.rows("findings", kind="miscalibration", subgroup=EVERYONE)
    further += results.rows("findings", kind="better_model")
    question = "Which model works here?" if len(rows) > 1 and not results.context.main_model else "Does it work here?"
    return Answer(question, sentences, texts_of(further))


def _in_numbers(results: Readout, model: str) -> Iterator[str]:
    level, ranking = results.value(model, LEVEL.name), results.value(model, results.context.ranking)
    parts = [f"predicts {times_the_risk(level.estimate)}"] if level.estimate >= 0 else []
    if rank := number(results.context.ranking, ranking.estimate, ranking.decimals):
        parts.append(
            f"has {'an' if results.context.ranking == 'auc' else 'a'} {metric_name(results.context.ranking)} of {rank}"
        )
    for row in results.rows("findings", kind="verdict", model=model):
        is_slope = row.metric in CALIBRATION and row.metric != LEVEL.name
        if is_slope and is_sound(row) and not is_within_margin(row.estimate, row.estimate, results.context.margin):
            slope = number(row.metric, row.estimate, row.decimals)
            parts.append(f"spreads its risks too {'widely' if row.estimate < 1 else 'narrowly'} (slope {slope})")
    if parts:
        yield f"{'Over all periods it' if results.context.monitored else 'It'} {listed(parts)}."


def _others(results: Readout, others: list[str]) -> Iterator[str]:
    """How far off their levels are. The scorecard has the rest."""
    rows, margin = verdicts(results), results.context.margin
    levels = {name: results.value(name, LEVEL.name) for name in others if VERDICTS[rows[name].reason][1] == "poor"}
    off = {
        name: row.estimate
        for name, row in levels.items()
        if is_sound(row) and not is_within_margin(row.estimate, row.estimate, margin)
    }
    if len(off) > _MOST_NAMED:
        yield f"{len(off)} others predict from {times(max(off.values()))} to {times_the_risk(min(off.values()))}."
    elif off:
        each = (f"{model_name(results, name)} predicts {times(ratio)} times" for name, ratio in off.items())
        yield f"{listed(each)} the observed risk."


def _also_passing(results: Readout, others: list[str]) -> Iterator[str]:
    rows = verdicts(results)
    passing = [model_name(results, name) for name in others if rows[name].reason in PASSING]
    if len(passing) > _MOST_NAMED:
        yield f"{len(passing)} others are fit or probably fit."
    elif passing:
        yield f"Fit or probably fit: {listed(passing)}."


def _at_threshold(results: Readout, model: str) -> Iterator[str]:
    if (threshold := main_threshold(results, model)) is None:
        return
    flagged, missed, right = (
        results.value(model, name, EVERYONE, threshold).estimate for name in ("flagged", "fnr", "ppv")
    )
    text = f"At {threshold_label(threshold)}, {model_name(results, model)} flags {percent(flagged)} of people"
    text += f" and finds {percent(1 - missed)} of cases" if missed >= 0 else ""
    yield text + (f"; {percent(1 - right)} of flags are false alarms." if right >= 0 else ".")
