"""Fit an adjustment to a wrapped model's risks, at each horizon."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk.columns import PERSON, STATUS
from cohortrisk.files.tables import stacked
from cohortrisk.metrics.states import EVENT
from cohortrisk.models.base import Model
from cohortrisk.models.equations.formulas import Adjusted, Form
from cohortrisk.models.equations.risks import risk_of
from cohortrisk.models.fitting.horizons import at_each
from cohortrisk.models.fitting.sample import stratified_order
from cohortrisk.models.task import Fit, Task
from cohortrisk.target import Horizon

_FOLDS = 5


def honest_risks(model: Model, fit: Fit, task: Task, rows: pd.DataFrame) -> dict[Horizon, np.ndarray]:
    """Risks for rows that begin with the training rows, none from a fit that saw the person's outcome.

    A model looks better on its own training rows than it is, and an adjustment would learn to trust it.
    """
    risks = {horizon: risk_of(formula, rows) for horizon, formula in fit.formulas.items()}
    if model.learns:
        train = task.train
        fold = stratified_order(train[PERSON].to_numpy(), train[STATUS].to_numpy() == EVENT, task.seed) % _FOLDS
        for number in np.unique(fold):
            others = model.fit(replace(task, train=train[fold != number].reset_index(drop=True), with_tables=False))
            for horizon, risk in risks.items():
                formula = others.formulas.get(horizon)
                risk[np.flatnonzero(fold == number)] = risk_of(formula, train[fold == number]) if formula else np.nan
    return risks


def adjusted(base: Fit, adjust_at: Callable[[Horizon], Fit]) -> Fit:
    own = at_each(base.formulas, adjust_at)
    # Not validated, since a forest is no formula that a file could hold.
    formulas: dict[Horizon, Form] = {
        horizon: Adjusted.model_construct(form="adjusted", base=base.formulas[horizon], adjustment=adjustment)  # type: ignore[arg-type]
        for horizon, adjustment in own.formulas.items()
    }
    return Fit(formulas, stacked([base.tables, own.tables]), base.notes + own.notes, base.remedies | own.remedies)
