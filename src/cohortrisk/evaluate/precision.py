"""What a study of this size could have detected, and how many events a stated precision would need.

Both come from the bootstrap's standard errors, so they respect censoring, weights and clusters.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cohortrisk.files.tables import conformed
from cohortrisk.metrics.catalog import LEVEL, METRICS, Z

POWER = 0.8
_KEYS = ["population", "subgroup", "model", "metric", "horizon", "status"]


def detectable_gaps(
    contrasts: pd.DataFrame, levels: Mapping[Hashable, float], metrics: list[str], population: str
) -> pd.DataFrame:
    """The true gap that would be a finding with 80% power. `levels` has the largest p with which each would stand."""
    gaps = contrasts[(contrasts["contrast"] == "gap") & (contrasts["population"] == population)]
    gaps = gaps[gaps["metric"].isin(metrics)]
    names = (
        (row.model, row.subgroup, row.versus_subgroup, METRICS[str(row.metric)].measure, str(row.horizon))
        for row in gaps.itertuples()
    )
    level = np.array([levels.get(name, np.nan) for name in names])
    # The interval's own half-width carries a survey's degrees of freedom: t exceeds z by about (z^3 + z) / 4 df.
    design_df = (Z**3 + Z) / 4 / ((gaps["upper"] - gaps["lower"]) / 2 / gaps["se"] - Z).clip(lower=1e-9)
    events = gaps[["events", "versus_events"]].min(axis=1).where(gaps["metric"] != LEVEL.name, np.inf)
    df = np.minimum(design_df.to_numpy(float), events.to_numpy(float))
    detectable = ((stdtrit(df, 1 - level / 2) + stdtrit(df, POWER)) * gaps["se"]).where(gaps["se"] > 0)
    kept = gaps[[*_KEYS, "versus_subgroup", "estimate", "lower", "upper"]]
    return conformed("detectable_gaps", kept.assign(detectable=detectable, note=gaps["note"]))


def rounded_up(events: Any) -> Any:
    """A standard error is itself known to a few percent, so more than two digits would mislead."""
    unit = 10 ** np.maximum(np.floor(np.log10(events)) - 1, 0)
    return np.ceil(events / unit) * unit


def events_needed(metrics: pd.DataFrame, margins: Mapping[str, float]) -> pd.DataFrame:
    """The events that would make each 95% interval reach `margins[metric]` to either side.

    O/E's margin is a share of the ratio, so that a model that overpredicts does not seem to need fewer.
    """
    rows = metrics[metrics["metric"].isin(margins)]
    margin = Z * rows["se"].where(rows["se"] > 0) / rows["estimate"].where(rows["metric"] == LEVEL.name, 1)
    wanted = rows["metric"].map(margins).astype(float)
    needed = (rows["events"].where(rows["events"] > 0) * (margin / wanted) ** 2).astype(float)
    return rows[[*_KEYS, "events"]].assign(
        margin=margin, wanted_margin=wanted, events_needed=rounded_up(needed), note=rows["note"]
    )
