import tracemalloc

import numpy as np
import pandas as pd
from pytest import approx

from cohortrisk.models.equations.formulas import ProportionalHazards
from cohortrisk.models.importance import importance


def test_many_variables_get_their_shares_in_little_memory():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 120))).add_prefix("x")
    slopes = dict.fromkeys(rows, 0.01) | {"x3": 0.2, "x119": 0.4}
    formula = ProportionalHazards(form="cox", baseline_survival=0.9, coefficients=slopes)
    tracemalloc.start()
    table = importance(formula, rows, list(rows), seed=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert table.variable[:2].tolist() == ["x119", "x3"]
    assert table.share[:2].tolist() == approx([0.755, 0.189], abs=0.03)
    assert peak < rows.to_numpy().nbytes * 120  # What one copy of the rows for each variable would take.
