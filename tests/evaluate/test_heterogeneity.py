import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cohortrisk.evaluate.pooling import pool_cohorts
from cohortrisk.metrics.random_effects import random_effects

CASES = json.loads((Path(__file__).parents[1] / "reference" / "meta_analysis.json").read_text())["cases"]


def summary_of(metric, estimate, se, **_):
    cohorts = [f"cohort{number}" for number in range(len(se))]
    keys = {"subgroup": "all", "model": "m", "metric": metric, "note": "", "status": "ok", "horizon": 10}
    keys |= {"threshold": np.nan, "n": 5000, "events": 500, "at_least": np.nan, "at_most": np.nan}
    metrics = pd.DataFrame({"population": [*cohorts, "all"], "estimate": [*estimate, 0.5], "se": [*se, 0.01], **keys})
    return pool_cohorts(
        pd.concat([metrics, metrics.assign(metric="expected", estimate=0.1)], ignore_index=True), cohorts
    ).iloc[0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["metric"])
def test_agrees_with_metafor(case):
    assert summary_of(**case)[list(case["metafor"])].to_dict() == pytest.approx(case["metafor"], abs=1e-6, rel=1e-6)


def test_equal_variances_give_the_t_interval_worked_by_hand():
    summary = random_effects(np.array([1.0, 2.0, 6.0]), np.ones(3))
    assert summary.tau**2 == pytest.approx(7 - 1, abs=1e-5)
    assert summary.upper == pytest.approx(3 + 4.302653 * np.sqrt(7 / 3), abs=1e-5)
    assert summary.prediction_upper == pytest.approx(3 + 12.706205 * np.sqrt(7 / 3 + 6), abs=1e-4)


def test_too_few_cohorts_leave_cells_empty_with_the_reason():
    two = summary_of("oe_ratio", [0.9, 1.1, np.nan], [0.1, 0.1, np.nan])
    assert (two.cohorts, np.isnan(two.prediction_lower), two.lower < two.estimate) == (2, True, True)
    assert two.note == "leaves out 1 of 3; a prediction interval needs three estimates"
    one = summary_of("uno_c", [0.7, np.nan], [0.02, np.nan])
    assert np.isnan(one.estimate)
    assert "fewer than two" in one.note
