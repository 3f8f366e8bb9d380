"""What scoring a file adds for an equation that updates a pretest risk."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cohortrisk.files.sheet import name_key
from cohortrisk.models.equations.categories import category_labels, in_own_category
from cohortrisk.models.equations.format import Equation, load_equation
from cohortrisk.models.equations.formulas import PRETEST, Updated
from cohortrisk.models.equations.pretest import update_of, with_pretest
from cohortrisk.models.equations.risks import by_category


def ready_for(equation: Equation, pretest: str | None, titles: Iterable[str]) -> Equation:
    """The pretest risk comes from the named equation, or else the file's column, or else the usual equation."""
    update = update_of(equation)
    if not (pretest or update.pretest or name_key(PRETEST) in map(name_key, titles)):
        pretest = update.usual_pretest
    if pretest:
        equation = with_pretest(equation, load_equation(pretest))
    # Before the test there is no result, and the categories are what a user asks for.
    result = equation.inputs[update.marker].model_copy(update={"optional": True})
    return equation.model_copy(update={"inputs": equation.inputs | {update.marker: result}})


def category_columns(update: Updated, people: pd.DataFrame) -> dict[str, np.ndarray]:
    """The columns to add, ending with `risk`. Those by category are rounded, to keep the file small."""
    pretest, probabilities, risks = by_category(update, people)
    keys = category_labels(update.cut_points)
    return {
        **({PRETEST: pretest} if update.pretest else {}),
        **{f"probability_{key}": values for key, values in zip(keys, probabilities.round(6).T, strict=True)},
        **{f"risk_if_{key}": values for key, values in zip(keys, risks.round(6).T, strict=True)},
        "risk": in_own_category(risks, people[update.marker].to_numpy(float), update.cut_points),
    }
