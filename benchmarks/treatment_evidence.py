"""Simulations of treatment after baseline, behind `docs/evidence.md`. Prints its tables as Markdown.

python -m benchmarks.treatment_evidence [PART ...] [--data-sets 200]
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.evaluation import evaluate

HORIZON = 10
METRICS = ["oe_ratio", "calibration_slope", "auc"]
# From the people to their yearly hazard of starting treatment.
Starting = Callable[[pd.DataFrame], object]
CASES: dict[str, Starting] = {
    "Treatment grows likelier with risk": lambda rows: 0.6 * rows.true,
    "Mostly from a risk of 7.5%": lambda rows: np.where(rows.true >= 0.075, 0.12, 0.01),
    "Nine in ten from a risk of 20%": lambda rows: np.where(rows.true >= 0.2, 0.23, 0.02),
    "By age and diabetes": lambda rows: 0.02 * np.exp(0.05 * (rows.age - 60) + 1.2 * rows.diabetes),
    "Everyone in the top 2% of risks": lambda rows: np.where(rows.true >= rows.true.quantile(0.98), 2, 0.02),
    "Everyone from a risk of 20%": lambda rows: np.where(rows.true >= 0.2, 2, 0.02),
    "By a cause that no variable shows": lambda rows: 0.04 * np.exp(rows.frail),
}


def draw(starting: Starting, size: int, random: np.random.Generator) -> pd.DataFrame:
    """`true` is the risk without treatment, which takes 35% off the hazard. Deaths compete, and the young leave."""
    rows = pd.DataFrame({"age": random.uniform(40, 80, size), "diabetes": random.random(size) < 0.15})
    rows["frail"] = random.random(size) < 0.3
    known = 0.005 * np.exp(0.05 * (rows.age - 60) + 0.6 * rows.diabetes + random.normal(0, 0.6, size))
    dying = 0.008 * np.exp(0.07 * (rows.age - 60))

    def risk(hazard: pd.Series) -> pd.Series:
        return hazard / (hazard + dying) * -np.expm1(-(hazard + dying) * HORIZON)

    rows["true"], hazard = 0.7 * risk(known) + 0.3 * risk(3 * known), known * np.where(rows.frail, 3, 1)
    started, untreated_event = random.exponential(size=size) / starting(rows), random.exponential(size=size) / hazard
    started = np.where(random.random(size) < 0.5 * rows.true, -1, started)
    event = np.where(untreated_event < started, untreated_event, started + (untreated_event - started) / 0.65)
    leaving = np.minimum(
        random.exponential(size=size) / (0.02 * np.exp(-0.03 * (rows.age - 60))), random.uniform(7, 25, size)
    )
    death = random.exponential(size=size) / dying
    time = np.min([leaving, event, death], axis=0)
    return rows.assign(
        time=time,
        status=np.argmin([leaving, event, death], axis=0),
        started=np.where(started < time, started, np.nan),
        whole_time=np.minimum(untreated_event, death),
        whole_status=np.where(untreated_event < death, 1, 2),
    )


def estimates(rows: pd.DataFrame, **settings: object) -> pd.DataFrame:
    defaults = {"metrics": METRICS, "detail": False, "replicates": 0, "censoring": ["diabetes"]}
    return evaluate(rows, ["true"], HORIZON, **defaults | settings)["metrics"].set_index(["population", "metric"])


def bias(_: int) -> pd.DataFrame:
    """In 500,000 records. The truth is from the same people, had none been treated or left."""
    table = {}
    for number, (name, starting) in enumerate(CASES.items()):
        rows = draw(starting, 500_000, np.random.default_rng([1, number]))
        found = estimates(rows, treatment="started").estimate
        truth = estimates(rows[~(rows.started <= 0)], time="whole_time", status="whole_status").estimate["all"]
        table[name] = {
            "Treated": f"{rows.started.between(0, HORIZON).mean():.0%}",
            "O/E as given": f"{found['all', 'oe_ratio']:.3f}",
            "O/E untreated": f"{found['untreated', 'oe_ratio']:.3f}",
            "Slope untreated": f"{found['untreated', 'calibration_slope']:.3f}",
            "Error in AUC": f"{found['untreated', 'auc'] - truth['auc']:+.3f}",
        }
    return pd.DataFrame(table).T.rename_axis("Case")


def coverage(count: int) -> pd.DataFrame:
    """Of O/E in `untreated`, in 8,000 records."""
    table = {}
    for number, (name, starting) in enumerate(list(CASES.items())[:-1]):
        samples = (draw(starting, 8000, np.random.default_rng([2, number, seed])) for seed in range(count))
        settings = {"treatment": "started", "metrics": ["oe_ratio"], "replicates": 200}
        found = pd.DataFrame(
            estimates(rows, seed=seed, **settings).loc["untreated"].iloc[0] for seed, rows in enumerate(samples)
        )
        given = found.dropna(subset="estimate")
        table[name] = {
            "Estimable, %": f"{100 * len(given) / count:.0f}",
            "Mean O/E": f"{given.estimate.mean():.3f}",
            "Interval holds 1, %": f"{100 * ((given.lower <= 1) & (given.upper >= 1)).mean():.0f}",
        }
    return pd.DataFrame(table).T.rename_axis("Case")


if __name__ == "__main__":
    print_tables(__doc__, (bias, coverage), data_sets=200)
