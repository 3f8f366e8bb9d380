"""Each finding as a plain sentence, from its own row."""

from collections.abc import Mapping, Sequence
from math import isnan, nan
from typing import Any

import pandas as pd

from cohortrisk.answers.readout import Context
from cohortrisk.columns import EVERYONE
from cohortrisk.metrics.catalog import LEAST_USEFUL_C, LEVEL, METRICS, SLOPE
from cohortrisk.phrases import count_text, in_sentence, threshold_label

_SENTENCES = {
    "fit": "{model} is fit to use here: it ranks people well and is calibrated.",
    "outranked": "{model} is calibrated, but {versus_model}, which is too, ranks people better.",
    "miscalibrated": "{model} is not fit to use as it stands: it is miscalibrated.",
    "no_ranking": f"{{model}} is not fit to use: it ranks people too poorly, with a C-index below {LEAST_USEFUL_C}.",
    "cannot_tell": "These data cannot tell whether {model} is fit to use.",
    "circular": "{model} was recalibrated on these same people, so its calibration here shows nothing.",
    "ranks_only": "{model} ranks people well, but its calibration was not assessed.",
    "repaired": "{model} repairs {versus_model}: it is calibrated.",
    "too_high": "{model} overestimates risk{in_group}{values}.",
    "too_low": "{model} underestimates risk{in_group}{values}.",
    "too_extreme": "{model} gives risks that vary too much{in_group}{values}.",
    "too_narrow": "{model} gives risks that vary too little{in_group}{values}.",
    "population": "{model} is calibrated overall, but not in {population}{values}.",
    "inverted": "{model} ranks people backwards{values}. Check whether it predicts being free of the event.",
    "model_withheld": "{model} was not saved to the results, because part of it rests on too few people.",
    "coefficient_withheld": "{model} has a coefficient that is withheld, because it rests on too few people.",
    "imputed": "{model}: inputs were imputed for {count}.",
    "unscored": "{model} gave no risk for {count}, which its results leave out.",
    "rule_unknown": "{model}: a missing value leaves its rule open for {count}, which count as not treated.",
    "unassessed": "The group “{group}” cannot be assessed, since its follow-up ends before the horizon. "
    "All results leave out its {count}.",
    "too_recent": "It is too early to judge {period}, since too few were followed to the horizon. Those records still "
    "count in the results for all periods together.",
    "too_few_periods": "Drift was not tested, since fewer than two spans of time have enough events and follow-up.",
    "heavy_weights": "A few records carry most of the weight{in_group}, so no finding rests on those estimates. "
    "Check the sampling weights.",
}
_GAPS = {
    LEVEL.name: "{model} is further from the observed risk in {group} than in {versus_group}",
    SLOPE.name: "{model} has a calibration slope further from 1 in {group} than in {versus_group}",
}
_NOTABLE = 1.1
"""Where both groups are this far from 1, on opposite sides, neither is served well."""
_OPPOSITE_GAP = "{model} errs in opposite directions in {group} and {versus_group}"
_RANKING_GAP = "{model} ranks people less well in {group} than in {versus_group}"


def with_text(findings: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Rows that have their text keep it."""
    for name in ("period", "versus_period"):
        ends = findings[[f"{name}_from", f"{name}_to"]].to_numpy()
        findings = findings.assign(**{name: [_span(first, last, context.periods) for first, last in ends]})
    has_horizons, texts = findings["horizon"].nunique() > 1, []
    for row in findings.to_dict("records"):
        when = f"At {context.duration(row['horizon'])}: " if has_horizons and not isnan(row["horizon"]) else ""
        texts.append(row["text"] or when + _sentence(row, context) + _among_complete(row))
    return findings.assign(text=pd.Series(texts, findings.index, object))


def _sentence(row: Mapping[Any, Any], context: Context) -> str:
    names = {name: context.models.get(row[name], row[name]) for name in ("model", "versus_model")}
    # A comma in a name would read as the sentence's own.
    names = {name: f"“{label}”" if "," in label else label for name, label in names.items()}
    group, versus = (context.groups.get(row[name], row[name]) for name in ("subgroup", "versus_subgroup"))
    metric, interval = (
        _short_name(row["metric"]),
        _interval(row["metric"], row["estimate"], row["lower"], row["upper"], row["decimals"]),
    )
    if row["kind"] == "verdict" and metric:
        at = "" if isnan(row["threshold"]) else f" at {threshold_label(row['threshold'])}"
        return f"{names['model']}: {metric}{at} {interval or 'not shown'}; {row['reason']}."
    if row["kind"] == "verdict" and row["reason"] == "unscored":
        return f"{names['model']} scored nobody who can be assessed here."
    if row["kind"] == "better_model":
        by = f" ({metric} higher by {interval})" if interval else ""
        return f"{names['model']} ranks people better than {names['versus_model']}{by}."
    if row["kind"] == "gap":
        sides = [_number(row["metric"], row[name]) for name in ("subgroup_estimate", "versus_estimate")]
        values = f" ({metric} {sides[0]} against {sides[1]}; difference {interval})" if all([*sides, interval]) else ""
        sentence = _GAPS.get(row["metric"], _RANKING_GAP)
        ratios = [row["subgroup_estimate"], row["versus_estimate"]]
        if row["metric"] in _GAPS and min(ratios) < 1 / _NOTABLE and max(ratios) > _NOTABLE:
            sentence = _OPPOSITE_GAP
        return sentence.format(**names, group=f"“{group}”", versus_group=f"“{versus}”") + f"{values}."
    if row["reason"] == "short_follow_up":
        remedy = "" if isnan(row["estimate"]) else f" A horizon of {context.duration(row['estimate'])} would do."
        return f"Too few people were followed to the horizon for a reliable estimate.{remedy}"
    in_group = "" if row["subgroup"] == EVERYONE else f" in “{group}”"
    values = f" ({metric} {interval})" if metric and interval else ""
    if row["kind"] == "drift":
        return f"{names['model']} has drifted{in_group}: its {metric} {_drift(row, interval)}."
    words = {"group": group, "in_group": in_group, "values": values, "count": _count(row), "period": row["period"]}
    population = context.populations.get(row["population"], row["population"])
    return _SENTENCES[row["reason"]].format(**names, **words, population=population)


def _short_name(metric: str) -> str:
    return metric and (METRICS[metric].headline or in_sentence(METRICS[metric].label))


def _span(first: str, last: str, shown: Sequence[str] | None) -> str:
    """It names no period outside those `shown`, which would date a few people's visits."""
    if first and shown is not None:
        if not shown:
            return "some periods"
        if first > shown[-1]:
            return f"the periods after {shown[-1]}"
        if last < shown[0]:
            return f"the periods before {shown[0]}"
        first, last = max(first, shown[0]), min(last, shown[-1])
    return first if first == last else f"{first} to {last}"


def _drift(row: Mapping[Any, Any], interval: str) -> str:
    after, before = (_number(row["metric"], row[name]) for name in ("subgroup_estimate", "versus_estimate"))
    verb = "rose" if row["estimate"] > 0 else "fell"
    along = " along a trend" if row["reason"] == "trend" else ""
    return f"{verb}{along} from {before} in {row['versus_period']} to {after} in {row['period']} (change {interval})"


def _count(row: Mapping[Any, Any]) -> str:
    if isnan(row["n"]) or isnan(row["estimate"]):
        return "few records" if row["reason"] == "unassessed" else "a few records"
    share = "under 1%" if row["estimate"] < 0.01 else f"{row['estimate']:.0%}"
    count = count_text(row["n"], is_rounded="n" in row["rounded"].split())
    return f"{count} record{'s' * (row['n'] != 1)} ({share})"


def _among_complete(row: Mapping[Any, Any]) -> str:
    if isnan(row["complete_estimate"]):
        return ""
    what, no_fault = ("it", 1) if row["kind"] == "miscalibration" else ("the difference", 0)
    still_holds = row["complete_upper"] < no_fault if row["estimate"] < no_fault else row["complete_lower"] > no_fault
    interval = _interval(row["metric"], row["complete_estimate"], row["complete_lower"], row["complete_upper"])
    if still_holds:
        return f" It also holds among complete records, but imputation changes its size: there {what} is {interval}."
    return f" This depends on the imputed inputs: among complete records {what} is {interval}."


def _number(metric: str, value: float, decimals: float = nan) -> str:
    """With no more `decimals` than it was published with, and without rounding the last of them a second time."""
    digits = METRICS[metric].decimals if metric else 3
    return "" if isnan(value) else f"{value:z.{int(decimals) if decimals <= digits + 1 else digits}f}"


def _interval(metric: str, estimate: float, lower: float, upper: float, decimals: float = nan) -> str:
    middle, low, high = (_number(metric, value, decimals) for value in (estimate, lower, upper))
    return middle and middle + (f", 95% CI {low} to {high}" if low and high else "")
