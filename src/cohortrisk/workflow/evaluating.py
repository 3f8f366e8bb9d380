"""A study's files in `work/`, as the evaluator takes them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from cohortrisk.columns import OUTCOME_IS, POPULATION
from cohortrisk.evaluate.awaited import OutcomeIs
from cohortrisk.evaluate.evaluator import AtHorizon
from cohortrisk.evaluate.records import Records, RiskColumns
from cohortrisk.evaluate.rules import variables_in
from cohortrisk.evaluate.specification import Specification
from cohortrisk.evaluate.untreated import records_for
from cohortrisk.groups.limits import with_levels
from cohortrisk.study.monitor import with_periods
from cohortrisk.study.predictions import copy_columns, read_records, risk_column, with_risks
from cohortrisk.target import Horizon
from cohortrisk.workflow.job_settings import EvaluateJob


def scored_rows(job: EvaluateJob, records: Path, predictions: Path, *also: str) -> pd.DataFrame:
    spec, dates = job.specification, [job.monitor.date] if job.monitor else []
    in_rules = variables_in(spec.treat_if.values())
    rows = read_records(
        records, [*also, *dates, *in_rules, *spec.inputs, *spec.axes.variables, *(spec.censoring or [])], job.variables
    )
    rows = with_periods(with_risks(with_levels(rows, spec.axes), predictions, job.horizons), job.monitor)
    return rows[rows[OUTCOME_IS] == OutcomeIs.KNOWN] if spec.has_outcome and OUTCOME_IS in rows else rows


def risk_columns(job: EvaluateJob, rows: pd.DataFrame, horizon: Horizon) -> RiskColumns:
    models = [model for model, horizons in job.horizons.items() if horizon in horizons]
    return {model: copy_columns(rows, model, horizon) or [risk_column(model, horizon)] for model in models}


def records_of(job: EvaluateJob, rows: pd.DataFrame, risks: RiskColumns, horizon: Horizon) -> Records:
    populations = {name: rows[POPULATION].isin(parts).to_numpy() for name, parts in job.populations.items()}
    return records_for(rows, job.specification, risks, populations, horizon)


def load(
    job: EvaluateJob, records: Path, predictions: Path, refits: Sequence[Path], view: Specification, horizon: Horizon
) -> AtHorizon:
    job = job.model_copy(update={"specification": view})
    rows = scored_rows(job, records, predictions)
    return AtHorizon(
        records_of(job, rows, risk_columns(job, rows, horizon), horizon),
        _refitted_risks(refits, horizon) if refits and view.has_outcome else None,
        rows[POPULATION].isin(job.trained).to_numpy() if job.trained and view.has_outcome else None,
        (rows[OUTCOME_IS] == OutcomeIs.AWAITED).to_numpy() if OUTCOME_IS in rows else None,
    )


def _refitted_risks(files: Sequence[Path], horizon: Horizon) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """One replicate at a time. Each is a row group of its model's file."""
    places: dict[int, dict[str, tuple[pq.ParquetFile, int]]] = {}
    for file in map(pq.ParquetFile, files):
        for group, row in enumerate(file.read(["model", "replicate", "horizon"]).to_pylist()):
            if row["horizon"] == horizon:
                places.setdefault(row["replicate"], {})[row["model"]] = file, group
    for replicate, by_model in sorted(places.items()):
        risks = {model: file.read_row_group(group)["risks"][0] for model, (file, group) in by_model.items()}
        yield replicate, {model: row.values.to_numpy() for model, row in risks.items()}
