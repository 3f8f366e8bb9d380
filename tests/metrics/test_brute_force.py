"""The kernels against slow twins written straight from the definitions."""

import numpy as np
import pytest

from cohortrisk.metrics.concordance import concordances, rank
from cohortrisk.metrics.estimates import harrell_c
from cohortrisk.metrics.followup import Block, Followup
from cohortrisk.metrics.incidence import risk_by_group, risk_by_side
from cohortrisk.metrics.observed import influence_on_risk

HORIZON = 5


def aalen_johansen(time, status, weight):
    survival, risk = 1.0, 0.0
    for now in np.unique(time[(time <= HORIZON) & (weight > 0)]):
        at_risk = weight[time >= now].sum()
        risk += survival * weight[(time == now) & (status == 1)].sum() / at_risk
        survival *= 1 - weight[(time == now) & (status > 0)].sum() / at_risk
    return risk


def uncensored_before(moment, time, status, weight):
    chance = 1.0
    for now in np.unique(time[(time < moment) & (status == 0) & (weight > 0)]):
        lost = weight[(time == now) & (status == 0)].sum()
        chance *= 1 - lost / (lost + weight[time > now].sum())
    return chance


def all_pairs(time, status, risk, weight):
    time, status, risk, weight = (column[weight > 0] for column in (time, status, risk, weight))
    g = [uncensored_before(min(own, HORIZON), time, status, weight) for own in time]
    concordant, comparable = np.zeros(3), np.zeros(3)
    for case in np.flatnonzero((status == 1) & (time <= HORIZON)):
        for other in range(len(time)):
            outlasts = time[other] > time[case] or (time[other] == time[case] and status[other] == 0)
            died_first = status[other] == 2 and time[other] <= time[case]
            is_control = status[other] == 2 or time[other] > HORIZON or (time[other], status[other]) == (HORIZON, 0)
            uno = outlasts / g[case] ** 2 + died_first / (g[case] * g[other])
            pair = np.array([uno, outlasts or died_first, is_control / (g[case] * g[other])])
            comparable += pair * weight[case] * weight[other]
            concordant += pair * weight[case] * weight[other] * (np.sign(risk[case] - risk[other]) + 1) / 2
    with np.errstate(invalid="ignore"):
        return concordant / comparable


@pytest.fixture(params=range(40))
def sample(request):
    """Few records with many ties, in time order, with a block of resample counts."""
    random = np.random.default_rng(request.param)
    size = random.integers(3, 40)
    time, status = random.integers(0, 8, size).astype(float), random.integers(0, 2 + request.param % 2, size)
    followup, order = Followup.sort(time, status, HORIZON, random.uniform(0.2, 3, size))
    block = Block(followup, random.poisson(1, (size, 3)).astype(np.uint8))
    return time[order], status[order], random.integers(0, 6, size) / 5, block, (block.weight * block.counts.T)


def test_concordances(sample):
    time, status, risk, block, weights = sample
    expected = np.transpose([all_pairs(time, status, risk, weight) for weight in weights])
    assert concordances(block, rank(risk)) == pytest.approx(expected, nan_ok=True)


def test_concordances_take_any_block_of_weights(sample):
    _, _, risk, block, weights = sample
    fractional = Block(block.followup, weights.T / block.weight[:, None] * 0.37)
    assert concordances(fractional, rank(risk)) == pytest.approx(concordances(block, rank(risk)), nan_ok=True)


def test_observed_risk_equals_the_censoring_weighted_share_of_events(sample):
    time, status, _, block, weights = sample
    assert block.observed == pytest.approx([aalen_johansen(time, status, weight) for weight in weights])
    assert block.complete_sums(block.followup.is_event)[0] == pytest.approx(block.observed * block.total)


def test_risk_within_groups_and_on_each_side_of_thresholds(sample):
    time, status, risk, block, weights = sample
    thresholds = np.array([0.1, 0.4, 0.45, 0.9])
    reached = np.searchsorted(thresholds, risk, "right").astype(np.int32)
    (_, by_group), (totals, by_side) = risk_by_group(block, reached, 5), risk_by_side(block, reached, 4)
    for column, weight in enumerate(weights):
        for index, threshold in enumerate(thresholds):
            assert by_group[index, column] == pytest.approx(aalen_johansen(time, status, weight * (reached == index)))
            for side, within in enumerate([weight * (risk < threshold), weight * (risk >= threshold)]):
                assert totals[side, index, column] == pytest.approx(within.sum())
                assert by_side[side, index, column] == pytest.approx(aalen_johansen(time, status, within))


def test_influence_is_the_derivative_of_the_observed_risk(sample):
    time, status, _, block, _ = sample
    risk, influence = influence_on_risk(block.followup.state, block.weight)
    nudged = [aalen_johansen(time, status, block.weight + 1e-7 * row) for row in np.eye(len(time))]
    assert influence == pytest.approx((np.array(nudged) - risk) / 1e-7, abs=1e-5)


def test_a_concordance_without_a_horizon_reads_the_times():
    # The early drop-out pairs with nobody, and the later of two events has the higher risk.
    assert harrell_c([1, 2, 3, 4], [0, 1, 1, 0], [0.9, 0.4, 0.5, 0.1], np.inf) == pytest.approx(2 / 3)


@pytest.mark.parametrize("distinct", [1, 7, 10**9])
def test_tied_risks_keep_their_order(distinct):
    risk = np.random.default_rng(0).integers(distinct, size=5000) / distinct
    assert rank(risk).order.tolist() == np.argsort(risk, kind="stable").tolist()
