from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cohortrisk.models.folds import fit_on_folds, write_fits
from cohortrisk.study.predictions import risks_table, write_predictions
from cohortrisk.workflow.job_inputs import task_of
from cohortrisk.workflow.job_settings import FitJob
from cohortrisk.workflow.script import Output, run


def predict(
    settings: FitJob, records: Path, folds: Path, fits: list[Path], predictions: Output, folder: Output
) -> None:
    """Score everyone with the models that learn nothing, and put their risks and the fitted ones' in one table."""
    task, roles, scored = task_of(settings, records), dict(pd.read_parquet(folds)), []

    def risks() -> Iterator[pa.Table]:
        for name, model in settings.models.items():
            fitted = fit_on_folds(name, model, task, roles)
            scored.append(replace(fitted, predictions={}))
            yield risks_table(name, fitted.predictions, settings.evaluated_folds)
        yield from (pq.read_table(fit / "risks.parquet") for fit in fits)

    write_predictions(records, risks(), predictions)
    write_fits(scored, folder)


if __name__ == "__main__":
    run(predict)
