"""Does a repair help, in whom, and at what cost in missed cases?"""

from collections.abc import Iterator
from math import inf, log
from typing import Any

from cohortrisk.answers.answer import VERDICTS, Answer, best_first, leading_model, texts_of, verdicts
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.wording import change_at_threshold, group_name, is_sound, model_name, times, times_the_risk
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import MISCALIBRATED, PASSING
from cohortrisk.metrics.catalog import LEVEL
from cohortrisk.phrases import in_sentence

ORDER = 40
_CLEARLY = 0.1
"""In log O/E."""


def answer(results: Readout) -> Answer | None:
    context, rows = results.context, verdicts(results, with_steps=True)
    tried = [model for model, base in context.wraps.items() if {model, base} <= rows.keys()]
    if not tried:
        if (model := leading_model(results)) not in rows or rows[model].reason not in MISCALIBRATED:
            return None
        if context.sites or rows[model].reason == "drifted":  # Those answers say what to do.
            return None
        advice = (
            "No repair was tried. Recalibrating to these data is the usual first one; the key “repairs” tries several."
        )
        return Answer("What would repair it?", [advice], essential=0)
    # The main model's own repair comes first, and then those of a model that needed one.
    model = min(
        best_first(results, tried),
        key=lambda model: (
            context.main_model not in (model, context.wraps[model]),
            rows[context.wraps[model]].reason not in MISCALIBRATED,
        ),
    )
    base, main_groups = context.wraps[model], results.groups_by(next(iter(context.subgroupings), None))
    if rows[base].reason in PASSING and not (context.steps or _faults_in_level(results, base)):
        return None  # There is nothing to repair.
    sentences = [" ".join(_effect(results, model, base))]
    if (model, base) not in (pair[:2] for pair in context.comparisons[:1]):
        sentences += change_at_threshold(results, model, base, main_groups)
    return Answer(
        "Does a repair help?", sentences, texts_of(results.rows("findings", kind="verdict", reason="repaired"))
    )


def _faults_in_level(results: Readout, model: str) -> list[Any]:
    kinds = ("miscalibration", "gap")
    return [row for kind in kinds for row in results.rows("findings", kind=kind, model=model, metric=LEVEL.name)]


def _effect(results: Readout, model: str, base: str) -> Iterator[str]:
    """On everyone's level, or on that of the group in which the model was found to be off."""
    reason = verdicts(results, with_steps=True)[model].reason
    faults = _faults_in_level(results, base)

    def gain(group: str) -> float:
        before, after = (results.value(name, LEVEL.name, group) for name in (base, model))
        is_known = is_sound(before) and is_sound(after) and min(before.estimate, after.estimate) > 0
        return abs(log(before.estimate)) - abs(log(after.estimate)) if is_known else -inf

    # A group is named only where the repair does clearly more for it than for everyone.
    group = max([EVERYONE, *(row.subgroup for row in faults)], key=lambda key: gain(key) + _CLEARLY * (key == EVERYONE))
    before, after = (results.value(name, LEVEL.name, group).estimate for name in (base, model))
    name = model_name(results, model)
    if before >= 0 and after >= 0:
        where = f"In {group_name(results, group)}, " * (group != EVERYONE)
        against = f"against {times(before)} for {model_name(results, base)}"
        yield f"{where}{name} predicts {times_the_risk(after)}, {against}."
        name = "Its verdict"
    if reason == "circular":
        yield "It was recalibrated on these same people, so check that in others."
    else:
        yield f"{name}: {in_sentence(VERDICTS[reason][0])}."
