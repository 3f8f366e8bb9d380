import json
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from models_helpers import REFERENCE, YES_NO, as_saved, coefficients, from_r, model, people, risks, run
from publish_helpers import Run, patients
from pytest import approx
from scipy.special import logit

from cohortrisk.models.fitting.sample import Sample
from cohortrisk.models.fitting.shrinkage import resamples
from cohortrisk.models.imputation import Imputation

R = json.loads((REFERENCE / "regressions.json").read_text())["shrinkage"]
TERMS = ["age", "sbp", "smoker", *(f"noise_{number}" for number in range(1, 9))]


def few(kind):
    rows = (from_r().competing if kind == "fine_gray" else from_r().alone)[:300]
    return rows.drop(columns="_time") if kind == "logistic" else rows


def factor(result):
    return result.tables["tuning"].query("cause == 'event'").value.item()


def with_rs_resamples(kind):
    with (
        patch("cohortrisk.models.fitting.shrinkage.resamples", lambda *_: map(np.array, R["drawn"])),
        patch("cohortrisk.models.fitting.shrinkage.SHRINKAGE_RESAMPLES", len(R["drawn"])),
    ):
        return run({"kind": kind, "predictors": TERMS, "shrinkage": "bootstrap"}, few(kind))


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_the_factor_is_the_slope_of_rms_validate(kind):
    assert factor(with_rs_resamples(kind)) == approx(R[kind]["of_drawn"], rel=1e-4)
    result = run({"kind": kind, "predictors": TERMS, "shrinkage": "bootstrap"}, few(kind))
    assert factor(result) == approx(R[kind]["of_1000"], abs=0.03)
    assert f"shrunk by a factor of {factor(result):.3f}" in result.notes[-1]


def test_fine_grays_factor_against_refits_made_one_by_one():
    rows, slopes = few("fine_gray"), []
    for drawn in R["drawn"]:
        risk = risks({"kind": "fine_gray", "predictors": TERMS}, rows.iloc[drawn], rows)
        slope = run({"kind": "fine_gray", "predictors": "score"}, rows.assign(score=np.log(-np.log1p(-risk))))
        slopes.append(coefficients(slope).item())
    assert factor(with_rs_resamples("fine_gray")) == approx(np.mean(slopes))


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_a_given_factor_gives_rs_risks_in_the_saved_model_and_the_tables(kind, tmp_path):
    rows, settings = few(kind), {"kind": kind, "predictors": TERMS}
    plain, shrunk = run(settings, rows), run(settings | {"shrinkage": 0.8}, rows, rows[:25])
    assert list(shrunk.predictions.risk) == approx(R[kind]["risk"], rel=1e-5)
    (tmp_path / "model.json").write_text(json.dumps(as_saved(shrunk)))
    saved = {"kind": "equation", "equation": str(tmp_path / "model.json")}
    assert risks(saved, rows, rows[:25]) == approx(R[kind]["risk"], rel=1e-5)

    assert list(coefficients(shrunk)[TERMS]) == approx(list(0.8 * coefficients(plain)[TERMS]))
    assert list(coefficients(shrunk, "p")[TERMS]) == approx(list(coefficients(plain, "p")[TERMS]))
    assert list(shrunk.tables["effects"].ratio) == approx(list(plain.tables["effects"].ratio ** 0.8))
    assert coefficients(shrunk, "lower").isna().all()
    assert shrunk.tables["effects"].lower.isna().all()
    table = shrunk.tables["coefficients"].set_index("term").coefficient
    score = (rows[TERMS] - rows[TERMS].mean().mask(lambda means: means.index == "smoker", 0))[:25] @ table[TERMS]
    if kind == "logistic":
        assert list(table["intercept"] + score) == approx(logit(R[kind]["risk"]), rel=1e-5)
    else:
        assert list(1 - table["baseline_survival"] ** np.exp(score)) == approx(R[kind]["risk"], rel=1e-5)


def test_a_resample_takes_all_of_a_persons_rows_or_none():
    person = np.tile(np.arange(50), 2)
    sample = Sample(*[person] * 6)
    for rows in resamples(sample, 3, np.random.default_rng(1)):
        first, second = np.bincount(rows, minlength=100).reshape(2, 50)
        assert (first == second).all()
        assert first.sum() == 50 > np.count_nonzero(first)


@pytest.mark.parametrize("kind", ["cox", "logistic"])
def test_imputed_copies_share_the_resamples(kind):
    rows = few(kind).assign(noise_1=lambda rows: rows.noise_1.mask(rows.index % 20 == 0))
    settings = {"kind": kind, "predictors": TERMS, "shrinkage": "bootstrap"}
    assert factor(run(settings, rows, imputation=Imputation(draws=3))) == approx(R[kind]["of_1000"], abs=0.04)


def test_each_cause_has_its_own_factor():
    result = run({"kind": "cox", "predictors": ["sbp", "smoker"], "shrinkage": "bootstrap"}, people(800, 1, 0.03))
    factors = result.tables["tuning"].set_index("cause").value
    assert factors["event"] > 0.85 > factors["competing"] >= 0


@pytest.mark.parametrize("given", [0, 1.2, True, "heuristic"])
def test_other_values_are_refused(given):
    with pytest.raises(ValueError, match="Write `bootstrap`, or a factor above 0 and up to 1"):
        model(kind="cox", predictors="age", shrinkage=given)


def test_a_search_is_not_bootstrapped_in_part():
    assert (
        "Give a number"
        in model(kind="logistic", predictors="age", search={}, shrinkage="bootstrap").problems(YES_NO)[0]
    )


def test_a_study_publishes_the_factor_and_the_shrunk_stratified_model(tmp_path):
    plain = {"kind": "cox", "predictors": ["risk_a", "age", "education"], "strata": "site"}
    models = {"plain": plain, "shrunk": plain | {"shrinkage": "bootstrap"}}
    study = Run(tmp_path, patients(800), models=models, design={"kind": "split"})
    published = study["tuning"].value.astype(float).item()
    assert 0.5 < published < 1
    saved = [pd.Series(study.document(f"models/{name}")["formula"]["strata"][1]["coefficients"]) for name in models]
    assert list(saved[1] / saved[0]) == approx([published] * 4, rel=1e-4)
