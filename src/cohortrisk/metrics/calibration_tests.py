"""The Greenwood-Nam-D'Agostino and Nam-D'Agostino tests of calibration over risk groups."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from cohortrisk.metrics.followup import Followup, NotEstimable
from cohortrisk.metrics.observed import influence_on_risk
from cohortrisk.metrics.states import CENSORED, EVENT

LEAST_EVENTS = 5


def merge_thin_groups(followup: Followup, group: np.ndarray) -> np.ndarray:
    """Renumber ordered groups so that each has enough events, and someone known to have had none.

    The group with the fewest events joins its neighbour with fewer, the lower one on a tie.
    """
    state, counted = followup.state, followup.weight > 0
    present = np.flatnonzero(np.bincount(group[counted]))
    events = np.bincount(group, counted & (state == EVENT))[present].tolist()
    others = np.bincount(group, counted & (state != EVENT) & (state != CENSORED))[present].tolist()
    starts = present.tolist()
    while len(starts) > 1:
        support = [count if other else 0 for count, other in zip(events, others, strict=True)]
        thinnest = int(np.argmin(support))
        if support[thinnest] >= LEAST_EVENTS:
            break
        is_last = thinnest == len(starts) - 1
        goes_down = is_last or (thinnest > 0 and events[thinnest - 1] <= events[thinnest + 1])
        upper = thinnest if goes_down else thinnest + 1
        starts.pop(upper)
        for counts in (events, others):
            counts[upper - 1 : upper + 1] = [counts[upper - 1] + counts[upper]]
    return np.searchsorted(starts[1:], group, "right").astype(np.int32)


def greenwood_covariance(followup: Followup, group: np.ndarray) -> np.ndarray:
    """The covariance of the groups' observed risks, for independent records of equal weight."""
    states = (followup.state[group == index] for index in range(group.max() + 1))
    return np.diag([np.sum(influence_on_risk(state, np.ones(state.size))[1] ** 2) for state in states])


def wald_test(
    difference: np.ndarray, covariance: np.ndarray, df: int, covariance_df: float = np.inf
) -> tuple[float, float]:
    """The chi-squared statistic and its p; Hotelling's F allows for a covariance with few degrees of freedom."""
    groups, scale = difference.size, np.sqrt(np.diag(covariance))
    if not covariance_df >= groups:
        raise NotEstimable("too few clusters or replicates for this many risk groups")
    correlation = covariance / np.outer(scale, scale)
    if not np.isfinite(correlation).all() or np.linalg.matrix_rank(correlation) < groups:
        raise NotEstimable("a risk group has no variance")
    statistic = float(difference / scale @ np.linalg.solve(correlation, difference / scale))
    if np.isinf(covariance_df):
        return statistic, float(chdtrc(df, statistic))
    left = covariance_df - groups + 1
    return statistic, float(fdtrc(df, left, statistic * left / (covariance_df * df)))
