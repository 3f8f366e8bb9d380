from pathlib import Path

from cohortrisk.explain.case_mix import split_gaps
from cohortrisk.job import JobSettings, Output, run
from cohortrisk.study.evaluation import engine_arguments


def case_mix(settings: JobSettings, records: Path, predictions: Path, threads: int, tables: Output) -> None:
    """Split each gap in Uno's C into case mix and the rest, with nothing suppressed yet."""
    tables.mkdir()
    table = split_gaps(**engine_arguments(settings, records, predictions), threads=threads)
    table.to_parquet(tables / "case_mix.parquet", index=False)


if __name__ == "__main__":
    run(case_mix)
