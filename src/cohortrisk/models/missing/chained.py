"""Chained equations: learn each variable from the others, and draw the values that rows lack."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cohortrisk.columns import PERSON, STATUS, TIME, WEIGHT, copies_of, packed
from cohortrisk.models.missing.conditionals import Parameters, conditional_for
from cohortrisk.models.missing.outcome_terms import OutcomeTerms
from cohortrisk.models.missing.regressors import Regressors, Weighted

_BURN_IN = 5
_SWEEPS = 15
_VALUES_AT_ONCE = 4_000_000
# Where a share f is missing, uncertain parameters add f times the variance that the draws themselves add.
_RARELY_MISSING, _SWEEPS_PER_RARE_FIT = 0.02, 5


class Chain:
    """With an outcome, the imputations are proper: each copy has parameters from a Bayesian bootstrap of its own.

    Without one they serve a mean, so parameters are the best estimates and each row's draws are stratified.
    `modifiers` are the variables by which the outcome's relation to the others may differ.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        names: Sequence[str],
        random: np.random.Generator,
        outcome: OutcomeTerms | None = None,
        modifiers: Sequence[str] = (),
    ) -> None:
        self.random, self.outcome, self.modifiers = random, outcome, modifiers
        names = [name for name in sorted(names) if rows[name].count()]
        self.rows = rows.iloc[self._order(rows, names)]
        self.variables = {name: conditional_for(self.rows[name]) for name in names}

    def complete(self, frames: Sequence[pd.DataFrame], wanted: Sequence[str], copies: int) -> list[pd.DataFrame]:
        """The frames with copies of the wanted variables. They teach it nothing."""
        lacking = [name for name in self.variables if any(frame[name].hasnans for frame in [self.rows, *frames])]
        # The sums in BLAS depend on its threads. A solver that falls back on another says so, to no purpose here.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            fits = self._learn(lacking, copies)
            wanted = [name for name in wanted if name in lacking]
            return [self._with_copies(frame, wanted, fits, copies) for frame in frames]

    def _order(self, rows: pd.DataFrame, names: Iterable[str]) -> np.ndarray:
        """By content, so that a row's draws do not depend on its place in a file."""
        content = rows.filter([*names, *([TIME, STATUS] if self.outcome else [])])
        return np.lexsort((rows[PERSON], pd.util.hash_pandas_object(content, index=False)))

    def _learn(self, lacking: list[str], copies: int) -> dict[str, Parameters]:
        rows, random = self.rows, self.random
        regressors, variables = self._started(rows, 1), [self.variables[name] for name in lacking]
        person, weight = pd.factorize(rows[PERSON])[0], rows[WEIGHT].to_numpy() / rows[WEIGHT].mean()
        # Alone, an incomplete variable is learned from complete ones, and the chain has no start to forget.
        burn_in = _BURN_IN if any(len(one.lacking) for one in variables) and len(variables) > 1 else 0
        kept = copies if self.outcome else max(burn_in, 1)
        fits: dict[str, list[Parameters]] = {name: [] for name in lacking}
        for sweep in range(burn_in + kept):
            resampled = weight * random.exponential(size=person.max() + 1)[person] if self.outcome else weight
            weighted = Weighted(regressors, resampled)
            for variable in variables:
                own, at = fits[variable.name], variable.lacking
                is_reused = len(at) / len(rows) < _RARELY_MISSING and sweep % _SWEEPS_PER_RARE_FIT
                own.append(own[-1] if is_reused else variable.fit(weighted))
                fit = _stacked(own[-1:])
                drawn = variable.draw(fit, regressors.times(fit[0], at), random.random((1, len(at))))
                weighted.put(variable.name, at, variable.codes[drawn])
        return {name: _stacked([own[burn_in + n % kept] for n in range(copies)]) for name, own in fits.items()}

    def _with_copies(
        self, rows: pd.DataFrame, wanted: list[str], fits: dict[str, Parameters], copies: int
    ) -> pd.DataFrame:
        incomplete = np.flatnonzero(rows[wanted].isna().any(axis=1))
        if not len(incomplete):
            return rows
        incomplete = incomplete[self._order(rows.iloc[incomplete], self.variables)]
        width = sum(one.codes.shape[1] for one in self.variables.values())
        parts = np.array_split(
            incomplete, min(1 + len(incomplete) * copies * width // _VALUES_AT_ONCE, len(incomplete))
        )
        drawn = [self._draw(rows.iloc[part], fits, copies) for part in parts]
        added = {}
        for name in wanted:
            at = incomplete[rows[name].isna().to_numpy()[incomplete]]
            values = self.variables[name].levels[np.concatenate([part[name] for part in drawn], axis=1)]
            added[copies_of(name)] = packed(values, at, len(rows))
        return rows.assign(**added)

    def _draw(self, rows: pd.DataFrame, fits: dict[str, Parameters], copies: int) -> dict[str, np.ndarray]:
        """For each variable, positions among its levels, by copy and row that lacks it. All copies move at once."""
        regressors = self._started(rows, copies)
        missing = {name: rows[name].isna().to_numpy() for name in fits}
        lacks_several = np.sum(list(missing.values()), axis=0) > 1
        drawn = {}
        for chosen in [lacks_several] * (_SWEEPS if lacks_several.any() else 0) + [True]:
            for name, fit in fits.items():
                variable, at = self.variables[name], np.flatnonzero(missing[name] & chosen)
                drawn[name] = variable.draw(fit, regressors.times(fit[0], at), self._uniform(copies, len(at)))
                regressors.put(name, at, variable.codes[drawn[name]])
        return drawn

    def _uniform(self, copies: int, size: int) -> np.ndarray:
        uniform = self.random.random((copies, size))
        if self.outcome:
            return uniform
        return (self.random.permuted(np.indices(uniform.shape)[0], axis=0) + uniform) / copies

    def _started(self, rows: pd.DataFrame, copies: int) -> Regressors:
        """With anybody's value for a missing one."""
        # A learner needs a column, even for a model of one input.
        terms = self.outcome.of(rows) if self.outcome else np.zeros((len(rows), 1))
        coded = {name: variable.coded(rows[name].to_numpy()) for name, variable in self.variables.items()}
        regressors = Regressors(terms, coded, {name: self._factors(name, terms) for name in coded}, copies)
        for name, variable in self.variables.items():
            at = np.flatnonzero(rows[name].isna())
            regressors.put(name, at, variable.codes[variable.draw_blindly(self.random.random((copies, len(at))))])
        return regressors

    def _factors(self, name: str, terms: np.ndarray) -> list[np.ndarray]:
        """The outcome's terms that a variable interacts with."""
        if not self.outcome:
            return []
        event = [terms[:, 0]] if name in self.modifiers else []
        # What surviving says about an input depends on how high the hazard was, and so on all the others.
        return [*event, terms[:, 1]] if self.outcome.target.is_timed else event


def _stacked(fits: list[Parameters]) -> Parameters:
    return tuple(map(np.stack, zip(*fits, strict=True)))
