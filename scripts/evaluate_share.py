from dataclasses import replace
from functools import partial
from pathlib import Path

from cohortrisk.evaluate.evaluator import estimate_share
from cohortrisk.workflow.evaluating import load
from cohortrisk.workflow.job_settings import EvaluateJob
from cohortrisk.workflow.script import Output, run


def evaluate_share(
    settings: EvaluateJob, records: Path, predictions: Path, number: int, jobs: int, threads: int, share: Output
) -> None:
    """Estimate one job's share of a large study's groups and models."""
    spec = replace(settings.specification, threads=threads)
    estimate_share(spec, partial(load, settings, records, predictions, []), number, jobs, share)


if __name__ == "__main__":
    run(evaluate_share)
