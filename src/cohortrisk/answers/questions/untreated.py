"""Would the model be right if nobody had started treatment?"""

from math import isfinite

from cohortrisk.answers.answer import Answer, leading_model
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.wording import is_sound, model_name, percent, times, times_the_risk
from cohortrisk.columns import EVERYONE, TREATED, TREATED_LATER, UNTREATED
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import LEVEL

ORDER = 21
_ASSUMPTION = (
    "That assumes that treatment depended only on what was known at baseline. The verdict is for care as given."
)


def answer(results: Readout) -> Answer | None:
    models = [
        model
        for model in results.context.models
        if results.rows("metrics", population=UNTREATED, model=model, metric=LEVEL.name)
    ]
    if not (results.context.has_treatment and models):
        return None
    first, *others = sorted(models, key=lambda model: model != leading_model(results))
    is_given = isfinite(results.estimate(UNTREATED, EVERYONE, first, LEVEL.name).estimate)
    sentences = [_level(results, first) + f" {_ASSUMPTION}" * is_given, *_share_treated(results)]
    return Answer("And without treatment?", sentences, [_level(results, model) for model in others])


def _level(results: Readout, model: str) -> str:
    row, usual = results.estimate(UNTREATED, EVERYONE, model, LEVEL.name), results.value(model, LEVEL.name)
    if not isfinite(row.estimate):
        why = "too few people had the event" if row.status == Status.WITHHELD else row.note.rpartition("; ")[2]
        return f"The risk without treatment cannot be given, since {why}."
    text = f"Had nobody started treatment, {model_name(results, model)} would predict {times_the_risk(row.estimate)}"
    text += f" (95% CI {times(row.upper)} to {times(row.lower)})" if is_sound(row) else ""
    text += f", against {times(usual.estimate)} as it was." if isfinite(usual.estimate) else "."
    return text + " Few stayed untreated, so that is unreliable." * (row.status == Status.UNRELIABLE)


def _share_treated(results: Readout) -> list[str]:
    keys = {"population": results.context.population, "exam": EVERYONE, "subgroup": EVERYONE}
    rows = results.rows("characteristics", **keys, variable=TREATED, level=TREATED_LATER)
    is_main = results.horizon == results.context.horizons[0]
    return [
        f"Treatment started during follow-up in {percent(row.share)} of records."
        for row in rows
        if is_main and isfinite(row.share)
    ]
