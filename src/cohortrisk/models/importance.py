"""Each predictor's share in a model, by one measure that serves equations, regressions and forests."""

import numpy as np
import pandas as pd

from cohortrisk.columns import WEIGHT
from cohortrisk.models.calculate import risk_of, with_base
from cohortrisk.models.formulas import BASE_CLOGLOG, Form
from cohortrisk.models.labels import label_of

_PEOPLE = 2000


def importance(formula: Form, rows: pd.DataFrame, names: list[str], seed: int) -> pd.DataFrame:
    """How far log hazards move when one variable is swapped between people, as shares of the total.

    For a linear score that is each term's variance over the sum of them. No outcome is read.
    """
    random = np.random.default_rng(seed)
    weight = rows[WEIGHT].to_numpy() if WEIGHT in rows else np.ones(len(rows))
    people, donors = (
        rows[names].iloc[random.choice(len(rows), _PEOPLE, p=weight / weight.sum())].reset_index(drop=True)
        for _ in range(2)
    )
    swapped = [pd.DataFrame({**people, name: donors[name]}) for name in names]
    versions = pd.concat([people, *swapped], ignore_index=True)
    log_hazard = with_base(versions, risk_of(formula, versions))[BASE_CLOGLOG].to_numpy().reshape(-1, _PEOPLE)
    change = pd.DataFrame(log_hazard[1:] - log_hazard[0]).pow(2).mean(axis=1)
    table = pd.DataFrame({"variable": names, "label": map(label_of, names), "share": change / change.sum()})
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)
