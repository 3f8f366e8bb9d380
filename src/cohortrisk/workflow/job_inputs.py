"""Read what a job's settings name from `work/`, in the form that its stage takes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cohortrisk import columns
from cohortrisk.evaluate.levels import check_breakdowns, with_levels, with_sites
from cohortrisk.groups import breakdowns
from cohortrisk.models.missing.drawn import with_shared_copies
from cohortrisk.models.task import Task
from cohortrisk.study.checks import check_models
from cohortrisk.study.monitor import with_periods
from cohortrisk.study.predictions import read_records, with_risks
from cohortrisk.study.variables import with_derived
from cohortrisk.workflow.job_settings import CheckJob, FitJob, ImputeJob, ScoredJob


def task_of(job: FitJob, records: Path, threads: int = 1) -> Task:
    """With every record in `train`, and only the columns that the job's models read."""
    names = [name for model in job.models.values() for name in [*model.inputs(), *model.outcome_variables()]]
    names += [columns.EXAM, *job.imputation.inputs(), *job.subgroups, *(job.censoring or [])]
    rows = read_records(records, names, job.variables, with_copies=job.imputation.method == "multiple")
    usable = {name: model for name, model in job.models.items() if set(model.inputs()) <= job.sources.keys()}
    check_models(rows, usable, job.target, job.sources)
    return replace(_task(job, rows), threads=threads, chart=job.chart, source=job.source, censoring=job.censoring)


def with_imputed_copies(job: ImputeJob, records: pd.DataFrame) -> pd.DataFrame:
    """The records as they are stored, with the copies that all models score."""
    drawn = with_shared_copies(list(job.models.values()), _task(job, with_derived(records, job.variables)))
    return drawn.drop(columns=list(job.variables))


def _task(job: ImputeJob, rows: pd.DataFrame) -> Task:
    task = Task(rows, None, job.target, job.seed, imputation=job.imputation)
    return replace(task, derived=job.variables, subgroups=job.subgroups)


def with_checked_groups(job: CheckJob, records: pd.DataFrame) -> pd.DataFrame:
    """The records with their subgroups, sites and periods, which must be within the limits."""
    grouped = with_periods(with_sites(with_levels(records, job.subgroups), job.sites), job.monitor)
    check_breakdowns(grouped, breakdowns([job.sites, columns.PERIOD if job.monitor else None], job.subgroups))
    return grouped


def scored_records(job: ScoredJob, records: Path, predictions: Path, *also: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The scored rows, and the arguments that say which of their columns holds what."""
    sites = [job.sites] if job.sites else []
    rows = read_records(records, set(also).union(*job.subgroups, sites, job.censoring or []), job.variables)
    rows = with_risks(with_sites(with_levels(rows, job.subgroups), job.sites), predictions, job.horizons)
    return rows, {
        "time": columns.TIME if job.target.is_timed else None,
        "status": columns.STATUS,
        "person": columns.PERSON,
        "weight": columns.WEIGHT if rows[columns.WEIGHT].ne(1).any() else None,
        "cluster": columns.CLUSTER if columns.CLUSTER in rows else None,
        "stratum": columns.STRATUM if columns.STRATUM in rows else None,
        "populations": {
            name: rows[columns.POPULATION].isin(parts).to_numpy() for name, parts in job.populations.items()
        },
        "subgroups": job.subgroups,
        "sites": job.sites,
        "reference_groups": job.reference_groups,
        "censoring": "marginal" if job.censoring is None else job.censoring,
        "replicates": job.replicates,
        "seed": job.seed,
    }
