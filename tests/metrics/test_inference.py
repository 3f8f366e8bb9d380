import numpy as np
import pytest

from cohortrisk.metrics.inference import group_range, percentile_interval, wald_family, widen_extreme_shares


def normal_draws(random, truth, se=1.0, replicates=400):
    estimate = truth + se * random.normal(size=len(truth))
    return estimate[:, None] + np.column_stack([0 * truth, (se * random.normal(size=(replicates, len(truth)))).T])


def test_percentile_interval_skips_failures_until_half_have_failed():
    draws = np.array([[500, *range(1, 1000), *[np.nan] * 100], [500, *range(1, 400), *[np.nan] * 700]])
    lower, upper = percentile_interval(draws, np.inf)
    assert (lower[0], upper[0]) == pytest.approx((25, 975))
    assert np.isnan([lower[1], upper[1]]).all()


def test_few_clusters_widen_the_interval_to_students_t():
    draws = np.append(0, np.random.default_rng(0).normal(size=200_000))
    assert percentile_interval(draws, 10) == pytest.approx((-2.228, 2.228), abs=0.03)


def test_none_of_twenty_gets_wilsons_interval():
    assert widen_extreme_shares(*np.zeros(3), np.array(20)) == pytest.approx((0, 0.1611), abs=1e-4)


def test_range_of_equal_groups_holds_its_level_and_covers_zero():
    random = np.random.default_rng(0)
    results = [group_range(normal_draws(random, np.zeros(6), np.arange(1, 7)), np.inf) for _ in range(1000)]
    assert 0.03 < np.mean([result.p < 0.05 for result in results]) < 0.07
    assert 0.93 < np.mean([result.lower == 0 for result in results]) < 0.97


def test_range_of_unequal_groups_is_covered():
    random = np.random.default_rng(0)
    results = [group_range(normal_draws(random, np.array([0, 1, 2, 7.0])), np.inf) for _ in range(300)]
    assert np.mean([result.lower <= 7 <= result.upper for result in results]) > 0.95
    assert np.mean([result.p < 0.05 for result in results]) > 0.95


def test_adjustment_follows_the_correlation_of_the_replicates():
    draws = normal_draws(np.random.default_rng(0), np.zeros(5), replicates=20_000)
    draws += 2 - draws[:, :1]
    test, independent = wald_family(draws, np.inf)
    _, identical = wald_family(draws[[0] * 5], np.inf)
    assert independent == pytest.approx(1 - (1 - test.p) ** 5, abs=0.01)
    assert identical == pytest.approx(test.p[0], abs=0.005)
