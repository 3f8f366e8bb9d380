"""All that needs no outcome, against sums worked by hand and the textbook variance of a survey."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import cohortrisk
from cohortrisk.errors import InputError

RULES = {"old": "diabetes or risk >= 0.075", "new": "diabetes or risk >= 0.05"}


def survey(size=3000, seed=0):
    random = np.random.default_rng(seed)
    stratum, cluster = random.integers(20, size=size), random.integers(3, size=size)
    old = random.beta(1.2, 14, size) * random.uniform(0.6, 1.4, (20, 3))[stratum, cluster]
    design = {"stratum": stratum, "cluster": cluster, "weight": random.uniform(500, 9000, size)}
    traits = {"diabetes": random.binomial(1, 0.1, size), "sex": random.choice(["female", "male"], size)}
    return pd.DataFrame({"old": old, "new": 0.6 * old * random.lognormal(0, 0.3, size), **design, **traits})


@pytest.fixture(scope="module")
def results():
    design = {name: name for name in ("weight", "cluster", "stratum")}
    settings = {"thresholds": [0.1], "categories": [0.05, 0.1], "subgroups": ["sex"], "replicates": 4000}
    return cohortrisk.evaluate(survey(), ["old", "new"], status=None, treat_if=RULES, **design, **settings)


def row_of(table, metric, threshold=None, **keys):
    rows = table[(table[list(keys)] == pd.Series(keys)).all(axis=1) & (table["metric"] == metric)]
    (row,) = rows[rows["threshold"].isna() if threshold is None else rows["threshold"] == threshold].itertuples()
    return row


def total_and_error(people, values):
    by_cluster = (people["weight"] * values).groupby([people["stratum"], people["cluster"]]).sum()
    by_stratum = by_cluster.groupby("stratum")
    return by_cluster.sum(), np.sqrt((by_stratum.var() * by_stratum.size()).sum())


def mean_and_error(people, values, is_in):
    mean = np.average(values[is_in], weights=people["weight"][is_in])
    return mean, total_and_error(people, is_in * (values - mean) / people["weight"][is_in].sum())[1]


@pytest.mark.parametrize("subgroup", ["all", "sex=male"])
def test_every_estimate_and_its_error_follow_the_design(results, subgroup):
    people = survey()
    is_in = (people["sex"] == "male") | (subgroup == "all")
    old, new = ((people["diabetes"] == 1) | (people[name] >= at) for name, at in [("old", 0.075), ("new", 0.05)])
    own = {"subgroup": subgroup, "model": "old"}
    pair = {"subgroup": subgroup, "model": "new", "contrast": "model"}
    means = [
        (row_of(results.metrics, "expected", **own), people["old"]),
        (row_of(results.metrics, "flagged", **own), old),
        (row_of(results.metrics, "flagged", 0.1, **own), people["old"] >= 0.1),
        (row_of(results.metrics, "category_share", 0, **own), people["old"] < 0.05),
        (row_of(results.metrics, "category_share", 0.05, **own), people["old"].between(0.05, 0.1)),
        (row_of(results.contrasts, "expected", **pair), people["new"] - people["old"]),
        (row_of(results.contrasts, "flagged", **pair), 1 * new - old),
        (row_of(results.contrasts, "no_longer_flagged", **pair), old & ~new),
        (row_of(results.contrasts, "newly_flagged", **pair), new & ~old),
        (row_of(results.contrasts, "flagged_by_both", 0.1, **pair), people[["old", "new"]].min(axis=1) >= 0.1),
    ]
    totals = [
        (row_of(results.metrics, "flagged_total", **own), old),
        (row_of(results.contrasts, "flagged_total", **pair), 1 * new - old),
        (row_of(results.contrasts, "no_longer_flagged_total", **pair), old & ~new),
    ]
    checks = [(row, mean_and_error(people, 1.0 * values, is_in)) for row, values in means]
    for row, (estimate, error) in [*checks, *((row, total_and_error(people, is_in * one)) for row, one in totals)]:
        assert (row.estimate, row.se) == (approx(estimate), approx(error, rel=0.05)), row.metric
        assert row.lower < estimate < row.upper
        assert (row.status, row.note) == ("ok", "")


def test_nothing_counts_events_or_judges_a_model(results):
    assert set(results.metrics["metric"]) == {"expected", "flagged", "flagged_total", "category_share"}
    assert all(table["events"].isna().all() for table in results.values() if "events" in table)
    assert results.findings.empty
    assert "Who would be treated, and who differently?" in repr(results)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_without_clusters_a_totals_error_is_that_of_a_sample_of_fixed_size(weight):
    people = survey()
    metrics = cohortrisk.evaluate(people, ["old"], weight=weight, thresholds=[0.05], replicates=4000).metrics
    parts = (people["old"] >= 0.05) * (people["weight"] if weight else 1)
    row = row_of(metrics, "flagged_total", 0.05, model="old")
    assert (row.estimate, row.se) == (approx(parts.sum()), approx(parts.std() * np.sqrt(len(parts)), rel=0.05))


def test_an_outcome_changes_nothing_that_needs_none():
    people = survey(600).assign(status=lambda rows: np.arange(len(rows)) % 7 == 0, person=range(600))
    settings = {"thresholds": [0.1], "treat_if": RULES, "person": "person", "weight": "weight", "replicates": 50}
    without, known = (
        cohortrisk.evaluate(people, ["old", "new"], time=None, status=status, **settings).metrics
        for status in (None, "status")
    )
    both = without.merge(known, on=["model", "metric", "threshold"])
    assert len(both) == len(without)
    np.testing.assert_allclose(both[["estimate_x", "lower_x"]], both[["estimate_y", "lower_y"]])


def test_a_rule_that_a_missing_value_leaves_open_treats_nobody_and_is_counted():
    people = pd.DataFrame({"ours": [0.2, 0.01, 0.01, 0.01] * 10, "ldl": [np.nan, np.nan, 200, 100] * 10})
    results = cohortrisk.evaluate(people, ["ours"], treat_if={"ours": "ldl >= 190 or risk >= 0.1"}, replicates=0)
    assert row_of(results.metrics, "flagged_total", model="ours").estimate == 20
    assert results.findings[["reason", "n"]].to_numpy().tolist() == [["rule_unknown", 10]]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("diabetes or risk >= 7.5", "write 7.5% as 0.075"),
        ("risk between 5 and 20", "write 5% as 0.05"),
        ("diabetis or risk >= 0.1", "no column 'diabetis'. Did you mean 'diabetes'"),
        ("risk * 2", "must be true or false"),
    ],
)
def test_a_faulty_rule_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        cohortrisk.evaluate(survey(100), ["old"], treat_if={"old": rule}, replicates=0)
