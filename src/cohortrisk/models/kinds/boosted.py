"""Another model, adapted to the local data by gradient boosting."""

from dataclasses import replace
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from cohortrisk.config.settings import OneOrMore
from cohortrisk.errors import InputError, suggest
from cohortrisk.models.equations.formulas import BASE_RISK, Form, Logistic, Score, Split
from cohortrisk.models.equations.risks import sum_of_trees, term_values
from cohortrisk.models.fitting.causes import as_subdistribution, hazard_by_horizon, with_baseline
from cohortrisk.models.fitting.cut_points import bin_of, cut_points
from cohortrisk.models.fitting.design import Design, DesignColumn, learn_design
from cohortrisk.models.fitting.glm import logistic_shift
from cohortrisk.models.fitting.sample import (
    Sample,
    TimedSample,
    held_out_sets,
    notes_on_rows_left_out,
    sample_of,
    training_and_tuning_rows,
    tuning_table,
)
from cohortrisk.models.fitting.support import people_between_cuts, support_table
from cohortrisk.models.fitting.wrapping import adjusted, honest_risks
from cohortrisk.models.labels import listed_labels
from cohortrisk.models.predictors import Learner, likelihood_of
from cohortrisk.models.task import SMALLEST_GROUP, Fit, Task
from cohortrisk.models.wrapper import Wrapper
from cohortrisk.target import Horizon, Target

_BINS = 128
_SHAP_BINS = 10


class Boosted(Wrapper, Learner):
    """XGBoost trees on the Cox or logistic likelihood, from a model's result and a few predictors."""

    kind: Literal["boosted"]
    monotone: bool = True
    """Whether the adapted risk may never fall as the wrapped model's result rises."""
    increasing: OneOrMore[str] = []
    """The predictors whose rise may never lower the adapted risk, with that result held fixed."""
    depth: int = Field(2, ge=1, le=4)
    """The most splits on the way to a leaf."""
    learning_rate: float = Field(0.1, gt=0, le=1)
    """The share of each tree's step that is taken."""
    max_trees: int = Field(300, ge=1, le=500)
    """Boosting stops sooner once the likelihood of held-out people stops improving."""

    @model_validator(mode="after")
    def _check_increasing(self) -> Self:
        terms = [predictor.term for predictor in self.predictors]
        for term in self.increasing:
            if term not in terms:
                raise InputError(f"'{term}' is under `increasing` but not a predictor. {suggest(term, terms)}")
        if any(predictor.knots for predictor in self.predictors):
            raise InputError("Trees find curves themselves. Leave out `knots`.")
        return self

    def own_inputs(self) -> list[str]:
        return Learner.inputs(self)

    def problems(self, target: Target) -> list[str]:
        return Wrapper.problems(self, target) + Learner.problems(self, target)

    def fit(self, task: Task) -> Fit:
        rows = training_and_tuning_rows(task)
        base, design = self.model.fit(task), learn_design(self, task)
        risks = honest_risks(self.model, base, task, rows)
        values = term_values(rows, (column.expression for column in design.columns))

        def boost_at(horizon: Horizon) -> Fit:
            sample = sample_of(rows, np.column_stack([risks[horizon], values]), task, self.max_follow_up)
            sample.check_can_be_fitted(horizon)
            fit = self._boost(sample, design, horizon, task)
            return replace(fit, notes=design.notes + notes_on_rows_left_out(rows, sample) + fit.notes)

        return adjusted(base, boost_at)

    def _boost(self, sample: Sample, design: Design, horizon: Horizon, task: Task) -> Fit:
        from cohortrisk.models.fitting.boosted_trees import contributions, train, trees_of

        columns = [DesignColumn(BASE_RISK, "Risk before adaptation", BASE_RISK, ""), *design.columns]
        terms = [column.expression for column in columns]
        rising = {*self.increasing, BASE_RISK} if self.monotone else set(self.increasing)
        if categories := {c.term for c in columns if c.term in rising and c.term != c.expression}:
            raise InputError(f"`{min(categories)}` is a category, which has no order to be `increasing` in.")

        # The trees see bins, so that a saved split is a round number and never one person's value.
        cuts = [cut_points(column, _BINS, SMALLEST_GROUP, sample.training.person) for column in sample.training.x.T]
        binned = replace(sample, x=np.column_stack([bin_of(x, own) for x, own in zip(sample.x.T, cuts, strict=True)]))
        parameters = {
            "max_depth": self.depth,
            "learning_rate": self.learning_rate,
            "monotone_constraints": tuple(int(column.term in rising) for column in columns),
            "min_child_weight": SMALLEST_GROUP,  # In expected events.
            "base_score": 0,
            "nthread": 1,  # Sums taken in another order could tip a tied split.
        }
        (held,) = held_out_sets(binned, task.seed)
        booster, scores = train(parameters, self.max_trees, binned[~held], binned[held])
        count = int(np.argmax(scores)) + 1
        booster = booster[:count] if sample.for_tuning.any() else train(parameters, count, binned)[0]
        trees = trees_of(booster, terms, cuts)

        tables = {"tuning": tuning_table("boosting", "trees", np.arange(len(scores)) + 1, "likelihood", scores)}
        if task.with_tables:
            tables["shap"] = _shap_table(sample.training, contributions(booster, binned.training.x), columns)
            between_cuts = people_between_cuts(
                trees, pd.DataFrame(sample.training.x, columns=terms), sample.training.person
            )
            tables |= support_table([sample.training.support(), *between_cuts])
        notes = [] if trees else ["There are too few events for any tree to split, so everyone gets the same risk."]
        return Fit({horizon: _formula(trees, terms, sample.training, horizon, design.where)}, tables, notes)

    @property
    def can_memorise(self) -> bool:
        return True

    def describe(self, target: Target) -> str:
        rising = [*(["that result"] if self.monotone else []), *self.increasing]
        return (
            f"{self.model.describe(target)} Its result was adapted by gradient-boosted {likelihood_of(target)} trees, "
            f"with {self._describe_predictors()}"
            + (f"; risk never falls with {listed_labels(rising)}." if rising else ".")
        )


def _formula(trees: list[Split], terms: list[str], training: Sample, horizon: Horizon, where: str | None) -> Form:
    total = sum_of_trees(trees, pd.DataFrame(training.x, columns=terms))
    mean = np.average(total, weights=training.weight)
    if isinstance(training, TimedSample) and horizon:
        hazard = hazard_by_horizon(as_subdistribution(training), total - mean, horizon)
        return with_baseline(Score(trees=trees, mean=mean), np.log(hazard), where)
    intercept = logistic_shift(total - mean, training.event, training.weight)
    return Logistic(form="logistic", where=where, trees=trees, mean=mean, intercept=intercept)


def _shap_table(sample: Sample, contributions: np.ndarray, columns: list[DesignColumn]) -> pd.DataFrame:
    """Each predictor's contribution to the log hazard or log odds, within bins of its values."""
    table = []
    for column, x, shap in zip(columns, sample.x.T, contributions.T, strict=True):
        cuts = cut_points(x, _SHAP_BINS, SMALLEST_GROUP, sample.person)
        bins = bin_of(x, cuts)
        for number, name in enumerate(_bin_names(x, cuts)):
            own, weight = bins == number, sample.weight[bins == number]
            mean = np.average(shap[own], weights=weight)
            sd = np.sqrt(np.average((shap[own] - mean) ** 2, weights=weight))
            value = np.average(x[own], weights=weight)
            table.append((column.expression, column.label, name, value, own.sum(), mean, sd, sample.people_among(own)))
    return pd.DataFrame(table, columns=["variable", "label", "bin", "value", "n", "mean", "sd", "people"])


def _bin_names(values: np.ndarray, cuts: np.ndarray) -> list[str]:
    if not len(cuts):
        return ["all"]
    if np.isin(values, [0, 1]).all():
        return ["no", "yes"]
    between = [f"{low:g} to <{high:g}" for low, high in pairwise(cuts)]
    return [f"<{cuts[0]:g}", *between, f"{cuts[-1]:g} or more"]
