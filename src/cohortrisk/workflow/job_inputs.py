"""Read what a job's settings name from `work/`, in the form that its stage takes."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cohortrisk import columns
from cohortrisk.evaluate import rules
from cohortrisk.groups.limits import check_group_counts, with_levels
from cohortrisk.models.missing.drawn import with_shared_copies
from cohortrisk.models.task import Task
from cohortrisk.study.checks import check_can_be_imputed, check_models
from cohortrisk.study.monitor import with_periods
from cohortrisk.study.predictions import read_records
from cohortrisk.study.variables import with_derived
from cohortrisk.workflow.job_settings import CheckJob, FitJob, ImputeJob


def task_of(job: FitJob, records: Path, threads: int = 1) -> Task:
    """With every record in `train`, and only the columns that the job's models read."""
    names = [name for model in job.models.values() for name in [*model.inputs(), *model.outcome_variables()]]
    names += [columns.EXAM, *job.imputation.inputs(), *job.subgroups, *(job.censoring or [])]
    rows = read_records(records, names, job.variables, with_copies=job.imputation.method == "multiple")
    usable = {name: model for name, model in job.models.items() if set(model.inputs()) <= job.sources.keys()}
    check_models(rows, usable, job.target, job.sources)
    task = replace(_task(job, rows), censoring=job.censoring, censoring_groups=job.censoring_groups)
    return replace(task, threads=threads, chart=job.chart, source=job.source)


def with_imputed_copies(job: ImputeJob, records: pd.DataFrame) -> pd.DataFrame:
    """The records as they are stored, with the copies that all models score."""
    drawn = with_shared_copies(list(job.models.values()), _task(job, with_derived(records, job.variables)))
    return drawn.drop(columns=list(job.variables))


def _task(job: ImputeJob, rows: pd.DataFrame) -> Task:
    task = Task(rows, None, job.target, job.seed, imputation=job.imputation)
    return replace(task, derived=job.variables, subgroups=job.subgroups)


def with_checked_groups(job: CheckJob, records: pd.DataFrame) -> pd.DataFrame:
    """The records with their subgroups, sites and periods, which must be within the limits."""
    grouped = with_periods(with_levels(records, job.axes), job.monitor)
    if job.monitor and not (is_scored := records[columns.POPULATION].isin(job.scored)).all():
        with_periods(records.loc[is_scored, [job.monitor.date]], job.monitor, among=" among those who are held out")
    check_group_counts(grouped, job.axes)
    return grouped


def check_records(job: CheckJob, records: pd.DataFrame) -> None:
    readable = with_derived(records, job.variables)
    check_models(readable, job.models, job.target, job.sources)
    check_can_be_imputed(readable, job.models, job.imputation, job.variables, job.sources, job.places)
    check_rules(job, readable)
    with_checked_groups(job, readable)


def check_rules(job: CheckJob, records: pd.DataFrame) -> None:
    for model, rule in job.treat_if.items():
        rules.applied(model, rule, records, risk=0.5)
