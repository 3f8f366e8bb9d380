"""A fitted model that no file can hold, such as a forest."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pydantic import InstanceOf

from cohortrisk.models.equations.formulas import Form
from cohortrisk.models.fitting.design import Design


class InMemory(Form):
    design: InstanceOf[Design]
    from_terms: Callable[[np.ndarray], np.ndarray]
    """From the design's columns, in rows that have them all, to risks."""

    def risk(self, rows: pd.DataFrame) -> np.ndarray:
        x = self.design.matrix(rows)
        risk, is_known = np.full(len(x), np.nan), np.isfinite(x).all(axis=1)
        if is_known.any():
            risk[is_known] = np.clip(self.from_terms(x if is_known.all() else x[is_known]), 0, 1)
        return risk
