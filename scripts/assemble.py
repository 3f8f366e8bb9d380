from pathlib import Path

from cohortrisk.study.assemble import assemble
from cohortrisk.study.predictions import read_by_column
from cohortrisk.workflow.job_inputs import check_records, with_imputed_copies
from cohortrisk.workflow.job_settings import AssembleJob
from cohortrisk.workflow.script import Output, run


def assemble_study(settings: AssembleJob, cohorts: list[Path], records: Output, folds: Output, flow: Output) -> None:
    """Stack a study's cohorts, apply eligibility, make the folds, and draw any shared copies."""
    selection = settings.selection
    assembled = assemble(dict(zip(selection.cohorts, map(read_by_column, cohorts), strict=True)), selection)
    rows = assembled.records
    if settings.shared_copies:
        checks, imputation = settings.shared_copies
        check_records(checks, rows)
        rows = with_imputed_copies(imputation, rows)
    rows.to_parquet(records, index=False)
    assembled.folds.to_parquet(folds, index=False)
    assembled.flow.to_parquet(flow, index=False)


if __name__ == "__main__":
    run(assemble_study)
