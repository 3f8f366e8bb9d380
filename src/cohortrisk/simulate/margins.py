"""Turn people's ranks into values that have a stated margin."""

from statistics import NormalDist
from typing import Any

import numpy as np

from cohortrisk.errors import InputError
from cohortrisk.simulate.definition import Draw

# Importing SciPy for this would take longer than all of a stand-in's calls.
_normal_quantile = np.vectorize(NormalDist().inv_cdf, otypes=[float])
_UPPER_QUARTILE = NormalDist().inv_cdf(0.75)


def positions(latent: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """Where each person falls, from 0 to 1, among the matched people, who are evenly spaced."""
    reference = np.sort(latent[matched])
    return np.interp(latent, reference, (np.arange(len(reference)) + 0.5) / len(reference))


def values_at(position: np.ndarray, draw: Draw, target: Any, matched_people: int) -> np.ndarray:
    match draw.margin:
        case "count":
            _check_enough(matched_people, target)
            return (position > 1 - target / matched_people).astype(float)
        case "share":
            return (position > 1 - target).astype(float)
        case "counts":
            return np.array(draw.levels)[np.searchsorted(np.cumsum(target) / np.sum(target), position)]
        case "quantiles":
            numbers = np.interp(position, np.linspace(0, 1, len(target)), target)
        case "quartiles":
            lower, median, upper = target
            steps = _normal_quantile(position) / _UPPER_QUARTILE
            numbers = median * np.where(steps < 0, median / lower, upper / median) ** steps
        case _:
            mean, deviation = target
            variance = np.log1p((deviation / mean) ** 2)
            numbers = mean * np.exp(np.sqrt(variance) * _normal_quantile(position) - variance / 2)
    return np.round(np.clip(numbers, *draw.limits or (-np.inf, np.inf)), draw.digits)


def days_to_event(wait: np.ndarray, within: np.ndarray, matched: np.ndarray, events: int) -> np.ndarray:
    """The waits on the one scale that puts `events` of the matched people's inside their follow-up."""
    at_risk = matched & (within >= 1)
    _check_enough(int(at_risk.sum()), events + 1)
    last_inside, first_outside = np.sort(wait[at_risk] / np.floor(within[at_risk]))[events - 1 : events + 1]
    return np.ceil(wait / np.sqrt(last_inside * first_outside))


def _check_enough(people: int, needed: int) -> None:
    if people < needed:
        raise InputError(f"It needs {needed:,} people, and `among` leaves {people:,}.")
