import gzip
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from pytest import approx

from cohortrisk.errors import InputError
from cohortrisk.models.score import score_file

HEADER = "id,age,sex,race,total_cholesterol,hdl,sbp,bp_treatment,smoker,diabetes"
MAN = "007,55,male,black,213,50.0,120,0,0,0"


@pytest.fixture
def score(tmp_path):
    def scored(*lines, equation="pce", **options):
        (tmp_path / "people.csv").write_text("\n".join(lines) + "\n")
        score_file(tmp_path / "people.csv", equation, tmp_path / "scored.csv", **options)
        return pd.read_csv(tmp_path / "scored.csv", dtype={"id": str}).fillna({"note": ""})

    return scored


def test_rows_come_out_unchanged_with_risk_and_note(score, tmp_path):
    row = MAN + ',"Smith, ""J""", NA ,1e3'
    assert score(HEADER + ",name,select,N", row).risk[0] == approx(0.061, abs=5e-4)
    header, line = (tmp_path / "scored.csv").read_text().splitlines()
    assert header == HEADER + ",name,select,N,risk,note"
    assert line.startswith(row + ",0.06")


def test_a_messy_file_gives_the_clean_files_risk(score):
    header = "ID;Age ;SEX;Race;Total Cholesterol;HDL;sbp;BP_treatment;Smoker;Diabetes"
    messy = score("\ufeffClinic export", "", header, "", "007; 55;Male ;BLACK;213;50,0;120;No;FALSE;0", ";;;;;;;;;")
    assert list(messy.risk) == list(score(HEADER, MAN).risk)


@pytest.mark.parametrize(
    ("old", "new", "note", "extrapolates"),
    [
        (",55,", ",,", "age is missing", False),
        (",55,", ",NA,", "age is missing", False),
        (",55,", ",85,", "age is outside the validated range (40 to 79)", True),
        (",120,", ",999,", "sbp is not a number from 50 to 300 (mmHg)", False),
        (",213,", ",high,", "total_cholesterol is not a number from 40 to 900 (mg/dL)", False),
        ("black", "martian", "race is not one of black, white, hispanic, asian, other", False),
        ("120,0,0,0", "120,0,0,2", "diabetes is not yes or no (1 or 0)", False),
        ("55,male", "30,", "sex is missing; age is outside the validated range (40 to 79)", False),
    ],
)
def test_a_row_that_cannot_be_scored_says_why(score, old, new, note, extrapolates):
    for extrapolate in (False, True):
        scored = score(HEADER, MAN, MAN.replace(old, new), extrapolate=extrapolate)
        assert list(scored.note) == ["", note]
        assert list(scored.risk.notna()) == [True, extrapolate and extrapolates]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER.replace("hdl", "good"), MAN], "has no column called hdl"),
        ([HEADER, MAN.replace("213", "5.2")], "'total_cholesterol': 1 row has .* mmol/L: multiply the column by 38.67"),
        ([HEADER, *[MAN.replace("male", "1")] * 20], "'sex': 20 rows have a value that is not one of female, male"),
    ],
)
def test_a_wrong_column_is_an_error_and_leaves_nothing(score, tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        score(*lines)
    assert [path.name for path in tmp_path.iterdir()] == ["people.csv"]


def test_prevent_takes_optional_inputs_row_by_row_and_egfr_from_creatinine(score):
    header = "age,sex,total_cholesterol,hdl,sbp,bp_treatment,smoker,diabetes,statin,{},uacr"
    woman = "50,female,200,45,160,1,0,1,0,{},{}"
    scored = score(header.format("egfr"), woman.format(90, ""), woman.format(90, 40), equation="prevent_cvd")
    assert list(scored.risk) == approx([0.1468, 0.1599], abs=5e-5)
    derived = score(header.format("creatinine"), woman.format(0.8, ""), equation="prevent_cvd")
    assert derived.risk[0] == approx(0.1468, abs=3e-4)  # CKD-EPI gives 89.7.


def test_the_files_own_risk_column_is_kept(score):
    scored = score(HEADER + ",Risk", MAN + ",high")
    assert list(scored.columns[-3:]) == ["input_Risk", "risk", "note"]
    assert scored.input_Risk[0] == "high"


def test_an_unnamed_column_and_the_order_of_uneven_rows_are_kept(score, tmp_path):
    score("Title", f",{HEADER}", f'"a\nb",{MAN}', f"c,{MAN},,", "", f"d,{MAN}", f"e,{MAN},", f"f,{MAN}")
    assert (tmp_path / "scored.csv").read_text().startswith(f",{HEADER},risk")
    assert list(pd.read_csv(tmp_path / "scored.csv", index_col=0).index) == ["a\nb", "c", "d", "e", "f"]


def test_the_commands(tmp_path):
    def command(words):
        return subprocess.run(
            [sys.executable, "-m", "cohortrisk", *words.split()], cwd=tmp_path, capture_output=True, text=True
        )

    (tmp_path / "people.csv").write_text(f"{HEADER}\n{MAN}\n{MAN.replace('55', '30')}\n")
    printed = command("score people.csv --equation pce --output out.csv").stdout
    assert "Scored 1 of 2 rows with Pooled Cohort Equations" in printed
    assert "--extrapolate" in printed
    assert pd.read_csv(tmp_path / "out.csv").risk[0] == approx(0.061, abs=5e-4)
    refused = command("score nobody.csv --equation pce --output out.csv")
    assert refused.returncode
    assert "nobody.csv" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert "pce: Pooled Cohort Equations" in command("equations").stdout


def test_how_to_read_the_file_can_be_said(score, tmp_path):
    lines = [f"{HEADER};cac".replace(",", ";"), f"{MAN};1.520".replace(",", ";").replace("50.0", "50")]
    with pytest.raises(InputError, match=r"'cac': 1 row has a number such as .* --decimal"):
        score(*lines, equation="calcium")
    scored = score(*lines, equation="calcium", decimal=",")
    assert scored.risk[0] == approx(scored.risk_if_over_300[0], abs=1e-6)
    with pytest.raises(InputError, match="Unknown encoding 'ansi-ish'"):
        score(HEADER, MAN, encoding="ansi-ish")


def test_a_workbooks_people_are_found_and_their_numbers_stay_numbers(score, tmp_path):
    people = score(HEADER, MAN).drop(columns=["risk", "note"])
    with pd.ExcelWriter(tmp_path / "in.xlsx") as writer:
        pd.DataFrame(columns=list("abcdefghijklmnop")).to_excel(writer, sheet_name="wider notes")
        people.to_excel(writer, sheet_name="old", index=False)
        people.assign(age=60).to_excel(writer, sheet_name="new", index=False)
    with pytest.raises(InputError, match=r"data on 'old' and on 'new'.*--sheet"):
        score_file(tmp_path / "in.xlsx", "pce", tmp_path / "out.xlsx")
    score_file(tmp_path / "in.xlsx", "pce", tmp_path / "out.xlsx", sheet="new")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1][:3] == ("007", 60, "male")


def test_a_long_numeric_id_keeps_its_digits(score, tmp_path):
    score(HEADER, MAN).assign(id=12345678901.0).to_stata(tmp_path / "in.dta", write_index=False)
    score_file(tmp_path / "in.dta", "pce", tmp_path / "out.csv")
    assert "\n12345678901,55," in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_any_text_survives_a_round_trip(score, tmp_path, monkeypatch, name):
    monkeypatch.setattr("cohortrisk.models.score.output._ROWS_AT_ONCE", 2)
    texts = ["plain", "", "a,b", 'a "b"', "a\tb", "a\nb", "a\rb", "é", " a "]
    rows = score(HEADER, *[MAN] * len(texts)).drop(columns=["risk", "note"])
    rows.assign(**{'a,\t"name"': texts}).to_parquet(tmp_path / "in.parquet")
    score_file(tmp_path / "in.parquet", "pce", tmp_path / name)
    written = pd.read_csv(tmp_path / name, sep="," if name == "out.csv" else "\t", keep_default_na=False)
    assert list(written['a,\t"name"']) == texts


def test_a_file_without_rows(score):
    assert list(score(HEADER).columns) == [*HEADER.split(","), "risk", "note"]


def test_the_input_is_never_overwritten(score, tmp_path):
    score(HEADER, MAN)
    (tmp_path / "link.csv").symlink_to(tmp_path / "people.csv")
    with pytest.raises(InputError, match="would be overwritten"):
        score_file(tmp_path / "people.csv", "pce", tmp_path / "link.csv")
    assert (tmp_path / "people.csv").read_text() == f"{HEADER}\n{MAN}\n"


def test_a_failed_write_keeps_the_earlier_output(score, tmp_path, monkeypatch):
    def fill_the_disk(table, path, *_, **__):
        path.write_text("half")
        raise OSError(28, "")

    score(HEADER, MAN)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr("cohortrisk.models.score.output._write_text", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        score(HEADER, MAN)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_other_formats_and_text_that_looks_like_a_formula(score, tmp_path):
    rows = score(HEADER, MAN)
    expected = rows.pop("risk")[0]
    source = tmp_path / "people.parquet"
    rows.drop(columns="note").assign(name="=1+1", change=-1.5, other="-1e1+A1").to_parquet(source)
    for name in ("out.xlsx", "out.parquet", "out.tsv.gz"):
        score_file(source, "pce", tmp_path / name)
    assert pd.read_parquet(tmp_path / "out.parquet").risk[0] == approx(expected)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in (cells[0], cells[10])] == [("007", "s"), ("=1+1", "s")]
    assert "\t'=1+1\t-1.5\t'-1e1+A1\t0.06" in gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode()


LAB_HEADER = "age,sex,total_cholesterol,hdl,sbp,bp_treatment,statin,smoker,diabetes,egfr,creatinine"
LAB_WOMAN = "55,F,213,50,120,0,0,0,0,{},{}"
CALCULATED = "egfr was calculated from creatinine by CKD-EPI 2021"


@pytest.mark.parametrize("reported", ["", ">60", "> 90", "≥60", "see comment", "999"])
def test_creatinine_stands_in_for_an_egfr_that_is_no_number(score, reported):
    rows = [LAB_WOMAN.format(75.4988, ""), LAB_WOMAN.format(75.4988, 2), *[LAB_WOMAN.format(reported, 0.9)] * 20]
    scored = score(LAB_HEADER, *rows, equation="prevent_ascvd")
    assert list(scored.risk) == approx([0.0203630] * 22, abs=1e-7)
    assert list(scored.note) == ["", "", *[CALCULATED] * 20]


def test_without_a_usable_creatinine_the_row_says_what_it_lacks(score):
    rows = [LAB_WOMAN.format(90, 0.9), LAB_WOMAN.format(">60", ""), LAB_WOMAN.format("", "lysed")]
    scored = score(LAB_HEADER, *rows, equation="prevent_ascvd")
    assert list(scored.risk.notna()) == [True, False, False]
    assert scored.note[1] == "egfr is not a number from 1 to 250 (mL/min/1.73m2); creatinine is missing"
    assert scored.note[2] == "egfr is missing; creatinine is not a number from 0.1 to 25 (mg/dL)"


def test_creatinine_in_another_unit_is_never_used(score):
    scored = score(LAB_HEADER, LAB_WOMAN.format(90, 70), LAB_WOMAN.format("", 80), equation="prevent_ascvd")
    assert list(scored.note) == ["", "egfr is missing"]
    with pytest.raises(InputError, match="umol/L"):
        score(LAB_HEADER, LAB_WOMAN.format("", 80), equation="prevent_ascvd")


@pytest.mark.parametrize(
    ("level", "spellings"),
    [
        (
            "male,black,0",
            ["M,Black or African American,never", "m,African-American,Former", "Man,Non-Hispanic Black,N"],
        ),
        (
            "female,black,1",
            ["F,Black/African American,Current", 'Woman,"Black, not Hispanic or Latino",current smoker'],
        ),
        ("female,white,0", ["f,Caucasian,0", "F,White alone,0", "F,Hispanic or Latino,0", "F,Non-Hispanic Asian,0"]),
        ("male,other,0", ["M,American Indian or Alaska Native,0", "M,Native Hawaiian or Other Pacific Islander,0"]),
    ],
)
def test_usual_wordings_give_their_levels_risk(score, level, spellings):
    header = "sex,race,smoker,age,total_cholesterol,hdl,sbp,bp_treatment,diabetes"
    expected, *risks = score(header, *(f"{start},55,213,50,120,0,0" for start in [level, *spellings])).risk
    assert risks == approx([expected] * len(spellings))


def test_wordings_that_leave_doubt_are_not_guessed(score):
    races = ["Not Hispanic or Latino", "Non-Black", "Black Hispanic", "Declined"]
    assert score(HEADER, *(MAN.replace("black", race) for race in races)).risk.isna().all()
    assert score(HEADER, MAN.replace("male", "H"), MAN.replace("male", "M")).risk.isna().all()


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.xlsx", "out.parquet"])
def test_only_an_unchanged_output_is_replaced_unasked(score, tmp_path, name):
    score(HEADER, MAN)
    source, output = tmp_path / "people.csv", tmp_path / name
    output.write_text("id,risk,note\n1,0.1,mine\n")
    with pytest.raises(InputError, match=r"exists already.*--overwrite"):
        score_file(source, "pce", output)
    assert output.read_text() == "id,risk,note\n1,0.1,mine\n"

    score_file(source, "pce", output, overwrite=True)
    score(HEADER, MAN, MAN)
    assert score_file(source, "pce", output).scored == 2
    output.write_bytes(output.read_bytes() + b"my remark\n")
    with pytest.raises(InputError, match="exists already"):
        score_file(source, "pce", output)
    with pytest.raises(InputError, match="is an input"):
        score_file(source, "pce", source, overwrite=True)
