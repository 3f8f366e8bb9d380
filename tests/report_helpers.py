"""Small studies that reach the report's corners, run through the real workflow."""

import json

import numpy as np
from metrics_helpers import simulate
from workflow_helpers import snakemake

MARKUP = "</script><img src=x onerror=alert(1)> $x^2$ & 'co'"
FORMULA = "=1+1"


def patients(size, seed=1):
    """`noisy` ranks Black patients by chance, and `true` is right for everyone. Few patients are Asian."""
    table, random = simulate(size, seed, competing=0.01), np.random.default_rng(seed + 100)
    table["age"] = (60 + 8 * np.log(table["true"] / 0.15)).clip(30, 95).round()
    table["sbp"] = random.normal(130, 15, size).round()
    is_black = table["race"] == "black"
    table.loc[is_black, "noisy"] = random.permutation(table.loc[is_black, "noisy"])
    table["doubled"] = 1 - (1 - table["true"]) ** 2
    table.loc[:24, "race"] = "asian"
    table["site"] = [f"Site {number:02}" for number in random.integers(30, size=size)]
    table["clinic"] = [f"C{number:03}" for number in random.integers(500, size=size)]
    table["none"] = 0
    return table


def study(status="status", **keys):
    variables = {name: name for name in ("age", "sex", "race", "sbp", "site", "clinic", "noisy", "doubled")}
    cohort = {
        "file": "patients.csv",
        "id": "person",
        "variables": variables | {"exact": "true"},
        "outcomes": {"stroke": {"time": "time", "unit": "years", "status": status, "event": [1], "competing": [2]}},
    }
    models = {"exact": {"kind": "column", "column": "exact"}}
    return {"cohorts": {"ward": cohort}, "outcome": "stroke", "horizon": 10, "bootstrap": 200, "models": models} | keys


def columns(**labels):
    return {name: {"kind": "column", "column": name, "label": label} for name, label in labels.items()}


PLANTED = study(
    title=MARKUP,
    models=columns(exact="Exact", noisy=MARKUP, doubled=FORMULA),
    subgroups=[["race"], ["sex"]],
    comparisons=[{"without": "exact", "with": "doubled", "variable": "race"}],
    reference_groups={"race": "white"},
    thresholds=[0.15, 0.3],
    risk_categories=[0.1, 0.2],
    labels={"sex=male": "<r>Men</r>"},
)
EVENTLESS = study(status="none", subgroups=[["sex"]], thresholds=[0.15])
FITTED = study(
    simulated=True,
    horizon=[10, 5],
    censoring="marginal",
    design={"kind": "split", "train": 0.5},
    bootstrap=50,
    labels={"sbp": "Pressure at intake"},
    models={
        "vendor": {"kind": "column", "column": "doubled"},
        "repaired": {"kind": "recalibrated", "model": "vendor"},
        "cox": {"kind": "cox", "predictors": [{"term": "age", "knots": 4}, "sbp"]},
        "forest": {"kind": "forest", "predictors": ["age", "sbp"], "trees": 10},
    },
)


def run_studies(folder, size, studies, *options):
    patients(size).to_csv(folder / "patients.csv", index=False)
    for name, keys in studies.items():
        (folder / f"{name}.yaml").write_text(json.dumps(keys))
    snakemake(folder, json.dumps([f"{name}.yaml" for name in studies]), *options)
    return folder / "results"
