"""Intervals for held-out risks, where the people who are scored also train each other's models.

Resampling fixed risks treats people as independent. Yet one person's outcome moves another's risk, and the other's
moves theirs. That adds at most the variance which resampling finds in the part of the model that is fitted noise: it
doubles the variance for a model of pure noise, and adds nothing for a model that the data determine.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.estimation import estimate_cell
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification
from cohortrisk.metrics.catalog import METRICS, Metric, Z
from cohortrisk.metrics.inference import deviations

# Held-out risks do not tell how many parameters made them, so allow for as many as a large clinical model has.
_PARAMETERS = 30
_REPLICATES = 128


def allow_for_training(cells: list[Cell], records: Records, spec: Specification) -> None:
    """Widen the replicates of the models that were fitted within folds."""
    if spec.replicates > 1:
        widen(cells, {model: _noise_share(model, records, spec) for model in spec.learners if model in spec.models})


def _noise_share(model: str, records: Records, spec: Specification) -> float:
    """At most how much of the model is fitted noise, judged by how surely it ranks held-out people."""
    rows = np.flatnonzero(~np.isnan(records.risks[model]))
    cell = Cell(rows, records.outcome_counts(rows), np.inf, {(model,): False})
    ranking = replace(spec, metrics=["harrell_c_within_fold"], replicates=_REPLICATES)
    estimate_cell(cell, records, ranking, np.empty(0), records.risks)
    (draws,) = cell.estimates[model,].draws
    z = (draws[0] - 0.5) / deviations(draws)[1] - Z * np.sqrt(2)
    if not z > 0:
        return 1.0
    # With signal s and noise p, both as chi-squares, held-out people give z = s / sqrt(s + p).
    return float(4 * _PARAMETERS / (z + np.sqrt(z**2 + 4 * _PARAMETERS)) ** 2)


def widen(cells: list[Cell], noise_shares: Mapping[str, float]) -> None:
    """Raise the variance of each of these models' replicates by its share."""
    for cell in cells:
        for subject, estimates in cell.estimates.items():
            if share := max((noise_shares.get(model, 0.0) for model in subject), default=0.0):
                _add_noise(estimates, share)


def _add_noise(estimates: Estimates, share: float) -> None:
    # The next replicate's deviation is independent of this one's, and still pairs across models and groups.
    # Stretching the deviations instead would unpair a fitted model from an equation.
    noise = np.sqrt(share) * np.roll(deviations(estimates.draws)[0], -1, axis=1)
    for draws, extra, (name, _) in zip(estimates.draws, noise, estimates.keys, strict=True):
        metric = METRICS[name]
        # Fitted noise moves risks both ways, and leaves their mean alone.
        if judges_performance(metric) and metric.measure != "level":
            draws[1:] += extra
            if metric.is_fraction:
                np.clip(draws[1:], 0, 1, out=draws[1:])


def judges_performance(metric: Metric) -> bool:
    """Descriptions, such as the observed risk or two models' agreement, cannot be overfitted."""
    return metric.better is not None or metric.target is not None
