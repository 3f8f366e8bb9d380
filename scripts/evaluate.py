from dataclasses import replace
from functools import partial
from pathlib import Path

from cohortrisk.evaluate.evaluator import evaluate_horizons
from cohortrisk.files.tables import write_tables
from cohortrisk.workflow.evaluating import load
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
    spec = replace(settings.specification, threads=threads)
    write_tables(evaluate_horizons(spec, partial(load, settings, records, predictions, refits), shares), tables)


if __name__ == "__main__":
    run(evaluate_models)
