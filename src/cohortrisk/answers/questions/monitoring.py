"""Has anything changed, since when, for whom, and what changed with it?"""

from collections.abc import Iterator
from typing import Any

from cohortrisk.answers.answer import Answer, leading_model, texts_of, verdicts
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.wording import (
    group_name,
    is_sound,
    metric_name,
    model_name,
    number,
    percent,
    times,
    times_the_risk,
)
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import LEVEL
from cohortrisk.phrases import in_sentence, listed

ORDER = 12
QUESTION = "Has anything changed, and since when?"
_NOTABLE_MISSING = 0.1


def answer(results: Readout) -> Answer | None:
    if not results.context.monitored:
        return None
    if not results.context.replicates:
        return Answer(QUESTION, ["Without intervals, the periods cannot be compared."])
    model, periods = leading_model(results), results.groups_by(results.context.monitored)
    drifts = sorted(
        results.rows("findings", kind="drift"),
        key=lambda row: (row.model != model, row.subgroup != EVERYONE, row.metric != LEVEL.name),
    )
    if not drifts:
        return Answer(QUESTION, list(_no_drift(results, model, periods)))
    first = drifts[0]
    sentences = [
        _drift(results, first),
        " ".join([*_what_changed(results, first.model, periods), _advice(results, first)]),
    ]
    if groups := dict.fromkeys(
        row.subgroup for row in drifts[1:] if row.model == first.model and row.subgroup != EVERYONE
    ):
        sentences.append(f"Drift is also shown in {listed((group_name(results, key) for key in groups), 3)}.")
    return Answer(QUESTION, sentences, texts_of(drifts), essential=2)


def _drift(results: Readout, row: Any) -> str:
    where = f" in {group_name(results, row.subgroup)}" * (row.subgroup != EVERYONE)
    text = (
        f"{model_name(results, row.model)} has drifted{where}{' steadily' * (row.reason == 'trend')}. In {row.period}"
    )
    if row.metric == LEVEL.name:
        now, before = f"it predicts {times_the_risk(row.subgroup_estimate)}", times(row.versus_estimate)
    else:
        now = f"its {metric_name(row.metric)} is {number(row.metric, row.subgroup_estimate)}"
        before = number(row.metric, row.versus_estimate)
    return f"{text} {now}, against {before} in {row.versus_period}."


def _assessed(results: Readout, model: str, periods: list[str]) -> list[str]:
    return [key for key in periods if is_sound(results.value(model, LEVEL.name, key))]


def _what_changed(results: Readout, model: str, periods: list[str]) -> Iterator[str]:
    if len(assessed := _assessed(results, model, periods)) < 2:
        return
    ends = assessed[0], assessed[-1]
    predicted, observed = (
        [results.value(model, name, key).estimate for key in ends] for name in ("expected", "observed")
    )
    if not sum(predicted + observed) >= 0:
        return
    changes = [f"the mean predicted risk went from {' to '.join(map(percent, predicted))}"]
    changes += [f"the observed risk from {' to '.join(map(percent, observed))}"]
    first, last = (
        {
            row.variable: row.share
            for row in results.rows("missingness", population=results.context.population, subgroup=key)
        }
        for key in ends
    )
    moved = [name for name in first if abs(last.get(name, first[name]) - first[name]) >= _NOTABLE_MISSING]
    for name in sorted(moved, key=lambda name: -abs(last[name] - first[name]))[:1]:
        label = in_sentence(results.context.variables.get(name, name))
        changes.append(f"missing {label} from {percent(first[name])} to {percent(last[name])}")
    yield f"From the first period to the last, {listed(changes)}."


def _advice(results: Readout, row: Any) -> str:
    # Events of a yes or no that have not come in yet would look the same.
    is_short_of_events = results.horizon is None and row.metric == LEVEL.name and row.estimate < 0
    check = "Check its inputs and that all outcomes are in" if is_short_of_events else "Check its inputs"
    has_failed = row.model in verdicts(results) and verdicts(results)[row.model].reason == "drifted"
    remedy = "recalibrate" if row.metric != results.context.ranking else "refit"
    return f"{check}, and then {remedy} on recent periods." if has_failed else f"{check}, and keep watching."


def _no_drift(results: Readout, model: str, periods: list[str]) -> Iterator[str]:
    if untested := results.rows("findings", reason="too_few_periods"):
        yield from texts_of(untested)
        return
    text = "No drift is shown."
    for key in _assessed(results, model, periods)[-1:]:
        row = results.value(model, LEVEL.name, key)
        text += f" In {group_name(results, key)}, {model_name(results, model)} predicts {times_the_risk(row.estimate)}"
        text += f" (95% CI {times(row.upper)} to {times(row.lower)})."
    yield text
