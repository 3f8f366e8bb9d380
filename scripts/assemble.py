from pathlib import Path

import pandas as pd

from cohortrisk.job import JobSettings, Output, run
from cohortrisk.study.assemble import assemble
from cohortrisk.study.checks import Checks
from cohortrisk.study.sample import Sample


def assemble_study(
    settings: JobSettings, checks: Path, cohorts: list[Path], records: Output, folds: Output, flow: Output
) -> None:
    """Stack a study's cohorts, apply eligibility, make the folds, and check that the models suit the records."""
    sample = Sample.model_validate(settings["sample"])
    assembled = assemble(dict(zip(sample.cohorts, map(pd.read_parquet, cohorts), strict=True)), sample)
    Checks.model_validate_json(checks.read_text()).apply(assembled.records)
    assembled.records.to_parquet(records, index=False)
    assembled.folds.to_parquet(folds, index=False)
    assembled.flow.to_parquet(flow, index=False)


if __name__ == "__main__":
    run(assemble_study)
