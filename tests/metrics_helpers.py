"""Simulated records whose true risks are known."""

import numpy as np
import pandas as pd

from cohortrisk.metrics.cox import fit_to_risk_sets, risk_sets

HORIZON = 10


def simulate(size, seed=0, *, rate=0.02, competing=0.0, step=None, censoring=25):
    """Exponential times. `true` is the true risk; `noisy` ranks worse and is too extreme."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=size)
    hazard = rate * np.exp(0.8 * signal)
    other = competing * np.exp(0.4 * signal)
    ends = random.exponential(size=size) / (hazard + other)
    cause = np.where(random.random(size) < hazard / (hazard + other), 1, 2)
    censored = random.uniform(0, censoring, size)
    time = np.minimum(ends, censored)
    noisy = rate * np.exp(0.8 * signal + random.normal(0, 0.7, size))
    return pd.DataFrame(
        {
            "person": np.arange(size),
            "time": np.ceil(time / step) * step if step else time,
            "status": np.where(ends <= censored, cause, 0),
            "true": hazard / (hazard + other) * -np.expm1(-(hazard + other) * HORIZON),
            "noisy": -np.expm1(-noisy * HORIZON),
            "race": random.choice(["black", "white"], size, p=[0.4, 0.6]),
            "sex": random.choice(["female", "male"], size),
        }
    )


def estimates(tables, model="true", subgroup="all", column="estimate"):
    """One model's column of `metrics` by metric, for runs with at most one threshold."""
    table = tables["metrics"]
    return table[(table.model == model) & (table.subgroup == subgroup)].set_index("metric")[column]


def fit_cox(x, time, event, weight=None, *, firth=False):
    return fit_to_risk_sets(np.asarray(x, dtype=float), risk_sets(time, event, weight), firth=firth)
