import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from cohortrisk.evaluate.pooling import pool_sites

LIMITS = ["estimate", "lower", "upper", "prediction_lower", "prediction_upper"]


def pooled(metric, estimate, se, n, events, expected):
    keys = {
        "subgroup": "all",
        "model": "m",
        "horizon": np.nan,
        "threshold": np.nan,
        "at_least": np.nan,
        "at_most": np.nan,
    }
    sites = pd.DataFrame({"site": range(len(n)), "n": n, "events": events, "status": "ok", **keys})
    parts = [
        sites.assign(metric=metric, estimate=estimate, se=se),
        sites.assign(metric="expected", estimate=expected / n),
    ]
    return pool_sites(pd.concat(parts, ignore_index=True)).iloc[0]


def poisson_sites(events, expected):
    return pooled("oe_ratio", events / expected, np.sqrt(events) / expected, 1000 * expected, events, expected)


def test_euroscore_agrees_with_metamisc(shared):
    studies = pd.read_csv(shared / "data/references/metamisc_euroscore.csv")
    n, events, expected, c = (studies[name] for name in ("n", "n.events", "e.events", "c.index"))
    ratio = events / expected
    level = pooled("oe_ratio", ratio, ratio * np.sqrt(1 / events - 1 / n), n, events, expected)
    assert level[LIMITS].tolist() == pytest.approx([1.1075973, 0.8998973, 1.3632352, 0.4295250, 2.8561122], abs=1e-4)

    # metamisc takes the reported error, or else the interval's, or else Newcombe's formula.
    of_interval = (logit(studies["c.index.95CIu"]) - logit(studies["c.index.95CIl"])) / 2 / 1.959964 * c * (1 - c)
    of_counts = np.sqrt(c * (1 - c) * (1 + (n / 2 - 1) * ((1 - c) / (2 - c) + c / (1 + c))) / events / (n - events))
    ranking = pooled("auc", c, studies["se.c.index"].fillna(of_interval).fillna(of_counts), n, events, expected)
    assert ranking[LIMITS].tolist() == pytest.approx([0.7888603, 0.7648784, 0.8110005, 0.6792568, 0.8682736], abs=1e-4)


def test_thin_sites_that_agree_give_total_observed_over_total_expected():
    found = poisson_sites(np.array([0, 2, 3, 4]), np.array([1.0, 2, 3, 4]))
    assert (found.estimate, found.tau, found.sites) == pytest.approx((9 / 10, 0, 4))
    assert np.log(found.upper / found.estimate) == pytest.approx(3.182446 / np.sqrt(9))
    assert "weighted by size" in found.note


def test_thin_sites_recover_a_known_median_and_spread():
    random = np.random.default_rng(0)
    expected = random.uniform(1, 6, 1000)
    found = poisson_sites(random.poisson(expected * 0.8 * np.exp(random.normal(0, 0.4, 1000))), expected)
    assert found.sites == 1000
    assert (found.estimate, found.tau) == pytest.approx((0.8, 0.4), abs=0.05)
