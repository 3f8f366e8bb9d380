import numpy as np
import pytest

from cohortrisk.metrics.resampling import Resampler

ROWS = np.arange(600)


def test_counts_are_independent_poisson_draws():
    counts = Resampler(1, ROWS).block(ROWS, 1, 600).astype(float)
    assert (counts.mean(), counts.var(), (counts == 0).mean()) == pytest.approx((1, 1, np.exp(-1)), abs=0.01)
    for sums in (counts.sum(axis=0), counts.sum(axis=1)):
        assert sums.var() == pytest.approx(600, rel=0.2)


@pytest.mark.parametrize("design", [{}, {"cluster": ROWS // 10, "stratum": ROWS // 30}])
def test_counts_do_not_depend_on_the_block(design):
    resampler = Resampler(1, ROWS, **design)
    whole = resampler.block(ROWS, 1, 20)
    assert (resampler.block(ROWS[::7], 7, 9) == whole[::7, 6:15]).all()
    assert (resampler.counts(14) == whole[:, 13]).all()
    assert (Resampler(2, ROWS, **design).counts(14) != whole[:, 13]).any()


def test_a_person_has_one_count_whoever_else_is_there():
    counts = Resampler(1, [5, 9, 5, 2]).block(np.arange(4), 1, 50)
    assert (counts[0] == counts[2]).all()
    assert (counts[1] == Resampler(1, [9]).block(np.arange(1), 1, 50)).all()


def test_rao_wu_gives_the_textbook_variance_of_a_total():
    resampler = Resampler(1, ROWS, cluster=ROWS // 10 % 2, stratum=ROWS // 20)
    values = np.random.default_rng(0).normal(size=600)
    weights = resampler.block(ROWS, 1, 20_000) * resampler.scale[:, None]
    first, second = values.reshape(30, 2, 10).sum(axis=2).T
    assert (weights.sum(axis=0) == 600).all()
    assert (values @ weights).var() == pytest.approx(np.sum((first - second) ** 2), rel=0.03)
    assert resampler.degrees_of_freedom(ROWS) == 30


def test_a_lone_cluster_joins_the_next_stratum():
    resampler = Resampler(1, np.arange(5), cluster=[1, 1, 2, 1, 2], stratum=["a", "b", "b", "c", "c"])
    assert resampler.scale.tolist() == [1.5, 1.5, 1.5, 2, 2]


def test_records_without_a_cluster_are_sampled_by_person():
    resampler = Resampler(1, [0, 1, 2, 2, 3, 4], cluster=[1, 2, *[None] * 4], stratum=[1, 1, *[None] * 4])
    assert resampler.scale.tolist() == [2, 2, 1.5, 1.5, 1.5, 1.5]
