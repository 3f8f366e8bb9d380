"""Evaluation under the sound defaults, against R with a Cox model of censoring and with `mice`.

Young people drop out sooner, so both sides have censoring to model. R's times leave out start-up and reading.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.evaluation import HORIZON, REPLICATES, STROKE, through_library, through_workflow
from benchmarks.timing import CORES, Comparison, Measured, measure_python, measure_r
from cohortrisk.evaluate.evaluation import evaluate

IMPUTATIONS = 20
INPUTS = ["age", "first", "second", "third"]
# Imputations differ by chance, so a smaller difference in AUC says nothing.
_AS_ACCURATE = 0.002
FORMULAS: dict[str, Any] = {
    f"model{index}": {
        "form": "cox",
        "baseline_survival": 0.96,
        "mean": 3,
        "coefficients": dict(zip(INPUTS, [0.05, 0.4, 0.3 - 0.06 * index, 0.2 + 0.06 * index], strict=True)),
    }
    for index in range(STROKE.models)
}


def _records(rows: int) -> pd.DataFrame:
    """With complete inputs, and the risks from them. The first model is true."""
    random = np.random.default_rng(rows)
    age = random.integers(40, 80, rows)
    shared = (age - 60) / 30 + random.normal(0, 0.5, rows)
    records = pd.DataFrame({"person": np.arange(rows), "age": age})
    for name in INPUTS[1:]:
        records[name] = (shared + random.normal(0, 0.7, rows)).round(3)
    for index, levels in enumerate(STROKE.groups):
        records[f"group{index}"] = random.integers(levels, size=rows)
    for name, formula in FORMULAS.items():
        score = records[INPUTS] @ pd.Series(formula["coefficients"]) - formula["mean"]
        records[name] = 1 - formula["baseline_survival"] ** np.exp(score)
    ends = random.exponential(-HORIZON / np.log1p(-records["model0"]))
    leaves = np.minimum(random.uniform(2, 20, rows), random.exponential(25 * np.exp(0.04 * (age - 60))))
    return records.assign(time=np.ceil(np.minimum(ends, leaves) * 365.25) / 365.25, status=(ends <= leaves).astype(int))


def _auc(metrics: pd.DataFrame) -> pd.Series:
    return metrics.query("subgroup == 'all' and metric == 'auc'").set_index("model")["estimate"]


def _r(file: Path, method: str, timed: int, wanted: int) -> Measured:
    measured = measure_r("sound_evaluation.R", file, CORES, method, timed)
    return replace(measured, seconds=measured.seconds * wanted / timed)


def beside_the_bootstrap(folder: Path, quick: bool, rows: int = STROKE.rows) -> Iterator[Comparison]:
    records, file, timed = _records(rows).drop(columns=INPUTS[1:]), folder / "complete.csv", CORES * (1 if quick else 5)
    records.to_csv(file, index=False)
    library, theirs = through_library(records, folder), _r(file, "bootstrap", timed, REPLICATES)
    workflow, metrics = through_workflow(records, file)
    accuracy = f"AUCs differ by {(_auc(metrics) - pd.Series(theirs.reported['auc'])).abs().max():.4f} at most"
    work = f"{rows:,} rows, 5 models, 9 groups, 1,000 replicates, default censoring"
    peer = f"R's bootstrap of C, AUC and Brier, with a Cox model of censoring ({timed} replicates, scaled)"
    yield Comparison(f"{work}: library, those three metrics", peer, library, theirs, 500, accuracy)
    yield Comparison(f"{work}: whole workflow, every default metric", peer, workflow, theirs, 250, accuracy)


def beside_mice(folder: Path, quick: bool, rows: int = STROKE.rows) -> Iterator[Comparison]:
    records, file = _records(rows), folder / "incomplete.csv"
    groups = list(records.filter(like="group"))
    complete = evaluate(records, list(FORMULAS), HORIZON, subgroups=groups, metrics=["auc"], replicates=0, detail=False)
    random = np.random.default_rng(1)
    for name in INPUTS[1:]:
        records[name] = records[name].mask(random.random(rows) < np.where(records["age"] < 60, 0.25, 0.15))
    records.to_csv(file, index=False)
    (folder / "equations.json").write_text(json.dumps(FORMULAS))
    for name, formula in FORMULAS.items():
        about = {"format": 1, "label": name, "citation": "None", "outcome": "event", "verification": "None"}
        equation = about | {"horizon": HORIZON, "inputs": {name: {} for name in INPUTS}, "formula": formula}
        (folder / f"{name}.yaml").write_text(json.dumps(equation))

    ours, metrics = through_workflow(
        records.drop(columns=list(FORMULAS)),
        file,
        models={name: {"kind": "equation", "equation": f"{name}.yaml"} for name in FORMULAS},
        imputation={"method": "multiple", "draws": IMPUTATIONS},
    )
    timed = min(2 * CORES, IMPUTATIONS) if quick else IMPUTATIONS
    theirs = _r(file, "mice", timed, IMPUTATIONS)
    library = measure_python("imputation", file.with_suffix(".yaml"))

    def distance(auc: pd.Series | dict[str, float]) -> float:
        return (pd.Series(auc) - _auc(complete["metrics"])).abs().mean()

    peer = "`mice` and R's analytic intervals" + (f" ({timed} imputations, scaled)" if timed < IMPUTATIONS else "")
    of_theirs = distance(theirs.reported["auc"])
    for route, measured, auc in [
        ("C, AUC and Brier, without start-up", library, library.reported["auc"]),
        ("whole workflow, every default metric", ours, _auc(metrics)),
    ]:
        work = f"{IMPUTATIONS} imputations of those rows, through to pooled metrics: {route}"
        accuracy = f"mean distance from the AUCs with complete inputs: {distance(auc):.4f} against {of_theirs:.4f}"
        is_worse = distance(auc) > of_theirs + _AS_ACCURATE
        yield Comparison(work, peer, measured, theirs, 10, accuracy, is_less_accurate=is_worse)
