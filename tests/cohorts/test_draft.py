import re

import pytest
from cohorts_helpers import cells, days

from cohortrisk.cohorts.draft import draft_study
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.settings import TO_FILL_IN, validate
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.study.load import load_study

EXPORT = """\
Cardiology export
Patient ID;Age (years);Gender;Race;TC;Systolic BP;Smoking;DM;Vendor score;fu_days;Outcome;Surname
007;50;F;Black;5,2;120;Never;1;12,5;365;0;Okafor
008;61;M;AA;4,1;999;Current;2;3;900;1;Larsen
009;70;m;white;6;n.d.;Former;2;40;20;2;Diaz
"""


def draft(tmp_path, text, name="my export.csv"):
    (tmp_path / name).write_text(text)
    (tmp_path / "study").mkdir()
    path = tmp_path / "study/study.yaml"
    path.write_text(draft_study(tmp_path / name, path.parent))
    study = read_yaml(path)
    (cohort,) = study["cohorts"].values()
    return path, study, cohort


def test_what_is_clear_is_proposed_and_what_is_doubtful_is_marked(tmp_path):
    path, study, cohort = draft(tmp_path, EXPORT)
    assert cohort == {
        "file": "../my export.csv",
        "id": "Patient ID",
        "variables": {
            "age": "Age (years)",
            "sex": {"from": "Gender", "map": {"F": "female", "M": "male"}},
            "race": {"from": "Race", "map": {"AA": TO_FILL_IN, "Black": "black", "white": "white"}},
            "sbp": {"from": "Systolic BP", "missing": TO_FILL_IN},
            "total_cholesterol": {"from": "TC", "unit": "mmol/L"},
            "smoker": {"from": "Smoking", "map": {"Current": "yes", "Former": "no", "Never": "no"}},
            "diabetes": {"from": "DM", "map": {1: TO_FILL_IN, 2: TO_FILL_IN}},
            "vendor_score": "Vendor score",
        },
        "outcomes": {
            "event": {"time": "fu_days", "unit": "days", "status": "Outcome"}
            | dict.fromkeys(["event", "competing", "censored"], TO_FILL_IN)
        },
    }
    assert study["horizon"] == study["models"]["vendor_score"]["scale"] == TO_FILL_IN
    text = path.read_text()
    assert "write [999, n.d.]" in text
    assert "Surname" in text
    assert not any(private in text for private in ("Okafor", "007"))

    cohort["variables"]["race"]["map"]["AA"] = "black"
    cohort["variables"]["sbp"]["missing"] = [999, "n.d."]
    cohort["variables"]["diabetes"]["map"] = {1: "yes", 2: "no"}
    cohort["outcomes"]["event"] |= {"event": [1], "competing": [2], "censored": [0]}
    table = harmonize(validate(Mapping, cohort, path)).table
    assert (cells(table["sbp"]), days(table, "event")) == ([120, None, None], [365, 900, 20])


def test_repeats_rival_columns_and_unclear_dates_are_asked_about(tmp_path):
    text = "id,race,ethnicity,index_date,last_contact,died\n1,a,b,01/02/2010,2012-01-01,no\n1,a,b,,,yes\n"
    _, _, cohort = draft(tmp_path, text)
    assert cohort["exam"] == cohort["date_format"] == cohort["variables"]["race"] == TO_FILL_IN
    assert cohort["outcomes"]["event"].items() >= {"start": "index_date", "end": "last_contact"}.items()


@pytest.mark.parametrize("text", ["a,b\n1,2\n", 'sex,"x\nseed: 2",{y}\n"# z\u2028: [",true,3\n'])
def test_any_table_gives_a_readable_draft(tmp_path, text):
    _, study, cohort = draft(tmp_path, text, "2024: it's.csv")
    assert (cohort.get("id"), cohort["file"], study["seed"]) == (None, "../2024: it's.csv", 1)


def test_the_day_of_an_exam_is_not_proposed_as_follow_up(tmp_path):
    """The layout of Framingham's teaching set."""
    text = "RANDID,TIME,PERIOD,CVD,TIMECVD,TIMEDTH\n1,0,1,1,6438,8766\n1,4628,3,1,6438,8766\n2,0,1,0,8766,8766\n"
    path, _, cohort = draft(tmp_path, text)
    assert (cohort["id"], cohort["exam"], cohort["outcomes"]["event"]["time"]) == ("RANDID", TO_FILL_IN, TO_FILL_IN)
    assert "follow-up: TIME, TIMECVD, TIMEDTH?" in path.read_text()


@pytest.mark.parametrize(
    ("text", "key", "proposed"),
    [
        ("id,fu_days\n1,30\n2,45\n", "time", "fu_days"),
        ("id,time\n1,30\n2,45\n", "time", TO_FILL_IN),
        ("id,duration\n1,30\n2,45\n", "time", TO_FILL_IN),
        ("id,days_to_visit\n1,30\n2,45\n", "time", TO_FILL_IN),
        ("id,fu_days,days_to_stroke\n1,30,12\n2,45,\n", "time", TO_FILL_IN),
        ("id,fu_months\n1,0\n1,6\n2,0\n2,12\n", "time", TO_FILL_IN),
        ("id,time_to_event\n1,30\n2,\n3,45\n", "time", TO_FILL_IN),
        ("id,birth_date,index_date,last_seen\n1,1950-01-01,2010-01-01,2015-01-01\n", "end", "last_seen"),
        ("id,stroke_date,index_date,last_seen\n1,2012-01-01,2010-01-01,2015-01-01\n", "end", TO_FILL_IN),
    ],
)
def test_follow_up_is_proposed_only_where_it_can_be_nothing_else(tmp_path, text, key, proposed):
    assert draft(tmp_path, text)[2]["outcomes"]["event"][key] == proposed


@pytest.mark.parametrize(("title", "proposed"), [("hhid", TO_FILL_IN), ("lipid", None), ("site_id", None)])
def test_a_column_that_may_hold_ids_is_asked_about(tmp_path, title, proposed):
    assert draft(tmp_path, f"{title},age\n5,50\n5,60\n")[2].get("id") == proposed


HEART = "age,sex,race,sbp,bp_treatment,total_cholesterol,hdl,smoker,diabetes,fu_years"
WELL = "50,F,white,120,0,200,50,0,0,3"


@pytest.mark.parametrize(
    ("text", "is_offered"),
    [
        (f"{HEART},ascvd\n{WELL},0\n", True),
        ("age,sex,cholesterol,fu_years,status\n50,F,200,3,0\n", True),
        (f"{HEART},recurrence\n{WELL},0\n", False),
        ("age,sex,race,smoker,stage,nodes,fu_months,status\n50,F,white,0,II,3,12,1\n", False),
    ],
)
def test_the_pooled_cohort_equations_are_offered_only_for_cardiovascular_data(tmp_path, text, is_offered):
    path, study, _ = draft(tmp_path, text)
    assert ("pce" in path.read_text()) == is_offered
    assert study["thresholds"] == ([0.075] if "guideline" in study["models"] else TO_FILL_IN)


@pytest.mark.parametrize("outcome", ["died_30d", "In-hospital mortality", "readmitted_30", "sepsis_within_24h"])
def test_a_yes_no_outcome_and_a_vendors_score_are_found(tmp_path, outcome):
    rows = "1,2020-01-05,3,0,12\n2,2020-02-05,9,1,61\n3,2020-03-05,2,0,7\n"
    path, study, cohort = draft(tmp_path, f"mrn,index_date,los_days,{outcome},acme_score_v2\n{rows}")
    assert cohort["outcomes"]["event"] == {"status": outcome, "event": TO_FILL_IN, "censored": [0]}
    assert "horizon" not in study
    assert study["models"] == {"acme_score_v2": {"kind": "column", "column": "acme_score_v2", "scale": TO_FILL_IN}}

    filled = {"event": "[1]", "scale": "percent", "thresholds": "[0.2]"}
    path.write_text(re.sub(r"(\w+): FILL_IN", lambda key: f"{key[1]}: {filled[key[1]]}", path.read_text()))
    assert not load_study(path).study.target.is_timed


def test_values_suggest_what_names_do_not(tmp_path):
    path, study, cohort = draft(
        tmp_path, "age,y,icu,m1,beds,note,note\n50,0,1,0.1,4,a,b\n60,1,0,0.7,9,a,b\n70,0,0,0.2,5,a,b\n"
    )
    assert cohort["outcomes"]["event"]["status"] == TO_FILL_IN
    assert "The column of the outcome: y, icu?" in path.read_text()
    assert study["models"] == {"m1": {"kind": "column", "column": "m1", "scale": TO_FILL_IN}}


def test_a_yes_no_status_beside_a_time_is_not_taken_as_untimed(tmp_path):
    _, study, cohort = draft(tmp_path, "time,status\n5,0\n9,1\n")
    assert study["horizon"] == cohort["outcomes"]["event"]["time"] == TO_FILL_IN
