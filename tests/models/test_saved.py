import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models_helpers import PCE, as_saved, model, people, risks, run, timed
from publish_helpers import Run, patients
from pytest import approx

from cohortrisk.models.score import score_file

FORMAT_1 = Path(__file__).parents[1] / "stored"
FORMAT_2 = FORMAT_1 / "format_2"
COX = {"kind": "cox", "predictors": [{"term": "age", "knots": 4}, "sex", "site"], "interactions": [["sex", "age"]]}
MODELS = {
    "cox": COX,
    "strata": COX | {"strata": "smoker", "shrinkage": 0.9},
    "fine_gray": COX | {"kind": "fine_gray"},
    "lasso_ridge": COX | {"kind": "lasso_ridge", "folds": 3},
    "recalibrated": {"kind": "recalibrated", "model": PCE, "method": "slope", "by": ["race", "age >= 60"]},
    "stratified": {"kind": "stratified", "model": COX, "by": "smoker"},
    "boosted": {"kind": "boosted", "model": {"kind": "column", "column": "true_risk"}, "predictors": ["age", "site"]},
}


def with_sites(rows):
    return rows.assign(site=pd.Categorical(np.where(rows._person % 3, "St John's", "North")))


def numbers_in(content):
    if isinstance(content, dict | list):
        parts = content.values() if isinstance(content, dict) else content
        return [number for part in parts for number in numbers_in(part)]
    return [content] if isinstance(content, float) else []


@pytest.mark.parametrize("death_rate", [pytest.param(0, marks=pytest.mark.slow), 0.03])
@pytest.mark.parametrize("kind", MODELS)
def test_a_saved_model_gives_the_same_risks_in_a_study_and_in_score(kind, death_rate, tmp_path):
    train, test = with_sites(people(2000, 1, death_rate)), with_sites(people(100, 2, death_rate))
    train["_time"] += np.random.default_rng(1).random(2000) / 1000
    result = run(MODELS[kind], train, test)
    saved, expected = tmp_path / "model.json", result.predictions.risk.to_numpy()
    saved.write_text(json.dumps(as_saved(result)))

    assert (risks({"kind": "equation", "equation": str(saved)}, None, test) == expected).all()
    test.assign(site=test.site.str.upper()).to_csv(tmp_path / "people.csv", index=False)
    score_file(tmp_path / "people.csv", str(saved), tmp_path / "scored.csv")
    assert pd.read_csv(tmp_path / "scored.csv").risk.to_numpy() == approx(expected, rel=1e-12)
    assert not set(numbers_in(as_saved(result))) & {*train._time, *train.true_risk}


def test_steps_knots_and_splits_keep_away_from_individuals():
    rows = people(400, death_rate=0.05, event_rate=0.03).assign(age=lambda rows: rows.age + rows.true_risk)
    spline = {"kind": "cox", "predictors": {"term": "age", "knots": 7}}
    saved = as_saved(run(spline, rows))
    assert 1 < len(saved["formula"]["steps"]) <= ((rows._status == 1) & (rows._time <= 10)).sum() // 11
    assert saved["inputs"] == {"age": {}}
    assert not any(
        f"{age:.1f}" in str(list(saved["formula"]["event"]["coefficients"])) for age in (rows.age.min(), rows.age.max())
    )


def test_a_model_says_how_few_events_it_rests_on():
    rows = people(30)
    assert run({"kind": "cox", "predictors": "age"}, rows).support == (rows._status == 1).sum() < 11


def test_a_stored_file_of_format_1_still_gives_its_risks(tmp_path):
    """The file nests equation, Cox, cause-specific and boosted forms. Never regenerate it: users hold files like it."""
    score_file(FORMAT_1 / "people.csv", str(FORMAT_1 / "model.json"), tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert list(scored.risk) == approx(list(scored.expected), rel=1e-10)


@pytest.mark.parametrize("name", ["cox", "repaired"])
def test_a_stored_file_of_format_2_still_gives_its_risks_at_both_horizons(name, tmp_path):
    """Version 0.3.0 wrote the files and their risks. Never regenerate them."""
    score_file(FORMAT_2 / "people.csv", str(FORMAT_2 / f"{name}.json"), tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert [*scored.risk, *scored.risk_5y] == approx([*scored[name], *scored[f"{name}_5y"]], rel=1e-10)


def test_a_model_saved_without_a_label_is_known_by_its_files_name(tmp_path):
    rows = people(300)
    rows.to_csv(tmp_path / "people.csv", index=False)
    for label, expected in [(None, "Boston refit"), ("Clinic score", "Clinic score")]:
        saved = tmp_path / "boston_refit.json"
        saved.write_text(json.dumps(as_saved(run({"kind": "cox", "predictors": "age", "label": label}, rows))))
        scored = score_file(tmp_path / "people.csv", str(saved), tmp_path / "scored.csv")
        assert f"rows with {expected} in" in scored.messages[0]
        assert model(kind="equation", equation=str(saved)).describe(timed(10)).startswith(expected)


def test_a_saved_file_holds_the_name_that_its_studys_report_used(tmp_path):
    models = {name: {"kind": "cox", "predictors": "age"} for name in ("local_refit", "b")}
    study = Run(tmp_path, patients(400), models=models, design={"kind": "split"}, labels={"b": "Boston score"})
    assert [study.document(f"models/{name}")["label"] for name in models] == ["Local refit", "Boston score"]
