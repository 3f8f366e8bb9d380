"""Shifts in the latest period, and periods whose outcomes are still coming in."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import cohortrisk
from cohortrisk.errors import InputError
from cohortrisk.evaluate.awaited import OutcomeIs, outcome_states


def hospital(sizes=(1000,) * 7, seed=0):
    random, size = np.random.default_rng(seed), sum(sizes)
    risk = random.beta(2, 8, size)
    quarters = np.repeat([f"{2020 + at // 4}-Q{at % 4 + 1}" for at in range(len(sizes))], sizes)
    return pd.DataFrame({"risk": risk, "status": 1.0 * (random.random(size) < risk), "quarter": quarters})


def evaluated(rows, **settings):
    usual = {"time": None, "periods": "quarter", "thresholds": [0.3], "replicates": 200, "detail": False}
    return cohortrisk.evaluate(rows, ["risk"], **usual | settings)


def shifts(rows, **settings):
    return evaluated(rows, **settings).findings.query("kind == 'shift'").set_index("reason")


def test_a_shift_is_the_latest_period_against_the_four_before_it():
    rows = hospital().assign(weight=lambda rows: 1 + rows.index % 3)
    rows.loc[:1999, "risk"] /= 3
    rows.loc[6000:, "risk"] /= 2
    shift = shifts(rows, status=None, weight="weight").loc["mean_score"]
    latest, before = (np.average(part.risk, weights=part.weight) for part in (rows[6000:], rows[2000:6000]))
    assert (shift.subgroup_estimate, shift.versus_estimate, shift.estimate) == approx((latest, before, latest - before))
    assert (shift.period, shift.versus_period, shift.n, shift.versus_n) == ("2021-Q3", "2020-Q3 to 2021-Q2", 1000, 4000)
    assert shift.lower < -0.1 < shift.upper < -0.09 and shift.p_adjusted < 0.001


def test_a_change_that_is_sure_but_slight_is_no_shift():
    rows = hospital((20_000,) * 3)
    is_latest = rows.index >= 40_000
    rows["risk"] = rows.risk.mask(is_latest, rows.risk * 0.9).mask(is_latest & (rows.index % 12 == 0))
    assert shifts(rows, status=None, thresholds=[]).empty


def test_a_period_that_has_just_begun_joins_the_one_before():
    rows = hospital((1000,) * 5 + (6,))
    rows.loc[4000:, "risk"] = np.nan
    assert shifts(rows).period.to_dict() == {"share_unscored": "2021-Q1 to 2021-Q2"}


def test_a_score_around_zero_is_judged_by_its_spread():
    rows = hospital((20_000,) * 3).assign(risk=lambda rows: rows.risk - 0.2 + 0.01 * (rows.index >= 40_000))
    settings = {"status": None, "scores": {"risk": []}, "thresholds": []}
    assert shifts(rows, **settings).empty
    assert list(shifts(rows.assign(risk=rows.risk + 0.04 * (rows.index >= 40_000)), **settings).index) == ["mean_score"]


def test_outcomes_that_are_not_in_leave_the_level_as_it_was_and_the_period_in_view():
    rows = hospital()
    waiting = rows.assign(status=rows.status.mask((rows.index >= 6000) & (rows.status == 0) | (rows.index == 5)))
    found, earlier = (
        evaluated(one).metrics.set_index(["subgroup", "metric"]) for one in (waiting, rows[:6000].drop(5))
    )
    assert found.estimate["all"].to_numpy() == approx(earlier.estimate["all"].to_numpy(), nan_ok=True)
    assert found.estimate["quarter=2021-Q3", "expected"] == approx(rows.risk[6000:].mean())
    with pytest.raises(InputError, match="status"):
        evaluated(waiting, periods=None)


@pytest.mark.parametrize(
    ("unknown", "first_awaited"),
    [
        ([10, 12, 9, 14, 0], None),
        ([10, 12, 9, 400, 0], 3),
        ([10, 300, 700, 1000, 5], 1),
        ([300, 310, 290, 305, 2], None),
    ],
)
def test_the_periods_that_wait_are_the_last_with_more_unknown_outcomes_than_before(unknown, first_awaited):
    sizes = [1000, 1000, 1000, 1000, 5]
    period = np.repeat(np.arange(5), sizes)
    is_unknown = np.concatenate([np.arange(size) < count for size, count in zip(sizes, unknown, strict=True)])
    states = outcome_states(period, is_unknown, np.arange(period.size) % 5 == 0, np.inf)
    assert min(period[states == OutcomeIs.AWAITED], default=None) == first_awaited
