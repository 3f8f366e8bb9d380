"""Does this model do better than that one, by how much and in whom? Who would be treated differently?"""

from collections.abc import Iterator
from math import isfinite

from cohortrisk.answers.answer import Answer, verdicts
from cohortrisk.answers.readout import Estimate, ModelPair, Readout
from cohortrisk.answers.wording import (
    change_at_threshold,
    is_sound,
    metric_name,
    model_name,
    number,
    times,
    times_the_risk,
    with_interval,
)
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import LEVEL, is_within_margin
from cohortrisk.phrases import in_sentence, listed

ORDER = 10
_NOTABLE_RATIO = 1.1


def answer(results: Readout) -> Answer | None:
    context = results.context
    if not (context.comparisons and verdicts(results)):
        return None
    pairs = sorted(context.comparisons, key=lambda pair: context.main_model not in pair[:2])
    first, each = pairs[0], [list(_changes(results, pair)) for pair in pairs]
    further = [" ".join(sentences) for sentences in each[1:]]
    if first.variable:
        name = in_sentence(context.variables.get(first.variable, first.variable))
        return Answer(f"What does including {name} change, and for whom?", each[0], further, essential=2)
    rivals = [pair for pair in pairs if pair.versus == first.versus]
    if len(rivals) > 1 and context.main_model != first.model:
        question = f"Does any model do better than {context.model_label(first.versus)}?"
        return Answer(question, list(_ranking_of_many(results, rivals)), [" ".join(each[0]), *further])
    return Answer("Does it do better, and for whom?", each[0], further, essential=2)


def _difference(results: Readout, pair: ModelPair) -> Estimate:
    return results.difference(results.context.population, EVERYONE, pair.model, pair.versus, results.context.ranking)


def _is_better(results: Readout, model: str, versus: str) -> bool:
    return bool(results.rows("findings", kind="better_model", model=model, versus_model=versus))


def _changes(results: Readout, pair: ModelPair) -> Iterator[str]:
    model, versus, ranking = model_name(results, pair.model), model_name(results, pair.versus), results.context.ranking
    if _is_better(results, pair.model, pair.versus):
        how = "ranks people better than"
    else:
        how = (
            "ranks people worse than"
            if _is_better(results, pair.versus, pair.model)
            else "is not shown to rank better than"
        )
    size = with_interval(ranking, _difference(results, pair), signed=True)
    yield f"{model} {how} {versus}" + (f" ({metric_name(ranking)} {size})." if size else ".")
    subgroupings = [name for name in (pair.variable, *results.context.subgroupings) if results.groups_by(name)]
    yield from change_at_threshold(results, pair.model, pair.versus, results.groups_by(next(iter(subgroupings), None)))
    after, before = (results.value(name, LEVEL.name).estimate for name in pair[:2])
    if after > 0 and before > 0 and not is_within_margin(after / before, after / before, _NOTABLE_RATIO):
        yield f"It predicts {times_the_risk(after)}, in place of {times(before)} times."


def _ranking_of_many(results: Readout, pairs: list[ModelPair]) -> Iterator[str]:
    ranking, versus = results.context.ranking, pairs[0].versus
    changes = {pair.model: change for pair in pairs if is_sound(change := _difference(results, pair))}
    if not changes:
        yield "Their ranking could not be compared."
        return
    best = max(changes, key=lambda model: changes[model].estimate)
    better = [model for model in changes if _is_better(results, model, versus)]
    text = (
        f"{len(better)} of {len(pairs)} rank{'s' * (len(better) == 1)} people better"
        if better
        else f"None of {len(pairs)} is shown to rank people better"
    )
    if isfinite(own := results.value(versus, ranking).estimate):
        text += f" than its {metric_name(ranking)} of {number(ranking, own)}"
    yield f"{text}. The best is {model_name(results, best)} ({with_interval(ranking, changes[best], signed=True)})."
    if worse := [model for model in changes if _is_better(results, versus, model)]:
        sizes = (f"{model_name(results, model)} ({number(ranking, changes[model].estimate)})" for model in worse)
        yield f"Ranking is worse under {listed(sizes, 3)}."
