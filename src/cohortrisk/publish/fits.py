"""The fitted models' tables, notes and files."""

from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.publish.notes import COUNTS_WITHHELD
from cohortrisk.publish.rows import noted
from cohortrisk.study.designs import MAIN_FOLD

Fit = dict[str, Any]
"""A model's `model`, `fold`, `tables`, `notes` and `saved` file, from one fold."""

MODEL_TABLES = ("coefficients", "proportional_hazards", "importance", "tuning", "recalibration", "shap", "risk_chart")


def main_fits(fits: list[Fit]) -> list[Fit]:
    """Each model's main fit, with what its other folds had to note besides."""
    main = {fit["model"]: fit for fit in fits if fit["fold"] == MAIN_FOLD}
    notes: dict[str, dict[str, None]] = {model: dict.fromkeys(fit["notes"]) for model, fit in main.items()}
    for fit in fits:
        own = (note for note in fit["notes"] if note not in main[fit["model"]]["notes"])
        notes[fit["model"]] |= dict.fromkeys(f"In some folds: {note}" for note in own)
    return [fit | {"notes": list(notes[model])} for model, fit in main.items()]


def model_tables(fits: list[Fit]) -> dict[str, pd.DataFrame]:
    """Each kind of table, stacked over models."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in (*MODEL_TABLES, "model_notes")}
    for fit in fits:
        for name, table in (fit["tables"] | {"model_notes": {"text": fit["notes"]}}).items():
            rows.setdefault(name, []).extend(
                {"model": fit["model"], **dict(zip(table, values, strict=True))}
                for values in zip(*table.values(), strict=True)
            )
    least = {"model_notes": ["text"]}
    return {
        name: pd.DataFrame(found, columns=None if found else ["model", *least.get(name, [])])
        for name, found in rows.items()
    }


def saved_models(fits: list[Fit]) -> dict[str, dict[str, Any]]:
    return {fit["model"]: fit["saved"] for fit in fits if fit["saved"]}


def without_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Counts of a model's training people are in no ledger, and could be subtracted from those that are."""
    counts = [name for name in ("n", "events") if name in table]
    return noted(table.assign(**dict.fromkeys(counts, np.nan)), bool(counts), COUNTS_WITHHELD)
