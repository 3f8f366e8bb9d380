"""Hand a study's records and predictions to the evaluation engine."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from cohortrisk import columns
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.job import JobSettings
from cohortrisk.study.predictions import FOLD, risk_column, with_risks
from cohortrisk.study.subgroups import with_levels
from cohortrisk.study.variables import Derived, with_derived


def evaluate_study(
    settings: JobSettings, records: Path, predictions: Path, refits: list[Path], threads: int
) -> dict[str, pd.DataFrame]:
    arguments = engine_arguments(settings, records, predictions)
    return evaluate(
        **arguments,
        fold=FOLD if settings["within_folds"] else None,
        refits=_refitted_risks(settings, arguments["records"], refits) if refits else None,
        threads=threads,
    )


def engine_arguments(settings: JobSettings, records: Path, predictions: Path) -> dict[str, Any]:
    """The scored rows, which of their columns holds what, and the job's options."""
    options = settings["options"]
    derived = {name: Derived.model_validate(given) for name, given in settings["variables"].items()}
    wanted = set(settings.get("inputs", ())).union(*options["subgroups"], *(one.inputs for one in derived.values()))
    stored = [name for name in pq.read_schema(records).names if name in wanted or name.startswith("_")]
    rows = with_levels(with_derived(pd.read_parquet(records, columns=stored), derived), options["subgroups"])
    rows = with_risks(rows, predictions, settings["models"])
    return {
        "records": rows,
        "models": {name: risk_column(name) for name in settings["models"]},
        "time": columns.TIME if options["horizon"] else None,
        "status": columns.STATUS,
        "person": columns.PERSON,
        "weight": columns.WEIGHT if rows[columns.WEIGHT].ne(1).any() else None,
        "cluster": columns.CLUSTER if columns.CLUSTER in rows else None,
        "stratum": columns.STRATUM if columns.STRATUM in rows else None,
        "populations": {
            name: rows[columns.POPULATION].isin(parts).to_numpy() for name, parts in settings["populations"].items()
        },
        **options,
        "horizon": options["horizon"] or 1,  # With no follow-up, any horizon gives the same results.
    }


def _refitted_risks(
    settings: JobSettings, rows: pd.DataFrame, files: list[Path]
) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """Each replicate's risks. `files` go by model and then by batch; a fixed equation keeps its own risks."""
    batches = settings["batches"]
    fixed = {name: rows[risk_column(name)].to_numpy() for name in settings["models"]}
    replicate = 0
    for batch in range(batches):
        for risks in zip(*(np.load(file, mmap_mode="r") for file in files[batch::batches]), strict=True):
            replicate += 1
            yield replicate, fixed | dict(zip(settings["learning_models"], map(np.array, risks), strict=True))
