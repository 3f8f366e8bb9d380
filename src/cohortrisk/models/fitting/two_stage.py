"""A marker that is often zero: logistic regression for any, and linear regression for the logarithm of the amount."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortrisk.models.fitting import glm
from cohortrisk.models.fitting.logistic import Terms, with_searched_terms
from cohortrisk.models.fitting.sample import Sample
from cohortrisk.models.formulas import Logistic, LogNormal
from cohortrisk.models.kinds.logistic import LogisticModel
from cohortrisk.models.task import CannotFit, Remedy, Task

MEASURES = ["cross_validated_c", "cross_validated_r2", "residual_sd"]


@dataclass(frozen=True)
class TwoStageFit:
    presence: Logistic
    extent: LogNormal
    tables: dict[str, pd.DataFrame]
    """`coefficients` by stage, `fit`, and `search` if there was one."""
    remedies: frozenset[Remedy] = frozenset()


def fit_two_stage(model: LogisticModel, marker: str, task: Task) -> TwoStageFit:
    """Both stages have the model's terms. The training rows' event must be a `marker` above zero."""
    tables = {}
    if model.search:
        model, tables["search"] = with_searched_terms(model, model.search, task)
    terms = Terms.of(model, task)
    if terms.describes_few(task.min_cell):
        raise CannotFit("a term, or a level of one, has too few people with or without the marker to be shared")
    everyone, folds = terms.sample, terms.folds(model.folds, task.seed)
    with_any = everyone[everyone.event]
    amount = np.log(terms.rows[marker].to_numpy()[everyone.event])
    presence = glm.fit_logistic(everyone.x, everyone.event, everyone.weight)
    extent = glm.fit_linear(with_any.x, amount, with_any.weight)

    stages = [
        terms.table(presence, everyone, everyone.event).assign(stage="presence"),
        terms.table(extent, with_any, amount).assign(stage="extent"),
    ]
    tables["coefficients"] = pd.concat(stages, ignore_index=True)
    explained = _cross_validated_r2(with_any, amount, folds.fold[everyone.event])
    tables["fit"] = pd.DataFrame([[folds.c_statistic(everyone.x), explained, extent.residual_sd]], columns=MEASURES)
    tables["fit"]["note"] = " ".join(remedy.note for remedy in presence.remedies)
    return TwoStageFit(
        Logistic(form="logistic", where=terms.design.where, **terms.score(presence)),
        LogNormal(residual_sd=extent.residual_sd, **terms.score(extent)),
        tables,
        presence.remedies,
    )


def _cross_validated_r2(sample: Sample, amount: np.ndarray, fold: np.ndarray) -> float:
    """One minus the held-out squared error over the variance."""
    predicted = np.empty(len(sample))
    for out in (fold == number for number in np.unique(fold)):
        predicted[out] = sample.x[out] @ glm.fit_linear(sample.x[~out], amount[~out], sample.weight[~out]).coefficients
    mean = np.average(amount, weights=sample.weight)
    return float(1 - sample.weight @ (amount - predicted) ** 2 / (sample.weight @ (amount - mean) ** 2))
