from pathlib import Path

from cohortrisk.study.assemble import assemble
from cohortrisk.study.checks import check_can_be_imputed, check_models
from cohortrisk.study.predictions import read_by_column
from cohortrisk.study.selection import Selection
from cohortrisk.study.variables import with_derived
from cohortrisk.workflow.job_inputs import with_checked_groups, with_imputed_copies
from cohortrisk.workflow.job_settings import CheckJob
from cohortrisk.workflow.script import Output, run


def assemble_study(
    settings: Selection, checks: Path, cohorts: list[Path], records: Output, folds: Output, flow: Output
) -> None:
    """Stack a study's cohorts, apply eligibility, make the folds, check the models, and draw any shared copies."""
    assembled = assemble(dict(zip(settings.cohorts, map(read_by_column, cohorts), strict=True)), settings)
    wanted = CheckJob.model_validate_json(checks.read_text())
    readable = with_derived(assembled.records, wanted.variables)
    check_models(readable, wanted.models, wanted.target, wanted.sources)
    check_can_be_imputed(readable, wanted.models, wanted.imputation, wanted.variables, wanted.sources, wanted.places)
    with_checked_groups(wanted, readable)
    rows = with_imputed_copies(wanted.shared_copies, assembled.records) if wanted.shared_copies else assembled.records
    rows.to_parquet(records, index=False)
    assembled.folds.to_parquet(folds, index=False)
    assembled.flow.to_parquet(flow, index=False)


if __name__ == "__main__":
    run(assemble_study)
