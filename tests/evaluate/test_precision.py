import numpy as np
import pandas as pd

from benchmarks.explain_evidence import MARGINS
from cohortrisk.evaluate.precision import events_needed

KEYS = {"population": "all", "subgroup": "all", "model": "m", "note": "", "status": "ok", "horizon": 10}


def test_events_needed_worked_by_hand():
    rows = [("uno_c", 0.7, 0.025, 100), ("oe_ratio", 0.5, 0.05, 100), ("uno_c", 0.7, 0.025, np.nan), ("uno_c", 1, 0, 2)]
    metrics = pd.DataFrame(rows, columns=["metric", "estimate", "se", "events"]).assign(**KEYS)
    # 100 x 1.96 squared is 384, rounded up to two digits.
    np.testing.assert_array_equal(events_needed(metrics, MARGINS).events_needed, [390, 390, np.nan, np.nan])
