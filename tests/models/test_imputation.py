import numpy as np
import pytest
from models_helpers import PCE, people, risks, run
from pytest import approx

from cohortrisk.models.imputation import Imputation

COX = {"kind": "cox", "predictors": ["age", "sex", "sbp", "smoker"]}


def without(rows, *names):
    """With these values missing in the first row."""
    return rows.assign(**{name: rows[name].mask(rows.index == 0) for name in names})


@pytest.mark.parametrize("settings", [PCE, COX])
def test_missing_values_come_from_the_training_rows(settings):
    train = people(501).assign(_weight=lambda rows: rows.sbp)
    test = people(50, seed=2).eval("sbp = sbp + 20")
    result = run(settings, train, without(test, "sbp", "smoker", "sex"), imputation=Imputation(method="training"))
    commonest_sex = train.groupby("sex", observed=True)._weight.sum().idxmax()
    filled = test.copy()
    filled.loc[0, ["sbp", "smoker", "sex"]] = [np.average(train.sbp, weights=train._weight), 0, commonest_sex]
    assert result.predictions.risk.to_numpy() == approx(risks(settings, train, filled))
    assert list(result.predictions.imputed) == [True] + [False] * 49


@pytest.mark.parametrize("lacking", ["sbp", "race"])
def test_with_no_training_rows_nothing_is_imputed(lacking):
    result = run(PCE, None, without(people(50), lacking), imputation=Imputation(method="training"))
    assert list(result.predictions.risk.isna()) == [True] + [False] * 49
    assert not result.predictions.imputed.any()
    assert result.notes[0].startswith("Some people are not scored for lack of an input")


def test_a_study_may_impute_from_the_scored_people():
    rows = without(people(50), "sbp")
    imputed = risks(PCE, None, rows, imputation=Imputation(method="scored"))
    assert imputed == approx(risks(PCE, None, rows.fillna({"sbp": rows.sbp.mean()})))


@pytest.mark.parametrize("method", ["conditional", "training", "scored", "term_means"])
def test_a_column_is_never_imputed(method):
    rows = without(people(500), "true_risk")
    column = {"kind": "column", "column": "true_risk"}
    boosted = {"kind": "boosted", "model": column, "predictors": "age"}
    for settings in (column, {"kind": "recalibrated", "model": column}, boosted):
        assert list(np.isnan(risks(settings, rows, imputation=Imputation(method=method)))) == [True] + [False] * 499


def test_term_means_average_each_term_within_the_group():
    rows = people(200).assign(bp_treatment=0.0, race="black", sex="male")
    rule = Imputation(method="term_means", by=["age >= 60"])
    peers = rows[1:][(rows.age[1:] >= 60) == (rows.age[0] >= 60)]
    filled = rows.copy()
    filled.loc[0, "sbp"] = np.exp(np.log(peers.sbp).mean())  # Black men's equation reads ln(sbp) alone.
    assert risks(PCE, None, without(rows, "sbp"), imputation=rule) == approx(risks(PCE, None, filled))
    assert "took its mean within groups" in rule.departures()[0]


def test_term_means_serve_a_fit_with_a_missing_category():
    rows = without(people(1000), "sex")
    risk = risks(COX, rows, imputation=Imputation(method="term_means"))[0]
    woman, man = (risks(COX, rows, rows[:1].assign(sex=sex))[0] for sex in ("female", "male"))
    assert woman < risk < man


def test_fixed_values_fill_only_missing_ones_where_asked():
    rows = people(3).assign(smoker=[np.nan, np.nan, 0], exam=["first", "second", "first"])
    rule = Imputation(method="none", fill={"values": {"smoker": 1}, "where": "exam = 'first'"})
    expected = risks(PCE, None, rows.assign(smoker=[1, np.nan, 0]), imputation=Imputation(method="none"))
    assert risks(PCE, None, rows, imputation=rule) == approx(expected, nan_ok=True)


@pytest.mark.parametrize("method", ["conditional", "training", "term_means"])
def test_a_variable_that_a_cohort_never_measured_is_not_made_up(method):
    rows = people(600).assign(cohort=["a", "b"] * 300)
    rows.loc[rows.cohort == "b", "sbp"] = np.nan
    result = run(PCE, rows, imputation=Imputation(method=method, by=["cohort"] * (method == "term_means")))
    assert (result.predictions.risk.isna() == (rows.cohort == "b")).all()
    assert result.notes[0] == "Systolic blood pressure was not measured in b, so this model leaves that cohort out."
