"""`monitor`, through the workflow's own jobs."""

import numpy as np
import pandas as pd
import pytest
import yaml
from docs_helpers import example
from publish_helpers import Run, patients, row, rows

from cohortrisk.errors import InputError
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.report.results import Results
from cohortrisk.report.sections import monitoring as section
from cohortrisk.study.monitor import Monitor, with_periods

MONITOR = yaml.safe_load(example("docs/monitoring.md", "monitor:"))
MAPPING = {"variables": {name: name for name in ["race", "sex", "age", "smoker", "risk_a", "risk_b"]}}
MAPPING["variables"]["visit_date"] = {"from": "VisitDate", "type": "date"}


def visits(size=12_000):
    """Followed until 2022. Model a's risks are true in 2019 and the first half of 2020, and then a third too low."""
    people, random = patients(size), np.random.default_rng(2)
    date = pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, 1096, size), "D")
    risk = people.risk_a * np.where(date >= "2020-07-01", 1.5, 1)
    event = np.where(random.random(size) < risk, random.uniform(0.01, 1, size), 99)
    followed = (pd.Timestamp("2021-12-31") - date).days / 365.25 + 0.001
    people["smoker"] = people.smoker.mask((date.year == 2021) & (random.random(size) < 0.4))
    people = people.assign(time=np.minimum(event, followed), status=(event <= followed).astype(int))
    return people.assign(VisitDate=date.strftime("%Y-%m-%d"), quarter=date.to_period("Q").astype(str))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    models = {
        "a": {"kind": "column", "column": "risk_a"},
        "fitted": {"kind": "cox", "predictors": ["older", "smoker"]},
    }
    settings = {"horizon": 1, "bootstrap": 200, "models": models, "design": {"kind": "cross_validation", "folds": 2}}
    return Run(
        tmp_path_factory.mktemp("monitor"), visits(), MAPPING, **MONITOR, **settings, variables={"older": "age > 60"}
    )


def test_a_step_is_found_at_its_date_with_the_ratios_worked_by_hand(run):
    people, drift = visits(), row(run["findings"], kind="drift", subgroup="all", model="a", metric="oe_ratio")
    assert (drift.reason, drift.versus_period, drift.period) == ("step", "2019-Q1 to 2020-Q2", "2020-Q3 to 2020-Q4")
    for value, own in [
        (drift.versus_estimate, "quarter < '2020Q3'"),
        (drift.subgroup_estimate, "'2020Q3' <= quarter < '2021'"),
    ]:
        assert value == pytest.approx(people.query(own).status.sum() / people.query(own).risk_a.sum(), abs=0.01)
    assert drift.lower < 0.5 < drift.upper
    assert f"rose from {drift.versus_estimate:.2f} in 2019-Q1 to 2020-Q2 to {drift.subgroup_estimate:.2f}" in drift.text
    assert set(rows(run["findings"], kind="drift").metric) == {"oe_ratio"}


def test_a_model_that_is_calibrated_only_on_average_is_not_called_fit():
    random = np.random.default_rng(4)
    records = pd.DataFrame({"year": np.repeat(np.arange(2016, 2021), 4000), "risk": random.beta(1.5, 10, 20_000)})
    records["status"] = (random.random(20_000) < records.risk * np.where(records.year < 2020, 0.9, 1.5)).astype(int)
    for periods, reason in [(None, "fit"), ("year", "drifted")]:
        found = evaluate(records, ["risk"], time=None, periods=periods, replicates=100, detail=False)["findings"]
        assert row(found, kind="verdict", metric="").reason == reason


def test_recent_periods_say_so_keep_their_share_flagged_and_stay_in_the_whole(run):
    recent, metrics = visits().query("quarter == '2021Q3'"), rows(run["metrics"], model="a")
    assert row(run["findings"], reason="too_recent").period == "2021-Q1 to 2021-Q4"
    level = row(metrics, subgroup="period=2021-Q3", metric="oe_ratio")
    assert (level.status, level.note[:19]) == ("not_estimable", "too recent to judge")
    flagged = row(metrics, subgroup="period=2021-Q3", metric="flagged")
    assert flagged.estimate == pytest.approx((recent.risk_a >= 0.15).mean(), abs=0.005)
    assert row(metrics, subgroup="all", metric="oe_ratio").n == 12_000
    assert rows(run["findings"], reason="unassessed").empty


def test_the_section_shows_missing_values_and_protected_inputs(run):
    blocks = {block.name: block for block in section.blocks(Results(run.folder))}
    missing = {one.cells[0]: float(one.cells[1].text.rstrip("%")) for one in blocks["missing_by_period"].rows}
    assert (missing["2020-Q4"], missing["2021-Q1"]) == pytest.approx((0, 40), abs=4)
    assert [one.cells[1:] for one in blocks["protected_inputs"].rows] == [["Not known"] * 3, ["No", "No", "Yes"]]
    assert len(blocks["monitoring"].draw().axes) == 4
    assert not any(date in run.text() for date in visits().VisitDate[:20])


def test_a_trend_in_thin_months_is_found_and_a_stable_model_has_none():
    random, month = np.random.default_rng(3), np.repeat(np.arange(36), 150)
    records = pd.DataFrame({"period": [f"{2020 + one // 12}-{one % 12 + 1:02}" for one in month]})
    records["drifting"] = random.beta(2, 14, month.size)
    records["stable"] = records.drifting * (0.5 + month / 35)
    records["status"] = (random.random(month.size) < records.stable).astype(int)
    found = evaluate(records, ["drifting", "stable"], time=None, periods="period", replicates=200, detail=False)
    (drift,) = found["findings"].query("kind == 'drift'").itertuples()
    assert (drift.model, drift.metric, drift.reason) == ("drifting", "oe_ratio", "trend")
    assert (drift.versus_estimate, drift.subgroup_estimate) == pytest.approx((0.55, 1.47), abs=0.15)
    few = evaluate(records[:300], ["stable"], time=None, periods="period", replicates=20, detail=False)["findings"]
    assert "too_few_periods" in set(few.reason)


@pytest.mark.parametrize(
    ("every", "names", "count"),
    [("month", ["2019-12", "2020-04"], 5), ("quarter", ["2019-Q4", "2020-Q2"], 3), ("year", ["2019", "2020"], 2)],
)
def test_periods_are_named_by_the_calendar(every, names, count):
    records = pd.DataFrame({"seen": pd.to_datetime(["2019-12-31", "2020-04-01", None])})
    periods = with_periods(records, Monitor(date="seen", every=every)).period
    assert (periods.dropna().tolist(), len(periods.cat.categories)) == (names, count)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([2019, 2020], "holds numbers"),
        (["2019-01-01", "soon"], "In 1 rows, 'seen' is not a date"),
        (["2019-01-01", "2019-01-02"], "spans 1 month,"),
        (["1950-01-01", "2019-01-02"], "spans 829 months"),
    ],
)
def test_unusable_dates_are_refused(values, reason):
    with pytest.raises(InputError, match=reason):
        with_periods(pd.DataFrame({"seen": values}), Monitor(date="seen", every="month"))
