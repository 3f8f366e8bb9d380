"""Imputation keeps exact relations and a model's domain, and refuses what the measured values cannot tell."""

import numpy as np
import pandas as pd
import pytest
from models_helpers import PCE, coefficients, model, people, risks, run, timed
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.models.imputation import Imputation
from cohortrisk.models.missing.copies import each_copy
from cohortrisk.models.missing.drawn import with_draws, with_shared_copies
from cohortrisk.models.task import Task
from cohortrisk.study.checks import check_can_be_imputed
from cohortrisk.study.variables import Derived, with_derived

METHODS = ["conditional", "multiple", "training", "scored", "term_means"]
FEW = Imputation(draws=5)


def with_gaps(rows, names, share=0.15, together=False):
    random = np.random.default_rng(0)
    visit = random.random(len(rows))
    return rows.assign(**{n: rows[n].mask((visit if together else random.random(len(rows))) < share) for n in names})


def lipids(size=1200):
    rows, random = people(size, event_rate=0.04), np.random.default_rng(3)
    rows = rows.assign(ldl=random.normal(130, 30, size).round(), tg=random.uniform(60, 300, size).round())
    rows = rows.eval("tc = hdl + ldl + tg / 5").eval("ratio = tc / hdl").eval("sbp_kpa = sbp / 7.5")
    grade = pd.cut(rows.sbp, [0, 120, 140, 300], labels=["normal", "raised", "high"]).astype(str).astype("category")
    return rows.assign(grade=grade, label=grade.cat.rename_categories(str.upper), high=(rows.sbp > 140) * 1.0)


def scored(settings, rows, method, **task):
    rule = Imputation(method=method)
    shared = Task(rows, None, timed(10), imputation=rule, **task)
    given = with_shared_copies([model(**settings)], shared) if method == "multiple" else rows
    return run(settings, rows, given, imputation=rule, **task)


RELATIONS = {
    "sum": (["hdl", "ldl", "tg", "tc"], lambda rows: np.isclose(rows.tc, rows.hdl + rows.ldl + rows.tg / 5)),
    "ratio": (["hdl", "tc", "ratio"], lambda rows: np.isclose(rows.ratio, rows.tc / rows.hdl)),
    "unit": (["sbp", "sbp_kpa"], lambda rows: np.isclose(rows.sbp, 7.5 * rows.sbp_kpa)),
    "yes or no": (["sbp", "high"], lambda rows: rows.high == (rows.sbp > 140)),
    "bands": (["sbp", "grade"], lambda rows: (rows.grade == "high") == (rows.sbp > 140)),
    "labels": (["grade", "label"], lambda rows: rows.grade.str.upper() == rows.label),
}


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("relation", RELATIONS)
def test_every_copy_keeps_an_exact_relation(relation, together):
    (names, holds), whole = RELATIONS[relation], lipids()
    rows = with_gaps(whole, names, 0.25, together)
    task = Task(rows, None, timed(10), imputation=FEW)
    task, scored, _ = with_draws(model(kind="cox", predictors=["age", *names]), task, rows)
    copies = pd.concat([*each_copy(task.train), *each_copy(scored)])
    assert holds(copies).all()
    numbers = whole[names].select_dtypes("number")
    assert copies[list(numbers)].std().to_numpy() == approx(numbers.std().to_numpy(), rel=0.06)


def test_a_value_that_follows_from_rounded_ones_is_worked_out():
    whole = lipids().assign(ratio=lambda rows: rows.ratio.round(1))
    settings = {"kind": "cox", "predictors": ["age", "hdl", "tc", "ratio"]}
    rows = with_gaps(whole, ["ratio"], 0.4)
    (copy, *_) = each_copy(with_draws(model(**settings), Task(rows, None, timed(10), imputation=FEW), rows)[0].train)
    assert copy.ratio.to_numpy() == approx(whole.ratio, abs=0.07)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("is_timed", [True, False])
@pytest.mark.parametrize("terms", [["hdl", "ldl", "tg", "tc"], ["ln(hdl)", "ln(tc)", "ln(ratio)"]])
def test_a_term_that_adds_nothing_is_left_out_as_with_complete_rows(method, is_timed, terms):
    whole, settings = lipids() if is_timed else lipids().drop(columns="_time"), {"kind": "cox", "predictors": terms}
    rows = with_gaps(whole, ["hdl", "ldl", "tg", "tc", "ratio"])
    found, right = run(settings, rows, imputation=Imputation(method=method, draws=3)), run(settings, whole)
    assert list(coefficients(found).index) == list(coefficients(right).index)
    assert found.notes[0] == right.notes[0]


def test_terms_that_coincide_only_where_another_input_was_measured_are_kept():
    rows = people(1500).assign(dose=lambda rows: rows.hdl.where(rows.smoker == 1))
    settings = {"kind": "cox", "predictors": ["age", "smoker", "dose"], "interactions": [["age", "smoker"]]}
    assert len(coefficients(run(settings, rows, imputation=Imputation(draws=2, extrapolate="dose")))) == 4


def albumin(size=1200):
    """Below the limit of detection, a result is written as zero."""
    rows, random = people(size), np.random.default_rng(2)
    uacr = np.exp(random.normal(2.5 + rows._status, 1.5)).round(1)
    return rows.assign(uacr=uacr * (uacr >= 5))


def equation(term, *inputs, where=None):
    formula = {"form": "cox", "baseline_survival": 0.95, "coefficients": {term: 0.3}, "where": where}
    about = {"format": 1, "label": "E", "citation": "", "outcome": "", "verification": "", "horizon": 10}
    return {"kind": "equation", "equation": about | {"inputs": {name: {} for name in inputs}, "formula": formula}}


@pytest.mark.parametrize("method", METHODS[:4])
@pytest.mark.parametrize(
    "settings",
    [
        equation("ln(uacr)", "uacr"),
        equation("1 / uacr", "uacr"),
        equation("sqrt(uacr - 150)", "uacr"),
        equation("log_uacr", "log_uacr"),
        {"kind": "cox", "predictors": ["age", "ln(uacr)"]},
    ],
)
def test_a_missing_value_is_scored_and_a_measured_one_outside_the_domain_is_not(settings, method):
    derived, whole = {"log_uacr": Derived(sql="ln(uacr)")}, albumin()
    rows = with_derived(with_gaps(whole, ["uacr"], 0.3), derived)
    is_outside = np.isnan(risks(settings, with_derived(whole, derived), imputation=Imputation(method="none")))
    found = scored(settings, rows, method, derived=derived).predictions
    assert list(found.risk.isna()) == list(is_outside & rows.uacr.notna())
    assert method != "multiple" or np.isfinite(np.stack(found.copies.dropna())).all()


@pytest.mark.parametrize("method", METHODS[:2])
def test_draws_stay_within_a_domain_of_two_inputs_or_of_a_category(method):
    rows = people(800).query("sbp < 160").assign(low=lambda rows: rows.sbp - rows.index % 25 - 1)
    rows = with_gaps(rows, ["sbp", "low", "sex"])
    assert scored(equation("ln(sbp - low)", "sbp", "low"), rows, method).predictions.risk.notna().all()
    found = scored(equation("age / 60", "age", "sex", where="sex = 'male'"), rows, method).predictions
    assert list(found.risk.isna()) == list(rows.sex == "female")


def test_one_models_domain_does_not_change_the_copies_of_another():
    whole, models = albumin(3000), [model(**equation(term, "uacr")) for term in ("ln(uacr)", "ln(uacr + 1)")]
    task = Task(with_gaps(whole, ["uacr"], 0.4), None, timed(10), imputation=Imputation(method="multiple", draws=5))
    copies = pd.concat(each_copy(with_shared_copies(models, task)))
    assert (copies.uacr == 0).mean() == approx((whole.uacr == 0).mean(), abs=0.02)


def test_training_rows_with_one_value_do_not_give_it_to_the_scored_people():
    train, whole = people(500).assign(smoker=0.0), people(1000, seed=2)
    rows = with_gaps(whole, ["smoker"], 0.5)
    lacking = rows.smoker.isna()
    assert risks(PCE, train, rows)[lacking].mean() == approx(risks(PCE, train, whole)[lacking].mean(), rel=0.04)


def check(rows, settings=None, places=(), derived=None, **rule):
    settings = settings or {"kind": "cox", "predictors": ["age", "dose"]}
    check_can_be_imputed(rows, {"one": model(**settings)}, Imputation(**rule), derived or {}, {}, places)


def with_dose(size=1500):
    random = np.random.default_rng(7)
    status = pd.Categorical(random.choice(["never", "former", "current"], size))
    drinks = random.poisson(8, size) * (random.random(size) < 0.6) * 1.0
    return people(size).assign(dose=random.integers(1, 40, size) * 1.0, status=status, drinks=drinks)


@pytest.mark.parametrize("also_missing", [0, 0.3])
@pytest.mark.parametrize(
    ("skipped", "where"),
    [
        ("smoker == 0", "smoker = 0"),
        ("status == 'never'", "status = 'never'"),
        ("status != 'current'", "status = 'former' or status = 'never'"),
        ("smoker == 0 and sex == 'female'", "sex = 'female' and smoker = 0"),
        ("drinks == 0", "drinks = 0"),
        ("age < 55", "age < 55"),
    ],
)
def test_a_skipped_question_is_refused_with_a_remedy_that_works(skipped, where, also_missing):
    rows = with_gaps(with_dose(), ["dose"], also_missing)
    rows["dose"] = rows.dose.mask(rows.eval(skipped))
    with pytest.raises(InputError, match=f"'dose' is missing in all .* rows where {where},.*`if_missing: 0`"):
        check(rows)
    check(rows, fill={"values": {"dose": 0}, "where": where})
    check(rows, extrapolate="dose")
    check(rows, method="none")


def test_a_skip_is_found_behind_strays_a_studys_variable_and_another_cohort():
    rows = with_dose(3000).assign(cohort=["a", "b"] * 1500)
    rows["dose"] = rows.dose.mask((rows.smoker == 0) & (rows.cohort == "b") & (rows.index > 9))
    derived = {"packs": Derived(sql="dose / 20")}
    with pytest.raises(InputError, match=r"In 'b', 'dose' is missing in [0-9,]+ of the [0-9,]+ rows where smoker = 0"):
        check(with_derived(rows, derived), {"kind": "cox", "predictors": "packs"}, derived=derived, method="training")


@pytest.mark.parametrize("seed", range(10))
def test_values_missing_at_random_are_not_taken_for_a_skip(seed):
    rows, random = with_dose(300 * (seed + 1)), np.random.default_rng([1, seed, 1])
    chance = 1 / (1 + np.exp((rows.age - 60) / 5 - 1.5 * rows.smoker))
    check(rows.assign(dose=rows.dose.mask(random.random(len(rows)) < chance)))


def test_a_site_or_a_cohort_may_never_measure_an_input():
    rows = with_dose().assign(cohort=["a", "b"] * 750)
    check(rows.assign(dose=rows.dose.mask((rows.status == "never") | (rows.cohort == "a"))), places=["status"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("name", "kept"), [("smoker", 1), ("smoker", 0), ("race", "white")])
def test_one_value_is_never_given_to_everyone(name, kept, method):
    rows = people(300).pipe(lambda rows: rows.assign(**{name: rows[name].where(rows[name] == kept)}))
    with pytest.raises(InputError, match=f"'{name}' is '?{kept}'? in all .* rows that have it.*`if_missing: no`"):
        check(rows, PCE, method=method)


def test_a_fit_refuses_a_ticked_box_and_leaves_out_a_constant():
    rows, settings = people(600), {"kind": "cox", "predictors": ["age", "smoker"]}
    ticked = rows.assign(smoker=rows.smoker.where(rows.smoker == 1))
    for given in (ticked, pd.concat([rows, ticked.assign(cohort="other")], ignore_index=True)):
        with pytest.raises(InputError, match="'smoker' is 1 in all"):
            check(given, settings)
    constant = with_gaps(rows.assign(smoker=1.0), ["smoker"])
    check(constant, settings)
    assert run(settings, constant).notes == ["Current smoker is constant in the training rows, so it is left out."]
