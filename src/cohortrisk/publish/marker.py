"""A marker's distribution in wide bins, and its two-stage tables as values to put beside a paper's."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from cohortrisk.columns import EVERYONE, WEIGHT
from cohortrisk.publish import notes
from cohortrisk.publish.census import Census
from cohortrisk.publish.replication import Key, Ours, key
from cohortrisk.publish.rounding import significant
from cohortrisk.publish.rows import noted

FROM_PUBLISHED = "From the published coefficients alone, so it holds whatever the run's data"

_FEWEST_IN_A_TAIL = 0.01
_SCALES: dict[str, Callable] = {"coefficient": float, "odds_ratio": np.exp}
_MEASURES = {
    "cross_validated_c": ("presence", "Cross-validated C"),
    "cross_validated_r2": ("extent", "Cross-validated R²"),
    "residual_sd": ("extent", "Residual SD"),
}


def marker_distribution(census: Census, variable: str) -> pd.DataFrame:
    """Each subgroup's share at zero, which has no limits, and between whole numbers of the natural logarithm."""
    people, min_cell = census.people, census.min_cell
    result, weight = people.records[variable].to_numpy(float), people.records[WEIGHT].to_numpy(float)
    logs = np.log(result, out=np.full(len(result), np.nan), where=result > 0)
    # The outer bins are open and well filled, so that no limit tells of the highest or lowest person.
    ascending = np.sort(logs[result > 0])
    tail = max(min_cell, round(_FEWEST_IN_A_TAIL * len(ascending)))
    inner = np.arange(np.floor(ascending[tail - 1]) + 1, ascending[-tail]) if len(ascending) > 2 * tail else np.empty(0)
    limits = {"log_from": [np.nan, -np.inf, *inner], "log_to": [np.nan, *inner, np.inf]}
    bins, size = np.where(result > 0, 1 + np.searchsorted(inner, logs, "right"), 0), len(inner) + 2

    tables = []
    for group in people.groups:
        if (group.population, group.exam) != (EVERYONE, EVERYONE) or not group.is_described:
            continue
        members = people.rows(group.where)
        counts = np.bincount(bins[members], minlength=size)
        share = np.bincount(bins[members], weight[members], size) / weight[members].sum()
        if min_cell > 1:
            share = significant(census.rounder.share(share, counts, len(members)))
        if not any(0 < count < min_cell for count in (counts[0], counts[1:].sum())):
            tables.append(pd.DataFrame({"subgroup": group.subgroup, "variable": variable, **limits, "share": share}))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["subgroup", "variable"])
    return noted(table, min_cell > 1, notes.APPROXIMATE)


def marker_values(tables: Mapping[str, pd.DataFrame]) -> dict[Key, Ours]:
    """For the replication. A worked example comes from the published coefficients, if the study names them."""
    values: dict[Key, Ours] = {}

    def rows(name: str) -> list[dict]:
        return tables[name].to_dict("records") if name in tables else []

    def add(row: dict, metric: str, ours: Ours, **keys: str) -> None:
        whom = {"population": EVERYONE, "subgroup": row.get("subgroup", EVERYONE), "model": row["model"]}
        values.setdefault(key(**whom, metric=metric, **keys), ours)

    for row in rows("marker_coefficients"):
        for metric, scale in _SCALES.items():
            ours = Ours(*(scale(row[name]) for name in ("coefficient", "lower", "upper")))
            label = f"{row['label']}: {metric.replace('_', ' ')} for {row['stage']}"
            add(row, metric, ours._replace(label=label), variable=row["term"], level=row["stage"])
    for row in rows("marker_fit"):
        for metric, (stage, label) in _MEASURES.items():
            add(row, metric, Ours(row[metric], note=row["note"], label=label), level=stage)
    for row in rows("marker_examples"):
        is_published = row["source"] == "published"
        ours = Ours(note=FROM_PUBLISHED * is_published, needs_data=not is_published)
        add(row, "pretest_risk", ours._replace(value=row["pretest_risk"], label="Pretest risk"))
        for metric, words in {"category_probability": "Probability of", "post_test_risk": "Risk after"}.items():
            add(row, metric, ours._replace(value=row[metric], label=f"{words} {row['label']}"), level=row["level"])
    return values
