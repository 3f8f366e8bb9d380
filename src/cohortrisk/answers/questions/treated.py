"""Who would be treated, and who differently?"""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from cohortrisk.answers.answer import Answer
from cohortrisk.answers.flagging import cuts_of, people, percent, switched
from cohortrisk.answers.readout import Estimate, Readout
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.phrases import quoted, threshold_label

ORDER = 5
NEEDS_OUTCOME = False
_MOST_MODELS, _MOST_PAIRS = 2, 2


def answer(results: Readout) -> Answer | None:
    context = results.context
    if context.has_outcome and not context.rules:
        return None
    models = [model for model in context.models if not context.has_outcome or model in context.rules]
    pairs = [pair for pair in context.pairs if set(pair) <= set(models)]
    in_order = dict.fromkeys([*(model for pair in pairs for model in reversed(pair)), *models])
    alone = list(filter(None, (_alone(results, model) for model in in_order)))
    shown, further = alone[:_MOST_MODELS], alone[_MOST_MODELS:]
    for position, (model, versus) in enumerate(pairs):
        overall, by_group = _switch(results, model, versus), list(_by_group(results, model, versus))
        (shown if position < _MOST_PAIRS else further).extend(filter(None, [overall]))
        (further if position else shown).extend(by_group[:1])
        further += by_group[1:]
    if not (context.thresholds or context.rules):
        advice = "Give “thresholds” or “treat_if” to see who would be treated."
        return Answer("What risks do people get?", [*shown, advice], further, len(shown) + 1)
    if not context.has_outcome:
        shown.append(
            "Brackets hold 95% intervals. " * bool(context.replicates)
            + "Only outcomes could show whether the risks are right."
        )
    question = "Who would be treated, and who differently?" if pairs else "Who would be treated?"
    return Answer(question, shown, further, essential=_MOST_MODELS + 1)


def _name(results: Readout, model: str) -> str:
    return quoted(results.context.models[model])


def _at(cut: float | None) -> str:
    return "" if cut is None else f" at a threshold of {threshold_label(cut)}"


def _share_and_total(results: Readout, share: Any, total: Any) -> str:
    if not (total.estimate > 0 and percent(share)):
        return percent(share)
    return f"{percent(share)}, or {people(total.estimate, total, is_weighted=results.context.is_weighted)} people,"


def _alone(results: Readout, model: str) -> str:
    def own(metric: str, cut: float | None = None) -> Any:
        return results.estimate(results.context.population, EVERYONE, model, metric, cut)

    mean = percent(own("expected"))
    parts = [f"gives a mean risk of {mean}"] if mean else []
    for cut in cuts_of(results, model)[:1]:
        if treated := _share_and_total(results, own("flagged", cut), own("flagged_total", cut)):
            parts.append(f"would treat {treated}{_at(cut) or ' by its rule'}")
    return f"{_name(results, model)} {' and '.join(parts)}." if parts else ""


def _switch(results: Readout, model: str, versus: str) -> str:
    going = f"Going from {_name(results, versus)} to {_name(results, model)}"
    for cut in cuts_of(results, model, versus)[:1]:
        stop, start = (
            _share_and_total(
                results, *(switched(results, EVERYONE, model, versus, name + end, cut) for end in ("", "_total"))
            )
            for name in ("no_longer_flagged", "newly_flagged")
        )
        if stop and start:
            return f"{going}{_at(cut)}, {stop} would no longer be treated, and {start} would newly be."
    change = _points(results.difference(results.context.population, EVERYONE, model, versus, "expected"))
    return change and f"{going}, the mean risk changes by {change}."


def _points(change: Estimate) -> str:
    return percent(change, " points", signed=True)


def _by_group(results: Readout, model: str, versus: str) -> Iterator[str]:
    """For each subgrouping, the two groups between which the others' changes lie."""
    population, cuts = results.context.population, cuts_of(results, model, versus)
    metric, cut, what = ("flagged", cuts[0], "share treated") if cuts else ("expected", None, "mean risk")
    subgroupings: dict[str, dict[str, Estimate]] = {}
    for group in results.rows("subgroups", population=population, model=model):
        change = results.difference(population, group.subgroup, model, versus, metric, cut)
        if change.status == Status.OK and isfinite(change.estimate):
            subgroupings.setdefault(group.subgrouping, {})[group.subgroup] = change
    for changes in (changes for changes in subgroupings.values() if len(changes) > 1):
        least, *_, most = sorted(changes.items(), key=lambda group: abs(group[1].estimate))
        sides = (f"{_points(change)} in {quoted(results.subgroup_label(key))}" for key, change in (most, least))
        yield f"With {_name(results, model)}, the {what} changes by {', against '.join(sides)}."
