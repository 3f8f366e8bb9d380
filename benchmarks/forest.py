"""A survival forest's fit and prediction beside `ranger`, with the same number of trees and threads."""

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
# Our leaves' risks come from all rows and ranger's from the sampled ones, so ours need to be smaller to fit as closely.
LEAVES = [50, 10]


def run(quick: bool) -> list[Comparison]:
    comparisons = []
    for rows, test_rows, hazard, steps, trees in CASES[: 2 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), rows, test_rows, 14, hazard, steps)
            theirs = measure_r("forest.R", folder, trees, CORES)
            for leaf in LEAVES:
                ours = measure_python("forest", folder, trees, CORES, leaf)
                work = f"{rows:,} rows, {trees} trees, {'daily' if steps > 1 else 'yearly'} times, leaves of {leaf}"
                comparisons.append(Comparison(work, "ranger, leaves of 50", ours, theirs, 5, *accuracy(Path(folder))))
    return comparisons


if __name__ == "__main__":
    folder, trees, threads, leaf = sys.argv[1:]
    fit_ours(Path(folder), {"kind": "forest", "trees": int(trees), "min_leaf": int(leaf)}, threads=int(threads))
