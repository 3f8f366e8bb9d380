import re
import shutil
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
import sqlglot
from calculator_helpers import in_browser, in_duckdb, in_libreoffice, in_postgresql, opened, postgresql
from models_helpers import PCE, people, run
from pytest import approx
from scipy.special import ndtr

from cohortrisk.commands.calculator import calculator
from cohortrisk.config.shipped import shipped_files
from cohortrisk.errors import InputError
from cohortrisk.models.calculators.calculator import calculator_of
from cohortrisk.models.calculators.dialects import DIALECTS
from cohortrisk.models.calculators.made_up_patients import made_up_patients
from cohortrisk.models.calculators.page import write_page
from cohortrisk.models.calculators.workbook import write_workbook
from cohortrisk.models.equations.format import Equation, load_equation
from cohortrisk.models.score import score_sheet
from cohortrisk.models.score.loaded import as_sheet

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
MAN = {"age": 75, "sex": "Male ", "race": "white", "sbp": 120, "total_cholesterol": 170, "hdl": 80, "cac": 50}
MAN |= {"bp_treatment": "no", "smoker": "NO", "diabetes": "no"}
SITES = ["St John's", '=1+1, "A*"', "</script><b>\\ -- Zürich"]
COX = {"kind": "cox", "predictors": [{"term": "age", "knots": 4}, "sex", "site"], "interactions": [["sex", "age"]]}
SAVED = {
    "cox": COX,
    "cause_specific": COX,
    "strata": COX | {"strata": "smoker", "shrinkage": 0.9},
    "fine_gray": COX | {"kind": "fine_gray"},
    "logistic": {"kind": "logistic", "predictors": ["total_cholesterol / hdl", "ln(sbp)", "site"]},
    "coxnet": COX | {"kind": "coxnet", "folds": 3},
    "lasso_ridge": COX | {"kind": "lasso_ridge", "folds": 3},
    "recalibrated": {"kind": "recalibrated", "model": PCE, "method": "slope", "by": ["race", "age >= 60"]},
    "stratified": {"kind": "stratified", "model": COX, "by": "smoker"},
    "boosted": {"kind": "boosted", "model": PCE, "predictors": ["age", "sbp", "site"]},
    "two_stage": {"kind": "two_stage", "marker": "cac", "predictors": ["age", "sex"]},
}
SAVED["update"] = SAVED["two_stage"] | {
    "update": {"cut_points": [100], "relative_risks": [1, 3, 8], "years": 10, "usual_pretest": "pce"}
}
EXPRESSIONS = [
    *("-a^2", "2^(-1) * (a / 2)::int", "a - -1.50", "1 / 4 * a / 4e1", "pow(a, 2) - abs(-a)", "greatest(a - 4, 0)^3"),
    *("ln(a - 3)", "sqrt(a - 3)", "(a - 4)^0.5", "(a - 4)^(a - 5)", "1 / (a - 3)", "exp(-a * 300) * exp(-a * 300)"),
    *("(a > 1) = true", "a between 3 and 4", "not a <> 3", "(a > 2)::int / 2", "s in ('x', 'y')", "s not in ('x')"),
    *("(s = 'say \"no\"')::double * a", "s = 'X'", "concat(s, '!') = 'x!'", "coalesce(gap, null, a)", "gap is null"),
    *("gap is not null and gap > 1", "gap is null or gap > 1", "gap > 1 or a > 1", "gap + 1", "least(gap, 1)"),
    *("case when gap > 1 then 1 when gap is null then 2 end", "case when gap > 1 then 1 else 2 end"),
    *("greatest(coalesce(a, 0), gap, 2)", "coalesce(ln(a - 3), 7)", "coalesce(case when a > 3 then ln(a - 3) end, 7)"),
    *("case when ln(a - 3) > 0 then 1 else 2 end", "round(a / 2) + round(-a / 8, 1)", "log10(a) + log2(a) + cbrt(-a)"),
    *("ceil(a / 2) * floor(-a / 2) + trunc(-a / 2)", "sign(a - 3) * pi()", "ifnull(nullif(a, 3), 9)"),
    "case s when 'x' then a else -a end",
]


def written(inputs, *risks, **keys):
    """With each further risk at a horizon of its own."""
    first, *others = ({"form": "expression", "risk": risk} for risk in risks)
    about = {
        "format": 3,
        "label": "Ours",
        "citation": "Doe",
        "outcome": "Stroke",
        "verification": "None",
        "horizon": 99,
    }
    horizons = dict(enumerate(others, 1))
    return Equation.model_validate(about | {"inputs": inputs, "formula": first, "other_horizons": horizons} | keys)


@cache
def equation_of(name):
    if name == "expressions":
        inputs = {"a": {}, "s": {"levels": ["x", 'say "no"']}, "gap": {"optional": True}}
        return written(inputs, "0.5", *(f"0.5 + ({text})::double / 1000" for text in EXPRESSIONS))
    if name not in SAVED:
        return load_equation(str(Path(__file__).parents[1] / "stored/model.json") if name == "stored" else name)
    rows = people(1500, death_rate=0 if name == "cox" else 0.03, event_rate=0.03)
    rows = rows.assign(site=pd.Categorical.from_codes(rows._person % 3, SITES))
    rows["cac"] = (rows._person % 5 > 1) * np.exp(rows.age / 15 + rows._person % 4)
    if name in ("logistic", "two_stage", "update"):
        rows = rows.drop(columns="_time").assign(
            _status=(rows.cac > 0 if name != "logistic" else rows._status == 1) * 1
        )
    result = run(SAVED[name], rows, **({"horizon": (10, 5)} if name in ("cox", "cause_specific") else {}))
    return result.update if name == "update" else result.saved


def patients_for(made, size):
    """The first lacks an input, and the next two are far older or younger than most equations allow."""
    if made.title == "Ours":
        return pd.DataFrame({"a": [3.0, 5, 1, 7], "s": ['say "no"', "x"] * 2, "gap": [np.nan, 2, 0.5, np.nan]})
    patients = made_up_patients(made, size)
    patients.iloc[0, -1 if made.categories else 0] = np.nan
    if "age" in patients:
        patients.loc[1:2, "age"] = [18, 150]
    return patients


def check_equals_score(name, results_from, size=40, **options):
    made = calculator_of(equation_of(name), **options)
    patients = patients_for(made, size)
    if made.equation is not equation_of(name):
        patients = patients.drop(columns="pretest_risk", errors="ignore")
    extrapolate = bool(options.get("extrapolate"))
    expected = score_sheet(equation_of(name), as_sheet(patients), Path(), extrapolate=extrapolate).risks
    results = results_from(made, patients)
    assert np.isfinite(expected["risk"]).any()
    for column, values in expected.items():
        is_rounded = column.startswith(("probability_", "risk_if_"))
        assert list(results[column]) == approx(values, abs=6e-7 if is_rounded else 1e-9, nan_ok=True), column


EVERY = [*shipped_files("equations"), *SAVED, "stored", "expressions"]
QUICK = ["pce", "prevent_ascvd", "kfre", "calcium", "cause_specific", "stored", "expressions"]
SOME_NOW = [name if name in QUICK else pytest.param(name, marks=pytest.mark.ci) for name in EVERY]


@pytest.fixture(scope="module")
def database():
    with postgresql() as run_sql:
        yield run_sql


@pytest.mark.parametrize("name", SOME_NOW)
def test_duckdb_equals_score(name):
    for extrapolate in (False, True):
        check_equals_score(name, in_duckdb, extrapolate=extrapolate)


@pytest.mark.ci
@pytest.mark.parametrize("name", EVERY)
def test_postgresql_equals_score(name, database):
    for extrapolate in (False, True):
        check_equals_score(name, lambda *given: in_postgresql(database, *given), extrapolate=extrapolate)


@pytest.mark.parametrize("name", SOME_NOW)
def test_the_page_equals_score(name, browser, tmp_path):
    check_equals_score(name, lambda *given: in_browser(browser, *given, tmp_path))


@pytest.mark.ci
@needs_libreoffice
@pytest.mark.parametrize("name", EVERY)
def test_the_workbook_equals_score(name, tmp_path):
    def results(made, patients):
        sheets = in_libreoffice(made, patients.to_dict("records"), tmp_path)
        cells = {result.column: (result.label, 0) for result in made.all_results}
        cells |= {risk.column: (risk.label, 1) for _, risk in made.categories}
        values = {column: [sheet[label][at] for sheet in sheets] for column, (label, at) in cells.items()}
        return pd.DataFrame(values).apply(pd.to_numeric)

    check_equals_score(name, results, size=7)


def test_the_normal_distribution_is_scipys():
    formula = {"form": "updated", "marker": "m", "cut_points": [1], "relative_risks": [1, 2, 3], "years": 1}
    formula |= {"presence": {"form": "logistic", "intercept": 99}}
    formula |= {"extent": {"intercept": 0, "residual_sd": 1, "coefficients": {"z": 1}}}
    made = calculator_of(written({"z": {}, "m": {}, "pretest_risk": {}}, "0", formula=formula), extrapolate=False)
    z = np.linspace(-45, 45, 901)
    results = in_duckdb(made, pd.DataFrame({"z": z, "m": 0, "pretest_risk": 0.1}))
    assert list(results.probability_over_1) == approx(ndtr(z), abs=1e-14)


def commented_patients(text):
    return " ".join(re.findall(r"^--   ((?:UNION ALL )?SELECT .*)", text, re.M))


def test_a_query_returns_the_tables_columns_with_risk_and_passes_its_own_test(tmp_path):
    calculator("prevent_ascvd", tmp_path / "risk.sql", False, values=["sdi=", "statin=no"])
    text, connection = (tmp_path / "risk.sql").read_text(), duckdb.connect()
    connection.sql(f"create table patients as {commented_patients(text)}")
    scored = connection.sql(text).df()
    assert list(scored) == [*connection.table("patients").columns, "risk"] and not {"sdi", "statin"} & {*scored}
    assert list(scored.risk) == approx(list(scored.expected_risk), abs=1e-9, nan_ok=True)
    assert scored.risk.nunique() == 8 and scored.risk.isna().sum() == 1


@pytest.mark.ci
def test_so_it_does_in_postgresql_with_awkward_levels(database, tmp_path):
    (tmp_path / "model.json").write_text(
        equation_of("cox").model_copy(update={"label": "A\nselect 1"}).model_dump_json()
    )
    calculator(str(tmp_path / "model.json"), tmp_path / "risk.sql", False, dialect="PostgreSQL")
    text = (tmp_path / "risk.sql").read_text()
    scored = database(f"create table patients as {commented_patients(text)};\n{text}")
    assert list(scored)[3:] == ["expected_risk", "risk", "risk_5y"] and scored.site.nunique() > 1
    assert list(scored.risk) == approx(list(scored.expected_risk), abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_is_one_select_that_keeps_users_text_and_says_whether_it_was_run(dialect, tmp_path):
    equation = written({"site": {"levels": SITES}}, "(site = 'St John''s')::int / 4", label="A */\r\nselect 1")
    (tmp_path / "model.json").write_text(equation.model_dump_json())
    calculator(str(tmp_path / "model.json"), tmp_path / "risk.sql", False, dialect=dialect)
    text = (tmp_path / "risk.sql").read_text()
    (query,) = sqlglot.parse(text, DIALECTS[dialect].sqlglot)
    assert isinstance(query, sqlglot.exp.Select)
    assert {node.name for node in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National)} >= {*SITES}
    assert ("NOT RUN" in text) == (dialect not in ("duckdb", "postgresql"))


def test_a_clinician_fills_in_the_page(browser, tmp_path):
    calculator("calcium", tmp_path / "page.html", False)
    with opened(browser, tmp_path / "page.html") as page:
        status, after = page.locator("#status"), page.get_by_label("Risk after this result")
        assert status.inner_text() == "Complete the inputs."
        choices = {"Sex": "Men", "Race": "White", "Blood pressure treatment": "No", "Current smoker": "No"}
        for label, choice in (choices | {"Diabetes": "No"}).items():
            page.get_by_label(label, exact=True).select_option(label=choice)
        numbers = {"Age": "75", "Systolic": "120", "Total cholesterol": "4,4", "HDL": "80", "calcium score": "50"}
        for label, text in numbers.items():
            page.get_by_label(label).fill(text)
        assert page.inner_text("#message-total_cholesterol") == "Must be 40 to 900; check the unit"
        assert after.inner_text() == "\N{EN DASH}"
        page.select_option("#unit-total_cholesterol", "mmol/L")
        assert float(after.inner_text().strip("%")) == approx(6, abs=0.5)  # Example 7 of the paper.
        page.get_by_label("Age").fill("82")
        assert page.inner_text("#message-age") == "Validated only for 45 to 79" and after.inner_text() == "\N{EN DASH}"
        page.get_by_label("Extrapolate").check()
        assert "extrapolation" in status.inner_text() and after.inner_text().endswith("%")
        page.get_by_label("Pretest risk").fill("20")
        assert (page.get_by_label("Risk before the test").inner_text(), status.inner_text()) == ("20.0%", "")
        page.get_by_label("calcium score").fill("1,200")
        assert "comma" in page.inner_text("#message-cac")


def test_users_text_stays_text_on_the_page(browser, tmp_path):
    inputs = {"site": {"levels": SITES, "label": "<i>Site</i>"}}
    write_page(calculator_of(written(inputs, "0.1", label=SITES[2], simulated=True)), tmp_path / "page.html")
    with opened(browser, tmp_path / "page.html") as page:
        assert page.inner_text("h1") == SITES[2] and not page.locator("b, i").count()
        assert page.get_by_label("<i>Site</i>").locator("option").all_inner_texts() == ["", *SITES]
        assert "SIMULATED" in page.inner_text("header")


@pytest.mark.ci
@needs_libreoffice
def test_a_bad_entry_is_named_and_empties_the_results(tmp_path):
    faults = [
        ({"hdl": None}, "Enter a value"),
        ({"sbp": "high"}, "Enter a number"),
        ({"total_cholesterol": 5.2}, "Must be 40 to 900; check the unit"),
        ({"age": 82}, "Validated only for 45 to 79"),
        ({"race": "other"}, "Validated only for White, Black, Hispanic and Asian"),
        ({"race": "w*"}, "Choose from the list"),
        ({"smoker": 1}, "Choose from the list"),
        ({"pretest_risk": 10}, "Must be 0% to 100%; check the unit"),
        ({"cac": -1}, "Must be 0 to 20000; check the unit"),
    ]
    changes = [{"sex": "Men"}, {"age": 82, "pretest_risk": 0.2}, {"age": 82, "_extrapolate": "yes"}, {"cac": None}]
    entries = [MAN | change for change in [*changes, *(change for change, _ in faults)]]
    good, typed, old, unscanned, *bad = in_libreoffice(calculator_of(load_equation("calcium")), entries, tmp_path)
    assert good["Risk after this result"][0] == approx(0.06, abs=0.005)  # Example 7 of the paper.
    assert typed["Risk before the test"][0] == 0.2
    assert old["Risk after this result"][0] > 0.06 and old["Age (years)"][1].startswith("Extrapolated")
    assert unscanned[">300"] == good[">300"] and not unscanned["Risk after this result"][0]
    for sheet, (_, message) in zip(bad, faults, strict=True):
        assert {row[1] for row in sheet.values()} >= {message, "Complete the inputs"}
        assert not any([*sheet["0"], sheet["Risk before the test"][0], sheet["Risk after this result"][0]])


def test_users_text_stays_text_and_no_result_is_stored(tmp_path):
    write_workbook(calculator_of(load_equation("calcium").model_copy(update={"label": "=1+1"})), tmp_path / "book.xlsx")
    formulas, stored = (openpyxl.load_workbook(tmp_path / "book.xlsx", data_only=only) for only in (False, True))
    assert (formulas["Calculator"]["A1"].value, formulas["Calculator"]["A1"].data_type) == ("=1+1", "s")
    live = [
        (sheet.title, cell.coordinate) for sheet in formulas for row in sheet for cell in row if cell.data_type == "f"
    ]
    assert len(live) > 80 and not any(stored[title][place].value is not None for title, place in live)


def test_what_cannot_be_a_calculator_is_refused(tmp_path):
    for name, options, message in [
        ("book.csv", {}, r"must end in \.html, \.xlsx or \.sql"),
        ("page.html", {"dialect": "duckdb"}, r"ends in \.sql"),
        ("risk.sql", {"dialect": "postgre"}, "Did you mean 'postgresql'"),
        ("risk.sql", {"pretest": "atp3"}, "does not update a pretest risk"),
        ("risk.sql", {"values": ["age="]}, "age takes a number"),
    ]:
        with pytest.raises(InputError, match=message):
            calculator("pce", tmp_path / name, False, **options)
    inputs = {"s": {"type": "category"}, "a": {}}
    for risk, reason in [
        ("length(s) / 9", "`length`"),
        ("s > 'a'", "orders text"),
        ("round(" * 9 + "a" + ")" * 9, "deep"),
    ]:
        with pytest.raises(InputError, match=f"cannot be written in a calculator.*{reason}"):
            calculator_of(written(inputs, risk))
    assert not list(tmp_path.iterdir())
