"""Draw a study's imputed copies, score them and pool three metrics, in one process: the work that R is given.

`python -m benchmarks.imputation STUDY_FILE`, once the workflow has run in that file's folder.
"""

import json
import os
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.evaluation import THREE
from benchmarks.timing import CORES
from cohortrisk.columns import COPIES
from cohortrisk.evaluate.evaluator import evaluate_horizons
from cohortrisk.workflow import jobs
from cohortrisk.workflow.evaluating import load
from cohortrisk.workflow.job_inputs import with_imputed_copies
from cohortrisk.workflow.plan import PlannedStudy, make_plan
from scripts.predict import predict


def pooled_metrics(planned: PlannedStudy, incomplete: pd.DataFrame) -> pd.DataFrame:
    study, records, predictions = planned.study, Path("drawn.parquet"), Path("scored.parquet")
    imputing = jobs.assemble(study).shared_copies
    assert imputing
    with_imputed_copies(imputing[1], incomplete).to_parquet(records, index=False)
    predict(jobs.collect(planned), records, Path("work", planned.name, "folds.parquet"), [], predictions, Path("fits"))
    job = jobs.evaluate(planned)
    spec = replace(job.specification, metrics=THREE, detail=False, threads=CORES)
    return evaluate_horizons(spec, partial(load, job, records, predictions, []))["metrics"]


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
