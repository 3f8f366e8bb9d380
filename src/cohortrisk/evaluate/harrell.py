"""Efron and Harrell's correction for optimism, as in R's `rms::validate`."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from cohortrisk.evaluate.cells import Cell
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.refitted_cells import (
    judges_performance,
    mean_over_refits,
    measured,
    rows_of,
    shift,
    subjects_with,
)
from cohortrisk.evaluate.specification import Specification, Subject
from cohortrisk.metrics.catalog import METRICS


class Harrell:
    """How each replicate's models do on the resample that they were fitted to, and on the original records."""

    def __init__(self, cells: list[Cell], records: Records, spec: Specification, is_trained: np.ndarray) -> None:
        metrics = [name for name in spec.metrics if judges_performance(METRICS[name])]
        self.cells, self.records, self.spec = cells, records, replace(spec, metrics=metrics)
        self.is_trained = is_trained
        self.on_resample = defaultdict[tuple[Cell, Subject], dict[int, np.ndarray]](dict)
        self.optimism = defaultdict[tuple[Cell, Subject], list[np.ndarray]](list)

    def add(self, replicate: int, refitted: dict[str, np.ndarray]) -> None:
        """Held-out people keep their risks and their weights, so they add no optimism."""
        records, spec = self.records, self.spec
        regressions = [model for model in refitted if spec.optimism_of(model) == "harrell"]
        risks = records.risks | {
            model: np.where(self.is_trained, refitted[model], records.risks[model]) for model in regressions
        }
        counts = np.where(self.is_trained, records.resampler.counts(replicate) * records.resampler.scale, 1)
        is_drawn, out_of_bag = counts > 0, refitted.keys() - regressions
        for cell in self.cells:
            subjects = [subject for subject in subjects_with(regressions, cell) if out_of_bag.isdisjoint(subject)]
            on_resample = measured(cell, subjects, risks, records, spec, counts, among=is_drawn)
            for subject, on_original in measured(cell, subjects, risks, records, spec).items():
                self.on_resample[cell, subject][replicate] = on_resample[subject]
                self.optimism[cell, subject].append(on_resample[subject] - on_original)

    def take_replicates_from_refits(self, count: int) -> None:
        """For Noma's location-shifted intervals. Other models' replicates are of the same samples, so all pair."""
        for cell in self.cells:
            for subject, estimates in cell.estimates.items():
                if not (by_replicate := self.on_resample.get((cell, subject))):
                    continue
                failed = np.full_like(next(iter(by_replicate.values())), np.nan)
                values = np.column_stack([by_replicate.get(number + 1, failed) for number in range(count)])
                for row, on_resamples in zip(rows_of(estimates, self.spec.metrics), values, strict=True):
                    # A refit is calibrated on its own resample by construction, which would leave no spread.
                    is_calibration = METRICS[estimates.keys[row][0]].question == "calibration"
                    if not is_calibration and not np.isnan(estimates.draws[row, 0]):
                        estimates.draws[row, 1:] = on_resamples

    def correct(self) -> None:
        for (cell, subject), by_replicate in self.optimism.items():
            estimates = cell.estimates[subject]
            rows = rows_of(estimates, self.spec.metrics)
            for row, optimism in zip(rows, mean_over_refits(by_replicate), strict=True):
                shift(estimates, row, -optimism)
