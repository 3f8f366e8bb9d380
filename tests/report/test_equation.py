import numpy as np
import pandas as pd
from publish_helpers import Run, patients
from pytest import approx

from cohortrisk.models.score.loaded import load_model
from cohortrisk.report.results import Results
from cohortrisk.report.sections import coefficients

MODELS = {"local": {"kind": "cox", "predictors": [{"term": "age", "knots": 3}, "sex", "year", "smoker"]}}


def exhibits_of(folder, people):
    variables = {name: name for name in ("age", "sex", "smoker")} | {"year": "year"}
    run = Run(folder, people, {"variables": variables}, models=MODELS, design={"kind": "split"}, subgroups=[])
    return run, {block.name: block for block in coefficients.blocks(Results(run.folder))}


def test_a_risk_worked_from_the_printed_digits_is_right(tmp_path):
    """A calendar year puts the baseline at zero so far away that it would print as 1."""
    people = patients(2000).assign(year=lambda rows: (2005 + 20 * rows.risk_a).round())
    run, exhibits = exhibits_of(tmp_path, people)
    printed = dict(row.cells for row in exhibits["equation"].rows if len(row.cells) == 2)
    assert printed.pop("How") == "Risk = 1 - baseline survival ^ exp(score)." and printed.pop("For")
    survival, score = float(printed.pop("Baseline survival")), -float(printed.pop("Mean"))
    person = {"age": 67, "sex": "male", "year": 2010, "smoker": 1}
    for term, coefficient in printed.items():
        score += float(coefficient) * eval(term.replace("^", "**").replace(" = ", " == "), person | {"greatest": max})
    risk = load_model(run.folder / "models/local.json").predict(pd.DataFrame([person])).item()
    assert len(printed) == 5 and 1 - survival ** np.exp(score) == approx(risk, abs=1e-6)
    assert not any("Baseline" in str(row.cells[0]) for row in exhibits["coefficients"].rows)
    assert "proportional_hazards" not in exhibits and "non_proportional" not in set(run["findings"].reason)


def test_a_clear_breach_of_proportional_hazards_is_reported_unasked(tmp_path):
    people = patients(3000).assign(year=lambda rows: rows.age % 7)
    people.loc[(people.status == 1) & (people.smoker == 1), "time"] /= 10
    run, exhibits = exhibits_of(tmp_path, people)
    (text,) = run["findings"].query("reason == 'non_proportional'").text
    assert "the effect of current smoker changes over follow-up" in text and "proportional_hazards" in exhibits
