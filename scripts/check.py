from pathlib import Path

from cohortrisk.study.predictions import read_by_column
from cohortrisk.workflow.job_inputs import check_records
from cohortrisk.workflow.job_settings import CheckJob
from cohortrisk.workflow.script import run


def check_study(settings: CheckJob, records: Path) -> None:
    """Stop where a model, the imputation or the groups do not suit the records."""
    check_records(settings, read_by_column(records))


if __name__ == "__main__":
    run(check_study)
