"""A reader tries to recover small counts from everything in the results, and cannot.

The reader is stronger than a real one: it knows exactly who is in every set, and so every sum and
difference that holds between the counts. It uses ordinary linear algebra and none of the product's code.
"""

from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
import pytest
from publish_helpers import HORIZON, MODELS, Run, patients

from cohortrisk.publish import notes

MIN_CELL = 11


def awkward_study(folder, seed, **changes):
    """Small groups beside large ones, crossed and nested, with a few people unscored, unknown or excluded."""
    random = np.random.default_rng(seed)
    rare = random.uniform(0.002, 0.06, 2)
    people = patients(
        int(random.choice([500, 1500, 4000])), seed, (0.7, 0.3 - rare.sum(), *rare), random.choice([0, 0.2])
    )
    people["cohort"] = random.choice(["north", "south"], len(people), p=[0.8, 0.2])
    people["risk_b"] = (
        people.risk_a * random.choice([0.7, 0.98]) * random.lognormal(0, random.choice([0, 0.4]), len(people))
    ).clip(0, 1)
    for column in ("risk_b", "smoker", "education", "site"):
        people.loc[random.choice(len(people), random.choice([0, 3, 8, 60])), column] = np.nan
    people.loc[random.choice(len(people), random.choice([4, 14, 80])), "age"] = 30
    subgroups = [[["race"]], [["race"], ["sex"], ["race", "sex"]], [["race", "sex"], ["race", "site"], ["sex", "site"]]]
    design = {
        "subgroups": subgroups[seed % 3],
        "thresholds": [0.1, 0.2],
        "risk_categories": [[], [0.05, 0.2]][seed % 2],
    }
    return Run(folder, people, eligibility=["age >= 40", "age < 79"], **design | changes)


class Reader:
    def __init__(self, run):
        self.run, self.people, self.facts = run, run.records, {}
        self.events = ((self.people["_status"] == 1) & (self.people["_time"] <= HORIZON)).to_numpy()
        self.risk = {model: self.people[column].to_numpy() for model, column in MODELS.items()}
        study = run.results.study
        self.cuts = sorted({*study["thresholds"], *study["risk_categories"]})
        self.edges = [0, *(study["risk_categories"] or study["thresholds"]), 2]
        self.groups = {
            (population, key): self.having("_population", *about["parts"]) & self.subgroup(subgroup["levels"])
            for (population, about), (key, subgroup) in product(
                study["populations"].items(), study["subgroups"].items()
            )
            if not key.startswith("range(")
        }

    def having(self, variable, *levels):
        values = self.people[variable].astype(object).replace({0: "no", 1: "yes"} if variable == "smoker" else {"": ""})
        return values.where(values.notna(), "unknown").isin(levels).to_numpy()

    def subgroup(self, levels):
        return np.all([np.ones(len(self.people), bool), *(self.having(*pair) for pair in levels.items())], axis=0)

    def among(self, row, subgroup="subgroup"):
        models = filter(None, (row.get("model"), row.get("versus_model")))
        return np.all([self.groups[row["population"], row[subgroup]], *(self.risk[m] >= 0 for m in models)], axis=0)

    def band(self, model, first, last):
        return (self.risk[model] >= self.edges[int(first) - 1]) & (self.risk[model] < self.edges[int(last)])

    def learn(self, who, count=None):
        """A count in a table, which must be true, or one that an exact rate gives."""
        if count is None or not np.isnan(count):
            assert count in (None, who.sum())
            self.facts[who.tobytes()] = who

    def read(self):
        for name in ("metrics", "contrasts", "subgroups", "classification", "paired_counts", "calibration_tests"):
            table = self.run[name]
            table = table.assign(is_exact=~table.note.str.contains("Approximate|Withheld"))
            keys = table.filter(
                regex="^(population|threshold|is_exact|(versus_)?(subgroup|model|n|events)|.*_(flagged|up|down))$"
            )
            for row in table.drop_duplicates(list(keys)).to_dict("records"):
                if not row["subgroup"].startswith("range("):
                    self.read_estimate(name, row)
        for row in self.run["reclassification"].to_dict("records"):
            who = self.among(row) & self.band(row["model"], row["group"], row["group"])
            who &= self.band(row["versus_model"], row["versus_group"], row["versus_group"])
            self.learn(who, row["n"] if np.isnan(row["share"]) else None)
            self.learn(who & self.events, row["events"] if np.isnan(row["observed"]) else None)
        bins = self.run["calibration_groups"]
        last = bins.groupby(["population", "subgroup", "model", "grouping"]).group.shift(-1) - 1
        for row in bins.assign(last=last.fillna(len(self.edges) - 1)).to_dict("records"):
            if notes.APPROXIMATE not in row["note"] and row["grouping"] == "category":
                who = self.among(row) & self.band(row["model"], row["group"], row["last"])
                self.learn(who, row["n"])
                self.learn(who & self.events, row["events"])
        self.read_descriptions()
        return self

    def read_estimate(self, table, row):
        who = self.among(row)
        self.learn(who, row["n"])
        self.learn(who & self.events, row["events"])
        if row.get("versus_subgroup"):
            self.learn(self.among(row, "versus_subgroup"), row["versus_n"])
            self.learn(self.among(row, "versus_subgroup") & self.events, row["versus_events"])
        if table == "subgroups":
            self.learn(self.groups[row["population"], row["subgroup"]], row["records"])
            self.learn(who & ~self.events & (self.people["_time"] < HORIZON).to_numpy(), row["censored"])
        if table == "classification":
            self.learn(flagged := who & (self.risk[row["model"]] >= row["threshold"]), row["n_flagged"])
            self.learn(flagged & self.events, row["events_flagged"])
        if table == "paired_counts":
            for way, sign in {"up": 1, "down": -1}.items():
                moved = who & (np.sign(self.risk[row["model"]] - self.risk[row["versus_model"]]) == sign)
                self.learn(moved, row[f"n_{way}"])
                self.learn(moved & self.events, row[f"events_{way}"])

    def read_rates(self):
        """An exact rate is taken to give every count in it, which it does through continued fractions."""
        for name in ("metrics", "contrasts"):
            table = self.run[name].dropna(subset="estimate")
            table = table[~table.note.str.contains("Approximate") & ~table.subgroup.str.startswith("range(")]
            table = table[~table.metric.str.endswith("treat_all")]
            for row in table.drop_duplicates(list(table.filter(regex="population|subgroup|model|threshold"))).to_dict(
                "records"
            ):
                for side in filter(row.get, ("subgroup", "versus_subgroup")):
                    who = self.among(row, side)
                    models = [] if np.isnan(row["threshold"]) else filter(None, (row["model"], row.get("versus_model")))
                    for part in [who, *(who & (self.risk[model] >= row["threshold"]) for model in models)]:
                        self.learn(part)
                        self.learn(part & self.events)
        return self

    def read_descriptions(self):
        for row in self.run["characteristics"].to_dict("records"):
            who, name = self.among(row), row["variable"]
            if name in self.people:
                self.learn(who & self.people[name].notna().to_numpy(), row["known"])
            own = {"_records": True, "_events": self.events}
            if row["level"] or name in own:
                self.learn(who & (own[name] if name in own else self.having(name, row["level"])), row["count"])
        for row in self.run["missingness"].to_dict("records"):
            self.learn(self.among(row), row["n"])
            self.learn(self.among(row) & self.people[row["variable"]].isna().to_numpy(), row["missing"])
        for row in self.run["scoring"].to_dict("records"):
            self.learn(self.groups[row["population"], row["subgroup"]] & ~self.among(row), row["unscored"])
        for row in self.run["flow"].groupby("cohort").tail(1).to_dict("records"):
            self.learn(self.having("cohort", row["cohort"]), row["remaining"])

    def small_sets(self):
        """Each group, whole or in part, and the same part of any two groups together."""
        traits = [np.ones(len(self.people), bool), ~self.events & (self.people["_time"] < HORIZON).to_numpy()]
        traits += [
            self.having(name, level)
            for name in ("race", "sex", "site", "smoker", "education")
            for level in self.levels(name)
        ]
        traits += [self.risk[m] >= cut for m in MODELS for cut in [0, *self.cuts]]
        traits += [
            (self.risk[m] < high) & (self.risk[m] >= low)
            for m in MODELS
            for low, high in combinations([0, *self.cuts], 2)
        ]
        categories = range(1, len(self.edges))
        traits += [
            self.band("a", one, one) & self.band("b", other, other) for one, other in product(categories, repeat=2)
        ]
        found = {}
        for trait, side, outcome in product(traits, (True, False), (True, self.events, ~self.events)):
            parts = [group & (trait == side) & outcome for group in self.groups.values()]
            small = list({part.tobytes(): part for part in parts if 0 < part.sum() < MIN_CELL}.values())
            unions = [one | other for one, other in combinations(small, 2)]
            found |= {who.tobytes(): who for who in [*small, *unions] if who.sum() < MIN_CELL}
        return list(found.values())

    def levels(self, name):
        return ["no", "yes", "unknown"] if name == "smoker" else [*self.people[name].cat.categories, "unknown"]

    def recovered(self):
        """The sizes of the small sets that are a linear combination of what was read."""
        facts = np.array(list(self.facts.values()), dtype=float)
        values, vectors = np.linalg.eigh(facts @ facts.T)
        basis = (vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])).T @ facts
        small = self.small_sets()
        assert small
        return [int(who.sum()) for who in small if who.sum() - (basis[:, who].sum(axis=1) ** 2).sum() < 1e-6]


def is_small(counts):
    return (np.abs(counts) > 0.5) & (np.abs(counts) < MIN_CELL - 1)


SEEDS = [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 60))]


@pytest.fixture(scope="module", params=SEEDS)
def run(request, tmp_path_factory):
    return awkward_study(tmp_path_factory.mktemp("study"), request.param)


def test_the_reader_recovers_counts_that_are_only_blanked(tmp_path):
    run = awkward_study(tmp_path, seed=1, min_cell=1)
    reader = Reader(run).read()
    reader.facts = {key: who for key, who in reader.facts.items() if who.sum() >= MIN_CELL}
    assert len(reader.recovered()) > 20


def test_no_small_count_follows_from_counts_and_exact_rates(run):
    assert Reader(run).read().read_rates().recovered() == []


def test_no_small_count_is_shown(run):
    for name in run.results.tables:
        counts = run[name].filter(
            regex="^(versus_)?(n|events)(_|$)|^(count|known|missing|remaining|records|unscored|censored)$"
        )
        assert not counts.isin(range(1, MIN_CELL)).any(axis=None), name


def test_flow_steps_give_no_small_count(run):
    for _, steps in run["flow"].query("stage == 'eligibility'").groupby("cohort"):
        left, unexplained = steps.remaining.to_numpy(), -steps["count"].fillna(0).cumsum().to_numpy()
        gaps = (left - unexplained)[~np.isnan(left)]
        assert not any(0 < one - other < MIN_CELL for one, other in pairwise(gaps))


def test_no_step_of_a_curve_is_a_small_count(run):
    keys = ["population", "subgroup", "model"]
    sizes = run.true["subgroups"].set_index(keys)
    curves = run["threshold_curves"].join(sizes.query("censored == 0")[["n", "events"]], on=keys, rsuffix="_true")
    for rate, total in [("fnr", curves.events_true), ("fpr", curves.n_true - curves.events_true)]:
        implied = curves[rate] * total
        steps = implied.groupby([curves[key] for key in keys]).diff()
        # What the three digits blur in a large group is no step.
        assert not is_small(steps[steps.abs() > total / 900] * 1.25).any()
    bins = pd.concat([run["risk_distribution"], run["incidence"], run["threshold_curves"]])
    assert bins.note.str.contains(notes.APPROXIMATE).all()
