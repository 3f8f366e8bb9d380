"""Cox regression with Efron's ties, weights and strata.

Weights that are whole multiples of one unit count as repeated rows. Any others enter ties as in R's
`coxph`: the tied rows share their mean weight.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from cohortrisk.metrics.newton import FIRTH_STEPS, Objective, add_firth_penalty, maximize, orthonormal
from cohortrisk.metrics.weights import are_whole, in_common_unit


class RiskSets:
    """Rows in order of stratum and time, cut into one step for each event time of each stratum."""

    follows_efron = True
    keeps_early_rows = False
    """Those that leave before any event. If kept, their step is -1."""

    def __init__(
        self, time: np.ndarray, event: np.ndarray, weight: np.ndarray, stratum: np.ndarray | None = None
    ) -> None:
        is_event = event & (weight > 0)
        if not is_event.any():
            raise ValueError("A Cox model needs at least one event.")
        order = np.argsort(time, kind="stable")
        order = order[weight[order] > 0]
        strata = [order] if stratum is None else [order[stratum[order] == one] for one in np.unique(stratum[is_event])]
        times = [np.unique(time[rows[event[rows]]]) for rows in strata]
        if not self.keeps_early_rows:
            strata = [rows[time[rows] >= own[0]] for rows, own in zip(strata, times, strict=True)]
        self.rows, self.times = np.concatenate(strata), np.concatenate(times)
        self.stratum_rows, self.stratum_steps = _slices(strata), _slices(times)
        self.weight, self.event = weight[self.rows], event[self.rows]
        parts = zip(self.stratum_rows, times, strict=True)
        self.starts = np.concatenate([at.start + np.searchsorted(time[self.rows[at]], own) for at, own in parts])
        self.step = np.repeat(np.arange(-1, self.times.size), np.diff(self.starts, prepend=0, append=self.rows.size))
        self.event_rows = np.flatnonzero(self.event)
        self.event_step = self.step[self.event_rows]
        self.event_starts = np.searchsorted(self.event_step, np.arange(self.times.size))
        self.deaths = self.among_events(self.weight)

        # Efron's rule has one term per tied copy, each with a larger fraction of the tied rows gone.
        copies = (self.deaths if are_whole(weight) else np.bincount(self.event_step)).astype(np.int64)
        copies = copies if self.follows_efron else np.ones_like(copies)
        self.term_starts = np.cumsum(copies) - copies
        self.term_step = np.repeat(np.arange(copies.size), copies)
        term_number = np.arange(self.term_step.size) - self.term_starts[self.term_step]
        self.fraction_gone = term_number / copies[self.term_step]
        self.term_weight = (self.deaths / copies)[self.term_step]

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(values, self.starts, axis=-1)
        for steps in self.stratum_steps:
            from_last = sums[..., steps][..., ::-1]
            from_last.cumsum(axis=-1, out=from_last)
        return sums

    def so_far(self, per_step: np.ndarray) -> np.ndarray:
        """Running sums over the steps of each stratum."""
        return np.concatenate([per_step[..., steps].cumsum(axis=-1) for steps in self.stratum_steps], axis=-1)

    def cumulative_hazard(self, linear_predictor: np.ndarray) -> np.ndarray:
        """At each step, for a linear predictor of zero. `linear_predictor` is in the order of the given rows."""
        weighted = self.weight * np.exp(linear_predictor[self.rows])
        return self.so_far(self.over_terms(self.term_weight / self.denominators(weighted)))

    def among_events(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.take(self.event_rows, axis=-1), self.event_starts, axis=-1)

    def denominators(self, weighted_hazard: np.ndarray) -> np.ndarray:
        tied = self.among_events(weighted_hazard)[self.term_step]
        return self.at_risk(weighted_hazard)[self.term_step] - self.fraction_gone * tied

    def over_terms(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.term_starts)

    def while_at_risk(self, per_step: np.ndarray, gone_at_own_step: np.ndarray) -> np.ndarray:
        """For each row, a sum over its steps at risk, less the part of its event's step that it missed."""
        total = self.so_far(per_step).take(self.step, axis=-1)
        total[..., self.event_rows] -= gone_at_own_step.take(self.event_step, axis=-1)
        return total

    def residuals_of_weights(self, at: "PartialLikelihood") -> np.ndarray | float:
        """What each row adds to the score by its part in any weights that were estimated."""
        return 0.0


def _slices(parts: list[np.ndarray]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, parts)]))]


class PartialLikelihood(Objective):
    """The log partial likelihood and its derivatives at one set of coefficients.

    `x` has one row per predictor and one column per row of the risk sets. `time_weight` multiplies each
    event time's contribution, as the score test of proportional hazards needs.
    """

    def __init__(
        self, sets: RiskSets, x: np.ndarray, coefficients: np.ndarray, time_weight: np.ndarray | None = None
    ) -> None:
        self.sets, self.x = sets, x
        term_weight, self.event_weight = sets.term_weight, sets.weight * sets.event
        if time_weight is not None:
            term_weight = term_weight * time_weight[sets.term_step]
            self.event_weight = self.event_weight * time_weight[sets.step]
        linear = coefficients @ x
        self.hazard = np.exp(linear)
        weighted = sets.weight * self.hazard
        self.denominator = denominator = sets.denominators(weighted)
        self.value = float(self.event_weight @ linear - term_weight @ np.log(denominator))

        first, gone = term_weight / denominator, sets.fraction_gone
        second = first / denominator
        self.jump, self.jump_gone = sets.over_terms(first), sets.over_terms(first * gone)
        self.curvature = [sets.over_terms(terms) for terms in (second, second * gone, second * gone**2)]
        weighted_x = x * weighted
        self.x_at_risk, self.x_tied = sets.at_risk(weighted_x), sets.among_events(weighted_x)
        self.mean_jump = self.curvature[0] * self.x_at_risk - self.curvature[1] * self.x_tied
        self.mean_jump_gone = self.curvature[1] * self.x_at_risk - self.curvature[2] * self.x_tied
        self.exposure = sets.while_at_risk(self.jump, self.jump_gone)

        self.score = x @ (self.event_weight - weighted * self.exposure)
        self.information = (
            (weighted_x * self.exposure) @ x.T - self.mean_jump @ self.x_at_risk.T + self.mean_jump_gone @ self.x_tied.T
        )

    def score_residuals(self) -> np.ndarray:
        sets = self.sets
        mean_x = (self.jump * self.x_at_risk - self.jump_gone * self.x_tied) / sets.deaths
        expected = self.x * self.exposure - sets.while_at_risk(self.mean_jump, self.mean_jump_gone)
        own = sets.event * (self.x - mean_x.take(sets.step, axis=-1)) - self.hazard * expected
        return own + sets.residuals_of_weights(self)

    def log_determinant_slope(self, covariance: np.ndarray) -> np.ndarray:
        """The derivatives of the information's log determinant, which are third moments within the risk sets."""
        sets, gone = self.sets, self.sets.fraction_gone

        def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return (covariance @ first * second).sum(axis=0)

        weighted, square = sets.weight * self.hazard, products(self.x, self.x)
        mean_square = sets.denominators(weighted * square) / self.denominator
        square_of_mean = (
            products(self.x_at_risk, self.x_at_risk)[sets.term_step]
            - 2 * gone * products(self.x_at_risk, self.x_tied)[sets.term_step]
            + gone**2 * products(self.x_tied, self.x_tied)[sets.term_step]
        ) / self.denominator**2
        per_term = (2 * square_of_mean - mean_square) * sets.term_weight / self.denominator
        per_row = (
            square * self.exposure
            - 2 * products(self.x, sets.while_at_risk(self.mean_jump, self.mean_jump_gone))
            + sets.while_at_risk(sets.over_terms(per_term), sets.over_terms(per_term * gone))
        )
        return self.x @ (weighted * per_row)


@dataclass(frozen=True)
class CoxFit:
    coefficients: np.ndarray
    """Zero for a column that is not `kept`."""
    kept: np.ndarray
    """False for a column that is constant, or a combination of earlier ones."""
    means: np.ndarray
    """Without strata, the baseline hazard is that of someone with these values."""
    converged: bool
    """False where a coefficient runs off to infinity, as for a level without events."""
    likelihood: PartialLikelihood
    """At the fit, over an orthonormal basis of the kept columns."""
    basis_coefficients: np.ndarray
    to_original: np.ndarray
    """Turns coefficients of that basis into those of the columns."""
    row_count: int

    @cached_property
    def basis_covariance(self) -> np.ndarray:
        return np.linalg.pinv(self.likelihood.information, hermitian=True)

    @property
    def covariance(self) -> np.ndarray:
        """The inverse information, with NaN for columns that are not kept."""
        covariance = self.to_original @ self.basis_covariance @ self.to_original.T
        return np.where(np.outer(self.kept, self.kept), covariance, np.nan)

    def baseline(self) -> tuple[np.ndarray, np.ndarray]:
        """The event times, and Efron's cumulative hazard at each."""
        return self.likelihood.sets.times, self.likelihood.sets.so_far(self.likelihood.jump)

    def influence(self) -> np.ndarray:
        """Per unit of each row's weight, the change in the log of the last baseline hazard (first column)
        and in the kept coefficients."""
        at, sets = self.likelihood, self.likelihood.sets
        on_coefficients = self.basis_covariance @ at.score_residuals()
        on_baseline = (
            sets.event * (at.jump / sets.deaths)[sets.step]
            - at.hazard * sets.while_at_risk(at.curvature[0], at.curvature[1])
            - at.mean_jump.sum(axis=1) @ on_coefficients
        )
        influence = np.zeros((self.row_count, 1 + len(on_coefficients)))
        influence[sets.rows] = np.vstack([on_baseline / at.jump.sum(), self.to_original[self.kept] @ on_coefficients]).T
        return influence


def risk_sets(time: ArrayLike, event: ArrayLike, weight: ArrayLike | None = None) -> RiskSets:
    time = np.asarray(time, dtype=float)
    weight = np.ones(time.size) if weight is None else in_common_unit(weight)
    return RiskSets(time, np.asarray(event, dtype=bool), weight)


def fit_to_risk_sets(x: np.ndarray, sets: RiskSets, *, firth: bool = False) -> CoxFit:
    """`x` is rows by predictors. `firth` adds Firth's penalty."""
    centred = np.ascontiguousarray(x.T.take(sets.rows, axis=1))
    means = centred @ sets.weight / sets.weight.sum()
    for rows in sets.stratum_rows:
        # Only differences within a stratum say anything.
        own = centred[:, rows]
        own_means = own @ sets.weight[rows] / sets.weight[rows].sum()
        varies = np.ptp(own, axis=1) > 1e-12 * np.abs(own_means)
        own -= own_means[:, None]
        own[~varies] = 0
    kept, to_original = orthonormal(centred, sets.weight)
    basis = to_original.T @ centred
    del centred

    def objective(trial: np.ndarray) -> PartialLikelihood:
        at = PartialLikelihood(sets, basis, trial)
        if firth:
            add_firth_penalty(at, at.log_determinant_slope)
        return at

    found, likelihood, converged = maximize(objective, np.zeros(len(basis)), FIRTH_STEPS if firth else 100)
    return CoxFit(to_original @ found, kept, means, converged, likelihood, found, to_original, len(x))


def baseline_hazard(
    linear_predictor: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    efron: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """The event times, and Efron's or Breslow's cumulative hazard at each for a linear predictor of zero."""
    sets = risk_sets(time, event, weight)
    linear = np.asarray(linear_predictor, dtype=float)
    if efron:
        return sets.times, sets.cumulative_hazard(linear)
    return sets.times, np.cumsum(sets.deaths / sets.at_risk(sets.weight * np.exp(linear[sets.rows])))
