"""The tables about people, the comparison with a paper, and users' text."""

import json

import numpy as np
import pandas as pd
import pytest
from publish_helpers import Run, patients, row, rows, with_group
from workflow_helpers import COX, VENDOR, clinic_patients, read_metrics, run_to_metrics, write_study

from cohortrisk.errors import InputError
from cohortrisk.publish import notes, redaction
from cohortrisk.publish.labels import Labels
from cohortrisk.publish.paper import read_paper
from cohortrisk.publish.rare import fits_without_rare
from cohortrisk.publish.replication import key
from cohortrisk.publish.tripod import checklist
from cohortrisk.publish.tsv import read_tsv, write_tsv
from cohortrisk.workflow import publishing
from cohortrisk.workflow.plan import make_plan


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


def test_a_few_missing_hide_the_denominator_and_keep_the_share(tmp_path):
    people = with_group(patients(), size=2, events=0, smoker=np.nan)
    run = Run(tmp_path, people, subgroups=[])
    smoker = row(run["characteristics"], variable="smoker")
    assert smoker.count == people.smoker.sum() and np.isnan(smoker.known)
    assert smoker.share == pytest.approx(people.smoker.mean(), abs=0.003)
    missing = row(run["missingness"], variable="smoker")
    assert missing.n == 2000 and np.isnan([missing.missing, missing.share]).all()


def test_a_small_exclusion_takes_the_next_smallest_with_it(tmp_path):
    people = patients().assign(age=[20] * 300 + [30] * 3 + [35] * 40 + [60] * 1657)
    flow = Run(tmp_path, people, eligibility=["age > 20", "age > 30", "age > 35"])["flow"]
    np.testing.assert_array_equal(flow["count"], [np.nan, 300, np.nan, np.nan])
    np.testing.assert_array_equal(flow.remaining, [2000, 1700, np.nan, 1657])


def test_the_flow_leaves_out_other_outcomes(tmp_path):
    people = patients(500).assign(other_time=[-1] * 40 + [1] * 460)
    people.loc[:19, "time"] = -1
    shared = {"unit": "years", "status": "status", "event": [1], "exclude": "negative"}
    outcomes = {"stroke": {"time": "time", **shared}, "chd": {"time": "other_time", **shared}}
    flow = Run(tmp_path, people, {"outcomes": outcomes})["flow"]
    assert flow.query("stage == 'files'")[["variable", "count"]].to_numpy().tolist() == [["stroke", 20]]


def test_ids_and_paths_in_settings_are_not_repeated(tmp_path):
    run = Run(tmp_path, patients(500), {"keep": "MRN <> 'P000007'"}, eligibility=["id not in ('P000011')", "age > 0"])
    assert "P0000" not in run.text() and str(tmp_path) not in run.text()
    assert run.results.study["eligibility"] == [redaction.WITHHELD, "age > 0"]
    assert run.settings["provenance"]["study"]["cohorts"]["north"]["file"] == ["north.csv"]


def test_a_models_departure_says_whose_it_is(tmp_path):
    models = {"vendor": VENDOR, "local": {"kind": "recalibrated", "model": "vendor", "fit_on": "scored"}}
    planned = make_plan({"studies": [str(write_study(tmp_path, models=models))]}).studies["clinic"]
    (departure,) = publishing.publish(planned)["study"]["departures"]
    assert departure.startswith("Local: It was recalibrated")


def test_the_checklist_gives_no_horizon_for_what_is_present_at_the_exam(tmp_path):
    study = Run(tmp_path, patients(300), bootstrap=0).results.study
    answers = checklist(study | {"horizon_label": ""}, {}, []).set_index("item").answer
    assert answers["8a"] == "The outcome is stroke." and answers["15"].startswith("The absolute risk.")


def test_a_fit_does_not_name_a_rare_level():
    fit = {
        "tables": {"coefficients": {"term": ["age", "site=Ward 9", "site=Ward 90"], "coefficient": [1, 2, 3]}},
        "notes": ["Nobody with Ward 9 had an event."],
        "saved": {"formula": {"terms": ["site = 'Ward 9'"]}},
    }
    (public,) = fits_without_rare([fit], {"site": {"Ward 9"}})
    assert public["tables"]["coefficients"] == {"term": ["age", "site=Ward 90"], "coefficient": [1, 3]}
    assert public["saved"] is None and public["notes"][0] == "Nobody with (withheld) had an event."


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
    assert table.check.tolist() == ["agrees", "agrees", "differs", "agrees", "differs", "", ""]
    assert table.within_interval.tolist() == ["", "", "", "yes", "no", "", ""]
    assert table.mapped_from[2] == "north.csv, column 'smoker'"
    assert table.difference[3] == pytest.approx(
        row(run["metrics"], subgroup="all", model="a", metric="auc").estimate - 0.7
    )
    assert notes.COUNTS_WITHHELD in table.note[5] and "no such value" in table.note[6]
    assert table.note.str.contains("agreement proves nothing").all()
    for name in run.results.tables:
        assert run[name].note.str.startswith(notes.SIMULATED).all(), name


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
    assert Labels({"age_group": "Age", "low_egfr": "eGFR under 60", "race=asian": "Chinese"}).subgroup(levels) == label


@pytest.mark.slow
def test_publishing_replaces_earlier_results(tmp_path):
    folder = tmp_path / "my data"
    study = write_study(folder, models={"vendor": VENDOR, "refit": COX}, design={"kind": "split"})
    run_to_metrics(study)
    results = folder / "results" / "clinic"
    assert (results / "models" / "refit.json").exists() and not (results / "report.html").exists()
    flow = read_metrics(folder, "clinic", "tables/flow")
    assert flow.remaining.tolist() == [1500, read_metrics(folder, "clinic").n.max()]
    assert json.loads((results / "provenance.json").read_text())["inputs"]["clinic"][0]["file"] == "patients.csv"
    (results / "figures").mkdir()
    for name in ("report.html", "figures/refit.svg", "my notes.txt"):
        (results / name).write_text("refit" * (name != "my notes.txt"))

    run_to_metrics(write_study(folder, design={"kind": "split"}))
    text = "".join(file.name + file.read_text() for file in results.rglob("*") if file.is_file())
    assert "refit" not in text and "my notes.txt" in text
    assert "my data" not in text and clinic_patients().MRN[0] not in text


@pytest.mark.parametrize("text", ["site=12", "site = 12 and age > 120", '"site" = 12', "Too few events (site: 12)."])
def test_a_rare_numbered_level_is_withheld_however_it_is_named(text):
    withhold = redaction.withholding(redaction.mentions_of("site", "12"))
    assert withhold(text) == text.replace("12", "(withheld)", 1)
    assert withhold("site: 120, 12 years") == "site: 120, 12 years"
