import pytest
from cohorts_helpers import cells, counted, days, refusal, run


def mapping(outcome, keys=""):
    return f"{{file: data.csv, id: ID, outcomes: {{o: {outcome}}}, {keys}}}"


@pytest.mark.parametrize(("unit", "length"), [("days", 730.5), ("months", 24), ("years", 2), ("null", 2)])
def test_a_duration_becomes_years(tmp_path, unit, length):
    outcome = f"{{time: T, unit: {unit}, status: S, event: [mi, stroke], competing: 9}}"
    data = f"ID,T,S\na,{length},MI\nb,0,9.0\nc,{length},0\nd,,0\ne,1,"
    table = run(tmp_path, mapping(outcome), data=data).table
    assert cells(table["_time:o"]) == [2, 0, 2, None, None]
    assert cells(table["_status:o"]) == [1, 2, 0, None, None]


def test_a_plain_yes_or_no(tmp_path):
    table = run(tmp_path, mapping("{status: S}"), data="ID,S\na,Yes\nb,FALSE\nc,").table
    assert cells(table["_status:o"]) == [1, 0, None]
    assert table["_time:o"].isna().all()


@pytest.mark.parametrize(
    ("start", "end", "keys"),
    [
        ("2010-01-31", "2010-03-13", ""),
        ("2010/1/31", "2010-03-13T08:30:00Z", ""),
        ("31/01/2010", "13.3.2010", ""),
        ("1/31/2010 12:00 AM", "03-13-2010", ""),
        ("31JAN2010", "13MAR2010:00:00:00", ""),
        ("Jan 31, 2010", "13 March 2010", ""),
        ("31-Jan-2010", "20100313", ""),
        ("01/02/2010", "14/03/2010", "date_format: '%d/%m/%Y'"),
        ("1/31/10", "3/13/10", "date_format: '%m/%d/%y'"),
        ("18293", "2010-03-13", "date_format: sas"),
        ("40209", "2010-03-13", "date_format: excel"),
        ("100", "141", ""),
    ],
)
def test_start_and_end_in_the_usual_spellings(tmp_path, start, end, keys):
    data = f'ID,A,B,S\na,"{start}","{end}",1'
    assert days(run(tmp_path, mapping("{start: A, end: B, status: S}", keys), data=data).table, "o") == [41]


@pytest.mark.parametrize(
    ("outcome", "rows", "message"),
    [
        ("{time: A, status: S}", ["3650,,0", "40,,1"], "'A': 1 row has follow-up that outlasts a human life"),
        ("{time: fu_days, status: S}", [",,0"], "Say `unit: days`"),
        ("{time: A, status: S}", ["-1,,0", "-9,,1"], "'A': 2 rows have negative follow-up"),
        ("{time: A, unit: days, status: S}", ["20,,0", "900,,1", "9999,,0"], "`missing: [9999]`"),
        ("{time: A, status: S}", ["1,,2", "1,,2", "1,,1"], "'S': 2 rows have a status that the outcome does not name"),
        ("{start: A, end: B, status: S}", ["2011-01-01,2010-01-01,0"], "1 row has negative follow-up"),
        ("{start: A, end: B, status: S}", ["01/02/2010,2012-01-01,0"], "unclear. Give `date_format`"),
        ("{start: A, end: B, status: S}", ["31/01/10,2012-01-01,0"], "unclear. Give `date_format`"),
        ("{start: A, end: B, status: S}", ["13/01/2010,,0", "01/13/2010,,0"], "2 rows have a date whose day"),
        ("{start: A, end: B, status: S}", ["2010-02-30,2012-01-01,0"], "1 row has something that is not a date"),
        ("{start: A, end: B, status: S}", ["2010-01-01,9999-12-31,0"], '`missing: ["9999-12-31"]`'),
        ("{start: A, end: B, status: S}", ["2010-01-01,40209,0"], "`date_format: excel`"),
    ],
)
def test_wrong_follow_up_stops_the_run(tmp_path, outcome, rows, message):
    data = "ID,A,B,S,fu_days\n" + "".join(f"p{n},{row},30\n" for n, row in enumerate(rows))
    problem = refusal(tmp_path, mapping(outcome), data=data)
    assert problem.startswith("data.csv, column ")
    assert message in problem


def test_months_taken_as_years_are_told_by_age(tmp_path):
    text = mapping("{time: T, status: S}", "variables: {age: A}")
    assert "give its `unit`" in refusal(tmp_path, text, data="ID,A,T,S\na,70,60,0")


@pytest.mark.parametrize(("rule", "expected"), [("negative", [None, 0, 5]), ("zero_or_negative", [None, None, 5])])
def test_records_without_follow_up_can_be_excluded(tmp_path, rule, expected):
    outcome = f"{{time: T, unit: days, status: S, exclude: {rule}}}"
    result = run(tmp_path, mapping(outcome), data="ID,T,S\na,-9,0\nb,0,1\nc,5,0")
    assert days(result.table, "o") == expected
    assert list(counted(result).values()) == [expected.count(None)]


def test_the_earliest_ending_counts(tmp_path):
    result = run(
        tmp_path,
        mapping("{start: {value: 10}, end: last, event_at: [mi, stroke], competing_at: death, event_type: kind}"),
        data="""
        ID,last,mi,stroke,death,kind
        a,100,,,,
        b,100,60,40,100,Stroke
        c,100,100,,100,MI
        d,100,,,100,
        e,100,120,,,MI
        f,,30,,,MI
        g,,,,,
        """.replace(" ", ""),
    )
    assert days(result.table, "o") == [90, 30, 90, 90, 90, 20, None]
    assert cells(result.table["_status:o"]) == [0, 1, 1, 2, 0, 1, None]
    assert cells(result.table["_event_type:o"]) == [None, "Stroke", "MI", None, None, "MI", None]
    assert counted(result) == {("o", "Events left out: after the end of follow-up"): 1}


def test_exams_as_rows_are_cut_at_the_next(tmp_path):
    table = run(
        tmp_path,
        mapping("{end: last, status: S, cut_at_next_exam: true}", "exam: visit, baseline: day"),
        data="ID,visit,day,last,S\na,10,400,500,1\nb,2,0,300,1\na,2,0,500,1\nb,10,300,300,0",
    ).table
    assert list(zip(table["id"], table["exam"], strict=True)) == [("a", "2"), ("a", "10"), ("b", "2"), ("b", "10")]
    assert days(table, "o") == [400, 100, 300, 0]
    assert cells(table["_status:o"]) == [0, 1, 1, 0]
