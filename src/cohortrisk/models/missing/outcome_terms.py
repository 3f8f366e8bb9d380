"""The imputer's terms for the outcome, which hold the models' splines, logarithms, cut points and products."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cohortrisk.columns import PERSON, WEIGHT
from cohortrisk.errors import InputError
from cohortrisk.metrics.links import CLOGLOG, LOGIT, Link
from cohortrisk.metrics.newton import orthonormal
from cohortrisk.models.base import Model
from cohortrisk.models.equations.formulas import Form
from cohortrisk.models.equations.risks import risk_of, term_values
from cohortrisk.models.fitting.design import learn_design
from cohortrisk.models.missing.chained import Chain, State
from cohortrisk.models.missing.conditionals import Amount
from cohortrisk.models.missing.derived import derived_again, derived_for
from cohortrisk.models.missing.ridge import penalties
from cohortrisk.models.predictors import Learner
from cohortrisk.models.task import CannotFit, Task

ModelTerms = Callable[[pd.DataFrame], np.ndarray]
"""By term and row; NaN where a term has no value."""

_RISK_LIMITS = (1e-9, 1 - 1e-9)
_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
_CURVE_PENALTY = 10  # Curves that no model names are expected to be a third as strong.


class OutcomeTerms:
    """What the outcome is regressed on: the variables, the models' terms, and a spline of each incomplete number.

    With the splines, a model that misses a curve is not made to look right.
    """

    def __init__(self, chain: Chain, models: Sequence[Model], task: Task) -> None:
        self.chain, state = chain, chain.state
        inputs = [name for model in models for name in model.inputs()]
        self.derived = derived_for(inputs, task.derived)
        read = {WEIGHT, PERSON, *inputs}.union(*(derivation.inputs for derivation in self.derived.values()))
        self.others = chain.rows[sorted(read - set(chain.names))]
        self.knots = {}
        for one in (one for one in chain.incomplete if isinstance(chain.variables[one], Amount)):
            place = chain.blocks[one].start
            self.knots[place] = np.unique(np.quantile(state.codes[place], _KNOT_QUANTILES))
        rows = self._rows(state, np.arange(len(chain.rows)))
        values = dict(_terms_of(models, replace(task, train=rows)))
        self.typical = {terms: pd.DataFrame(own.T).mean().fillna(0).to_numpy() for terms, own in values.items()}
        filled = {terms: self._filled(terms, own) for terms, own in values.items()}
        parts = [state.codes, *filled.values(), self._curves(state)]
        # Orthonormal terms can share one penalty, and those that add nothing need never be calculated again.
        is_kept, to_original = orthonormal(np.vstack(parts), chain.weight)
        _, *kept, curves = np.split(is_kept, np.cumsum([len(part) for part in parts[:-1]]))
        self.of_models = [terms for terms, own in zip(filled, kept, strict=True) if own.any()]
        is_used = np.repeat([True, *(own.any() for own in kept), True], [len(part) for part in parts])
        self.rotation = to_original[is_used].T
        self.penalty = penalties(is_kept.sum())
        self.penalty[is_kept.sum() - curves.sum() :] *= _CURVE_PENALTY
        self.x = to_original.T @ np.vstack(parts)
        self.limits = self.x.min(axis=1)[:, None], self.x.max(axis=1)[:, None]

    def of(self, state: State, at: np.ndarray) -> np.ndarray:
        """For draws of the chain's rows `at` these places."""
        rows = self._rows(state, at) if self.of_models else self.others
        parts = [state.codes, *(self._filled(terms, terms(rows)) for terms in self.of_models), self._curves(state)]
        return np.clip(self.rotation @ np.vstack(parts), *self.limits)

    def _rows(self, state: State, at: np.ndarray) -> pd.DataFrame:
        others = {str(name): column.array.take(at) for name, column in self.others.items()}
        drawn = self.chain.as_columns(self.chain.completed(state))
        return derived_again(pd.DataFrame({**others, **drawn}, copy=False), self.derived)

    def _filled(self, terms: ModelTerms, values: np.ndarray) -> np.ndarray:
        """Those for whom a term has no value, as a logarithm has none for zero, get a level of their own."""
        is_undefined = np.isnan(values)
        return np.vstack([np.where(is_undefined, self.typical[terms][:, None], values), is_undefined.any(axis=0)])

    def _curves(self, state: State) -> np.ndarray:
        """Restricted cubic splines, in the truncated power basis."""
        curves = [np.empty((0, state.codes.shape[1]))]
        for place, knots in self.knots.items():
            beyond = np.maximum(state.codes[place] - knots[:, None], 0)
            cubes = beyond * beyond * beyond
            slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
            curves.append(slopes[:-1] - slopes[-1:])
        return np.vstack(curves)


def _terms_of(models: Sequence[Model], task: Task) -> Iterator[tuple[ModelTerms, np.ndarray]]:
    """A fitted model's columns, and an equation's linear predictor as one term, with their values in `task.train`."""
    parts = [part for model in models for part in model.parts() if part.imputable()]
    for part in (part for place, part in enumerate(parts) if part not in parts[:place]):
        with suppress(CannotFit, InputError):  # The model's own fit will say what is wrong.
            if isinstance(part, Learner):
                terms = partial(_columns, [column.expression for column in learn_design(part, task).columns])
            elif not part.is_fitted and (formulas := part.fit(task).formulas):
                terms = partial(_score, next(iter(formulas.values())), CLOGLOG if task.target.is_timed else LOGIT)
            else:
                continue
            yield terms, terms(task.train)


def _columns(expressions: list[str], rows: pd.DataFrame) -> np.ndarray:
    return term_values(rows, expressions).to_numpy().T


def _score(formula: Form, link: Link, rows: pd.DataFrame) -> np.ndarray:
    return link.of_risk(np.clip(risk_of(formula, rows), *_RISK_LIMITS))[None]
