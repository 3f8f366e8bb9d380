"""Pooled estimates as they may be shared: a site that is withheld must not follow from the pool and the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cohortrisk.disclosure import numbers
from cohortrisk.disclosure.groups import Auditor
from cohortrisk.disclosure.identifiers import Identifiers
from cohortrisk.evaluate.pooling import HIDDEN, KEYS, gap_pairs, pool_sites
from cohortrisk.files.schemas import GAP
from cohortrisk.files.tables import looked_up
from cohortrisk.metrics.random_effects import Summary

_FEWEST_HIDDEN = 3
"""A pool's mean, interval and spread could be solved for the estimates and errors of fewer sites."""
_FINEST_STEP = 1e-3
_VALUES = list(Summary._fields)


def shared_pooled(
    exact: Mapping[str, pd.DataFrame],
    by_site: pd.DataFrame,
    metrics: pd.DataFrame,
    auditor: Auditor,
    identifiers: Identifiers,
) -> pd.DataFrame:
    """`metrics` have been limited, and keep the index that they share with `by_site`."""
    if auditor.min_cell == 1 or by_site.empty:
        return exact["pooled"].assign(rule="", hidden="")
    population = by_site["population"].iloc[0]
    few, shown = auditor.few_in(population), metrics.reindex(by_site.index)
    is_hidden = shown["status"].isna() | shown["status"].isin(HIDDEN)

    def admit(sites: pd.DataFrame) -> pd.DataFrame:
        hidden = sites[sites["is_hidden"]]
        are_many = len(hidden) >= _FEWEST_HIDDEN and hidden["fewest"].sum() > few
        return sites if are_many else sites[~sites["is_hidden"]]

    pairs = gap_pairs([exact["contrasts"][exact["contrasts"]["population"] == population]])
    rows = pool_sites(by_site.assign(is_hidden=is_hidden), pairs, admit).assign(rule="", hidden="")

    # Like a difference, a pool is no finer than the estimate for all sites together, on either side of a gap.
    own, whole = rows.assign(metric=rows["metric"].str.removesuffix(GAP)), metrics[metrics["population"] == population]
    versus = own.assign(subgroup=own["versus_subgroup"].where(own["versus_subgroup"] != "", own["subgroup"]))
    sides = [looked_up(side, whole, KEYS) for side in (own, versus)]
    step = np.fmax(sides[0]["step"], sides[1]["step"])
    is_guarded = is_hidden.any() or (shown["step"] > 0).any()
    step = pd.Series(np.fmax(step, _FINEST_STEP * is_guarded), dtype=float)
    is_small = np.any([side["status"].isna() | side["status"].isin(HIDDEN) for side in sides], axis=0)
    is_small |= identifiers.rename_rare_levels(rows)
    numbers.withhold(rows, is_small | (step > numbers.COARSEST_STEP), [*_VALUES, "sites"], rule=2)
    for name in _VALUES:
        rows[name] = numbers.to_step(rows[name], step)
    rows["decimals"] = numbers.decimals_of(step.where(rows["estimate"].notna(), 0))
    return rows.drop_duplicates()
