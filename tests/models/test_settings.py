import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from models_helpers import PCE, assembled, model, people, risks, run, timed
from pytest import approx

from cohortrisk.config.settings import Settings, validate
from cohortrisk.errors import InputError
from cohortrisk.models.registry import AnyModel, kind_names, schema_of
from cohortrisk.models.risk_chart import RiskChart

COX = {"kind": "cox", "predictors": ["age", {"term": "ln(sbp)", "knots": 3}], "interactions": [["age", "all"]]}
VENDOR = {"kind": "column", "column": "vendor"}


class Study(Settings):
    models: dict[str, AnyModel]


@pytest.mark.parametrize(
    ("settings", "inputs"),
    [
        ({"kind": "stratified", "by": "race", "model": {"kind": "recalibrated", "model": COX}}, ["age", "sbp", "race"]),
        ({"kind": "boosted", "model": VENDOR, "predictors": ["age"]}, ["vendor", "age"]),
        ({"kind": "forest", "predictors": "sbp / age", "trees": [10, 20]}, ["sbp", "age"]),
        (
            {"kind": "equation", "equation": "atp3", "use": {"smoker": "smokes"}},
            ["age", "sex", "total_cholesterol", "hdl", "sbp", "bp_treatment", "smokes"],
        ),
    ],
)
def test_settings_survive_json_and_know_their_inputs(settings, inputs):
    given = model(**settings)
    assert model(**given.model_dump(mode="json")) == given
    assert given.inputs() == inputs
    assert given.describe(timed(10)).endswith(".")


def test_every_module_in_kinds_is_a_kind():
    assert {"equation", "column", "cox", "coxnet", "forest"} <= set(kind_names())
    for name in kind_names():
        assert schema_of(name).model_fields["kind"].annotation.__args__ == (name,)


def test_schemas_import_nothing_heavy():
    program = (
        "import sys; from cohortrisk.models import registry; [*map(registry.schema_of, registry.kind_names())];"
        "print({'numba', 'glmnet', 'xgboost'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "cocks"}, "Did you mean 'cox'"),
        ({"equation": "pce"}, "needs the key 'kind'"),
        ({"kind": "equation", "equation": "pec"}, "Did you mean 'pce'"),
        (PCE | {"optional_inputs": "uacr"}, "no optional input 'uacr'"),
        ({"kind": "recalibrated", "model": COX | {"predictor": "age"}}, "m > model: Unknown key 'predictor'"),
        (COX | {"interactions": [["age", "sbp"]]}, "'sbp' is in an interaction but not a predictor"),
        (COX | {"predictors": ["age", "age"]}, "listed twice"),
        (COX | {"predictors": {"term": "age", "knots": [60, 50, 70]}}, "increasing order"),
        (COX | {"predictors": "(select 1)"}, "columns of one row"),
        ({"kind": "recalibrated", "model": VENDOR | {"scale": "score"}}, "needs `method: slope`"),
        ({"kind": "boosted", "model": PCE, "predictors": "age", "increasing": "sbp"}, "not a predictor"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        validate(Study, {"models": {"m": settings}}, Path("study.yaml"))


def test_a_horizon_that_is_not_the_equations_is_a_problem():
    wrapped = model(kind="recalibrated", model=PCE)
    assert wrapped.problems(timed(10)) == []
    assert "at 10 years, but the study's horizon is 5" in wrapped.problems(timed(5))[0]
    assert "before the horizon" in model(**COX, max_follow_up=4).problems(timed(5))[0]


@pytest.mark.parametrize(
    ("scale", "values", "expected"),
    [
        ("fraction", [0, 1, np.nan], [0, 1, np.nan]),
        ("percent", [0.5, 20], [0.005, 0.2]),
        ("score", [-3, 400], [-3, 400]),
    ],
)
def test_a_columns_scales(scale, values, expected):
    assert risks(VENDOR | {"scale": scale}, None, assembled(vendor=values)) == approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("scale", "values", "message"),
    [
        ("fraction", [0.5, 7.5, 20], "outside 0 to 1 in 2 of 3 rows. If it is in percent, add `scale: percent`"),
        ("fraction", [0.5, -9], "in 1 of 2 rows. If it is not a risk, use `scale: score`"),
        ("percent", [0.05, 0.2], "at most 1 in all 2 rows, as fractions are. Use `scale: fraction`"),
        ("fraction", ["low", "high"], "holds text in 2 rows"),
    ],
)
def test_a_column_on_the_wrong_scale_is_refused(scale, values, message):
    with pytest.raises(InputError, match=message):
        run(VENDOR | {"scale": scale}, None, assembled(vendor=values))


def test_a_risk_chart_holds_the_models_risks():
    chart = RiskChart(rows={"age": [50, 70]}, columns={"sex": ["female", "male"]}, fixed={"sbp": 120})
    train, settings = people(1000), {"kind": "cox", "predictors": ["age", "sex", "sbp"]}
    table = run(settings, train, chart=chart).tables["risk_chart"]
    grid = assembled(age=[50, 50, 70, 70], sex=["female", "male"] * 2, sbp=120)
    assert list(zip(table["row:age"], table["column:sex"], strict=True)) == list(zip(grid.age, grid.sex, strict=True))
    assert table.risk.to_numpy() == approx(risks(settings, train, grid))
    assert "the chart gives no value for race" in run(PCE, train, chart=chart).notes[0]
    with pytest.raises(ValueError, match="Did you mean 'male'"):
        RiskChart(rows={"age": [50]}, columns={"sex": ["mal"]})
