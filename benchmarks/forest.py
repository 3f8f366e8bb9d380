"""A survival forest's fit and prediction beside `ranger`, with the same trees, smallest leaf and threads."""

import sys
import tempfile
from pathlib import Path

from benchmarks.penalised_cox import accuracy, fit_ours, simulate
from benchmarks.timing import CORES, Comparison, measure_python, measure_r

# Training rows, test rows, yearly hazard, steps of time a year, trees (fewer where ranger is slow).
CASES = [
    (500, 2000, 0.02, 365, 200),
    (35_450, 27_032, 0.002, 365, 100),
    (60_000, 20_000, 0.02, 1, 60),
    (600_000, 20_000, 0.002, 365, 8),
]


def run(quick: bool) -> list[Comparison]:
    comparisons = []
    for rows, test_rows, hazard, steps, trees in CASES[: 2 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), rows, test_rows, 14, hazard, steps)
            ours, theirs = measure_python("forest", folder, trees, CORES), measure_r("forest.R", folder, trees, CORES)
            work = f"forest, {rows:,} rows, {trees} trees, {'daily' if steps > 1 else 'yearly'} times"
            comparisons.append(Comparison(work, "ranger", ours, theirs, 5, accuracy(Path(folder))))
    return comparisons


if __name__ == "__main__":
    fit_ours(Path(sys.argv[1]), {"kind": "forest", "trees": int(sys.argv[2]), "min_leaf": 50}, threads=int(sys.argv[3]))
