"""Simulations with known truth for the case-mix split, detectable gaps and prediction intervals.

python -m benchmarks.explain_evidence [PART ...] [--data-sets 500]
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.case_mix import split_gaps
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.evaluate.precision import events_needed
from cohortrisk.evaluate.records import Records
from cohortrisk.evaluate.specification import Specification
from cohortrisk.metrics.random_effects import random_effects

HORIZON, STRATA, TRUTH_SIZE = 10, 30, 2_000_000
PREDICTORS = ["age", "pressure", "lipids", "smoker"]
COEFFICIENTS = np.array([0.7, 0.4, 0.3, 0.5])
MARGINS = {"uno_c": 0.025, "oe_ratio": 0.1, "calibration_slope": 0.1}


@dataclass(frozen=True)
class Groups:
    """Group `a` is served by a true model. The settings say how `b` differs."""

    age_spread: float = 1.0
    shift: float = 0.0
    correlation: float = 0.3
    smokers: float = 0.2
    true_effects: tuple[float, ...] = (1, 1, 1, 1)
    modelled_effects: tuple[float, ...] = (1, 1, 1, 1)
    risks_times: float = 1.0
    competing: float = 0.0
    survey: bool = False

    @property
    def known_zeros(self) -> list[str]:
        same_people = (self.age_spread, self.shift, self.correlation, self.smokers) == (1, 0, 0.3, 0.2)
        same_ranking = set(self.true_effects) == {1} and len(set(self.modelled_effects)) == 1
        return ["case_mix", "age_mix"] * same_people + ["rest"] * same_ranking

    def draw(self, size: int, random: np.random.Generator) -> pd.DataFrame:
        in_b = random.random(size) < 0.4
        correlation = np.where(in_b, self.correlation, 0.3)
        age, noise, lipids = random.normal(size=(3, size))
        pressure = correlation * age + np.sqrt(1 - correlation**2) * noise + self.shift * in_b
        smoker = random.random(size) < np.where(in_b, self.smokers, 0.2)
        x = np.column_stack([age * np.where(in_b, self.age_spread, 1), pressure, lipids, smoker])

        def hazard(effects: tuple[float, ...]) -> np.ndarray:
            return 0.012 * np.exp((x * np.where(in_b[:, None], effects, 1)) @ COEFFICIENTS)

        own = hazard(self.true_effects)
        ends = random.exponential(size=size) / (own + self.competing)
        cause = np.where(random.random(size) < own / (own + self.competing), 1, 2)
        lost = random.uniform(0, np.where(in_b, 25, 40))
        records = pd.DataFrame(x, columns=PREDICTORS).assign(
            time=np.ceil(np.minimum(ends, lost) * 365.25) / 365.25,
            status=np.where(ends <= lost, cause, 0),
            group=pd.Categorical.from_codes(in_b.astype(int), ["a", "b"]),
            risk=-np.expm1(-HORIZON * hazard(self.modelled_effects)) * np.where(in_b, self.risks_times, 1),
            cluster=random.integers(2 * STRATA, size=size),
        )
        if not self.survey:
            return records
        # Group b's oldest and youngest are oversampled, which hides its narrower ages unless weights are used.
        chance = np.where(in_b & (np.abs(x[:, 0]) < 0.7), 0.35, 1.0)
        return records.assign(weight=1 / chance, stratum=records.cluster // 2)[random.random(size) < chance]

    def size_for(self, events: int) -> int:
        sample = self.draw(200_000, np.random.default_rng(0))
        return round(200_000 * events / ((sample.status == 1) & (sample.time <= HORIZON)).sum())

    @property
    def design(self) -> dict:
        survey = {"weight": "weight", "cluster": "cluster", "stratum": "stratum"} if self.survey else {}
        return {"subgroups": [["group"]], "reference_groups": {"group": "a"}, **survey}

    def split(self, records: pd.DataFrame, **settings: object) -> pd.DataFrame:
        predictors, age = settings.pop("predictors", {"risk": PREDICTORS}), settings.pop("age", "age")
        populations, given = settings.pop("populations", None), self.design | settings
        given["censoring"] = None if given.get("censoring") == "marginal" else []
        spec = Specification(models=["risk"], scores={"risk": []}, **given)
        data = Records(records, spec, {"risk": ["risk"]}, populations, HORIZON)
        return split_gaps(records, data, spec, predictors, age).set_index("part")

    def evaluate(self, records: pd.DataFrame, **settings: object) -> dict[str, pd.DataFrame]:
        return evaluate(
            records, ["risk"], HORIZON, detail=False, **{"metrics": list(MARGINS), **self.design, **settings}
        )


NARROWER = Groups(age_spread=0.6, shift=0.5, smokers=0.35)
SCENARIOS = {
    "Case mix only": NARROWER,
    "Only a correlation differs": Groups(correlation=-0.5),
    "Effects differ in one group": Groups(true_effects=(0.4, 1, 1, 1)),
    "Wrong coefficients for one group": Groups(modelled_effects=(0.2, 1, 2, 1)),
    "One group's risks halved": Groups(risks_times=0.5),
    "One group's score shrunk": Groups(modelled_effects=(0.5, 0.5, 0.5, 0.5)),
    "Case mix and effects, competing deaths": replace(NARROWER, true_effects=(0.4, 1, 1, 1), competing=0.03),
    "Case mix only, survey": replace(NARROWER, survey=True),
}
PARTS = ["case_mix", "rest", "age_mix"]


def truth_of(groups: Groups) -> pd.Series:
    """Zero where the scenario says so; otherwise the value in a huge sample."""
    truth = groups.split(groups.draw(TRUTH_SIZE, np.random.default_rng(1)), replicates=0).estimate.copy()
    zeros = groups.known_zeros
    truth[zeros] = 0
    for part, other in [("case_mix", "rest"), ("rest", "case_mix")]:
        if other in zeros and part not in zeros:
            truth[part] = truth["gap"]
    return truth


def case_mix(count: int) -> pd.DataFrame:
    """True and mean parts in hundredths of C, and how often intervals cover, in percent."""
    rows = {}
    for name, groups in SCENARIOS.items():
        truth = truth_of(groups)
        for events in (200, 1000):
            size = groups.size_for(events)
            found = pd.concat(
                groups.split(groups.draw(size, np.random.default_rng([events, seed])), seed=seed)
                for seed in range(count)
            ).dropna(subset="estimate")
            rows[name, events] = row = {}
            for part in PARTS[:2]:
                row |= {f"True {part}": 100 * truth[part], f"Mean {part}": 100 * found.estimate[part].mean()}
            for part in PARTS:
                row[f"Covers {part}"] = (
                    100 * ((found.lower[part] <= truth[part]) & (truth[part] <= found.upper[part])).mean()
                )
    return pd.DataFrame(rows).T.rename_axis(["Truth", "Events"])


def detectable(count: int) -> pd.DataFrame:
    """Power in percent, in studies of the size at which the true gap is the one that is called detectable."""
    rows = {}
    weaker = Groups(true_effects=(0.55, 0.55, 0.55, 0.55))
    cases = {
        "Independent": weaker,
        "Competing deaths": replace(weaker, competing=0.03),
        "Survey": replace(weaker, survey=True),
    }
    for name, groups in cases.items():

        def gaps(size: int, seeds: range, groups: Groups = groups, **settings: object) -> pd.DataFrame:
            each = []
            for seed in seeds:
                tables = groups.evaluate(groups.draw(size, np.random.default_rng([size, seed])), seed=seed, **settings)
                rows, found = tables["detectable_gaps"], tables["findings"].query("kind == 'gap'").metric
                each.append(rows.assign(is_found=rows.metric.isin(found)))
            return pd.concat(each).set_index("metric")

        truth, pilot_size = gaps(TRUTH_SIZE // 2, range(1), replicates=0).estimate.abs(), groups.size_for(600)
        pilot = gaps(pilot_size, range(50)).detectable.groupby("metric").mean()
        for metric in MARGINS:
            size = round(pilot_size * (pilot[metric] / truth[metric]) ** 2)
            found = gaps(size, range(count)).loc[[metric]]
            rows[name, metric] = {
                "Events": 600 * size / pilot_size,
                "Detectable, % of true gap": 100 * found.detectable.mean() / truth[metric],
                "Found": 100 * found.is_found.mean(),
            }
    return pd.DataFrame(rows).T.rename_axis(["Data", "Gap in"])


def needed(count: int) -> pd.DataFrame:
    """The margin reached with as many events as studies of 150 events say are needed."""
    groups, rows = Groups(), {}

    def overall(size: int, seeds: range, **settings: object) -> pd.DataFrame:
        drawn = ((seed, groups.draw(size, np.random.default_rng([size, seed]))) for seed in seeds)
        tables = (groups.evaluate(records, seed=seed, **settings)["metrics"] for seed, records in drawn)
        return pd.concat(tables, ignore_index=True).query("subgroup == 'all'")

    advice = events_needed(overall(groups.size_for(150), range(100)), MARGINS).groupby("metric").events_needed.median()
    for metric, margin in MARGINS.items():
        estimates = (
            overall(groups.size_for(advice[metric]), range(count), metrics=[metric], replicates=0)
            .set_index("metric")
            .estimate
        )
        rows[metric] = {"Events": advice[metric], "Margin, % of wanted": 196 * estimates[metric].std() / margin}
    return pd.DataFrame(rows).T.rename_axis("Metric")


def prediction(count: int) -> pd.DataFrame:
    """How often the interval covers the mean, and the prediction interval a new cohort's value, in percent."""
    rows, random = {}, np.random.default_rng(1)
    for cohorts in (3, 4, 5, 10):
        for tau in (0, 0.5, 1, 3):
            covers = []
            for _ in range(10 * count):
                errors = np.exp(random.normal(0, 0.4, cohorts))
                new, found = random.normal(0, tau), random_effects(random.normal(0, np.hypot(errors, tau)), errors**2)
                covers.append(
                    [found.lower <= 0 <= found.upper, found.prediction_lower <= new <= found.prediction_upper]
                )
            for what, share in zip(["mean", "new cohort"], np.mean(covers, axis=0), strict=True):
                rows.setdefault((cohorts, what), {})[f"tau = {tau:g} SE"] = 100 * share
    return pd.DataFrame(rows).T.rename_axis(["Cohorts", "Covers"])


if __name__ == "__main__":
    print_tables(__doc__, (case_mix, detectable, needed, prediction), data_sets=500)
