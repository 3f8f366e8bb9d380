from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from cohortrisk.models.folds import fit_on_folds, write_fits
from cohortrisk.study.predictions import risks_table
from cohortrisk.workflow.job_inputs import task_of
from cohortrisk.workflow.job_settings import FitJob
from cohortrisk.workflow.script import Output, run


def fit(settings: FitJob, records: Path, folds: Path, threads: int, folder: Output) -> None:
    """Fit one model on some folds, and score each fold's people with it."""
    ((name, model),) = settings.models.items()
    roles = pd.read_parquet(folds, columns=[fold for fold in settings.folds if fold in pq.read_schema(folds).names])
    threadpool_limits(1)  # Snakemake gave BLAS the job's threads, and its sums depend on their number.
    fitted = fit_on_folds(
        name, model, task_of(settings, records, threads), {fold: roles[fold] for fold in roles.columns}
    )
    write_fits([fitted], folder)
    pq.write_table(risks_table(name, fitted.predictions, settings.evaluated_folds), folder / "risks.parquet")


if __name__ == "__main__":
    run(fit)
