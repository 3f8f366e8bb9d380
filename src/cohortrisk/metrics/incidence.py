"""The Aalen-Johansen risk within groups, on either side of thresholds, and as pseudo-observations.

The kernels go back in time. The risk ahead is then a running mean: each event moves it toward 1, and each
competing event toward 0, by that record's share of the weight at risk.
"""

import numpy as np

from cohortrisk.metrics.compiled import aligned_zeros, backwards, kernel
from cohortrisk.metrics.followup import Block, Followup
from cohortrisk.metrics.observed import influence_on_risk
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT


def risk_by_group(block: Block, group: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Each group's (row's) weight and observed risk; zero for an empty one. `group` is int32, and -1 for none."""
    weights, risks = _by_group(group, groups, block.followup.state, block.weight, block.counts)
    if (completed := block.completed) is not block:
        risks = risk_by_group(completed, group[block.followup.kept], groups)[1]
    return weights, risks


def risk_by_side(block: Block, reached: np.ndarray, thresholds: int) -> tuple[np.ndarray, np.ndarray]:
    """Weight and observed risk, each as (below, at or above) by threshold by column.

    `reached` (int32) is the number of thresholds that each record's risk reaches.
    """
    if (completed := block.completed) is not block:
        in_bin = block.sums_by(reached, thresholds + 1, block.weight)[0]
        weights = np.array([in_bin.cumsum(axis=0)[:-1], in_bin[::-1].cumsum(axis=0)[::-1][1:]])
        return weights, risk_by_side(completed, reached[block.followup.kept], thresholds)[1]
    # Thresholds with no risk between them divide the records alike, and are worked out once.
    distinct = np.cumsum(np.bincount(reached, minlength=thresholds + 1) > 0, dtype=np.int32)
    sides = _by_side(distinct[reached], int(distinct[-1]) + 1, block.followup.state, block.weight, block.counts)
    return sides[0][:, distinct[:-1]], sides[1][:, distinct[:-1]]


def pseudo_observations(followup: Followup) -> np.ndarray:
    """The infinitesimal jackknife's stand-ins for each record's outcome at the horizon."""
    risk, influence = influence_on_risk(followup.state, followup.weight)
    return risk + followup.weight.sum() * influence


@kernel
def _by_group(
    group: np.ndarray, groups: int, state: np.ndarray, weight: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size, width = counts.shape
    at_risk, risk = aligned_zeros((groups, width)), aligned_zeros((groups, width))
    for row in backwards(size):
        own, unit = group[row], weight[row]
        if own < 0:
            continue
        if state[row] == EVENT or state[row] == COMPETING:
            outcome = 1.0 if state[row] == EVENT else 0.0
            for column in range(width):
                added = unit * counts[row, column]
                at_risk[own, column] += added
                risk[own, column] += (outcome - risk[own, column]) * (added / (at_risk[own, column] + 1e-300))
        else:
            for column in range(width):
                at_risk[own, column] += unit * counts[row, column]
    return at_risk, risk


@kernel
def _by_side(
    reached: np.ndarray, thresholds: int, state: np.ndarray, weight: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size, width = counts.shape
    in_bin = aligned_zeros((thresholds + 1, width))
    ended, events = aligned_zeros((thresholds + 1, width)), aligned_zeros((thresholds + 1, width))
    is_waiting = np.zeros(thresholds + 1, dtype=np.bool_)
    side_weight, side_ended, side_events = aligned_zeros((width,)), aligned_zeros((width,)), aligned_zeros((width,))
    at_risk, risk = aligned_zeros((2, thresholds, width)), aligned_zeros((2, thresholds, width))
    waiting = 0
    for row in backwards(size):
        own, unit = reached[row], weight[row]
        for column in range(width):
            in_bin[own, column] += unit * counts[row, column]
        if state[row] == EVENT or state[row] == COMPETING:
            outcome = 1.0 if state[row] == EVENT else 0.0
            for column in range(width):
                added = unit * counts[row, column]
                ended[own, column] += added
                events[own, column] += added * outcome
            is_waiting[own] = True
            waiting += 1
        # Events with no censoring between them make one step, which saves most passes over the thresholds.
        if row > 0 and not (waiting and state[row - 1] == CENSORED):
            continue
        for side in range(2):
            for column in range(width):
                side_weight[column], side_ended[column], side_events[column] = 0.0, 0.0, 0.0
            has_step = False
            for offset in range(thresholds):
                threshold = thresholds - 1 - offset if side else offset
                added_bin = threshold + side
                if is_waiting[added_bin]:
                    has_step = True
                    for column in range(width):
                        side_ended[column] += ended[added_bin, column]
                        side_events[column] += events[added_bin, column]
                for column in range(width):
                    side_weight[column] += in_bin[added_bin, column]
                if has_step:
                    ahead = risk[side, threshold]
                    for column in range(width):
                        change = side_events[column] - side_ended[column] * ahead[column]
                        ahead[column] += change / (side_weight[column] + 1e-300)
                if row == 0:
                    for column in range(width):
                        at_risk[side, threshold, column] = side_weight[column]
        for own in range(thresholds + 1):
            if is_waiting[own]:
                is_waiting[own] = False
                for column in range(width):
                    ended[own, column], events[own, column] = 0.0, 0.0
        waiting = 0
    return at_risk, risk
