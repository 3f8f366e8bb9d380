"""A fitted model as an equation that a file can hold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cohortrisk.columns import PERSON
from cohortrisk.config.vocabulary import vocabulary
from cohortrisk.models.base import Model
from cohortrisk.models.equations.format import FITTED, FORMAT, UNNAMED, Equation, Input
from cohortrisk.models.equations.formulas import Form
from cohortrisk.models.missing.copies import MEASURED
from cohortrisk.models.task import Remedy, Task
from cohortrisk.target import Horizon

TrainingRanges = dict[int, dict[str, tuple[float, float]]]
"""By the number of people whom each limit rests on, since a fit does not know the study's `min_cell`."""
_PEOPLE_AT_EACH_END = (1, 5, 11, 21, 51, 101)


def training_ranges(equation: Equation, rows: pd.DataFrame) -> TrainingRanges:
    """Each number's range without its most extreme people, widened to round limits. So no one's value shows."""
    ranges: TrainingRanges = {people: {} for people in _PEOPLE_AT_EACH_END}
    for name in (name for name in equation.inputs if equation.type_of(name) == "number"):
        by_person = rows.get(MEASURED + name, rows[name]).groupby(rows[PERSON].to_numpy())
        lowest, highest = np.sort(by_person.min().dropna()), np.sort(by_person.max().dropna())
        for people in (people for people in ranges if people <= len(lowest)):
            low, high = lowest[people - 1], highest[-people]
            if low < high:
                step = 10 ** np.floor(np.log10(high - low)) / 2
                step = max(step, 1) if equation.inputs[name].whole_numbers else step
                ends = np.floor(round(low / step, 9)) * step, np.ceil(round(high / step, 9)) * step
                ranges[people][name] = float(f"{ends[0]:.12g}"), float(f"{ends[1]:.12g}")
    return ranges


def as_equation(
    model: Model, formulas: Mapping[Horizon, Form], task: Task, rows: pd.DataFrame, remedies: frozenset[Remedy]
) -> Equation:
    """`rows` are those that it learned from."""

    def described(name: str) -> Input:
        if name in model.limits() or name in vocabulary():
            return model.limits().get(name, Input())
        if not pd.api.types.is_numeric_dtype(rows[name]):
            return Input(type="category", levels=list(rows[name].groupby(rows[name], observed=True).groups))
        known = rows.get(MEASURED + name, rows[name]).dropna()
        if known.isin([0, 1]).all():
            return Input(type="yes_no")
        return Input(type="number", whole_numbers=bool((known % 1 == 0).all()))

    (main, formula), *others = formulas.items()
    period = task.target.period(main)
    method = " ".join([model.describe(task.target), *(remedy.note for remedy in sorted(remedies))])
    return Equation(
        format=FORMAT,
        label=model.label or UNNAMED.format(model.kind),
        citation=task.source,
        outcome=task.target.label,
        horizon=period,
        verification=f"{FITTED} {method}",
        inputs={name: described(name) for one in formulas.values() for name in one.reads()},
        formula=formula,
        other_horizons=dict(others),
    )
