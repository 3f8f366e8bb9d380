"""Estimated glomerular filtration rate."""

import numpy as np


def ckd_epi_2021(creatinine: np.ndarray, age: np.ndarray, is_female: np.ndarray) -> np.ndarray:
    """eGFR in mL/min/1.73 m² from serum creatinine in mg/dL (Inker et al., N Engl J Med 2021;385:1737).

    `is_female` is 1, 0 or NaN. The result is NaN where an input is, and for people under 18.
    """
    female = is_female == 1
    ratio = creatinine / np.where(female, 0.7, 0.9)
    exponent = np.where(ratio > 1, -1.2, np.where(female, -0.241, -0.302))
    with np.errstate(divide="ignore", invalid="ignore"):
        egfr = 142 * ratio**exponent * 0.9938**age * np.where(female, 1.012, 1)
    return np.where((age >= 18) & ~np.isnan(is_female), egfr, np.nan)
