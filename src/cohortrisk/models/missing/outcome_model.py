"""The outcome's likelihood given the inputs, by which draws are accepted (Bartlett and others 2015).

Its coefficients are always estimated from the rows being imputed, and never taken from a model that is being validated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cohortrisk.columns import COHORT, STATUS, TIME
from cohortrisk.metrics.states import CENSORED, COMPETING, EVENT
from cohortrisk.models.missing.ridge import logistic_derivatives, refit
from cohortrisk.target import Target

At = np.ndarray | slice
_LARGEST_LOG_HAZARD = 30
_GROUP_PENALTY = 4  # Effects are expected to differ between groups by half of their own size.


@dataclass
class Response:
    """One part of the outcome, with a regression on the inputs. Here it is a yes or no."""

    values: np.ndarray
    differs_by_group: bool = True
    coefficients: np.ndarray = field(default_factory=lambda: np.empty(0))
    deviations: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)
    """From those coefficients, by way of grouping and group."""

    def log_likelihood(self, linear: np.ndarray, at: At) -> np.ndarray:
        return self.values[at] * linear - np.maximum(linear, 0) - np.log1p(np.exp(-np.abs(linear)))

    def derivatives(self, linear: np.ndarray, at: At) -> tuple[np.ndarray, np.ndarray]:
        return logistic_derivatives(self.values[at], linear)

    def fit_scale(self, linear: np.ndarray, weight: np.ndarray) -> None:
        """Estimate whatever the likelihood has besides coefficients."""


class Hazard(Response):
    """One way that follow-up ends, with proportional hazards and a baseline for each cohort."""

    def __init__(self, ended: np.ndarray, time: np.ndarray, cohort: np.ndarray, *, differs_by_group: bool) -> None:
        super().__init__(ended.astype(float), differs_by_group)
        times = np.unique(time[ended])
        self.shape = cohort.max() + 1, len(times) + 1
        self.step = np.ravel_multi_index((cohort, np.searchsorted(times, time, side="right")), self.shape)

    def log_likelihood(self, linear: np.ndarray, at: At) -> np.ndarray:
        return self.values[at] * linear - self.exposure[at] * _hazard(linear)

    def derivatives(self, linear: np.ndarray, at: At) -> tuple[np.ndarray, np.ndarray]:
        expected = self.exposure[at] * _hazard(linear)
        return self.values[at] - expected, expected

    def fit_scale(self, linear: np.ndarray, weight: np.ndarray) -> None:
        """Breslow's baseline. An ending counts as halfway through its step, as in a life table, since times may tie."""

        def by_step(values: np.ndarray) -> np.ndarray:
            return np.bincount(self.step, values, np.prod(self.shape)).reshape(self.shape)

        hazard = weight * _hazard(linear)
        at_risk = by_step(hazard)[:, ::-1].cumsum(axis=1)[:, ::-1] - by_step(hazard * self.values) / 2
        jump = by_step(weight * self.values) / np.where(at_risk > 0, at_risk, 1)
        self.exposure = jump.cumsum(axis=1).take(self.step) - self.values * jump.take(self.step) / 2


def _hazard(linear: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(linear, _LARGEST_LOG_HAZARD))


class LogAmount(Response):
    """A test's result where it is above zero, whose logarithm is normal."""

    def __init__(self, amount: np.ndarray) -> None:
        self.has_any = amount > 0
        logs = np.log(np.where(self.has_any, amount, 1))
        super().__init__((logs - logs[self.has_any].mean()) / (logs[self.has_any].std() or 1))

    def log_likelihood(self, linear: np.ndarray, at: At) -> np.ndarray:
        return -self.precision[at] * (self.values[at] - linear) ** 2 / 2

    def derivatives(self, linear: np.ndarray, at: At) -> tuple[np.ndarray, np.ndarray]:
        return self.precision[at] * (self.values[at] - linear), self.precision[at]

    def fit_scale(self, linear: np.ndarray, weight: np.ndarray) -> None:
        # One more row with the results' own variance keeps it above zero.
        weight = weight * self.has_any
        self.precision = self.has_any * (weight.sum() + 1) / (weight @ (self.values - linear) ** 2 + 1)


class OutcomeModel:
    """Of the rows that it is made from. `x` is by term and row, and `groups` by way of grouping and row."""

    def __init__(self, rows: pd.DataFrame, target: Target, markers: Sequence[str]) -> None:
        self.responses = list(_responses(rows, target, markers))

    def fit(self, x: np.ndarray, groups: np.ndarray, weight: np.ndarray, penalty: np.ndarray) -> None:
        """Everyone's coefficients, and then each group's deviation from them, with the rest held as they were."""
        parts = list(_each_group(x, groups))
        for response in self.responses:
            if not response.coefficients.size:
                response.coefficients = np.zeros(len(x))
            linear = _linear(response, x, parts)
            response.fit_scale(linear, weight)
            response.coefficients = _refitted(response, response.coefficients, x, slice(None), linear, weight, penalty)
            for key, at, own in parts if response.differs_by_group else ():
                start = response.deviations.get(key, np.zeros(len(x)))
                response.deviations[key] = _refitted(response, start, own, at, linear, weight, _GROUP_PENALTY * penalty)

    def log_likelihood(self, x: np.ndarray, groups: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Of the outcomes of the rows `at` these places, if they had these inputs."""
        parts = list(_each_group(x, groups))
        return sum((one.log_likelihood(_linear(one, x, parts), at) for one in self.responses), np.zeros(len(at)))


def _responses(rows: pd.DataFrame, target: Target, markers: Sequence[str]) -> Iterator[Response]:
    status = rows[STATUS].to_numpy()
    if target.is_timed:
        time, cohort = rows[TIME].to_numpy(float), pd.factorize(rows[COHORT])[0]
        horizon, is_event = target.years[0], status == EVENT
        # Effects may fade or grow, and models are judged at the horizon, so later events have their own.
        events = [is_event & (time <= horizon), is_event & (time > horizon)]
        others = [status == COMPETING, (status == CENSORED) & (time < horizon)]
        for endings, differs in ((events, True), (others, False)):
            yield from (Hazard(ended, time, cohort, differs_by_group=differs) for ended in endings if ended.any())
    else:
        yield Response((status == EVENT).astype(float))
    amounts = (pd.to_numeric(rows[name], errors="coerce").to_numpy(float) for name in markers)
    yield from (LogAmount(amount) for amount in amounts if (amount > 0).any())


Group = tuple[tuple[int, int], np.ndarray, np.ndarray]
"""Its key, the places of its rows, and their terms."""


def _each_group(x: np.ndarray, groups: np.ndarray) -> Iterator[Group]:
    for way, numbers in enumerate(groups):
        for number in np.flatnonzero(np.bincount(numbers)):
            at = np.flatnonzero(numbers == number)
            yield (way, int(number)), at, x.take(at, axis=1)


def _linear(response: Response, x: np.ndarray, groups: list[Group]) -> np.ndarray:
    linear = response.coefficients @ x
    for key, at, own in groups:
        if key in response.deviations:
            linear[at] += response.deviations[key] @ own
    return linear


def _refitted(
    response: Response,
    start: np.ndarray,
    x: np.ndarray,
    at: At,
    linear: np.ndarray,
    weight: np.ndarray,
    penalty: np.ndarray,
) -> np.ndarray:
    """One part of the linear predictor, which is brought up to date."""
    offset = linear[at] - start @ x
    found = refit(start, x, weight[at], lambda own: response.derivatives(offset + own, at), penalty)
    linear[at] = offset + found @ x
    return found
