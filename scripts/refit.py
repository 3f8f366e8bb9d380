from pathlib import Path

import numpy as np

from cohortrisk import columns
from cohortrisk.metrics.resampling import Resampler
from cohortrisk.models.folds import fit_on_resample
from cohortrisk.workflow.job_inputs import task_of
from cohortrisk.workflow.job_settings import FitJob
from cohortrisk.workflow.script import Output, run


def refit(settings: FitJob, records: Path, risks: Output) -> None:
    """Repeat a model's whole fit in a batch of bootstrap samples, and score everyone each time."""
    ((name, model),) = settings.models.items()
    task = task_of(settings, records)
    rows = task.train
    resampler = Resampler(task.seed, rows[columns.PERSON], rows.get(columns.CLUSTER), rows.get(columns.STRATUM))
    shape = len(settings.replicates), len(model.horizons(task.target)), len(rows)
    by_replicate = np.lib.format.open_memmap(risks, "w+", float, shape)
    for position, replicate in enumerate(settings.replicates):
        by_replicate[position] = fit_on_resample(name, model, task, resampler.counts(replicate))
    by_replicate.flush()


if __name__ == "__main__":
    run(refit)
