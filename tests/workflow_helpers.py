"""A made-up clinic with known risks, and ways to run the workflow on it as a user would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAMS = Path(sys.executable).parent


def clinic_patients(size=1500, seed=0):
    """`Score` is the true 10-year risk of the event, given that deaths compete."""
    random = np.random.default_rng(seed)
    age = random.integers(40, 80, size)
    sbp = random.normal(130, 15, size).round()
    gender = random.choice(["F", "M"], size)
    hazard = 0.02 * np.exp(0.05 * (age - 60) + 0.02 * (sbp - 130) + 0.3 * (gender == "M"))
    death_hazard = 0.01
    ends = [random.uniform(3, 25, size), random.exponential(1 / hazard), random.exponential(1 / death_hazard, size)]
    either = hazard + death_hazard
    return pd.DataFrame(
        {
            "MRN": [f"P{seed}{number:07}" for number in range(size)],
            "sampling_weight": random.integers(1, 4, size),
            "Age": age,
            "Gender": gender,
            "Race": random.choice(["Black", "White"], size),
            "SBP": sbp,
            "TC": random.normal(5.2, 0.7, size).round(2),
            "Score": (hazard / either * -np.expm1(-10 * either)).round(5),
            "fu_days": np.ceil(np.min(ends, axis=0) * 365.25).astype(int),
            "outcome": np.argmin(ends, axis=0),
        }
    )


def clinic_mapping(file="patients.csv", **changes):
    variables = {"age": "Age", "sex": {"from": "Gender", "map": {"F": "female", "M": "male"}}}
    return {
        "file": file,
        "id": "MRN",
        "variables": variables | {"race": "Race", "sbp": "SBP", "vendor_risk": "Score"},
        "outcomes": {"ascvd": {"time": "fu_days", "unit": "days", "status": "outcome", "event": [1], "competing": [2]}},
    } | changes


VENDOR = {"kind": "column", "column": "vendor_risk"}
COX = {"kind": "cox", "predictors": ["age", "sex", "sbp"]}


def write_study(folder, name="clinic", patients=None, **changes):
    """Write a study, and the clinic's file unless the folder has one."""
    folder.mkdir(parents=True, exist_ok=True)
    if patients is not None or not (folder / "patients.csv").exists():
        (clinic_patients() if patients is None else patients).to_csv(folder / "patients.csv", index=False)
    study = {
        "cohorts": {"clinic": clinic_mapping()},
        "outcome": "ascvd",
        "horizon": 10,
        "models": {"vendor": VENDOR},
        "subgroups": [["race"]],
        "thresholds": [0.15],
        "bootstrap": 100,
    }
    file = folder / f"{name}.yaml"
    file.write_text(yaml.safe_dump(study | changes, sort_keys=False))
    return file


def call(*command, cwd, fails=False, env=None, **options):
    """All that a command printed. No environment is active, and no traceback may appear."""
    path = os.pathsep.join(entry for entry in os.environ["PATH"].split(os.pathsep) if Path(entry) != PROGRAMS)
    finished = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {"PATH": path} | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert (finished.returncode != 0) == fails, finished.stdout
    assert "Traceback" not in finished.stdout, finished.stdout
    return finished.stdout


def snakemake_command(folder, studies, *arguments, cores=2, root=REPOSITORY, config=()):
    program = [PROGRAMS / "snakemake", "-s", root / "Snakefile", "-d", folder, "--cores", str(cores)]
    return [*program, *arguments, "--config", f"studies={studies}", *config]


def snakemake(folder, studies, *arguments, cores=2, root=REPOSITORY, config=(), **options):
    command = snakemake_command(folder, studies, *arguments, cores=cores, root=root, config=config)
    return call(*command, cwd=folder, **options)


def cohortrisk(*arguments, cwd, **options):
    return call(PROGRAMS / "cohortrisk", *arguments, cwd=cwd, **options)


def run_to_metrics(study, *arguments, **options):
    """Run a study file in its own folder as far as metrics.tsv."""
    snakemake(study.parent, study, f"results/{study.stem}/metrics.tsv", *arguments, **options)
    return read_metrics(study.parent, study.stem)


def read_metrics(folder, study, table="metrics"):
    return pd.read_csv(folder / "results" / study / f"{table}.tsv", sep="\t")


def one_row(table, **keys):
    keys = {"population": "all", "subgroup": "all"} | keys
    (row,) = table[(table[list(keys)] == pd.Series(keys)).all(axis=1)].itertuples()
    return row


def planned_jobs(dry_run):
    """Each job of a dry run as its rule, with its model or cohort where it has one."""
    jobs = set()
    for rule, details in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", dry_run, re.MULTILINE):
        subject = re.search(r"wildcards:.*\b(?:model|cohort)=(\w+)", details)
        jobs.add(f"{rule}:{subject[1]}" if subject else rule)
    return jobs - {"all"}
