import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models_helpers import assembled, people, run
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.models.fitting import logistic
from cohortrisk.models.fitting.search import Folds, search
from cohortrisk.models.imputation import Imputation

REFERENCE = Path(__file__).parents[1] / "reference"
R = json.loads((REFERENCE / "two_stage.json").read_text())
MAIN = {"kind": "logistic", "predictors": ["age", "sbp", "smoker", "race"], "folds": 5}
FIXED = MAIN | {"interactions": [["smoker", "sbp"]]}


@pytest.fixture
def rows(monkeypatch):
    """R's people, dealt into R's folds."""
    table = pd.read_csv(REFERENCE / "two_stage.csv")
    monkeypatch.setattr(logistic, "stratified_order", lambda person, *_: table["fold"].to_numpy()[person])
    return assembled(**table, _status=(table["cac"] > 0).astype("int8"))


def two_stage(settings, rows):
    update = {"cut_points": [100], "relative_risks": [1, 2, 3], "years": 10}
    return run(
        settings | {"kind": "two_stage", "marker": "cac", "update": update}, rows, imputation=Imputation(method="none")
    )


@pytest.mark.parametrize("stage", ["presence", "extent"])
def test_each_stage_equals_glm_or_lm(rows, stage):
    ours = two_stage(FIXED, rows).tables["marker_coefficients"].query("stage == @stage")
    for column, theirs in R[stage].items():
        assert ours[column].tolist() == approx(theirs, rel=1e-6)


def test_cross_validated_measures_equal_rs(rows):
    ours = two_stage(FIXED, rows).tables["marker_fit"].iloc[0]
    for name in ("cross_validated_c", "cross_validated_r2", "residual_sd"):
        assert ours[name] == approx(R[name], abs=1e-9)


@pytest.mark.parametrize("stage", ["presence", "extent"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_a_survey_has_geepacks_errors_at_any_scale_of_weights(rows, stage, scale):
    survey = rows.assign(_weight=rows["weight"] * scale, _cluster=rows["cluster"])
    ours, theirs = two_stage(FIXED, survey).tables["marker_coefficients"].query("stage == @stage"), R["survey"][stage]
    assert ours["coefficient"].tolist() == approx(theirs["coefficient"], rel=1e-5)
    errors = np.array(theirs["error"]) * np.sqrt(theirs["clusters"] / (theirs["clusters"] - 1))
    quantile = {"presence": 1.959964, "extent": 2.022691}[stage]  # The latter is t with 39 degrees of freedom.
    assert ((ours["upper"] - ours["coefficient"]) / quantile).tolist() == approx(errors, rel=1e-4)


def test_the_search_chooses_as_fitting_every_candidate_in_r_does(rows):
    best = max(R["candidates"], key=lambda one: (round(one["c"], 3), -one["size"], one["c"]))
    assert best["added"] == "age:race + sbp:smoker + I(age^2)"
    fit = two_stage(MAIN | {"search": {}}, rows)
    tried = fit.tables["marker_search"]
    assert tried["label"][0] == "Age \u00d7 Race; Systolic blood pressure \u00d7 Current smoker; Age squared"
    assert tried["candidates"][0] == len(R["candidates"]) > len(tried)
    assert fit.tables["marker_fit"]["cross_validated_c"][0] == approx(best["c"], abs=1e-9)
    assert set(tried["cross_validated_c"].round(8)) <= {round(one["c"], 8) for one in R["candidates"]}
    formula = fit.update.formula
    assert {"age^2", "sbp * smoker"} <= formula.extent.coefficients.keys() & formula.presence.coefficients.keys()


@pytest.mark.parametrize("seed", range(8))
def test_screening_never_changes_the_choice(seed):
    random = np.random.default_rng(seed)
    n = int(random.choice([200, 1200]))
    main = np.column_stack([random.normal(size=(n, 2)), random.random((n, 2)) < 0.3])
    additions = [main[:, [a]] * main[:, [b]] for a, b in [*combinations(range(4), 2), (0, 0), (1, 1)]]
    effects = random.normal(size=8) * random.choice([0, 0.2, 1.5], 8)
    outcome = random.logistic(size=n) < main.sum(axis=1) / 2 + np.hstack(additions) @ effects - seed % 3
    folds = Folds(outcome, random.uniform(1, 1 + seed % 2 * 3, n), np.arange(n) % 4)
    x = np.column_stack([np.ones(n), main])
    pairs = [one for size in range(3) for one in combinations(range(6), size)]
    candidates = [one + squares for one in pairs for squares in [(), (6,), (7,), (6, 7)]]
    every = {one: folds.c_statistic(np.hstack([x, *(additions[i] for i in one)])) for one in candidates}
    fitted = {one: c for one, c in every.items() if not np.isnan(c)}
    best = max(fitted, key=lambda one: (round(fitted[one], 3), -len(one), fitted[one]))
    assert next(iter(search(x, additions, [(range(6), 2), (range(6, 8), 2)], folds, 3))) == best


def test_c_counts_weighted_pairs_and_halves_ties():
    x = np.column_stack([np.ones(8), [0, 0, 1, 1] * 2])
    outcome, weight = np.array([0, 1, 0, 1] * 2, dtype=bool), np.array([3.0, 1, 1, 3] * 2)
    assert Folds(outcome, weight, np.repeat([0, 1], 4)).c_statistic(x) == approx((3 * 3 + 3 / 2 + 3 / 2) / 16)


def test_the_model_scores_with_rs_coefficients_and_never_needs_the_amount(rows):
    result = run(FIXED, rows.drop(columns="cac"))
    person = rows.iloc[0]
    values = [1, person.age, person.sbp, person.smoker, person.race == "hispanic", person.race == "white"]
    log_odds = np.dot([*values, person.smoker * person.sbp], R["presence"]["coefficient"])
    assert result.predictions["risk"][0] == approx(1 / (1 + np.exp(-log_odds)))
    table, theirs = result.tables["coefficients"].set_index("term"), R["presence"]["coefficient"]
    assert table["uncentred"].tolist() == approx(theirs)
    assert table["odds_ratio"]["smoker"] == approx(np.exp(theirs[3] + theirs[6] * rows["sbp"].mean()))


def test_a_far_origin_changes_no_risk(rows):
    near, far = (
        run(MAIN | {"predictors": [year, f"({year})^2", "smoker"]}, rows).predictions["risk"].to_numpy()
        for year in ("age / 5", "2000 + age / 5")
    )
    assert far == approx(near, abs=1e-6)


def test_rows_that_lack_a_term_leave_both_stages(rows):
    gaps = rows.assign(sbp=rows["sbp"].mask(rows.index % 7 == 0))
    assert (
        two_stage(FIXED, gaps).update.formula.extent
        == two_stage(FIXED, gaps.dropna().reset_index(drop=True)).update.formula.extent
    )


@pytest.mark.parametrize("level", ["asian", "other"])
def test_a_level_with_few_people_is_not_shared_even_as_the_reference(rows, level):
    race = pd.Categorical(rows["race"].astype(str).mask(rows.index < 14, level))
    result = two_stage(FIXED, rows.assign(race=race))
    assert len(result.update.formula.extent.coefficients) == 7
    for name in ("coefficients", "marker_coefficients"):
        assert 0 < result.support == result.tables[name].set_index("term").people.filter(like="race").min() < 11


def test_a_separating_term_is_kept_by_firths_penalty(rows):
    result = run(FIXED, rows.assign(smoker=rows["smoker"] * rows["_status"]))
    assert result.predictions["risk"][rows["smoker"] * rows["_status"] == 1].between(0.5, 1, "neither").all()
    assert "Firth's penalty" in result.notes[0]


def test_censoring_and_huge_searches_are_refused(rows):
    with pytest.raises(InputError, match=r"censored before it\. Use `kind: cox`"):
        run(MAIN, people(500))
    many = [f"ln(age + {shift})" for shift in range(15)]
    with pytest.raises(InputError, match="the limit is 250,000"):
        run({"kind": "logistic", "predictors": many, "search": {}}, rows)
