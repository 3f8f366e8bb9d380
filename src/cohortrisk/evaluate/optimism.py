"""Harrell's correction for optimism, with Noma's location-shifted intervals."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.errors import InputError
from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.options import Options, Subject
from cohortrisk.evaluate.records import Records
from cohortrisk.metrics.catalog import METRICS

Refits = Iterable[tuple[int, Mapping[str, ArrayLike]]]
# For each cell and subject that has a refitted model: (on the resample, on the original) by keys, by replicate.
Performance = dict[tuple[Cell, Subject], dict[int, np.ndarray]]


def measure_refits(refits: Refits, cells: list[Cell], records: Records, options: Options) -> Performance:
    """How each replicate's models do on the resample that they were fitted to, and on the original records."""
    options = replace(options, replicates=0, metrics=list(filter(_judges_performance, options.metrics)))
    performance: Performance = {}
    seen = []
    for replicate, given in refits:
        seen.append(replicate)
        refitted = _changed_risks(given, records)
        risks = records.risks | refitted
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
            estimate_cell(resample, records, options, np.empty(0), risks, counts[drawn])
            estimate_cell(original, records, options, np.empty(0), risks)
            for subject in subjects:
                both = [side.estimates[subject].draws[:, 0] for side in (resample, original)]
                performance.setdefault((cell, subject), {})[replicate] = np.array(both)
    if sorted(seen) != list(range(1, len(seen) + 1)):
        raise InputError("`refits` must hold each replicate once, numbered from 1.")
    return performance


def _changed_risks(given: Mapping[str, ArrayLike], records: Records) -> dict[str, np.ndarray]:
    """In the records' order. A model with nothing to fit has no optimism, and must not get the replicates' noise."""
    changed = {}
    for model, risk in given.items():
        if model not in records.risks or np.shape(risk) != (records.size,):
            raise InputError(f"`refits` must give one risk per record for models being evaluated; '{model}' does not.")
        ordered = np.asarray(risk, dtype=float)[records.order]
        if not np.array_equal(ordered, records.risks[model], equal_nan=True):
            changed[model] = ordered
    return changed


def refit_count(performance: Performance) -> int:
    return max((max(by_replicate) for by_replicate in performance.values()), default=0)


def _judges_performance(name: str) -> bool:
    """Descriptions, such as the observed risk or two models' agreement, have no optimism."""
    return METRICS[name].better is not None or METRICS[name].target is not None


def correct(cells: list[Cell], performance: Performance, records: Records, options: Options) -> None:
    """Shift estimates and replicates by the optimism. Every model keeps the refits' replicates, so all pair."""
    count = refit_count(performance)
    for cell in cells:
        for subject, estimates in cell.estimates.items():
            estimates.draws = estimates.draws[:, : count + 1].copy()
            estimates.apparent = estimates.draws[:, 0].copy()
            if by_replicate := performance.get((cell, subject)):
                missing = np.full_like(next(iter(by_replicate.values())), np.nan)
                _shift(estimates, *np.stack([by_replicate.get(n + 1, missing) for n in range(count)], axis=-1))


def _shift(estimates: Estimates, on_resamples: np.ndarray, on_original: np.ndarray) -> None:
    rows = [row for row, (name, _) in enumerate(estimates.keys) if _judges_performance(name)]
    for row, resample, original in zip(rows, on_resamples, on_original, strict=True):
        metric, draws, excess = METRICS[estimates.keys[row][0]], estimates.draws[row], resample - original
        if np.isnan(draws[0]):
            continue
        optimism = np.nansum(excess) / np.sum(~np.isnan(excess))
        if np.isnan(optimism):
            estimates.notes[row] = "no refitted replicate gives a value"
        # A refit is calibrated on its own resample by construction, which would leave no spread.
        if metric.question != "calibration":
            draws[1:] = resample
        draws -= optimism
        if metric.share_of or metric.better == "lower":
            np.clip(draws, 0, 1, out=draws)
        if row in estimates.limits:
            low, high = estimates.limits[row]
            estimates.limits[row] = low - optimism, high - optimism
