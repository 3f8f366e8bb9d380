"""The shipped studies at full size, against counts from their papers and from CDC's files."""

import gzip
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
from workflow_helpers import one_row, read_metrics, snakemake

STROKE_MODELS = [name + end for name in ("pce", "framingham", "regards") for end in ("", "_recalibrated")]
STROKE_MODELS += ["coxnet", "forest"]
STROKE_SUBGROUPS = {"all"} | {
    f"race={race},{other}"
    for race in ("black", "white")
    for other in ("sex=female", "sex=male", "age_group=under 60", "age_group=60 and over")
}


def test_stroke_validates_its_models_in_nine_subgroups_of_regards(shipped_run):
    folder = shipped_run("stroke")
    metrics = read_metrics(folder, "stroke")
    assert metrics["note"].str.contains("simulated", case=False).all()
    everyone = one_row(metrics, model="pce", metric="uno_c")
    assert (everyone.n, everyone.events) == (62_482, 2199)

    regards = metrics.query(
        "population == 'regards' and metric in ('uno_c', 'brier', 'observed', 'expected', 'oe_ratio')"
    )
    assert set(regards["subgroup"]) == STROKE_SUBGROUPS
    assert len(regards) == len(STROKE_MODELS) * 9 * 5
    assert regards.eval("lower < estimate < upper").all()
    assert set(regards.query("subgroup == 'all'")[["n", "events"]].itertuples(index=False)) == {(27_032, 1131)}

    predictions = pd.read_parquet(folder / "work/stroke/predictions.parquet").query("cohort == 'regards'")
    for model, mean_risk in predictions.groupby("model")["risk"].mean().items():
        expected = one_row(regards, population="regards", model=model, metric="expected")
        assert expected.estimate == pytest.approx(mean_risk, abs=1e-6)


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
        repaired = one_row(metrics, population="nhanes_2007_2010", model=f"{model}_recalibrated", metric="oe_ratio")
        assert repaired.lower < 1 < repaired.upper


@pytest.mark.ci
def test_our_forest_ranks_nhanes_as_well_as_scikit_survivals(shipped_run):
    metrics = read_metrics(shipped_run("nhanes"), "nhanes")
    ours, theirs = (
        one_row(metrics, population="nhanes_2007_2010", model=model, metric="uno_c")
        for model in ("forest", "reference_forest")
    )
    assert ours.n == theirs.n
    assert 0.75 < theirs.estimate < ours.estimate + 0.02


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
    assert concordance.n == records
    assert 0.6 < concordance.lower < concordance.estimate < concordance.upper < 0.9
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
