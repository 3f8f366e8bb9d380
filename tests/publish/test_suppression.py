"""Suppression takes no more than it must, and what it moves stays near the truth and consistent."""

import numpy as np
import pandas as pd
import pytest
from publish_helpers import Run, patients, row, rows, with_group

from cohortrisk.publish import notes
from cohortrisk.publish.ledger import Ledger
from cohortrisk.publish.results import publish
from cohortrisk.publish.suppress import RULES

HEADLINE = ["uno_c", "auc", "brier", "observed", "expected", "oe_ratio", "calibration_slope", "ici"]
KEYS = ["population", "subgroup", "model", "metric", "threshold"]


def beside_truth(run, table="metrics", keys=KEYS):
    return run[table].merge(run.true[table], on=keys, suffixes=("", "_true"), validate="1:1")


@pytest.fixture(scope="module")
def small_beside_large(tmp_path_factory):
    people = with_group(patients(races=(1.0,)), size=40, events=3, race="asian")
    return Run(tmp_path_factory.mktemp("study"), people, subgroups=[["race"], ["sex"]], bootstrap=200)


def test_nothing_is_taken_where_nothing_is_small(tmp_path):
    run = Run(tmp_path, patients(6000))
    both = beside_truth(run)
    assert len(both) == len(run.true["metrics"]) and (both.note == "").all()
    for name in ("estimate", "lower", "upper", "n", "events"):
        np.testing.assert_allclose(both[name], both[f"{name}_true"], rtol=1e-9)


def test_a_min_cell_of_one_turns_it_off(tmp_path):
    run = Run(tmp_path, with_group(patients(400), size=4, events=1, site="Dr Who"), subgroups=[["site"]], min_cell=1)
    for name, true in run.true.items():
        numbers = true.select_dtypes("number").columns
        np.testing.assert_allclose(run[name][numbers], true[numbers].astype(float), rtol=1e-9, err_msg=name)
    assert row(run["subgroups"], subgroup="site=Dr Who", model="a").events == 1


def test_a_small_group_is_empty_with_the_reason(small_beside_large):
    small = rows(small_beside_large["metrics"], subgroup="race=asian")
    assert len(small) and (small.note == notes.WITHHELD).all()
    assert small.drop(columns=[*KEYS, "note"]).isna().all(axis=None)
    gaps = rows(small_beside_large["contrasts"], subgroup="race=asian")
    assert len(gaps) and gaps[["estimate", "lower", "upper", "p", "se", "n", "events"]].isna().all(axis=None)
    assert row(
        small_beside_large["characteristics"], subgroup="race=asian", variable="_records"
    ).share == pytest.approx(0.02, abs=0.003)


def test_its_one_large_neighbour_keeps_its_metrics_and_curves(small_beside_large):
    large = rows(beside_truth(small_beside_large), subgroup="race=white")
    assert large.estimate.notna().all() and large[["n", "events"]].isna().all(axis=None)
    assert large.note.str.startswith(notes.APPROXIMATE).all()
    headline = large[large.metric.isin(HEADLINE)]
    np.testing.assert_allclose(headline.estimate, headline.estimate_true, rtol=0.02)
    assert large.estimate_true.between(large.lower, large.upper).all()
    for table in ("threshold_curves", "calibration_curve", "calibration_groups", "risk_distribution"):
        assert len(rows(small_beside_large[table], subgroup="race=white", model="a")) >= 8, table


def test_other_groups_stay_exact(small_beside_large):
    both = beside_truth(small_beside_large).query("not subgroup.str.startswith('race')")
    np.testing.assert_allclose(both[["estimate", "events"]], both[["estimate_true", "events_true"]], rtol=1e-9)


def test_rates_agree_on_one_rounded_count(small_beside_large):
    """So that several of them together say no more than one."""
    for model in "ab":
        value = rows(small_beside_large["metrics"], subgroup="race=white", model=model).set_index("metric").estimate
        found = value.observed * (1 - value.fnr)
        assert value.oe_ratio * value.expected == pytest.approx(value.observed, rel=0.007)
        assert value.flagged * value.ppv == pytest.approx(found, rel=0.007)
        assert value.net_benefit == pytest.approx(found - (value.flagged - found) * 0.15 / 0.85, abs=5e-4)
        assert value.brier / (1 - value.ipa) == pytest.approx(value.observed * (1 - value.observed), rel=0.005)


def test_the_neighbours_risk_does_not_tell_one_event_from_two(tmp_path):
    """With everyone's counts fixed, one published value stands for several counts in the small group."""
    seen = []
    for events in range(1, 6):
        people = with_group(patients(600, races=(1.0,)), size=30, events=events, race="asian")
        metrics = Run(tmp_path / str(events), people, bootstrap=0, thresholds=[])["metrics"]
        seen.append(row(metrics, subgroup="race=white", model="a", metric="observed").estimate)
    assert len(set(seen)) <= 2


def test_a_gap_is_the_difference_of_the_printed_values(tmp_path):
    run = Run(tmp_path, with_group(patients(), size=40, events=3, race="asian"), bootstrap=100)
    assert rows(run["metrics"], subgroup="race=white").events.notna().all()  # The smaller neighbour gives way.
    for metric in ("observed", "oe_ratio", "fnr", "expected"):
        black, white = (row(run["metrics"], subgroup=f"race={r}", model="a", metric=metric) for r in ("black", "white"))
        gap, true = (
            row(table, subgroup="race=black", model="a", metric=metric, contrast="gap")
            for table in (run["contrasts"], run.true["contrasts"])
        )
        assert gap.estimate == pytest.approx(black.estimate - white.estimate, rel=0.006)
        assert gap.lower < true.estimate < gap.upper and gap.p >= 0.95 * true.p


def test_a_handful_unscored_costs_one_model_its_counts_and_no_estimate(tmp_path):
    run = Run(tmp_path, with_group(patients(4000), size=3, events=1, risk_b=np.nan))
    both = rows(beside_truth(run), subgroup="all")
    complete, lacking = both[both.model == "a"], both[both.model == "b"]
    assert (complete.n == 4000).all() and (complete.note == "").all()
    assert lacking[["n", "events"]].isna().all(axis=None)
    np.testing.assert_allclose(lacking.estimate, lacking.estimate_true, atol=0.015)
    assert np.isnan(row(run["scoring"], subgroup="all", model="b").unscored)
    differences = rows(beside_truth(run, "contrasts", [*KEYS, "contrast", "versus_subgroup"]), subgroup="all")
    differences = differences[differences.metric.isin(["uno_c", "brier", "oe_ratio", "net_benefit", "fnr"])]
    np.testing.assert_allclose(differences.estimate, differences.estimate_true, atol=0.015)


def test_many_unscored_are_counted_even_with_few_events_among_them(tmp_path):
    run = Run(tmp_path, with_group(patients(), size=60, events=4, risk_b=np.nan), subgroups=[])
    assert row(run["scoring"], model="b").unscored == 60
    assert np.isnan(row(run["subgroups"], model="b").events)


def test_dozens_of_events_keep_headline_metrics_and_curves(tmp_path):
    run = Run(tmp_path, patients(280, seed=2), subgroups=[], thresholds=[0.03])
    metrics = rows(beside_truth(run), model="a").set_index("metric")
    assert 36 <= metrics.events.iloc[0] <= 54
    np.testing.assert_allclose(metrics.estimate[HEADLINE], metrics.estimate_true[HEADLINE], rtol=1e-9)
    curve = rows(beside_truth(run, "threshold_curves", ["population", "subgroup", "model", "threshold"]), model="a")
    assert len(curve) >= 8
    np.testing.assert_allclose(curve.net_benefit, curve.net_benefit_true, atol=0.02)
    assert len(rows(run["calibration_curve"], model="a")) > 20


@pytest.mark.parametrize("weighted", [False, True])
def test_merged_bins_hold_everyone(tmp_path, weighted):
    people = patients(900).assign(weight=lambda table: 1 + 4 * (table.risk_a > 0.1) * weighted)
    run = Run(tmp_path, people, {"weight": "weight"}, subgroups=[], risk_categories=[0.02, 0.05, 0.2])
    bins = rows(run["calibration_groups"], model="a", grouping="category")
    assert bins.label.tolist() in (["<2%", "2% to <20%", "20% or more"], ["<20%", "20% or more"])
    middle = people[people.risk_a.between(0 if len(bins) == 2 else 0.02, 0.2, "left")]
    assert bins.expected.iloc[-2] == pytest.approx(np.average(middle.risk_a, weights=middle.weight), rel=0.005)
    assert bins.observed.iloc[-2] == pytest.approx(np.average(middle.status, weights=middle.weight), abs=0.008)
    shares = rows(run["risk_distribution"], model="a")
    assert shares.risk_from.tolist() == [0, *shares.risk_to[:-1]] and shares.risk_to.iloc[-1] == 1
    np.testing.assert_allclose(shares.filter(like="share").sum(), 1, atol=0.003)


def test_a_rare_level_is_not_named(tmp_path):
    people = with_group(patients(600), size=5, events=1, site="Dr Who's surgery")
    people.loc[people.index[-2:], ["site", "race"]] = "Ward 9", "other"
    run = Run(tmp_path, people, subgroups=[["site"], ["race", "site"], ["race"]])
    assert "surgery" not in run.text() and "Ward" not in run.text()
    assert row(run["metrics"], subgroup="site=(withheld)", model="a", metric="auc").note == notes.WITHHELD
    assert "race=other" in set(run["metrics"].subgroup)  # The vocabulary's words are nobody's own.


def test_a_table_without_a_rule_stays_behind(small_beside_large):
    work = small_beside_large.work
    assert set(work.tables) <= set(RULES)
    work.tables["people"] = pd.DataFrame({"id": ["P1"]})
    assert "people" not in publish(work, small_beside_large.settings).tables
    del work.tables["people"]


def test_the_ledger_refuses_a_count_that_differs_from_another_by_a_few():
    """Nobody listed the difference as a secret, and its classes are far apart among 300."""
    person = np.arange(300)
    ledger = Ledger({"person": person}, min_cell=11)
    assert ledger.show(ledger.who({"person": person[::3]}))
    assert not ledger.show(ledger.who({"person": [*person[::3][5:], 1, 100, 200, 298, 299]}))
    assert ledger.show(ledger.who({"person": [*person[::3][6:], 1, 100, 200, 298, 299]}))


def test_the_ledger_follows_a_count_through_a_two_way_table():
    """Blanking two cells in each row and column is not enough: the bridge between two squares is derivable."""
    sizes = np.array([[50, 50, 4, 50], [50, 50, 50, 50], [50, 50, 50, 50], [50, 50, 50, 50]])
    cell = np.repeat(np.arange(16), sizes.ravel())
    ledger = Ledger({"row": cell // 4, "column": cell % 4}, min_cell=11)
    cells = {(r, c): ledger.who({"row": [r], "column": [c]}) for r in range(4) for c in range(4)}
    ledger.protect(cells.values())
    assert all(ledger.show(ledger.who({side: [at]})) for side in ("row", "column") for at in range(4))
    outside = [(r, c) for r, c in cells if r // 2 != c // 2 and (r, c) != (0, 2)]
    assert [ledger.show(cells[at]) for at in outside] == [True] * 6 + [False]
    assert ledger.count(cells[0, 2]) == 4 and not ledger.knows(cells[0, 2])
