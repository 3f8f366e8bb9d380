from pathlib import Path

import pandas as pd

from cohortrisk.evaluate.case_mix import split_gaps
from cohortrisk.files.tables import write_tables
from cohortrisk.study.predictions import copy_columns, risk_column
from cohortrisk.target import Horizon
from cohortrisk.workflow.job_inputs import scored_records
from cohortrisk.workflow.job_settings import CaseMixJob
from cohortrisk.workflow.script import Output, run


def case_mix(settings: CaseMixJob, records: Path, predictions: Path, threads: int, tables: Output) -> None:
    """Split each gap in Uno's C into case mix and the rest."""
    inputs = {"age"}.union(*settings.predictors.values())
    rows, arguments = scored_records(settings, records, predictions, *inputs)

    def column(model: str, horizon: Horizon) -> str:
        """The mean over copies that were drawn with the outcome would predict it too well, so take the first."""
        return next(iter(copy_columns(rows, model, horizon)), risk_column(model, horizon))

    splits = [
        split_gaps(rows, models, at, **arguments, predictors=settings.predictors, age=settings.age, threads=threads)
        for at in settings.target.horizons
        if (models := {name: column(name, at) for name, own in settings.horizons.items() if at in own})
    ]
    write_tables({"case_mix": pd.concat(splits)}, tables)


if __name__ == "__main__":
    run(case_mix)
