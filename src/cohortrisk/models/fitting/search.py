"""Choose terms to add to a logistic model, by cross-validated C over every allowed combination.

Nine predictors give ten thousand candidates. Each is screened by one Newton step from a good model's fit, which
needs no pass over the training rows. Every candidate that could win within the screening's error is then refitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.special import expit

from cohortrisk.models.fitting.glm import fit_logistic
from cohortrisk.models.task import CannotFit

Candidate = tuple[int, ...]
"""The positions of the additions that a model has."""

_LEADERS = 12
"""This many of the best screened candidates are always refitted, which measures the screening's error."""
_BINS = 2048
_VALUES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Folds:
    outcome: np.ndarray
    weight: np.ndarray
    fold: np.ndarray

    def held_out(self) -> list[np.ndarray]:
        return [self.fold == number for number in np.unique(self.fold)]

    def log_odds(self, x: np.ndarray) -> list[np.ndarray]:
        """Everyone's log odds from the fit that leaves out each fold."""
        start = fit_logistic(x, self.outcome, self.weight).coefficients
        fits = (fit_logistic(x[~out], self.outcome[~out], self.weight[~out], start) for out in self.held_out())
        return [x @ fit.coefficients for fit in fits]

    def c_statistic(self, x: np.ndarray) -> float:
        """Of all held-out predictions together; NaN if some fold has no fit."""
        try:
            pooled = np.select(self.held_out(), self.log_odds(x))
        except CannotFit:
            return np.nan
        values, rank = np.unique(pooled.round(12), return_inverse=True)
        return float(_concordance(rank[None], len(values), self.outcome, self.weight)[0])


def search(
    x: np.ndarray, additions: Sequence[np.ndarray], most: Sequence[tuple[range, int]], folds: Folds, digits: int
) -> dict[Candidate, float]:
    """The C of each candidate that was fitted exactly, with the choice first.

    The choice has the fewest coefficients of those whose C, rounded to `digits`, is the highest. An addition is a
    block of columns. `most` divides their positions into families, and says how many of each a model may have.
    """

    def with_additions(candidate: Candidate) -> np.ndarray:
        return np.column_stack([x, *(additions[position] for position in candidate)])

    def merit(candidate: Candidate, c: float) -> tuple[float, int, float]:
        size = sum(additions[position].shape[1] for position in candidate)
        return (-np.inf, 0, 0) if np.isnan(c) else (round(c, digits), -size, c)

    exact: dict[Candidate, float] = {}

    def refit(candidate: Candidate) -> float:
        if candidate not in exact:
            exact[candidate] = folds.c_statistic(with_additions(candidate))
        return exact[candidate]

    if np.isnan(refit(())):
        raise CannotFit("some folds of the search have too few people with or without the outcome for the terms")
    # What cannot be fitted alone cannot be fitted in company.
    usable = [([one for one in family if not np.isnan(refit((one,)))], limit) for family, limit in most]
    helpful = (sorted((one for one in family if exact[one,] > exact[()]), key=lambda one: -exact[one,])[:limit]
               for family, limit in usable)  # fmt: skip
    anchor = tuple(sorted(one for family in helpful for one in family))
    subsets = [[part for size in range(limit + 1) for part in combinations(family, size)] for family, limit in usable]
    candidates = [sum(parts, ()) for parts in product(*subsets)]
    near = folds.log_odds(with_additions(() if np.isnan(refit(anchor)) else anchor))
    screened = dict(zip(candidates, _screen(x, additions, candidates, folds, near).tolist(), strict=True))

    ranked = sorted(screened, key=lambda candidate: -screened[candidate])
    pending, margin = ranked[:_LEADERS], 2e-5
    while pending:
        margin = float(np.nanmax([margin, *(3 * abs(refit(one) - screened[one]) for one in pending)]))
        best = max(merit(*entry) for entry in exact.items())
        close = (one for one in ranked if one not in exact and screened[one] + margin + 10**-digits > best[0])
        hopes = {one: merit(one, screened[one] + margin) for one in close}
        pending = sorted((one for one in hopes if hopes[one] > best), key=hopes.__getitem__)[-1:]
    return dict(sorted(exact.items(), key=lambda entry: merit(*entry), reverse=True))


def _screen(
    x: np.ndarray, additions: Sequence[np.ndarray], candidates: list[Candidate], folds: Folds, near: list[np.ndarray]
) -> np.ndarray:
    """Each candidate's approximate C, from the likelihood's quadratic expansion about the log odds in `near`."""
    # The last column is zero, and pads short candidates to one length.
    added = _standardized(np.column_stack([*additions, np.zeros(len(x))]))
    ends = np.cumsum([0, *(block.shape[1] for block in additions)]).tolist()
    lists = [[column for one in candidate for column in range(ends[one], ends[one + 1])] for candidate in candidates]
    width = max(1, *map(len, lists))
    columns = np.array([listed + [ends[-1]] * (width - len(listed)) for listed in lists])
    x = np.column_stack([x[:, 0], _standardized(x[:, 1:])])
    steps = [_Step(x, added, folds, log_odds, out) for log_odds, out in zip(near, folds.held_out(), strict=True)]

    order = np.argsort(folds.fold, kind="stable")
    outcome, weight = folds.outcome[order], folds.weight[order]
    low, high = np.quantile(near[0], [0.001, 0.999]) + np.array([-0.5, 0.5])
    results = []
    for batch in np.array_split(columns, min(len(columns), 1 + len(columns) * len(x) // _VALUES_AT_ONCE)):
        log_odds = np.hstack([step.held_out_log_odds(batch) for step in steps])
        bins = ((log_odds - low) * (_BINS / (high - low))).clip(0, _BINS - 1).astype(np.intp)
        results.append(_concordance(bins, _BINS, outcome, weight))
    return np.concatenate(results)


class _Step:
    """One fold's weighted least squares, with the columns that every candidate has taken out of the others."""

    def __init__(self, x: np.ndarray, added: np.ndarray, folds: Folds, near: np.ndarray, held_out: np.ndarray) -> None:
        risk = expit(near).clip(1e-9, 1 - 1e-9)
        weight = risk * (1 - risk) * folds.weight / folds.weight.mean() * ~held_out
        targets = np.column_stack([added, near + (folds.outcome - risk) / (risk * (1 - risk))])
        explained = x @ np.linalg.lstsq((x.T * weight) @ x, (x.T * weight) @ targets, rcond=1e-11)[0]
        left = targets - explained
        self.products = (left.T * weight) @ left
        self.added, self.offset = left[held_out, :-1].T.copy(), explained[held_out, -1]

    def held_out_log_odds(self, columns: np.ndarray) -> np.ndarray:
        # The small ridge gives padding and collinear columns a coefficient.
        products = self.products[columns[:, :, None], columns[:, None, :]] + 1e-6 * np.eye(columns.shape[1])
        solved = np.linalg.solve(products, self.products[columns, -1, None])[..., 0]
        coefficients = np.zeros((len(columns), len(self.added)))
        np.put_along_axis(coefficients, columns, solved, axis=1)
        return coefficients @ self.added + self.offset


def _standardized(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)


def _concordance(rank: np.ndarray, ranks: int, outcome: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The C of each row of whole-number ranks. Ties count a half."""
    cells = rank + ranks * outcome + 2 * ranks * np.arange(len(rank))[:, None]
    totals = np.bincount(cells.ravel(), np.tile(weight, len(rank)), 2 * ranks * len(rank)).reshape(-1, 2, ranks)
    without, having = totals[:, 0], totals[:, 1]
    pairs = weight[outcome].sum() * weight[~outcome].sum()
    return (having * (without.cumsum(axis=1) - without / 2)).sum(axis=1) / pairs
