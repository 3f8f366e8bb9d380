"""Each predictor's share in a model, by one measure that serves equations, regressions and forests."""

import numpy as np
import pandas as pd

from cohortrisk.columns import WEIGHT
from cohortrisk.metrics.links import CLOGLOG, inside_bounds, stand_ins
from cohortrisk.models.equations.formulas import Form
from cohortrisk.models.equations.risks import risk_of
from cohortrisk.models.labels import mention

_PEOPLE = 2000
_VALUES_AT_ONCE = 4_000_000


def importance(formula: Form, rows: pd.DataFrame, names: list[str], seed: int) -> pd.DataFrame:
    """How far log hazards move when one variable is swapped between people, as shares of the total.

    For a linear score that is each term's variance over the sum of them. No outcome is read.
    """
    random = np.random.default_rng(seed)
    weight = rows[WEIGHT].to_numpy() if WEIGHT in rows else np.ones(len(rows))
    drawn = (random.choice(len(rows), _PEOPLE, p=weight / weight.sum()) for _ in range(2))
    people, donors = (rows.take(chosen)[names].reset_index(drop=True) for chosen in drawn)
    risk = risk_of(formula, people)
    log_hazard = CLOGLOG.of_risk(inside_bounds(risk))

    def changes(swapped: list[str]) -> pd.Series:
        versions = people.take(np.tile(np.arange(_PEOPLE), len(swapped))).reset_index(drop=True)
        for name in swapped:
            versions[name] = pd.concat([(donors if one == name else people)[name] for one in swapped]).array
        moved = CLOGLOG.of_risk(inside_bounds(risk_of(formula, versions), stand_ins(risk))).reshape(-1, _PEOPLE)
        return pd.DataFrame(moved - log_hazard).pow(2).mean(axis=1)

    # Each swap is a copy of every variable, so all at once would take memory in the square of their number.
    at_once = max(_VALUES_AT_ONCE // people.size, 1)
    batches = (names[first : first + at_once] for first in range(0, len(names), at_once))
    change = pd.concat(map(changes, batches), ignore_index=True)
    table = pd.DataFrame({"variable": names, "label": map(mention, names), "share": change / change.sum()})
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)
