"""Simulations of pooling sites, behind `docs/sites.md`. Prints its tables as Markdown.

python -m benchmarks.sites_evidence [PART ...] [--data-sets 100]
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.evaluate.pooling import pool_sites
from cohortrisk.metrics.catalog import POOLED
from cohortrisk.metrics.estimates import auc
from cohortrisk.metrics.random_effects import random_effects
from cohortrisk.metrics.scales import SCALES

RISK = 0.05
METRICS = {"oe_ratio": "O/E", "uno_c": "C", "calibration_slope": "Slope"}
# The sites, the events expected at a typical one, and the standard deviation of log O/E between them.
CASES = [(12, 200, 0.2), (60, 20, 0.2), (150, 4, 0.0), (150, 4, 0.3)]


def draw(sizes: np.ndarray, tau: float, random: np.random.Generator) -> pd.DataFrame:
    """Each site's true risks are the model's times a factor whose median is 1."""
    site = np.repeat(np.arange(sizes.size), sizes)
    risk = expit(logit(RISK) - 0.25 + 0.75 * random.normal(size=site.size))
    status = random.random(site.size) < risk * np.exp(random.normal(0, tau, sizes.size))[site]
    return pd.DataFrame({"site": site, "risk": risk, "status": status.astype(int)})


def both_ways(records: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """Pooled as `sites` does it, and by each site's own standard error whatever its size."""
    settings = {"metrics": [*METRICS, "expected"], "replicates": 96, "detail": False, "seed": seed}
    metrics = evaluate(records, ["risk"], time=None, sites="site", **settings)["metrics"].query("subgroup != 'all'")
    rows, usual = metrics.assign(site=metrics.subgroup, subgroup="all"), []
    for metric in METRICS:
        scale, own = SCALES[POOLED[metric]], rows[rows.metric == metric]
        with np.errstate(all="ignore"):
            values, errors = scale.to(own.estimate.to_numpy()), own.se.to_numpy() * scale.slope(own.estimate.to_numpy())
        is_usable = np.isfinite(values) & (errors > 0)
        usual.append({"metric": metric} | random_effects(values[is_usable], errors[is_usable] ** 2).taken_back(scale))
    return {"`sites`": pool_sites(rows), "usual": pd.DataFrame(usual)}


def thin_sites(count: int) -> pd.DataFrame:
    """The mean error of each pooled estimate, in hundredths, and the percentage of its intervals that hold."""
    many = draw(np.array([2_000_000]), 0, np.random.default_rng(0))
    truth = pd.Series({"oe_ratio": 1, "uno_c": auc(many.status, many.risk), "calibration_slope": 1})
    rows = {}
    for sites, events, tau in CASES:
        found = []
        for seed in range(count):
            random = np.random.default_rng([21, sites, seed])
            sizes = np.ceil(events / RISK * np.exp(random.normal(0, 0.5, sites))).astype(int)
            found += [table.assign(way=way) for way, table in both_ways(draw(sizes, tau, random), seed).items()]
        for way, table in pd.concat(found).groupby("way", sort=False):
            true, row = table.metric.map(truth), {}
            holds = ((table.lower <= true) & (true <= table.upper)).where(table.estimate.notna()).astype(float)
            for metric, label in METRICS.items():
                own = table.metric == metric
                row[f"{label} bias"] = 100 * (table.estimate - true)[own].mean()
                row[f"{label} covered"] = 100 * holds[own].mean()
            level = table[table.metric == "oe_ratio"]
            new = np.exp(np.random.default_rng(1).normal(0, tau, (2000, 1)))
            inside = (level.prediction_lower.to_numpy() <= new) & (new <= level.prediction_upper.to_numpy())
            rows[f"{sites} sites, {events} events, tau {tau}: {way}"] = row | {"New O/E covered": 100 * inside.mean()}
    return pd.DataFrame(rows).T.rename_axis("Case")


if __name__ == "__main__":
    print_tables(__doc__, (thin_sites,), data_sets=100)
