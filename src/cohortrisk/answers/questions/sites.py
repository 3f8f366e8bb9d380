"""Where does a model fail, and what should a new site expect?"""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from cohortrisk.answers.answer import Answer, leading_model, texts_of
from cohortrisk.answers.readout import Readout
from cohortrisk.answers.wording import group_name, is_sound, metric_name, model_name, number, times, with_interval
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import GAP
from cohortrisk.metrics.catalog import LEVEL, SLOPE, SLOPE_WITHIN_SITES, is_within_margin
from cohortrisk.phrases import listed

ORDER = 14
_MOST_NAMED = 4


def answer(results: Readout) -> Answer | None:
    if not (sites := results.groups_by(results.context.sites)):
        return None
    model = leading_model(results)
    rows = [row for row in results.rows("findings", kind="miscalibration") if row.subgroup in sites]
    faults = list(_faults(results, model, sites, [row for row in rows if row.model == model]))
    sentences = [faults[0], *_new_site(results, model), *faults[1:], *_level_by_site(results, model)]
    sentences += _gaps(results, model)
    return Answer("Where does it fail, and what should a new site expect?", sentences, texts_of(rows), essential=2)


def _faults(results: Readout, model: str, sites: list[str], rows: list[Any]) -> Iterator[str]:
    name, levels = model_name(results, model), [row for row in rows if row.metric == LEVEL.name]
    parts = []
    for reason, verb in {"too_high": "overestimates", "too_low": "underestimates"}.items():
        worst_first = sorted(
            (row for row in levels if row.reason == reason), key=lambda row: row.estimate, reverse=reason == "too_low"
        )
        named = [f"{group_name(results, row.subgroup)} ({times(row.estimate)})" for row in worst_first]
        parts += [f"{verb} risk at {listed(named, _MOST_NAMED)}"] if named else []
    if parts:
        count = f"{len(levels)} of {len(sites)} sites"
        yield f"The level is off at {count}. {name} {', and '.join(parts)}. Brackets give predicted over observed risk."
    else:
        thin = sum(not is_sound(results.value(model, LEVEL.name, key)) for key in sites)
        unsure = f", though {thin} have too few events to tell" if thin else ""
        yield f"None of {len(sites)} sites is shown to differ from the rest in the level of {name}{unsure}."
    if slopes := [row for row in rows if row.metric != LEVEL.name]:
        named = [f"{group_name(results, row.subgroup)} ({number(row.metric, row.estimate)})" for row in slopes]
        yield f"The slope is off at {listed(named, _MOST_NAMED)}."


def _new_site(results: Readout, model: str) -> Iterator[str]:
    for row in results.rows("pooled", subgroup=EVERYONE, model=model, metric=LEVEL.name):
        if not (is_sound(row) and isfinite(row.prediction_lower + row.prediction_upper)):
            yield "These sites are too few or small to say what a new one should expect, so it should check."
            continue
        is_safe = is_within_margin(row.prediction_lower, row.prediction_upper, results.context.margin)
        advice = "which is within the margin" if is_safe else "so it should check the level and recalibrate before use"
        reach = f"{times(row.prediction_upper)} to {times(row.prediction_lower)}"
        yield f"A new site should expect predictions of {reach} times its observed risk, {advice}."


def _level_by_site(results: Readout, model: str) -> Iterator[str]:
    overall, within = (results.value(model, metric.name).estimate for metric in (SLOPE, SLOPE_WITHIN_SITES))
    is_right = [is_within_margin(slope, slope, results.context.margin) for slope in (overall, within)]
    if isfinite(overall) and is_right == [False, True]:
        yield f"The fault is the level by site: the slope is {overall:.2f} overall, but {within:.2f} within sites."


def _gaps(results: Readout, model: str) -> Iterator[str]:
    """The largest of each kind, taken within sites."""
    for metric in (LEVEL.name, results.context.ranking):
        if gaps := [row for row in results.rows("pooled", model=model, metric=metric + GAP) if is_sound(row)]:
            row = max(gaps, key=lambda row: abs(row.estimate))
            pair = f"{group_name(results, row.subgroup)} less {group_name(results, row.versus_subgroup)}"
            size = with_interval(metric, row, signed=True)
            yield f"Within sites, the largest gap in {metric_name(metric)} is {pair} ({size})."
