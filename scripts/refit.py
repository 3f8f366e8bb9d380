from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cohortrisk import columns
from cohortrisk.columns import MAIN_FOLD, Role
from cohortrisk.metrics.resampling import Resampler
from cohortrisk.models.folds import fit_on_resample
from cohortrisk.study.predictions import REFITS
from cohortrisk.workflow.job_inputs import task_of
from cohortrisk.workflow.job_settings import FitJob
from cohortrisk.workflow.script import Output, run


def refit(settings: FitJob, records: Path, folds: Path, risks: Output) -> None:
    """Repeat a model's whole fit in a batch of bootstrap samples, and score the training people each time."""
    ((name, model),) = settings.models.items()
    task = task_of(settings, records)
    rows, trains = task.train, Role.TRAIN.among(pd.read_parquet(folds)[MAIN_FOLD].to_numpy())
    resampler = Resampler(task.seed, rows[columns.PERSON], rows.get(columns.CLUSTER), rows.get(columns.STRATUM))
    task, everyone = replace(task, train=rows[trains]), np.full(len(rows), np.nan)
    with pq.ParquetWriter(risks, REFITS, use_dictionary=False, compression="none") as writer:
        for replicate in settings.replicates:
            by_horizon = fit_on_resample(name, model, task, resampler.counts(replicate)[trains])
            for horizon, refitted in zip(model.horizons(task.target), by_horizon, strict=True):
                everyone[trains] = refitted
                writer.write_table(pa.table([[name], [replicate], [horizon], [everyone]], schema=REFITS))


if __name__ == "__main__":
    run(refit)
