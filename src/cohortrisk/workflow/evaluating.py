"""From a study's files in `work/` to its evaluation, or to one job's share of it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cohortrisk.columns import PERIOD, POPULATION
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.evaluate.pieces import Gather, Scatter
from cohortrisk.files.tables import Tables
from cohortrisk.study.monitor import with_periods
from cohortrisk.study.predictions import FOLD, copy_columns, imputed_column, risk_column
from cohortrisk.target import Horizon
from cohortrisk.workflow.job_inputs import scored_records
from cohortrisk.workflow.job_settings import EvaluateJob


def _refitted_risks(job: EvaluateJob, files: list[Path], horizon: Horizon) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each replicate's risks from the refitted models. `files` go by model and then by batch."""
    by_model = {
        model: [one for file in own for one in np.load(file, mmap_mode="r")[:, job.horizons[model].index(horizon)]]
        for model, own in zip(job.refitted, np.array(files).reshape(len(job.refitted), -1), strict=True)
        if horizon in job.horizons[model]
    }
    for replicate, risks in enumerate(zip(*by_model.values(), strict=True), start=1):
        yield replicate, dict(zip(by_model, risks, strict=True))


def evaluate_study(
    settings: EvaluateJob,
    records: Path,
    predictions: Path,
    refits: list[Path],
    threads: int,
    role: Scatter | Gather | None,
) -> Tables:
    monitor = settings.monitor
    rows, arguments = scored_records(settings, records, predictions, *([monitor.date] if monitor else []))
    models: dict[str, Any] = {
        name: {at: copy_columns(rows, name, at) or risk_column(name, at) for at in own}
        for name, own in settings.horizons.items()
    }
    rows = with_periods(rows, monitor)
    return evaluate(
        rows,
        models,
        settings.target.years,
        **arguments,
        periods=PERIOD if monitor else None,
        metrics=settings.metrics,
        thresholds=settings.thresholds,
        categories=settings.categories,
        reference_model=settings.reference_model,
        compared_with=settings.compared_with,
        scores=settings.scores,
        fitted_to_scored=settings.fitted_to_scored,
        recalibrated_here=settings.recalibrated_here,
        fold=FOLD if settings.within_folds else None,
        refits={at: _refitted_risks(settings, refits, at) for at in settings.target.horizons} if refits else None,
        optimism=settings.optimism,
        trained=rows[POPULATION].isin(settings.trained).to_numpy() if settings.trained else None,
        learners=settings.learners,
        headline=settings.headline,
        margin=settings.margin,
        calibration_tests=settings.calibration_tests,
        imputed={name: imputed_column(name) for name in models},
        threads=threads,
        role=role,
        consume=True,
    )
