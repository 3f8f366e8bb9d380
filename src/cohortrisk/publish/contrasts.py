"""A contrast moves with the estimates that it compares, or it would give their true values back."""

import numpy as np
import pandas as pd

from cohortrisk.groups import range_key
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.publish import rounding
from cohortrisk.publish.census import Census
from cohortrisk.publish.estimates import as_published
from cohortrisk.publish.rows import CELL, ESTIMATE, PAIR, looked_up

_COMPARED = [*ESTIMATE, "versus_subgroup"]
_NEED_TWO_MODELS = [name for name, metric in METRICS.items() if metric.needs_two_models]


def published_contrasts(
    contrasts: pd.DataFrame, metrics: pd.DataFrame, movements: pd.DataFrame, census: Census
) -> pd.DataFrame:
    """`metrics` are judged, and so are `movements`: the counts of people whom a second model moves."""
    other_side = _versus(contrasts)
    rows = contrasts.assign(
        is_withheld=census.is_withheld(contrasts) | census.is_withheld(other_side),
        has_exact_counts=census.is_exact(contrasts),
        has_exact_size=census.has_exact_size(contrasts),
        both_exact=census.is_exact(contrasts) & (census.is_exact(other_side) | other_side["n"].isna()),
        digits=rounding.DIGITS,
    )
    is_pair, needs_both = rows["versus_model"] != "", rows["metric"].isin(_NEED_TWO_MODELS)
    gaps = _between_groups(rows[~is_pair], metrics, census)
    differences = _between_models(rows[is_pair & ~needs_both], [metrics.assign(versus_subgroup=""), gaps], census)
    agreements = _reclassified(rows[needs_both], differences, movements, census)
    parts = [part for part in (gaps, differences, agreements) if len(part)]
    if not parts:
        return contrasts
    judged = pd.concat(parts).sort_index()
    published = as_published(judged, judged["digits"])
    return published.assign(
        versus_n=contrasts["versus_n"].where(census.has_exact_size(other_side)),
        versus_events=contrasts["versus_events"].where(census.is_exact(other_side)),
        **{name: contrasts[name].where(published["estimate"].notna(), "") for name in ("highest", "lowest")},
    )


def _versus(rows: pd.DataFrame) -> pd.DataFrame:
    subgroup = rows["versus_subgroup"].where(rows["versus_subgroup"] != "", rows["subgroup"])
    return rows.assign(subgroup=subgroup, n=rows["versus_n"], events=rows["versus_events"])


def _between_groups(rows: pd.DataFrame, metrics: pd.DataFrame, census: Census) -> pd.DataFrame:
    is_range = rows["contrast"] == "range"
    sides = rows["highest"].where(is_range, rows["subgroup"]), rows["lowest"].where(is_range, rows["versus_subgroup"])
    shown = metrics.assign(shown=as_published(metrics)["estimate"])
    own, other = (looked_up(rows.assign(subgroup=side), shown, ESTIMATE) for side in sides)
    is_exact = own["is_exact"].eq(True) & other["is_exact"].eq(True)

    # A range's counts are sums over groups, which are known only if every group's are.
    subgrouping = {group.subgroup: range_key(group.subgrouping) for group in census.people.groups}
    by_range = metrics.assign(subgroup=metrics["subgroup"].map(subgrouping)).groupby(CELL)["has_exact_counts"].all()
    has_sums = looked_up(rows, by_range.reset_index(), CELL)["has_exact_counts"].eq(True)
    return rows.assign(
        # From the printed values: a difference printed to as many digits would give more of theirs.
        shift=(own["shown"] - other["shown"] - rows["estimate"]).mask(is_exact, 0),
        finer_shift=own["shift"] - other["shift"],
        slack=own["slack"] + other["slack"],
        floor=np.maximum(own["floor"], other["floor"]),
        is_exact=is_exact,
        has_exact_counts=rows["has_exact_counts"] | has_sums,
        has_exact_size=rows["has_exact_size"] | has_sums,
    )


def _between_models(rows: pd.DataFrame, singles: list[pd.DataFrame], census: Census) -> pd.DataFrame:
    """Two models' difference in a metric, a gap or a range."""
    single = pd.concat([part for part in singles if len(part)] or singles)
    single["value"] = single["estimate"] + single.get("finer_shift", single["shift"]).fillna(single["shift"])
    single["size"] = single["n"] + (single["versus_n"].fillna(0) if "versus_n" in single else 0)
    own, other = (looked_up(rows.assign(model=rows[side]), single, _COMPARED) for side in ("model", "versus_model"))
    size = rows["n"] + rows["versus_n"].where(rows["versus_subgroup"] != "", 0)
    unshared = own["size"] + other["size"] - 2 * size
    is_same, at_cut = unshared == 0, rows["threshold"].notna()

    has_sums = is_same & own["has_exact_counts"].eq(True)
    has_exact_cuts = np.all(
        [census.has_exact_cut(side, model) for side in (rows, _versus(rows)) for model in ("model", "versus_model")], 0
    )
    is_exact = (own["is_exact"].eq(True) & other["is_exact"].eq(True)).where(
        is_same, rows["both_exact"] & (~at_cut | has_exact_cuts)
    )
    # On other people than the models' own, counts at a threshold would give away those of the people left out.
    is_rebuilt = (is_same | (at_cut & (unshared < census.min_cell))) & ~is_exact
    shift = (own["value"] - other["value"] - rows["estimate"]).where(
        is_rebuilt, np.where(at_cut & ~is_exact, np.nan, 0)
    )
    # Both models share the rounding of the group's events, but not that of the events flagged.
    slack = (own["slack"] + other["slack"]).where(at_cut, (own["slack"] - other["slack"]).abs())
    return rows.assign(
        shift=shift,
        slack=slack.where(is_rebuilt, 0),
        floor=np.maximum(own["floor"], other["floor"]).where(is_rebuilt, 0),
        is_exact=is_exact.astype(bool),
        has_exact_counts=rows["has_exact_counts"] | has_sums,
        has_exact_size=rows["has_exact_size"] | has_sums,
        digits=np.where(is_same, rounding.DIGITS, 2),
    )


def _reclassified(
    rows: pd.DataFrame, differences: pd.DataFrame, movements: pd.DataFrame, census: Census
) -> pd.DataFrame:
    """An NRI is a net count of people over a total, so the net count is rounded."""
    metric = rows["metric"]
    found = looked_up(rows, movements, PAIR)
    by_category = metric.str.startswith("categorical") | (metric == "kappa")
    is_open = found["categories_exact"].where(by_category, found["ranks_exact"]).eq(True) | (metric == "spearman")
    is_exact = is_open & rows["both_exact"]

    shift, slack, floor = np.zeros((3, len(rows)))
    for suffix, rate, total in [("_events", "fnr", rows["events"]), ("_nonevents", "fpr", rows["n"] - rows["events"])]:
        whole = metric.str.removesuffix(suffix)
        part = looked_up(rows.assign(metric=whole + suffix), rows, [*PAIR, "metric"])
        value, person = part["apparent"].fillna(part["estimate"]), rounding.ratio(1, census.rounder.count(total))
        net = census.rounder.to_step(value * total)
        moved = np.clip(net * person, -1, 1) - value
        error = rounding.STEP / 2 * person
        if len(census.categories) == 1:
            # Then it is the difference in a rate, and must not be rounded a second way.
            same = rows.assign(metric=rate, threshold=census.categories[0])
            twin = looked_up(same, differences, [*_COMPARED, "versus_model"])
            moved, error = np.where(by_category, -twin["shift"], moved), np.where(by_category, twin["slack"], error)
        applies = whole.isin(["nri", "categorical_nri"]) & ~is_exact
        shift, slack = shift + np.where(applies, moved, 0), slack + np.where(applies, error, 0)
        floor = floor + np.where(applies, census.rounder.least_half_width * person, 0)
    shift = np.where((metric == "kappa") & found["has_few"].eq(True), np.nan, shift)
    digits = np.where(metric == "kappa", 2, rounding.DIGITS)
    return rows.assign(shift=shift, slack=slack, floor=floor, is_exact=is_exact, digits=digits)
