"""Chained equations: learn each variable from the others, and draw the values that rows lack."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
import sklearn
from threadpoolctl import threadpool_limits

from cohortrisk.columns import PERSON, STATUS, TIME, WEIGHT, copies_of, packed
from cohortrisk.models.missing.conditionals import Parameters, conditional_for
from cohortrisk.models.missing.outcome_terms import OutcomeTerms

_BURN_IN = 5
_SWEEPS = 15
_VALUES_AT_ONCE = 4_000_000
# Where a share f is missing, uncertain parameters add f times the variance that the draws themselves add.
_RARELY_MISSING, _SWEEPS_PER_RARE_FIT = 0.02, 5

Coded = dict[str, np.ndarray]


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
        self.variables = {name: conditional_for(rows[name].dropna()) for name in sorted(names) if rows[name].count()}
        self.rows = rows.iloc[self._order(rows)]

    def complete(self, frames: Sequence[pd.DataFrame], wanted: Sequence[str], copies: int) -> list[pd.DataFrame]:
        """The frames with copies of the wanted variables. They teach it nothing."""
        lacking = [name for name in self.variables if any(frame[name].hasnans for frame in [self.rows, *frames])]
        # The sums in BLAS depend on its threads. A solver that falls back on another says so, to no purpose here.
        with (
            threadpool_limits(1),
            sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore"),
        ):
            fits = self._learn(lacking, copies)
            wanted = [name for name in wanted if name in lacking]
            return [self._with_copies(frame, wanted, fits, copies) for frame in frames]

    def _order(self, rows: pd.DataFrame) -> np.ndarray:
        """By content, so that a row's draws do not depend on its place in a file."""
        content = rows.filter([*self.variables, *([TIME, STATUS] if self.outcome else [])])
        return np.lexsort((rows[PERSON], pd.util.hash_pandas_object(content, index=False)))

    def _learn(self, lacking: list[str], copies: int) -> dict[str, Parameters]:
        rows, random = self.rows, self.random
        coded, terms = self._started(rows, 1)
        person, weight = pd.factorize(rows[PERSON])[0], rows[WEIGHT].to_numpy() / rows[WEIGHT].mean()
        values = {name: rows[name].dropna().to_numpy() for name in lacking}
        missing = {name: rows[name].isna().to_numpy() for name in lacking}
        # Alone, an incomplete variable is learned from complete ones, and the chain has no start to forget.
        burn_in = _BURN_IN if any(missing[name].any() for name in lacking) and len(lacking) > 1 else 0
        kept = copies if self.outcome else max(burn_in, 1)
        fits: dict[str, list[Parameters]] = {name: [] for name in lacking}
        for sweep in range(burn_in + kept):
            resampled = weight * random.exponential(size=person.max() + 1)[person] if self.outcome else weight
            for name, lacks in missing.items():
                variable = self.variables[name]
                if lacks.mean() < _RARELY_MISSING and sweep % _SWEEPS_PER_RARE_FIT:
                    fit = fits[name][-1]
                else:
                    fit = variable.fit(self._predictors(name, coded, terms, ~lacks)[0], values[name], resampled[~lacks])
                fits[name].append(fit)
                x, uniform = self._predictors(name, coded, terms, lacks), random.random((1, lacks.sum()))
                coded[name][:, lacks] = variable.coded_levels(variable.draw(_stacked([fit]), x, uniform))
        return {name: _stacked([own[burn_in + n % kept] for n in range(copies)]) for name, own in fits.items()}

    def _with_copies(
        self, rows: pd.DataFrame, wanted: list[str], fits: dict[str, Parameters], copies: int
    ) -> pd.DataFrame:
        incomplete = np.flatnonzero(rows[wanted].isna().any(axis=1))
        if not len(incomplete):
            return rows
        incomplete = incomplete[self._order(rows.iloc[incomplete])]
        width = sum(one.coded_levels(np.zeros(1, int)).size for one in self.variables.values())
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
        coded, terms = self._started(rows, copies)
        missing = {name: rows[name].isna().to_numpy() for name in fits}
        lacks_several = np.sum(list(missing.values()), axis=0) > 1
        drawn = {}
        for chosen in [lacks_several] * (_SWEEPS if lacks_several.any() else 0) + [True]:
            for name, fit in fits.items():
                variable, at = self.variables[name], np.flatnonzero(missing[name] & chosen)
                drawn[name] = variable.draw(
                    fit, self._predictors(name, coded, terms, at), self._uniform(copies, len(at))
                )
                coded[name][:, at] = variable.coded_levels(drawn[name])
        return drawn

    def _uniform(self, copies: int, size: int) -> np.ndarray:
        uniform = self.random.random((copies, size))
        if self.outcome:
            return uniform
        return (self.random.permuted(np.indices(uniform.shape)[0], axis=0) + uniform) / copies

    def _started(self, rows: pd.DataFrame, copies: int) -> tuple[Coded, np.ndarray]:
        """The variables and the outcome's terms by copy, row and column, with anybody's value for a missing one."""
        coded = {}
        for name, variable in self.variables.items():
            lacks = rows[name].isna().to_numpy()
            coded[name] = np.repeat(variable.coded(rows[name].to_numpy())[None], copies, axis=0)
            start = variable.draw_blindly(self.random.random((copies, lacks.sum())))
            coded[name][:, lacks] = variable.coded_levels(start)
        # A learner needs a column, even for a model of one input.
        terms = self.outcome.of(rows) if self.outcome else np.zeros((len(rows), 1))
        return coded, np.broadcast_to(terms, (copies, *terms.shape))

    def _predictors(self, name: str, coded: Coded, terms: np.ndarray, at: np.ndarray) -> np.ndarray:
        at = np.flatnonzero(at) if at.dtype == bool else at
        others, terms = {other: x.take(at, axis=1) for other, x in coded.items() if other != name}, terms[:, at]
        parts = [terms, *others.values()]
        if self.outcome:
            parts += [terms[..., :1] * others[other] for other in self.modifiers if other in others]
            # What surviving says about an input depends on how high the hazard was, and so on all the others.
            parts += [terms[..., 1:2] * x for x in others.values() if self.outcome.target.is_timed]
        return np.concatenate(parts, axis=2)


def _stacked(fits: list[Parameters]) -> Parameters:
    return tuple(map(np.stack, zip(*fits, strict=True)))
