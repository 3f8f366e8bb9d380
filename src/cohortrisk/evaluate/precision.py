"""What a study of this size could have detected, and how many events a stated precision would need.

Both come from the bootstrap's standard errors, so they respect censoring, weights and clusters.
"""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
import pandas as pd

from cohortrisk.metrics.catalog import LEVEL, Z

POWER = 0.8
_KEYS = ["population", "subgroup", "model", "metric", "horizon", "status"]


def detectable_gaps(contrasts: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """The true gap that each of `evaluate`'s gap tests finds with 80% power, at the 5% level."""
    gaps = contrasts[(contrasts["contrast"] == "gap") & contrasts["metric"].isin(metrics)]
    # The interval's own half-width carries a survey's degrees of freedom.
    detectable = ((gaps["upper"] - gaps["lower"]) / 2 + NormalDist().inv_cdf(POWER) * gaps["se"]).where(gaps["se"] > 0)
    kept = gaps[[*_KEYS, "versus_subgroup", "estimate", "lower", "upper"]]
    return kept.assign(detectable=detectable, note=gaps["note"])


def events_needed(metrics: pd.DataFrame, margins: Mapping[str, float]) -> pd.DataFrame:
    """The events that would make each 95% interval reach `margins[metric]` to either side.

    O/E's margin is a share of the ratio, so that a model that overpredicts does not seem to need fewer.
    """
    rows = metrics[metrics["metric"].isin(margins)]
    margin = Z * rows["se"].where(rows["se"] > 0) / rows["estimate"].where(rows["metric"] == LEVEL.name, 1)
    wanted = rows["metric"].map(margins).astype(float)
    needed = (rows["events"].where(rows["events"] > 0) * (margin / wanted) ** 2).astype(float)
    # A standard error is itself known to a few percent, so more digits would mislead.
    unit = 10 ** np.maximum(np.floor(np.log10(needed)) - 1, 0)
    return rows[[*_KEYS, "events"]].assign(
        margin=margin, wanted_margin=wanted, events_needed=np.ceil(needed / unit) * unit, note=rows["note"]
    )
