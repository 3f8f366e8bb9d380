"""The shipped studies, against counts from their papers and from CDC's files, and against other libraries."""

import gzip
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
import yaml
from papers_helpers import CHECKS, Finished, check_timed_metrics
from workflow_helpers import REPOSITORY, cohortrisk, one_row, read_metrics, snakemake

from cohortrisk.simulate.write import write_standin

STROKE_MODELS = [name + end for name in ("pce", "framingham", "regards") for end in ("", "_recalibrated")]
STROKE_MODELS += ["coxnet", "forest"]
SEXES, AGES = ["sex=female", "sex=male"], ["age_group=under 60", "age_group=60 and over"]
STROKE_SUBGROUPS = {"all"} | {
    f"race={race},{other}"
    for race in ("black", "white")
    for other in [*SEXES, *AGES, *(f"{sex},{age}" for sex in SEXES for age in AGES)]
}
OLDER_BLACK_MEN = "race=black,sex=male,age_group=60 and over"


def test_stroke_validates_its_models_by_race_sex_and_age_in_regards(shipped_run):
    folder = shipped_run("stroke")
    metrics = read_metrics(folder, "stroke")
    assert metrics["note"].str.contains("simulated", case=False).all()
    everyone = one_row(metrics, model="pce", metric="uno_c")
    assert (everyone.n, everyone.events) == (62_482, 2199)

    regards = metrics.query(
        "population == 'regards' and metric in ('uno_c', 'brier', 'observed', 'expected', 'oe_ratio')"
    )
    assert set(regards["subgroup"]) == STROKE_SUBGROUPS
    assert len(regards) == len(STROKE_MODELS) * 17 * 5
    assert regards.eval("lower < estimate < upper").all()
    assert set(regards.query("subgroup == 'all'")[["n", "events"]].itertuples(index=False)) == {(27_032, 1131)}

    predictions = pd.read_parquet(folder / "work/stroke/predictions.parquet").query("cohort == 'regards'")
    for model, mean_risk in predictions.groupby("model")["risk"].mean().items():
        expected = one_row(regards, population="regards", model=model, metric="expected")
        assert expected.estimate == pytest.approx(mean_risk, abs=1e-6)


def test_stroke_has_the_result_for_older_black_men(shipped_run):
    run = Finished(shipped_run("stroke"), "stroke")
    run.people["age_group"] = np.where(run.people["age"] >= 60, "60 and over", "under 60")
    check_timed_metrics(run, 10, [OLDER_BLACK_MEN], ["pce", "coxnet"], population="regards")
    row = run.beside_paper("uno_c", OLDER_BLACK_MEN, model="pce")
    assert (row.published_lower, row.published_upper) == (0.61, 0.62)
    assert row.ours == pytest.approx(run.reported("pce", "uno_c", subgroup=OLDER_BLACK_MEN))
    assert (run.replication["status"] != "not_estimable").all()


def test_stroke_says_where_it_follows_the_authors_and_not_the_defaults(shipped_run):
    words = (shipped_run("stroke") / "results/stroke/study.json").read_text()
    assert "fitted to 70% of the training people and tuned on the other 30%" in words
    assert "the recalibrated one reads the harmonized variables" in words


def test_stroke_can_be_checked_without_the_deaths_of_regards(tmp_path):
    standin = yaml.safe_load((REPOSITORY / "config/standins/regards.yaml").read_text())
    columns = standin["tables"]["stroke_outcome.xpt"]["columns"]
    deaths = [name for name in columns if name.startswith("death")]
    assert len(deaths) == 2
    for name in deaths:
        del columns[name]
    (tmp_path / "regards.yaml").write_text(yaml.safe_dump(standin, sort_keys=False))
    write_standin(tmp_path / "regards.yaml", tmp_path / "regards")
    for cohort in ("framingham", "aric", "mesa"):
        write_standin(REPOSITORY / f"config/standins/{cohort}.yaml", tmp_path / cohort)
    data = [f"--data={cohort}={cohort}" for cohort in ("framingham", "aric", "mesa", "regards")]
    assert re.search(r"^all +48873 +62482 +2199 ", cohortrisk("check", "stroke", *data, cwd=tmp_path), re.MULTILINE)
    assert "death" in cohortrisk("check", "stroke_revisited", *data, cwd=tmp_path, fails=True)


def test_scrambling_the_outcomes_of_regards_changes_no_fit_or_prediction(shipped_run, tmp_path):
    original = shipped_run("stroke")
    folder = shutil.copytree(original, tmp_path / "scrambled")
    (file,) = folder.glob("work/_cohorts/regards-*/harmonized.parquet")
    regards, outcome = pd.read_parquet(file), ["_time:stroke", "_status:stroke"]
    known = regards[outcome].dropna()
    regards.loc[known.index, outcome] = known.sample(frac=1, random_state=1).to_numpy()
    regards.to_parquet(file)

    assert snakemake(folder, "stroke", "work/stroke/predictions.parquet").count("rule fit_model") == 5
    records, *made = [
        "records.parquet",
        "predictions.parquet",
        *(f"fits/{model}/main/tuning.parquet" for model in ("coxnet", "forest")),
    ]
    is_unchanged = {
        name: (folder / "work/stroke" / name).read_bytes() == (original / "work/stroke" / name).read_bytes()
        for name in [records, *made]
    }
    assert is_unchanged == {records: False} | dict.fromkeys(made, True)


@pytest.mark.ci
def test_nhanes_scores_everyone_eligible_and_recalibration_removes_the_excess(shipped_run):
    metrics = read_metrics(shipped_run("nhanes"), "nhanes")
    assert not metrics["note"].str.contains("simulated", case=False, na=False).any()
    for model in ("pce", "prevent"):
        published = one_row(metrics, model=model, metric="oe_ratio")
        assert (published.n, published.events) == (13_089, 374)
        assert published.upper < 0.6
        repaired = one_row(metrics, model=f"{model}_recalibrated", metric="oe_ratio")
        assert repaired.lower < 1 < repaired.upper


@pytest.mark.ci
def test_our_forest_ranks_nhanes_as_well_as_scikit_survivals(shipped_run):
    metrics = read_metrics(shipped_run("nhanes"), "nhanes")
    ours, theirs = (one_row(metrics, model=model, metric="uno_c") for model in ("forest", "reference_forest"))
    assert ours.n == theirs.n
    assert 0.75 < theirs.estimate < ours.estimate + 0.02


@pytest.fixture(scope="module")
def reduced_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reduced")


@pytest.mark.ci
@pytest.mark.parametrize(
    ("study", "tenths", "design"),
    [
        ("mesa_race_free", 4, {"kind": "optimism", "method": "harrell", "replicates": 20}),
        ("recurrence_fairness", 8, {"kind": "cross_validation", "folds": 3}),
        ("local_prevent", 2, None),
        ("calcium", 5, {"kind": "cross_validation", "folds": 2}),
    ],
)
def test_a_reduced_paper_agrees_with_an_independent_calculation(reduced_folder, study, tenths, design):
    shipped = yaml.safe_load((REPOSITORY / f"config/studies/{study}.yaml").read_text())
    sample = {"label": "In the sample", "keep": f"right(id, 1) < '{tenths}'"}
    reduced = {"extends": study, "eligibility": [*shipped["eligibility"], sample], "bootstrap": 20}
    reduced["models"] = {
        name: model | {"folds": 3} if model["kind"] == "lasso_ridge" else model
        for name, model in shipped["models"].items()
    }
    file = reduced_folder / f"{study}.yaml"
    file.write_text(yaml.safe_dump(reduced | ({"design": design} if design else {}), sort_keys=False))
    snakemake(reduced_folder, file, *(f"results/{study}/{name}.tsv" for name in ("metrics", "replication")))
    run = Finished(reduced_folder, study)
    CHECKS[study](run)
    assert run.without_counterpart().empty


@pytest.mark.slow
@pytest.mark.parametrize("study", CHECKS)
def test_a_whole_paper_agrees_with_an_independent_calculation(shipped_run, study):
    run = Finished(shipped_run(study), study)
    CHECKS[study](run)
    assert run.without_counterpart().empty


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "model", "records"),
    [
        ("mesa_race_free", "race_free", 6718),
        ("recurrence_fairness", "neutral", 4230),
        ("local_prevent", "prevent_adapted", 38_130),
        ("calcium", "model3", 6757),
        ("stroke_revisited", "forest", 46_477),  # The exams that asked about general health at baseline.
        ("nhanes_race", "stratified", 12_569),
        ("nhanes_cycles", "pce", 13_089),
    ],
)
def test_a_study_runs_by_name(shipped_run, study, model, records):
    folder = shipped_run(study)
    concordance = one_row(read_metrics(folder, study), model=model, metric="uno_c")
    assert concordance.n == pytest.approx(records, abs=2)  # Only a population's own total is not rounded.
    assert 0.6 < concordance.lower < concordance.estimate < concordance.upper < 0.9
    run = Finished(folder, study)
    people = run.people.dropna(subset=model)
    mean_risk = np.average(people[model], weights=people["_weight"])
    assert run.reported(model, "expected") == pytest.approx(mean_risk, rel=1e-3)
    after_styles = (folder / "results" / study / "report.html").read_text().partition("<body")[2]
    assert ("SIMULATED" in after_styles) == ("nhanes" not in study)


@pytest.mark.ci
def test_nhanes_downloads_its_files_by_default(shared, tmp_path):
    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(gzip.decompress((shared / "data/nhanes" / f"{self.path[1:]}.gz").read_bytes()))

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {"COHORTRISK_MIRROR": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
        printed = snakemake(tmp_path, "nhanes", "work/nhanes/records.parquet", env=environment)
        server.shutdown()
    assert "74/74" in printed
    assert len(pd.read_parquet(tmp_path / "work/nhanes/records.parquet")) == 13_089


@pytest.mark.ci
def test_nhanes_intervals_for_calibration_error_stay_near_it_where_low_risks_have_no_events(shipped_run):
    errors = read_metrics(shipped_run("nhanes"), "nhanes").query("model == 'pce' and metric == 'ici' and events > 30")
    assert len(errors) > 10
    assert (errors[["lower", "upper"]].div(errors["estimate"], axis=0).stack().between(0.5, 2)).all()
