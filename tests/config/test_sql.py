import numpy as np
import pandas as pd
import pytest

from cohortrisk import sql
from cohortrisk.errors import InputError

ROWS = pd.DataFrame({"age": [70, np.nan, 0], "sex": pd.Categorical(["male", None, "female"]), "select": [1.0, 2, 3]})


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("age > 45", [1, np.nan, 0]),
        ("least(age, 50)", [50, np.nan, 0]),
        ("case when age < 60 then 1 else 2 end", [2, np.nan, 1]),
        ("coalesce(age, 55) -- a comment", [70, 55, 0]),
        ("ln(age)", [np.log(70), np.nan, np.nan]),
        ("1 / age", [1 / 70, np.nan, np.nan]),
        ("sex = 'male'", [1, np.nan, 0]),
        ('"select" * 2', [2, 4, 6]),
    ],
)
def test_a_missing_input_never_becomes_an_ordinary_value(expression, expected):
    np.testing.assert_allclose(sql.calculate(ROWS, {"result": expression})["result"], expected)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("(select * from read_csv('patients.csv'))", "only calculate from the columns of one row"),
        ("age - avg(age) over ()", "only calculate from the columns of one row"),
        ("read_text('study.yaml')", "unknown function 'read_text'"),
        ("random()", "unknown function 'random'"),
        ("lnn(age)", "Did you mean 'ln'"),
        ("agee", "Did you mean 'age'"),
        ("1) from input_rows --", "not a SQL expression"),
        ("age; copy input_rows to 'out.csv'", "not a SQL expression"),
        ("age, sex", "single expression"),
        ("sex * 2", "cannot be calculated"),
        ("sex = 1", "mixes text and numbers"),
        ("case when age > 0 then try(ln(age)) end", "cannot use `try`"),
        ("(" * 4000 + "1" + ")" * 4000 + "+", "SQL expression"),
        ("1 + " * 5000 + "1", "at most 10,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_anything_but_a_calculation_on_one_row_is_refused(expression, message):
    with pytest.raises(InputError, match=message):
        sql.calculate(ROWS, {"result": expression})


def test_the_connection_cannot_write_files_or_be_unlocked(tmp_path):
    connection = sql.connect()
    for query in [f"copy (select 1) to '{tmp_path}/out.csv'", "set enable_external_access = true"]:
        with pytest.raises(Exception, match=r"disabled by configuration|locked"):
            connection.execute(query)
    assert not list(tmp_path.iterdir())


def test_long_tables_with_gaps_and_failing_rows_agree_with_numpy():
    random = np.random.default_rng(1)
    x = random.choice([np.nan, 0, -1, 0.5, 2, 30], 10_000, p=[0.1, 0.001, 0.001, 0.3, 0.3, 0.298])
    rows = pd.DataFrame({"x": x, "group": pd.Categorical(random.choice(["a", "b"], len(x)))})
    terms = {"log": "ln(x)", "square": "x^2", "some": "case when \"group\" = 'a' then ln(x) else x end"}
    log = np.log(np.where(x > 0, x, np.nan))
    expected = np.column_stack([log, x**2, np.where(rows["group"] == "a", log, x)])
    np.testing.assert_allclose(sql.calculate(rows, terms), expected)


def test_names_that_differ_only_in_letter_case_are_not_taken_for_each_other():
    with pytest.raises(InputError, match="cannot tell the variables 'BMI' and 'bmi' apart"):
        sql.calculate(pd.DataFrame({"BMI": [1.0], "bmi": [20.0]}), {"coded": "BMI", "measured": "bmi"})


@pytest.mark.parametrize("expression", ["[age, 2]", "to_years(age::int)"])
def test_a_list_or_a_length_of_time_is_no_result(expression):
    with pytest.raises(InputError, match="must give a number, text, a date, or yes or no"):
        sql.calculate(ROWS, {"result": expression})
