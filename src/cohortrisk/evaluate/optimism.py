"""Harrell's correction for optimism, with Noma's location-shifted intervals."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.errors import InputError
from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.settings import Settings, Subject
from cohortrisk.metrics.catalog import METRICS

Refits = Iterable[tuple[int, Mapping[str, ArrayLike]]]
# For each cell and subject that has a refitted model: (on the resample, on the original) by keys, by replicate.
Performance = dict[tuple[Cell, Subject], dict[int, np.ndarray]]


def measure_refits(refits: Refits, cells: list[Cell], records: Records, settings: Settings) -> Performance:
    """How each replicate's models do on the resample that they were fitted to, and on the original records."""
    settings = replace(settings, replicates=0)
    performance: Performance = {}
    seen = []
    for replicate, refitted in refits:
        seen.append(replicate)
        risks = records.risks | {model: _sorted(model, risk, records) for model, risk in refitted.items()}
        counts = records.resampler.counts(replicate) * records.resampler.scale
        for cell in cells:
            subjects = [subject for subject in cell.subjects if refitted.keys() & subject]
            if not subjects:
                continue
            wanted = dict.fromkeys([*((model,) for subject in subjects for model in subject), *subjects], False)
            rows = cell.rows
            for model in {model for subject in subjects for model in subject}:
                rows = rows[~np.isnan(risks[model][rows])]
            drawn = rows[counts[rows] > 0]
            resample, original = (Cell(part, cell.counts, cell.df, wanted) for part in (drawn, rows))
            estimate_cell(resample, records, settings, np.empty(0), risks, counts[drawn])
            estimate_cell(original, records, settings, np.empty(0), risks)
            for subject in subjects:
                both = [side.estimates[subject].draws[:, 0] for side in (resample, original)]
                performance.setdefault((cell, subject), {})[replicate] = np.array(both)
    if sorted(seen) != list(range(1, len(seen) + 1)):
        raise InputError("`refits` must hold each replicate once, numbered from 1.")
    return performance


def _sorted(model: str, risk: ArrayLike, records: Records) -> np.ndarray:
    risk = np.asarray(risk, dtype=float)
    if model not in records.risks or risk.shape != (records.size,):
        raise InputError(f"`refits` must give one risk per record for a model being evaluated; '{model}' does not.")
    return risk[records.order]


def refit_count(performance: Performance) -> int:
    return max((max(by_replicate) for by_replicate in performance.values()), default=0)


def correct(cells: list[Cell], performance: Performance) -> None:
    """Shift estimates and replicates by the optimism. Every model keeps the refits' replicates, so all pair."""
    count = refit_count(performance)
    for cell in cells:
        for subject, estimates in cell.estimates.items():
            draws = estimates.draws = estimates.draws[:, : count + 1].copy()
            estimates.apparent = draws[:, 0].copy()
            if (cell, subject) not in performance:
                continue
            missing = np.full((2, len(draws)), np.nan)
            by_replicate = performance[cell, subject]
            resample, original = np.stack([by_replicate.get(n + 1, missing) for n in range(count)], axis=-1)
            excess = resample - original
            optimism = np.nansum(excess, axis=1) / np.sum(~np.isnan(excess), axis=1)
            for row, (name, _) in enumerate(estimates.keys):
                if np.isnan(draws[row, 0]):
                    continue
                if np.isnan(optimism[row]):
                    estimates.notes[row] = "no refitted replicate gives a value"
                # A refit is calibrated on its own resample by construction, which would leave no spread.
                if METRICS[name].question != "calibration":
                    draws[row, 1:] = resample[row]
                draws[row] -= optimism[row]
                if row in estimates.limits:
                    low, high = estimates.limits[row]
                    estimates.limits[row] = low - optimism[row], high - optimism[row]
