"""The fitted models' tables, notes and files."""

from collections import Counter
from typing import Any

import pandas as pd

Fit = dict[str, Any]
"""A model's `model`, `fold`, `tables`, `notes` and `saved` file, from one fold."""

MODEL_TABLES = ("coefficients", "proportional_hazards", "importance", "tuning", "recalibration", "shap", "risk_chart")


def model_tables(fits: list[Fit]) -> dict[str, pd.DataFrame]:
    """Each kind of table, stacked over models and folds."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in (*MODEL_TABLES, "model_notes")}
    for fit in fits:
        for name, table in (fit["tables"] | {"model_notes": {"text": fit["notes"]}}).items():
            rows.setdefault(name, []).extend(
                {"model": fit["model"], "fold": fit["fold"], **dict(zip(table, values, strict=True))}
                for values in zip(*table.values(), strict=True)
            )
    least = {"model_notes": ["text"]}
    return {
        name: pd.DataFrame(found, columns=None if found else ["model", "fold", *least.get(name, [])])
        for name, found in rows.items()
    }


def saved_models(fits: list[Fit]) -> dict[str, dict[str, Any]]:
    """By file stem. A name holds no dot, so a model's own file and one for its fold never collide."""
    folds = Counter(fit["model"] for fit in fits)
    return {
        fit["model"] if folds[fit["model"]] == 1 else f"{fit['model']}.{fit['fold']}": fit["saved"]
        for fit in fits
        if fit["saved"]
    }
