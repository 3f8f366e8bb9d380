import json
import re

import numpy as np
import pandas as pd
import pytest
from cohorts_helpers import cells, refusal, run
from models_helpers import as_saved, people
from models_helpers import run as fit
from pytest import approx
from workflow_helpers import write_study

from cohortrisk import sql
from cohortrisk.config.misreadings import misreadings
from cohortrisk.config.settings import load
from cohortrisk.errors import InputError
from cohortrisk.models.equations.format import load_equation
from cohortrisk.models.score import score_file
from cohortrisk.simulate.definition import Standin
from cohortrisk.study.load import load_study


@pytest.mark.parametrize(
    ("expression", "remedy"),
    [
        ("1 + LOG(x)", "ln(x)"),
        ("x.log()", "ln(x)"),
        ("log(x, 2)", "ln(x) / ln(base)"),
        ("-x^2", "-(x^2)"),
        ("-x ** 2", "-(x**2)"),
        ("exp(-(x - 1)^2 / 2)", "-(x^2)"),
        ("3 * -ln(x)^2", "-(x^2)"),
        ("-2^x", "-(x^2)"),
        ("-0.5^x", "-(x^2)"),
        ("('éé)' = y)::int + -length(')')^2", "-(x^2)"),
        ("2^3^2", "a^(b^c)"),
        ("(2)**(x)**2", "a**(b**c)"),
        ("date_diff('year', a, b)", "date_sub('year', earlier, later)"),
        ("DATEDIFF('months', a, b)", "date_sub('months', earlier, later)"),
        ("x // 10", "floor(a / b)"),
        ("cast(x / 10 as integer)", "trunc(x)"),
        ("x::numeric", "double"),
        ("round(x, 0.1)", "round(x, 1)"),
        ("(x > 1) || (y > 1)", "`or`"),
        ("x = 1 | 2", "`or`"),
        ("x <> null", "is not null"),
        ("x--1", "a - (-b)"),
        ("x --0.5 * y", "a - (-b)"),
    ],
)
def test_a_spelling_that_misleads_is_named_with_the_one_to_use(expression, remedy):
    (sentence,) = misreadings(expression)
    assert remedy in sentence


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("ln(x) + log10(100)", np.log(3) + 2),
        ("-(x^2)", -9),
        ("(-x)^2 + (-2)**2", 13),
        ("1 - x^2", -8),
        ("-2 * x**2", -18),
        ("(x - 5)^2", 4),
        ("pow(-x, 2)", 9),
        ("2^(x^2)", 512),
        ("(2^x)^2", 64),
        ("x^(-1)", 1 / 3),
        ("(x > 1)::int + trunc(x / 2)::int", 2),
        ("length('--1' || 'log(x)') -- log(x)", 9),
        ("date_diff('day', date '2019-12-31', date '2020-01-01')", 1),
        ("date_diff('week', date '2020-01-04', date '2020-01-06')", 0),
    ],
)
def test_the_plain_spellings_pass_and_mean_what_they_say(expression, expected):
    assert misreadings(expression) == []
    assert sql.calculate(pd.DataFrame({"x": [3.0]}), {"y": expression})["y"][0] == approx(expected)


def test_a_mapping_is_refused_and_the_remedy_gives_an_age(tmp_path):
    mapping = """{file: a.csv, id: id, variables: {age: {sql: "%s('year', born, seen)"}}}"""
    data = "id,born,seen\n1,1960-12-31,2020-01-01\n2,1960-01-01,2020-01-01\n"
    assert "mapping.yaml: variables > age > sql: In `date_diff" in refusal(tmp_path, mapping % "date_diff", a=data)
    assert cells(run(tmp_path, mapping % "date_sub", a=data).table["age"]) == [59, 60]


@pytest.mark.parametrize(
    "changes",
    [
        {"variables": {"x": "log(age)"}},
        {"eligibility": [{"label": "Old", "keep": "log(age) > 4"}]},
        {"models": {"m": {"kind": "stratified", "by": "sex", "model": {"kind": "cox", "predictors": "log(age)"}}}},
    ],
)
def test_a_study_is_refused(tmp_path, changes):
    with pytest.raises(InputError, match=re.escape("Write `ln(x)`")):
        load_study(tmp_path / write_study(tmp_path, **changes))


def test_a_standin_is_refused(tmp_path):
    (tmp_path / "standin.yaml").write_text("identifier: {id: log(person)}")
    with pytest.raises(InputError, match=re.escape("Write `ln(x)`")):
        load(Standin, tmp_path / "standin.yaml")


def test_a_saved_model_keeps_its_risks_but_a_written_equation_is_refused(tmp_path):
    rows, path = people(100, 2), tmp_path / "model.json"
    result = fit({"kind": "cox", "predictors": ["log(sbp)", "-age^2"]}, people(2000), rows)
    path.write_text(json.dumps(as_saved(result)))
    rows.to_csv(tmp_path / "people.csv", index=False)
    score_file(tmp_path / "people.csv", str(path), tmp_path / "scored.csv")
    assert list(pd.read_csv(tmp_path / "scored.csv").risk) == approx(list(result.predictions.risk), rel=1e-12)

    path.write_text(json.dumps(as_saved(result) | {"verification": "Typed from the paper."}))
    with pytest.raises(InputError, match=re.escape("In `log(sbp)`, `log` has base 10")):
        load_equation(str(path))
