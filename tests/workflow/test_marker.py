"""A marker from a user's file to the report, and the shipped study's replication."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from models_helpers import model
from pytest import approx
from workflow_helpers import REPOSITORY, cohortrisk, one_row, read_metrics, snakemake

from cohortrisk.errors import InputError
from cohortrisk.report.replication import FROM_PUBLISHED
from cohortrisk.study.load import load_study

pytestmark = pytest.mark.ci

STUDY = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/calcium.md").read_text(), re.S)[1])


def write_study(folder, size=3000, **changes):
    random = np.random.default_rng(6)
    age, smoker = random.integers(45, 85, size), random.random(size) < 0.3
    has_any = random.logistic(size=size) < 0.08 * (age - 65) + 0.7 * smoker
    amount = np.exp(random.normal(0.06 * age + 0.4 * smoker, 1.2)).round(1) + 0.1
    patients = {"MRN": range(size), "Age": age, "Sex": random.choice(["female", "male"], size), "Smoker": smoker}
    pd.DataFrame(patients | {"Agatston": has_any * amount}).to_csv(folder / "patients.csv", index=False)
    (folder / "clinic.yaml").write_text(yaml.safe_dump(STUDY | changes))
    return folder / "clinic.yaml"


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """The manual's study, with a test part and a model without the search."""
    folder = tmp_path_factory.mktemp("marker")
    models = {"local": STUDY["models"]["local"] | {"search": None}}
    snakemake(folder, write_study(folder, design={"kind": "split"}, models=models, bootstrap=50))
    return folder


def test_the_amount_is_fitted_to_the_training_people_alone(clinic):
    held_out = pd.read_parquet(clinic / "work/clinic/predictions.parquet")["id"].astype(int)
    training = pd.read_csv(clinic / "patients.csv").drop(held_out).query("Agatston > 0")
    x = np.column_stack([np.ones(len(training)), training.Age, training.Sex == "male", training.Smoker])
    extent = read_metrics(clinic, "clinic", "tables/marker_coefficients").query("stage == 'extent'")
    assert extent["coefficient"].tolist() == approx(np.linalg.lstsq(x, np.log(training.Agatston))[0], rel=1e-7)
    assert 0.68 < one_row(read_metrics(clinic, "clinic"), metric="auc").estimate < 0.78


def test_the_distribution_is_close_to_the_truth_and_shows_no_small_bin(clinic):
    patients = pd.read_csv(clinic / "patients.csv")
    table = read_metrics(clinic, "clinic", "tables/marker_distribution")
    assert set(table["subgroup"]) == {"all", "sex=female", "sex=male"}
    men, bins = patients.query("Sex == 'male'")["Agatston"], table.query("subgroup == 'sex=male'")
    counts = [(men == 0).sum(), *np.histogram(np.log(men[men > 0]), [-np.inf, *bins["log_to"][1:]])[0]]
    shares, is_shown = np.array(counts) / len(men), bins["share"].notna().to_numpy()
    assert bins["share"][is_shown].tolist() == approx(shares[is_shown], abs=0.005)
    assert ((bins["at_least"] <= shares) & (shares <= bins["at_most"]) | is_shown).all()
    assert not bins["count"].between(1, 10).any()
    assert (patients["Agatston"] > np.exp(bins["log_from"].max())).sum() >= 11


def test_the_saved_update_scores_with_the_published_tables_coefficients(clinic):
    (clinic / "new.csv").write_text("age,sex,smoker,pretest_risk,cac\n60,female,no,0.1,0\n")
    saved = clinic / "results/clinic/models/local.update.json"
    cohortrisk("score", "new.csv", "--equation", saved, "--output", "out.csv", cwd=clinic)
    scored = pd.read_csv(clinic / "out.csv").iloc[0]
    presence = read_metrics(clinic, "clinic", "tables/marker_coefficients").query("stage == 'presence'")
    assert scored["probability_0"] == approx(1 / (1 + np.exp(presence["coefficient"] @ [1, 60, 0, 0])), abs=1e-6)
    assert scored["risk"] < 0.1 < scored["risk_if_over_300"]
    assert json.loads(saved.read_text())["horizon"] == 10 and saved.with_name("calculator.xlsx").exists()


def test_the_report_shows_both_stages_and_no_horizon(clinic):
    page = (clinic / "results/clinic/report.html").read_text()
    explained = read_metrics(clinic, "clinic", "tables/marker_fit")["cross_validated_r2"][0]
    assert f">{explained:.3f}<" in page and "distribution, by sex" in page
    assert not re.search(r"(?<!per )\b\d+[- ]years?\b", page)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": {"local": {"kind": "logistic", "predictors": ["ln(cac + 1)"]}}}, "which is the outcome"),
        ({"marker": {"variable": "cac", "calculator": "local"}}, "need `update`"),
        ({"marker": STUDY["marker"] | {"calculator": "locl"}}, "Did you mean 'local'"),
        ({"marker": STUDY["marker"] | {"examples": {"local": {"columns": ["age"], "people": [[60]]}}}}, "sex, smoker"),
        ({"cohorts": {"mesa": "mesa"}, "outcome": "chd"}, "must be above zero"),
    ],
)
def test_mistakes_in_the_study_are_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_study(write_study(tmp_path, size=10, **changes))


@pytest.mark.parametrize("results", [[0, 0.0], [5, 5.0], [0, np.nan], [-1, 5.0]])
def test_the_outcome_must_be_a_marker_above_zero(results):
    with pytest.raises(InputError, match="not in 1 rows"):
        model(kind="two_stage", predictors="age", marker="cac")._check_outcome(
            pd.DataFrame({"cac": results, "_status": [0, 1]})
        )


@pytest.mark.slow
def test_tables_3_and_4_replicate_in_a_simulated_run(shipped_run):
    table = read_metrics(shipped_run("calcium"), "calcium", "replication")
    assert table["ours"].notna().all()
    worked = table[table["source"].isin(["Table 3", "Table 4"])]
    assert worked["note"].str.startswith(FROM_PUBLISHED).all()
    assert table.drop(worked.index)["note"].str.contains("proves nothing").all()
    assert (worked["check"] == "agrees").sum() == 161
    assert (worked["check"] == "within tolerance").sum() == 10
    assert worked.query("check != 'agrees'")["note"].str.contains("rounding").all()
    assert worked["difference"].abs().max() < 0.014
