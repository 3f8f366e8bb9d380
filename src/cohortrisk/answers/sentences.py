"""Each finding as a plain sentence, from its own row."""

from collections.abc import Sequence
from math import isnan
from typing import Any

import pandas as pd

from cohortrisk.answers.readout import Context, Estimate
from cohortrisk.answers.wording import deciding_limits, metric_name, number, times_the_risk, with_interval
from cohortrisk.columns import EVERYONE
from cohortrisk.files.tables import rows_of
from cohortrisk.metrics.catalog import CURVE_RATIO, LEAST_USEFUL_C, LEVEL, METRICS
from cohortrisk.phrases import count_text, in_sentence, threshold_label

VERDICT_SENTENCES = {
    "fit": "{model} is fit to use here: it ranks people well and is calibrated.",
    "probably_fit": "{model} is probably fit to use here: it ranks people well, and is probably calibrated.",
    "outranked": "{model} is calibrated, but {versus_model}, which is too, ranks people better.",
    "miscalibrated": "{model} is not fit to use as it stands: it is miscalibrated.",
    "probably_miscalibrated": "{model} is probably miscalibrated.",
    "uneven": "{model} is not fit to use for everyone: it is unevenly calibrated.",
    "harmful": "{model} is not fit to use at {threshold}: treating everyone, or nobody, does better.",
    "drifted": "{model} is no longer fit to use: it has drifted.",
    "no_ranking": f"{{model}} is not fit to use: it ranks people too poorly, with a C-index below {LEAST_USEFUL_C}.",
    "cannot_tell": "These data cannot tell whether {model} is fit to use{unsure}.",
    "circular": "{model} looks calibrated, but was recalibrated on these same people.",
    "ranks_only": "{model} ranks people well, but its calibration was not assessed.",
    "unscored": "{model} scored nobody who can be assessed here.",
}
_SENTENCES = {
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
    "awaited": "The outcomes of {period} are still coming in, so no verdict rests on its {count}.",
    "shift_untested": "No shift was tested for, since the latest period or those before it have too few records.",
    "too_few_periods": "Drift was not tested, since fewer than two spans of time have enough events and follow-up.",
    "thin_groups": "Some groups by {subgrouping} could not be assessed in full, for lack of events or follow-up.",
    "heavy_weights": "A few records carry most of the weight{in_group}, so no finding rests on those estimates. "
    "Check the sampling weights.",
}
_NOTABLE = 1.1
"""Where both groups are this far from 1, on opposite sides, neither is served well."""
GAP_REASONS = {"model": " That is the model's fault.", "case_mix": " Case mix can explain that.", "": ""}


def with_text(findings: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Rows that have their text keep it."""
    for name in ("period", "versus_period"):
        ends = findings[[f"{name}_from", f"{name}_to"]].to_numpy()
        findings = findings.assign(**{name: [_span(first, last, context.periods) for first, last in ends]})
    has_horizons, texts = findings["horizon"].nunique() > 1, []
    for row in rows_of(findings):
        when = f"At {context.duration(row.horizon)}: " if has_horizons and not isnan(row.horizon) else ""
        texts.append(row.text or when + _sentence(row, context) + _among_complete(row))
    return findings.assign(text=pd.Series(texts, findings.index, object))


def verdict_sentence(row: Any, model: str, versus_model: str) -> str:
    words = {"threshold": threshold_label(row.threshold), "unsure": _why_unsure(row)}
    return VERDICT_SENTENCES[row.reason].format(model=model, versus_model=versus_model, **words)


def _why_unsure(row: Any) -> str:
    if row.unsure not in METRICS:
        return ": it looks miscalibrated among those with no imputed input" if row.unsure else ""
    what = "level" if row.unsure == LEVEL.name else metric_name(row.unsure)
    settled = "" if isnan(row.events_needed) else f", and about {row.events_needed:,.0f} events would settle it"
    return f": its {what} is unsure{settled}"


def _sentence(row: Any, context: Context) -> str:
    # A comma in a name would read as the sentence's own.
    model, versus_model = (
        f"“{label}”" if "," in label else label for label in map(context.model_label, (row.model, row.versus_model))
    )
    if row.kind == "shift":
        return _shift(row, model, context)
    group, versus = (context.groups.get(key, key) for key in (row.subgroup, row.versus_subgroup))
    metric, is_single = metric_name(row.metric), row.kind in ("verdict", "miscalibration") and row.metric
    interval = with_interval(row.metric, row, deciding_limits(row.metric, context.margin) if is_single else ())
    if row.kind == "verdict" and metric:
        at = "" if isnan(row.threshold) else f" at {threshold_label(row.threshold)}"
        return f"{model}: {metric}{at} {interval or 'not shown'}; {row.reason}."
    if row.kind == "verdict" and row.reason in VERDICT_SENTENCES:
        return verdict_sentence(row, model, versus_model)
    if row.kind == "better_model":
        by = f" ({metric} higher by {interval})" if interval else ""
        return f"{model} ranks people better than {versus_model}{by}."
    if row.kind == "gap":
        return f"{model} {gap_phrase(row, f'“{group}”', f'“{versus}”')}{gap_values(row)}.{GAP_REASONS[row.reason]}"
    if row.reason == "short_follow_up":
        remedy = "" if isnan(row.estimate) else f" A horizon of {context.duration(row.estimate)} would do."
        return f"Too few people were followed to the horizon for a reliable estimate.{remedy}"
    in_group = "" if row.subgroup == EVERYONE else f" in “{group}”"
    in_group += f" near the threshold of {threshold_label(row.threshold)}" if row.metric == CURVE_RATIO.name else ""
    values = f" ({metric} {interval})" if metric and interval else ""
    if values and row.kind == "miscalibration" and METRICS[row.metric].faults == LEVEL.faults:
        values = f": it predicts {times_the_risk(row.estimate)}{values}"
    if row.kind == "drift":
        return f"{model} has drifted{in_group}: its {metric} {_drift(row, interval)}."
    return _SENTENCES[row.reason].format(
        model=model,
        versus_model=versus_model,
        group=group,
        in_group=in_group,
        values=values,
        count=_count(row),
        period=row.period,
        population=context.populations.get(row.population, row.population),
        subgrouping=in_sentence(context.subgroupings.get(row.subgrouping, row.subgrouping)),
    )


def gap_phrase(row: Any, group: str, versus: str, *, is_plural: bool = False) -> str:
    ratios = [row.subgroup_estimate, row.versus_estimate]
    if METRICS[row.metric].better:
        return f"{'rank' if is_plural else 'ranks'} people less well in {group} than in {versus}"
    if min(ratios) < 1 / _NOTABLE and max(ratios) > _NOTABLE:
        return f"{'err' if is_plural else 'errs'} in opposite directions in {group} and {versus}"
    if row.metric == LEVEL.name:
        return f"{'are' if is_plural else 'is'} further from the observed risk in {group} than in {versus}"
    return f"{'have' if is_plural else 'has'} a calibration slope further from 1 in {group} than in {versus}"


def gap_values(row: Any, whose: str = "") -> str:
    sides = [number(row.metric, value) for value in (row.subgroup_estimate, row.versus_estimate)]
    if not all([*sides, interval := with_interval(row.metric, row)]):
        return ""
    return f" ({whose}{metric_name(row.metric)} {sides[0]} against {sides[1]}; difference {interval})"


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


def _drift(row: Any, interval: str) -> str:
    after, before = (number(row.metric, value) for value in (row.subgroup_estimate, row.versus_estimate))
    verb = "rose" if row.estimate > 0 else "fell"
    along = " along a trend" if row.reason == "trend" else ""
    return f"{verb}{along} from {before} in {row.versus_period} to {after} in {row.period} (change {interval})"


def _shift(row: Any, model: str, context: Context) -> str:
    is_share = row.reason != "mean_score" or row.model not in context.scores
    after, before = (
        f"{100 * value:.3g}%" if is_share else f"{value:.4g}" for value in (row.subgroup_estimate, row.versus_estimate)
    )
    at = "by its rule" if isnan(row.threshold) else f"at {threshold_label(row.threshold)}"
    what = {
        "share_unscored": f"the share that {model} left unscored",
        "mean_score": f"the mean {'risk' if is_share else 'score'} from {model}",
        "share_flagged": f"the share that {model} flags {at}",
        "share_missing": f"the share missing {in_sentence(context.variables.get(row.variable, row.variable))}",
    }[row.reason]
    if isnan(row.subgroup_estimate + row.versus_estimate):
        return f"In {row.period}, {what} differs from that in {row.versus_period}."
    verb = "rose" if row.subgroup_estimate > row.versus_estimate else "fell"
    return f"In {row.period}, {what} {verb} to {after}, from {before} in {row.versus_period}."


def _count(row: Any) -> str:
    if isnan(row.n) or isnan(row.estimate):
        return "few records" if row.reason == "unassessed" else "a few records"
    share = "under 1%" if row.estimate < 0.01 else f"{row.estimate:.0%}"
    count = count_text(row.n, is_rounded="n" in row.rounded.split())
    return f"{count} record{'s' * (row.n != 1)} ({share})"


def _among_complete(row: Any) -> str:
    if isnan(row.complete_estimate):
        return ""
    what, no_fault = ("it", 1) if row.kind == "miscalibration" else ("the difference", 0)
    still_holds = row.complete_upper < no_fault if row.estimate < no_fault else row.complete_lower > no_fault
    interval = with_interval(row.metric, Estimate(row.complete_estimate, row.complete_lower, row.complete_upper))
    if still_holds:
        return f" It also holds among complete records, but imputation changes its size: there {what} is {interval}."
    return f" This depends on the imputed inputs: among complete records {what} is {interval}."
