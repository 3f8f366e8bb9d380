"""Rubin's rules over imputed copies, applied to replicates so that every contrast and curve inherits them.

Each copy is resampled in its own share of the replicates, which gives the variance within copies. The variance
between copies is then added to every replicate, with the same random weights for all models and groups.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from cohortrisk.metrics.catalog import METRICS
from cohortrisk.metrics.scales import PLAIN, SCALES


def pooled(copies: Sequence[np.ndarray], metric: str | None, seed: int) -> np.ndarray:
    """From each copy's estimate and then its replicates (the last axis), one estimate and all the replicates."""
    estimates = np.stack([draws[..., 0] for draws in copies], axis=-1)
    if np.array_equal(estimates, np.broadcast_to(estimates[..., :1], estimates.shape), equal_nan=True):
        return np.concatenate([estimates[..., :1], *(draws[..., 1:] for draws in copies)], axis=-1)
    scale = SCALES[METRICS[metric].scale] if metric else PLAIN
    if np.isinf(scale.to(estimates)).any():
        scale = PLAIN
    forth, back = scale.to, scale.back
    scaled = forth(estimates)
    mean = (np.nansum(scaled, axis=-1) / (~np.isnan(scaled)).sum(axis=-1))[..., None]
    within = np.concatenate([forth(draws[..., 1:]) - forth(draws[..., :1]) for draws in copies], axis=-1)
    between = np.nan_to_num(scaled - mean) @ _between_weights(len(copies), within.shape[-1], seed)
    draws = back(np.concatenate([mean, mean + within + between], axis=-1))
    return np.clip(draws, 0, 1) if metric and METRICS[metric].is_fraction else draws


@cache
def _between_weights(copies: int, replicates: int, seed: int) -> np.ndarray:
    """These give (1 + 1/m) times the variance between m copies, with the tails of t on m - 1 degrees of freedom."""
    random = np.random.default_rng([seed, copies])
    return random.standard_normal((copies, replicates)) * np.sqrt(
        (1 + 1 / copies) / random.chisquare(copies - 1, replicates)
    )
