"""A date is read as the day that it means, or the run stops and names the cause."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from cohorts_helpers import cells, days, one_column, refusal, run

from cohortrisk import sql
from cohortrisk.groups.levels import Coded

CASES = Path(__file__).with_name("cases")
BETWEEN = "{file: %s, id: id, outcomes: {o: {start: start, end: end, status: event, %s}}}"
ONE_COLUMN = "{file: %s, id: ID, variables: {x: X}}"


def write_stata(folder, number, display_format):
    frame = pd.DataFrame({"ID": ["a", "b"], "X": [float(number), None]})
    pyreadstat.write_dta(frame, str(folder / "d.dta"), variable_format={"X": display_format})


@pytest.mark.parametrize(
    ("display_format", "number", "date"),
    [
        *((spelled, 18630, "2011-01-03") for spelled in ("%td", "%-td", "%d", "%-dD_m_Y", "%tdnn/dd/CCYY")),
        ("%tc", 1_609_682_400_000, "2011-01-03"),
        ("%-tcCCYY-NN-DD_HH:MM", -1, "1959-12-31"),
        # 21 November 2006 starts at 1,479,686,400,000, or 23 leap seconds later.
        ("%tC", 1_479_686_422_999, "2006-11-20"),
        ("%tC", 1_479_686_423_000, "2006-11-21"),
        ("%tw", -1, "1959-12-24"),
        ("%twCCYY!www", 50 * 52 + 1, "2010-01-08"),
        ("%tm", 635, "2012-12-01"),
        ("%-tmMon_CCYY", -1, "1959-12-01"),
        ("%tq", 201, "2010-04-01"),
        ("%th", 101, "2010-07-01"),
        ("%ty", 2010, "2010-01-01"),
        ("%tg", 2010, 2010),
        ("%9.0g", 2010, 2010),
        ("%tcHH:MM", 50_400_000, "14:00:00.000000"),
    ],
)
def test_stata_formats(tmp_path, display_format, number, date):
    write_stata(tmp_path, number, display_format)
    assert cells(run(tmp_path, ONE_COLUMN % "d.dta").table["x"]) == [date, None]


@pytest.mark.parametrize(
    ("display_format", "number", "message"), [("%tbsimple", 5, "dofb()"), ("%td", 1.6e12, "outside the years")]
)
def test_stata_dates_that_cannot_be_read(tmp_path, display_format, number, message):
    write_stata(tmp_path, number, display_format)
    problem = refusal(tmp_path, ONE_COLUMN % "d.dta")
    assert problem.startswith("d.dta, column 'X'") and message in problem


@pytest.mark.parametrize(
    "display_format",
    ["DATE9", "DATE20", "ADATE8", "EDATE10", "SDATE8", "JDATE5", "MOYR6", "QYR8", "WKYR10", "DATETIME23.2", "YMDHMS19"],
)
def test_spss_formats(tmp_path, display_format):
    seconds = (np.datetime64("2012-12-11T13:00:00") - np.datetime64("1582-10-14")).astype(float)
    frame = pd.DataFrame({"ID": ["a", "b"], "X": [seconds, None]})
    pyreadstat.write_sav(frame, str(tmp_path / "d.sav"), variable_format={"X": display_format})
    assert cells(run(tmp_path, ONE_COLUMN % "d.sav").table["x"]) == ["2012-12-11", None]


@pytest.mark.parametrize(
    ("file", "keys"), [("study", ""), ("study", "unit: months"), ("tc_custom", ""), ("td_mixed", "")]
)
def test_follow_up_from_stata(tmp_path, file, keys):
    table = run(tmp_path, BETWEEN % (CASES / f"stata-dates/{file}.dta", keys)).table
    by_pandas = pd.read_stata(CASES / f"stata-dates/{file}.dta")
    assert days(table, "o") == (by_pandas["end"] - by_pandas["start"]).dt.days.tolist()


@pytest.mark.parametrize("file", ["date9", "moyr8"])
def test_follow_up_from_spss(tmp_path, file):
    table = run(tmp_path, BETWEEN % (CASES / f"spss-dates/{file}.sav", "")).table
    assert table["_status:o"].count() == 388
    assert days(table, "o")[:2] == [942, 556]


@pytest.mark.parametrize("keys", ["", "date_format: '%d/%m/%Y'"])
def test_dates_that_excel_half_converted(tmp_path, keys):
    mapping = BETWEEN % (f"{CASES}/half-converted-dates/quiet.xlsx, {keys}".removesuffix(", "), "")
    problem = refusal(tmp_path, mapping)
    assert problem.startswith("quiet.xlsx, column 'start'") and "Excel has probably swapped" in problem


def test_two_spellings_are_refused_only_if_the_day_parts_them(tmp_path):
    data = "ID,X\na,2012-03-04\nb,12/25/2012\n"
    assert "swapped" in refusal(tmp_path, ONE_COLUMN % "d.csv", d=data)
    table = run(tmp_path, ONE_COLUMN % "d.csv", d=data + "c,2012-03-24").table
    assert cells(table["x"]) == ["2012-03-04", "2012-12-25", "2012-03-24"]


@pytest.mark.parametrize(
    "placeholder",
    [
        *("1900-01-01", "1899-12-30", "1960-01-01", "1970-01-01", "9999-12-31", "2099-12-31", "0001-01-01"),
        *("0000-00-00", "12/31/9999", "01JAN1960", "1900-01-01 00:00:00", "99991231", "1950-01-01"),
        *("0", "00:00:00"),
    ],
)
def test_a_placeholder_is_named_and_the_advice_keeps_everyone(tmp_path, placeholder):
    data = (CASES / "placeholder-dates/y1900.csv").read_text().replace("1900-01-01", placeholder)
    mapping = "{file: d.csv, id: id, outcomes: {o: {start: start, end: end, event_at: %s, exclude: negative}}}"
    problem = refusal(tmp_path, mapping % "evdate", d=data)
    assert problem.startswith("d.csv, column 'evdate': 289 rows have a placeholder") and placeholder in problem
    advice = re.search("`(missing: .*?)`", problem)[1]
    table = run(tmp_path, mapping % f"{{from: evdate, {advice}}}").table
    assert table["_status:o"].value_counts().to_dict() == {0: 289, 1: 111}


@pytest.mark.parametrize("placeholder", ["0", "19000101", "99991231"])
def test_a_placeholder_among_dates_without_separators(tmp_path, placeholder):
    problem = refusal(tmp_path, ONE_COLUMN % "d.csv", d=f"ID,X\na,20100131\nb,{placeholder}")
    assert f'`missing: ["{placeholder}"]`' in problem


def test_a_declared_date_matches_its_other_spellings(tmp_path):
    mapping = "{file: d.csv, id: ID, missing: [1900-01-01], variables: {x: X}}"
    table = run(tmp_path, mapping, d="ID,X\na,01JAN1900:00:00:00\nb,1/1/1900\nc,1/31/2010").table
    assert cells(table["x"]) == [None, None, "2010-01-31"]


def test_people_are_born_on_day_zero(tmp_path):
    data = "ID,X\n" + "".join(f"p{n},{1940 + n % 40}-01-01\n" for n in range(400))
    assert cells(run(tmp_path, ONE_COLUMN % "d.csv", d=data).table["x"]).count("1960-01-01") == 10


def test_a_variable_of_dates_stays_dates_for_a_studys_calculations(tmp_path):
    run(tmp_path, **one_column("X", ["31JAN2010", "", "2011-12-01"])).table.to_parquet(tmp_path / "saved.parquet")
    table = pd.read_parquet(tmp_path / "saved.parquet")
    assert table["x"].dt.month.fillna(0).tolist() == [1, 0, 12]
    assert Coded.of(table["x"]).levels[:2] == ["2010-01-31", "2011-12-01"]
    asked = {"year": "year(x)", "late": "x >= '2011-12-01'", "as_text": "left(x, 7)", "same": "x"}
    assert [cells(values) for _, values in sql.calculate(table, asked).items()] == [
        [2010, None, 2011],
        [0, None, 1],
        ["2010-01", None, "2011-12"],
        ["2010-01-31", None, "2011-12-01"],
    ]
