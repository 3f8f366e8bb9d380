import json

import numpy as np
import pandas as pd
import pytest
from models_helpers import REFERENCE, YES_NO, as_saved, coefficients, from_r, model, people, risks, run
from pytest import approx

from cohortrisk.evaluate.nested import nested_tests
from cohortrisk.metrics.catalog import Z
from cohortrisk.models.score import score_file

R = json.loads((REFERENCE / "regressions.json").read_text())["strata"]
MODEL = {"kind": "cox", "predictors": ["age", "sbp", "smoker"], "strata": "stage"}


@pytest.mark.parametrize("case", ["plain", "weighted"])
def test_coefficients_errors_and_risks_equal_coxphs(case):
    rows = from_r().alone
    rows = rows.assign(_weight=rows.weight) if case == "weighted" else rows
    result = run(MODEL, rows, rows[:25], horizon=[10, 5])
    assert list(coefficients(result)) == approx(R[case]["coefficients"], rel=1e-6)
    assert list((coefficients(result, "upper") - coefficients(result)) / Z) == approx(R[case]["se"], rel=1e-6)
    assert list(result.predictions.risk) == approx(R[case]["risk"], rel=1e-6)


def test_the_tables_have_cox_zphs_test_and_each_stratums_baseline():
    rows = from_r().alone
    result = run(MODEL, rows)
    assert list(result.tables["proportional_hazards"].chi_square) == approx(R["schoenfeld"], rel=1e-5)
    baselines = result.tables["coefficients"].set_index("label").uncentred
    survival = baselines[[f"Baseline survival at the horizon (Stage: {stage})" for stage in rows.stage[:25]]]
    ratio = np.exp(rows[MODEL["predictors"]][:25] @ coefficients(result))
    assert 1 - survival.to_numpy() ** ratio.to_numpy() == approx(R["plain"]["risk"][:25], rel=1e-6)


def test_competing_events_have_the_same_strata():
    rows = from_r().competing
    assert risks(MODEL, rows, rows[:25]) == approx(R["cause_specific"], rel=0.02)
    spared = rows.assign(_status=rows._status.mask((rows.stage == "I") & (rows._status == 2), 0))
    is_first = rows.stage == "I"
    assert risks(MODEL, spared)[is_first] == approx(risks(MODEL, from_r().alone)[is_first])


def test_a_stratum_that_is_unseen_or_thin_scores_nobody(tmp_path):
    rows = from_r().alone.astype({"stage": object})
    rows.loc[rows.index[-15:], "stage"] = "IV"
    scored = rows[:3].assign(stage=["I", "IV", "V"])
    result = run(MODEL, rows.astype({"stage": "category"}), scored.astype({"stage": "category"}))
    assert list(result.predictions.risk.isna()) == [False, True, True]
    assert "(Stage: IV) is not scored, because it has too few events" in " ".join(result.notes)
    assert "level of stage unseen in training" in " ".join(result.notes)
    assert "IV" not in result.tables["coefficients"].to_csv()

    (tmp_path / "model.json").write_text(json.dumps(as_saved(result)))
    scored[["age", "sbp", "smoker", "stage"]].to_csv(tmp_path / "people.csv", index=False)
    score_file(tmp_path / "people.csv", str(tmp_path / "model.json"), tmp_path / "scored.csv", extrapolate=True)
    written = pd.read_csv(tmp_path / "scored.csv")
    assert list(written.risk) == approx(list(result.predictions.risk), nan_ok=True)
    assert written.note[1:].str.contains("does not cover").all()


def test_a_stratums_variable_has_no_coefficient_but_may_interact():
    rows = people(1500)
    crossed = {"kind": "cox", "predictors": ["age", "sex"], "interactions": [["age", "sex"]], "strata": "sex"}
    result = run(crossed, rows)
    apart = {"kind": "stratified", "model": {"kind": "cox", "predictors": "age"}, "by": "sex"}
    assert list(result.predictions.risk) == approx(risks(apart, rows), rel=1e-6)
    assert "Sex: Men is left out, because it adds nothing to the other terms." in result.notes


def test_strata_of_several_variables_with_missing_values():
    whole = people(2500)
    settings = {"kind": "cox", "predictors": ["age", "sbp"], "strata": ["sex", "smoker"]}
    imputed = risks(settings, whole.assign(smoker=whole.smoker.mask(whole.index % 10 == 0)))
    assert imputed[whole.index % 10 > 0] == approx(risks(settings, whole)[whole.index % 10 > 0], rel=0.15)
    assert np.isfinite(imputed).all()


def test_likelihoods_are_compared_only_under_the_same_strata():
    models = {"small": MODEL | {"predictors": "age"}, "large": MODEL, "pooled": MODEL | {"strata": []}}
    sizes = [run(one, from_r().alone).tables["fit_size"].assign(model=name) for name, one in models.items()]
    tests = nested_tests(pd.concat(sizes).assign(stratum="", horizon=np.nan))
    assert tests[["model", "versus_model", "df"]].to_numpy().tolist() == [["large", "small", 2]]


def test_a_yes_or_no_refuses_strata():
    assert "List them under `predictors`" in model(**MODEL).problems(YES_NO)[0]
