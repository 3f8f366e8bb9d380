"""A share of the training people that only tunes."""

import numpy as np
import pytest
from models_helpers import model, people, risks, timed

from cohortrisk.errors import InputError
from cohortrisk.models.fitting.sample import with_tuning_people
from cohortrisk.models.task import Task

PREDICTORS = {"predictors": ["age", "sex", "sbp", "smoker"]}
COXNET = {"kind": "coxnet", "tune_by": "concordance"} | PREDICTORS
FOREST = {"kind": "forest", "trees": [5, 20], "min_leaf": 40} | PREDICTORS


def divided(rows, share=0.3):
    return with_tuning_people(Task(rows, None, timed(10)), share)


def test_people_are_divided_whole_and_with_their_share_of_events():
    rows = people(2000).assign(_person=np.arange(2000) // 2)
    task = divided(rows)
    assert set(task.train._person).isdisjoint(task.tune._person)
    assert (len(task.train), len(task.tune)) == (1400, 600)
    with_event = [part._person[part._status == 1].nunique() for part in (task.tune, rows)]
    assert with_event[0] == pytest.approx(0.3 * with_event[1], abs=1)
    assert with_tuning_people(task, 0.5) is task


@pytest.mark.parametrize("settings", [COXNET, FOREST], ids=["coxnet", "forest"])
def test_the_fit_is_that_of_a_design_which_sets_the_same_people_aside(settings):
    rows = people(1500)
    task, ours = divided(rows), risks(settings | {"tuning_share": 0.3}, rows)
    np.testing.assert_array_equal(ours, risks(settings, task.train, rows, tune=task.tune))
    assert not np.allclose(ours, risks(settings, rows), rtol=0.01)


def test_the_tuning_people_do_not_reach_the_baseline_risk():
    rows = people(1500)
    changed = rows.assign(_time=rows._time.mask(rows._person.isin(divided(rows).tune._person), rows._time / 3))
    settings = FOREST | {"tuning_share": 0.3}
    alone = [risks(FOREST | {"trees": count}, divided(rows).train, rows).mean() for count in FOREST["trees"]]
    assert risks(settings, changed).mean() == pytest.approx(np.mean(alone), rel=0.05)
    assert risks(FOREST, changed).mean() > 1.05 * np.mean(alone)


@pytest.mark.parametrize("settings", [COXNET | {"penalty": 0.01}, FOREST | {"trees": 20}])
def test_it_is_refused_where_nothing_is_tuned(settings):
    with pytest.raises((InputError, ValueError), match="tuning_share"):
        model(**settings, tuning_share=0.3)
