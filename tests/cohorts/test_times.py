"""Times of day are kept. Where only one side has a time, the two are compared by day."""

from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from cohorts_helpers import cells, counted, one_column, refusal, run

from cohortrisk import sql
from cohortrisk.cohorts.moments import SAME_DAY
from cohortrisk.commands.check import check
from cohortrisk.study.monitor import Monitor, with_periods

CASE = Path(__file__).with_name("cases") / "clock-times"
BETWEEN = "{file: %s, id: ID, outcomes: {o: {start: A, end: B, status: S}}, %s}"
SEARCH = """
id: ID
tables: {people: people.csv, scores: {file: scores.csv, rows: many, date: T}}
baseline: %s
variables: {x: {table: scores, take: last, from: V, %s}}
"""
SCORES = "ID,T,V\n" + "".join(f"a,2023-06-{at},{value}\n" for value, at in enumerate(["02 23:00", "03 08:00"], 11))
SCORES += "a,2023-06-03 12:00,13\na,2023-06-03 18:00,14\na,2023-06-04 00:00,15\n"


def hours(table):
    return cells((table["_time:o"] * 365.25 * 24).round(6))


def times(column):
    return [None if pd.isna(one) else str(one) for one in column]


@pytest.mark.parametrize(
    ("start", "end", "keys"),
    [
        ("2023-06-13 20:45", "2023-06-14T00:15:00.000", ""),
        ("6/13/2023 8:45 PM", "6/14/2023 12:15:00 am", ""),
        ("Jun 13, 2023, 8:45\u202fPM", "14.6.2023 0:15:00,0", ""),
        ("13JUN2023:20:45:00", "14jun2023 00:15:00", ""),
        ("2023-06-13T20:45:00Z", "2023-06-14 02:15:00+02", ""),
        ("2023-06-13 20:45:00 UTC", "2023-06-13T19:15:00-0500", ""),
        ("2023-03-25T23:45+01:00", "2023-03-26T04:15+02:00", ""),
        ("2023-06-13 15:45", "2023-06-14T00:15:00Z", "time_zone: America/Chicago"),
        ("13/06/23 20:45", "14/06/23 00:15", "date_format: '%d/%m/%y'"),
        ("202306132045", "202306140015", "date_format: '%Y%m%d%H%M'"),
        ("20230613204500+0000", "20230614054500+0530", "date_format: '%Y%m%d%H%M%S%z'"),
        ("45090.864583", "45091.010417", "date_format: excel"),
    ],
)
def test_spellings_of_three_and_a_half_hours(tmp_path, start, end, keys):
    assert hours(run(tmp_path, BETWEEN % ("d.csv", keys), d=f'ID,A,B,S\na,"{start}","{end}",1').table) == [3.5]


def save_duckdb(frame, path):
    with duckdb.connect(path) as database:
        database.register("given", frame).execute("create table t as from given")


def zoned(frame):
    local = frame.assign(**{name: frame[name].dt.tz_localize("Europe/Berlin") for name in "AB"})
    return local.assign(B=local["B"].dt.tz_convert("UTC"))


WRITERS = {
    "d.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "d.parquet": pd.DataFrame.to_parquet,
    "zoned.parquet": lambda frame, path: zoned(frame).to_parquet(path),
    "d.duckdb, sheet: t": save_duckdb,
    "zoned.duckdb, sheet: t": lambda frame, path: save_duckdb(zoned(frame), path),
    "d.dta": lambda frame, path: pyreadstat.write_dta(frame, str(path)),
    "d.sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "d.xpt": lambda frame, path: pyreadstat.write_xport(frame, str(path)),
}


@pytest.mark.parametrize("file", WRITERS)
def test_every_format_keeps_times(tmp_path, file):
    start = pd.to_datetime(["2023-06-13 20:45:07", "2023-06-13 00:00:00", "2013-12-31 09:10:11"])
    frame = pd.DataFrame({"ID": [*"abc"], "A": start, "B": start + pd.to_timedelta([3.5, 7, 24], "h"), "S": 1.0})
    WRITERS[file](frame, tmp_path / file.split(",")[0])
    assert hours(run(tmp_path, BETWEEN % (file, "")).table) == [3.5, 7, 24]


@pytest.mark.parametrize(
    ("end", "keys", "message"),
    [
        ("2023-06-14 25:15", "", "something that is not a date"),
        ("2023-06-14 03:15Z", "", "as in `time_zone: America/Chicago`"),
        ("2023-06-14 03:15Z", "time_zone: Central", "Unknown time zone 'Central'"),
        ("2023-06-13 20:44", "", "1 row has negative follow-up"),
    ],
)
def test_times_that_stop_the_run(tmp_path, end, keys, message):
    assert message in refusal(tmp_path, BETWEEN % ("d.csv", keys), d=f"ID,A,B,S\na,2023-06-13 20:45,{end},1")


def test_a_day_is_the_one_written_unless_a_time_zone_is_named(tmp_path):
    given = ["2023-07-01T02:30:00Z", "2023-01-01T07:00:00Z"]
    assert cells(run(tmp_path, **one_column("X", given)).table["x"]) == ["2023-07-01", "2023-01-01"]
    table = run(tmp_path, **one_column("X", given, keys="time_zone: America/Chicago")).table
    assert times(table["x"]) == ["2023-06-30 21:30:00", "2023-01-01 01:00:00"]
    assert cells(with_periods(table, Monitor(date="x", every="month")).iloc[:, -1]) == ["2023-06", "2023-01"]
    days = one_column("X", ["2023-07-01T00:00:00Z"], keys="time_zone: America/Chicago")
    assert times(run(tmp_path, **days).table["x"]) == ["2023-07-01 00:00:00"]


@pytest.mark.parametrize(
    "condition",
    [
        "when: before",
        "when: before, within: 12 hours",
        "where: T <= baseline",
        "where: not (T > baseline)",
        "where: T between baseline - interval 2 day and baseline",
        "where: baseline - T between 0 and 0.5",
        "where: T - 1 <= baseline - 1",
        "where: baseline - T >= interval 0 hour",
        "where: \"date_diff('minute', T, baseline) >= 0\"",
    ],
)
@pytest.mark.parametrize(("baseline", "found"), [("2023-06-03 12:00", 13), ("2023-06-03", 14), ("3JUN2023:0:00", 14)])
def test_later_scores_pass_only_if_baseline_has_no_time_and_are_then_counted(tmp_path, condition, baseline, found):
    harmonized = run(tmp_path, SEARCH % ("B", condition), people=f"ID,B\na,{baseline}", scores=SCORES)
    assert cells(harmonized.table["x"]) == [found]
    assert counted(harmonized) == ({("x", f"Rows let in with {SAME_DAY}"): 3} if found == 14 else {})


def test_midnight_is_a_time_among_times_but_not_where_a_plain_date_was_put_in(tmp_path):
    people = "ID,B,D\na,2023-06-03 00:00,\nb,2023-06-03 09:00,"
    assert cells(run(tmp_path, SEARCH % ("B", "when: before"), people=people, scores=SCORES).table["x"]) == [11, None]
    people = "ID,B,D\na,,2023-06-03\nb,2023-06-03 09:00,"
    for baseline in ['{sql: "coalesce(B, D)"}', "{from: B, if_missing: 2023-06-03}"]:
        for condition in ["when: before", "where: T <= baseline"]:
            assert cells(run(tmp_path, SEARCH % (baseline, condition), people=people).table["x"]) == [14, None]


def test_a_placeholder_with_a_time_gives_no_time_to_the_other_days(tmp_path):
    people = "ID,B\na,2023-06-03 00:00:00\nb,2099-12-31 23:59:59"
    mapping = SEARCH % ("{from: B, missing: 2099-12-31}", "when: before")
    assert cells(run(tmp_path, mapping, people=people, scores=SCORES).table["x"]) == [14, None]


def test_many_midnights_among_times_are_counted(tmp_path):
    counts = counted(run(tmp_path, **one_column("X", ["2023-06-03"] * 6 + ["2023-06-03 10:00"])))
    assert counts == {("file", "Values of X taken as midnight, though others have a time"): 6}


def test_windows_in_hours_agree_with_a_loop(tmp_path):
    random, origin = np.random.default_rng(1), datetime(2014, 11, 9)  # Day 2^14, where floats lose a digit.
    starts = [origin + timedelta(minutes=20 * int(n)) for n in random.integers(60, 90, 40)]
    rows = [(n % 40, origin + timedelta(minutes=20 * int(at))) for n, at in enumerate(random.integers(50, 100, 900))]
    mapping = SEARCH.replace("take: last, from: V", "take: count")
    people = "ID,B\n" + "".join(f"p{n:02},{at}\n" for n, at in enumerate(starts))
    scores = "ID,T\n" + "".join(f"p{n:02},{at}\n" for n, at in rows)
    reach = timedelta(hours=2)
    expected = [sum(n == own and start - reach <= at <= start for own, at in rows) for n, start in enumerate(starts)]
    for condition in ["when: before, within: 2 hours", "where: T <= baseline and baseline - T <= interval 2 hour"]:
        assert cells(run(tmp_path, mapping % ("B", condition), people=people, scores=scores).table["x"]) == expected


def test_an_event_on_the_day_of_a_death_without_a_time_counts(tmp_path):
    outcome = '{start: A, end: {sql: "coalesce(D, L)"}, event_at: E, competing_at: D}'
    data = """
        ID,A,E,D,L
        a,2023-06-01 20:00,2023-06-03 10:00,2023-06-03,
        b,2023-06-01 20:00,,2023-06-01,
        c,2023-06-01 20:00,2023-06-03 10:00,,2023-06-03 09:00
    """
    harmonized = run(tmp_path, f"{{file: d.csv, id: ID, outcomes: {{o: {outcome}}}}}", d=data)
    assert (hours(harmonized.table), cells(harmonized.table["_status:o"])) == ([38, 0, 37], [1, 2, 0])
    assert counted(harmonized) == {
        ("o", "Events left out: after the end of follow-up"): 1,
        ("o", f"Events on the last day of follow-up, with {SAME_DAY}"): 1,
        ("o", "Followed in whole days: only one end has a time"): 1,
    }


def test_scores_of_one_day_are_exams_and_each_is_cut_at_the_next(tmp_path):
    mapping = "{file: d.csv, id: ID, exam: A, outcomes: {o: {start: A, end: B, status: S, cut_at_next_exam: true}}}"
    data = "ID,A,B,S\n" + "".join(f"a,2023-06-01 {at},2023-06-01 17:20,1\n" for at in ("08:20", "12:20", "17:20"))
    table = run(tmp_path, mapping, d=data).table
    assert (hours(table), cells(table["_status:o"])) == ([4, 5, 0], [0, 1, 1])


def test_follow_up_in_hours(tmp_path):
    mapping, data = "{file: d.csv, id: ID, outcomes: {o: {time: los_hours, status: S, %s}}}", "ID,los_hours,S\na,36,1"
    assert "Say `unit: hours`" in refusal(tmp_path, mapping % "", d=data)
    assert hours(run(tmp_path, mapping % "unit: hours").table) == [36]


def test_a_period_of_observation_starts_and_ends_at_its_time(tmp_path):
    mapping = """
        id: ID
        tables: {people: people.csv, stays: {file: stays.csv, rows: many, date: F, until: U}}
        baseline: {sql: "D + T::time"}
        observed: {table: stays, lookback: 2 hours}
        outcomes: {o: {end: {formula: end_of_observation}, status: {value: 0}}}
    """
    people = "ID,D,T\na,2023-06-01,10:00\nb,2023-06-01,09:59\nc,2023-06-02,16:00"
    stays = "ID,F,U\n" + "".join(f"{one},2023-06-01 08:00,2023-06-02 15:00\n" for one in "abc")
    table = run(tmp_path, mapping, people=people, stays=stays).table
    assert (cells(table["id"]), hours(table)) == (["a"], [29])


def test_a_studys_expressions_follow_the_same_rules():
    at = pd.to_datetime(["2023-06-03 08:00", "2023-06-03 18:00", "2023-06-04 00:00"])
    rows = pd.DataFrame({"t": at, "noon": pd.Timestamp("2023-06-03 12:00"), "d": pd.Timestamp("2023-06-03")})
    rows["derived"] = pd.Categorical(["2023-06-03"] * 3)
    expected = {
        "t <= noon": [1, 0, 0],
        "t <= '2023-06-03 12:00'": [1, 0, 0],
        **{f"t <= {day}": [1, 1, 0] for day in ("d", "'2023-06-03'", "date '2023-06-03'", "derived")},
        "t not in (d, '2020-01-01')": [0, 0, 1],
        "t < d + interval 12 hour": [1, 0, 0],
        "24 * (t - noon)": [-4, 6, 12],
        "t - d": [0, 0, 1],
        "t - noon < interval '7 hours'": [1, 1, 0],
        "hour(t + 0.25)": [14, 0, 6],
        "left(t, 7)": ["2023-06"] * 3,
    }
    assert sql.calculate(rows, {text: text for text in expected}).to_dict("list") == expected


@pytest.mark.parametrize("horizon", ["1 day", "24 hours"])
def test_events_within_a_day_of_a_score(tmp_path, capsys, horizon):
    study = (CASE / "study.yaml").read_text().replace("data.csv", str(CASE / "data.csv")).replace("1 day", horizon)
    (tmp_path / "study.yaml").write_text(study)
    check(str(tmp_path / "study.yaml"), [])
    (everyone,) = (line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("all "))
    assert everyone[1:4] == ["850", "850", "164"]
