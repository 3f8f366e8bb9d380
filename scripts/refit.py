from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohortrisk import columns
from cohortrisk.columns import MAIN_FOLD, Role
from cohortrisk.metrics.resampling import Resampler
from cohortrisk.models.folds import fit_on_resample
from cohortrisk.workflow.job_inputs import task_of
from cohortrisk.workflow.job_settings import FitJob
from cohortrisk.workflow.script import Output, run


def refit(settings: FitJob, records: Path, folds: Path, risks: Output) -> None:
    """Repeat a model's whole fit in a batch of bootstrap samples, and score the training people each time."""
    ((name, model),) = settings.models.items()
    task = task_of(settings, records)
    rows, trains = task.train, Role.TRAIN.among(pd.read_parquet(folds)[MAIN_FOLD].to_numpy())
    resampler = Resampler(task.seed, rows[columns.PERSON], rows.get(columns.CLUSTER), rows.get(columns.STRATUM))
    shape = len(settings.replicates), len(model.horizons(task.target)), len(rows)
    by_replicate, task = np.lib.format.open_memmap(risks, "w+", float, shape), replace(task, train=rows[trains])
    by_replicate[..., ~trains] = np.nan
    for position, replicate in enumerate(settings.replicates):
        by_replicate[position][:, trains] = fit_on_resample(name, model, task, resampler.counts(replicate)[trains])
    by_replicate.flush()


if __name__ == "__main__":
    run(refit)
