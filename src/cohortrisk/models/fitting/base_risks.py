"""The risks of a wrapped model, as its adjustment should see them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortrisk.columns import EVENT, PERSON, STATUS
from cohortrisk.models.base import Model
from cohortrisk.models.calculate import risk_of
from cohortrisk.models.fitting.sample import place_in_deck
from cohortrisk.models.formulas import Adjusted, Form
from cohortrisk.models.task import Fit, Remedy, Task

_FOLDS = 5


def honest_risks(model: Model, fit: Fit, task: Task, rows: pd.DataFrame) -> np.ndarray:
    """Risks for rows that begin with the training rows, none from a fit that saw the person's outcome.

    A model looks better on its own training rows than it is, and an adjustment would learn to trust it.
    """
    risk = risk_of(fit.formula, rows)
    if model.learns:
        train = task.train
        fold = place_in_deck(train[PERSON].to_numpy(), train[STATUS].to_numpy() == EVENT, task.seed) % _FOLDS
        for number in np.unique(fold):
            others = replace(task, train=train[fold != number].reset_index(drop=True), with_tables=False)
            risk[np.flatnonzero(fold == number)] = risk_of(model.fit(others).formula, train[fold == number])
    return risk


def adjusted(
    base: Fit,
    adjustment: Form,
    tables: dict[str, pd.DataFrame],
    notes: list[str],
    remedies: frozenset[Remedy] = frozenset(),
) -> Fit:
    # Not validated, since a forest is no formula that a file could hold.
    formula = Adjusted.model_construct(form="adjusted", base=base.formula, adjustment=adjustment)  # type: ignore[arg-type]
    return Fit(formula, base.tables | tables, base.notes + notes, base.remedies | remedies)
