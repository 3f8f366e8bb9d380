"""Simulations of drop-out and of chance findings, behind `docs/evidence.md`. Prints its tables as Markdown.

python -m benchmarks.dropout_evidence [PART ...] [--data-sets 500]
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.evaluation import evaluate

HORIZON, THRESHOLD = 10, 0.1
METRICS = ["oe_ratio", "auc", "brier", "uno_c", "calibration_slope", "net_benefit"]
TESTED = ["miscalibration", "gap", "better_model"]
# From the people to the yearly hazard of leaving, and to the year in which their study ends at the earliest.
Leaving = Callable[[pd.DataFrame], tuple[object, object]]


@dataclass(frozen=True)
class Dropout:
    leaving: Leaving
    competing: float = 0.0
    exams: int = 1
    survey: bool = False

    def draw(self, size: int, random: np.random.Generator) -> pd.DataFrame:
        """`true` is the true risk. `whole_time` and `whole_status` are what nobody's leaving would have shown."""
        person = np.arange(size) // self.exams

        def per_person(draw: Callable[..., np.ndarray]) -> np.ndarray:
            return draw(size=person[-1] + 1)[person]

        z = per_person(random.uniform) * 3.5 - 1.75
        rows = pd.DataFrame({"person": person, "z": z, "age": 60 + 11.5 * z, "x": random.normal(size=size)})
        for name in ("group", "cohort", "insured"):
            rows[name] = per_person(random.random) < 0.5
        hazard = 0.006 * np.exp(0.7 * z + 0.55 * rows.x + 0.7 * rows.cohort)
        other = self.competing * np.exp(0.5 * z)
        ends = per_person(random.exponential) / (hazard + other)
        cause = np.where(random.random(size) < hazard / (hazard + other), 1, 2)
        rate, first_end = self.leaving(rows)
        leaves = np.minimum(per_person(random.exponential) / rate, first_end + 18 * per_person(random.uniform))
        return rows.assign(
            true=hazard / (hazard + other) * -np.expm1(-(hazard + other) * HORIZON),
            time=np.minimum(ends, leaves),
            status=np.where(ends <= leaves, cause, 0),
            whole_time=ends,
            whole_status=cause,
            weight=np.exp(-0.3 * z + random.normal(0, 0.3, size)),
            cluster=person % 120,
            stratum=person % 60,
        )

    def evaluate(self, rows: pd.DataFrame, **settings: object) -> dict[str, pd.DataFrame]:
        design = {"weight": "weight", "cluster": "cluster", "stratum": "stratum"} if self.survey else {}
        defaults = {"metrics": METRICS, "thresholds": [THRESHOLD], "detail": False, "person": "person"}
        return evaluate(rows, ["true"], HORIZON, **design, **defaults | settings)

    def overall(self, rows: pd.DataFrame, **settings: object) -> pd.DataFrame:
        return self.evaluate(rows, **settings)["metrics"].query("subgroup == 'all'").set_index("metric").loc[METRICS]

    def truth(self, rows: pd.DataFrame) -> pd.Series:
        return self.overall(rows, time="whole_time", status="whole_status", replicates=0).estimate


def _young(rows: pd.DataFrame) -> tuple[object, object]:
    return 0.035 * np.exp(-rows.z), 6


HARMLESS = Dropout(lambda _: (0.04, 6))
IN_ONE_GROUP = Dropout(lambda rows: (0.035 * np.exp(-rows.z * rows.group), 6))
CASES = {
    "Young people leave sooner": Dropout(_young),
    "The riskier of two cohorts is followed for less time": Dropout(lambda rows: (0.005, np.where(rows.cohort, 0, 10))),
    "The youngest and the oldest leave": Dropout(lambda rows: (0.015 * np.exp(0.7 * rows.z**2), 7)),
    "High risks leave, whatever their age": Dropout(lambda rows: (0.035 * np.exp(0.7 * rows.x), 6)),
    "Young people leave; competing deaths": Dropout(_young, competing=0.02),
    "Young people leave; repeated exams": Dropout(_young, exams=2),
    "Young people leave; survey": Dropout(_young, survey=True),
}


def bias(_: int) -> pd.DataFrame:
    """Errors in 200,000 records against the same people without censoring, in hundredths, and Brier's in percent."""
    rows = {}
    for seed, (name, case) in enumerate(CASES.items()):
        records = case.draw(200_000, np.random.default_rng([1, seed]))
        truth, lost = case.truth(records), ((records.status == 0) & (records.time < HORIZON)).mean()
        for label, censoring in {"marginal": "marginal", "default": None}.items():
            error = case.overall(records, censoring=censoring, replicates=0).estimate - truth
            error["brier"] /= truth["brier"]
            rows[name, f"{lost:.0%}", label] = 100 * error
    return pd.DataFrame(rows).T.rename_axis(["Case", "Lost", "Weights"])


def coverage(count: int) -> pd.DataFrame:
    """Of 95% intervals under the default weights, in 4,000 records."""
    rows = {}
    for number, (name, case) in enumerate(CASES.items()):
        truth = case.truth(case.draw(2_000_000, np.random.default_rng([2, number])))
        samples = (case.draw(4000, np.random.default_rng([3, number, seed])) for seed in range(count))
        found = (case.overall(records, seed=seed, replicates=400) for seed, records in enumerate(samples))
        rows[name] = 100 * sum((one.lower <= truth) & (truth <= one.upper) for one in found) / count
    return pd.DataFrame(rows).T.rename_axis("Case")


def width(count: int) -> pd.DataFrame:
    """The default's intervals as a percentage of `marginal`'s, where censoring says nothing of the outcome."""
    by_insurance = Dropout(lambda rows: (np.where(rows.insured, 0.025, 0.055), 6))
    rows = {}
    for name, case in {"Everyone leaves alike": HARMLESS, "A group of equal risk leaves more": by_insurance}.items():
        ratios = []
        for seed in range(count // 5):
            records = case.draw(4000, np.random.default_rng([4, seed]))
            ours, plain = (case.overall(records, censoring=one, replicates=400) for one in (["insured"], "marginal"))
            ratios.append((ours.upper - ours.lower) / (plain.upper - plain.lower))
        rows[name] = 100 * sum(ratios) / len(ratios)
    return pd.DataFrame(rows).T.rename_axis("Case")


def false_gaps(count: int) -> pd.DataFrame:
    """A true model in 20,000 people, where young people leave sooner in one of two equal groups. In percent."""
    rows = {}
    for label, censoring in {"marginal": "marginal", "default": None}.items():
        found = []
        for seed in range(count):
            records = IN_ONE_GROUP.draw(20_000, np.random.default_rng([5, seed]))
            settings = {"subgroups": ["group"], "metrics": ["oe_ratio"], "replicates": 400, "seed": seed}
            tables = IN_ONE_GROUP.evaluate(records, censoring=censoring, **settings)
            found.append([tables["contrasts"].p[0] < 0.05, (tables["findings"].kind == "gap").any()])
        rows[label] = 100 * np.mean(found, axis=0)
    return pd.DataFrame(rows, index=["O/E gap, p under 0.05", "O/E gap among the findings"]).T.rename_axis("Weights")


def equal_models(size: int, models: int, random: np.random.Generator) -> pd.DataFrame:
    """Each model knows a shared part of the risk and an equal part of its own, and is exactly calibrated."""
    shared, own = random.normal(0, 0.5, size), random.normal(0, 0.2, (models, size))
    # On the probit scale, what a model does not know leaves it a probit model.
    has_event = shared + own.sum(axis=0) + random.normal(size=size) > 1.6
    risks = ndtr((shared + own - 1.6) / np.sqrt(1 + 0.04 * (models - 1)))
    groups = {"nine": random.integers(9, size=size), "older": random.random(size) < 0.6}
    groups |= {"race": random.random(size) < 0.4, "sex": random.random(size) < 0.45}
    return pd.DataFrame({"status": has_event.astype(int), **groups, **{f"m{n}": risk for n, risk in enumerate(risks)}})


def _findings(records: pd.DataFrame, subgroups: list[list[str]], seed: int) -> dict[str, pd.DataFrame]:
    models = [name for name in records if name.startswith("m")]
    settings = {"metrics": ["auc", "oe_ratio", "calibration_slope"], "detail": False, "seed": seed}
    return evaluate(records, models, time=None, subgroups=subgroups, **settings)


def false_findings(count: int) -> pd.DataFrame:
    """8 equal, calibrated models in 9 equal groups: how often each kind of finding is made, in percent."""
    rows = {}
    for size in (3000, 6000):
        found = []
        for seed in range(count):
            kinds = _findings(equal_models(size, 8, np.random.default_rng([16, seed])), [["nine"]], seed)[
                "findings"
            ].kind
            found.append([*((kinds == kind).any() for kind in TESTED), kinds.isin(TESTED).any()])
        rows[size] = 100 * np.mean(found, axis=0)
    return pd.DataFrame(rows, index=[*TESTED, "any"]).T.rename_axis("People")


def power(count: int) -> pd.DataFrame:
    """How often an O/E gap of 4.5 standard errors in one of 8 models is found, with `stroke`'s subgroups."""
    layout = [["race", "sex"], ["race", "older"]]
    cases = {
        "Between races, in one sex": ("sex", "race=yes,sex=yes"),
        "Between races, in one age group": ("older", "race=yes,older=yes"),
    }
    rows = {}
    for name, (members, key) in cases.items():
        found, versus = [], key.replace("race=yes", "race=no")
        for seed in range(count // 2):
            records = equal_models(6000, 8, np.random.default_rng([17, seed]))
            sides = [records[members] & records.race, records[members] & ~records.race]
            se = np.sqrt(
                sum((records.m0 * (1 - records.m0))[side].sum() / records.m0[side].sum() ** 2 for side in sides)
            )
            records.loc[sides[0], "m0"] *= np.exp(-4.5 * se)
            gaps = _findings(records, layout, seed)["findings"].query("kind == 'gap' and model == 'm0'")
            is_it = gaps.subgroup.isin([key, versus]) & gaps.versus_subgroup.isin([key, versus])
            found.append((is_it & (gaps.metric == "oe_ratio")).any())
        rows[name] = [100 * np.mean(found)]
    return pd.DataFrame(rows, index=["Found"]).T.rename_axis("Gap")


if __name__ == "__main__":
    print_tables(__doc__, (bias, coverage, width, false_gaps, false_findings, power), data_sets=500)
