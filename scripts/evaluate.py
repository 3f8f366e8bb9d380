from pathlib import Path

from cohortrisk.evaluate.pieces import Gather
from cohortrisk.files.tables import write_tables
from cohortrisk.workflow.evaluating import evaluate_study
from cohortrisk.workflow.job_settings import EvaluateJob
from cohortrisk.workflow.script import Output, run


def evaluate_models(
    settings: EvaluateJob,
    records: Path,
    predictions: Path,
    refits: list[Path],
    shares: list[Path],
    threads: int,
    tables: Output,
) -> None:
    """Estimate every metric and contrast from the predictions, exactly, or gather them from the shares."""
    role = Gather(shares) if shares else None
    write_tables(evaluate_study(settings, records, predictions, refits, threads, role), tables)


if __name__ == "__main__":
    run(evaluate_models)
