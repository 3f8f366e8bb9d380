"""Pool the estimates of sites, of held-out cohorts, or of the folders of results that sites sent.

A site that happens to have more events also has a smaller standard error, so the usual weights bias a pool of thin
sites, and a site without events has no logarithm. Such sites are pooled untransformed, with variances from their sizes.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cohortrisk.columns import EVERYONE
from cohortrisk.files.schemas import COLUMNS, ESTIMATE, GAP, LIMITS, Status
from cohortrisk.files.tables import conformed, looked_up
from cohortrisk.groups import MOST_DETAILED_GROUPS, UNKNOWN, subgroup_key
from cohortrisk.metrics.catalog import FEW_EVENTS, LEVEL, POOLED, SLOPE, TAIL, headline_metrics
from cohortrisk.metrics.random_effects import Summary, moved_to, random_effects
from cohortrisk.metrics.scales import PLAIN, SCALES, ErrorScale
from cohortrisk.phrases import NOTE_SEPARATOR

KEYS = ["subgroup", "model", "metric", "horizon", "threshold"]
HIDDEN = [Status.WITHHELD.value, Status.BOUNDED.value]
_FEWEST_FOR_OWN_VARIANCE, _FEWEST_FOR_A_SLOPE = 5, 10
_FEWEST_FOR_A_SPREAD = 2
"""Events at the typical site. With fewer, nearly all the scatter between sites is chance."""
_MOST_BIAS = 1 / 3
"""In standard errors of the pooled estimate."""
_Row = dict[str, Any]
# From the sites that have an estimate, those that may be pooled.
Admission = Callable[[pd.DataFrame], pd.DataFrame]


def by_site(metrics: pd.DataFrame, sites: str, levels: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """The rows that are about a known site, with its name in `site`. `levels` has those of each subgroup."""
    own = {key: named for key, named in levels.items() if next(iter(named), "") == sites and named[sites] != UNKNOWN}
    rest = {key: subgroup_key(dict(list(named.items())[1:])) for key, named in own.items()}
    rows = metrics[metrics["subgroup"].isin([key for key in own if rest[key] in levels])]
    site = rows["subgroup"].map({key: named[sites] for key, named in own.items()})
    return rows.assign(site=site, subgroup=rows["subgroup"].map(rest))


def gap_pairs(contrasts: Iterable[pd.DataFrame]) -> list[tuple[str, str]]:
    """The subgroups that these tables compare, each pair the way round that most of them have it."""
    votes = Counter[tuple[str, str]]()
    for table in contrasts:
        gaps = table[table["contrast"] == "gap"]
        votes.update(list(dict.fromkeys(zip(gaps["subgroup"], gaps["versus_subgroup"], strict=True))))
    return [pair for pair in votes if (votes[pair], pair) > (votes[pair[1], pair[0]], pair[::-1])]


def pool_sites(
    metrics: pd.DataFrame, gaps: Sequence[tuple[str, str]] = (), admit: Admission = lambda rows: rows
) -> pd.DataFrame:
    """The table `pooled`, from rows of `metrics` that have a `site`."""
    rows, total = _prepared(metrics), metrics["site"].nunique()
    found = [
        dict(zip(KEYS, place, strict=True))
        | _pooled(own, admit(own[own["is_usable"]]), total, SCALES[POOLED[str(place[2])]])
        for place, own in rows.groupby(KEYS, sort=False, dropna=False)
    ]
    by_group = dict(list(rows.groupby("subgroup")))
    for group, versus in (pair for pair in gaps if by_group.keys() >= {*pair}):
        names = {"subgroup": group, "versus_subgroup": versus}
        for place, own in _differences(by_group[group], by_group[versus]).groupby(KEYS[1:], sort=False, dropna=False):
            row = names | dict(zip(KEYS[1:], place, strict=True), metric=f"{place[1]}{GAP}")
            found.append(row | _pooled(own, admit(own[own["is_usable"]]), total, None))
    return conformed("pooled", pd.DataFrame(found))


def pool_cohorts(metrics: pd.DataFrame, cohorts: Sequence[str]) -> pd.DataFrame:
    """The table `heterogeneity`, in which these populations are the sites."""
    names = headline_metrics(is_timed=True)
    rows = metrics[metrics["population"].isin(cohorts) & metrics["metric"].isin([*names, "expected"])]
    pooled = pool_sites(rows.assign(site=rows["population"])).rename(columns={"sites": "cohorts"})
    return pooled[COLUMNS["heterogeneity"]]


def without_each_site(metrics: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """The main estimates for everyone, pooled again without each site, where these `metrics` hold all that were."""
    rows = _prepared(metrics[metrics["subgroup"] == EVERYONE])
    rows, total = rows[rows["threshold"].isna() & rows["is_usable"]], metrics["site"].nunique()

    def omissions() -> Iterator[_Row]:
        whole = rows.assign(sites=looked_up(rows, pooled, KEYS)["sites"])
        for place, own in whole.groupby(KEYS[1:4], sort=False, dropna=False):
            if 2 < len(own) == own["sites"].iloc[0] <= MOST_DETAILED_GROUPS:
                for site in own["site"]:
                    others = own[own["site"] != site]
                    row = _pooled(others, others, total - 1, SCALES[POOLED[str(place[1])]])
                    yield row | dict(zip(KEYS[1:4], place, strict=True), site=site)

    return conformed(
        "without_site", pd.DataFrame(omissions()).drop(columns=["tau", "i_squared", "scale"], errors="ignore")
    )


def _prepared(metrics: pd.DataFrame) -> pd.DataFrame:
    """With each estimate's `size`, which its variance is inverse to, and the `count` on which its error rests."""
    metrics = metrics if "is_hidden" in metrics else metrics.assign(is_hidden=metrics["status"].isin(HIDDEN))
    rows = metrics[metrics["metric"].isin(POOLED)]
    metric, n, events, estimate = (rows[name] for name in ("metric", "n", "events", "estimate"))
    level = looked_up(rows, metrics[metrics["metric"] == "expected"], ["site", "subgroup", "model", "horizon"])
    expected = n * level["estimate"].fillna((level["at_least"] + level["at_most"]) / 2)
    sizes = {LEVEL.name: expected, "fnr": events, "fpr": n - events, "flagged": n, "net_benefit": n}
    rarer = events * (n - events) / n
    size = np.select([metric == name for name in sizes], list(sizes.values()), rarer)
    count = rarer.mask(metric.isin(["flagged", "fnr", "fpr"]), size * estimate * (1 - estimate))
    # Resampling a site without events finds no variance, and that is its part of the sites' average.
    se = rows["se"].mask((events == 0) & (metric == LEVEL.name), 0)
    is_usable = np.isfinite(estimate) & (size > 0)
    fewest, is_slope = np.minimum(events, n - events), metric == SLOPE.name
    # Counting withheld sites among those with enough events for a slope would tell how many events they have.
    is_usable &= ~is_slope | ((fewest >= _FEWEST_FOR_A_SLOPE) & ~rows["is_hidden"])
    is_hidden = rows["is_hidden"] & ~is_slope & (is_usable | rows["status"].isin(HIDDEN))
    return rows.assign(size=size, count=count, se=se, is_usable=is_usable, is_hidden=is_hidden, fewest=fewest)


def _by_size(rows: pd.DataFrame) -> pd.Series:
    """Variances that follow from sizes alone, with the constant that all the standard errors together give."""
    known = rows[rows["is_usable"] & rows["se"].notna()]
    return ((known["se"] * known["size"]) ** 2).sum() / (known["size"].sum() or np.nan) / rows["size"]


def _differences(group: pd.DataFrame, versus: pd.DataFrame) -> pd.DataFrame:
    """Within each site. A small group's own variance goes with its estimate, so variances are always by size."""
    sides = [
        pd.concat(own.assign(variance=_by_size(own)) for _, own in side.groupby(KEYS, sort=False, dropna=False))
        for side in (group, versus)
    ]
    both = sides[0].merge(sides[1], on=["site", *KEYS[1:]], suffixes=("", "_versus"))
    return both.assign(
        estimate=both["estimate"] - both["estimate_versus"],
        variance=both["variance"] + both["variance_versus"],
        fewest=np.minimum(both["fewest"], both["fewest_versus"]),
        is_usable=both["is_usable"] & both["is_usable_versus"],
        is_hidden=both["is_hidden"] | both["is_hidden_versus"],
    )


def _pooled(every: pd.DataFrame, used: pd.DataFrame, total: int, scale: ErrorScale | None) -> _Row:
    """Of the `used` among `every` site with a row. Without a scale, they are differences with their `variance`."""
    count, row = len(used), {"sites": len(used), "scale": (scale or PLAIN).name}
    with np.errstate(all="ignore"):
        is_thin = count > 1 and scale is not None and _is_thin(used, scale)
        summary = _summary(used, scale, is_thin=is_thin) if count > 1 else None
    if summary is None:
        reason = "fewer than two have an estimate" if count < 2 else "the estimates have no variance"
        return row | {"status": Status.NOT_ESTIMABLE.value, "note": reason}
    # Sites are withheld for having few events, so leaving many out keeps those that happen to have more.
    is_selected = every["is_hidden"].sum() - used["is_hidden"].sum() > max(2, total / 20)
    remarks = {
        f"leaves out {total - count} of {total}": count < total,
        "a prediction interval needs three estimates": count < 3,
        "weighted by size, since events are few": is_thin,
    }
    if every["fewest"].mean() < _FEWEST_FOR_A_SPREAD:
        remarks["no prediction interval, since sites have too few events to show their spread"] = True
        summary = summary._replace(prediction_lower=np.nan, prediction_upper=np.nan, tau=np.nan, i_squared=np.nan)
    doubts = {
        "many are withheld, which biases the rest": is_selected,
        "slopes from few events are too steep": is_thin and _is_too_steep(used, summary),
        "few events in all together": used["fewest"].sum() < FEW_EVENTS,
    }
    notes = remarks | {f"unreliable: {text}": holds for text, holds in doubts.items()}
    row["note"] = NOTE_SEPARATOR.join(text for text, holds in notes.items() if holds)
    row["status"] = (Status.UNRELIABLE if any(doubts.values()) else Status.OK).value
    return row | summary.taken_back(scale or PLAIN)


def _is_thin(rows: pd.DataFrame, scale: ErrorScale) -> bool:
    """The usual weights shift the mean by about half an event a site, against a standard error of their root."""
    has_own = np.isfinite(scale.to(rows["estimate"].to_numpy())) & (rows["se"] > 0)
    has_own &= rows["count"] >= _FEWEST_FOR_OWN_VARIANCE
    return not has_own.all() or len(rows) / 2 / np.sqrt(rows["count"].sum()) > _MOST_BIAS


def _is_too_steep(rows: pd.DataFrame, summary: Summary) -> bool:
    """A slope from few events is too steep by about half of one over their number, and pooling keeps that bias."""
    bias = abs(summary.estimate) * len(rows) / 2 / rows["count"].sum()
    return rows["metric"].iloc[0] == SLOPE.name and bias > (summary.upper - summary.estimate) / 4


def _summary(rows: pd.DataFrame, scale: ErrorScale | None, *, is_thin: bool) -> Summary | None:
    if scale and not is_thin:
        estimates = rows["estimate"].to_numpy()
        return random_effects(scale.to(estimates), (rows["se"].to_numpy() * scale.slope(estimates)) ** 2)
    variances = (_by_size(rows) if scale else rows["variance"]).to_numpy()
    if not (variances > 0).all():
        return None
    summary = moved_to(scale or PLAIN, random_effects(rows["estimate"].to_numpy(), variances))
    return summary if np.isfinite(summary.estimate) else None


def site_findings(sites: pd.DataFrame, margin: float) -> pd.DataFrame:
    """Of sites that sent only their estimates, those whose level is outside the margin and differs from 1.

    `sites` has each one's row of `metrics` for everyone. Without shared replicates, the correction is Bonferroni's.
    """
    rows = sites[(sites["metric"] == LEVEL.name) & (sites["status"] == Status.OK) & (sites["se"] > 0)]
    ratio = rows["estimate"]
    distance = 3 * (ratio - ratio ** (2 / 3)).abs() / rows["se"]  # Of the cube root, in its standard errors.
    rows = rows.assign(p_adjusted=2 * ndtr(-distance) * len(rows), reason=np.where(ratio < 1, "too_high", "too_low"))
    rows = rows[(rows["p_adjusted"] <= 2 * TAIL) & ~ratio.between(1 / margin, margin)]
    return conformed("findings", rows[[*ESTIMATE, *LIMITS, "p_adjusted", "reason"]].assign(kind="miscalibration"))
