"""The digits of a shift. Its periods are in no other table, so it is limited by its own counts."""

import numpy as np
import pandas as pd

from cohortrisk.disclosure import numbers
from cohortrisk.files.schemas import LIMITS


def limit_shifts(rows: pd.DataFrame) -> None:
    """In place, on findings that have their exposures and whose counts are still exact."""
    is_shift, is_mean, steps = rows["kind"] == "shift", rows["reason"] == "mean_score", []
    size = np.fmax(rows["subgroup_estimate"].abs(), rows["versus_estimate"].abs())
    for name, prefix in {"subgroup_estimate": "", "versus_estimate": "versus_"}.items():
        step = numbers.step_for(rows, rows[f"{prefix}n"])
        # A share of a few people gets a last digit that stands for more than they could be.
        hides_few = step * (rows["few"] + 1) * numbers.is_few(rows, rows[f"{prefix}counted"])
        steps.append(step.clip(lower=hides_few).mask(is_mean, step * size))
        rows[name] = _rounded(rows[name], steps[-1], is_mean).where(is_shift, rows[name])
    for name in LIMITS:
        rows[name] = _rounded(rows[name], steps[0].clip(lower=steps[1]), is_mean).where(is_shift, rows[name])


def _rounded(values: pd.Series, step: pd.Series, is_mean: pd.Series) -> pd.Series:
    return numbers.to_mean_digits(values, step).where(is_mean, numbers.to_step(values, np.maximum(step, 0.001)))
