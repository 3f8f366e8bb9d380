"""What docs/replication.md tells a reader to run, and what it says of `term_means`."""

import numpy as np
import pandas as pd
import pytest
from docs_helpers import commands_in, example
from lifelines import KaplanMeierFitter
from models_helpers import PCE, assembled, people, risks
from workflow_helpers import cohortrisk, planned_jobs

from cohortrisk.models.imputation import Imputation
from cohortrisk.study.load import load_study

TERM_MEANS = Imputation(method="term_means", by=["race", "sex"])


def test_the_first_command_plans_the_whole_study_on_stand_ins(tmp_path):
    ((_, *arguments),) = commands_in(example("docs/replication.md", "cohortrisk run"))
    jobs = planned_jobs(cohortrisk(*arguments, "--dry-run", cwd=tmp_path))
    assert {"simulate_cohort:regards", "fit_model:forest", "write_report"} <= jobs


def test_the_self_reports_can_be_recalibrated_under_the_default_imputation(tmp_path):
    (tmp_path / "mine.yaml").write_text(example("docs/replication.md", "# Recalibrate"))
    study = load_study(tmp_path / "mine.yaml").study
    inputs = study.models["regards_recalibrated"].inputs()
    assert inputs == study.models["regards"].inputs()
    assert "reported_diabetes" in inputs and "diabetes" not in inputs
    assert "from 'reported_diabetes'" in study.models["regards_recalibrated"].describe(study.target)
    assert (study.imputation.method, study.notes) == ("conditional", [])
    assert study.imputation.fill == []


def test_a_term_mean_replaces_a_persons_own_age_in_an_interaction():
    alike = {"race": "black", "sex": "female", "total_cholesterol": 200, "hdl": 50}
    alike |= {"bp_treatment": 0, "smoker": 0, "diabetes": 0}
    women = assembled(age=[50, 70, 70], sbp=[130, 130, np.nan], **alike)
    _, complete, lacking = risks(PCE, None, women, imputation=TERM_MEANS)
    score_rises_by = 6.087 * np.log(130) * np.log(70 / 50) / 2
    assert np.log1p(-lacking) / np.log1p(-complete) == pytest.approx(np.exp(score_rises_by))
    assert (round(complete, 2), round(lacking, 3)) == (0.12, 1.0)


def test_records_with_term_means_count_towards_the_recalibrated_level():
    rows = people(4000).query("race == 'black' and sex == 'female'").reset_index(drop=True)
    is_lacking = pd.Series(np.arange(len(rows)) % 10 == 0)
    recalibrated = {"kind": "recalibrated", "model": PCE}
    whole, filled = (
        risks(recalibrated, one, imputation=TERM_MEANS) for one in (rows, rows.assign(sbp=rows.sbp.mask(is_lacking)))
    )
    observed = 1 - KaplanMeierFitter().fit(rows._time, rows._status).predict(10)
    assert [whole.mean(), filled.mean()] == pytest.approx([observed, observed])
    assert (filled[~is_lacking] < 0.9 * whole[~is_lacking]).all()


def test_a_model_that_reads_the_family_history_of_nhanes_gets_a_caution(tmp_path):
    def cautions(predictor):
        model = f"{{kind: cox, predictors: [age, {predictor}]}}"
        keys = "case_mix: null, repairs: null, notes: null, variables: {relative: family_history = 1}"
        (tmp_path / "mine.yaml").write_text(f"{{extends: nhanes, {keys}, models: {{cox: {model}}}}}")
        return load_study(tmp_path / "mine.yaml").study.cautions

    assert cautions("sex") == []
    assert cautions("family_history") == cautions("relative")
    assert "heart attack or angina before 50" in cautions("relative")[0]
