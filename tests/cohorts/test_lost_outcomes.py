"""An outcome is neither turned around nor left out for most of those who have it."""

from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from cohorts_helpers import refusal, run

TRIAL = Path(__file__).with_name("cases") / "censoring-flag/binary.csv"
MAPPING = "{file: d.csv, id: ID, outcomes: {o: {time: T, status: S, %s}}}"


def rows(*groups):
    lines = [line for line, count in groups for _ in range(count)]
    return "ID,T,S\n" + "".join(f"p{n},{line}\n" for n, line in enumerate(lines))


@pytest.mark.parametrize("name", ["CNSR", "os_cnsr", "Censored", "isCensored", "pfs.cens", "censor flag", "alive"])
def test_a_censoring_flag_needs_its_codes(tmp_path, name):
    problem = refusal(tmp_path, f"{{file: d.csv, id: ID, outcomes: {{o: {{time: T, status: {name}}}}}}}")
    assert f"'{name}' is named like a censoring flag" in problem and "`event: [0]`" in problem


@pytest.mark.parametrize(("codes", "events"), [("event: [0], censored: [1]", 101), ("event: [1]", 158)])
def test_a_censoring_flag_with_its_codes(tmp_path, codes, events):
    mapping = f"{{file: {TRIAL}, id: USUBJID, outcomes: {{o: {{time: AVAL, unit: days, status: CNSR, {codes}}}}}}}"
    table = run(tmp_path, mapping).table
    assert ((table["_status:o"] == 1) & (table["_time:o"] <= 5)).sum() == events


def test_a_label_shows_that_1_is_censored(tmp_path):
    frame = pd.DataFrame({"ID": ["a", "b"], "T": [1, 2], "S": [0, 1]})
    pyreadstat.write_sav(frame, str(tmp_path / "d.sav"), variable_value_labels={"S": {0: "Died", 1: "Censored"}})
    assert "labelled 'Censored'" in refusal(tmp_path, MAPPING.replace("csv", "sav") % "")


@pytest.mark.parametrize("keys", ["", "exclude: negative", "exclude: zero_or_negative"])
def test_excluding_most_of_one_outcome_stops_the_run(tmp_path, keys):
    problem = refusal(tmp_path, MAPPING % keys, d=rows(("-1,0", 8), ("2,0", 2), ("3,1", 30)))
    assert "would remove 8 of the 10 records with no event" in problem
    assert "Correct it, or say `exclude" not in problem


def test_excluding_most_of_one_outcome_on_purpose(tmp_path):
    data = rows(("-1,1", 8), ("2,1", 2), ("3,0", 30))
    table = run(tmp_path, MAPPING % "exclude: negative, may_exclude_most: true", d=data).table
    assert table["_status:o"].value_counts().to_dict() == {0: 30, 1: 2}


def test_a_landmark_leaves_out_all_who_ended_by_then_however_many(tmp_path):
    data = rows(("-1,1", 8), ("0,1", 1), ("2,1", 2), ("3,0", 30))
    assert "`exclude: before_landmark`" in refusal(tmp_path, MAPPING % "", d=data)
    table = run(tmp_path, MAPPING % "exclude: before_landmark", d=data).table
    assert table["_status:o"].value_counts().to_dict() == {0: 30, 1: 2}


def test_excluding_everyone_without_an_event_day(tmp_path):
    mapping = "{file: d.csv, id: ID, outcomes: {o: {start: {value: 5}, end: T, event_at: S, exclude: negative}}}"
    assert "everyone who may have had no event" in refusal(tmp_path, mapping, d=rows(("50,0", 6), ("50,20", 30)))


def test_follow_up_that_only_events_have(tmp_path):
    problem = refusal(tmp_path, MAPPING % "", d=rows((",0", 30), ("3,1", 10)))
    assert "follow-up is missing for 30 of the 30 records with no event" in problem
    table = run(tmp_path, MAPPING % "", d=rows((",0", 30), ("2,0", 10), (",1", 6), ("3,1", 3))).table
    assert table["_status:o"].count() == 13
