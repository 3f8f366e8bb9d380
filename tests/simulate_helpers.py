"""Stand-ins read through their mappings, and the figures that the papers print about a cohort."""

import numpy as np
import pandas as pd

from cohortrisk import columns, sql
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.settings import load
from cohortrisk.config.shipped import CONFIG


def harmonized(cohort, folder):
    return harmonize(load(Mapping, CONFIG / "cohorts" / f"{cohort}.yaml"), folder).table


def published(study):
    table = pd.read_csv(CONFIG / "published" / f"{study}.tsv", sep="\t", dtype=str, keep_default_na=False)
    numbers = ["estimate", "lower", "upper"]
    return table.assign(**{name: pd.to_numeric(table[name]) for name in numbers})


def eligible(table, condition, outcome=None):
    """Those who meet the condition and, if an outcome is named, have one; with `follow_up` and `status`."""
    rows = table[sql.calculate(table, {"meets": condition}, strict=False)["meets"] == 1]
    if outcome is None:
        return rows
    time, status = (rows[columns.of_outcome(name, outcome)] for name in (columns.TIME, columns.STATUS))
    return rows.assign(follow_up=time, status=status)[status.notna()]


def describe(rows, line, horizon=10):
    """Our value for one line of a published table of characteristics."""
    if line.exam:
        rows = rows[rows["exam"] == line.exam]
    for key, _, level in (part.partition("=") for part in line.subgroup.split(",") if part != "all"):
        rows = rows[rows[key] == level]
    if line.metric == "n":
        return len(rows)
    if line.metric == "events":
        rows = rows[(rows["status"] == 1) & (rows["follow_up"] <= horizon)]
        return (rows[line.variable] == line.level).sum() if line.variable else len(rows)
    values = rows[line.variable] if line.variable in rows else sql.calculate(rows, {"_": line.variable})["_"]
    if columns.after_baseline(line.variable) in rows:
        values = values.astype(object).combine_first(rows[columns.after_baseline(line.variable)].astype(object))
    values = values.dropna()
    if line.metric in ("count", "share"):
        count = (values == (line.level or 1)).sum()
        return count if line.metric == "count" else count / len(values)
    if line.metric in ("q1", "median", "q3"):
        return np.quantile(values, {"q1": 0.25, "median": 0.5, "q3": 0.75}[line.metric])
    return {"known": len, "mean": np.mean, "sd": np.std}[line.metric](values)
