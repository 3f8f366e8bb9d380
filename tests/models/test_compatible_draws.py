"""Draws with the outcome agree with the models' terms, and do not flatter a wrong model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from models_helpers import YES_NO, assembled, coefficients, model, run, timed
from pytest import approx
from scipy.special import expit

from cohortrisk.models.imputation import Imputation
from cohortrisk.models.missing.copies import each_copy
from cohortrisk.models.missing.drawn import with_draws, with_shared_copies
from cohortrisk.models.missing.outcome_model import OutcomeModel
from cohortrisk.models.task import Task
from cohortrisk.study.variables import Derived, with_derived

FEW, MULTIPLE = Imputation(draws=5), Imputation(method="multiple", draws=5)


def cohort(effect, is_timed=True, size=5000, seed=0):
    """Complete rows, and the same with x and the treatment missing in about 40%, and less after an event."""
    random = np.random.default_rng(seed)
    z = random.normal(size=size)
    rows = assembled(z=z, x=0.4 * z + 0.9 * random.normal(size=size), treated=random.random(size) < expit(z))
    rows["w"], rows["group"] = np.exp(random.normal(size=size)), pd.Categorical(random.choice(["a", "b"], size))
    score = 0.4 * z + effect(rows)
    if is_timed:
        ends, leaves = random.exponential(60 / np.exp(score)), random.uniform(5, 30, size)
        rows = rows.assign(_time=np.minimum(ends, leaves), _status=(ends < leaves) * 1)
    else:
        rows["_status"] = (random.random(size) < expit(score - 1.5)) * 1
    chance = 0.45 - 0.2 * rows._status
    return rows, rows.assign(**{name: rows[name].mask(random.random(size) < chance) for name in ("x", "treated")})


def equation(*terms):
    formula = {"form": "logistic", "intercept": -1.5, "coefficients": {"z": 0.4} | dict(terms)}
    about = {"format": 2, "label": "E", "citation": "", "outcome": "", "verification": "", "horizon": 10}
    return model(kind="equation", equation=about | {"inputs": {"x": {}, "z": {}}, "formula": formula})


def over_copies(validated, rows, terms, **task):
    """The mean coefficients of these terms, in the copies that an equation would be scored on."""
    task = Task(rows, None, timed(10) if "_time" in rows else YES_NO, imputation=MULTIPLE, **task)
    copies = each_copy(with_shared_copies([validated], task))
    return np.mean([fitted(terms, copy, imputation=Imputation(method="none")) for copy in copies], axis=0)


def fitted(terms, rows, **task):
    return coefficients(run({"kind": "cox", "predictors": ["z", *terms]}, rows, **task))[-len(terms) :].to_numpy()


SHAPES = {
    "power": (lambda rows: 0.5 * rows.x**2, ["x^2"]),
    "cut": (lambda rows: 1.2 * (rows.x.abs() < 0.4), ["abs(x) < 0.4"]),
    "product": (lambda rows: 0.7 * rows.x * rows.z, ["x * z"]),
    "both missing": (lambda rows: rows.x * (2 * rows.treated - 1), ["x * (2 * treated - 1)"]),
    "logarithm": (lambda rows: 0.5 * np.log(rows.w + rows.x.abs()) * 2, ["ln(w + abs(x))"]),
}


@pytest.mark.parametrize("is_timed", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_fit_keeps_the_shape_of_an_effect(shape, is_timed):
    effect, terms = SHAPES[shape]
    whole, given = cohort(effect, is_timed)
    assert fitted(terms, given, imputation=FEW) == approx(fitted(terms, whole), rel=0.12)


def test_a_spline_keeps_its_odds_ratios():
    whole, given = cohort(SHAPES["power"][0], is_timed=False)
    settings = {"kind": "logistic", "predictors": ["z", {"term": "x", "knots": [-1.6, -0.5, 0.5, 1.6]}]}
    curves = [run(settings, rows, imputation=FEW).tables["effects"].query("term == 'x'") for rows in (given, whole)]
    assert curves[0].ratio.iloc[[0, -1]].to_numpy() == approx(curves[1].ratio.iloc[[0, -1]].to_numpy(), rel=0.15)


def test_a_studys_variable_keeps_its_effect():
    derived = {"middle": Derived(sql="abs(x + z) < 0.5")}
    whole, given = (with_derived(rows, derived) for rows in cohort(lambda rows: 1.2 * ((rows.x + rows.z).abs() < 0.5)))
    assert fitted(["middle"], given, imputation=FEW, derived=derived) == approx(fitted(["middle"], whole), rel=0.12)


@pytest.mark.parametrize("is_timed", [True, False])
@pytest.mark.parametrize(
    ("truth", "validated"), [(0.5, ("x^2", 0.5)), (0.5, ("x^2", 1.0)), (0, ("x^2", 0.5)), (0.5, ("x", 0.5))]
)
def test_the_copies_show_the_truth_whatever_the_equation_says(truth, validated, is_timed):
    whole, given = cohort(lambda rows: truth * rows.x**2, is_timed)
    terms = ["x", "x^2"]
    assert over_copies(equation(validated), given, terms) == approx(fitted(terms, whole), abs=0.06)


def test_a_curve_may_hold_in_one_subgroup_only():
    whole, given = cohort(lambda rows: 0.6 * rows.x**2 * (rows.group == "a"))
    terms = ["x^2 * (\"group\" = 'a')::int", "x^2 * (\"group\" = 'b')::int"]
    found = over_copies(equation(("x^2", 0.6)), given, terms, subgroups=["group"])
    assert found == approx(fitted(terms, whole), abs=0.07)


def test_an_effect_that_ends_at_the_horizon_is_not_averaged_with_later_years():
    whole, given = cohort(lambda rows: rows.x)
    random = np.random.default_rng(1)
    later = {"_time": 10 + random.exponential(10, len(whole)), "_status": 1}
    whole, given = (
        rows.assign(**{k: rows[k].mask(rows._time > 10, v) for k, v in later.items()}) for rows in (whole, given)
    )
    given["x"] = whole.x.mask(random.random(len(whole)) < 0.4)
    settings = {"kind": "cox", "predictors": ["z", "x"], "max_follow_up": 10}
    assert coefficients(run(settings, given, imputation=FEW)).x == approx(
        coefficients(run(settings, whole)).x, rel=0.07
    )


def test_the_outcome_model_is_coxs():
    rows, _ = cohort(SHAPES["product"][0], size=1500)
    x, outcome = np.vstack([np.ones(1500), rows.z, rows.x * rows.z]), OutcomeModel(rows, timed(30), [])
    for _ in range(20):
        outcome.fit(x, np.empty((0, 1500), int), np.ones(1500), np.full(3, 1e-6))
    theirs = CoxPHFitter().fit(rows[["z", "_time", "_status"]].assign(product=x[2]), "_time", "_status")
    assert outcome.responses[0].coefficients[1:] == approx(theirs.params_.to_numpy(), rel=0.01)


def test_tuning_people_teach_the_imputer_nothing():
    _, given = cohort(lambda rows: rows.x, is_timed=False, size=3000)
    train, tune = given[:1000], given[1000:].assign(x=lambda rows: -rows.x)
    task = replace(Task(train, tune, YES_NO), imputation=FEW)
    drawn = pd.concat(each_copy(with_draws(model(kind="coxnet", predictors=["z", "x"]), task, train)[0].train))
    assert drawn.x.corr(drawn._status) == approx(train.x.corr(train._status), abs=0.05)
