"""For whom does a model work worse, and is that its fault or the group's case mix?"""

from collections import defaultdict
from collections.abc import Iterator
from math import isfinite
from typing import Any

from cohortrisk.answers.answer import Answer, leading_model, texts_of, verdicts
from cohortrisk.answers.readout import Estimate, Readout
from cohortrisk.answers.sentences import GAP_REASONS, gap_phrase, gap_values
from cohortrisk.answers.wording import (
    group_name,
    is_sound,
    main_threshold,
    metric_name,
    model_name,
    models_named,
    number,
    percent,
    times,
    with_interval,
)
from cohortrisk.metrics.catalog import CALIBRATION, LEVEL
from cohortrisk.phrases import in_sentence, listed, threshold_label

ORDER = 30
_MOST_FAULTS = 3
_NOTABLE_DIFFERENCE = 0.15
"""In the share of cases that are found."""
_FAULTS = {
    "too_high": "overestimate{s} risk",
    "too_low": "underestimate{s} risk",
    "too_extreme": "spread{s} risks too widely",
    "too_narrow": "spread{s} risks too narrowly",
}


def answer(results: Readout) -> Answer | None:
    context, question = results.context, "For whom does it work worse?"
    if not (context.subgroupings and verdicts(results)):
        return None
    if not context.replicates:
        return Answer(question, ["Without intervals, the groups cannot be compared."])
    model, groups = leading_model(results), [key for name in context.subgroupings for key in results.groups_by(name)]
    main_groups = results.groups_by(next(iter(context.subgroupings)))
    rows = [row for kind in ("miscalibration", "gap") for row in results.rows("findings", kind=kind)]
    rows = [row for row in rows if row.subgroup in groups]
    alike = _alike([row for row in rows if row.model in context.models], model, main_groups)
    in_ranking = [same for same in alike if same[0].metric == context.ranking and same[0].subgroup in main_groups][:1]
    faults = [_fault(results, same) for same in alike if not any(same is other for other in in_ranking)][:_MOST_FAULTS]
    ranking = [_fault(results, same) for same in in_ranking]
    ranking = ranking or list(_largest_gap(results, model, main_groups, is_alone=not rows))
    unassessed = list(_unassessed(results, model))
    sentences = [*faults[:1], *ranking, *unassessed, *_cases_found(results, model), *faults[1:]]
    essential = 1 + bool(ranking and (faults or unassessed))
    further = texts_of([*rows, *results.rows("findings", reason="thin_groups")])
    return Answer(question, sentences or ["The groups could not be compared."], further, essential)


def _alike(rows: list[Any], model: str, main_groups: list[str]) -> list[list[Any]]:
    """Findings that differ only in their model, with the leading model's and the main subgrouping's first."""
    off = {(row.model, row.subgroup, row.metric) for row in rows if row.kind == "miscalibration"}
    alike = defaultdict[tuple[str, ...], list[Any]](list)
    for row in sorted(rows, key=lambda row: row.model != model):
        sides = {(row.model, key, row.metric) for key in (row.subgroup, row.versus_subgroup)}
        if row.kind != "gap":
            alike[row.subgroup, row.reason].append(row)
        elif off.isdisjoint(sides):
            alike[row.subgroup, row.versus_subgroup, row.metric].append(row)
    return sorted(
        alike.values(),
        key=lambda same: (
            same[0].subgroup not in main_groups,
            same[0].model != model,
            -len(same),
            -_least_size(same[0]),
        ),
    )


def _least_size(row: Any) -> float:
    """How large a fault is at the least, by its interval. A gap of 0.05 in C counts like one of 0.25 in a ratio."""
    if row.kind == "miscalibration":
        return max(0.0, 1 - row.upper, 1 - 1 / row.lower if row.lower > 1 else 0.0)
    return max(0.0, row.lower, -row.upper) * (1 if row.metric in CALIBRATION else 5)


def _fault(results: Readout, same: list[Any]) -> str:
    first, is_plural = same[0], len(same) > 1
    who, group = models_named(results, [row.model for row in same]), group_name(results, first.subgroup)
    if first.kind == "gap":
        phrase = gap_phrase(first, group, group_name(results, first.versus_subgroup), is_plural=is_plural)
        blamed = sum(row.reason == "model" for row in same)
        reason = (
            f" Case mix does not explain that for {blamed} of them."
            if blamed and is_plural
            else GAP_REASONS[first.reason]
        )
        return f"{who} {phrase}{gap_values(first, f'{model_name(results, first.model)}: ' * is_plural)}.{reason}"
    text = f"{who} {_FAULTS[first.reason].format(s='s' * (not is_plural))} in {group}"
    if not (estimates := sorted(row.estimate for row in same if isfinite(row.estimate))):
        return f"{text}."
    if first.metric == LEVEL.name:
        sizes = " to ".join(dict.fromkeys(map(times, (estimates[-1], estimates[0]))))
        return f"{text}, predicting {sizes} times the observed risk."
    slopes = " to ".join(dict.fromkeys(number(first.metric, value) for value in (estimates[0], estimates[-1])))
    return f"{text} (slope {slopes})."


def _largest_gap(results: Readout, model: str, groups: list[str], *, is_alone: bool) -> Iterator[str]:
    """Finding none does not show that there is none."""
    ranking, place = results.context.ranking, {"population": results.context.population, "model": model}
    gaps = results.rows("contrasts", **place, contrast="gap", metric=ranking)
    if not (gaps := [row for row in gaps if row.subgroup in groups and is_sound(row)]):
        return
    context, label = results.context, next(iter(results.context.subgroupings.values()))
    # A study by race and sex asks first about race, with the sex held.
    first = next(iter(context.levels.get(groups[0], {})), "")
    by_first = [row for row in gaps if _differences(results, row) == [first]]
    if by_first and len(by_first) < len(gaps):
        gaps, label, is_alone = by_first, context.variables.get(first, first), False
    row = max(gaps, key=lambda row: abs(row.estimate))
    worse, better = (row.subgroup, row.versus_subgroup)[:: 1 if row.estimate < 0 else -1]
    size = with_interval(ranking, Estimate.of(row).negated() if row.estimate < 0 else row)
    where = "" if is_alone else f" in ranking by {in_sentence(label)}"
    text = f"No gap{where} is shown. At the widest, {_it(results, model)} ranks {group_name(results, worse)} worse "
    text += f"than {group_name(results, better)} ({metric_name(ranking)} lower by {size})"
    pair = {"subgroup": row.subgroup, "versus_subgroup": row.versus_subgroup}
    detectable = [gap.detectable for gap in results.rows("detectable_gaps", **place, **pair, metric="uno_c")]
    yield text + (f"; a gap under {detectable[0]:.2f} could be missed." if detectable and detectable[0] > 0 else ".")


def _differences(results: Readout, gap: Any) -> list[str]:
    """The variables in which its two groups differ."""
    own, other = (results.context.levels.get(key, {}) for key in (gap.subgroup, gap.versus_subgroup))
    return [variable for variable, level in own.items() if other.get(variable) != level]


def _unassessed(results: Readout, model: str) -> Iterator[str]:
    """Named where the tables name them."""
    rows = results.rows("findings", reason="thin_groups")
    keys = [key for row in rows for key in results.groups_by(row.subgrouping)]
    thin = [key for key in dict.fromkeys(keys) if not is_sound(results.value(model, results.context.ranking, key))]
    if thin:
        yield f"Too few events to assess in full: {listed((group_name(results, key) for key in thin), 3)}."
    else:
        yield from texts_of(rows[:1])


def _cases_found(results: Readout, model: str) -> Iterator[str]:
    """In the subgrouping where it differs most, beside what true risks would give."""
    if (threshold := main_threshold(results, model)) is None:
        return

    def found(key: str, metric: str = "fnr") -> float:
        return 1 - results.value(model, metric, key, threshold).estimate

    spans = []
    for subgrouping in results.context.subgroupings:
        keys = [key for key in results.groups_by(subgrouping) if is_sound(results.value(model, "fnr", key, threshold))]
        spans += [(min(keys, key=found), max(keys, key=found))] if keys else []
    if not spans:
        return
    low, high = max(spans, key=lambda span: found(span[1]) - found(span[0]))
    if found(high) - found(low) >= _NOTABLE_DIFFERENCE:
        low_end = f"{percent(found(low))} of cases in {group_name(results, low)}"
        high_end = f"{percent(found(high))} in {group_name(results, high)}"
        text = f"At {threshold_label(threshold)}, {_it(results, model)} finds {low_end} and {high_end}"
        expected = [found(key, "expected_fnr") for key in (low, high)]
        yield text + (f"; true risks would find {listed(map(percent, expected))}." if isfinite(sum(expected)) else ".")


def _it(results: Readout, model: str) -> str:
    return model_name(results, model) if len(results.context.models) > 1 else "it"
