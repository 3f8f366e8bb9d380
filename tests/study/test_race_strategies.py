"""Cross-validation tells a model that needs race from one that does not."""

import numpy as np
import pytest
from workflow_helpers import COX, clinic_patients, one_row, write_study

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.models.folds import fit_on_folds
from cohortrisk.models.task import Task
from cohortrisk.study.assemble import assemble
from cohortrisk.workflow import jobs
from cohortrisk.workflow.plan import make_plan

MODELS = {
    "neutral": COX,
    "sensitive": COX | {"predictors": [*COX["predictors"], "race"]},
    "stratified": {"kind": "stratified", "model": "neutral", "by": ["race"]},
}


@pytest.mark.parametrize("hazard_ratio", [1, 1.6])
def test_the_neutral_model_is_miscalibrated_only_where_a_race_effect_is_planted(tmp_path, hazard_ratio):
    patients = clinic_patients(8000)
    # Running every clock faster multiplies a constant hazard.
    patients["fu_days"] = np.ceil(patients["fu_days"] / np.where(patients["Race"] == "Black", hazard_ratio, 1))
    file = write_study(tmp_path, patients=patients, design={"kind": "cross_validation"}, models=MODELS)
    planned = make_plan({"studies": str(file)}).studies["clinic"]
    assembled = assemble({"clinic": harmonize(planned.study.cohorts["clinic"]).table}, jobs.selection(planned.study))
    records, risks = assembled.records, assembled.records.assign(**dict.fromkeys(MODELS, np.nan))
    for name in MODELS:
        roles = dict(assembled.folds.drop(columns="main"))
        fitted = fit_on_folds(name, planned.study.models[name], Task(records, None, planned.study.target), roles)
        for predictions in fitted.predictions.values():
            risks.update({name: predictions["risk"]})
    tables = evaluate(risks, list(MODELS), 10, time="_time", status="_status", subgroups=["race"], metrics=["oe_ratio"])

    for name in MODELS:
        is_expected = name == "neutral" and hazard_ratio > 1
        black = one_row(tables["metrics"], subgroup="race=black", model=name)
        (gap,) = tables["contrasts"].query("contrast == 'gap' and model == @name").itertuples()
        assert (black.lower > 1, gap.p < 0.05) == (is_expected, is_expected)
