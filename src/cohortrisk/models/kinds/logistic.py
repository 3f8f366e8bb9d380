"""Logistic regression, with an optional search for interactions and squares."""

from dataclasses import replace
from itertools import combinations
from math import comb
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from cohortrisk.config.settings import Settings
from cohortrisk.errors import InputError
from cohortrisk.models.fitting.design import operand
from cohortrisk.models.fitting.horizons import at_each
from cohortrisk.models.fitting.logistic import Terms, fit_logistic_regression
from cohortrisk.models.fitting.search import search
from cohortrisk.models.predictors import Predictor, Unpenalised
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Horizon, Target

MAX_CANDIDATES = 250_000


class Search(Settings):
    """Try every combination of added terms, and keep the simplest of those with the best cross-validated C."""

    interactions: int = Field(2, ge=0, le=3)
    """The most pairs of predictors that a candidate may add."""
    squares: bool = True
    """Whether a candidate may add the square of each continuous predictor."""
    digits: int = Field(3, ge=2, le=4)
    """Candidates whose C is the same to this many decimals are equally good."""


class LogisticModel(Unpenalised):
    """Logistic regression, for an outcome that is known for everyone at the horizon."""

    kind: Literal["logistic"]
    search: Search | None = None
    """Adds terms by cross-validation within the training rows; `{}` takes the defaults."""
    folds: int = Field(10, ge=2, le=50)
    """For the search, and for the cross-validated C and R² of two stages."""

    def fit(self, task: Task) -> Fit:
        return at_each(task.target.horizons, lambda horizon: self._fit_at(horizon, task))

    def problems(self, target: Target) -> list[str]:
        if self.search and self.selection:
            return ["A `search` adds terms and `selection` drops them. Keep one."]
        if self.search and self.shrinkage == "bootstrap":
            return ["`shrinkage: bootstrap` does not repeat the `search`, so it shrinks too little. Give a number."]
        return super().problems(target)

    @property
    def is_cause_specific(self) -> bool:
        return False

    def _fit_at(self, horizon: Horizon, task: Task) -> Fit:
        if not self.search:
            return fit_logistic_regression(self, task, horizon)
        chosen, tried = self.with_searched_terms(self.search, task, horizon)
        fit = chosen._fit_at(horizon, task)
        notes = [f"The search added {tried['label'].iloc[0] or 'no term'}.", *fit.notes]
        return replace(fit, notes=notes, tables=fit.tables | {"marker_search": tried})

    def with_searched_terms(self, limits: Search, task: Task, horizon: Horizon) -> tuple[Self, pd.DataFrame]:
        """The chosen model, and the candidates that were fitted exactly, with the choice first."""
        given = Terms.of(self, task, horizon)
        main = given.blocks()
        predictors = [predictor for predictor in self.predictors if predictor.term in main]
        taken = set(map(frozenset, self.pairs()))
        pairs = [
            (a, b) for a, b in combinations(predictors, 2) if limits.interactions and {a.term, b.term} not in taken
        ]
        continuous = [
            p for p in predictors if limits.squares and main[p.term].shape[1] == 1 < np.unique(main[p.term]).size - 1
        ]
        count = sum(comb(len(pairs), size) for size in range(limits.interactions + 1)) * 2 ** len(continuous)
        if count > MAX_CANDIDATES:
            raise InputError(
                f"The search has {count:,} candidates; the limit is {MAX_CANDIDATES:,}. "
                "Allow fewer `interactions`, or set `squares: false`."
            )
        squares = [Predictor(term=f"{operand(p.term)}^2", label=f"{p.shown()} squared") for p in continuous]
        additions = [
            (main[a.term][:, :, None] * main[b.term][:, None]).reshape(len(given.sample), -1) for a, b in pairs
        ]
        additions += [(main[p.term] - main[p.term].mean()) ** 2 for p in continuous]
        labels = [f"{a.shown()} \u00d7 {b.shown()}" for a, b in pairs] + [square.shown() for square in squares]
        most = [(range(len(pairs)), limits.interactions), (range(len(pairs), len(additions)), len(squares))]
        fitted = search(given.sample.x, additions, most, given.folds(self.folds, task.seed), limits.digits)

        choice = next(iter(fitted))
        crossed = [*self.pairs(), *((a.term, b.term) for one, (a, b) in enumerate(pairs) if one in choice)]
        added = [square for one, square in enumerate(squares, start=len(pairs)) if one in choice]
        chosen = {"predictors": [*self.predictors, *added], "interactions": [([a], [b]) for a, b in crossed]}
        tried = {
            "label": ["; ".join(labels[one] for one in candidate) for candidate in fitted],
            "coefficients_added": [sum(additions[one].shape[1] for one in candidate) for candidate in fitted],
            "cross_validated_c": list(fitted.values()),
            "chosen": [int(candidate == choice) for candidate in fitted],
            "candidates": count,
        }
        return self.model_copy(update=chosen | {"search": None}), pd.DataFrame(tried)

    def describe(self, target: Target) -> str:
        sentence = f"Logistic regression on {self._describe_predictors()}"
        if not self.search:
            return f"{sentence}.{self._describe_adjustments()}"
        squares = " and a square of each continuous predictor" if self.search.squares else ""
        return (
            f"{sentence}. Of all models that add up to {self.search.interactions} interactions{squares}, it is the "
            f"simplest with the best {self.folds}-fold cross-validated C, to {self.search.digits} decimals."
            + self._describe_adjustments()
        )
