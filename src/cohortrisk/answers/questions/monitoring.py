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
from cohortrisk.files.schemas import PASSING
from cohortrisk.metrics.catalog import LEVEL
from cohortrisk.phrases import in_sentence, listed

ORDER = 2
NEEDS_OUTCOME = False
QUESTION = "Has anything changed, and since when?"
_NOTABLE_MISSING = 0.1
_MOST_TELLING_FIRST = ("share_unscored", "share_missing", "share_flagged", "mean_score")


def answer(results: Readout) -> Answer | None:
    if not results.context.monitored:
        return None
    awaited = texts_of(results.rows("findings", reason="awaited"))
    if not results.context.replicates:
        return Answer(QUESTION, ["Without intervals, the periods cannot be compared.", *awaited])
    model, periods = leading_model(results), results.groups_by(results.context.monitored)
    drifts = sorted(
        results.rows("findings", kind="drift"),
        key=lambda row: (row.model != model, row.subgroup != EVERYONE, row.metric != LEVEL.name),
    )
    shifts = _shifts(results, model)
    if drifts:
        first, *others = drifts
        remedy = " ".join([*_what_changed(results, first.model, periods), _advice(results, first)])
        essential = [_drift(results, first), remedy, *shifts[:1], *awaited]
        also = _also_drifted(results, first.model, others)
        return Answer(QUESTION, [*essential, *also], [*texts_of(drifts), *shifts], len(essential))
    no_drift = list(_no_drift(results, model, periods)) if results.context.has_outcome else []
    if shifts:
        essential = [f"Yes. {shifts[0]}", _advice_on_shift(results), *awaited]
        return Answer(QUESTION, [*essential, *shifts[1:]], no_drift, len(essential))
    essential = [*no_drift, *_no_shift(results), *awaited]
    return Answer(QUESTION, essential, essential=len(essential))


def _shifts(results: Readout, model: str) -> list[str]:
    def standing(row: Any) -> tuple[bool, int]:
        return row.model not in (model, ""), _MOST_TELLING_FIRST.index(row.reason)

    return texts_of(sorted(results.rows("findings", kind="shift"), key=standing))


def _advice_on_shift(results: Readout) -> str:
    advice = "Check the data that feed the score, and whether different patients are being seen."
    if any(row.reason in PASSING for row in verdicts(results).values()):
        advice += " The verdict below cannot vouch for that period."
    return advice


def _no_shift(results: Readout) -> list[str]:
    if results.horizon != results.context.horizons[0]:  # Shifts are tested at the main horizon alone.
        return []
    untested = texts_of(results.rows("findings", reason="shift_untested"))
    return untested or ["No shift is shown in the latest period's scores or inputs."]


def _also_drifted(results: Readout, model: str, drifts: list[Any]) -> list[str]:
    groups = dict.fromkeys(row.subgroup for row in drifts if row.model == model and row.subgroup != EVERYONE)
    return [f"Drift is also shown in {listed((group_name(results, key) for key in groups), 3)}."] if groups else []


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
