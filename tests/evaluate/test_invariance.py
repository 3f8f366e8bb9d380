"""What must not change a result."""

import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, simulate

from cohortrisk.evaluate import estimation
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.catalog import METRICS
from cohortrisk.metrics.weights import quantiles

SETTINGS = {
    "subgroups": [["race"]],
    "thresholds": [0.1, 0.2],
    "metrics": METRICS,
    "replicates": 100,
    "calibration_tests": True,
}


def run(records, **settings):
    return evaluate(records, ["true", "noisy"], 10, **SETTINGS | settings)


def assert_same(first, second, **tolerance):
    for name, table in first.items():
        pd.testing.assert_frame_equal(table, second[name], obj=name, **tolerance or {"check_exact": True})


@pytest.fixture(params=[0, 0.03], ids=["single", "competing"])
def records(request):
    random = np.random.default_rng(0)
    records = simulate(900, competing=request.param, step=1, rate=0.03)
    extras = {"copies": random.integers(1, 4, 900), "weight": random.uniform(1, 9, 900), "pair": records.person // 2}
    return records.assign(**extras, cluster=records.person // 10 % 2, stratum=records.person // 20)


@pytest.mark.parametrize(
    "design",
    [{"weight": "weight"}, {"person": "pair"}, {"person": "person", "cluster": "cluster", "stratum": "stratum"}],
)
def test_row_order_threads_and_block_width(records, design, monkeypatch):
    plain = run(records, **design)
    monkeypatch.setattr(estimation, "_BLOCK_BYTES", 1)
    assert_same(plain, run(records.sample(frac=1, random_state=1), threads=3, **design))


@pytest.mark.parametrize("weight", ["weight", "copies"])
def test_rescaled_weights(records, weight):
    rescaled = records.assign(**{weight: records[weight] * 1234.567})
    settings = {"weight": weight, "metrics": [name for name, metric in METRICS.items() if not metric.is_total]}
    assert_same(run(records, **settings), run(rescaled, **settings), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("error", [-1e-13, 0, 1e-13])
def test_rounding_in_the_weights_moves_no_quantile_off_its_row(error):
    values = np.linspace(0, 1, 555)
    assert quantiles(values, np.full(555, 1 + error), [0.5]).item() == values[277]


def test_whole_weights_equal_repeated_rows(records):
    weighted = run(records, weight="copies", replicates=0, censoring="marginal")
    repeated = run(records.loc[records.index.repeat(records.copies)], replicates=0, censoring="marginal")
    compared = {"metrics": "estimate", "contrasts": "estimate", "calibration_groups": "observed"}
    for name, column in compared.items():
        assert weighted[name][column].tolist() == pytest.approx(repeated[name][column].tolist(), nan_ok=True)


def test_a_persons_records_move_together(records):
    twice = pd.concat([records, records])
    names = ["uno_c", "brier", "oe_ratio"]
    once, together = (estimates(run(rows, person="person"), column="se")[names] for rows in (records, twice))
    assert together.tolist() == pytest.approx(once.tolist())


def test_a_subgroup_equals_its_own_records_evaluated_alone(records):
    alone = run(records[records.race == "black"], person="person")
    within = run(records, person="person")
    for column in ("estimate", "lower", "upper"):
        expected = estimates(alone, column=column).tolist()
        assert estimates(within, subgroup="race=black", column=column).tolist() == pytest.approx(expected)


def test_identical_populations_are_computed_once(records):
    everyone, calls = np.ones(len(records), dtype=bool), []
    tables = run(records, populations={"all": everyone, "clinic": everyone}, progress=lambda *done: calls.append(done))
    first, second = (part.estimate.tolist() for _, part in tables["metrics"].groupby("population"))
    assert first == second
    assert len(calls) == 3
