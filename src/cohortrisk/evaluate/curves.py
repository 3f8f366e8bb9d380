"""Curves, on fixed grids so that no point is an individual's value."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.metrics.followup import Block, Followup
from cohortrisk.metrics.inference import percentile_interval, widen_extreme_shares
from cohortrisk.metrics.measures.smooth_calibration import Curve, coefficients_in
from cohortrisk.metrics.scored import Scored

# Finer among low risks, where most people and most decisions are.
RISK_GRID = np.r_[1:5, 5:100:5, 100:300:10, 300:500:20, 500:1000:50] / 1000
_DISTRIBUTION_EDGES = np.r_[0:100:10, 100:200:25, 200:500:50, 500:1001:100] / 1000
_LEAST_CURVE_END = 0.3
_TIME_STEPS = 10


class ReplicatedTable(NamedTuple):
    """Rows of tables that need replicates."""

    measure: Callable[[Block], np.ndarray]
    """Values with one column for each of a block's."""
    tabulate: Callable[[np.ndarray], dict[str, Rows]]
    """From the estimates and all their replicates to each table's rows."""


def threshold_grid(risks: list[np.ndarray]) -> np.ndarray:
    """The grid up to 30%, or as far as any model's top percentile."""
    scored = (risk[~np.isnan(risk)] for risk in risks)
    end = max([_LEAST_CURVE_END, *(np.quantile(risk, 0.99) for risk in scored if risk.size)])
    return RISK_GRID[: np.searchsorted(RISK_GRID, end, "right")]


def observed_band(draws: np.ndarray, records: np.ndarray | int, df: float) -> Rows:
    limits = widen_extreme_shares(draws[:, 0], *percentile_interval(draws, df), np.asarray(records))
    return {"observed": draws[:, 0].copy(), "lower": limits[0], "upper": limits[1]}


def calibration_curve(scored: Scored, mean: Scored, df: float) -> ReplicatedTable:
    curve, followup = scored.once(Curve), scored.followup
    low, high = mean.quantiles(np.array([0.01, 0.99]))
    grid = RISK_GRID[np.searchsorted(RISK_GRID, low) : np.searchsorted(RISK_GRID, high, "right")]
    counts = {
        "n": followup.size,
        "events": followup.events,
        "n_below": np.searchsorted(scored.ascending, grid),
    }

    def measure(block: Block) -> np.ndarray:
        return curve.linear(curve.link.of_risk(grid), block.once(coefficients_in, curve))

    def tabulate(linear: np.ndarray) -> dict[str, Rows]:
        draws = curve.link.to_risk(linear)
        lower, upper = percentile_interval(draws, df)
        if (np.diff(draws[:, 0]) >= 0).all():
            # Below the lowest events the spline's slope is unknown, and its band would flare toward 100%.
            upper = np.minimum.accumulate(upper[::-1])[::-1]
        band = {"observed": draws[:, 0].copy(), "lower": lower, "upper": upper}
        return {"calibration_curve": {"risk": grid, **band, **counts}}

    return ReplicatedTable(measure, tabulate)


def incidence(followup: Followup, df: float) -> ReplicatedTable:
    times = np.append(followup.horizon * np.arange(1, _TIME_STEPS) / _TIME_STEPS, followup.horizon)
    completed = followup.completed
    ends = np.searchsorted(completed.time, times, "right")
    steps = [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]
    at_risk = followup.size - np.searchsorted(followup.time, times)
    counts = {
        "n": followup.size,
        "events": followup.events,
        "at_risk": at_risk,
        "events_so_far": np.cumsum([completed.is_event[step].sum() for step in steps]),
    }

    def measure(block: Block) -> np.ndarray:
        block = block.completed
        return np.cumsum([block.complete_sums(completed.is_event, step)[0] for step in steps], 0) / block.total

    def tabulate(draws: np.ndarray) -> dict[str, Rows]:
        draws[((at_risk == 0) | (times == followup.horizon)) & (not followup.reaches_horizon)] = np.nan
        return {"incidence": {"time": times, **observed_band(draws, followup.size, df), **counts}}

    return ReplicatedTable(measure, tabulate)


def risk_distribution(scored: Scored) -> Rows:
    followup, bins = scored.followup, scored.bins(_DISTRIBUTION_EDGES[1:-1])
    size = _DISTRIBUTION_EDGES.size - 1
    complete = followup.complete_weight * (1 if followup.reaches_horizon else np.nan)
    weights = {
        "share": followup.weight,
        "share_of_events": complete * followup.is_event,
        "share_of_nonevents": complete * ~followup.is_event,
    }
    return {
        "risk_from": _DISTRIBUTION_EDGES[:-1],
        "risk_to": _DISTRIBUTION_EDGES[1:],
        **bin_counts(followup, bins, size),
        **{name: np.bincount(bins, weight, size) / weight.sum() for name, weight in weights.items()},
    }


def bin_counts(followup: Followup, bins: np.ndarray, size: int) -> dict[str, np.ndarray]:
    return {"n": np.bincount(bins, minlength=size), "events": np.bincount(bins[followup.is_event], minlength=size)}


def flagged_counts(scored: Scored) -> Rows:
    """Unweighted counts at each of the thresholds."""
    counts = bin_counts(scored.followup, scored.bins(scored.thresholds), scored.thresholds.size + 1)
    flagged = {f"{name}_flagged": count[::-1].cumsum()[::-1][1:] for name, count in counts.items()}
    return {"threshold": scored.thresholds, "n": scored.followup.size, "events": scored.followup.events, **flagged}
