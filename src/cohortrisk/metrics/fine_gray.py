"""Fine and Gray's risk sets, with which the Cox solver fits their model as R's `cmprsk::crr` does.

Someone with a competing event at T stays at risk at a later t with the weight G(t) / G(T), where G is the chance of
being uncensored. That is a factor of the row times a factor of the step, so running sums give every risk set.
"""

import numpy as np

from cohortrisk.metrics.cox import PartialLikelihood, RiskSets
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT


class SubdistributionSets(RiskSets):
    """Ties follow Breslow. Each censoring group has a Kaplan-Meier curve of its own for G."""

    follows_efron = False
    keeps_early_rows = True

    def __init__(self, time: np.ndarray, status: np.ndarray, weight: np.ndarray, censoring_group: np.ndarray) -> None:
        super().__init__(time, status == EVENT, weight)
        time, status, group = time[self.rows], status[self.rows], censoring_group[self.rows]
        members = (np.flatnonzero(group == one) for one in np.unique(group[status == COMPETING]))
        self.groups = [_CensoredAlike(rows, time[rows], status[rows], self) for rows in members]

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        total = super().at_risk(values)
        for group in self.groups:
            total += group.uncensored * group.sum_of_competing(values).take(group.competing_before_step, axis=-1)
        return total

    def while_at_risk(self, per_step: np.ndarray, gone_at_own_step: np.ndarray) -> np.ndarray:
        total = super().while_at_risk(per_step, gone_at_own_step)
        total[..., : self.starts[0]] = 0
        for group in self.groups:
            later = group.sum_from_step(per_step).take(self.step[group.competing] + 1, axis=-1)
            total[..., group.competing] += later / group.uncensored_at_competing
        return total

    def residuals_of_weights(self, at: PartialLikelihood) -> np.ndarray:
        """Fine and Gray's psi."""
        residuals, weighted = np.zeros_like(at.x), self.weight * at.hazard
        weighted_x = weighted * at.x
        for group in self.groups:
            before, step = group.competing_before_time, np.searchsorted(self.times, group.times)
            pull = group.sum_of_competing(weighted_x)[:, before] * group.sum_from_step(at.jump)[step]
            pull -= group.sum_of_competing(weighted)[before] * group.sum_from_step(at.mean_jump)[:, step]
            pull /= group.followed
            expected = (pull * group.hazard).cumsum(axis=-1)
            residuals[:, group.rows] = group.is_censored * pull[:, group.place] - expected[:, group.place]
        return residuals


class _CensoredAlike:
    """Some of the risk sets' rows, in time order, and their chance of being uncensored just before a time."""

    def __init__(self, rows: np.ndarray, time: np.ndarray, status: np.ndarray, sets: RiskSets) -> None:
        self.rows, self.is_censored, weight = rows, status == CENSORED, sets.weight[rows]
        self.times, self.place = np.unique(time, return_inverse=True)
        self.followed = np.bincount(self.place, weight)[::-1].cumsum()[::-1]
        self.hazard = np.bincount(self.place, weight * self.is_censored) / self.followed
        curve = np.append(1, np.cumprod(1 - self.hazard))
        self.uncensored = curve[np.searchsorted(self.times, sets.times)]

        competes = status == COMPETING
        self.competing, self.uncensored_at_competing = rows[competes], curve[self.place[competes]]
        self.competing_before_step = np.searchsorted(time[competes], sets.times)
        self.competing_before_time = np.searchsorted(time[competes], self.times)

    def sum_of_competing(self, values: np.ndarray) -> np.ndarray:
        """Of each row's value over its G(T), for the first 0, 1, 2... competing events."""
        return _running_sum(values.take(self.competing, axis=-1) / self.uncensored_at_competing)

    def sum_from_step(self, per_step: np.ndarray) -> np.ndarray:
        """Of each step's value times its G(t), from each step on, and then zero."""
        return _running_sum((per_step * self.uncensored)[..., ::-1])[..., ::-1]


def _running_sum(values: np.ndarray) -> np.ndarray:
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=sums[..., 1:])
    return sums
