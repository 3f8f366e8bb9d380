from pathlib import Path

from cohortrisk.job import JobSettings, Output, run
from cohortrisk.study.evaluation import evaluate_study


def evaluate(
    settings: JobSettings, records: Path, predictions: Path, refits: list[Path], threads: int, tables: Output
) -> None:
    """Estimate every metric and contrast from the predictions, with nothing suppressed yet."""
    tables.mkdir()
    for name, table in evaluate_study(settings, records, predictions, refits, threads).items():
        table.to_parquet(tables / f"{name}.parquet", index=False)


if __name__ == "__main__":
    run(evaluate)
