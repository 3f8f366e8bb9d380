"""Uno's C, AUC and Brier score with intervals, against R's `survival` and `riskRegression`.

Both sides use every core and leave out start-up and reading, except for our run through the workflow.
R's bootstrap is timed on a few replicates and scaled to our 1,000.
"""

import json
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import CORES, HERE, Comparison, Measured, measure, measure_python, measure_r

HORIZON, REPLICATES, THRESHOLD = 10, 1000, 0.075
THREE = ["uno_c", "auc", "brier"]


@dataclass(frozen=True)
class Shape:
    rows: int
    groups: tuple[int, ...]
    """The levels of each subgroup variable."""
    yearly_rate: float = 0.004
    is_daily: bool = True
    models: int = 5

    def __str__(self) -> str:
        events = "rare" if self.yearly_rate < 0.01 else "common"
        times = "daily" if self.is_daily else "yearly"
        return f"{self.rows:,} rows, {self.models} models, {1 + sum(self.groups)} groups, {events} events, {times}"

    def records(self) -> pd.DataFrame:
        random = np.random.default_rng(self.rows)
        signal = random.normal(0, 0.8, self.rows)
        ends = random.exponential(np.exp(-signal) / self.yearly_rate)
        censored = random.uniform(2, 20, self.rows)
        steps = 365.25 if self.is_daily else 1
        columns = {
            "person": np.arange(self.rows),
            "time": np.ceil(np.minimum(ends, censored) * steps) / steps,
            "status": (ends <= censored).astype(int),
        }
        for index, levels in enumerate(self.groups):
            columns[f"group{index}"] = random.integers(levels, size=self.rows)
        for index in range(self.models):
            hazard = self.yearly_rate * np.exp(signal + random.normal(0, 0.1 * index, self.rows))
            columns[f"model{index}"] = -np.expm1(-HORIZON * hazard).round(9)
        return pd.DataFrame(columns)


STROKE = Shape(27_032, (4, 4))
OTHERS = [
    Shape(500, (2,), yearly_rate=0.03),
    Shape(60_000, (50,), yearly_rate=0.03, is_daily=False),
    Shape(600_000, (2,), models=2),
]


def run(quick: bool) -> list[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        return [one for shape in [STROKE, *([] if quick else OTHERS)] for one in against_r(shape, Path(folder))]


def through_library(records: pd.DataFrame, folder: Path) -> Measured:
    records.to_parquet(folder / "records.parquet")
    return measure_python("evaluation", folder / "records.parquet")


def against_r(shape: Shape, folder: Path) -> list[Comparison]:
    records, file = shape.records(), folder / "records.csv"
    records.to_csv(file, index=False)
    timed = CORES * (1 if shape.rows > STROKE.rows else 5)
    ours, analytic = through_library(records, folder), measure_r("evaluation.R", file, CORES, 0)
    bootstrap = measure_r("evaluation.R", file, CORES, timed)
    bootstrap = replace(bootstrap, seconds=bootstrap.seconds * REPLICATES / timed)
    difference = np.abs(np.subtract(ours.reported["estimates"], analytic.reported["estimates"])).max()
    work, accuracy = f"C, AUC and Brier: {shape}", f"estimates differ by {difference:.0e} at most"
    peer = f"R's bootstrap ({timed} replicates, scaled)"
    comparisons = [
        Comparison(work, peer, ours, bootstrap, 100, accuracy),
        Comparison(work, "R's analytic intervals", ours, analytic, 10 if shape == STROKE else None, accuracy),
    ]
    if shape == STROKE:
        work = f"every default metric, through the workflow: {shape}"
        comparisons.append(Comparison(work, f"{peer} of three", through_workflow(records, file)[0], bootstrap, 20))
    return comparisons


def through_workflow(records: pd.DataFrame, file: Path, **settings: object) -> tuple[Measured, pd.DataFrame]:
    """With the table of metrics. `settings` are more keys of the study file."""
    models, groups = (list(records.filter(like=prefix)) for prefix in ("model", "group"))
    variables: dict[str, object] = {name: name for name in records.columns.drop(["person", "time", "status"])}
    variables |= {name: {"from": name, "type": "category"} for name in groups}
    outcomes = {"event": {"time": "time", "status": "status"}}
    study = {
        "cohorts": {"cohort": {"file": file.name, "id": "person", "variables": variables, "outcomes": outcomes}},
        "outcome": "event",
        "horizon": HORIZON,
        "models": {name: {"kind": "column", "column": name} for name in models},
        "subgroups": groups,
        "thresholds": [THRESHOLD],
    }
    study_file = file.with_suffix(".yaml")
    study_file.write_text(json.dumps(study | settings))
    snakemake = [Path(sys.executable).with_name("snakemake"), "-s", HERE.parent / "Snakefile", "--cores", str(CORES)]
    metrics = f"results/{file.stem}/metrics.tsv"
    measured = measure(*snakemake, metrics, "--config", f"studies={study_file}", cwd=file.parent)
    return measured, pd.read_csv(file.parent / metrics, sep="\t")


def _time_ours(file: str) -> None:
    from cohortrisk.evaluate.evaluation import evaluate

    records = pd.read_parquet(file)
    models, groups = (list(records.filter(like=prefix)) for prefix in ("model", "group"))
    settings = {"metrics": THREE, "detail": False, "person": "person", "subgroups": groups, "threads": CORES}
    # Loading the kernels is start-up, as loading its packages is for R.
    for sample in (STROKE.records()[:5000], records[:30_000]):
        evaluate(sample, ["model0"], HORIZON, **settings | {"subgroups": ["group0"], "replicates": 9})
    start = time.perf_counter()
    table = evaluate(records, models, HORIZON, replicates=REPLICATES, **settings)["metrics"]
    seconds = time.perf_counter() - start
    estimates = table[table.subgroup == "all"].set_index("metric").estimate[THREE]
    print(json.dumps({"seconds": seconds, "estimates": estimates.tolist()}))


if __name__ == "__main__":
    _time_ours(*sys.argv[1:])
