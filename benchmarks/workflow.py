"""Whole runs, as users start them: beside R, beside our own start-up, and at scale."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from benchmarks.timing import CORES, Comparison, Measured, measure, measure_r, verdict
from cohortrisk.config.shipped import ROOT, shipped_files
from cohortrisk.config.yaml_files import read_yaml

EMPTY_SCRIPT = """
from pathlib import Path
for output in map(Path, snakemake.output):
    output.touch() if "." in output.name else output.mkdir()
"""
CLINIC = """
cohorts:
  clinic:
    file: patients.csv
    id: id
    variables: {age: age, sex: sex, race: race, sbp: sbp, total_cholesterol: tc, hdl: hdl, smoker: smoker,
                diabetes: diabetes, bp_treatment: treated, first_risk: first_risk, second_risk: second_risk}
    outcomes:
      ascvd: {time: days, unit: days, status: status, event: [1], competing: [2]}
variables: {age_group: {sql: age, cut: [60]}}
outcome: ascvd
horizon: 10
thresholds: [0.075]
models:
  guideline: {kind: equation, equation: pce}
  vendor: {kind: column, column: first_risk}
"""
SMALL = CLINIC + "subgroups: [[race], [race, sex]]\n"
LARGE = CLINIC + "  rival: {kind: column, column: second_risk}\nsubgroups: [[race, sex], [race, age_group]]\n"
SOUND_STROKE = "{extends: stroke, departures: null, imputation: null, censoring: null, published: null}"


def write_clinic(folder: Path, size: int, study: str) -> Path:
    random = np.random.default_rng(size)
    age, sbp = random.integers(40, 80, size), random.normal(130, 12, size).round()
    hazard = 0.015 * np.exp(0.05 * (age - 60) + 0.02 * (sbp - 130))
    ends = np.array([random.uniform(2, 20, size), random.exponential(1 / hazard), random.exponential(80, size)])
    columns = {"id": random.permutation(size), "age": age, "sbp": sbp}
    columns |= {"sex": random.choice(["female", "male"], size), "race": random.choice(["black", "white"], size)}
    columns |= {"tc": random.integers(130, 300, size), "hdl": random.integers(25, 95, size)}
    columns |= {name: random.binomial(1, 0.2, size) for name in ("smoker", "diabetes", "treated")}
    ends[0] *= np.where(columns["race"] == "black", 0.7, 1)  # One group leaves sooner.
    for name in ("first_risk", "second_risk"):
        columns[name] = -np.expm1(-10 * hazard * random.lognormal(0, 0.3, size)).round(5)
    columns |= {"days": np.ceil(ends.min(axis=0) * 365.25).astype(int), "status": ends.argmin(axis=0)}
    folder.mkdir()
    pyarrow.csv.write_csv(pyarrow.table(columns), folder / "patients.csv")
    (folder / "clinic.yaml").write_text(study)
    return folder


def cohortrisk(folder: Path, *arguments: str | Path) -> Measured:
    return measure(sys.executable, "-m", "cohortrisk", *arguments, cwd=folder)


def _prepare_for_r(folder: Path, study: str) -> None:
    records = pd.read_parquet(folder / "work" / study / "records.parquet")
    records.rename(columns=lambda name: name.lstrip("_")).to_csv(folder / "records.csv", index=False)
    files = shipped_files("equations")
    formulas = {name: read_yaml(files[name])["formula"] for name in ("pce", "framingham_stroke", "regards_stroke")}
    (folder / "equations.json").write_text(json.dumps(formulas))


def _gain_over_r(folder: Path, study: str, metric: str, theirs: Measured) -> str:
    metrics = pd.read_csv(folder / "results" / study / "metrics.tsv", sep="\t")
    held_out = metrics.query("population == 'regards' and subgroup == 'all' and metric == @metric")
    gain = held_out.set_index("model")["estimate"] - pd.Series(theirs.reported[metric])
    return ", ".join(f"{name} {gain[name]:+.4f}" for name in ("pce", "coxnet", "forest"))


def stroke_beside_r(folder: Path, turns: int = 3) -> Iterator[Comparison]:
    # The first run harmonizes, and compiles the kernels.
    cohortrisk(folder, "run", "stroke", "results/stroke/metrics.tsv")
    _prepare_for_r(folder, "stroke")
    timings = []
    for _ in range(turns):
        for made in ("work", "results"):
            shutil.rmtree(folder / made / "stroke")
        ours = cohortrisk(folder, "run", "stroke", "results/stroke/metrics.tsv")
        timings.append((ours, measure_r("stroke.R", folder, CORES, 1000)))
    ours, theirs = (sorted(side, key=lambda one: one.seconds)[turns // 2] for side in zip(*timings, strict=True))

    accuracy = "our C less R's: " + _gain_over_r(folder, "stroke", "uno_c", theirs)
    work = "`stroke`, harmonized tables to `metrics.tsv`" + (f" (median of {turns})" if turns > 1 else "")
    yield Comparison(work, "an R script, analytic intervals", ours, theirs, 2, accuracy)
    with_bootstrap = replace(theirs, seconds=theirs.reported["with_bootstrap"])
    yield Comparison(work, f"the same, 1,000 replicates ({2 * CORES} timed)", ours, with_bootstrap, 20)


def sound_stroke_beside_r(folder: Path, quick: bool) -> Comparison:
    (folder / "sound.yaml").write_text(SOUND_STROKE)
    cohortrisk(folder, "run", "sound.yaml", "work/sound/records.parquet")
    _prepare_for_r(folder, "sound")
    shutil.rmtree(folder / "work" / "sound")
    ours = cohortrisk(folder, "run", "sound.yaml", "results/sound/metrics.tsv")
    timed = min(CORES, 20) if quick else 20
    theirs = measure_r("sound_stroke.R", folder, CORES, timed)
    peer = "an R script with `mice`, competing risks and a Cox model of censoring"
    peer += f" ({timed} of 20 imputations, scaled)" if timed < 20 else ""
    accuracy = "our AUC less R's: " + _gain_over_r(folder, "sound", "auc", theirs)
    return Comparison("The same study under the sound defaults", peer, ours, theirs, 25, accuracy)


def largest_study(folder: Path, size: int = 20_000_000) -> Comparison:
    """Beside a tenth of the people. Time counts as linear if it grows at most 12-fold."""
    runs = []
    for people in (size // 10, size):
        clinic = write_clinic(folder / str(people), people, LARGE)
        runs.append(cohortrisk(clinic, "run", "clinic.yaml"))
        shutil.rmtree(clinic)
    tenth, whole = runs
    growth, job_gb = whole.seconds / tenth.seconds, whole.largest_process_mb / 1024
    verdicts = f"{growth:.1f} times a tenth's time, at most 12: {verdict(growth <= 12)}"
    verdicts += f"; largest job {job_gb:.1f} GB, at most 8: {verdict(job_gb <= 8)}"
    return Comparison(
        f"{size:,} people, 3 models, 9 groups, uneven censoring, to the report", "", whole, None, own_goal=verdicts
    )


def small_study_beside_start_up(folder: Path) -> Iterator[Comparison]:
    clinic = write_clinic(folder / "small", 500, SMALL)
    ours = cohortrisk(clinic, "run", "clinic.yaml")
    hollow = write_clinic(folder / "hollow", 500, SMALL)
    for part in ("config", "envs", "profiles", "scripts", "workflow"):
        shutil.copytree(ROOT / part, hollow / part)
    shutil.copy(ROOT / "Snakefile", hollow)
    for script in hollow.glob("scripts/*.py"):
        script.write_text(EMPTY_SCRIPT)
    options = ["--cores", str(CORES), "--config", "studies=clinic.yaml"]
    empty = measure(sys.executable, "-m", "snakemake", *options, cwd=hollow)
    yield Comparison("500 rows, command to report", "the same rules with empty scripts", ours, empty, 1 / 2)
    yield Comparison("500 rows, `check`", "", cohortrisk(clinic, "check", "clinic.yaml"), None)


def _at_scale(folder: Path, sizes: list[int]) -> Iterator[Comparison]:
    for size in sizes:
        clinic = write_clinic(folder / str(size), size, LARGE)
        work = f"{size:,} people, 3 models, 9 subgroups, 1,000 replicates, command to report"
        yield Comparison(work, "", cohortrisk(clinic, "run", "clinic.yaml"), None)
        yield Comparison(f"{size:,} people, `check`", "", cohortrisk(clinic, "check", "clinic.yaml"), None)
        shutil.rmtree(clinic)


def run(quick: bool) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from stroke_beside_r(folder)
        yield from small_study_beside_start_up(folder)
        yield from _at_scale(folder, [50_000] if quick else [50_000, 500_000, 5_000_000])
