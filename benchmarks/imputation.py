"""Draw a study's imputed copies, score them and pool three metrics, in one process: the work that R is given.

`python -m benchmarks.imputation STUDY_FILE`, once the workflow has run in that file's folder.
"""

import json
import os
import sys
import time
from pathlib import Path

import pandas as pd

from benchmarks.evaluation import THREE
from benchmarks.timing import CORES
from cohortrisk.columns import COPIES
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.study.predictions import copy_columns
from cohortrisk.workflow import jobs
from cohortrisk.workflow.job_inputs import scored_records, with_imputed_copies
from cohortrisk.workflow.plan import PlannedStudy, make_plan
from scripts.predict import predict


def pooled_metrics(planned: PlannedStudy, incomplete: pd.DataFrame) -> pd.DataFrame:
    study, records, predictions = planned.study, Path("drawn.parquet"), Path("scored.parquet")
    imputing = jobs.check(study).shared_copies
    assert imputing
    with_imputed_copies(imputing, incomplete).to_parquet(records, index=False)
    predict(jobs.collect(planned), records, Path("work", planned.name, "folds.parquet"), [], predictions, Path("fits"))
    rows, arguments = scored_records(jobs.evaluate(study), records, predictions)
    horizon = study.target.main_horizon
    models = {name: copy_columns(rows, name, horizon) for name in study.models}
    return evaluate(rows, models, horizon, **arguments, metrics=THREE, detail=False, threads=CORES)["metrics"]


def main(study_file: Path) -> None:
    os.chdir(study_file.parent)
    (planned,) = make_plan({"studies": study_file.name}).studies.values()
    assembled = pd.read_parquet(Path("work", planned.name, "records.parquet"))
    incomplete = assembled.drop(columns=[name for name in assembled if name.startswith(COPIES)])
    pooled_metrics(planned, incomplete)  # This loads the libraries and kernels, which R's time leaves out too.
    start = time.perf_counter()
    metrics = pooled_metrics(planned, incomplete)
    seconds = time.perf_counter() - start
    auc = metrics.query("subgroup == 'all' and metric == 'auc'").set_index("model")["estimate"]
    print(json.dumps({"seconds": seconds, "auc": auc.to_dict()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
