"""Rows of `metrics`, and the notes that qualify an estimate."""

from collections.abc import Iterable

import numpy as np
from scipy.special import gammaincinv

from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.specification import Key
from cohortrisk.evaluate.table_builder import Rows
from cohortrisk.files.schemas import Status
from cohortrisk.metrics.catalog import FEW_EVENTS, LEVEL, METRICS, TAIL
from cohortrisk.metrics.followup import NO_EVENTS
from cohortrisk.metrics.inference import deviations, failures, noise_distance, percentile_interval, widen_extreme_shares


def key_columns(keys: list[Key]) -> Rows:
    return {"metric": [name for name, _ in keys], "threshold": [threshold for _, threshold in keys]}


def cautions(*cells: Cell) -> list[str]:
    """What readers should know about any estimate from these cells."""
    found = []
    events = min(cell.counts["events"] for cell in cells)
    if not all(cell.has_outcomes for cell in cells):
        found += ["unreliable: few records" if cell.has_few else cell.weakness or "" for cell in cells if cell.is_thin]
    elif events == 0:
        found.append(NO_EVENTS)
    elif any(cell.has_few for cell in cells):
        found.append(f"unreliable: few {'events' if events < FEW_EVENTS else 'records without the event'}")
    else:
        found += [cell.weakness.value for cell in cells if cell.weakness]
    if any(cell.df == 0 for cell in cells):
        found.append("no interval from a single cluster")
    return found


def statuses(estimates: np.ndarray, *cells: Cell) -> list[str]:
    estimated = Status.UNRELIABLE if any(cell.is_thin for cell in cells) else Status.OK
    return np.where(np.isnan(estimates), Status.NOT_ESTIMABLE.value, estimated.value).tolist()


def note(estimate: float, reasons: Iterable[str], cautions: list[str], failed: int, replicates: int) -> str:
    parts = [reason for reason in reasons if reason]
    if estimate == estimate:
        parts += cautions
        if 0 < failed < replicates:
            parts.append("some replicates failed")
    return "; ".join(dict.fromkeys(parts))


def estimate_rows(cell: Cell, estimates: Estimates, *more_cautions: str) -> Rows:
    draws = estimates.draws_for_intervals
    estimate, replicates = draws[:, 0].copy(), draws.shape[1] - 1
    lower, upper = widen_extreme_shares(estimate, *percentile_interval(draws, cell.df), estimates.denominators)
    se = deviations(draws)[1]
    is_distance = np.array([METRICS[name].is_distance for name, _ in estimates.keys], dtype=bool)
    lower[is_distance & (estimate < noise_distance(estimates.curve_terms) * se) & (lower > 0)] = 0
    for row, limits in estimates.limits.items():
        lower[row], upper[row] = limits
    failed = np.where(np.isnan(estimate), 0, failures(draws))
    shared = [*cautions(cell), *more_cautions]
    return {
        **key_columns(estimates.keys),
        "estimate": estimate,
        "lower": lower,
        "upper": upper,
        "n": cell.counts["n"],
        "events": cell.counts["events"],
        "note": [
            note(value, [reason], shared, count, replicates)
            for value, reason, count in zip(estimate.tolist(), estimates.notes, failed.tolist(), strict=True)
        ],
        "status": statuses(estimate, cell),
        "se": se,
        "failed_replicates": failed,
        "counted": [estimates.counted.get(row, np.nan) for row in range(estimate.size)],
        "apparent": np.nan if estimates.apparent is None else estimates.apparent,
    }


def with_level_by_expected_events(rows: Rows, cell: Cell, model: str) -> Rows:
    """O/E is reliable where many events were expected, though few were seen.

    Resampling those few understates its doubt, so the interval is stretched to Poisson's exact one.
    """
    events = cell.counts["events"]
    if events >= FEW_EVENTS or LEVEL.name not in rows["metric"] or not cell.shows_level(model):
        return rows
    row = rows["metric"].index(LEVEL.name)
    has_interval = np.isfinite(rows["upper"][row]) or (events == 0 and not cell.is_survey)
    if has_interval and np.isfinite(rows["estimate"][row]):
        low, high = np.nan_to_num(gammaincinv([events, events + 1], [TAIL, 1 - TAIL])) / cell.expected_events(model)
        rows["lower"][row], rows["upper"][row] = np.fmin(rows["lower"][row], low), np.fmax(rows["upper"][row], high)
        rows["status"][row], rows["note"][row] = Status.OK.value, "few events, though many were expected"
    return rows
