import json
from pathlib import Path

import pandas as pd

from cohortrisk.job import JobSettings, Output, run
from cohortrisk.study.fitting import Fitting


def fit(
    settings: JobSettings, records: Path, folds: Path, fold: str, threads: int, risks: Output, details: Output
) -> None:
    """Fit one model on one fold, and score the fold's people with it."""
    fitting = Fitting.model_validate(settings)
    result = fitting.on_fold(fitting.read(records), pd.read_parquet(folds, columns=[fold])[fold], threads)
    result.predictions.reset_index(names="record").to_parquet(risks, index=False)
    tables = {name: table.to_dict("list") for name, table in result.tables.items()}
    described = {"model": fitting.name, "fold": fold, "notes": result.notes, "tables": tables}
    details.write_text(json.dumps(described | {"saved": result.saved}))


if __name__ == "__main__":
    run(fit)
