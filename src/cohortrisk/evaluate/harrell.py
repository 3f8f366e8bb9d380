"""Harrell's correction for optimism, with Noma's location-shifted intervals."""

from dataclasses import replace

import numpy as np

from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.cross_validation import judges_performance
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.metrics.catalog import METRICS


class Harrell:
    """How each replicate's models do on the resample that they were fitted to, and on the original records."""

    def __init__(self, cells: list[Cell], records: Records, spec: Specification) -> None:
        metrics = [name for name in spec.metrics if judges_performance(METRICS[name])]
        self.cells, self.records, self.spec = cells, records, replace(spec, replicates=0, metrics=metrics)
        self.count = 0
        # (on the resample, on the original) by keys, by replicate.
        self.performance: dict[tuple[Cell, Subject], dict[int, np.ndarray]] = {}

    def add(self, replicate: int, refitted: dict[str, np.ndarray]) -> None:
        records, risks = self.records, self.records.risks | refitted
        counts = records.resampler.counts(replicate) * records.resampler.scale
        self.count = max(self.count, replicate)
        for cell in self.cells:
            subjects = [subject for subject in cell.subjects if refitted.keys() & subject]
            if not subjects:
                continue
            wanted = dict.fromkeys([*((model,) for subject in subjects for model in subject), *subjects], False)
            rows = cell.rows
            for model in {model for subject in subjects for model in subject}:
                rows = rows[~np.isnan(risks[model][rows])]
            drawn = rows[counts[rows] > 0]
            resample, original = (Cell(part, cell.counts, cell.df, wanted) for part in (drawn, rows))
            estimate_cell(resample, records, self.spec, np.empty(0), risks, counts[drawn])
            estimate_cell(original, records, self.spec, np.empty(0), risks)
            for subject in subjects:
                both = [side.estimates[subject].draws[:, 0] for side in (resample, original)]
                self.performance.setdefault((cell, subject), {})[replicate] = np.array(both)

    def risks_to_evaluate(self) -> dict[str, np.ndarray]:
        return self.records.risks

    def correct(self, cells: list[Cell]) -> None:
        """Shift estimates and replicates by the optimism. Every model keeps the refits' replicates, so all pair."""
        for cell in cells:
            for subject, estimates in cell.estimates.items():
                estimates.draws = estimates.draws[:, : self.count + 1].copy()
                estimates.apparent = estimates.draws[:, 0].copy()
                if by_replicate := self.performance.get((cell, subject)):
                    missing = np.full_like(next(iter(by_replicate.values())), np.nan)
                    each = [by_replicate.get(n + 1, missing) for n in range(self.count)]
                    _shift(estimates, *np.stack(each, axis=-1))


def _shift(estimates: Estimates, on_resamples: np.ndarray, on_original: np.ndarray) -> None:
    rows = [row for row, (name, _) in enumerate(estimates.keys) if judges_performance(METRICS[name])]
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
        if metric.is_fraction:
            np.clip(draws, 0, 1, out=draws)
        if row in estimates.limits:
            low, high = estimates.limits[row]
            estimates.limits[row] = low - optimism, high - optimism
