"""Curves: fewer points and rounded counts, so that no step is a few people."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cohortrisk.publish import notes, rounding
from cohortrisk.publish.census import Census
from cohortrisk.publish.estimates import SHARES, corners, in_sample
from cohortrisk.publish.rounding import Move, ratio, significant
from cohortrisk.publish.rows import CELL, noted

_NEAR = 3


def with_group_counts(rows: pd.DataFrame, census: Census, *running_counts: str) -> pd.DataFrame:
    """With the group's `n` and `events` where they are exact, and without the counts named."""
    exact = census.is_exact(rows)
    shown = {"n": rows["n"].where(census.has_exact_size(rows)), "events": rows["events"].where(exact)}
    return rows.assign(**shown, **dict.fromkeys(running_counts, np.nan))


def runs(rows: pd.DataFrame, keys: list[str]) -> Iterator[slice]:
    """Each curve's rows, which are next to each other."""
    starts = np.flatnonzero(rows[keys].ne(rows[keys].shift()).any(axis=1)).tolist()
    return map(slice, starts, [*starts[1:], len(rows)])


def spaced(rows: pd.DataFrame, keys: list[str], counts: list[tuple], min_cell: int) -> np.ndarray:
    """The points to keep, so that no running count takes a small step or ends a small step short.

    Each of `counts` is a running count and its total.
    """
    running, totals = (np.column_stack(values) for values in zip(*counts, strict=True))
    left = totals - running
    keep = ~((left != 0) & (left < min_cell)).any(axis=1)
    points = running.tolist()
    for run in runs(rows, keys):
        last = [0] * len(counts)
        for at in range(run.start, run.stop):
            if keep[at] and any(0 < abs(now - then) < min_cell for now, then in zip(points[at], last, strict=True)):
                keep[at] = False
            elif keep[at]:
                last = points[at]
    return keep


def both_rounded(counts: list[tuple], census: Census) -> list[tuple]:
    return [(census.rounder.part(part, total), census.rounder.count(total)) for part, total in counts]


def _rounds_well(census: Census, *counts: pd.Series) -> np.ndarray:
    """A small count rounds to none or to `min_cell`. Where neither is near, a line drawn past the point is truer."""
    distances = (np.minimum(count, census.min_cell - count) for count in counts)
    return np.all([distance <= _NEAR for distance in distances], axis=0)


def threshold_curves(table: pd.DataFrame, metrics: pd.DataFrame, census: Census) -> pd.DataFrame:
    has_both = (table["events"] > 0) & (table["events"] < table["n"])
    rows = table[has_both & ~census.is_withheld(table) & _rounds_well(census, *corners(table))]
    _, false_alarms, missed, _ = corners(rows)
    errors = [(missed, rows["events"]), (false_alarms, rows["n"] - rows["events"])]
    rows = rows[spaced(rows, CELL, both_rounded(errors, census), census.min_cell)]
    observed = in_sample(rows, metrics, "observed")
    moves = rounding.threshold_moves(rows.assign(observed=observed), census.is_exact(rows), census.rounder)
    unknown = Move(*np.full((3, len(rows)), np.nan))
    moved: dict[str, np.ndarray] = {}
    for metric in (name.removesuffix("_lower") for name in rows if name.endswith("_lower")):
        names = [metric, f"{metric}_lower", f"{metric}_upper"]
        values = rounding.moved_interval(rows[names], moves.get(metric, unknown))
        least, most = 0 if metric in SHARES else -np.inf, 1
        moved |= {name: significant(np.clip(value, least, most)) for name, value in zip(names, values, strict=True)}
    return noted(
        with_group_counts(rows.assign(**moved), census, "n_flagged", "events_flagged"), True, notes.APPROXIMATE
    )


def incidence(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    keys = ["population", "subgroup"]
    so_far, events = table["events_so_far"], table["events"]
    rows = table.assign(at_horizon=table.groupby(keys)["observed"].transform("max"))
    rows = rows[~census.is_withheld(table) & _rounds_well(census, so_far, events - so_far)]
    rows = rows[spaced(rows, keys, both_rounded([(rows["events_so_far"], rows["events"])], census), census.min_cell)]
    end = census.rounder.observed(rows.assign(observed=rows["at_horizon"]), census.is_exact(rows))
    reached = census.rounder.share(
        ratio(rows["observed"], rows["at_horizon"], 0), rows["events_so_far"], rows["events"]
    )
    moved = moved_observed(rows, end * reached, ratio(rounding.STEP * end, census.rounder.count(rows["events"]), 0) / 2)
    return noted(with_group_counts(moved, census, "at_risk", "events_so_far"), True, notes.APPROXIMATE)


def moved_observed(rows: pd.DataFrame, observed: np.ndarray, slack: np.ndarray) -> pd.DataFrame:
    names = ["observed", "lower", "upper"]
    values = rounding.moved_interval(
        rows[names], Move(observed - rows["observed"].to_numpy(), slack, np.zeros(len(rows)))
    )
    return rows.assign(**{name: significant(np.clip(value, 0, 1)) for name, value in zip(names, values, strict=True)})


def calibration_curve(table: pd.DataFrame, census: Census) -> pd.DataFrame:
    """The curve is a smooth model's, so it is only cut where few people's risks lie beyond it."""
    beyond = np.minimum(table["n_below"], table["n"] - table["n_below"])
    rows = table[~census.is_withheld(table) & (beyond >= census.min_cell)]
    return to_few_digits(rows.assign(n_below=np.nan), census, "observed", "lower", "upper")


def to_few_digits(rows: pd.DataFrame, census: Census, *estimates: str) -> pd.DataFrame:
    """For estimates about a whole group that are no ratio of counts."""
    exact, withheld = census.is_exact(rows), census.is_withheld(rows)
    shown = {name: rows[name].where(exact, significant(rows[name])).mask(withheld) for name in estimates}
    rows = noted(with_group_counts(rows.assign(**shown), census), ~exact & ~withheld, notes.COUNTS_WITHHELD)
    return rows.assign(note=rows["note"].mask(withheld, notes.WITHHELD))
