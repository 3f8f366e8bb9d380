import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from models_helpers import people
from pytest import approx

from cohortrisk import sql
from cohortrisk.commands.calculator import calculator
from cohortrisk.errors import InputError
from cohortrisk.models.equations.calculator import write_calculator
from cohortrisk.models.equations.format import load_equation
from cohortrisk.models.equations.pretest import with_pretest
from cohortrisk.models.equations.risks import by_category, risk_of
from cohortrisk.models.equations.spreadsheet import formula_of
from cohortrisk.models.labels import label_of, label_of_value

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
MAN = {"age": 75, "sex": "Male ", "race": "white", "sbp": 120, "total_cholesterol": 170, "hdl": 80, "cac": 50}
MAN |= {"bp_treatment": "no", "smoker": "NO", "diabetes": "no"}


def recalculated(books, folder):
    files = [folder / f"{number}.xlsx" for number in range(len(books))]
    for book, file in zip(books, files, strict=True):
        book.save(file)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *files]
    subprocess.run(command, check=True, capture_output=True)
    return [openpyxl.load_workbook(folder / "out" / file.name, data_only=True).worksheets[0] for file in files]


def filled_in(equation, entries, folder):
    """For each person's entries, the recalculated rows of the first sheet by their labels."""
    write_calculator(equation, folder / "empty.xlsx")
    books = [openpyxl.load_workbook(folder / "empty.xlsx") for _ in entries]
    for book, person in zip(books, entries, strict=True):
        for label, entry in book.worksheets[0].iter_rows(max_col=2):
            for name in person if entry.protection.locked is False else ():
                if label.value.split(" (")[0] == label_of(name):
                    entry.value = person[name]
    return [{row[0]: row[1:3] for row in sheet.values if row[0]} for sheet in recalculated(books, folder)]


@pytest.mark.ci
@needs_libreoffice
@pytest.mark.parametrize(
    ("name", "pretest"),
    [("calcium", None), ("calcium_pretest_only", None), ("calcium_age_sex", "pce"), ("calcium", "prevent_ascvd")],
)
def test_libreoffice_recalculates_to_the_librarys_values(name, pretest, tmp_path):
    rows = people(6, seed=4).assign(cac=[0, 1, 100, 101, 300, 900], egfr=80.0, statin=0.0, diabetes=[0.0, 1.0] * 3)
    rows = rows.assign(race=["white", "black", "asian", "hispanic", "black", "white"], hba1c=[np.nan, 6.5] * 3)
    equation = load_equation(name)
    whole = with_pretest(equation, load_equation(pretest or "atp3_diabetes"))
    rows = rows.reindex(columns=list(whole.inputs))
    entries = [
        {name: label_of_value(name, value) if whole.type_of(name) == "yes_no" else value for name, value in row.items()}
        | {"Extrapolate outside the validated ranges": "yes"}
        for row in (row.dropna() for _, row in rows.iterrows())
    ]
    sheets = filled_in(whole if pretest else equation, entries, tmp_path)
    before, probabilities, risks = by_category(whole.formula, rows)
    assert [sheet["Risk before the test"][0] for sheet in sheets] == approx(before, rel=1e-9)
    assert [sheet["Risk after this result"][0] for sheet in sheets] == approx(risk_of(whole.formula, rows), rel=1e-9)
    table = np.array([[sheet[label] for label in ("0", ">0 to 100", ">100 to 300", ">300")] for sheet in sheets])
    assert table == approx(np.dstack([probabilities, risks]), rel=1e-9)


@pytest.mark.ci
@needs_libreoffice
def test_a_bad_entry_is_named_and_empties_the_results(tmp_path):
    faults = [
        ({"hdl": None}, "Enter a value"),
        ({"sbp": "high"}, "Enter a number"),
        ({"total_cholesterol": 5.2}, "Must be 40 to 900; check the unit"),
        ({"age": 82}, "Validated only for 45 to 79"),
        ({"race": "other"}, "Choose from the list"),
        ({"smoker": 1}, "Choose from the list"),
        ({"pretest_risk": 10}, "Must be 0% to 100%; check the unit"),
        ({"cac": -1}, "Must be 0 to 20000; check the unit"),
    ]
    changes = [{}, {"age": 82, "pretest_risk": 0.2}, {"cac": None}, *(change for change, _ in faults)]
    good, typed, unscanned, *bad = filled_in(load_equation("calcium"), [MAN | one for one in changes], tmp_path)
    assert good["Risk after this result"][0] == approx(0.06, abs=0.005)  # Example 7 of the paper.
    assert typed["Risk before the test"][0] == 0.2
    assert unscanned[">300"] == good[">300"] and not unscanned["Risk after this result"][0]
    for sheet, (_, message) in zip(bad, faults, strict=True):
        assert {row[1] for row in sheet.values()} >= {message, "Complete the inputs"}
        assert not any([*sheet["0"], sheet["Risk before the test"][0], sheet["Risk after this result"][0]])


@pytest.mark.ci
@needs_libreoffice
def test_formulas_mean_what_the_sql_means(tmp_path):
    expressions = [
        *(
            "-a^2",
            "2^(-1) * (a / 4)::int",
            "a - -1.50",
            "a / 2 / 4e1",
            "pow(a, 2) - abs(-a)",
            "greatest(a - 4, 0)^3",
            "ln(a - 3)",
        ),
        *("(a > 1) = true", "a between 3 and 4", "not a <> 3", "(s = 'say \"no\"')::double * a", "s in ('x', 'y')"),
        *("concat(s, '!') = 'x!'", "coalesce(gap, null, a)", "gap is null", "gap is not null and gap > 1"),
        *("gap is null or gap > 1", "case when gap > 1 then 1 when gap is null then 2 end", "gap + 1", "least(gap, 1)"),
    ]
    book = openpyxl.Workbook()
    book.active.append([3, 'say "no"', "=NA()"])
    book.active.append([f"={formula_of(text, {'a': 'A1', 's': 'B1', 'gap': 'C1'})}" for text in expressions])
    ours = pd.to_numeric([cell.value for cell in recalculated([book], tmp_path)[0][2]], errors="coerce")
    row = pd.DataFrame({"a": [3.0], "s": 'say "no"', "gap": np.nan})
    assert ours == approx(sql.calculate(row, {text: text for text in expressions}).iloc[0].to_numpy(), nan_ok=True)


def test_users_text_stays_text_and_no_result_is_stored(tmp_path):
    write_calculator(load_equation("calcium").model_copy(update={"label": "=1+1"}), tmp_path / "book.xlsx")
    formulas, stored = (openpyxl.load_workbook(tmp_path / "book.xlsx", data_only=only) for only in (False, True))
    assert (formulas["Calculator"]["A1"].value, formulas["Calculator"]["A1"].data_type) == ("=1+1", "s")
    live = [
        (sheet.title, cell.coordinate) for sheet in formulas for row in sheet for cell in row if cell.data_type == "f"
    ]
    assert len(live) > 80 and not any(stored[title][place].value is not None for title, place in live)


def test_what_cannot_be_a_calculator_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not update a pretest risk"):
        calculator("pce", tmp_path / "book.xlsx", False)
    with pytest.raises(InputError, match=r"must end in \.xlsx"):
        calculator("calcium", tmp_path / "book.csv", False)
    with pytest.raises(InputError, match="cannot be written as a spreadsheet formula"):
        formula_of("upper(s)", {"s": "A1"})
    assert not list(tmp_path.iterdir())
