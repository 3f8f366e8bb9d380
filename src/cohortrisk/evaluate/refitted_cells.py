"""What both corrections for optimism do: measure a cell with other risks, and move its estimates."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.metrics.catalog import METRICS, Metric

_NO_VALUE = "no refitted replicate gives a value"


def judges_performance(metric: Metric) -> bool:
    """Descriptions, such as the observed risk or two models' agreement, cannot be overfitted."""
    return metric.better is not None or metric.target is not None


def subjects_with(models: Collection[str], cell: Cell) -> list[Subject]:
    return [subject for subject in cell.subjects if any(model in models for model in subject)]


def measured(
    whole: Cell,
    subjects: Iterable[Subject],
    risks: Mapping[str, np.ndarray],
    records: Records,
    spec: Specification,
    counts: np.ndarray | None = None,
    among: np.ndarray | None = None,
) -> dict[Subject, np.ndarray]:
    """Each subject's value of each of its keys, in the rows that it scores. `among` is a mask of all records."""
    rows, spec = whole.rows if among is None else whole.rows[among[whole.rows]], spec.brief if whole.is_brief else spec
    cells: dict[bytes, Cell] = {}
    for subject in subjects:
        scored = rows[~np.isnan(sum(risks[model][rows] for model in subject))]
        cells.setdefault(scored.tobytes(), Cell(scored, {}, np.inf)).want(subject, detailed=False)
    spec, values = replace(spec, replicates=0), dict[Subject, np.ndarray]()
    for cell in cells.values():
        estimate_cell(cell, records, spec, np.empty(0), risks, None if counts is None else counts[cell.rows])
        values |= {subject: estimates.draws[:, 0] for subject, estimates in cell.estimates.items()}
    return values


def mean_over_refits(values: Iterable[np.ndarray]) -> np.ndarray:
    """Of those that give a value."""
    stacked = np.array(list(values))
    return np.nansum(stacked, axis=0) / np.sum(~np.isnan(stacked), axis=0)


def shift(estimates: Estimates, row: int, change: float) -> None:
    """Move an estimate with its replicates and its interval."""
    draws = estimates.draws[row]
    if np.isnan(draws[0]):
        return
    if np.isnan(change):
        estimates.notes[row] = _NO_VALUE
    draws += change
    if METRICS[estimates.keys[row][0]].is_fraction:
        np.clip(draws, 0, 1, out=draws)
    if row in estimates.limits:
        low, high = estimates.limits[row]
        estimates.limits[row] = low + change, high + change


def rows_of(estimates: Estimates, metrics: Collection[str]) -> list[int]:
    return [row for row, (name, _) in enumerate(estimates.keys) if name in metrics]
