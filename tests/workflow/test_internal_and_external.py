"""One study that corrects for optimism in its training people, and validates in others."""

import numpy as np
import pytest
from publish_helpers import Run, patients, row, rows

from cohortrisk.errors import InputError

pytestmark = pytest.mark.ci

MODELS = {"fitted": {"kind": "cox", "predictors": ["risk_a", "age", "smoker", "education"]}}
SETTINGS = {"models": MODELS, "censoring": "marginal", "subgroups": [["sex"]]}
EXTERNAL = {"kind": "external", "train": ["north", "east"], "test": "south", "unrelated_cohorts": True}
BOTH = EXTERNAL | {"internal": {"replicates": 20}}


def three_cohorts():
    return patients(1800).assign(cohort=np.repeat(["north", "east", "south"], 600))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("both"), three_cohorts(), design=BOTH, **SETTINGS)


def test_held_out_results_are_those_of_an_external_validation(run, tmp_path):
    alone = Run(tmp_path, three_cohorts(), design=EXTERNAL, **SETTINGS)
    ours, theirs = (rows(one.true["metrics"], population="south") for one in (run, alone))
    values = ["estimate", "lower", "upper", "apparent"]
    assert ours[values].to_numpy() == pytest.approx(theirs[values].to_numpy(), nan_ok=True)
    assert set(run["findings"].query("kind == 'verdict'").population) == {"south"}


def test_held_out_outcomes_reach_no_refit(run, tmp_path):
    people = three_cohorts()
    held_out = people.cohort == "south"
    people.loc[held_out, ["time", "status"]] = people.loc[held_out, ["time", "status"]].to_numpy()[::-1]
    other = Run(tmp_path, people, design=BOTH, **SETTINGS)
    ours, theirs = (rows(one.true["metrics"], population="development").estimate for one in (run, other))
    assert ours.tolist() == pytest.approx(theirs.tolist(), nan_ok=True)
    corrected = row(run.true["metrics"], population="development", subgroup="all", metric="calibration_slope")
    assert corrected.estimate < 0.97 < corrected.apparent < 1.03


def test_the_report_names_each_models_correction(tmp_path):
    models = MODELS | {"trees": {"kind": "forest", "predictors": ["risk_a", "age"], "trees": 8, "min_leaf": 5}}
    run = Run(tmp_path, patients(500), design={"kind": "optimism", "replicates": 20}, **SETTINGS | {"models": models})
    described = run.document("study")["design_description"]
    assert "Efron and Harrell's bootstrap correction was used for Fitted," in described
    assert "leave-one-out bootstrap was used for Trees:" in described
    trees = row(run.true["metrics"], population="all", subgroup="all", model="trees", metric="harrell_c")
    assert trees.estimate < 0.72 < 0.8 < trees.apparent


def test_stability_is_of_the_training_people_and_is_rounded(run):
    assert set(run["stability"].population) == {"north", "east", "development"}
    ours, exact = (
        row(table, population="development", subgroup="all", group=0)
        for table in (run["stability"], run.true["stability"])
    )
    assert ours.n == 1200
    assert 0.005 < ours.mape < 0.04
    assert ours.mape == float(f"{exact.mape:.3g}")


def test_a_fifth_of_few_people_is_withheld(tmp_path):
    people = patients(250).assign(status=[0, 1] * 125, time=[11, 5] * 125)
    run = Run(tmp_path, people, design={"kind": "optimism", "replicates": 20}, min_cell=35, **SETTINGS)
    fifths = rows(run["stability"], subgroup="sex=male").set_index("group")
    assert fifths.status[0] == "ok"
    assert set(fifths.status.loc[1:]) == {"withheld"}
    assert fifths.loc[1:][["n", "mape", "mean_risk", "switched"]].isna().all(axis=None)


def test_the_pool_of_training_populations_keeps_its_name(tmp_path):
    people = three_cohorts().replace({"cohort": {"east": "development"}})
    with pytest.raises(InputError, match="cannot be called 'development'"):
        Run(tmp_path, people, design=BOTH | {"train": ["north", "development"]}, **SETTINGS)
