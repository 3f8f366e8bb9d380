from itertools import product
from pathlib import Path

import pyarrow.parquet as pq

from cohortrisk.job import JobSettings, Output, run
from cohortrisk.study.predictions import write_predictions


def collect(settings: JobSettings, records: Path, risks: list[Path], predictions: Output) -> None:
    """Put every model's risks from every fold into one table."""
    fits = zip(product(settings["models"], settings["folds"]), risks, strict=True)
    write_predictions(
        records, ((model, fold, pq.ParquetFile(file).read()) for (model, fold), file in fits), predictions
    )


if __name__ == "__main__":
    run(collect)
