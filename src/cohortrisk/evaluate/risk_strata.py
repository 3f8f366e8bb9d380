"""What became of people by their risk or score: incidence over time in risk groups, and the risk at each point."""

import numpy as np

from cohortrisk.evaluate.curves import ReplicatedTable, bin_counts, observed_band
from cohortrisk.evaluate.risk_groups import category_labels, reaches_horizon
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.metrics.catalog import FEW_EVENTS
from cohortrisk.metrics.followup import Block
from cohortrisk.metrics.incidence import risk_by_group
from cohortrisk.metrics.scored import Scored
from cohortrisk.metrics.states import COMPETING, EVENT

OF_WHOLE_POPULATIONS = ("incidence_by_risk", "score_points")
_TIME_STEPS, _MOST_POINTS = 20, 40
_CENTILES = np.array([0, 20, 50, 80, 100])
"""They are among the deciles' limits, so that no few people lie between the two."""


def incidence_by_risk(scored: Scored, *, is_risk: bool) -> Rows:
    """In the study's categories of risk, or else by centile. At fixed times, so that no step is one person's."""
    followup, completed = scored.followup, scored.followup.completed
    group, labels = _risk_groups(scored, is_risk=is_risk)
    times = np.append(followup.horizon * np.arange(_TIME_STEPS) / _TIME_STEPS, followup.horizon)
    reaches, parts = reaches_horizon(followup, group, len(labels)), []
    for number in np.unique(group[followup.weight > 0]):
        own, known = group == number, (group[followup.kept] == number) & (completed.weight > 0)
        time, is_event = followup.time[own], followup.is_event[own]
        risk = _aalen_johansen(completed.state[known], completed.weight[known])
        at_risk = time.size - np.searchsorted(time, times)
        is_known = reaches[number] | ((at_risk > 0) & (times < followup.horizon))
        counts = {"n": time.size, "events": is_event.sum(), "at_risk": at_risk}
        counts["events_so_far"] = np.searchsorted(time[is_event], times, "right")
        observed = np.where(is_known, risk[np.searchsorted(completed.time[known], times, "right")], np.nan)
        parts.append({"group": number + 1, "label": labels[number], "time": times, "observed": observed, **counts})
    return {name: np.concatenate([np.broadcast_to(part[name], times.size) for part in parts]) for name in parts[0]}


def _risk_groups(scored: Scored, *, is_risk: bool) -> tuple[np.ndarray, list[str]]:
    if points := None if is_risk else scored.once(points_of):
        values, labels = points
        if len(labels) <= 6:
            return values, [f"Score {label}" for label in labels]
    if is_risk and scored.categories.size:
        return scored.category, category_labels(scored.categories)
    group = scored.bins(np.nextafter(scored.quantiles(_CENTILES[1:-1] / 100), np.inf))
    if points:  # Ties leave the groups far from those shares, and a score's own values say more.
        spans = [scored.risk[group == number] for number in range(len(_CENTILES) - 1)]
        ends = [(own.min(), own.max()) if own.size else (0, 0) for own in spans]
        limits = scored.risk.min(), scored.risk.max()
        return group, [f"Score {_span(low, high, low == limits[0], high == limits[1])}" for low, high in ends]
    return group, ["Lowest 20%", "Lower middle 30%", "Upper middle 30%", "Highest 20%"]


def _aalen_johansen(state: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Zero, and then the risk after each record, for records in the order in which they leave."""
    share = weight / weight[::-1].cumsum()[::-1]
    free_before = np.append(1, np.cumprod(1 - np.isin(state, (EVENT, COMPETING)) * share))[:-1]
    return np.append(0, np.cumsum(free_before * share * (state == EVENT)))


def points_of(scored: Scored) -> tuple[np.ndarray, list[str]] | None:
    """For a score of whole points: each record's place among them, and their labels.

    Rare points at either end join their neighbours, so that no label is somebody's own extreme.
    """
    ascending = scored.ascending
    if ascending.size < 2 * FEW_EVENTS or (ascending % 1).any():
        return None
    low, high = ascending[FEW_EVENTS - 1], ascending[-FEW_EVENTS]
    if not 0 < high - low < _MOST_POINTS:
        return None
    values = np.arange(low, high + 1)
    labels = [_span(value, value, value == low > ascending[0], value == high < ascending[-1]) for value in values]
    return scored.bins(values[1:]), labels


def _span(low: float, high: float, is_open_below: bool, is_open_above: bool) -> str:
    if is_open_below or is_open_above:
        return f"{high:g} or less" if is_open_below else f"{low:g} or more"
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def score_points(scored: Scored, group: np.ndarray, labels: list[str], df: float) -> ReplicatedTable:
    followup, size = scored.followup, len(labels)
    counts = bin_counts(followup, group, size)

    def measure(block: Block) -> np.ndarray:
        weights, risks = risk_by_group(block, group, size)
        return np.where(weights > 0, risks, np.nan)

    def tabulate(draws: np.ndarray) -> dict[str, Rows]:
        draws = np.where(reaches_horizon(followup, group, size)[:, None], np.clip(draws, 0, 1), np.nan)
        share = np.bincount(group, followup.weight, size) / followup.weight.sum()
        rows = {"group": np.arange(1, size + 1), "label": np.array(labels), "share": share, **counts}
        rows |= observed_band(draws, counts["n"], df)
        return {"score_points": {"grouping": "point"} | {name: one[counts["n"] > 0] for name, one in rows.items()}}

    return ReplicatedTable(measure, tabulate)
