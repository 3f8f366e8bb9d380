"""The cross-validated search for interactions and squares, beside fitting every candidate in R."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Comparison, measure_python, measure_r
from cohortrisk.models.fitting.sample import stratified_order
from cohortrisk.models.kinds.logistic import LogisticModel, Search
from cohortrisk.models.task import Task
from cohortrisk.target import Target


def run(quick: bool) -> list[Comparison]:
    comparisons = []
    for rows, continuous, yes_no in [(500, 2, 2), (5000, 3, 3)][: 1 if quick else 2]:
        random = np.random.default_rng(rows)
        x = np.hstack([random.normal(size=(rows, continuous)), random.random((rows, yes_no)) < 0.3])
        outcome = random.logistic(size=rows) < 0.5 * x.sum(axis=1) + 0.2 * x[:, 0] ** 2 + 0.4 * x[:, 1] * x[:, -1] - 1
        fold = stratified_order(np.arange(rows), outcome, seed=1) % 10
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "people.csv")
            pd.DataFrame(x).add_prefix("x").assign(outcome=outcome.astype(int), fold=fold).to_csv(file, index=False)
            ours, theirs = measure_python("search", file), measure_r("search.R", file)
        work = f"10-fold search, {rows:,} rows, {theirs.reported['candidates']:,} candidates"
        accuracy = f"C of the choice {ours.reported['c']:.6f}, theirs {theirs.reported['c']:.6f}"
        comparisons.append(Comparison(work, "glm.fit", ours, theirs, goal=2, accuracy=accuracy))
    return comparisons


if __name__ == "__main__":
    people = pd.read_csv(sys.argv[1])
    model = LogisticModel.model_validate({"kind": "logistic", "predictors": list(people.filter(like="x"))})
    people = people.assign(_person=people.index, _weight=1.0, _time=0.0, _status=people["outcome"])
    start = time.perf_counter()
    _, tried = model.with_searched_terms(Search(), Task(people, None, Target("any", False)), None)
    print(json.dumps({"seconds": time.perf_counter() - start, "c": tried["cross_validated_c"][0]}))
