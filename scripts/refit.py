from pathlib import Path

import numpy as np

from cohortrisk import columns
from cohortrisk.job import JobSettings, Output, run
from cohortrisk.metrics.resampling import Resampler
from cohortrisk.study.fitting import Fitting


def refit(settings: JobSettings, records: Path, risks: Output) -> None:
    """Repeat a model's whole fit in a batch of bootstrap samples, and score everyone each time."""
    fitting = Fitting.model_validate(settings)
    rows = fitting.read(records)
    units = (rows[name].to_numpy() if name in rows else None for name in (columns.CLUSTER, columns.STRATUM))
    resampler = Resampler(fitting.seed, rows[columns.PERSON].to_numpy(), *units)
    by_replicate = np.lib.format.open_memmap(risks, "w+", float, (len(fitting.replicates), len(rows)))
    for position, replicate in enumerate(fitting.replicates):
        by_replicate[position] = fitting.on_resample(rows, resampler.counts(replicate))
    by_replicate.flush()


if __name__ == "__main__":
    run(refit)
