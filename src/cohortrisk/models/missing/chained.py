"""Chained equations: learn each variable from the others, and draw the values that rows lack."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cohortrisk.columns import PERSON, STATUS, TIME, WEIGHT, copies_of, packed
from cohortrisk.models.missing.conditionals import Amount, Choice, Conditional
from cohortrisk.models.missing.relations import Relations

_SWEEPS_TO_LEARN, _SWEEPS_TO_DRAW = 5, 15
_VALUES_AT_ONCE = 4_000_000

Uniform = Callable[[int], np.ndarray]
"""So many random numbers between 0 and 1."""


@dataclass(frozen=True)
class State:
    """Rows, which are the last axis, with a draw for each value that they lack."""

    known: np.ndarray
    """By variable, with NaN where it was not measured and does not follow from what was."""
    values: np.ndarray
    """By variable that is drawn."""
    codes: np.ndarray
    """Ones, and then those variables as terms."""

    def take(self, at: np.ndarray) -> "State":
        return State(*(array.take(at, axis=1) for array in (self.known, self.values, self.codes)))

    def put(self, at: np.ndarray, other: "State") -> None:
        self.values[:, at], self.codes[:, at] = other.values, other.codes


class Chain:
    """The variables' regressions on each other, as these rows teach them. It knows no outcome."""

    def __init__(
        self, rows: pd.DataFrame, names: Iterable[str], wanted: Sequence[str], random: np.random.Generator
    ) -> None:
        self.names, self.random = [name for name in sorted(names) if rows[name].count()], random
        self.is_wanted = np.isin(self.names, wanted)
        texts = (name for name in self.names if not pd.api.types.is_numeric_dtype(rows[name]))
        self.levels = {name: pd.Index(rows[name].dropna().drop_duplicates().sort_values().tolist()) for name in texts}
        self.order = self._order_of(rows)
        self.rows = rows.iloc[self.order]
        self.weight = self.rows[WEIGHT].to_numpy(float) / self.rows[WEIGHT].mean()

        values, is_number = self._as_numbers(self.rows), ~np.isin(self.names, list(self.levels))
        self.relations = Relations(values, is_number, self.is_wanted | np.isnan(values).any(axis=1))
        known = self.relations.deduced(values)
        self.variables: list[Conditional] = []
        for one in self.relations.free:
            own = known[one][~np.isnan(known[one])]
            self.variables.append(Amount(own) if is_number[one] and len(np.unique(own)) > 2 else Choice(own))
        ends = np.cumsum([1, *(len(variable.codes) for variable in self.variables)])
        self.blocks = [slice(*pair) for pair in pairwise(ends)]
        self.state = self._started(known)
        self.missing_share = np.isnan(known[self.relations.free]).mean(axis=1)
        self.incomplete = np.flatnonzero(self.missing_share).tolist()

    def with_copies(self, rows: pd.DataFrame, copies: int) -> pd.DataFrame:
        """Other rows, with copies that serve a mean: parameters are the best estimates, and draws are stratified."""

        def stratified(size: int) -> np.ndarray:
            uniform = self.random.random((copies, size // copies))
            return ((self.random.permuted(np.indices(uniform.shape)[0], axis=0) + uniform) / copies).ravel()

        def draw(part: np.ndarray) -> np.ndarray:
            state = self._started(np.tile(part, copies))
            self.sweep_where_several_are_missing(state, lacking * _SWEEPS_TO_DRAW, stratified)
            self.sweep(state, lacking, stratified)
            return self.completed(state)[self.is_wanted].reshape(-1, copies, part.shape[1])

        at = np.flatnonzero(rows[list(compress(self.names, self.is_wanted))].isna().any(axis=1))
        if not len(at):
            return rows
        at = at[self._order_of(rows.iloc[at])]
        known = self.relations.deduced(self._as_numbers(rows.iloc[at]))
        lacking = np.flatnonzero(np.isnan(known[self.relations.free]).any(axis=1)).tolist()
        with threadpool_limits(1):  # The sums in BLAS depend on its threads.
            self.learn_from_measured()
            for one in lacking:
                self.fit(one, self.weight)
            count = min(1 + len(at) * copies * len(self.state.codes) // _VALUES_AT_ONCE, len(at))
            drawn = np.concatenate([draw(part) for part in np.array_split(known, count, axis=1)], axis=2)
        return self.attached(rows, at, drawn)

    def learn_from_measured(self, sweeps: int = _SWEEPS_TO_LEARN) -> None:
        # Alone, an incomplete variable is learned from complete ones, and the chain has no start to forget.
        for _ in range(sweeps if len(self.incomplete) > 1 else 1):
            for one in self.incomplete:
                self.fit(one, self.weight)
                self.sweep(self.state, [one], self.random.random)

    def fit(self, one: int, weight: np.ndarray, *, with_draws: bool = False) -> None:
        """A variable's regression, in the rows that have it or else in all."""
        codes, is_measured = self.state.codes, ~np.isnan(self.state.known[self.relations.free[one]])
        if not with_draws:
            codes, weight = codes.compress(is_measured, axis=1), weight[is_measured]
            is_measured = is_measured[is_measured]
        own = self.blocks[one]
        self.variables[one].fit(np.delete(codes, own, axis=0), codes[own], weight, is_measured)

    def sweep(self, state: State, chosen: Iterable[int], uniform: Uniform) -> None:
        """Draw each of these variables in turn, where it is missing."""
        for one in chosen:
            at = np.flatnonzero(np.isnan(state.known[self.relations.free[one]]))
            others = np.delete(state.codes.take(at, axis=1), self.blocks[one], axis=0)
            self._put(state, one, at, self.variables[one].draw(others, uniform(len(at))))

    def sweep_where_several_are_missing(self, state: State, chosen: Iterable[int], uniform: Uniform) -> None:
        """Only there does a draw depend on those before it."""
        if len(at := np.flatnonzero(np.isnan(state.known[self.relations.free]).sum(axis=0) > 1)):
            several = state.take(at)
            self.sweep(several, chosen, uniform)
            state.put(at, several)

    def completed(self, state: State) -> np.ndarray:
        return self.relations.completed(state.known, state.values)

    def as_columns(self, values: np.ndarray) -> Mapping[str, np.ndarray | pd.Categorical]:
        return {
            name: pd.Categorical.from_codes(own.astype(int), self.levels[name]) if name in self.levels else own
            for name, own in zip(self.names, values, strict=True)
        }

    def attached(self, rows: pd.DataFrame, at: np.ndarray, drawn: np.ndarray) -> pd.DataFrame:
        """The rows with their copies. `drawn` is by wanted variable, copy and row `at` these places."""
        added = {}
        for name, own in zip(compress(self.names, self.is_wanted), drawn, strict=True):
            if (lacks := rows[name].isna().to_numpy()[at]).any():
                values = own[:, lacks]
                values = self.levels[name].to_numpy()[values.astype(int)] if name in self.levels else values
                added[copies_of(name)] = packed(values, at[lacks], len(rows))
        return rows.assign(**added)

    def _order_of(self, rows: pd.DataFrame) -> np.ndarray:
        """By content, so that a row's draws do not depend on its place in a file."""
        content = rows.filter([*self.names, TIME, STATUS])
        return np.lexsort((rows[PERSON], pd.util.hash_pandas_object(content, index=False)))

    def _as_numbers(self, rows: pd.DataFrame) -> np.ndarray:
        values = np.empty((len(self.names), len(rows)))
        for own, name in zip(values, self.names, strict=True):
            own[:] = self.levels[name].get_indexer(pd.Index(rows[name])) if name in self.levels else rows[name]
            own[rows[name].isna()] = np.nan
        return values

    def _started(self, known: np.ndarray) -> State:
        """With anybody's value for a missing one."""
        values = known[self.relations.free]
        codes = (variable.coded(own) for variable, own in zip(self.variables, values, strict=True))
        state = State(known, values, np.vstack([np.ones(known.shape[1]), *codes]))
        for one, variable in enumerate(self.variables):
            at = np.flatnonzero(np.isnan(values[one]))
            self._put(state, one, at, variable.draw_blindly(self.random.random(len(at))))
        return state

    def _put(self, state: State, one: int, at: np.ndarray, positions: np.ndarray) -> None:
        variable = self.variables[one]
        state.values[one, at] = variable.levels[positions]
        state.codes[self.blocks[one], at] = variable.codes[:, positions]
