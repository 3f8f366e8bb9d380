import pytest
from cohorts_helpers import cells, days

from cohortrisk.cohorts.draft import draft_study
from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.settings import TO_FILL_IN, validate
from cohortrisk.config.yaml_files import read_yaml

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
    assert (cohort["id"], cohort["file"], study["seed"]) == (TO_FILL_IN, "../2024: it's.csv", 1)
