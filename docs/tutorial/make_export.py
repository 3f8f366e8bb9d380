"""Write the tutorial's made-up export, as a spreadsheet in a European locale would save it."""

from pathlib import Path

import numpy as np
import pandas as pd

SIZE = 1500
random = np.random.default_rng(7)

age = random.integers(40, 80, SIZE)
is_male = random.random(SIZE) < 0.48
sbp = random.normal(130, 16, SIZE).round().astype(int)
smoker = random.random(SIZE) < 0.2
hazard = 0.02 * np.exp(0.06 * (age - 60) + 0.015 * (sbp - 130) + 0.3 * is_male + 0.6 * smoker)
years = np.array([random.uniform(3, 9, SIZE), random.exponential(1 / hazard), random.exponential(80, SIZE)])
visit = pd.Timestamp("2012-01-01") + pd.to_timedelta(random.integers(0, 730, SIZE), "D")
# The vendor's model is right for women, and gives men twice their hazard.
vendor_risk = -np.expm1(-5 * hazard * np.where(is_male, 2, 1))

export = pd.DataFrame(
    {
        "Patient ID": [f"{number:05}" for number in range(1, SIZE + 1)],
        "Age": age,
        "Sex": np.where(is_male, random.choice(["M", "m "], SIZE), random.choice(["F", "f"], SIZE)),
        "Systolic BP": np.where(random.random(SIZE) < 0.02, 999, sbp),
        "Smoker": np.where(random.random(SIZE) < 0.02, "n/a", np.where(smoker, "Yes", "no")),
        "Vendor risk %": (100 * vendor_risk).round(1),
        "Visit date": visit.strftime("%d/%m/%Y"),
        "Last contact": (visit + pd.to_timedelta(np.ceil(years.min(axis=0) * 365.25), "D")).strftime("%d/%m/%Y"),
        "Status": np.array(["Alive", "Stroke", "Died"])[years.argmin(axis=0)],
    }
)
title = "SIMULATED stroke clinic export;;;;;;;;\n;;;;;;;;\n"
Path(__file__).with_name("export.csv").write_text(title + export.to_csv(sep=";", decimal=",", index=False))
