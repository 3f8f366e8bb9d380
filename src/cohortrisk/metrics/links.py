"""The scales on which risks are regressed, and a rule for risks of 0 and 1, which have no place on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Link(NamedTuple):
    of_risk: Callable[[np.ndarray], np.ndarray]
    to_risk: Callable[[np.ndarray], np.ndarray]


CLOGLOG = Link(lambda risk: np.log(-np.log1p(-risk)), lambda linear: -np.expm1(-np.exp(linear)))
LOGIT = Link(lambda risk: np.log(risk / (1 - risk)), lambda linear: 1 / (1 + np.exp(-linear)))


def stand_ins(risk: np.ndarray) -> tuple[float, float]:
    """What 0 and 1 count as among these risks: halfway to the nearest other one."""
    inside = risk[(risk > 0) & (risk < 1)]
    lowest, highest = inside.min(initial=0.5), inside.max(initial=0.5)
    return float(max(lowest / 2, np.nextafter(0, 1))), float(min((1 + highest) / 2, np.nextafter(1, 0)))


def inside_bounds(risk: np.ndarray, ends: tuple[float, float] | None = None) -> np.ndarray:
    """The risks, with 0 and 1 replaced by these `ends`, or else their own stand-ins."""
    for_zero, for_one = ends or stand_ins(risk)
    return np.where(risk == 0, for_zero, np.where(risk == 1, for_one, risk))
