import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from docs_helpers import commands_in, example
from publish_helpers import Run, patients
from pytest import approx
from workflow_helpers import cohortrisk

from cohortrisk.commands.score import score
from cohortrisk.errors import InputError
from cohortrisk.models.calculators.expressions import CannotBeWritten
from cohortrisk.models.calculators.points import points_of
from cohortrisk.models.equations.format import load_equation
from cohortrisk.models.score.loaded import load_model

VARIABLES = {"age": "AGE_Y", "sex": {"from": "G", "map": {1: "male", 2: "female"}}, "site": "site"}
VARIABLES |= {"hdl": {"from": "HDL_SI", "unit": "mmol/L"}, "smoker": "smoker"}
PREDICTORS = [{"term": "age", "knots": 3}, "sex", "site", "low_hdl", "ln(hdl)"]


def extract():
    people = patients(1500).sample(frac=1, random_state=1).rename(columns={"age": "AGE_Y"})
    people = people.assign(G=people.pop("sex").map({"male": 1, "female": 2}), HDL_SI=(2 - 2 * people.risk_a).round(2))
    people.iloc[0, people.columns.get_loc("AGE_Y")] = 104
    return people.assign(keep_me=(np.arange(len(people)) != 5) * 1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    models = {"local": {"kind": "cox", "predictors": PREDICTORS, "interactions": [["age", "sex"]]}}
    return Run(
        tmp_path_factory.mktemp("scoring"),
        extract(),
        {"variables": VARIABLES, "keep": "keep_me = 1"},
        models=models,
        design={"kind": "split"},
        subgroups=[],
        variables={"low_hdl": "hdl < 55"},
        labels={"site": "Clinic", "site=east": "East wing"},
    )


def scored(study, file, output, settings=None, **options):
    settings = settings or study.folder.parent / "study.yaml"
    score(
        [], file=file, equation=str(study.folder / "models/local.json"), output=output, study=str(settings), **options
    )
    return pd.read_csv(output)


def expected(study, people):
    hdl = people.HDL_SI * 38.67
    rows = people.assign(age=people.AGE_Y, sex=people.G.map({1: "male", 2: "female"}), hdl=hdl, low_hdl=hdl < 55)
    return load_model(study.folder / "models/local.json").predict(rows).where(people.keep_me == 1).to_numpy()


def test_the_validated_extract_is_scored_in_its_own_order(study, tmp_path):
    people, results = extract(), scored(study, study.folder.parent / "north.csv", tmp_path / "scored.csv")
    assert list(results) == [*people, "risk", "note"] and list(results.MRN) == list(people.MRN)
    assert list(results.risk) == approx(expected(study, people), nan_ok=True)
    assert "keep leaves it out" in results.note[5]
    assert np.isin(study.predictions.risk.dropna().round(9), results.risk.round(9)).all()


def test_the_manuals_command(study, tmp_path):
    shutil.copytree(study.folder, tmp_path / "results/study")
    shutil.copy(study.folder.parent / "study.yaml", tmp_path)
    extract().head(20).to_csv(tmp_path / "next_month.csv", index=False)
    ((_, *arguments),) = commands_in(example("docs/equations.md", "cohortrisk score next_month"))
    assert "Scored 19 of 20 rows" in cohortrisk(*arguments, cwd=tmp_path)


def test_new_patients_need_no_outcome_and_one_unlike_the_training_people_is_noted(study, tmp_path):
    people = extract().iloc[10:14][["MRN", "AGE_Y", "G", "site", "HDL_SI", "keep_me"]]
    people = people.assign(AGE_Y=[3, 60, None, 50], HDL_SI=1.6)
    lines = people.to_csv(index=False).splitlines()
    (tmp_path / "new.csv").write_text("\n".join([*lines[:2], "", ",,,,,", *lines[2:]]))
    results = scored(study, tmp_path / "new.csv", tmp_path / "scored.csv").dropna(subset="MRN")
    assert list(results.risk) == approx(expected(study, people), nan_ok=True) and results.risk.notna().sum() == 3
    outside = "age is outside the range of the training data (about 40 to 80)"
    assert list(results.note.fillna("")) == [outside, "", "age is missing", ""]


def test_with_several_tables_each_record_comes_out_with_its_id_and_inputs(study, tmp_path):
    people = extract().iloc[10:30].sort_values("MRN")
    people.drop(columns="HDL_SI").to_csv(tmp_path / "people.csv", index=False)
    people[["MRN", "HDL_SI"]][::-1].to_csv(tmp_path / "labs.csv", index=False)
    settings = yaml.safe_load((study.folder.parent / "study.yaml").read_text())
    tables = {"people": {"find": "people"}, "labs": {"find": "labs"}}
    variables = VARIABLES | {"hdl": {"from": "labs.HDL_SI", "unit": "mmol/L"}}
    settings["cohorts"]["north"] |= {
        "file": [],
        "keep": None,
        "folder": "old",
        "tables": tables,
        "variables": variables,
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    results = scored(study, tmp_path, tmp_path / "scored.csv", tmp_path / "study.yaml")
    assert list(results.id) == list(people.MRN) and list(results.risk) == approx(expected(study, people))
    with pytest.raises(InputError, match="is an input"):
        scored(study, tmp_path, tmp_path / "labs.csv", tmp_path / "study.yaml", overwrite=True)


def test_what_the_study_cannot_read_is_refused(study, tmp_path):
    extract().drop(columns="G").to_csv(tmp_path / "new.csv", index=False)
    for options, message in [({}, "'G'"), ({"cohort": "nort"}, "Did you mean"), ({"units": ["mmol/L"]}, "--unit")]:
        with pytest.raises(InputError, match=message):
            scored(study, tmp_path / "new.csv", tmp_path / "scored.csv", **options)
    with pytest.raises(InputError, match=r"needs .*sbp.*--set"):
        score(
            [],
            str(study.folder.parent / "study.yaml"),
            file=tmp_path / "new.csv",
            equation="pce",
            output=tmp_path / "s.csv",
        )


def test_a_saved_model_has_the_studys_words_and_no_ones_extreme_value(study):
    inputs = study.document("models/local")["inputs"]
    assert inputs["age"] == {"fitted_range": [40, 80]}
    assert (inputs["site"]["label"], inputs["site"]["level_labels"]) == ("Clinic", {"east": "East wing"})


def test_points_add_up_to_the_models_risk(study):
    model = load_model(study.folder / "models/local.json")
    points = points_of(model.equation)
    scales = {scale.label: dict(zip(scale.values, scale.points, strict=True)) for scale in points.scales}
    assert max(scale.points.max() for scale in points.scales) == approx(100)
    total = scales["Age, years (Sex: Men)"]["65"] + scales["Clinic"]["East wing"] + scales["Low hdl"]["No"]
    total += scales["HDL cholesterol, mg/dL"]["60"]
    person = pd.DataFrame([{"age": 65, "sex": "male", "site": "east", "low_hdl": 0, "hdl": 60}])
    assert points.risk_at(np.array([total]), points.risk_scales[0]) == approx(model.predict(person).to_numpy())
    with pytest.raises(CannotBeWritten, match="not one regression"):
        points_of(load_equation("score2"))
