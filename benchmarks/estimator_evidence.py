"""How often the check of an estimator's mean risk refuses sound estimators, and faulty ones. Prints Markdown.

python -m benchmarks.estimator_evidence [--data-sets 10]
"""

import warnings
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.evidence import HORIZON, print_tables
from cohortrisk.errors import InputError
from cohortrisk.models.fitting import adapters, mean_risk
from cohortrisk.models.kinds.estimator import LibraryEstimator
from cohortrisk.models.task import CannotFit, Task
from cohortrisk.target import Target

SOUND: list[tuple[str, dict[str, Any]]] = [
    ("lifelines.CoxPHFitter", {}),
    ("lifelines.CoxPHFitter", {"baseline_estimation_method": "spline", "n_baseline_knots": 3}),
    ("lifelines.WeibullAFTFitter", {}),
    ("lifelines.LogNormalAFTFitter", {}),
    ("lifelines.AalenAdditiveFitter", {}),
    ("sksurv.ensemble.RandomSurvivalForest", {"n_estimators": 20}),
    ("sksurv.ensemble.GradientBoostingSurvivalAnalysis", {"n_estimators": 30}),
    ("sklearn.linear_model.LogisticRegression", {}),
    ("sklearn.ensemble.RandomForestClassifier", {"n_estimators": 30}),
    ("xgboost.XGBClassifier", {}),
]
IGNORES_WEIGHTS = ("sksurv.ensemble.GradientBoostingSurvivalAnalysis", {"n_estimators": 30})
BALANCED = ("sklearn.linear_model.LogisticRegression", {"class_weight": "balanced"})
SEED = 1000
SIZES, RATES = (300, 1500), (0.008, 0.04)
TRAITS = ["plain", "drop-out by risk", "competing events", "case-cohort", "fading effects"]


def draw(size: int, rate: float, trait: str, random: np.random.Generator) -> pd.DataFrame:
    is_sampled = trait == "case-cohort"
    x = random.normal(size=(size * (3 if is_sampled else 1), 4))
    score, size = 0.5 * x[:, :3].sum(axis=1), len(x)
    ends = (random.exponential(size=size) / (rate * np.exp(score)) / HORIZON) ** (
        np.exp(0.3 * score + 0.3) if trait == "fading effects" else 1
    ) * HORIZON
    dies = random.exponential(25 * np.exp(-0.7 * x[:, 0])) if trait == "competing events" else np.full(size, np.inf)
    leaves = random.exponential(10 * np.exp(-score) if trait == "drop-out by risk" else 30, size).clip(max=HORIZON + 2)
    times = np.stack([leaves, ends, dies])
    rows = pd.DataFrame(x).add_prefix("x")
    rows = rows.assign(_time=np.ceil(times.min(axis=0) * 365.25) / 365.25, _status=times.argmin(axis=0))
    rows = rows.assign(_person=np.arange(size), _weight=np.where(is_sampled & (rows._status != 1), 5.0, 1.0))
    return rows[random.random(size) < 1 / rows._weight].reset_index(drop=True)


def checked(name: str, parameters: dict[str, Any], rows: pd.DataFrame) -> dict[str, float] | None:
    """None where the fit does not get as far as the check."""
    settings = {"kind": "estimator", "class": name, "parameters": parameters, "predictors": list(rows)[:4]}
    task, seen, measure = (
        Task(rows, None, Target("event", True, (HORIZON,)), censoring=[]),
        [],
        mean_risk.expected_and_observed,
    )

    def measured(*arguments: Any) -> tuple[float, float, float]:
        seen.append(measure(*arguments))
        return seen[-1]

    with patch.object(mean_risk, "expected_and_observed", measured), warnings.catch_warnings(action="ignore"):
        try:
            is_refused = not LibraryEstimator.model_validate(settings).fit(task)
        except (CannotFit, InputError):
            is_refused = True
    return {"ratio": seen[0][0] / seen[0][1], "refused": is_refused} if seen and seen[0][1] else None


def refusals(data_sets: int) -> pd.DataFrame:
    lines = []
    cases = [*((one, TRAITS) for one in SOUND), (BALANCED, TRAITS), (IGNORES_WEIGHTS, ["case-cohort"])]
    for (name, parameters), traits in cases:
        fits = []
        # The last is refused by its name before the check, unless that is taken away.
        with patch.object(adapters, "_BOOSTING", adapters._BOOSTING if traits is TRAITS else ()):
            for seed, (size, rate, trait, _) in enumerate(product(SIZES, RATES, traits, range(data_sets)), SEED):
                fits.append(checked(name, parameters, draw(size, rate, trait, np.random.default_rng(seed))))
        found = pd.DataFrame(filter(None, fits))
        lines.append(
            {
                "Estimator": f"{name} {parameters or ''} {'' if traits is TRAITS else traits}",
                "Fits": len(found),
                "Refused": found.refused.sum(),
                "Lowest expected, % of observed": 100 * found.ratio.min(),
                "Highest": 100 * found.ratio.max(),
                "Refused of those off by a factor of 2, %": 100 * found.refused[~found.ratio.between(0.5, 2)].mean(),
            }
        )
    return pd.DataFrame(lines).set_index("Estimator")


if __name__ == "__main__":
    print_tables(__doc__, [refusals], data_sets=10)
