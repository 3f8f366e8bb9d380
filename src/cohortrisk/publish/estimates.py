"""`metrics` and `contrasts`: each row is exact, approximate or withheld."""

import math
import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortrisk.metrics.catalog import METRICS
from cohortrisk.publish import notes, rounding
from cohortrisk.publish.census import Census
from cohortrisk.publish.rounding import Move, significant
from cohortrisk.publish.rows import CELL, LIMITS, looked_up, noted

SHARES = [name for name, metric in METRICS.items() if metric.share_of]
# Where a small count is rounded, a rate that this could move further says too little to print.
_MOST_SLACK = 0.1


def in_sample(rows: pd.DataFrame, metrics: pd.DataFrame, metric: str, keys: list[str] = CELL) -> pd.Series:
    """A metric for each row, before any correction for optimism."""
    found = looked_up(rows, metrics[metrics["metric"] == metric], keys)
    return found["apparent"].astype(float).fillna(found["estimate"].astype(float))


def judge_metrics(metrics: pd.DataFrame, classification: pd.DataFrame, census: Census) -> pd.DataFrame:
    """The table with each row's `Move`, and `is_exact`, `has_exact_counts` and `has_exact_size`.

    A `shift` of NaN withholds the row.
    """
    exact_counts = census.is_exact(metrics)
    rows = metrics.assign(observed=in_sample(metrics, metrics, "observed"))
    observed, moved = rows["observed"].to_numpy(), census.rounder.observed(rows, exact_counts)
    value = rows["apparent"].fillna(rows["estimate"]).to_numpy(float)
    shift = rounding.level_shift(rows["metric"], value, observed, moved)
    further = moved + np.where(exact_counts, 0, rounding.ratio(rounding.STEP / 2, census.rounder.count(rows["n"])))
    slack, floor = np.abs(rounding.level_shift(rows["metric"], value + shift, moved, further)), np.zeros(len(rows))

    at_cut = [*CELL, "threshold"]
    is_rounded_cut = rows["threshold"].notna().to_numpy() & ~census.has_exact_cut(rows)
    cut = rows[is_rounded_cut]
    counts = looked_up(cut, classification, at_cut)
    cut = cut.assign(
        **counts[["n_flagged", "events_flagged"]],
        **{rate: in_sample(cut, metrics, rate, at_cut) for rate in ("fnr", "fpr")},
    )
    moves = rounding.threshold_moves(cut, exact_counts[is_rounded_cut], census.rounder)
    is_metric = [cut["metric"].to_numpy() == metric for metric in moves]
    for column, values in zip((shift, slack, floor), zip(*moves.values(), strict=True), strict=True):
        column[is_rounded_cut] = np.select(is_metric, values, np.nan)
    is_vague = census.is_small(*corners(cut)) & (slack[is_rounded_cut] > _MOST_SLACK)
    # In a group with no events rounding leaves a PPV at zero, and its interval would tell how many are flagged.
    is_vague |= (slack[is_rounded_cut] == 0) & ~cut["metric"].str.endswith("treat_all").to_numpy(bool)
    shift[np.flatnonzero(is_rounded_cut)[is_vague]] = np.nan
    shift[census.is_withheld(rows)] = np.nan
    return metrics.assign(
        **Move(shift, slack, floor)._asdict(),
        is_exact=exact_counts & (slack == 0) & (shift == 0),
        is_withheld=census.is_withheld(rows),
        has_exact_counts=exact_counts,
        has_exact_size=census.has_exact_size(rows),
    )


def corners(rows: pd.DataFrame) -> list[pd.Series]:
    """The events and the others at or above a threshold, and then those below it."""
    found, false_alarms = rows["events_flagged"], rows["n_flagged"] - rows["events_flagged"]
    return [found, false_alarms, rows["events"] - found, rows["n"] - rows["events"] - false_alarms]


def as_published(judged: pd.DataFrame, digits: ArrayLike = rounding.DIGITS) -> pd.DataFrame:
    """Judged rows with their moves made and their counts hidden."""
    rows = judged.copy()
    move = Move(*(rows[name].to_numpy(float) for name in Move._fields))
    moved = dict(zip(LIMITS, rounding.moved_interval(rows[LIMITS], move), strict=True))
    moved["apparent"] = np.round(rows["apparent"].to_numpy(float) + move.shift, 12)
    if "p" not in rows:
        least = np.where(rows["metric"].isin([*SHARES, "oe_ratio", "oe_ratio_debray", "brier"]), 0, -np.inf)
        most = np.where(rows["metric"].isin([*SHARES, "standardized_net_benefit"]), 1, np.inf)
        moved = {name: np.clip(values, least, most) for name, values in moved.items()}
    se = np.maximum(rows["se"].to_numpy(float), move.floor / 1.96)
    coarse = {"se": se} | (_moved_p(rows, moved["estimate"], se, move.slack) if "p" in rows else {})
    approximate = {name: significant(values, digits) for name, values in moved.items()}
    approximate |= {name: significant(values, 2) for name, values in coarse.items()}
    approximate["failed_replicates"] = np.full(len(rows), np.nan)

    has_value = rows["estimate"].notna()
    is_empty = rows["is_withheld"] | (has_value & np.isnan(moved["estimate"]))
    is_approximate = ~rows["is_exact"] & has_value & ~is_empty
    for name, values in approximate.items():
        rows[name] = rows[name].where(rows["is_exact"], values).mask(is_empty)
    # A replicate fails when it draws nobody of a few, so the number of failures tells how few.
    vague = {note: re.sub(r"\d+ of \d+ replicates", "some replicates", note) for note in rows["note"].unique()}
    rows["note"] = rows["note"].where(rows["is_exact"], rows["note"].map(vague)).mask(is_empty, notes.WITHHELD)
    rows["n"], rows["events"] = rows["n"].where(rows["has_exact_size"]), rows["events"].where(rows["has_exact_counts"])
    lacks_counts = ~rows["has_exact_counts"] & ~is_empty & ~is_approximate
    return noted(noted(rows, is_approximate, notes.APPROXIMATE), lacks_counts, notes.COUNTS_WITHHELD)


def _moved_p(rows: pd.DataFrame, estimate: np.ndarray, se: np.ndarray, slack: np.ndarray) -> dict[str, np.ndarray]:
    """The true p would give the true estimate back. This one is as large as the rounding allows."""
    p, is_moved = rows["p"].to_numpy(float), slack > 0
    z = rounding.ratio(np.maximum(np.abs(estimate) - slack, 0), se, 0)
    moved = p.copy()
    moved[is_moved] = np.maximum(p[is_moved], [math.erfc(value / 2**0.5) for value in z[is_moved].tolist()])
    return {"p": moved, "p_adjusted": np.minimum(1, rows["p_adjusted"].to_numpy(float) * rounding.ratio(moved, p, 1))}
