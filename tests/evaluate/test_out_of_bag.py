"""The default correction for optimism, and intervals that allow for the noise in a fit."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, simulate
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.evaluate.cells import Cell, Estimates
from cohortrisk.evaluate.cross_validation import widen
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.estimates import auc
from cohortrisk.metrics.resampling import Resampler

SIZE = 1500


def yes_no(seed=0, size=SIZE):
    records = simulate(size, seed)
    return records.assign(status=(np.random.default_rng(seed + 99).random(size) < records.true).astype(int))


def validate(records, learn, refits=40, models=("fitted",), **settings):
    """`learn` turns training weights into everyone's risk."""
    resampler = Resampler(1, records.person)
    again = [(number, {"fitted": learn(resampler.counts(number))}) for number in range(1, refits + 1)]
    records = records.assign(fitted=learn(np.ones(len(records))))
    defaults = {"time": None, "person": "person", "replicates": 100, "refits": again}
    return evaluate(records, list(models), **defaults | settings)


def group_means(records, group):
    def learn(weight):
        return (np.bincount(group, weight * records.status) / np.bincount(group, weight))[group]

    return learn


def memorizer(records):
    """Noise for anyone new, and half-way to the outcome for anyone seen."""

    def learn(weight):
        noise = np.random.default_rng(int(weight @ np.arange(len(weight)))).uniform(0.05, 0.4, len(weight))
        return np.where(weight > 0, (noise + records.status) / 2, noise)

    return learn


def test_a_learner_that_remembers_outcomes_gets_no_credit_in_any_table():
    records = yes_no()
    tables = validate(records, memorizer(records), thresholds=[0.5])
    assert estimates(tables, "fitted", column="apparent").auc == 1
    found = estimates(tables, "fitted")
    assert found.auc == approx(0.5, abs=0.02)
    assert found.ipa < 0
    assert found.net_benefit == approx(0, abs=0.002)
    assert np.ptp(tables["calibration_curve"].observed) < 0.12
    curves = tables["threshold_curves"]
    assert (1 - curves.fnr).to_numpy() == approx(curves.fpr.to_numpy(), abs=0.08)


def test_harrells_method_flatters_it():
    records = yes_no()
    assert estimates(validate(records, memorizer(records), optimism="harrell"), "fitted").auc > 0.75


def test_equals_brute_force():
    records = yes_no()
    learn = group_means(records, pd.qcut(records.noisy, 6, labels=False).to_numpy())
    counts = np.array([Resampler(1, records.person).counts(number) for number in range(1, 41)])
    fitted, refits = learn(np.ones(SIZE)), np.array([learn(row) for row in counts])
    odds = refits / (1 - refits)
    means = refits.mean(axis=1, keepdims=True)
    levelled = odds * (fitted.mean() / (1 - fitted.mean())) / (means / (1 - means))
    held_out = np.ma.array(levelled / (1 + levelled), mask=counts > 0).mean(axis=0).filled()

    each = list(zip(refits, np.log(odds), counts == 0, strict=True))
    mean_auc = np.mean([auc(records.status[out], risk[out]) for risk, _, out in each])
    spread = np.mean([log_odds[out].var() for _, log_odds, out in each])
    dilution = np.sqrt(spread / np.log(held_out / (1 - held_out)).var())
    found = estimates(validate(records, learn), "fitted")
    assert 1 < dilution < 1.2
    assert found.auc == approx(NormalDist().cdf(dilution * NormalDist().inv_cdf(mean_auc)), abs=1e-9)
    assert found.brier == approx(np.mean((records.status - held_out) ** 2), abs=1e-9)


def test_a_stable_learner_gets_its_leave_one_out_brier_score():
    records = yes_no()
    group = pd.qcut(records.noisy, 30, labels=False).to_numpy()
    left_out = (np.bincount(group, records.status)[group] - records.status) / (np.bincount(group)[group] - 1)
    tables = validate(records, group_means(records, group), refits=200, metrics=["brier"], detail=False)
    exact = np.mean((records.status - left_out) ** 2)
    optimism = exact - estimates(tables, "fitted", column="apparent").brier
    assert estimates(tables, "fitted").brier == approx(exact, abs=optimism / 10)


def test_people_with_the_same_inputs_stay_tied():
    records = yes_no()
    learn = group_means(records, (records.sex == "male").to_numpy(int))
    tables = validate(records, learn, subgroups=["sex"], metrics=["auc"])
    assert estimates(tables, "fitted", "sex=male").auc == approx(0.5)


def test_a_fixed_model_is_left_as_it_is_and_contrasts_use_corrected_values():
    records = yes_no()
    tables = validate(records, memorizer(records), models=("true", "fitted"))
    alone = evaluate(records, ["true"], time=None, person="person", replicates=100)
    for column in ("estimate", "lower", "upper"):
        assert estimates(tables, column=column).equals(estimates(alone, column=column))
    difference = tables["contrasts"].set_index("metric").loc["auc"]
    assert difference.estimate == approx(estimates(tables, "fitted").auc - estimates(tables).auc)
    assert difference.upper < 0 < difference.apparent


def test_too_few_refits_give_no_number():
    records = yes_no()
    tables = validate(records, memorizer(records), refits=3)
    assert set(tables["metrics"].status) == {"not_estimable"}
    assert set(tables["metrics"].note) == {"too few refitted replicates give a risk for people whom they left out"}
    assert not len(tables.get("calibration_curve", []))


def test_the_order_of_refits_changes_nothing():
    records = yes_no()
    learn, resampler = memorizer(records), Resampler(1, records.person)
    backward = [(number, {"fitted": learn(resampler.counts(number))}) for number in range(40, 0, -1)]
    given = records.assign(fitted=learn(np.ones(SIZE)))
    tables = evaluate(given, ["fitted"], time=None, person="person", replicates=0, refits=backward)
    assert estimates(tables, "fitted").to_numpy() == approx(estimates(validate(records, learn), "fitted").to_numpy())


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="Did you mean 'harrell'"):
        evaluate(yes_no(), ["true"], time=None, optimism="harrel")


def test_cross_validation_doubles_the_variance_of_fitted_noise_alone():
    records = yes_no(size=6000).assign(fold=lambda rows: rows.person % 5, noise=lambda rows: rows.true.to_numpy()[::-1])
    settings = {"time": None, "person": "person", "fold": "fold", "metrics": ["auc"], "detail": False}
    plain, widened = (
        evaluate(records, ["true", "noise"], learners=learners, **settings)["metrics"].set_index("model").se
        for learners in ([], ["true", "noise"])
    )
    assert widened.noise / plain.noise == approx(np.sqrt(2), rel=0.05)
    assert 1 < widened.true / plain.true < 1.1


def test_widening_adds_its_share_of_variance_and_keeps_models_paired():
    random = np.random.default_rng(0)
    shared = 0.7 + 0.02 * random.normal(size=4001)
    cell = Cell(np.arange(1), {}, np.inf)
    for model in ("a", "b", "fixed"):
        cell.estimates[model,] = Estimates.empty([("auc", None), ("oe_ratio", None)], 4000)
        cell.estimates[model,].draws[:] = shared
    widen([cell], {"a": 0.5, "b": 0.5})
    a, b, fixed = (one.draws for one in cell.estimates.values())
    assert a[0, 0] == shared[0]
    assert a[0].var() == approx(1.5 * shared.var(), rel=0.05)
    assert np.cov(a[0], fixed[0])[0, 1] == approx(shared.var(), rel=0.05)
    assert (a == b).all()
    assert (a[1] == shared).all()
    assert (fixed == shared).all()


def test_stability_equals_brute_force():
    records = yes_no().assign(weight=np.random.default_rng(3).uniform(0.5, 2, SIZE))
    learn = group_means(records, pd.qcut(records.noisy, 10, labels=False).to_numpy())
    fitted = learn(np.ones(SIZE))
    refits = np.array([learn(Resampler(1, records.person).counts(number)) for number in range(1, 41)])
    moves, switches = np.abs(refits - fitted).mean(axis=0), ((refits >= 0.2) != (fitted >= 0.2)).mean(axis=0)
    tables = validate(records, learn, models=("true", "fitted"), weight="weight", subgroups=["sex"], thresholds=[0.2])
    found = tables["stability"].set_index(["subgroup", "group"])
    assert set(found.model) == {"fitted"}
    for key, own in {"all": np.ones(SIZE, bool), "sex=male": (records.sex == "male").to_numpy()}.items():
        expected = [np.average(one[own], weights=records.weight[own]) for one in (fitted, moves, switches)]
        assert found.loc[(key, 0), ["mean_risk", "mape", "switched"]].tolist() == approx(expected)
    fifths = found.loc["all"].drop(0)
    assert fifths.n.sum() == SIZE
    assert fifths.mean_risk.is_monotonic_increasing
    assert fifths.mape.iloc[-1] > fifths.mape.iloc[0]


def test_the_mean_move_of_a_share_is_that_of_a_binomial():
    records = yes_no()
    tables = validate(records, group_means(records, np.zeros(SIZE, int)), refits=300, metrics=["brier"])
    error = np.sqrt(records.status.var() / SIZE)
    assert tables["stability"].mape[0] == approx(error * np.sqrt(2 / np.pi), rel=0.1)


def test_internal_and_external_validation_together_equal_each_alone():
    records = yes_no(size=3000)
    trained, group = (records.person < 2000).to_numpy(), pd.qcut(records.noisy, 20, labels=False).to_numpy()

    def learn(weight):
        return group_means(records, group)(weight * trained)

    both = validate(records, learn, trained=trained, populations={"inside": trained, "outside": ~trained})["metrics"]
    inside = validate(records[trained], group_means(records[trained], group[trained]))["metrics"]
    outside = records.assign(fitted=learn(np.ones(3000)))[~trained]
    outside = evaluate(outside, ["fitted"], time=None, person="person", replicates=100)["metrics"]
    values = ["estimate", "lower", "upper", "apparent"]
    for population, alone in {"inside": inside, "outside": outside}.items():
        found = both[both.population == population]
        assert found[values].to_numpy() == approx(alone[values].to_numpy(), nan_ok=True, abs=1e-6)
    with pytest.raises(InputError, match="pass the training rows alone"):
        validate(records, learn, trained=trained, optimism="harrell")
