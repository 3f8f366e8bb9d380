"""The `conditional` and `multiple` methods, in one fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from models_helpers import PCE, YES_NO, assembled, coefficients, model, people, risks, run, timed
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from cohortrisk.models.folds import fit_on_resample
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.missing.conditionals import Amount, Choice
from cohortrisk.models.missing.copies import each_copy
from cohortrisk.models.missing.drawn import with_draws, with_shared_copies
from cohortrisk.models.run import fit_and_predict
from cohortrisk.models.task import Task
from cohortrisk.study.variables import Derived, with_derived

COX = {"kind": "cox", "predictors": ["age", "sex", "sbp", "smoker"]}
FEW = Imputation(draws=5)
MULTIPLE = Imputation(method="multiple", draws=5)


def with_gaps(rows, names=("sbp", "smoker"), share=0.3, seed=0):
    """Missing more often in the young."""
    random, chance = np.random.default_rng(seed), share * np.where(rows.age < 62, 1.5, 0.5)
    return rows.assign(**{name: rows[name].mask(random.random(len(rows)) < chance) for name in names})


def copies_for(settings, rows, target=None):
    task = with_draws(model(**settings), Task(rows, None, target or timed(10), imputation=FEW), rows)[0]
    return list(each_copy(task.train))


def rubin(estimates, errors):
    """As the textbook writes it."""
    m, mean = len(estimates), np.mean(estimates, axis=0)
    within, between = np.mean(np.square(errors), axis=0), np.var(estimates, axis=0, ddof=1)
    df = (m - 1) * (1 + within / ((1 + 1 / m) * between)) ** 2
    return mean, mean + stats.t.ppf(0.975, df) * np.sqrt(within + (1 + 1 / m) * between)


def test_a_risk_is_the_integral_over_what_is_missing():
    random = np.random.default_rng(11)
    train = people(8000).assign(smoker=lambda rows: (random.random(8000) < expit((rows.age - 65) / 10)) * 1.0)
    train["sbp"] = 70 + train.age + 8 * train.smoker + random.normal(0, 12, 8000)
    rows = train[:10].assign(sbp=np.nan, smoker=np.nan)
    grid = [(smoker, z) for smoker in (0.0, 1.0) for z in stats.norm.ppf((np.arange(50) + 0.5) / 50)]
    every = rows.drop(columns=["sbp", "smoker"]).merge(pd.DataFrame(grid, columns=["smoker", "z"]), how="cross")
    every = every.eval("sbp = 70 + age + 8 * smoker + 12 * z")
    chance = expit((2 * every.smoker - 1) * (every.age - 65) / 10) / 50
    exact = (risks(PCE, None, every) * chance.to_numpy()).reshape(10, -1).sum(axis=1)
    found = risks(PCE, train, pd.concat([rows] * 10), imputation=Imputation(draws=200)).reshape(10, 10).mean(axis=0)
    assert found == approx(exact, rel=0.04)


def test_draws_are_values_that_people_have_and_keep_a_skewed_shape():
    random, rows = np.random.default_rng(2), people(3000)
    rows["cac"] = (random.random(3000) < (rows.age - 35) / 55) * np.exp(random.normal(rows.age / 15, 1.2)).round(1)
    rows["grade"] = pd.cut(rows.age + random.normal(0, 8, 3000), [0, 55, 68, 200], labels=["low", "mid", "high"])
    given = with_gaps(rows, ["cac", "grade", "smoker"])
    drawn = pd.concat(copies_for({"kind": "cox", "predictors": ["age", "cac", "grade", "smoker"]}, given))
    for name in ("cac", "grade", "smoker"):
        assert drawn[name].isin(given[name].dropna()).all()
    lacking = given.index[given.cac.isna()]
    assert (drawn.cac[lacking] == 0).mean() == approx((rows.cac[lacking] == 0).mean(), abs=0.04)
    assert np.log1p(drawn.cac[lacking]).mean() == approx(np.log1p(rows.cac[lacking]).mean(), abs=0.2)
    assert drawn.grade.value_counts(normalize=True).to_dict() == approx(
        rows.grade.value_counts(normalize=True).to_dict(), abs=0.02
    )


def test_copies_vary_as_much_as_the_unknown_mean_does():
    """With 200 of 1,000 known, draws from fixed parameters would show a fifth of this variance."""
    random = np.random.default_rng(3)
    rows = assembled(x=np.where(np.arange(1000) < 200, random.normal(size=1000), np.nan), _status=np.arange(1000) % 2)
    task = Task(rows, None, YES_NO, imputation=Imputation(method="multiple", draws=200))
    rows = with_shared_copies([model(kind="cox", predictors="x")], task)
    assert np.var([copy.x.mean() for copy in each_copy(rows)]) == approx(rows.x.var() * (1 / 200 - 1 / 1000), rel=0.25)


def test_the_imputers_regressions_are_scikit_learns():
    random = np.random.default_rng(5)
    others, weight = np.vstack([np.ones(300), random.normal(size=(2, 300))]), random.exponential(size=300)
    values = others[1] + random.normal(size=300)
    amount, choice = Amount(values), Choice((values > 0) * 1.0)
    amount.fit(others, amount.coded(values), weight, weight > 0)
    for _ in range(3):
        choice.fit(others, choice.coded((values > 0) * 1.0), weight, weight > 0)
    linear = Ridge().fit(others[1:].T, amount.coded(values)[0], weight)
    logistic = LogisticRegression(tol=1e-8).fit(others[1:].T, values > 0, weight)
    assert amount.slopes == approx([linear.intercept_, *linear.coef_], abs=1e-4)
    assert choice.slopes[0] == approx([*logistic.intercept_, *logistic.coef_[0]], abs=1e-4)


@pytest.mark.parametrize(("kind", "count"), [("cox", 5), ("forest", 1)])
def test_a_fit_gets_the_copies_that_it_reads_and_the_scored_people_get_all(kind, count):
    rows, wrapper = with_gaps(people(300)), model(kind="recalibrated", model=COX | {"kind": kind})
    task, scored, _ = with_draws(wrapper, Task(rows, None, timed(10), imputation=FEW), rows)
    assert [len(list(each_copy(one))) for one in (task.train, scored)] == [count, 5]


def test_each_copy_has_its_own_strata_and_usable_rows():
    rows = with_gaps(people(900)).assign(_weight=np.random.default_rng(1).uniform(1, 3, 900))
    settings = {"kind": "cox", "predictors": ["age", "ln(sbp - 110)"], "strata": "smoker"}
    each = [coefficients(run(settings, copy)) for copy in copies_for(settings, rows)]
    assert coefficients(run(settings, rows, imputation=FEW)).to_numpy() == approx(np.mean(each, axis=0))


def test_cox_tables_are_lifelines_fits_pooled_by_rubins_rules():
    rows, names = with_gaps(people(1200, death_rate=0.02)), ["age", "sbp", "smoker"]
    settings = {"kind": "cox", "predictors": names}
    result, copies = run(settings, rows, imputation=FEW), copies_for(settings, rows)
    for cause, status in (("event", 1), ("competing", 2)):
        fits = [
            CoxPHFitter().fit(one[[*names, "_time"]].assign(e=one._status == status), "_time", "e") for one in copies
        ]
        mean, upper = rubin([fit.params_ for fit in fits], [fit.standard_errors_ for fit in fits])
        assert coefficients(result, cause=cause).to_numpy() == approx(mean, abs=1e-4)
        assert coefficients(result, "upper", cause).to_numpy() == approx(upper, abs=1e-4)


def test_logistic_tables_and_the_saved_model_are_pooled_over_the_copies():
    rows = with_gaps(people(1200).drop(columns="_time"))
    result = run(COX, rows, imputation=FEW)
    fits = [run(COX, copy) for copy in copies_for(COX, rows, YES_NO)]
    errors = [(coefficients(fit, "upper") - coefficients(fit)) / stats.norm.ppf(0.975) for fit in fits]
    mean, upper = rubin([coefficients(fit) for fit in fits], errors)
    assert coefficients(result, "upper")[1:].to_numpy() == approx(upper[1:])
    assert list(result.saved.formula.coefficients.values()) == approx(mean[1:])


@pytest.mark.parametrize(
    "settings", [COX, COX | {"kind": "coxnet", "folds": 3}, COX | {"kind": "lasso_ridge", "folds": 3}]
)
def test_a_fit_recovers_what_complete_rows_would_give(settings):
    rows = people(5000, event_rate=0.04)
    given = with_gaps(rows, share=0.4)
    whole, drawn = run(settings, rows), run(settings, given, imputation=FEW)
    assert coefficients(drawn).to_numpy() == approx(coefficients(whole).to_numpy(), rel=0.2)
    assert drawn.predictions.risk.mean() == approx(whole.predictions.risk.mean(), rel=0.01)


def test_a_tuned_penalty_is_fitted_to_all_copies_at_once():
    rows, settings = with_gaps(people(1500).drop(columns="_time")), COX | {"kind": "coxnet", "folds": 3}
    result = run(settings, rows, imputation=FEW)
    penalty = result.tables["tuning"].query("chosen").value.item()
    stacked = run(settings | {"penalty": penalty}, pd.concat(copies_for(settings, rows, YES_NO), ignore_index=True))
    assert coefficients(result, "uncentred").to_numpy() == approx(
        coefficients(stacked, "uncentred").to_numpy(), rel=2e-3
    )


@pytest.mark.parametrize(
    "settings",
    [
        COX | {"kind": "forest", "trees": 20},
        {"kind": "recalibrated", "model": COX, "method": "slope"},
        {"kind": "stratified", "model": COX, "by": "race"},
        {"kind": "boosted", "model": PCE, "predictors": ["age", "smoker"]},
    ],
    ids=lambda settings: settings["kind"],
)
def test_other_kinds_score_everyone_at_the_right_level(settings):
    train, rows = with_gaps(people(4000, event_rate=0.03)), with_gaps(people(2000, seed=2, event_rate=0.03))
    assert risks(settings, train, rows, imputation=FEW).mean() == approx(rows.true_risk.mean(), rel=0.06)


def test_neither_race_nor_a_scored_outcome_nor_the_order_of_rows_changes_a_risk():
    train, rows = with_gaps(people(800)), with_gaps(people(300, seed=2))

    def scored(train, rows):
        task = Task(train, None, timed(10), imputation=FEW)
        return fit_and_predict(model(**COX), task, rows).predictions.risk.sort_index().to_numpy()

    others = rows.assign(race="white", _status=1, _time=rows._time[::-1].to_numpy())
    shuffled = train.assign(race="black").sample(frac=1, random_state=0), others.sample(frac=1, random_state=0)
    assert scored(*shuffled) == approx(scored(train, rows), rel=1e-9)


def test_shared_copies_never_reach_a_fit():
    records, cox = with_gaps(people(900)), model(**COX)

    def fitted(records):
        task = Task(records, None, timed(10), imputation=MULTIPLE)
        shared = with_shared_copies([cox], task)
        return fit_and_predict(cox, replace(task, train=shared[:600]), shared[600:])

    first, second = fitted(records), fitted(records.assign(_status=records._status.where(records.index < 600, 1)))
    assert first.saved == second.saved
    changed = first.predictions.risk != second.predictions.risk
    assert first.predictions.imputed[changed].value_counts().index.tolist() == [True]


def test_a_bootstrap_refit_scores_one_shared_copy():
    task, pce = Task(with_gaps(people(300)), None, timed(10), imputation=MULTIPLE), model(**PCE)
    task = replace(task, train=with_shared_copies([pce], task))
    assert fit_on_resample("pce", pce, task, np.ones(300, int))[0] == approx(
        risks(PCE, None, next(each_copy(task.train)))
    )


def test_shared_copies_let_the_outcome_matter_in_one_group_only():
    random, rows = np.random.default_rng(4), people(20_000).drop(columns="_time")
    rows["_status"] = (random.random(20_000) < 0.3).astype(int)
    rows["sbp"] += 15 * rows._status * (rows.race == "black")
    task = Task(with_gaps(rows, ["sbp"], 0.5), None, YES_NO, imputation=MULTIPLE, subgroups=["race"])
    drawn = pd.concat(each_copy(with_shared_copies([model(**COX)], task)))
    means = [table.groupby(["race", "_status"], observed=True).sbp.mean().to_numpy() for table in (drawn, rows)]
    assert means[0] == approx(means[1], abs=1.2)


def test_a_studys_variables_are_derived_from_each_copy():
    derived = {"band": Derived(sql="sbp", cut=[130]), "strain": Derived(sql="sbp * age")}
    rows = with_derived(with_gaps(people(600)), derived)
    task = Task(rows, None, timed(10), imputation=FEW, derived=derived)
    task, scored, _ = with_draws(model(kind="cox", predictors=["band", "strain"]), task, rows)
    for copy in [*each_copy(task.train), *each_copy(scored)]:
        assert list(copy.band == "130 and over") == list(copy.sbp >= 130)
        assert copy.strain.to_numpy() == approx(copy.sbp * copy.age)


@pytest.mark.parametrize("rule", [FEW, MULTIPLE])
def test_an_exam_that_never_measured_an_input_is_neither_fitted_nor_scored(rule):
    rows = with_gaps(people(900)).assign(exam=pd.Categorical(["first", "second", "third"] * 300))
    rows.loc[rows.exam == "first", "sbp"] = np.nan

    def result(rows):
        task = Task(rows, None, timed(10), imputation=rule)
        return run(COX, rows, with_shared_copies([model(**COX)], task), imputation=rule)

    found = result(rows)
    assert list(found.predictions.risk.isna()) == list(rows.exam == "first")
    assert "was not measured at some exams of clinic" in found.notes[0]
    assert coefficients(found).to_numpy() == approx(coefficients(result(rows[rows.exam != "first"])).to_numpy())


def test_the_scored_people_teach_the_imputer_where_nobody_trains():
    rows = people(2000)
    result = run(PCE, None, with_gaps(rows, ["sbp", "smoker", "hdl", "race"]))
    assert result.predictions.risk.notna().all()
    assert result.predictions.risk.mean() == approx(risks(PCE, None, rows).mean(), rel=0.02)


def test_both_stages_of_a_test_result_are_pooled_with_the_amount_in_the_imputer():
    random, rows = np.random.default_rng(6), people(9000).drop(columns="_time")
    rows["_status"] = (random.random(9000) < 0.6).astype(int)
    rows["cac"] = rows._status * np.exp(0.05 * rows.sbp + random.normal(0, 0.8, 9000) - 3)
    settings = {"kind": "two_stage", "marker": "cac", "predictors": ["age", "sbp"]}
    table = run(settings, with_gaps(rows, ["sbp"], 0.4), imputation=FEW).tables["marker_coefficients"]
    assert table.set_index(["stage", "term"]).coefficient["extent", "sbp"] == approx(0.05, rel=0.06)


def test_a_slope_fitted_to_the_scored_people_is_not_flattened_by_their_draws():
    rows = people(6000, event_rate=0.04)

    def slope(rows):
        settings = {"kind": "recalibrated", "model": PCE, "method": "slope", "fit_on": "scored"}
        result = run(settings, None, rows, imputation=FEW, scored_outcomes=rows[["_time", "_status"]])
        return result.tables["recalibration"].slope.item()

    assert slope(with_gaps(rows, share=0.5)) == approx(slope(rows), rel=0.08)


@pytest.mark.parametrize("size", [2, 5, 30])
def test_a_handful_of_people_can_be_imputed(size):
    rows = people(size)
    given = rows.assign(**{name: rows[name].mask(rows.index == 0) for name in ("sbp", "race", "smoker")})
    assert np.isfinite(risks(PCE, None, given)).all()
    shared = with_shared_copies([model(**PCE)], Task(given, None, timed(10), imputation=MULTIPLE))
    assert np.isfinite(risks(PCE, None, shared, imputation=MULTIPLE)).all()
