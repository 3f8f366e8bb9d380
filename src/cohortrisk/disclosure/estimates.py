"""How far each metric and contrast may be shown."""

import numpy as np
import pandas as pd

from cohortrisk.disclosure import numbers
from cohortrisk.disclosure.numbers import COARSEST_STEP, PEOPLE_PER_STEP, is_few, step_for
from cohortrisk.files.schemas import ESTIMATE, LIMITS, Status
from cohortrisk.files.tables import looked_up
from cohortrisk.groups import range_key
from cohortrisk.metrics.catalog import METRICS, Metric, counts_at_threshold

_VALUES = [*LIMITS, "se", "apparent", "failed_replicates"]
_TOTAL_VALUES = [*LIMITS, "se", "apparent"]
_COARSEST_RATIO = 0.1


def step_of(metric: Metric, rows: pd.DataFrame) -> pd.Series:
    """The one rule for digits: the last stands for at least two people, so that sums and counts do not follow.

    What is not a sum over people divided by their number keeps the digits that readers need. But the level of the
    risks is the mean of its parts' levels, so it too keeps to the rule beside a group of a few people.
    """
    counts = counts_at_threshold(rows)
    if metric.is_total:
        return pd.Series(0.0, rows.index)  # It is rounded as counts are.
    if not metric.scales_with:
        rarer = np.minimum(counts["events"], counts["nonevents"])
        step = step_for(rows, rarer).clip(upper=10.0**-metric.decimals)
        if metric.is_average:
            around = rows["size_around_few"] if metric.is_distance else rows["events_around_few"]
            # The whole and its parts are each rounded, so half the step leaves as much in doubt.
            step = step.clip(lower=(step_for(rows, around) / 2).clip(upper=_COARSEST_RATIO))
        return step
    whole = counts[metric.scales_with]
    if metric.needs_threshold and not metric.part:
        whole = whole * (1 - rows["threshold"])  # A false alarm weighs the threshold's odds.
    if metric.name == "standardized_net_benefit_treat_all":
        whole = whole * np.minimum(counts["events"] / counts["records"] / rows["threshold"], 1)
    return step_for(rows, whole)


def _steps(rows: pd.DataFrame) -> pd.Series:
    by_metric = (step_of(METRICS[str(name)], own) for name, own in rows.groupby("metric"))
    at_cuts = _has(rows, "needs_threshold") | rows["metric"].str.startswith("categor")
    is_guarded = rows["cuts_are_guarded"].where(at_cuts, rows["is_guarded"]) | (rows["metric"] == "kappa")
    # Such shares add up over categories and over groups, so one small count would follow from the exact others.
    has_few = is_few(rows, rows["counted"]) | is_few(rows, rows["n"] - rows["counted"])
    is_guarded |= rows["counted"].notna() & bool(has_few.any())
    return pd.concat(by_metric).reindex(rows.index).where(is_guarded, 0)


def _picked(rows: pd.DataFrame, trait: str) -> pd.Series:
    """For each row, the count that this trait of its metric names."""
    names = rows["metric"].map({m.name: getattr(m, trait) for m in METRICS.values()})
    counts = counts_at_threshold(rows) | {"counted": rows["counted"]}
    return pd.Series(np.select([names == name for name in counts], list(counts.values()), np.nan), rows.index)


def _has(rows: pd.DataFrame, trait: str) -> pd.Series:
    return rows["metric"].isin([name for name, metric in METRICS.items() if getattr(metric, trait)])


def limit_metrics(rows: pd.DataFrame) -> None:
    """Leaves each row's `step`, and whether it `rests_on_few`, for the contrasts."""
    step, counts = _steps(rows), counts_at_threshold(rows)
    has_small_corner = np.any([is_few(rows, counts[name]) for name in ("found", "missed", "alarms", "cleared")], axis=0)
    step = step.mask(has_small_corner, _steps(rows.assign(cuts_are_guarded=True)))
    part, is_total = _picked(rows, "part").mask(rows["metric"] == "observed"), _has(rows, "is_total")
    width = numbers.bound_small_share(rows, _VALUES, part.mask(is_total), _picked(rows, "share_of"))
    numbers.limit_totals(rows, is_total, _TOTAL_VALUES, part)
    numbers.limit_rate(rows, _VALUES, step, is_share=_picked(rows, "part").notna(), may_bound=_has(rows, "scales_with"))
    rows["step"], rows["rests_on_few"] = np.maximum(step, width), width > 0


def limit_contrasts(rows: pd.DataFrame, metrics: pd.DataFrame) -> None:
    """A difference is no finer than either side, or the other side would give it back."""
    metrics = metrics.assign(is_withheld=metrics["status"] == Status.WITHHELD)
    traits = ["step", "rests_on_few", "is_withheld"]
    in_ranges = metrics[metrics["was_ok"]].assign(subgroup=metrics["subgrouping"].map(range_key))
    ranges = in_ranges.groupby(ESTIMATE, dropna=False, as_index=False)[traits].max()
    known = pd.concat([metrics[[*ESTIMATE, *traits]], *([ranges] if len(ranges) else [])])
    sides = [
        looked_up(rows.assign(model=rows[model], subgroup=rows[subgroup]), known, ESTIMATE)[traits].astype(float)
        for model in ("model", "versus_model")
        for subgroup in ("subgroup", "versus_subgroup")
    ]
    steps, rests_on_few, is_withheld = (pd.concat([side[name] for side in sides], axis=1) for name in traits)
    values = [*_VALUES, "p", "p_adjusted"]
    numbers.withhold(rows, is_withheld.max(axis=1) > 0, values, rule=2)

    step = steps.assign(own=_steps(rows)).max(axis=1)
    between_coarse_groups = (rows["contrast"] != "model") & (steps.min(axis=1) > 0) & (rests_on_few.max(axis=1) == 0)
    is_rate, is_total, is_counted = _has(rows, "scales_with"), _has(rows, "is_total"), rows["counted"].notna()
    step = step.mask(between_coarse_groups & is_rate, step.clip(upper=COARSEST_STEP))
    # Where two models disagree on few people, the standard error and p count them.
    is_paired = (rows["contrast"] == "model") & (step > 0) & _picked(rows, "share_of").notna() & ~is_counted
    people_per_unit = PEOPLE_PER_STEP / step
    few_moved = is_paired & is_few(rows, (rows["se"] * people_per_unit) ** 2 / 1.25) & (rests_on_few.max(axis=1) != 1)
    reach = np.ceil(np.maximum(rows["estimate"].abs(), (rows["few"] + 1) / people_per_unit) * 50) / 50
    numbers.bound(rows, few_moved, values, -reach, reach)
    numbers.bound_small_share(rows, _VALUES, rows["counted"].mask(is_total), rows["n"])
    moved = (rows["se"] / rows["weight_per_person"]) ** 2 / 1.25
    numbers.limit_totals(rows, is_total, _TOTAL_VALUES, rows["counted"].fillna(moved), is_signed=~is_counted)
    rows.loc[is_total, ["p", "p_adjusted"]] = np.nan  # They would give the rounded difference back.
    numbers.limit_rate(rows, _VALUES, step, is_share=is_counted, may_bound=is_rate)
    for name in ("p", "p_adjusted"):
        rows.loc[step > 0, name] = numbers.to_digits(rows.loc[step > 0, name]).mask(rests_on_few.max(axis=1) > 0)
    rows.loc[rows["status"] == Status.WITHHELD, ["highest", "lowest"]] = ""
