from dataclasses import replace
from pathlib import Path

import pandas as pd

from cohortrisk.evaluate.case_mix import split_gaps
from cohortrisk.files.tables import write_tables
from cohortrisk.workflow.evaluating import records_of, risk_columns, scored_rows
from cohortrisk.workflow.job_settings import CaseMixJob
from cohortrisk.workflow.script import Output, run


def case_mix(settings: CaseMixJob, records: Path, predictions: Path, threads: int, tables: Output) -> None:
    """Split each gap in Uno's C into case mix and the rest."""
    spec, inputs = replace(settings.specification, threads=threads), set[str]().union(*settings.predictors.values())
    rows, splits = scored_rows(settings, records, predictions, *inputs, *filter(None, [settings.age])), []
    for horizon in spec.horizons:
        # The mean over copies that were drawn with the outcome would predict it too well, so take the first.
        if risks := {model: copies[:1] for model, copies in risk_columns(settings, rows, horizon).items()}:
            gaps = split_gaps(rows, records_of(settings, rows, risks, horizon), spec, settings.predictors, settings.age)
            splits.append(gaps.assign(horizon=horizon or float("nan")))
    write_tables({"case_mix": pd.concat(splits)}, tables)


if __name__ == "__main__":
    run(case_mix)
