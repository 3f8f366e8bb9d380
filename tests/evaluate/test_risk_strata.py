"""Incidence by risk group, a score's points, and Table 1, against lifelines and counts by hand."""

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from publish_helpers import Run, patients
from pytest import approx

from cohortrisk import plots
from cohortrisk.plots.risk_strata import net_benefits
from cohortrisk.report.results import Results
from cohortrisk.report.sections import model_pairs, participants

CUTS = [0.1, 0.25]


def cohort():
    people = patients(3000, censored=0.3)
    people["time"] += np.random.default_rng(1).random(len(people)) / 1000
    people.loc[:39, ["risk_a", "risk_b"]] = np.nan
    people.loc[100:199, "age"] = np.nan
    return people.assign(risk_c=np.floor(people.risk_a * 10), w=1 + 2.0 * (people.sex == "male"))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    models = {name: {"kind": "column", "column": f"risk_{name}"} for name in "abc"}
    models["c"]["scale"] = "score"
    keys = {"risk_categories": CUTS, "censoring": "marginal", "comparisons": [{"model": "b", "versus": "a"}]}
    return Run(tmp_path_factory.mktemp("strata"), cohort(), {"weight": "w"}, models=models, **keys)


def risk_at(people, times):
    fit = KaplanMeierFitter().fit(people.time, people.status, weights=people.w)
    return 1 - fit.survival_function_at_times(times).to_numpy()


def test_each_risk_groups_curve_and_numbers_at_risk(study):
    people, table = cohort().dropna(subset="risk_a"), study.true["incidence_by_risk"].query("model == 'a'")
    assert set(table.subgroup) == {"all"} and list(table.label.unique()) == ["<10%", "10% to <25%", "25% or more"]
    for group, own in people.groupby(np.searchsorted(CUTS, people.risk_a, "right") + 1):
        rows = table[(table.group == group) & (table.population == "all")]
        assert list(rows.observed) == approx(risk_at(own, rows.time), abs=1e-9)
        assert list(rows.at_risk) == [(own.time >= time).sum() for time in rows.time]


def test_no_published_step_is_a_few_events(study):
    shown = study["incidence_by_risk"].query("population == 'all'")
    both = shown.merge(
        study.true["incidence_by_risk"], on=["population", "model", "group", "time"], suffixes=("", "_true")
    )
    steps = both.dropna(subset="observed").groupby(["model", "group"]).events_so_far_true.diff()
    assert shown.observed.isna().any() and shown.at_risk.notna().all() and not steps.between(1, 10).any()
    texts = [
        text.get_text()
        for text in plots.incidence({n: study[n] for n in ("metrics", "incidence_by_risk")}).axes[0].texts
    ]
    assert "Number at risk" in texts and f"≈{shown.at_risk.iloc[0]:,.0f}" in texts


def test_a_scores_points_and_their_net_benefit(study):
    people, table = cohort().dropna(subset="risk_c"), study.true["score_points"].query("population == 'all'")
    top = len(table) - 1
    assert list(table.label) == [*map(str, range(top)), f"{top} or more"] and top < people.risk_c.max()
    expected = [risk_at(own, [10])[0] for _, own in people.groupby(people.risk_c.clip(upper=top))]
    assert list(table.observed) == approx(expected, abs=1e-9)
    flagged = people[people.risk_c >= 2]
    share, risk = flagged.w.sum() / people.w.sum(), risk_at(flagged, [10])[0]
    assert net_benefits(table, np.array([0.2]))[2, 0] == approx(share * (risk - (1 - risk) / 4), abs=0.001)
    assert len(plots.score_points({name: study[name] for name in ("metrics", "score_points")}).axes) == 2


def test_table_1_is_weighted_by_outcome_and_counts_the_missing(study):
    people = cohort()
    table = next(block for block in participants.blocks(Results(study.folder)) if block.name == "characteristics")
    assert [column.label for column in table.header][1:] == ["Everyone", "With the event", "Without", "Missing"]
    lines = {row.cells[0]: row.cells[1:] for row in table.rows}
    assert lines["Age, years"][-1].text == "≈100" and "are weighted" in table.caption
    true = study.true["by_outcome"].set_index(["outcome", "variable", "level"])
    cases = people[people.status == 1]
    assert true.share["event", "sex", "male"] == approx(np.average(cases.sex == "male", weights=cases.w))
    assert true["count"]["event", "sex", "male"] == (cases.sex == "male").sum()
    assert true["median"]["event", "age", ""] == pd.Series(np.repeat(cases.age, cases.w.astype(int))).quantile(
        0.5, "lower"
    )
    assert lines["Sex: Men"][1].detail == f"{true.share['event', 'sex', 'male']:.0%}"


def test_the_flow_ends_at_those_analysed_and_models_are_compared(study):
    assert study["flow"].iloc[-1][["stage", "count", "remaining"]].tolist() == ["analysis", 40, 2960]
    table = next(block for block in model_pairs.blocks(Results(study.folder)) if block.name == "model_comparison")
    change = study["contrasts"].query(
        "population == subgroup == 'all' and metric == 'net_benefit' and contrast == 'model'"
    )
    (row,) = table.rows
    assert row.cells[0] == "B minus A" and len(row.cells) == 6
    printed = float(row.cells[2].text.replace("\N{MINUS SIGN}", "-"))
    assert printed == approx(1000 * change.query("model == 'b'").estimate.item(), abs=0.06)
