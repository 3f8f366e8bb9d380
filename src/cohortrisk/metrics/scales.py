"""The scales on which estimates are tested and pooled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cohortrisk.metrics.catalog import METRICS


class ErrorScale(NamedTuple):
    name: str
    to: Callable[[np.ndarray], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    bend: Callable[[np.ndarray], np.ndarray]
    """At a value, the second derivative of `back` over its first."""


LOGIT = ErrorScale("logit", logit, expit, lambda value: 1 / (value * (1 - value)), lambda value: 1 - 2 * value)
LOG = ErrorScale("log", np.log, np.exp, np.reciprocal, np.ones_like)
PLAIN = ErrorScale("plain", np.asarray, np.asarray, np.ones_like, np.zeros_like)
SCALES = {scale.name: scale for scale in (LOGIT, LOG, PLAIN)}


def for_testing(metric: str, draws: np.ndarray) -> np.ndarray:
    """An estimate and its replicates, on the scale where a test of it is nearest to normal.

    For a ratio of counts that is the cube root, on which a Poisson likelihood has no skew. Its replicates go along the
    tangent, so that one without events does not inflate the standard error.
    """
    if (scale := SCALES[METRICS[metric].scale]) is not LOG:
        return scale.to(draws)
    root = np.cbrt(draws[..., :1])
    return root + (draws - draws[..., :1]) / (3 * root**2)
