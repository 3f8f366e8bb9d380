import numpy as np
import pandas as pd
import pytest
from models_helpers import HORIZON, assembled, model, people, risks, run, timed
from publish_helpers import patients, write_cohorts
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.metrics.observed import observed_risk
from cohortrisk.models.fitting.adapters import Adapter
from cohortrisk.models.fitting.mean_risk import check_mean_risk, expected_and_observed
from cohortrisk.models.fitting.sample import sample_of
from cohortrisk.models.task import Task
from cohortrisk.workflow import jobs
from cohortrisk.workflow.plan import make_plan

PREDICTORS = ["age", "sbp", "smoker", "sex"]
ROWS = people(1500, event_rate=0.03)
OWN = """
import numpy as np

class Share:
    def __init__(self, times=1):
        self.times = times

    def fit(self, x, y, sample_weight=None):
        self.share = np.average(y, weights=sample_weight) * self.times

    def predict_proba(self, x):
        return np.tile([1 - self.share, self.share], (len(x), 1))
"""


def estimator(name, **settings):
    return {"kind": "estimator", "class": name, "predictors": PREDICTORS, **settings}


def terms(rows):
    return pd.DataFrame(
        {"age": rows.age, "sbp": rows.sbp, "smoker": rows.smoker, "male": rows.sex == "male"}, dtype=float
    )


@pytest.mark.parametrize("death_rate", [0, 0.03])
@pytest.mark.parametrize("name", ["lifelines.CoxPHFitter", "sksurv.linear_model.CoxPHSurvivalAnalysis"])
def test_a_librarys_cox_model_is_ours(name, death_rate):
    rows = people(1500, event_rate=0.03, death_rate=death_rate)
    assert risks(estimator(name), rows) == approx(risks({"kind": "cox", "predictors": PREDICTORS}, rows), abs=0.002)


def test_a_weighted_parametric_model_equals_the_direct_call():
    from lifelines import WeibullAFTFitter

    rows = ROWS.assign(_weight=np.where(ROWS._status == 1, 1.0, 3.0))
    table = terms(rows).assign(time=rows._time, event=rows._status, weight=rows._weight)
    direct = WeibullAFTFitter().fit(table, "time", "event", weights_col="weight")
    expected = 1 - direct.predict_survival_function(table, times=[HORIZON]).to_numpy()[0]
    assert risks(estimator("lifelines.WeibullAFTFitter"), rows) == approx(expected, abs=5e-4)


def test_a_random_survival_forest_equals_the_direct_call():
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.util import Surv

    parameters, rows = {"n_estimators": 5, "min_samples_leaf": 30}, ROWS[:400]
    direct = RandomSurvivalForest(random_state=1, **parameters).fit(
        terms(rows), Surv.from_arrays(rows._status == 1, rows._time)
    )
    expected = [1 - curve(HORIZON) for curve in direct.predict_survival_function(terms(rows))]
    ours = risks(estimator("sksurv.ensemble.RandomSurvivalForest", parameters=parameters), rows, with_tables=False)
    assert np.median(np.abs(ours - expected)) < 1e-9


@pytest.mark.parametrize(
    "name",
    ["ExtraSurvivalTrees", "GradientBoostingSurvivalAnalysis", "ComponentwiseGradientBoostingSurvivalAnalysis"],
)
def test_the_short_ways_to_a_curve_equal_the_librarys_own_at_every_time(name):
    from sksurv import ensemble
    from sksurv.util import Surv

    rows, definition = ROWS[:300], getattr(ensemble, name)
    sample = sample_of(rows, rows[["age", "sbp"]].to_numpy(), Task(rows, None, timed(HORIZON)))
    direct = definition(n_estimators=5, random_state=1).fit(sample.x, Surv.from_arrays(sample.event, sample.time))
    ours = Adapter(name, definition, {"n_estimators": 5}, seed=1).fit(sample, {})
    assert ours(sample.x, direct.unique_times_) == approx(direct.predict_survival_function(sample.x, return_array=True))
    assert (ours(sample.x, np.zeros(1)) == 1).all()


def case_cohort(rows):
    weight = np.where(rows._status == 1, 1.0, 4.0)
    return rows.assign(_weight=weight)[np.random.default_rng(99).random(len(rows)) < 1 / weight]


@pytest.mark.parametrize("name", ["GradientBoostingSurvivalAnalysis", "ComponentwiseGradientBoostingSurvivalAnalysis"])
def test_boosting_that_would_ignore_weights_is_refused(name):
    with pytest.raises(InputError, match="ignores sampling weights"):
        run(estimator(f"sksurv.ensemble.{name}"), case_cohort(ROWS))


def test_aalens_model_without_an_effect_is_nelson_aalens_by_hand():
    """In each arm, 6 of 12 are censored between the first event and the second, and 1 before either."""
    time, status = np.array([0.5, 1, *[2] * 6, 3, *[11] * 4]), np.array([0, 1, *[0] * 6, 1, *[0] * 4])
    rows = assembled(smoker=np.repeat([0, 1], 13), _time=np.tile(time, 2), _status=np.tile(status, 2))
    settings = {"kind": "estimator", "class": "lifelines.AalenAdditiveFitter", "predictors": ["smoker"]}
    assert risks(settings, rows, with_tables=False) == approx(1 - np.exp(-1 / 12 - 1 / 5))


@pytest.mark.parametrize("death_rate", [0, 0.03])
def test_aalens_model_finds_the_true_risk_in_a_weighted_sample(death_rate):
    rows = people(8000, event_rate=0.02, death_rate=death_rate)
    risk = risks(estimator("lifelines.AalenAdditiveFitter"), case_cohort(rows), rows, with_tables=False)
    assert risk.mean() == approx(rows.true_risk.mean(), rel=0.07)
    assert np.corrcoef(risk, rows.true_risk)[0, 1] > 0.85


@pytest.mark.parametrize("seed", range(6))
def test_a_spline_baseline_gives_coxs_risks(seed):
    rows, knots = people(600, seed, event_rate=0.03), {"n_baseline_knots": 2 + seed} if seed else {"knots": [1, 4, 9]}
    spline = estimator("lifelines.CoxPHFitter", parameters={"baseline_estimation_method": "spline", **knots})
    cox = risks({"kind": "cox", "predictors": PREDICTORS}, rows, with_tables=False)
    assert risks(spline, rows, with_tables=False) == approx(cox, abs=0.03)


@pytest.mark.parametrize(
    "settings",
    [
        estimator("sklearn.linear_model.LogisticRegression", parameters={"class_weight": "balanced"}),
        estimator("lifelines.WeibullAFTFitter", parameters={"fit_intercept": False}),
    ],
)
def test_a_fit_that_is_far_from_its_training_rows_scores_nobody_unless_asked_to(settings):
    rows = people(1500)
    refused, kept = (run(settings | {"check_calibration": asked}, rows, with_tables=False) for asked in (True, False))
    assert refused.predictions.risk.isna().all() and "far above their observed risk" in refused.notes[-1]
    assert kept.predictions.risk.mean() > 1.5 * rows.true_risk.mean()
    assert "not checked" in model(**settings, check_calibration=False).departures()[0]


def test_an_own_class_is_held_to_its_weights_and_to_fractions(tmp_path):
    (tmp_path / "own.py").write_text(OWN.replace(", weights=sample_weight", ""))
    own, rows = estimator(f"{tmp_path / 'own.py'}:Share"), people(3000).drop(columns="_time")
    assert "far above" in run(own, case_cohort(rows)).notes[-1]
    assert "far below" in run(own | {"parameters": {"times": 0}}, rows).notes[-1]
    with pytest.raises(InputError, match="outside 0 to 1"):
        run(own | {"parameters": {"times": -1}}, rows)


def test_a_true_model_passes_where_those_at_high_risk_drop_out():
    random = np.random.default_rng(0)
    hazard = 0.02 * np.exp(1.4 * random.normal(size=10_000))
    ends, leaves = random.exponential(1 / hazard), random.exponential(0.3 / hazard)
    rows = assembled(_time=np.minimum(ends, leaves), _status=(ends < leaves).astype(int))
    true = -np.expm1(-HORIZON * hazard)
    sample = sample_of(rows, true[:, None], Task(rows, None, timed(HORIZON)))
    assert true.mean() > 1.5 * observed_risk(sample.time, sample.status, HORIZON)
    expected, observed, _ = expected_and_observed(true, sample, HORIZON, groups=5)
    assert expected == approx(observed, rel=0.2)
    check_mean_risk(np.ravel, sample, HORIZON, seed=1)


def test_a_classifier_is_weighted_for_drop_out_and_counts_deaths_as_no_event():
    rows = people(20_000, event_rate=0.03, death_rate=0.02)
    leaves = np.random.default_rng(0).exponential(np.where(rows.sbp < 130, 6, 60))
    rows = rows.assign(_time=np.minimum(rows._time, leaves), _status=rows._status * (rows._time <= leaves))
    risk = risks(estimator("sklearn.linear_model.LogisticRegression"), rows, censoring=[], with_tables=False)
    for half in (rows.sbp < 130, rows.sbp >= 130):
        assert risk[half].mean() == approx(rows.true_risk[half].mean(), rel=0.05)


def test_a_grid_is_tuned_on_training_people():
    rows = ROWS.drop(columns="_time")
    settings = estimator("xgboost.XGBClassifier", parameters={"n_estimators": 40}, grid={"max_depth": [12, 1]})
    result = run(settings, rows)
    assert result.tables["tuning"].set_index("setting").chosen.to_dict() == {
        "max_depth = 12": False,
        "max_depth = 1": True,
    }
    direct = estimator("xgboost.XGBClassifier", parameters={"n_estimators": 40, "max_depth": 1})
    assert result.predictions.risk.tolist() == risks(direct, rows).tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (estimator("sklearn.neighbors.KNeighborsClassifier"), "takes no `sample_weight`"),
        (estimator("sksurv.svm.FastSurvivalSVM"), "gives no risks"),
        (estimator("sksurv.ensemble.ExtraSurvivalTrees", parameters={"n_estimators": 2, "low_memory": True}), "memory"),
        (estimator("sklearn.utils.Bunch"), "not one of that library's estimators"),
        (estimator("lifelines.WeibulAFTFitter"), "Did you mean 'WeibullAFTFitter'"),
        (estimator("xgboost.XGBClassifier", parameters={"max_dept": 2}), "Did you mean 'max_depth'"),
        (estimator("sklearn.linear_model.LogisticRegression", parameters={"C": -1}), "'C' parameter"),
        (estimator("sksurv.linear_model.CoxnetSurvivalAnalysis"), "fit_baseline_model"),
        (estimator("lifelines.CoxPHFitter", parameters={"strata": "x3"}), "cannot take `strata`"),
        (estimator("lifelines.CoxPHFitter", parameters={"strata": ["sex"]}), "cannot take `strata`"),
        (estimator("lifelines.CoxPHFitter", parameters={"baseline_estimation_method": "spline"}), "knots"),
        (estimator("lifelines.CoxTimeVaryingFitter"), "gives no risks"),
        (estimator("xgboost.XGBClassifier", parameters={"objective": "binary:logitraw"}), "Use binary:logistic"),
        (estimator("xgboost.XGBRFClassifier", grid={"objective": ["binary:logistic", "binary:hinge"]}), "binary:hinge"),
        (estimator("sklearn.mixture.GaussianMixture"), "in a cluster"),
    ],
)
def test_what_cannot_give_sound_risks_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        run(settings, ROWS)


@pytest.mark.parametrize(
    "name", ["own.py:Share", "collections.Counter", "sklearn.externals.Model", "sklearn._config.Model"]
)
def test_other_code_needs_leave_even_inside_a_repair(name, tmp_path):
    (tmp_path / "own.py").write_text("raise SystemExit")
    models = {"m": {"kind": "recalibrated", "model": {"kind": "estimator", "class": name, "predictors": ["age"]}}}
    study = write_cohorts(tmp_path, patients(50), models=models, design={"kind": "split"})
    with pytest.raises(InputError, match="allow_code=true"):
        make_plan({"studies": [str(study)]})


def test_an_own_class_runs_and_an_edit_changes_its_job(tmp_path):
    file, settings = tmp_path / "own.py", {"kind": "estimator", "class": "own.py:Share", "predictors": ["age"]}
    study = write_cohorts(tmp_path, patients(50), models={"m": settings}, design={"kind": "split"})
    found = []
    for text in (OWN, OWN + "\n"):
        file.write_text(text)
        planned = make_plan({"studies": [str(study)], "allow_code": True}).studies["study"]
        found.append(jobs.fit(planned, ["m"], ["main"]).model_dump_json())
    assert found[0] != found[1]
    rows, own = ROWS.drop(columns="_time"), settings | {"class": f"{file}:Share", "parameters": {"times": 0.9}}
    assert risks(own, rows) == approx(0.9 * rows._status.mean())
    assert str(tmp_path) not in model(**own).describe(planned.study.target)
