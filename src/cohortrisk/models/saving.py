"""A fitted model as an equation that a file can hold."""

from collections.abc import Mapping

import pandas as pd

from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.models.base import Model
from cohortrisk.models.equations.format import FITTED, UNNAMED, Equation, Input
from cohortrisk.models.equations.formulas import Form
from cohortrisk.models.task import Remedy, Task
from cohortrisk.target import Horizon


def as_equation(
    model: Model, formulas: Mapping[Horizon, Form], task: Task, rows: pd.DataFrame, remedies: frozenset[Remedy]
) -> Equation:
    """`rows` are those that it learned from."""

    def described(name: str) -> Input:
        if name in model.limits() or name in vocabulary():
            return model.limits().get(name, Input())
        if not pd.api.types.is_numeric_dtype(rows[name]):
            return Input(type="category", levels=list(rows[name].groupby(rows[name], observed=True).groups))
        return Input(type="yes_no" if rows[name].dropna().isin([0, 1]).all() else "number")

    (main, formula), *others = formulas.items()
    period = task.target.period(main)
    method = " ".join([model.describe(task.target), *(remedy.note for remedy in sorted(remedies))])
    return Equation(
        # The oldest format that can hold it, so that as many releases as possible read it.
        format=2 if others or period is None else 1,
        label=model.label or UNNAMED.format(model.kind),
        citation=task.source,
        outcome=task.target.label,
        horizon=period,
        verification=f"{FITTED} {method}",
        inputs={name: described(name) for one in formulas.values() for name in one.reads()},
        formula=formula,
        other_horizons=dict(others),
    )
