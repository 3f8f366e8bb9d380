"""Several horizons in one study, and outcomes that are a plain yes or no."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from publish_helpers import Run, patients, row
from workflow_helpers import COX, VENDOR, clinic_mapping, clinic_patients, one_row, read_metrics, snakemake, write_study

from cohortrisk.errors import InputError
from cohortrisk.models.score import score_file
from cohortrisk.study.load import load_study

pytestmark = pytest.mark.ci

PREDICTORS = {"predictors": ["age", "sex", "risk_a"]}
KINDS = {
    **{kind: {"kind": kind} | PREDICTORS for kind in ("cox", "coxnet", "lasso_ridge", "forest")},
    "repaired": {"kind": "recalibrated", "model": "cox", "method": "slope", "by": ["race"]},
    "boosted": {"kind": "boosted", "model": "cox", "predictors": ["age"]},
    "stratified": {"kind": "stratified", "model": "cox", "by": ["race"]},
}
YES_NO = {"outcomes": {"stroke": {"status": "status"}}}
TIMED_WORDS = re.compile(r"follow.up|(?<!scikit-)surviv|hazard|censor|horizon of|kaplan", re.IGNORECASE)


def test_one_study_at_three_horizons_equals_three_studies(tmp_path):
    people = patients(censored=0.2)
    people.loc[(people.status == 0) & (people.time < 10) & (people.age > 65), "status"] = 2
    mapping = {
        "outcomes": {"stroke": {"time": "time", "unit": "years", "status": "status", "event": [1], "competing": [2]}}
    }
    keys = {"design": {"kind": "split"}, "min_cell": 1}
    columns = {"a": {"kind": "column", "column": {10: "risk_a", 5: "risk_b"}}}
    kinds = KINDS | {"forest": KINDS["forest"] | {"min_leaf": 75}}  # It would be tuned for the main horizon.
    together = Run(tmp_path / "all", people, mapping, horizon=[10, 5, 2], models=columns | kinds, **keys)
    for horizon in (10, 5, 2):
        alone = Run(
            tmp_path / str(horizon),
            people,
            mapping,
            horizon=horizon,
            models=(columns if horizon > 2 else {}) | kinds,
            **keys,
        )
        for name in ("metrics", "contrasts", "calibration_curve"):
            own = together[name].query("horizon == @horizon").reset_index(drop=True)
            pd.testing.assert_frame_equal(own, alone[name], rtol=1e-9)
    assert "The model 'a' gives no risk at 2 years" in together.document("study")["notes"][0]


def test_a_saved_model_holds_its_horizons_and_the_report_shows_each(tmp_path):
    keys = {"horizon": [10, "60 months"], "design": {"kind": "optimism", "replicates": 20}}
    snakemake(tmp_path, write_study(tmp_path, models={"cox": COX, "vendor": VENDOR}, **keys))
    people = clinic_patients().assign(
        age=lambda rows: rows.Age, sex=lambda rows: rows.Gender, sbp=lambda rows: rows.SBP
    )
    people[["age", "sex", "sbp"]].to_csv(tmp_path / "new.csv", index=False)
    saved = tmp_path / "results/clinic/models/cox.json"
    score_file(tmp_path / "new.csv", str(saved), tmp_path / "scored.csv")
    scored, fitted = pd.read_csv(tmp_path / "scored.csv"), pd.read_parquet(tmp_path / "work/clinic/predictions.parquet")
    for column, horizon in {"risk": 10, "risk_5y": 5}.items():
        np.testing.assert_allclose(scored[column], fitted[(fitted.model == "cox") & (fitted.horizon == horizon)].risk)
    assert json.loads(saved.read_text())["format"] == 3

    at_five = one_row(read_metrics(tmp_path, "clinic"), model="cox", metric="uno_c", horizon=5)
    assert 0 < abs(at_five.estimate - at_five.apparent) < 0.015  # Three terms have less optimism than 20 refits' noise.
    page = (tmp_path / "results/clinic/report.html").read_text()
    assert f"{at_five.estimate:.3f}" in page and "The model &#39;vendor&#39; gives no risk at 5 years" in page


def test_every_kind_finds_the_true_risks_of_a_yes_or_no(tmp_path):
    people = patients(12_000)
    predictors = {"predictors": ["age", "ln(risk_a / (1 - risk_a))"]}
    models = {
        name: model | predictors if model.get("predictors") == PREDICTORS["predictors"] else model
        for name, model in KINDS.items()
    }
    models["logistic"] = {"kind": "logistic"} | predictors
    run = Run(tmp_path, people, YES_NO, horizon=[], models=models, design={"kind": "split"})
    by_model = run.predictions.pivot(index="record", columns="model", values="risk")
    errors = by_model.sub(people.risk_a[by_model.index], axis=0).abs().mean()
    assert errors.drop("forest").max() < 0.015 and errors.forest < 0.03
    np.testing.assert_array_equal(by_model.cox, by_model.logistic)
    forms = {file.stem: re.findall(r'"form": "(\w+)"', file.read_text()) for file in run.folder.glob("models/*")}
    assert len(forms) == 7 and not {"cox", "cause_specific"} & {form for found in forms.values() for form in found}
    assert run["metrics"].horizon.isna().all()
    assert row(run["metrics"], subgroup="all", model="coxnet", metric="calibration_slope").estimate == pytest.approx(
        1, abs=0.12
    )


def test_nothing_about_a_yes_or_no_speaks_of_time(tmp_path):
    mapping = clinic_mapping(outcomes={"ascvd": {"status": {"sql": "outcome = 1"}}})
    models = {"vendor": VENDOR, "refit": COX, "forest": COX | {"kind": "forest", "trees": 20}}
    models["boosted"] = {"kind": "boosted", "model": "vendor", "predictors": ["age"]}
    keys = {"models": models, "design": {"kind": "split"}, "repairs": {"model": "vendor"}, "horizon": []}
    printed = snakemake(tmp_path, write_study(tmp_path, cohorts={"clinic": mapping}, **keys))
    files = [file for file in (tmp_path / "results").rglob("*.*") if file.suffix in (".tsv", ".json", ".html", ".svg")]
    texts = {file.name: file.name + file.read_text() for file in files if file.name != "provenance.json"}
    assert not {name: found[0] for name, text in (texts | {"": printed}).items() if (found := TIMED_WORDS.search(text))}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"horizon": []}, "It is required and must be above zero"),
        ({"horizon": [10, 5]}, "No model gives a risk at 5 years"),
        (
            {"horizon": [10, 5], "cohorts": {"clinic": clinic_mapping(outcomes={"ascvd": {"status": "outcome"}})}},
            "at most one",
        ),
    ],
)
def test_horizons_that_cannot_be_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_study(write_study(tmp_path, **changes))


def test_gusto_gives_the_reference_fit(shared, tmp_path):
    names = ["sex", "age", "hyp", "htn", "hrt", "pmi", "ste"]
    cohort = {
        "file": str(shared / "data/references/predtools_gusto.csv.gz"),
        "variables": {name: name for name in names},
    }
    cohort |= {"outcomes": {"death": {"status": "day30"}}}
    predictors = [{"term": "sex", "reference": "male"}, *names[1:]]
    study = {"cohorts": {"gusto": cohort}, "outcome": "death", "design": {"kind": "optimism", "replicates": 20}}
    (tmp_path / "gusto.yaml").write_text(
        json.dumps(study | {"models": {"fit": {"kind": "logistic", "predictors": predictors}}})
    )
    snakemake(tmp_path, "gusto.yaml", "results/gusto/metrics.tsv")
    expected = [-9.348910, 0.297613, 0.079245, 1.349950, 0.150241, 0.750254, 0.601859, 0.148409]
    assert read_metrics(tmp_path, "gusto", "tables/coefficients").uncentred.tolist() == pytest.approx(
        expected, abs=1e-6
    )
    metrics = read_metrics(tmp_path, "gusto")
    assert [one_row(metrics, metric=name).apparent for name in ("auc", "brier")] == pytest.approx(
        [0.799683, 0.057895], abs=1e-6
    )
