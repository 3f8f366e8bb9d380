"""Each of the five rules, on cohorts made to need it."""

import numpy as np
import pandas as pd
import pytest
from publish_helpers import Run, patients, row, rows, with_group

from cohortrisk.disclosure.tables import disclose
from cohortrisk.files.schemas import counts_in

COX = {"kind": "cox", "predictors": ["age", "site"]}
SPLIT = {"design": {"kind": "cross_validation", "folds": 2}}


def small_counts(run):
    tables = {file.stem: run[file.stem] for file in run.folder.rglob("*.tsv")}
    return {name: int(table.filter(counts_in(name)).stack().between(1, 10).sum()) for name, table in tables.items()}


def test_nothing_is_taken_from_estimates_where_nothing_is_small(tmp_path):
    run = Run(tmp_path, patients(4003), models={"a": {"kind": "column", "column": "risk_a"}})
    shown, true = (table.query("metric != 'flagged_total'") for table in (run["metrics"], run.true["metrics"]))
    assert set(shown.status) == {"ok"}
    np.testing.assert_allclose(shown[["estimate", "lower", "upper"]], true[["estimate", "lower", "upper"]], rtol=1e-9)
    is_total = shown.subgroup == "all"
    assert (shown.n[is_total] == 4003).all() and (shown.events[is_total] == true.events[is_total]).all()
    assert (shown.n[~is_total] % 5 == 0).all() and (shown.n - true.n).abs().max() <= 2


def test_a_min_cell_of_one_turns_it_off(tmp_path):
    run = Run(tmp_path, with_group(patients(), size=9, events=2, race="asian"), min_cell=1)
    asian = row(run["metrics"], subgroup="race=asian", model="a", metric="observed")
    assert (asian.n, asian.events, asian.estimate) == (9, 2, pytest.approx(2 / 9))
    assert run["disclosure"].empty


def test_a_small_group_is_withheld_and_its_neighbours_rates_fix_no_count(tmp_path):
    run = Run(tmp_path, with_group(patients(2003), size=40, events=3, race="asian"))
    metrics = run["metrics"]
    asian = rows(metrics, subgroup="race=asian")
    assert set(asian.status) == {"withheld"} and asian[["estimate", "n", "events"]].isna().all(axis=None)
    assert set(rows(metrics, subgroup="all").n) == {2005}
    for subgroup in ("all", "race=white", "race=black"):
        shown, true = (
            row(one, subgroup=subgroup, model="a", metric="observed") for one in (metrics, run.true["metrics"])
        )
        digits = int(shown.decimals)
        assert sum(round(events / true.n, digits) == shown.estimate for events in range(true.n)) >= 2
    listed = rows(run["disclosure"], table="metrics", subgroup="race=asian", model="a", metric="auc")
    assert listed[["action", "rule"]].to_numpy().tolist() == [["withheld", "2"]]


def test_a_rate_of_few_is_given_as_bounds_that_hold_it(tmp_path):
    people = patients(300).assign(status=np.arange(300) < 60, risk_a=0.5, time=[5] * 60 + [11] * 240)
    people.loc[[0, 1, 2, 3, 4, *range(200, 267)], "risk_a"] = 0.01
    metrics = Run(tmp_path, people.astype({"status": int}), subgroups=[])["metrics"]
    npv, fnr = (row(metrics, model="a", metric=name) for name in ("npv", "fnr"))
    assert (npv.status, fnr.status) == ("bounded", "bounded") and np.isnan([npv.estimate, npv.lower, npv.se]).all()
    assert npv.at_least <= 62 / 72 < 67 / 72 < npv.at_most == 1
    assert 0 == fnr.at_least < 5 / 60 < 10 / 60 <= fnr.at_most < 0.25


def test_one_unscored_patient_blanks_nothing(tmp_path):
    run = Run(tmp_path, with_group(patients(2003), size=1, events=0, risk_b=np.nan), thresholds=[])
    whole, partly = (row(run["metrics"], subgroup="all", model=name, metric="observed") for name in "ab")
    assert (whole.n, partly.n, partly.decimals) == (2003, 2000, 3) and partly.events % 5 == 0
    assert np.isnan(row(run["scoring"], subgroup="all", model="b").unscored)


def test_three_people_with_many_exams_are_few(tmp_path):
    people = patients(1000).assign(visit=1)
    clinic = people[:3].loc[lambda few: few.index.repeat(12)].assign(site="Tiny Ward", visit=[*range(12)] * 3)
    people = pd.concat([people[3:], clinic.assign(status=[0, 1] * 18, time=[11, 5] * 18, age=61.37)])
    run = Run(tmp_path, people, {"exam": "visit"}, subgroups=[["site"]], models={"cox": COX}, **SPLIT)
    assert set(rows(run["metrics"], subgroup="site=(withheld)").status) == {"withheld"}
    assert "Tiny Ward" not in run.text() and "61.37" not in run.text()
    assert not list(run.folder.glob("models/*")) and "cox.json" in set(run["disclosure"].row)


def test_a_scores_cut_off_of_zero_shows_no_small_cell(tmp_path):
    people = patients().assign(
        risk_b=lambda all_: all_.risk_a.mask(all_.index < 3, 0.9), risk_c=lambda all_: all_.risk_a - 0.1
    )
    models = {name: {"kind": "column", "column": f"risk_{name}"} for name in "abc"}
    models["c"] |= {"scale": "score"}
    run = Run(tmp_path, people, models=models, thresholds=[0, 0.1])
    assert run.true["reclassification"].n.between(1, 10).any()
    assert not any(small_counts(run).values())


def test_unscored_counts_that_overlap_in_pairs_give_no_small_group(tmp_path):
    people = patients(3000).assign(risk_c=lambda all_: all_.risk_a)
    for column, unscored in {
        "risk_a": [*range(203)],
        "risk_b": [*range(3, 503)],
        "risk_c": [0, 1, 2, *range(203, 503)],
    }.items():
        people.loc[unscored, column] = np.nan
    run = Run(tmp_path, people, models={name: {"kind": "column", "column": f"risk_{name}"} for name in "abc"})
    assert rows(run["scoring"], subgroup="all").unscored.tolist() == [205, 500, 305]
    assert rows(run["metrics"], subgroup="all", metric="observed").decimals.notna().all()


@pytest.mark.parametrize(
    "keep", ["{} <> 'X700007'", "{} not in ('X700007', 'X700008')", "not starts_with({}, 'X70000')"]
)
@pytest.mark.parametrize("min_cell", [1, 11])
def test_no_identifier_or_path_is_repeated(tmp_path, keep, min_cell):
    people = patients(500).assign(chart_number=[f"X{700000 + number}" for number in range(500)], bed=range(1000, 1500))
    eligibility = ["id not in ('P000011')", "age > 0", "sex = 'female'", keep.format("chart_number")]
    mapping = {"keep": keep.format("chart_number") + " and bed <> 1234 and MRN <> 'P000007'"}
    run = Run(tmp_path, people, mapping, eligibility=eligibility, min_cell=min_cell)
    assert not [text for text in ("P0000", "X7000", "<> 1234", str(tmp_path)) if text in run.text()]
    assert run.document("study")["eligibility"][:3] == ["(withheld)", "age > 0", "sex = 'female'"]


@pytest.mark.parametrize("outcome", [None, {"outcomes": {"stroke": {"status": "status"}}}], ids=["cox", "logistic"])
def test_a_coefficient_of_few_people_is_withheld_and_min_cell_changes_no_fit(tmp_path, outcome):
    people = with_group(patients(), size=60, events=15, site="yard")
    shown, held = (Run(tmp_path / str(n), people, outcome, models={"cox": COX}, min_cell=n, **SPLIT) for n in (11, 21))
    pd.testing.assert_frame_equal(shown.predictions, held.predictions)
    for run, status in [(shown, "ok"), (held, "withheld")]:
        table = run["coefficients"].set_index("term")
        assert table.status[["age", "site = 'yard'"]].tolist() == ["ok", status]
        assert np.isnan(table.coefficient["site = 'yard'"]) == (status == "withheld")
        assert (run.folder / "models/cox.json").exists() == (status == "ok")


def test_a_small_exclusion_is_hidden_and_the_others_rounded(tmp_path):
    people = patients().assign(age=[20] * 301 + [30] * 3 + [35] * 39 + [60] * 1657)
    flow = Run(tmp_path, people, eligibility=["age > 20", "age > 30", "age > 35"])["flow"]
    np.testing.assert_array_equal(flow["count"], [np.nan, 300, np.nan, 40])
    np.testing.assert_array_equal(flow.remaining, [2000, 1700, 1695, 1657])


@pytest.mark.parametrize("censored", [0, 0.3])
def test_every_group_that_is_not_small_has_its_headline_metrics(tmp_path, censored):
    people = patients(races=(0.6, 0.3, 0.07, 0.03), censored=censored)
    spared = people.index[people.status == 1][174:]
    people.loc[spared, ["status", "time"]] = 0, 11
    run = Run(tmp_path, people, subgroups=[["race"], ["sex"], ["race", "sex"]], bootstrap=200)
    both = run["metrics"].merge(
        run.true["metrics"], on=["population", "subgroup", "model", "metric"], suffixes=["", "_"]
    )
    both = both[both.metric.isin(["uno_c", "oe_ratio", "calibration_slope"])]
    assert both.events_.max() == 174 and both.events_.between(1, 10).any()
    assert set(run.true["metrics"].query("events > 10").subgroup) <= set(both.subgroup)
    assert (both[["estimate", "lower", "upper"]].notna().all(axis=1) == (both.events_ > 10)).all()


def test_a_table_without_a_rule_does_not_pass():
    judge = type("Auditor", (), {"min_cell": 1})
    with pytest.raises(KeyError, match="secrets"):
        disclose({"secrets": pd.DataFrame({"status": ["ok"]})}, judge, None)


def test_a_summary_over_cohorts_leaves_out_one_whose_group_is_withheld(tmp_path):
    people = patients(1800).assign(cohort=["north", "east", "south"] * 600)
    in_south = people.cohort == "south"
    people.loc[in_south, "race"] = with_group(people[in_south].assign(race="white"), 30, 4, race="black").race
    run = Run(tmp_path, people, design={"kind": "leave_one_cohort_out", "unrelated_cohorts": True})
    counts = run["heterogeneity"].query("model == 'a' and metric == 'oe_ratio'").set_index("subgroup").cohorts
    assert (counts["race=white"], counts["race=black"]) == (3, 2)


def test_a_withheld_group_has_no_rows_for_its_parts(tmp_path):
    people = with_group(patients(2003), size=1, events=1, race="asian", sex="male")
    run = Run(tmp_path, people, subgroups=[["race"], ["race", "sex"]])
    assert set(rows(run["metrics"], subgroup="race=asian").status) == {"withheld"}
    assert "race=asian,sex" not in run.text() and "race=black,sex=male" in run.text()


def test_a_last_exclusion_of_one_does_not_follow_from_an_exact_total(tmp_path):
    people = patients(1002).assign(age=[10] + [60] * 1001)
    run = Run(tmp_path, people, eligibility=["age >= 18"])
    assert run["flow"].remaining.tolist() == [1000, 1000] and set(rows(run["metrics"], subgroup="all").n) == {1000}
    assert row(run["metrics"], subgroup="all", model="a", metric="observed").decimals == 2


def test_rounded_counts_are_named_and_exact_totals_are_not(tmp_path):
    metrics = Run(tmp_path, patients(4000))["metrics"]
    assert set(rows(metrics, subgroup="all", metric="flagged_total").rounded) == {"estimate"}
    metrics = metrics.query("metric != 'flagged_total'")
    assert set(rows(metrics, subgroup="all").rounded) == {""}
    assert set(rows(metrics, subgroup="race=black").rounded) == {"n events"}


def test_the_findings_say_that_a_coefficient_and_its_model_are_withheld(tmp_path):
    run = Run(tmp_path, with_group(patients(), size=60, events=4, site="yard"), models={"cox": COX}, **SPLIT)
    cautions = rows(run["findings"], kind="caution", model="cox")
    assert {"model_withheld", "coefficient_withheld"} <= set(cautions.reason)
    assert "Cox was not saved" in " ".join(cautions.text)


@pytest.mark.parametrize(
    ("model", "competes"),
    [
        ({"kind": "cox", "predictors": [{"term": "risk_a", "knots": 5}]}, False),
        ({"kind": "cox", "predictors": ["risk_a"]}, True),
        ({"kind": "boosted", "model": {"kind": "column", "column": "risk_a"}, "predictors": ["risk_b"]}, False),
    ],
    ids=["knots", "steps", "cut points"],
)
def test_a_model_whose_parts_rest_on_fewer_than_min_cell_is_fitted_alike_and_not_saved(tmp_path, model, competes):
    people = patients(1500).assign(status=lambda rows: rows.status.mask(competes & (rows.index % 9 == 0), 2))
    people.loc[people.status == 2, "time"] = 4.0
    outcome = {"time": "time", "unit": "years", "status": "status", "event": [1], "competing": [2]}
    shown, held = (
        Run(tmp_path / str(n), people, {"outcomes": {"stroke": outcome}}, models={"own": model}, min_cell=n, **SPLIT)
        for n in (11, 100)
    )
    pd.testing.assert_frame_equal(shown.predictions, held.predictions)
    assert [(run.folder / "models/own.json").exists() for run in (shown, held)] == [True, False]


def test_the_few_whom_one_rule_alone_flags_are_bounded_and_follow_from_no_other_row(tmp_path):
    people = patients(4000)
    highest, low = people["risk_a"].nlargest(5).min(), people["risk_a"].median()
    models = {name: {"kind": "column", "column": "risk_a"} for name in ("a", "b", "c")}
    rules = {"a": f"risk >= {low}", "b": f"risk >= {low} and risk < {highest}", "c": f"risk >= {highest}"}
    run = Run(tmp_path, people, models=models, treat_if=rules)
    by_rule = {name: run[name].query("threshold.isna() and subgroup == 'all'") for name in ("metrics", "contrasts")}
    few = [rows(by_rule["metrics"], model="c", metric=name) for name in ("flagged", "flagged_total")]
    pair = rows(by_rule["contrasts"], model="b", versus_model="a")
    few += [rows(pair, metric=name + end) for name in ("no_longer_flagged", "flagged") for end in ("", "_total")]
    assert [table.status.item() for table in few] == ["bounded"] * 6
    assert rows(by_rule["metrics"], metric="flagged").query("model != 'c'").decimals.tolist() == [3, 3]
