"""The out-of-bag correction for optimism, and intervals that allow for the noise in a fit."""

import numpy as np
import pandas as pd
import pytest
from metrics_helpers import estimates, simulate
from pytest import approx
from scipy.special import expit, logit

from cohortrisk.errors import InputError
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
    counts = np.array([Resampler(1, records.person).counts(number) for number in range(1, 81)])
    refits, is_out = np.array([learn(row) for row in counts]), counts == 0
    errors = np.ma.array((records.status.to_numpy() - refits) ** 2, mask=~is_out | (is_out.cumsum(axis=0) > 10))
    mean_auc = np.mean([auc(records.status[out], risk[out]) for risk, out in zip(refits, is_out, strict=True)])
    found = estimates(validate(records, learn, refits=80, metrics=["auc", "brier"]), "fitted")
    assert found.auc == approx(mean_auc, abs=1e-9)
    assert found.brier == approx(errors.mean(axis=0).mean(), abs=1e-9)


def test_an_unsteady_learner_gets_no_credit_for_the_mean_of_its_refits():
    records = yes_no()

    def learn(weight):
        random = np.random.default_rng(int(weight @ np.arange(SIZE)))
        return expit(logit(records.true.to_numpy()) + random.normal(size=SIZE))

    tables = validate(records, learn, models=("true", "fitted"))
    assert estimates(tables, "fitted").calibration_slope < 0.6 < 0.85 < estimates(tables).calibration_slope


def test_each_model_gets_its_own_correction():
    records = yes_no()
    steady = group_means(records, pd.qcut(records.noisy, 20, labels=False).to_numpy())
    learners, resampler = {"regression": steady, "tree": memorizer(records)}, Resampler(1, records.person)
    refits = [(n, {name: learn(resampler.counts(n)) for name, learn in learners.items()}) for n in range(1, 31)]
    records = records.assign(**{name: learn(np.ones(SIZE)) for name, learn in learners.items()})
    settings = {"time": None, "person": "person", "refits": refits, "replicates": 100, "metrics": ["auc", "nri"]}
    mixed, harrell, out_of_bag = (
        evaluate(records, list(learners), optimism=method, regressions=["regression"], **settings)
        for method in ("by_model", "harrell", "out_of_bag")
    )
    assert estimates(mixed, "regression").auc == approx(estimates(harrell, "regression").auc)
    assert estimates(mixed, "tree").auc == approx(estimates(out_of_bag, "tree").auc)
    nri = [tables["contrasts"].set_index("metric").estimate.nri for tables in (mixed, out_of_bag)]
    assert nri[0] == approx(nri[1])
    # The regression's interval reaches down as far as one around its out-of-bag estimate.
    apparent = evaluate(records, ["regression"], **settings | {"refits": None})["metrics"].iloc[0]
    lower, upper = (estimates(mixed, "regression", column=limit).auc for limit in ("lower", "upper"))
    assert lower == approx(estimates(out_of_bag, "regression").auc + apparent.lower - apparent.estimate)
    assert upper == approx(estimates(harrell, "regression").auc + apparent.upper - apparent.estimate)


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


@pytest.mark.parametrize("regressions", [[], ["fitted"]])
def test_a_site_is_corrected_as_a_subgroup_is(regressions):
    records = yes_no()
    learn = group_means(records, pd.qcut(records.noisy, 10, labels=False).to_numpy())
    as_site, as_subgroup = (
        estimates(validate(records, learn, refits=20, regressions=regressions, **role), "fitted", "sex=male")
        for role in ({"sites": "sex"}, {"subgroups": ["sex"]})
    )
    assert {"auc", "calibration_slope", "oe_ratio"} <= set(as_site.index) < set(as_subgroup.index)
    assert as_site.to_numpy() == approx(as_subgroup[as_site.index].to_numpy())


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


def test_cross_validation_has_nadeau_and_bengios_correction():
    records = yes_no().assign(fold=lambda rows: rows.person % 5)
    settings = {"time": None, "person": "person", "fold": "fold", "subgroups": ["sex"]}
    settings["metrics"] = ["auc", "brier", "calibration_slope"]
    plain, widened = (
        evaluate(records, ["true", "noisy"], learners=learners, replicates=100, **settings)
        for learners in ([], ["noisy"])
    )
    corrected = np.sqrt((1 / 5 + 1 / 4) / (1 / 5))
    ratios = widened["metrics"].assign(se=widened["metrics"].se / plain["metrics"].se)
    is_widened = (ratios.model == "noisy") & (ratios.metric != "brier")
    assert ratios.se.to_numpy() == approx(np.where(is_widened, corrected, 1))
    ratios = widened["contrasts"].assign(se=widened["contrasts"].se / plain["contrasts"].se).dropna(subset="se")
    assert {"model", "gap"} <= set(ratios.contrast)
    assert ratios.se.to_numpy() == approx(np.where(ratios.contrast == "model", corrected, 1))
    assert widened["metrics"].estimate.equals(plain["metrics"].estimate)


def test_a_model_is_called_better_only_by_the_corrected_interval():
    records = yes_no().assign(fold=lambda rows: rows.person % 5)
    settings = {"time": None, "person": "person", "fold": "fold", "metrics": ["auc"], "replicates": 200}
    for size in range(200, SIZE, 50):
        plain = evaluate(records[:size], ["true", "noisy"], learners=[], **settings)
        if "better_model" in set(plain["findings"].kind):
            break
    assert "better_model" in set(plain["findings"].kind)
    assert "better_model" not in set(evaluate(records[:size], ["true", "noisy"], **settings)["findings"].kind)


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


@pytest.mark.parametrize("regressions", [[], ["fitted"]])
def test_internal_and_external_validation_together_equal_each_alone(regressions):
    records = yes_no(size=3000)
    trained, group = (records.person < 2000).to_numpy(), pd.qcut(records.noisy, 20, labels=False).to_numpy()

    def learn(weight):
        return group_means(records, group)(weight * trained)

    populations = {"inside": trained, "outside": ~trained, "all": np.ones(3000, bool)}
    both = validate(records, learn, trained=trained, populations=populations, regressions=regressions)["metrics"]
    inside = validate(records[trained], group_means(records[trained], group[trained]), regressions=regressions)
    inside, brier = inside["metrics"], both[both.metric == "brier"].set_index("population").estimate
    assert brier["all"] == approx((2 * brier.inside + brier.outside) / 3, abs=1e-4)
    outside = records.assign(fitted=learn(np.ones(3000)))[~trained]
    outside = evaluate(outside, ["fitted"], time=None, person="person", replicates=100)["metrics"]
    values = ["estimate", "lower", "upper", "apparent"]
    for population, alone in {"inside": inside, "outside": outside}.items():
        found = both[both.population == population]
        assert found[values].to_numpy() == approx(alone[values].to_numpy(), nan_ok=True, abs=1e-6)
    with pytest.raises(InputError, match="pass the training rows alone"):
        validate(records, learn, trained=trained, optimism="harrell")
