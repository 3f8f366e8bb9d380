"""Whether an estimate at the horizon rests on enough records, once they are weighted."""

from enum import StrEnum

import numpy as np

from cohortrisk.metrics.catalog import FEW_EVENTS
from cohortrisk.metrics.followup import Followup
from cohortrisk.metrics.states import EVENT_FREE

_HANDFUL = 5


class Weakness(StrEnum):
    """Each value is the note that readers see."""

    FEW_AT_HORIZON = "unreliable: few were followed to the horizon"
    HEAVY_WEIGHTS = "unreliable: a few records carry most of the weight"


def weakness(followup: Followup) -> Weakness | None:
    if not followup.reaches_horizon:
        return None
    if _few_stand_for_many(followup, fewer_than=FEW_EVENTS, each_for=2):
        return Weakness.FEW_AT_HORIZON
    for side in (followup.is_event, ~followup.is_event):
        weight = followup.complete_weight[side]
        # Kish's effective number. A side that has few records anyway is flagged for that.
        if np.count_nonzero(weight) >= FEW_EVENTS and weight.sum() ** 2 / (weight**2).sum() < FEW_EVENTS / 2:
            return Weakness.HEAVY_WEIGHTS
    return None


def rests_on_a_handful(followup: Followup) -> bool:
    return followup.reaches_horizon and _few_stand_for_many(followup, fewer_than=_HANDFUL, each_for=10)


def _few_stand_for_many(followup: Followup, *, fewer_than: int, each_for: float) -> bool:
    reached = (followup.state == EVENT_FREE) & (followup.weight > 0)
    if not 0 < reached.sum() < fewer_than:
        return False
    return bool(followup.complete_weight[reached].sum() > each_for * followup.weight[reached].sum())


def horizon_that_would_do(ascending_times: np.ndarray) -> float:
    """One that enough records reach, rounded down to two digits so that it is nobody's own time."""
    if ascending_times.size < 2 * FEW_EVENTS or not (time := ascending_times[-FEW_EVENTS]) > 0:
        return np.nan
    step = 10 ** np.floor(np.log10(time) - 1)
    return float(f"{np.floor(time / step + 1e-9) * step:.2g}")
