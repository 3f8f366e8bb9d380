import numpy as np
import pandas as pd
import pytest
from models_helpers import HORIZON, model, people, risks, run, timed
from publish_helpers import patients, write_cohorts
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.models.fitting.adapters import Adapter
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
    rows, own = ROWS.drop(columns="_time"), settings | {"class": f"{file}:Share", "parameters": {"times": 0.5}}
    assert risks(own, rows) == approx(rows._status.mean() / 2)
    assert str(tmp_path) not in model(**own).describe(planned.study.target)
