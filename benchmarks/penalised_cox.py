"""Lasso selection then ridge, each with 10-fold cross-validation, beside `cv.glmnet`. One thread each."""

import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import Comparison, measure_python, measure_r

# Rows, terms, yearly hazard, steps of time a year.
CASES = [(6718, 50, 0.004, 365), (500, 20, 0.02, 365), (60_000, 50, 0.02, 1), (600_000, 6, 0.001, 365)]
TEST_ROWS = 20_000


def simulate(folder: Path, rows: int, test_rows: int, terms: int, hazard: float, steps_a_year: int) -> None:
    """Correlated numbers and yes/no values, then their products. Also used by the forest's benchmark."""
    from itertools import combinations, islice

    import numpy as np
    import pandas as pd

    random, size, main = np.random.default_rng(1), rows + test_rows, min(terms, 14)
    x = (random.normal(size=(size, main)) + 0.4 * random.normal(size=(size, 1))).round(2)
    x[:, 5:] = x[:, 5:] > 0.6
    score = x @ np.linspace(0.4, 0, main) + 0.3 * x[:, 0] * x[:, 5] + 0.1 * x[:, 1] ** 2 - 0.3
    products = [x[:, a] * x[:, b] for a, b in islice(combinations(range(main), 2), terms - main)]
    event, end = random.exponential(1 / (hazard * np.exp(score))), np.minimum(12, random.exponential(40, size))
    people = pd.DataFrame(np.column_stack([x, *products]).round(4)).add_prefix("x")
    people["time"] = np.ceil(np.minimum(event, end) * steps_a_year) / steps_a_year
    people["status"] = (event <= end).astype(int)
    people[:rows].to_csv(folder / "train.csv", index=False)
    people[rows:].to_csv(folder / "test.csv", index=False)


def fit_ours(folder: Path, settings: dict, threads: int = 1) -> None:
    """Prints the time to fit and predict, after a small run that loads the libraries, as `library()` does in R."""
    import pandas as pd
    from threadpoolctl import threadpool_limits

    from cohortrisk.models.registry import schema_of
    from cohortrisk.models.run import fit_and_predict
    from cohortrisk.models.task import Task
    from cohortrisk.target import Target

    train, test = (
        pd.read_csv(folder / name)
        .rename(columns={"time": "_time", "status": "_status"})
        .assign(cohort="simulated", _person=lambda rows: rows.index, _weight=1.0)
        for name in ("train.csv", "test.csv")
    )
    predictors = list(train.filter(regex="^x"))
    model = schema_of(settings["kind"]).model_validate(settings | {"predictors": predictors})
    for rows in (train.sort_values("_status").iloc[:: max(len(train) // 500, 1)], train):
        with threadpool_limits(1):
            start = time.perf_counter()
            result = fit_and_predict(
                model, Task(rows, None, Target("event", True, (10,)), threads=threads, with_tables=False), test
            )
    print(json.dumps({"seconds": time.perf_counter() - start}))
    result.predictions[["risk"]].to_csv(folder / "ours.csv", index=False)


def accuracy(folder: Path) -> tuple[str, bool]:
    """Of both sides' risks for the test rows, and whether a paired 95% interval shows ours to be worse in either."""
    import pandas as pd

    from cohortrisk.evaluate.evaluation import evaluate

    test = pd.read_csv(folder / "test.csv", usecols=["time", "status"])
    test = test.assign(**{side: pd.read_csv(folder / f"{side}.csv")["risk"] for side in ("ours", "theirs")})
    tables = evaluate(test, models=["theirs", "ours"], horizon=10, metrics=["uno_c", "brier"], detail=False)
    value = tables["metrics"].set_index(["metric", "model"])["estimate"]
    gain = tables["contrasts"].set_index("metric")
    # Below the printed digits, a difference is the solvers' tolerance.
    is_worse = {"uno_c": gain["upper"]["uno_c"] < -5e-5, "brier": gain["lower"]["brier"] > 5e-5}
    words = (
        f"{label} {value[name, 'ours']:.4f} against {value[name, 'theirs']:.4f}{' (worse)' * int(is_worse[name])}"
        for name, label in [("uno_c", "C"), ("brier", "Brier")]
    )
    return "; ".join(words), any(is_worse.values())


def run(quick: bool) -> list[Comparison]:
    comparisons = []
    for rows, terms, hazard, steps in CASES[: 2 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), rows, min(TEST_ROWS, 4 * rows), terms, hazard, steps)
            ours, theirs = measure_python("penalised_cox", folder), measure_r("penalised_cox.R", folder)
            work = f"lasso then ridge, {rows:,} x {terms}, {'daily' if steps > 1 else 'yearly'} times"
            comparisons.append(Comparison(work, "cv.glmnet", ours, theirs, 2, *accuracy(Path(folder))))
    return comparisons


if __name__ == "__main__":
    fit_ours(Path(sys.argv[1]), {"kind": "lasso_ridge"})
