"""Made-up cohorts taken through evaluation and publishing in one process, and read back from their files."""

import json

import numpy as np
import pandas as pd
import yaml
from pydantic_core import to_jsonable_python

from cohortrisk.cohorts.harmonize import harmonize
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.publish.people import People, Scored
from cohortrisk.publish.results import Work, publish
from cohortrisk.publish.tsv import read_tsv, write_tsv
from cohortrisk.study.assemble import assemble
from cohortrisk.study.subgroups import with_levels
from cohortrisk.workflow import jobs, publishing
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


class Run:
    """`true` has evaluation's tables, and indexing gives the published ones."""

    def __init__(self, folder, people, mapping=None, **changes):
        folder.mkdir(parents=True, exist_ok=True)
        cohorts = {}
        for name, own in people.groupby("cohort"):
            own.to_csv(folder / f"{name}.csv", index=False)
            outcomes = {"stroke": {"time": "time", "unit": "years", "status": "status", "event": [1]}}
            cohorts[name] = {"file": f"{name}.csv", "id": "MRN", "variables": {v: v for v in VARIABLES}}
            cohorts[name] |= {"outcomes": outcomes} | (mapping or {})
        models = {name: {"kind": "column", "column": column} for name, column in MODELS.items()}
        study = {"cohorts": cohorts, "outcome": "stroke", "horizon": HORIZON, "models": models, "bootstrap": 20}
        study |= {"subgroups": [["race"]], "thresholds": [0.15]} | changes
        (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
        planned = make_plan({"studies": [str(folder / "study.yaml")]}).studies["study"]
        self.settings = json.loads(json.dumps(to_jsonable_python(publishing.publish(planned))))
        self.work = self._work(planned.study)
        self.true, self.records, self.folder = self.work.tables, self.work.people.records, folder
        self.results = publish(self.work, self.settings)
        for name, table in self.results.tables.items():
            write_tsv(table, folder / f"{name}.tsv")

    def _work(self, study):
        harmonized = {name: harmonize(mapping, None) for name, mapping in study.cohorts.items()}
        assembled = assemble({name: one.table for name, one in harmonized.items()}, jobs.sample_of(study))
        records, nobody = assembled.records, np.zeros(len(assembled.records), dtype=bool)
        populations = jobs.reported_populations(study)
        tables = evaluate(
            with_levels(records, study.subgroups),
            models=MODELS,
            horizon=HORIZON,
            time="_time",
            status="_status",
            weight="_weight",
            populations={name: records["_population"].isin(parts).to_numpy() for name, parts in populations.items()},
            subgroups=study.subgroups,
            thresholds=study.thresholds,
            categories=study.risk_categories or None,
            replicates=study.bootstrap,
        )
        scored = {name: Scored(records[column].to_numpy(), ~nobody, nobody, nobody) for name, column in MODELS.items()}
        counts = {name: one.counts for name, one in harmonized.items()}
        return Work(People(records, scored, self.settings), assembled.flow, counts, [], tables)

    def __getitem__(self, name):
        return read_tsv(self.folder / f"{name}.tsv")

    def text(self):
        files = "".join(file.read_text() for file in self.folder.glob("*.tsv"))
        return files + json.dumps([self.results.study, self.settings["provenance"]])


def rows(table, **keys):
    keys = {"population": "all"} | keys
    return table[(table[list(keys)] == pd.Series(keys)).all(axis=1)]


def row(table, **keys):
    (found,) = rows(table, **keys).itertuples()
    return found
