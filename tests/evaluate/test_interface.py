"""`import cohortrisk`, and what must not depend on a column's name."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from workflow_helpers import clinic_patients, one_row, write_study

import cohortrisk
from cohortrisk.metrics import estimates
from cohortrisk.models.score import score_file


def people(size=6000, seed=0):
    """The young leave early, and the second hospital has short follow-up."""
    random = np.random.default_rng(seed)
    age, hospital = random.uniform(40, 80, size), random.choice([2001, 2002], size)
    hazard = 0.02 * np.exp(0.06 * (age - 60)) * np.where(hospital == 2002, 2, 1)
    event_at = random.exponential(1 / hazard)
    lost_at = random.exponential(np.where(age < 60, 8, 40) * np.where(hospital == 2002, 0.5, 1))
    outcome = {"time": np.minimum(event_at, lost_at), "status": (event_at <= lost_at).astype(int)}
    risks = {"true": -np.expm1(-10 * hazard), "flat": np.full(size, 0.2) + random.normal(0, 0.01, size)}
    return pd.DataFrame({"age": age, "hospital": hospital, **outcome, **risks})


@pytest.mark.parametrize("first", ["import cohortrisk", "from cohortrisk.evaluate.evaluation import evaluate"])
def test_the_call_and_the_long_import_work_in_either_order(first):
    code = f"""{first}
import sys, cohortrisk
assert "matplotlib" not in sys.modules and callable(cohortrisk.evaluate)
from cohortrisk.evaluate.evaluation import evaluate
assert callable(cohortrisk.evaluate) and cohortrisk.__version__ and issubclass(cohortrisk.InputError, ValueError)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_columns_name_changes_no_estimate():
    def ratio(**names):
        site = names.get("hospital", "hospital")
        results = cohortrisk.evaluate(people().rename(columns=names), ["flat"], 10, subgroups=[site], bootstrap=0)
        return one_row(results.metrics, metric="oe_ratio").estimate

    assert ratio() == ratio(hospital="hospital_no") == ratio(age="Age")
    assert abs(ratio(age="years") - ratio()) > 0.02


def test_results_show_their_answers_as_text_and_have_the_pooled_table():
    results = cohortrisk.evaluate(
        people(), {"<b>": "true"}, 10, sites="hospital", bootstrap=100, calibration_margin=1.5
    )
    assert results.metrics is results["metrics"]
    assert results.pooled.query("metric == 'oe_ratio'")["estimate"].item() == pytest.approx(1, abs=0.06)
    assert "fit to use" in str(results)
    assert "&lt;b&gt;" in results._repr_html_()


def test_needed_contrasts_are_some_of_all_with_the_same_values():
    records = people().assign(third=lambda rows: rows["true"] / 2)
    settings = {"subgroups": ["hospital"], "thresholds": [0.2], "replicates": 40}
    settings["comparisons"] = [{"model": "third", "versus": "flat"}]
    needed, every = (
        cohortrisk.evaluate(records, ["true", "flat", "third"], 10, contrasts=which, **settings).contrasts
        for which in ("needed", "all")
    )
    keys = ["contrast", "subgroup", "versus_subgroup", "model", "versus_model", "metric", "threshold"]
    both = needed.merge(every, on=keys)
    assert len(both) == len(needed) < len(every)
    np.testing.assert_allclose(both["lower_x"], both["lower_y"], atol=1e-12)
    assert set(needed.query("contrast == 'gap_change'")["model"]) == {"third"}


def test_an_unknown_setting_gets_a_suggestion():
    with pytest.raises(cohortrisk.InputError, match="Did you mean 'subgroups'"):
        cohortrisk.evaluate(people(100), ["true"], 10, subgroup=["hospital"])


@pytest.mark.parametrize(
    "wrong",
    [{"status": [7, 0, 1]}, {"time": [-1, 2, 3]}, {"risk": [np.nan, 0.1, 0.2]}, {"weight": [1, 1]}, {"horizon": 0}],
)
def test_single_estimates_check_their_input(wrong):
    given = {"time": [1, 2, 3], "status": [1, 0, 1], "risk": [0.3, 0.1, 0.2], "horizon": 3}
    assert estimates.uno_c(**given) == 1
    with pytest.raises(cohortrisk.InputError):
        estimates.uno_c(**given | wrong)


def test_a_loaded_model_gives_the_risks_of_score(tmp_path):
    frame = pd.DataFrame({"Age": [55, 60, 20], "sex": ["F", "male", "male"], "race": "white"}, index=[7, 8, 9])
    frame = frame.assign(total_cholesterol=213, hdl=50, sbp=120, bp_treatment=False, smoker="no", diabetes=0)
    frame.to_csv(tmp_path / "in.csv", index=False)
    score_file(tmp_path / "in.csv", "pce", tmp_path / "out.csv")
    risk = cohortrisk.load_model("pce").predict(frame)
    np.testing.assert_allclose(risk, pd.read_csv(tmp_path / "out.csv")["risk"])
    assert risk[7] == pytest.approx(0.021, abs=0.001)  # The guideline's worked example.
    assert np.isnan(risk[9])


def test_run_returns_the_shared_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = cohortrisk.run(write_study(tmp_path, patients=clinic_patients(3000)), "results/clinic/metrics.tsv")
    assert one_row(results.metrics, metric="oe_ratio").estimate == pytest.approx(1, abs=0.1)
    assert "fit to use" in str(results)
    with pytest.raises(cohortrisk.InputError, match="does not exist"):
        cohortrisk.run("absent.yaml")
