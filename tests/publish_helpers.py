"""Made-up cohorts taken through the workflow's own scripts in one process, and read back from their files."""

import json
import runpy

import numpy as np
import pandas as pd
import yaml
from workflow_helpers import REPOSITORY

from cohortrisk.files.schemas import file_of
from cohortrisk.files.tables import read_tables
from cohortrisk.files.tsv import read_tsv
from cohortrisk.workflow import jobs
from cohortrisk.workflow.cohort_job import CohortJob
from cohortrisk.workflow.plan import make_plan

HORIZON = 10
MODELS = {"a": "risk_a", "b": "risk_b"}
VARIABLES = ["race", "sex", "site", "age", "smoker", "education", *MODELS.values()]


def patients(size=2000, seed=0, races=(0.7, 0.3), censored=0.0):
    """Model b is model a recalibrated. Without censoring, every rate is a plain ratio of counts."""
    random = np.random.default_rng(seed)
    risk = random.beta(1.5, 8, size).round(5)
    has_event = random.random(size) < risk
    is_lost = ~has_event & (random.random(size) < censored)
    return pd.DataFrame(
        {
            "MRN": [f"P{number:06}" for number in range(size)],
            "cohort": "north",
            "race": random.choice(["white", "black", "asian", "other"][: len(races)], size, p=races),
            "sex": random.choice(["female", "male"], size),
            "site": random.choice(["east", "west"], size),
            "age": random.integers(40, 80, size),
            "smoker": random.choice([0.0, 1.0], size, p=[0.8, 0.2]),
            "education": random.choice(["high_school", "some_college", "college"], size),
            "risk_a": risk,
            "risk_b": (risk * 0.8).round(6),
            "time": np.where(has_event | is_lost, random.uniform(0.1, HORIZON, size).round(2), HORIZON + 1),
            "status": has_event.astype(int),
        }
    )


def with_group(people, size, events, **values):
    """With some people given these values, of whom exactly so many have the event."""
    people = people.copy()
    chosen = [*people.index[people.status == 1][:events], *people.index[people.status == 0][: size - events]]
    for name, value in values.items():
        people.loc[chosen, name] = value
    return people


def write_cohorts(folder, people, mapping=None, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    cohorts = {}
    for name, own in people.groupby("cohort"):
        own.to_csv(folder / f"{name}.csv", index=False)
        outcomes = {"stroke": {"time": "time", "unit": "years", "status": "status", "event": [1]}}
        variables = {name: name for name in [*VARIABLES, "risk_c", "chart_number"] if name in people}
        cohorts[name] = {"file": f"{name}.csv", "id": "MRN", "variables": variables}
        cohorts[name] |= {"outcomes": outcomes} | (mapping or {})
    models = {name: {"kind": "column", "column": column} for name, column in MODELS.items()}
    study = {"cohorts": cohorts, "outcome": "stroke", "horizon": HORIZON, "models": models, "bootstrap": 20}
    study |= {"subgroups": [["race"]], "thresholds": [0.15]} | changes
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "study.yaml"


def step(script, function):
    return runpy.run_path(REPOSITORY / "scripts" / f"{script}.py")[function]


class Run:
    """`true` has the exact tables, and indexing gives the published ones."""

    def __init__(self, folder, people, mapping=None, **changes):
        planned = make_plan({"studies": [str(write_cohorts(folder, people, mapping, **changes))]}).studies["study"]
        study, self.folder = planned.study, folder / "shareable"
        tables, counts, hashes = ([folder / f"{name}.{kind}" for name in study.cohorts] for kind in "tch")
        for mapping, *outputs in zip(study.cohorts.values(), tables, counts, hashes, strict=True):
            step("harmonize", "harmonize_cohort")(CohortJob(mapping=mapping, folder=None, contents=[]), 1, *outputs)
        names = "records folds flow predictions equations evaluation description"
        records, folds, flow, predictions, equations, evaluation, description = map(folder.joinpath, names.split())
        step("assemble", "assemble_study")(jobs.assemble(study), tables, records, folds, flow)
        step("check", "check_study")(jobs.check(study), records)
        fits, (batch,) = [folder / f"fit_{name}" for name in jobs.learners(study)], jobs.fold_batches(planned).values()
        for name, fit in zip(jobs.learners(study), fits, strict=True):
            step("fit", "fit")(jobs.fit(planned, [name], batch), records, folds, 1, fit)
        step("predict", "predict")(jobs.collect(planned), records, folds, fits, predictions, equations)
        batches = range(len(study.design.refits.batches) if study.design.refits else 0)
        refits = {
            folder / f"{name}_{batch}.parquet": (name, batch) for name in jobs.learners(study) for batch in batches
        }
        for file, which in refits.items():
            step("refit", "refit")(jobs.refit(planned, *which), records, folds, file)
        step("evaluate", "evaluate_models")(
            jobs.evaluate(planned), records, predictions, list(refits), [], 1, evaluation
        )
        made = equations, fits, predictions, evaluation, []
        step("publish", "publish_results")(
            jobs.publish(planned), records, flow, counts, hashes, *made, self.folder, description
        )
        self.true, self.predictions = read_tables([evaluation, description, *fits]), pd.read_parquet(predictions)

    def __getitem__(self, name):
        return read_tsv(self.folder / file_of(name))

    def document(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def text(self):
        return "".join(file.read_text() for file in self.folder.rglob("*") if file.is_file())


def rows(table, /, **keys):
    keys = {"population": "all"} | keys
    return table[(table[list(keys)] == pd.Series(keys)).all(axis=1)]


def row(table, **keys):
    (found,) = rows(table, **keys).itertuples()
    return found
