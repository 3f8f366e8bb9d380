"""A study's tables in `work/`: its records, and `predictions.parquet`.

That has a row for each model, horizon and record that the model was asked to score. `record` is the row's number in
`records.parquet`, and `risk` is null where an input is lacking. Under `multiple`, `copies` has an imputed record's risk
in each copy, and `risk` is their mean.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cohortrisk import columns
from cohortrisk.study.variables import Derived, with_derived
from cohortrisk.target import Horizon

_ROWS_AT_ONCE = 2**20
_LABEL = pa.dictionary(pa.int32(), pa.string())
_IDENTITY = pa.schema({"cohort": _LABEL, "id": pa.string(), "exam": _LABEL, "population": _LABEL})
RISKS = pa.schema(
    {
        "model": _LABEL,
        "fold": _LABEL,
        "record": pa.int64(),
        "risk": pa.float64(),
        "imputed": pa.bool_(),
        "out_of_range": pa.bool_(),
        "horizon": pa.float64(),
        "copies": pa.list_(pa.float64()),
    }
)
REFITS = pa.schema(
    {"model": pa.string(), "replicate": pa.int64(), "horizon": pa.float64(), "risks": pa.large_list(pa.float64())}
)
"""Of `refits/`: each row has every record's risk from one fit to a bootstrap sample."""
SCHEMA = pa.unify_schemas([_IDENTITY, RISKS])


def read_records(
    file: Path, names: Iterable[str], derived: Mapping[str, Derived], *, with_copies: bool = False
) -> pd.DataFrame:
    """With the variables named or derived, and the columns that assembly added."""
    wanted = {columns.COHORT, *names}.union(*(definition.inputs for definition in derived.values()))
    wanted |= {*map(columns.copies_of, wanted if with_copies else ())}
    stored = [name for name in pq.read_schema(file).names if name in wanted or columns.is_added(name)]
    return with_derived(read_by_column(file, stored), derived)


def read_by_column(file: Path, names: Iterable[str] | None = None) -> pd.DataFrame:
    """Read at once, a table would be in memory twice. Arrow keeps what it frees unless asked, and NumPy needs that."""
    table, found = pq.ParquetFile(file), {}
    for name in table.schema_arrow.names if names is None else names:
        found[name] = table.read([name]).to_pandas()[name].copy()
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(found, copy=False)


def risks_table(model: str, by_fold: Mapping[str, pd.DataFrame], evaluated: list[str]) -> pa.Table:
    """Of the folds that are evaluated, which a further fit to everyone is not."""
    parts = [RISKS.empty_table()]
    for fold in (fold for fold in by_fold if fold in evaluated):
        rows = by_fold[fold].reset_index(names="record")
        labels = [pa.repeat(name, len(rows)) for name in (model, fold)]
        values = (
            pa.array(rows[name], from_pandas=True) if name in rows else pa.nulls(len(rows)) for name in RISKS.names[2:]
        )
        parts.append(pa.table([*labels, *values], names=RISKS.names).cast(RISKS))
    return pa.concat_tables(parts)


def write_predictions(records: Path, parts: Iterable[pa.Table], file: Path) -> None:
    """One part at a time, so that memory does not grow with the number of models."""
    identity = pq.ParquetFile(records).read([*columns.IDENTIFIERS, columns.POPULATION])
    with pq.ParquetWriter(file, SCHEMA, store_schema=False) as writer:
        for risks in parts:
            for batch in risks.to_batches(_ROWS_AT_ONCE):
                both = [*identity.take(batch["record"]).columns, *batch.columns]
                writer.write_table(pa.table(both, names=SCHEMA.names).cast(SCHEMA))
            pa.default_memory_pool().release_unused()


def read_risks(file: Path, model: str, horizon: Horizon, names: list[str]) -> pa.Table:
    wanted = pc.field("model") == model
    if horizon:
        wanted &= pc.field("horizon") == horizon
    table = pq.read_table(file, columns=["record", *names], filters=wanted, read_dictionary=["fold"])
    pa.default_memory_pool().release_unused()
    return table


def risk_column(model: str, horizon: Horizon) -> str:
    return f"_risk:{model}:{horizon}"


def copy_columns(rows: pd.DataFrame, model: str, horizon: Horizon) -> list[str]:
    """Those with the model's risks in each imputed copy; none if it scored no copies."""
    return [name for name in rows.columns if name.startswith(f"{risk_column(model, horizon)}:")]


def with_risks(records: pd.DataFrame, file: Path, horizons: Mapping[str, Iterable[Horizon]]) -> pd.DataFrame:
    """The records that some model was asked to score, with their fold and each model's risks at its horizons."""
    fold, risks = np.full(len(records), -1, dtype=np.int16), {}
    for model, horizon in ((model, horizon) for model, own in horizons.items() for horizon in own):
        table = read_risks(file, model, horizon, ["risk", "fold", "imputed", "copies"])
        rows = table["record"].to_numpy()
        risks[risk_column(model, horizon)] = risk = np.full(len(records), np.nan)
        risks[columns.imputed_by(model)] = imputed = np.zeros(len(records), dtype=bool)
        imputed[rows] = table["imputed"].to_numpy()
        risk[rows], fold[rows] = table["risk"].to_numpy(), table["fold"].to_pandas().cat.codes
        if len(drawn := table.filter(table["copies"].is_valid())):
            by_copy = pc.list_flatten(drawn["copies"]).to_numpy().reshape(len(drawn), -1).T
            for number, values in enumerate(by_copy, start=1):
                risks[f"{risk_column(model, horizon)}:{number}"] = own = risk.copy()
                own[drawn["record"].to_numpy()] = values
        del table, rows, drawn
        pa.default_memory_pool().release_unused()
    records = pd.DataFrame({**records, **risks, columns.FOLD: fold}, copy=False)
    return records if (fold >= 0).all() else records[fold >= 0]
