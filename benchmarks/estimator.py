"""What `kind: estimator` costs beyond calling the estimator directly. CPU time, on one thread, start-up aside.

Ours includes the table of importance, which takes 22,000 more predictions.
"""

import json
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.fine_gray import agreement, read_rows
from benchmarks.penalised_cox import simulate
from benchmarks.timing import Comparison, measure_python

if TYPE_CHECKING:
    import pandas as pd

# The class, its parameters, and the rows to fit it to.
CASES: list[tuple[str, dict[str, Any], int]] = [
    ("lifelines.WeibullAFTFitter", {}, 20_000),
    ("sksurv.ensemble.RandomSurvivalForest", {"n_estimators": 30, "min_samples_leaf": 50, "random_state": 1}, 4000),
    ("sksurv.ensemble.GradientBoostingSurvivalAnalysis", {"n_estimators": 50, "random_state": 1}, 2000),
]
TERMS, HORIZON, MOST_COST, REPEATS = 10, 10, 1.2, 3


def through_us(name: str, parameters: dict[str, Any], train: "pd.DataFrame", test: "pd.DataFrame") -> Any:
    """As a study's main fit, with its tables."""
    from cohortrisk.models.registry import schema_of
    from cohortrisk.models.run import fit_and_predict
    from cohortrisk.models.task import Task
    from cohortrisk.target import Target

    settings = {"class": name, "parameters": parameters, "predictors": list(train.filter(regex="^x"))}
    model = schema_of("estimator").model_validate(settings | {"kind": "estimator"})
    return fit_and_predict(model, Task(train, None, Target("event", True, (HORIZON,))), test).predictions["risk"]


def directly(name: str, parameters: dict[str, Any], train: "pd.DataFrame", test: "pd.DataFrame") -> Any:
    from sksurv.util import Surv

    module, _, class_name = name.rpartition(".")
    estimator, terms = getattr(import_module(module), class_name)(**parameters), list(train.filter(regex="^x"))
    if module == "lifelines":
        estimator.fit(train[[*terms, "_time", "_status"]], "_time", "_status")
        return 1 - estimator.predict_survival_function(test[terms], times=[HORIZON]).iloc[0]
    # Centred as ours are, since in single precision a value that lies on a split may fall to either side of it.
    centres = train[terms].mean().where(train[terms].nunique() > 2, 0)
    estimator.fit(train[terms] - centres, Surv.from_arrays(train["_status"] == 1, train["_time"]))
    return [1 - curve(HORIZON) for curve in estimator.predict_survival_function(test[terms] - centres)]


def time_one_side(folder: Path, side: str, case: int) -> None:
    import pandas as pd
    from threadpoolctl import threadpool_limits

    (name, parameters, _), (train, test) = CASES[case], read_rows(folder)
    for rows, scored in [(train[:300], test[:20]), (train, test)]:
        with threadpool_limits(1):
            start = time.process_time()
            risk = (through_us if side == "ours" else directly)(name, parameters, rows, scored)
    print(json.dumps({"seconds": time.process_time() - start}))
    pd.DataFrame({"risk": list(risk)}).to_csv(folder / f"{side}.csv", index=False)


def run(quick: bool) -> list[Comparison]:
    comparisons = []
    for case, (name, _, rows) in enumerate(CASES[: 1 if quick else None]):
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), rows, rows // 2, TERMS, 0.02, 365)
            # In turns, and the best of each, since a busy machine slows a process by as much as the goal allows.
            runs = [measure_python("estimator", folder, side, case) for side in ["ours", "theirs"] * REPEATS]
            ours, theirs = (min(runs[first::2], key=lambda one: one.seconds) for first in (0, 1))
            work = f"{name}, {rows:,} x {TERMS}"
            comparisons.append(Comparison(work, "itself", ours, theirs, 1 / MOST_COST, agreement(Path(folder))))
    return comparisons


if __name__ == "__main__":
    time_one_side(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
