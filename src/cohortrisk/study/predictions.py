"""`predictions.parquet`: a row for each model and each record that it was asked to score.

Its columns are `cohort`, `id`, `exam`, `population`, `model`, `fold`, `record` (the row's number in
`records.parquet`), `risk` (null where an input is lacking), `imputed` and `out_of_range`.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cohortrisk import columns

if TYPE_CHECKING:
    import pandas as pd

FOLD = "_fold"
_LABEL = pa.dictionary(pa.int32(), pa.string())
SCHEMA = pa.schema(
    {
        "cohort": _LABEL,
        "id": pa.string(),
        "exam": _LABEL,
        "population": _LABEL,
        "model": _LABEL,
        "fold": _LABEL,
        "record": pa.int64(),
        "risk": pa.float64(),
        "imputed": pa.bool_(),
        "out_of_range": pa.bool_(),
    }
)


def write_predictions(records: Path, fits: Iterable[tuple[str, str, pa.Table]], file: Path) -> None:
    """One fit at a time, so that memory does not grow with the number of models."""
    identity = pq.ParquetFile(records).read([*columns.IDENTIFIERS, columns.POPULATION])
    with pq.ParquetWriter(file, SCHEMA, store_schema=False) as writer:
        for model, fold, risks in fits:
            labels = [pa.repeat(name, len(risks)) for name in (model, fold)]
            parts = [
                *identity.take(risks["record"]).columns,
                *labels,
                *risks.select(SCHEMA.names[6:]).columns,
            ]
            writer.write_table(pa.table(parts, names=SCHEMA.names).cast(SCHEMA))


def risk_column(model: str) -> str:
    return f"_risk:{model}"


def with_risks(records: pd.DataFrame, predictions: Path, models: Iterable[str]) -> pd.DataFrame:
    """The records that some model was asked to score, with their fold and a column for each model."""
    records = records.copy(deep=False)
    fold = np.full(len(records), -1, dtype=np.int16)
    for model in models:
        wanted = ["record", "risk", "fold"]
        scored = pq.read_table(predictions, columns=wanted, filters=[("model", "=", model)], read_dictionary=["fold"])
        rows = scored["record"].to_numpy()
        risk = np.full(len(records), np.nan)
        risk[rows] = scored["risk"].to_numpy()
        records[risk_column(model)] = risk
        fold[rows] = scored["fold"].to_pandas().cat.codes
    records[FOLD] = fold
    return records if (fold >= 0).all() else records[fold >= 0]
