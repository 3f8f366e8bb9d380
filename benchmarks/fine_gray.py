"""Fine-Gray regression with its standard errors, beside `cmprsk::crr`. CPU time, on one thread each."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.penalised_cox import simulate
from benchmarks.timing import Comparison, measure_python, measure_r

if TYPE_CHECKING:
    import pandas as pd

ROWS, TEST_ROWS, TERMS = [3500, 35_000], 500, 10
LONGEST_WAIT = 240
"""Seconds after which R is stopped, since its time grows with the square of the rows or faster."""


def add_competing_events(folder: Path) -> None:
    import numpy as np
    import pandas as pd

    people = pd.read_csv(folder / "train.csv")
    death = np.ceil(np.random.default_rng(2).exponential(50 * np.exp(-0.5 * people["x0"])) * 365) / 365
    status, years = people["status"].mask(death < people["time"], 2), np.minimum(death, people["time"])
    people.assign(time=years, status=status).to_csv(folder / "train.csv", index=False)


def read_rows(folder: Path) -> list["pd.DataFrame"]:
    """To train on and to score, as assembly would deliver them."""
    import pandas as pd

    tables = (pd.read_csv(folder / name) for name in ("train.csv", "test.csv"))
    renamed = (table.rename(columns={"time": "_time", "status": "_status"}) for table in tables)
    return [rows.assign(cohort="simulated", _person=rows.index, _weight=1.0) for rows in renamed]


def fit_ours(folder: Path) -> None:
    """With all its tables and the default search for what censoring depends on, after a run that loads libraries."""
    from threadpoolctl import threadpool_limits

    from cohortrisk.models.kinds.fine_gray import FineGray
    from cohortrisk.models.run import fit_and_predict
    from cohortrisk.models.task import Task
    from cohortrisk.target import Target

    train, test = read_rows(folder)
    model = FineGray.model_validate({"kind": "fine_gray", "predictors": list(train.filter(regex="^x"))})
    for rows in (train[:500], train):
        with threadpool_limits(1):
            start = time.process_time()
            result = fit_and_predict(model, Task(rows, None, Target("event", True, (10,)), censoring=[]), test)
    print(json.dumps({"seconds": time.process_time() - start}))
    result.predictions[["risk"]].to_csv(folder / "ours.csv", index=False)


def agreement(folder: Path) -> str:
    import pandas as pd

    if not (folder / "theirs.csv").exists():
        return "R was stopped, so its time and the ratio are lower bounds"
    ours, theirs = (pd.read_csv(folder / f"{side}.csv")["risk"] for side in ("ours", "theirs"))
    return f"risks differ by at most {(ours - theirs).abs().max():.0e}"


def run(quick: bool) -> list[Comparison]:
    comparisons = []
    for rows in ROWS[: 1 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), rows, TEST_ROWS, TERMS, 0.01, 365)
            add_competing_events(Path(folder))
            ours, theirs = measure_python("fine_gray", folder), measure_r("fine_gray.R", folder, LONGEST_WAIT)
            work, goal = f"Fine-Gray, {rows:,} x {TERMS}", 10 if rows == ROWS[-1] else None
            comparisons.append(Comparison(work, "cmprsk", ours, theirs, goal, agreement(Path(folder))))
    return comparisons


if __name__ == "__main__":
    fit_ours(Path(sys.argv[1]))
