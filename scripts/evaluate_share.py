from pathlib import Path

from cohortrisk.evaluate.pieces import Scatter
from cohortrisk.workflow.evaluating import evaluate_study
from cohortrisk.workflow.job_settings import EvaluateJob
from cohortrisk.workflow.script import Output, run


def evaluate_share(
    settings: EvaluateJob, records: Path, predictions: Path, number: int, jobs: int, threads: int, share: Output
) -> None:
    """Estimate one job's share of a large study's groups and models."""
    evaluate_study(settings, records, predictions, [], threads, Scatter(number, jobs, share))


if __name__ == "__main__":
    run(evaluate_share)
