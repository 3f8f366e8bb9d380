"""`score` on a million rows, beside pandas merely reading and writing the same CSV."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Comparison, measure


def write_people(path: Path, rows: int) -> None:
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(1)
    people = pd.DataFrame(
        {
            "id": np.char.zfill(np.arange(rows).astype(str), 8),
            "age": random.integers(35, 85, rows),
            "sex": random.choice(["female", "male"], rows),
            "race": random.choice(["Black", "White", "Asian"], rows),
            "total_cholesterol": random.normal(200, 30, rows).round(),
            "hdl": random.normal(55, 10, rows).round(1),
            "sbp": random.normal(130, 15, rows).round(),
            "egfr": np.where(random.random(rows) < 0.05, np.nan, random.normal(85, 15, rows).round(2)),
        }
    )
    for name in ("bp_treatment", "statin", "smoker", "diabetes"):
        people[name] = (random.random(rows) < 0.2).astype(int)
    people.to_csv(path, index=False)


def run(quick: bool) -> list[Comparison]:
    rows = 100_000 if quick else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        people, output = Path(folder, "people.csv"), Path(folder, "scored.csv")
        write_people(people, rows)
        copy = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
        theirs = measure(sys.executable, "-c", copy, people, Path(folder, "copied.csv"))
        return [
            Comparison(
                f"score, {rows:,} rows, {equation}, whole command",
                "pandas read_csv and to_csv",
                measure(
                    sys.executable, "-m", "cohortrisk", "score", people, "--equation", equation, "--output", output
                ),
                theirs,
                goal=None if quick else 1.25,
            )
            for equation in ("pce", "prevent_ascvd", "calcium")
        ]
