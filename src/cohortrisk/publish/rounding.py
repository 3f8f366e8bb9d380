"""Estimates as they would be if the counts behind them were rounded.

Rounding each rate by itself would not do: several rates of one count, each with its own error, pin it
down between them. So the counts are rounded once, and every rate moves with them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

STEP = 5
DIGITS = 3


class Move(NamedTuple):
    shift: np.ndarray
    slack: np.ndarray
    """How far the rounding may have moved it. Intervals widen by this."""
    floor: np.ndarray
    """The least half-width of an interval, since a narrower one would tell a small count."""


def significant(values: ArrayLike, digits: ArrayLike = DIGITS) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    size = np.where(np.isfinite(values) & (np.abs(values) > 1e-300), np.abs(values), 1)
    scale = 10.0 ** (np.asarray(digits) - 1 - np.floor(np.log10(size)))
    return np.round(values * scale) / scale


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> np.ndarray:
    top, bottom = np.broadcast_arrays(np.asarray(top, dtype=float), np.asarray(bottom, dtype=float))
    return np.divide(top, bottom, out=np.full(top.shape, otherwise, dtype=float), where=bottom != 0)


class Rounder:
    """Rounds a count to a multiple of the step, after a jitter that depends on the count and a private key.

    Without the jitter, a rounded count would have sharp limits, and a few such limits can leave one value.
    """

    def __init__(self, min_cell: int, key: list[int]) -> None:
        self.min_cell = min_cell
        self._jitter = np.random.default_rng(key).standard_normal(4096)
        self.least_half_width = 2.5 * min_cell**0.5
        """In people: that of the interval of the largest small count, with room to spare."""

    def to_step(self, count: ArrayLike) -> np.ndarray:
        count = np.asarray(count, dtype=float)
        jitter = self._jitter[np.nan_to_num(count).round().astype(int) % len(self._jitter)]
        return np.where(count == 0, 0, STEP * np.round((count + jitter) / STEP))

    def count(self, count: ArrayLike) -> np.ndarray:
        """Never a small count."""
        return np.where(np.less(count, self.min_cell / 2), 0, np.maximum(self.min_cell, self.to_step(count)))

    def part(self, part: ArrayLike, total: ArrayLike) -> np.ndarray:
        """The smaller side is rounded, and the larger takes the rest of the rounded total."""
        rest = np.subtract(total, part)
        return np.where(part <= rest, self.count(part), self.count(total) - self.count(rest))

    def share(self, share: ArrayLike, part: ArrayLike, total: ArrayLike) -> np.ndarray:
        """The share of `part` in `total`, which weights and censoring may have made unequal to their ratio."""
        share, rest = np.asarray(share, dtype=float), np.subtract(total, part)
        fewer = np.minimum(part, rest)
        factor = ratio(self.count(fewer), fewer, 0) * ratio(total, self.count(total), 0)
        return np.clip(np.where(part <= rest, share * factor, 1 - (1 - share) * factor), 0, 1)

    def error(self, part: ArrayLike, total: ArrayLike) -> np.ndarray:
        """How many people a split may be off by. It tells no more than the rounded count does."""
        fewer = self.count(np.minimum(part, np.subtract(total, part)))
        return np.where(fewer > self.min_cell, STEP, max(STEP, self.min_cell)) / 2

    def observed(self, rows: pd.DataFrame, is_exact: np.ndarray) -> np.ndarray:
        observed = rows["observed"].to_numpy(float)
        return np.where(is_exact, observed, self.share(observed, rows["events"], rows["n"]))


def threshold_moves(rows: pd.DataFrame, is_exact: np.ndarray, rounder: Rounder) -> dict[str, Move]:
    """How each metric at a threshold moves. `is_exact` says where the group's own counts need no rounding.

    `rows` has `threshold`, `n`, `events`, `n_flagged`, `events_flagged`, `observed`, `fnr` and `fpr`.
    """
    n, events, flagged, found = (rows[name].to_numpy(float) for name in ("n", "events", "n_flagged", "events_flagged"))
    sides = [(events - found, events), (flagged - found, n - events)]
    true = [rows["observed"].to_numpy(float), *(rows[name].fillna(0).to_numpy(float) for name in ("fnr", "fpr"))]
    moved = [rounder.observed(rows, is_exact)]
    moved += [rounder.share(share, *side) for share, side in zip(true[1:], sides, strict=True)]
    threshold = rows["threshold"].to_numpy(float)
    odds = ratio(threshold, 1 - threshold)
    before, after = _rates(odds, true), _rates(odds, moved)

    def effect(*people: ArrayLike) -> dict[str, np.ndarray]:
        """Of so many people more or fewer with the event, missed, and wrongly flagged."""
        total = dict.fromkeys(after, np.zeros(len(rows)))
        for at, size in enumerate([n, events, n - events]):
            step = ratio(people[at], rounder.count(size), 0)
            either = [np.clip(moved[at] + sign * step, 0, 1) for sign in (1, -1)]
            up, down = (_rates(odds, [*moved[:at], value, *moved[at + 1 :]]) for value in either)
            total = {m: total[m] + np.fmax(abs(up[m] - after[m]), abs(down[m] - after[m])) for m in after}
        return total

    slack = effect(np.where(is_exact, 0, STEP / 2), *(rounder.error(*side) for side in sides))
    floor = effect(0, rounder.least_half_width, rounder.least_half_width)
    return {metric: Move(after[metric] - before[metric], slack[metric], floor[metric]) for metric in after}


def _rates(odds: np.ndarray, shares: list[np.ndarray]) -> dict[str, np.ndarray]:
    """A metric at a threshold that is not listed here is withheld wherever it would need rounding."""
    observed, fnr, fpr = shares
    found, false_alarms = observed * (1 - fnr), (1 - observed) * fpr
    missed, cleared = observed * fnr, (1 - observed) * (1 - fpr)
    benefit, treat_all = found - false_alarms * odds, observed - (1 - observed) * odds
    return {
        "flagged": found + false_alarms,
        "missed": missed,
        "fnr": fnr,
        "fpr": fpr,
        "ppv": ratio(found, found + false_alarms),
        "npv": ratio(cleared, cleared + missed),
        "net_benefit": benefit,
        "standardized_net_benefit": ratio(benefit, observed),
        "net_benefit_treat_all": treat_all,
        "standardized_net_benefit_treat_all": ratio(treat_all, observed),
        "net_benefit_over_treat_all": benefit - treat_all,
    }


def level_shift(metric: pd.Series, value: np.ndarray, observed: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """How the metrics that give the observed risk away move with it."""
    odds_ratio = ratio(moved * (1 - observed), observed * (1 - moved), 1)
    shifts = {
        ("observed", "linear_intercept"): moved - observed,
        ("oe_ratio", "oe_ratio_debray"): value * (ratio(moved, observed, 1) - 1),
        # The Brier score moves so that the scaled one need not.
        ("brier",): value * (ratio(moved * (1 - moved), observed * (1 - observed), 1) - 1),
        ("logistic_intercept", "logistic_joint_intercept", "cloglog_intercept"): np.log(np.maximum(odds_ratio, 1e-9)),
    }
    return np.nan_to_num(np.select([metric.isin(names) for names in shifts], list(shifts.values()), 0.0))


def moved_interval(rows: pd.DataFrame, move: Move) -> list[np.ndarray]:
    """From the columns of an estimate and its limits, the moved estimate and its widened limits."""
    estimate, lower, upper = rows.to_numpy(float).T
    below, above = (np.maximum(width, move.floor) + move.slack for width in (estimate - lower, upper - estimate))
    centre = np.round(estimate + move.shift, 12)  # What is left of a rate that became zero would tell its size.
    return [centre, centre - below, centre + above]
