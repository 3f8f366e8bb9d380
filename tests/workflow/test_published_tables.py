"""The tables about people, the comparison with a paper, and users' text."""

import numpy as np
import pandas as pd
import pytest
from publish_helpers import Run, patients, row, rows, with_group

from cohortrisk.errors import InputError
from cohortrisk.files.tsv import read_tsv, write_tsv
from cohortrisk.phrases import SIMULATED_NOTE
from cohortrisk.report.labels import Labels
from cohortrisk.report.replication import key
from cohortrisk.study.paper import read_paper


def test_characteristics_equal_a_direct_count(tmp_path):
    people = with_group(patients(censored=0.2), size=100, events=20, smoker=np.nan)
    run = Run(tmp_path, people, min_cell=1)
    black = people[people.race == "black"]
    table = rows(run["characteristics"], subgroup="race=black")
    age, smoker = row(table, variable="age"), row(table, variable="smoker", level="yes")
    assert [age.mean, age.sd, age.q1, age.median, age.q3] == pytest.approx(
        [black.age.mean(), black.age.std(), *black.age.quantile([0.25, 0.5, 0.75])]
    )
    assert (smoker.count, smoker.known) == (black.smoker.sum(), black.smoker.count())
    assert smoker.share == pytest.approx(black.smoker.mean())
    assert row(table, variable="education", level="college").count == (black.education == "college").sum()
    assert row(table, variable="_events").count == black.status.sum()
    assert row(table, variable="_follow_up").q1 == pytest.approx(black.time.quantile(0.25))
    assert row(run["missingness"], subgroup="race=black", variable="smoker").missing == black.smoker.isna().sum()
    assert not {"min", "max"} & set(table)


def test_the_flow_leaves_out_other_outcomes(tmp_path):
    people = patients(500).assign(other_time=[-1] * 40 + [1] * 460)
    people.loc[:19, "time"] = -1
    shared = {"unit": "years", "status": "status", "event": [1], "exclude": "negative"}
    outcomes = {"stroke": {"time": "time", **shared}, "chd": {"time": "other_time", **shared}}
    flow = Run(tmp_path, people, {"outcomes": outcomes})["flow"]
    assert flow.query("stage == 'files'")[["variable", "count"]].to_numpy().tolist() == [["stroke", 20]]


def test_a_models_departure_says_whose_it_is(tmp_path):
    models = {
        "a": {"kind": "column", "column": "risk_a"},
        "local": {"kind": "recalibrated", "model": "a", "fit_on": "scored"},
    }
    (departure,) = Run(tmp_path, patients(500), models=models).document("study")["departures"]
    assert departure.startswith("Local: Recalibration used")


def test_the_checklist_gives_no_horizon_for_what_is_present_at_the_exam(tmp_path):
    run = Run(tmp_path, patients(300), {"outcomes": {"stroke": {"status": "status"}}}, horizon=0, bootstrap=0)
    answers = run["tripod_ai"].set_index("item").answer
    assert answers["8a"] == "The outcome is stroke." and answers["15"].startswith("The absolute risk.")


def test_replication_points_at_the_column_behind_a_difference(tmp_path):
    people = with_group(patients(), size=30, events=2, race="asian")
    paper = [
        ("north", "", "", "n", "", "2000", "", ""),
        ("north", "", "", "median", "age", "60", "", ""),
        ("north", "", "", "share", "smoker", "0.80", "", ""),
        ("north", "", "a", "auc", "", "0.7", "0.6", "0.8"),
        ("north", "", "a", "oe_ratio", "", "0.5", "0.4", "0.6"),
        ("north", "race=asian", "", "events", "", "2", "", ""),
        ("north", "", "z", "auc", "", "0.7", "", ""),
    ]
    names = ["population", "subgroup", "model", "metric", "variable", "estimate", "lower", "upper"]
    pd.DataFrame(paper, columns=names).to_csv(tmp_path / "paper.tsv", sep="\t", index=False)
    run = Run(tmp_path, people, published="paper.tsv", simulated=True)
    table = run["replication"]
    assert table.check.tolist() == ["agrees", "agrees", "differs", "agrees", "differs", "agrees", ""]
    assert table.within_interval.tolist() == ["", "", "", "yes", "no", "", ""]
    assert table.mapped_from[2] == "north.csv, column 'smoker'"
    assert table.difference[3] == pytest.approx(
        row(run["metrics"], subgroup="all", model="a", metric="auc").estimate - 0.7
    )
    assert table.matches.tolist()[::5] == ["yes", "yes"] and "no such value" in table.note[6]
    assert table.status[5] == "withheld" and np.isnan([table.ours[5], table.difference[5]]).all()
    assert table.note.str.contains("agreement proves nothing").all()
    for file in run.folder.rglob("*.tsv"):
        assert run[file.stem].note.str.startswith(SIMULATED_NOTE).all(), file


def test_a_tolerance_excuses_a_difference_and_does_not_call_it_agreement(tmp_path):
    lines = ["metric\testimate\ttolerance\tnote", *(f"n\t{count}\t50\tWithdrawals" for count in (500, 540, 560))]
    (tmp_path / "paper.tsv").write_text("\n".join(lines))
    table = Run(tmp_path, patients(500), published="paper.tsv")["replication"]
    assert table.check.tolist() == ["agrees", "within tolerance", "differs"]


def test_a_papers_terms_meet_a_models():
    assert key(variable="total_cholesterol:sex=male") == key(variable="(sex = 'male')::double * total_cholesterol")
    assert key(variable="ln(cac + 1):sbp") == key(variable="sbp * (ln(cac + 1))::double") != key(variable="sbp")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("metric,estimate\nn,5", "separated by tabs"),
        ("metric\testimate\tmodle\nn\t5\t", "Did you mean 'model'"),
        ("metric\testimate\nobserved\t4.1%", "line 2: `estimate` is '4.1%'"),
        ("metric\testimate\ttolerance\nn\t5\t1", "line 2: give the reason"),
    ],
)
def test_a_faulty_paper_is_refused(tmp_path, text, message):
    (tmp_path / "paper.tsv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_paper("paper.tsv", tmp_path / "study.yaml")


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "'=1", 'say "hi"', "NA", "007", "-5", "é"]
    write_tsv(pd.DataFrame({"label": [*texts, "a\tb\r\nc"], "value": -1 / 3}), tmp_path / "table.tsv")
    lines = (tmp_path / "table.tsv").read_text().splitlines()
    assert lines[1] == "'=1+1\t-0.3333333333"
    assert [line for line in lines if line.lstrip()[0] in "=+-@"] == ["-5\t-0.3333333333"]
    assert read_tsv(tmp_path / "table.tsv").label.tolist() == [*texts, "a b c"]


@pytest.mark.parametrize(
    ("levels", "label"),
    [
        ({}, "Everyone"),
        ({"sex": "female", "race": "black"}, "Black women"),
        ({"race": "white", "age_group": "60 and over"}, "White, 60 and over"),
        ({"race": "unknown", "sex": "male"}, "Race unknown, men"),
        ({"age_group": "under 60"}, "Age under 60"),
        ({"diabetes": "no"}, "No diabetes"),
        ({"low_egfr": "yes"}, "eGFR under 60"),
        ({"race": "asian"}, "Chinese"),
        ({"clinic": "north_side"}, "Clinic: North side"),
    ],
)
def test_subgroups_in_readers_words(levels, label):
    given = {"age_group": "Age", "low_egfr": "eGFR under 60", "race=asian": "Chinese"}
    assert Labels(given, ranges=["age_group"]).subgroup(levels) == label
