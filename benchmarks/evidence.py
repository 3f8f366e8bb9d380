"""Simulations with known truth, behind `docs/evidence.md`. Prints its tables as Markdown.

python -m benchmarks.evidence [PART ...] [--data-sets 2000]
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.followup import Followup, NotEstimable
from cohortrisk.metrics.measures import slope, smooth_calibration
from cohortrisk.metrics.resampling import Resampler
from cohortrisk.metrics.scored import Scored

HORIZON, THRESHOLD = 10, 0.2
METRICS = ["uno_c", "auc", "brier", "oe_ratio", "calibration_slope", "net_benefit"]
MODELS = ["good", "noisy"]
STRATA = 30
TRUTH_SIZE = 4_000_000


@dataclass(frozen=True)
class Scenario:
    competing: float = 0.0
    repeated: bool = False
    survey: bool = False

    def draw(self, size: int, random: np.random.Generator, strata: int = STRATA) -> pd.DataFrame:
        """`exact` is the true risk. `good` and the weaker `noisy` rank worse in group `b` than in `a`."""
        person = np.arange(size) // (2 if self.repeated else 1)
        people = person[-1] + 1

        def per_person(values: np.ndarray) -> np.ndarray:
            return values[person]

        signal = per_person(random.normal(size=people))
        if self.repeated:
            signal = 0.9 * signal + np.sqrt(1 - 0.9**2) * random.normal(size=size)
        cluster = random.integers(2 * strata, size=size)
        frailty, weight = np.zeros(size), np.ones(size)
        if self.survey:
            # Clusters differ in risk beyond what models know, and high risks are sampled more.
            frailty = random.normal(0, 0.25, 2 * strata)[cluster]
            weight = np.exp(-0.3 * signal + random.normal(0, 0.3, size))
        group = per_person(random.integers(2, size=people))
        blur = 0.5 * group * random.normal(size=size)
        hazard, other = 0.02 * np.exp(0.8 * signal + frailty), self.competing
        ends = per_person(random.exponential(size=people)) / (hazard + other)
        cause = np.where(random.random(size) < hazard / (hazard + other), 1, 2)
        censored = per_person(random.uniform(0, 25, people))

        def risk(linear: np.ndarray) -> np.ndarray:
            own = 0.02 * np.exp(linear)
            return own / (own + other) * -np.expm1(-(own + other) * HORIZON)

        return pd.DataFrame(
            {
                "person": person,
                "time": np.ceil(np.minimum(ends, censored) * 365.25) / 365.25,
                "status": np.where(ends <= censored, cause, 0),
                "weight": weight,
                "cluster": cluster,
                "stratum": cluster // 2,
                "group": pd.Categorical.from_codes(group, ["a", "b"]),
                "exact": risk(0.8 * signal),
                "good": risk(0.8 * signal + blur),
                "noisy": risk(0.6 * signal + blur + random.normal(0, 0.5, size)),
            }
        )

    def size_for(self, events: int) -> int:
        sample = self.draw(200_000, np.random.default_rng(0), strata=5000)
        return round(events / ((sample.status == 1) & (sample.time <= HORIZON)).mean())

    def evaluate(self, records: pd.DataFrame, models: list[str], **settings: object) -> dict[str, pd.DataFrame]:
        design = {"weight": "weight", "cluster": "cluster", "stratum": "stratum"} if self.survey else {}
        defaults = {"metrics": METRICS, "thresholds": [THRESHOLD], "detail": False, "person": "person"}
        defaults["contrasts"] = "all"
        return evaluate(records, models, HORIZON, **design, **defaults | settings)


SCENARIOS = {
    "Independent": Scenario(),
    "Competing deaths": Scenario(competing=0.04),
    "Repeated exams": Scenario(repeated=True),
    "Survey": Scenario(survey=True),
}


def data_sets(scenario: Scenario, events: int, count: int) -> Iterator[tuple[int, pd.DataFrame]]:
    size = scenario.size_for(events)
    for seed in range(count):
        yield seed, scenario.draw(size, np.random.default_rng([events, seed]))


def _targets(scenario: Scenario, records: pd.DataFrame, **settings: object) -> pd.DataFrame:
    """Each metric of one model, its difference from the other, and its gap between the groups."""
    tables = scenario.evaluate(records, MODELS, subgroups=["group"], reference_groups={"group": "a"}, **settings)
    metrics, contrasts = tables["metrics"], tables["contrasts"]
    parts = {
        "estimate": metrics[(metrics.model == "good") & (metrics.subgroup == "all")],
        "between models": contrasts[(contrasts.contrast == "model") & (contrasts.subgroup == "all")],
        "between groups": contrasts[(contrasts.contrast == "gap") & (contrasts.model == "good")],
    }
    return pd.concat({kind: part.set_index("metric")[["estimate", "lower", "upper"]] for kind, part in parts.items()})


def coverage(count: int) -> pd.DataFrame:
    rows = {}
    for name, scenario in SCENARIOS.items():
        huge = scenario.draw(TRUTH_SIZE, np.random.default_rng(1), strata=TRUTH_SIZE // 4)
        truth = _targets(scenario, huge, replicates=0).estimate
        for events in (100, 500):
            found = (_targets(scenario, records, seed=seed) for seed, records in data_sets(scenario, events, count))
            covered = 100 * sum((one.lower <= truth) & (truth <= one.upper) for one in found) / count
            for kind in covered.index.unique(0):
                rows[name, events, kind] = covered[kind]
    table = pd.DataFrame(rows).T.rename_axis(["Data", "Events", "Of"])
    print(f"Mean {table.mean(axis=None):.1f}, from {table.min(axis=None):.1f} to {table.max(axis=None):.1f}\n")
    return table


def level(count: int) -> pd.DataFrame:
    """How often groups that are alike are called different, in percent."""
    rows = {}
    cases = [("Independent", 2, 100), ("Independent", 2, 500), ("Independent", 10, 500)]
    for name, groups, events in [*cases, ("Repeated exams", 2, 500), ("Survey", 2, 500)]:
        scenario, found = SCENARIOS[name], []
        for seed, records in data_sets(scenario, events, count):
            records["alike"] = np.random.default_rng(seed).integers(groups, size=len(records))[records.person]
            found.append(scenario.evaluate(records, MODELS, subgroups=["alike"], seed=seed)["contrasts"])
        contrasts = pd.concat(found, keys=range(count), names=["data_set"])
        contrasts = contrasts[(contrasts.model == "good") | (contrasts.contrast == "range_change")]
        rejects = contrasts.groupby(["contrast", "metric", "data_set"]).p_adjusted.min() < 0.05
        rates = 100 * rejects.groupby(["contrast", "metric"]).mean()
        for kind, label in {"gap": "any gap", "range": "range", "range_change": "change in range"}.items():
            rows[name, groups, events, label] = rates[kind][METRICS]
    return pd.DataFrame(rows).T.rename_axis(["Data", "Groups", "Events", "Test"])


def power(count: int) -> pd.DataFrame:
    """How often a gap in Uno's C is found, at the sample size that makes it three standard errors."""
    scenario = SCENARIOS["Independent"]

    def contrasts(records: pd.DataFrame, **settings: object) -> pd.DataFrame:
        tables = scenario.evaluate(records, ["good"], subgroups=["group"], metrics=["uno_c"], **settings)
        return tables["contrasts"].set_index("contrast")

    gap = contrasts(scenario.draw(TRUTH_SIZE, np.random.default_rng(1)), replicates=0).estimate["range"]
    pilot = [contrasts(records, seed=seed).se["gap"] for seed, records in data_sets(scenario, 1000, 50)]
    events = round(1000 * (3 * np.mean(pilot) / gap) ** 2)
    found = pd.concat(contrasts(records, seed=seed) for seed, records in data_sets(scenario, events, count))
    ranges = found.loc["range"]
    row = {
        "Events": events,
        "Gap, in standard errors": gap / ranges.estimate.std(),
        "Gap test finds it": 100 * (found.p["gap"] < 0.05).mean(),
        "Range test finds it": 100 * (ranges.p < 0.05).mean(),
        "Range's interval covers": 100 * ((ranges.lower <= gap) & (gap <= ranges.upper)).mean(),
    }
    return pd.DataFrame([row]).set_index("Events")


def calibration_tests(count: int) -> pd.DataFrame:
    """How often a true model is rejected, in percent."""
    rows = {}
    for name in ("Independent", "Competing deaths", "Repeated exams"):
        for events in (100, 500):
            scenario = SCENARIOS[name]
            settings = {
                "metrics": [],
                "detail": True,
                "calibration_tests": True,
                "categories": [0.1, 0.2, 0.3],
                "replicates": 1000 * scenario.repeated,
            }
            tests = pd.concat(
                scenario.evaluate(records, ["exact"], seed=seed, **settings)["calibration_tests"]
                for seed, records in data_sets(scenario, events, count)
            )
            rows[name, events] = 100 * (tests.p < 0.05).groupby(tests.test + ", " + tests.grouping).mean()
    return pd.DataFrame(rows).T.rename_axis(["Data", "Events"])


def calibration_error(count: int) -> pd.DataFrame:
    """How often a true model's ICI is called above zero, or different in a tenth of the people, in percent."""
    rows = {}
    for name in ("Independent", "Competing deaths"):
        found = []
        for seed, records in data_sets(SCENARIOS[name], 500, count):
            records["tenth"] = records.person % 10 == 0
            tables = SCENARIOS[name].evaluate(records, ["exact"], subgroups=["tenth"], metrics=["ici"], seed=seed)
            found.append([tables["metrics"].lower[0] > 0, tables["contrasts"].p[0] < 0.05])
        rows[name, 500] = 100 * np.mean(found, axis=0)
    return pd.DataFrame(rows, index=["Interval excludes 0", "Gap is found"]).T.rename_axis(["Data", "Events"])


def one_step(count: int) -> pd.DataFrame:
    """One-step intervals against those from refitting on the same 1,000 resamples, over 5 data sets."""
    names, rows = ["calibration_slope", "ici", "e50", "e90"], {}
    for name in ("Independent", "Competing deaths"):
        for events in (100, 500):
            scenario, ratios, shifts = SCENARIOS[name], [], []
            for seed, records in data_sets(scenario, events, min(count, 5)):
                ours = scenario.evaluate(records, ["noisy"], metrics=names, seed=seed)["metrics"]
                resampler, refitted = Resampler(seed, records.person), []
                for replicate in range(1, 1001):
                    refitted.append(_refit(records.loc[records.index.repeat(resampler.counts(replicate))], names))
                lower, upper = np.nanquantile(refitted, [0.025, 0.975], axis=0, method="weibull")
                # Like ours, a distance's interval starts at zero where noise could explain it.
                lower[(ours.lower == 0).to_numpy()] = 0
                ratios.append((ours.upper - ours.lower) / (upper - lower))
                shifts.append(np.maximum(abs(ours.lower - lower), abs(ours.upper - upper)) / (upper - lower))
            rows[name, events, "width, % of refits'"] = 100 * np.mean(ratios, axis=0)
            rows[name, events, "larger shift of a limit, % of width"] = 100 * np.mean(shifts, axis=0)
    return pd.DataFrame(rows, index=names).T.rename_axis(["Data", "Events", "Mean"])


def _refit(records: pd.DataFrame, names: list[str]) -> list[float]:
    followup, order = Followup.sort(records.time, records.status, HORIZON)
    scored, block = Scored(followup, records.noisy.to_numpy()[order]), followup.as_observed()
    try:
        values = {**slope.prepare(scored)(block), **smooth_calibration.prepare(scored)(block)}
    except NotEstimable:
        return [np.nan] * len(names)
    return [values[name][0] for name in names]


def markdown(table: pd.DataFrame) -> str:
    table = table.map(lambda cell: cell if isinstance(cell, str) else f"{cell:.1f}").reset_index()
    lines = [table.columns, ["---"] * table.columns.size, *table.to_numpy()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def print_tables(description: str | None, makers: Iterable[Callable[[int], Any]], data_sets: int) -> None:
    """The command line of a script of simulations."""
    parts = {part.__name__: part for part in makers}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--data-sets", type=int, default=data_sets)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        print(f"## {name}\n")
        print(markdown(parts[name](arguments.data_sets)), end="\n\n", flush=True)


if __name__ == "__main__":
    print_tables(__doc__, (coverage, level, power, calibration_tests, calibration_error, one_step), data_sets=2000)
