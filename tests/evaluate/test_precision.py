import numpy as np
import pandas as pd
import pytest

from benchmarks.explain_evidence import MARGINS, Groups
from cohortrisk.evaluate.precision import detectable_gaps, events_needed

KEYS = {"population": "all", "subgroup": "all", "model": "m", "note": "", "status": "ok", "horizon": 10}


def test_events_needed_worked_by_hand():
    rows = [("uno_c", 0.7, 0.025, 100), ("oe_ratio", 0.5, 0.05, 100), ("uno_c", 0.7, 0.025, np.nan), ("uno_c", 1, 0, 2)]
    metrics = pd.DataFrame(rows, columns=["metric", "estimate", "se", "events"]).assign(**KEYS)
    # 100 x 1.96 squared is 384, rounded up to two digits.
    np.testing.assert_array_equal(events_needed(metrics, MARGINS).events_needed, [390, 390, np.nan, np.nan])


def test_the_detectable_gap_foretells_simulated_power():
    groups = Groups(true_effects=(0.55, 0.55, 0.55, 0.55))
    drawn = (groups.draw(1800, np.random.default_rng(seed)) for seed in range(200))
    tables = (groups.evaluate(records, replicates=200, metrics=["uno_c"])["contrasts"] for records in drawn)
    found = detectable_gaps(pd.concat(tables, ignore_index=True), ["uno_c"])
    assert found.detectable.mean() == pytest.approx(2.8 * found.estimate.std(), rel=0.1)
    lower_if_the_gap_were_detectable = found.lower - found.estimate.mean() + found.detectable.mean()
    assert (lower_if_the_gap_were_detectable > 0).mean() == pytest.approx(0.8, abs=0.06)
