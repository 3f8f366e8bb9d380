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

from benchmarks.timing import CORES, Comparison, Measured, measure, measure_r
from cohortrisk.config.shipped import shipped_files
from cohortrisk.config.yaml_files import read_yaml

LIBRARIES = "duckdb, jinja2, matplotlib.figure, numba, pandas, pyarrow.parquet, pydantic, scipy.special, xlsxwriter"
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


def write_clinic(folder: Path, size: int, study: str) -> Path:
    random = np.random.default_rng(size)
    age, sbp = random.integers(40, 80, size), random.normal(130, 12, size).round()
    hazard = 0.015 * np.exp(0.05 * (age - 60) + 0.02 * (sbp - 130))
    ends = np.array([random.uniform(2, 20, size), random.exponential(1 / hazard), random.exponential(80, size)])
    columns = {"id": random.permutation(size), "age": age, "sbp": sbp}
    columns |= {"sex": random.choice(["female", "male"], size), "race": random.choice(["black", "white"], size)}
    columns |= {"tc": random.integers(130, 300, size), "hdl": random.integers(25, 95, size)}
    columns |= {name: random.binomial(1, 0.2, size) for name in ("smoker", "diabetes", "treated")}
    for name in ("first_risk", "second_risk"):
        columns[name] = -np.expm1(-10 * hazard * random.lognormal(0, 0.3, size)).round(5)
    columns |= {"days": np.ceil(ends.min(axis=0) * 365.25).astype(int), "status": ends.argmin(axis=0)}
    folder.mkdir()
    pd.DataFrame(columns).to_csv(folder / "patients.csv", index=False)
    (folder / "clinic.yaml").write_text(study)
    return folder


def cohortrisk(folder: Path, *arguments: str | Path) -> Measured:
    return measure(sys.executable, "-m", "cohortrisk", *arguments, cwd=folder)


def _stroke_beside_r(folder: Path) -> Iterator[Comparison]:
    # The first run harmonizes, and compiles the kernels.
    cohortrisk(folder, "run", "stroke", "results/stroke/metrics.tsv")
    records = pd.read_parquet(folder / "work/stroke/records.parquet")
    records.rename(columns=lambda name: name.lstrip("_")).to_csv(folder / "records.csv", index=False)
    files = shipped_files("equations")
    formulas = {name: read_yaml(files[name])["formula"] for name in ("pce", "framingham_stroke", "regards_stroke")}
    (folder / "equations.json").write_text(json.dumps(formulas))
    turns = []
    for _ in range(3):
        for made in ("work", "results"):
            shutil.rmtree(folder / made / "stroke")
        ours = cohortrisk(folder, "run", "stroke", "results/stroke/metrics.tsv")
        turns.append((ours, measure_r("stroke.R", folder, CORES, 1000)))
    ours, theirs = (sorted(side, key=lambda one: one.seconds)[1] for side in zip(*turns, strict=True))

    metrics = pd.read_csv(folder / "results/stroke/metrics.tsv", sep="\t")
    concordance = metrics.query("population == 'regards' and subgroup == 'all' and metric == 'uno_c'")
    gain = concordance.set_index("model")["estimate"] - pd.Series(theirs.reported["uno_c"])
    accuracy = "our C less R's: " + ", ".join(f"{name} {gain[name]:+.4f}" for name in ("pce", "coxnet", "forest"))
    work = "`stroke`, harmonized tables to `metrics.tsv` (median of 3)"
    yield Comparison(work, "an R script, analytic intervals", ours, theirs, 2, accuracy)
    with_bootstrap = replace(theirs, seconds=theirs.reported["with_bootstrap"])
    yield Comparison(work, f"the same, 1,000 replicates ({2 * CORES} timed)", ours, with_bootstrap, 20)


def _small_study_beside_start_up(folder: Path) -> Iterator[Comparison]:
    clinic = write_clinic(folder / "small", 500, SMALL)
    ours = cohortrisk(clinic, "run", "clinic.yaml")
    (clinic / "Empty").write_text("rule all:\n    input: []\n")
    empty = measure(sys.executable, "-m", "snakemake", "--snakefile", "Empty", "--cores", "1", cwd=clinic)
    imports = measure(sys.executable, "-c", f"import {LIBRARIES}")
    start_up = Measured(empty.seconds + imports.seconds, max(empty.peak_mb, imports.peak_mb))
    yield Comparison("500 rows, command to report", "Snakemake's empty run and one import", ours, start_up, 1 / 3)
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
        yield from _stroke_beside_r(folder)
        yield from _small_study_beside_start_up(folder)
        yield from _at_scale(folder, [50_000] if quick else [50_000, 500_000, 5_000_000])
