"""An evaluation that several jobs share gives the numbers of one job, to the last digit."""

import numpy as np
import pandas as pd
import pytest
from workflow_helpers import COX, VENDOR, clinic_patients, planned_jobs, snakemake, write_study

from cohortrisk.evaluate.evaluator import AtHorizon, estimate_share, evaluate_horizons
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification
from cohortrisk.files.tables import read_tables

pytestmark = pytest.mark.ci


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert expected["metrics"]["lower"].notna().any()
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, check_exact=True, obj=name)


def test_the_jobs_give_every_table_unchanged(tmp_path):
    patients = clinic_patients()
    patients.loc[::7, "Score"] = np.nan
    models = {"vendor": VENDOR, "cox": COX}
    study = write_study(
        tmp_path, patients=patients, models=models, horizon=[10, 5], design={"kind": "cross_validation"}
    )
    target, work = "work/clinic/evaluation/.finished", tmp_path / "work" / "clinic"
    assert "evaluate_share" not in snakemake(tmp_path, study, target)
    whole = read_tables([work / "evaluation"])

    scattered = snakemake(tmp_path, study, target, config=["evaluation_jobs=3"])
    assert planned_jobs(scattered) == {"evaluate_share", "evaluate_models"}
    assert len(list(work.glob("logs/evaluate/*-of-3.log"))) == 3
    assert_same(read_tables([work / "evaluation"]), whole)
    assert not planned_jobs(snakemake(tmp_path, study, target, "--dry-run", config=["evaluation_jobs=3"]))


@pytest.mark.parametrize("jobs", [5, 40])
def test_pieces_of_groups_give_every_table_unchanged(tmp_path, jobs):
    """With imputed copies, a score, sites, weights and drop-out. Of 40 jobs, some have nothing to do."""
    rows, random = clinic_patients(), np.random.default_rng(0)
    rows["fu_days"] = np.where((rows["Age"] < 55) & (rows["outcome"] == 0), rows["fu_days"] / 2, rows["fu_days"])
    for name in ("first", "second", "rival"):
        rows[name] = rows["Score"] ** random.uniform(0.8, 1.2, len(rows))
    models = {"vendor": ["Score"], "drawn": ["first", "second"], "rival": ["rival"], "points": ["SBP"]}
    settings = {"time": "fu_days", "status": "outcome", "weight": "sampling_weight", "subgroups": [["Race"]]}
    settings |= {"sites": "Gender", "thresholds": [0.15], "scores": {"points": [140]}, "calibration_tests": True}
    spec = Specification(models=list(models), horizons=[3652], replicates=40, **settings)

    def load(view, horizon):
        return AtHorizon(Records(rows, view, models, None, horizon))

    folders = [tmp_path / str(number) for number in range(jobs)]
    for number, folder in enumerate(folders, start=1):
        estimate_share(spec, load, number, jobs, folder)
    assert_same(evaluate_horizons(spec, load, folders), evaluate_horizons(spec, load))
