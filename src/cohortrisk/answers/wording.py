"""Estimates in a clinician's words."""

from collections.abc import Sequence
from math import isfinite, isnan, nan
from typing import Any

from cohortrisk.answers.readout import Readout
from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import CALIBRATION, LEAST_USEFUL_C, METRICS
from cohortrisk.phrases import in_sentence, listed, quoted, threshold_label

_MOST_DIGITS = 4
_NOTABLE_CHANGE = 0.005


def metric_name(metric: str) -> str:
    return metric and (METRICS[metric].headline or in_sentence(METRICS[metric].label))


def deciding_limits(metric: str, margin: float) -> tuple[float, ...]:
    """The values that a verdict compares this metric with."""
    return (1 / margin, margin) if metric in CALIBRATION else (LEAST_USEFUL_C,) if METRICS[metric].headline else ()


def digits_apart(value: float, digits: int, limits: Sequence[float]) -> int:
    """Enough that a value on one side of a limit does not print as the limit itself."""
    while digits < _MOST_DIGITS and any(1e-9 < abs(value - limit) <= 0.5 * 10**-digits for limit in limits):
        digits += 1
    return digits


def number(metric: str, value: float, decimals: float = nan, limits: Sequence[float] = ()) -> str:
    """With no more `decimals` than it was published with, and without rounding the last of them a second time."""
    digits = METRICS[metric].decimals if metric else 3
    digits = digits_apart(value, int(decimals) if decimals <= digits + 1 else digits, limits)
    return "" if isnan(value) else f"{value:z.{digits}f}"


def with_interval(metric: str, row: Any, limits: Sequence[float] = (), *, signed: bool = False) -> str:
    """As in "0.81, 95% CI 0.70 to 0.93"."""
    decimals = getattr(row, "decimals", nan)
    middle, low, high = (number(metric, value, decimals, limits) for value in (row.estimate, row.lower, row.upper))
    middle = "+" * (signed and row.estimate > 0) + middle
    return middle and middle + (f", 95% CI {low} to {high}" if low and high else "")


def times(observed_over_expected: float) -> str:
    """The predicted risk as a multiple of the observed one."""
    if not observed_over_expected > 0:
        return "many"
    ratio = 1 / observed_over_expected
    return f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 1.5 else 2}f}"


def times_the_risk(observed_over_expected: float) -> str:
    return f"{times(observed_over_expected)} times the observed risk"


def percent(share: float) -> str:
    """Nothing but certainty reads as none or all."""
    if 0 < share < 0.0005 or 0.995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99%"
    return f"{share:.{1 if 0 < share < 0.0995 else 0}%}"


def is_sound(row: Any) -> bool:
    return row.status == Status.OK and isfinite(row.estimate)


def model_name(results: Readout, model: str) -> str:
    return quoted(results.context.model_label(model))


def group_name(results: Readout, key: str) -> str:
    return "everyone" if key == EVERYONE else quoted(results.subgroup_label(key))


def models_named(results: Readout, models: Sequence[str]) -> str:
    """Two at most by name."""
    total = len(results.context.models)
    if len(models) > 2:
        return f"All {total} models" if len(models) == total else f"{len(models)} of {total} models"
    return listed(model_name(results, model) for model in models)


def main_threshold(results: Readout, *models: str) -> float | None:
    """The first at which all these models flag people. A score has cut-offs of its own."""
    first = results.rows(
        "metrics", population=results.context.population, subgroup=EVERYONE, model=models[0], metric="flagged"
    )
    for threshold in dict.fromkeys([*results.context.thresholds, *(row.threshold for row in first)]):
        if all(results.value(model, "flagged", EVERYONE, threshold).estimate > 0 for model in models):
            return threshold
    return None


def change_at_threshold(results: Readout, model: str, versus: str, groups: Sequence[str]) -> list[str]:
    """Who is flagged under `model` in place of `versus`, in the two groups where that changes most differently."""
    if (threshold := main_threshold(results, model, versus)) is None:
        return []

    def both(metric: str, group: str) -> list[float]:
        return [results.value(name, metric, group, threshold).estimate for name in (versus, model)]

    def change(group: str) -> float:
        before, after = both("flagged", group)
        return after - before

    def has_cases(group: str) -> bool:
        return all(is_sound(results.value(name, "fnr", group, threshold)) for name in (versus, model))

    def described(group: str) -> str:
        flagged, missed = (" to ".join(map(percent, both(metric, group))) for metric in ("flagged", "fnr"))
        return f"from {flagged} in {group_name(results, group)}" + f" (missed cases from {missed})" * has_cases(group)

    known = sorted((group for group in groups if isfinite(change(group))), key=change)
    if len(with_cases := list(filter(has_cases, known))) > 1:  # Their cost in missed cases can be told too.
        known = with_cases
    ends = sorted(dict.fromkeys(known[:1] + known[-1:]), key=lambda group: -abs(change(group))) or [EVERYONE]
    at = f"At {threshold_label(threshold)}, the share flagged"
    if not any(abs(change(group)) >= _NOTABLE_CHANGE for group in [*groups, *ends]):
        return [f"{at} barely changes{' in any group' * bool(known)}."]
    return [f"{at} goes {', and '.join(map(described, ends))}."]
