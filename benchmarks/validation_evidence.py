"""Simulations of internal validation and of the forest's tuning. Prints its tables as Markdown.

python -m benchmarks.validation_evidence [PART ...] [--data-sets 200]
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.evidence import HORIZON, print_tables
from benchmarks.timing import measure_r
from cohortrisk.columns import Role
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.metrics.cox import fit_to_risk_sets, risk_sets
from cohortrisk.metrics.resampling import Resampler
from cohortrisk.models.kinds.forest import Forest
from cohortrisk.models.task import Task
from cohortrisk.study.designs import CrossValidation
from cohortrisk.target import Target

METRICS = ["harrell_c", "calibration_slope", "brier"]
REFITS, REPLICATES, FOLDS = 30, 200, 5
TRUTH_SIZE = 20_000
SEED = 7

# From training rows to a function that gives any rows' risks.
Learner = Callable[[pd.DataFrame], Callable[[pd.DataFrame], np.ndarray]]


@dataclass(frozen=True)
class Case:
    rows: int
    predictors: int
    signal: float
    """The standard deviation of the true log hazard, which the first three predictors share."""

    def draw(self, random: np.random.Generator, size: int | None = None) -> pd.DataFrame:
        x = random.normal(size=(size or self.rows, self.predictors))
        hazard = 0.02 * np.exp(self.signal * x[:, :3].sum(axis=1) / np.sqrt(3))
        return followed(pd.DataFrame(x).add_prefix("x"), hazard, random)


def followed(inputs: pd.DataFrame, hazard: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    ends, censored = random.exponential(1 / hazard), random.uniform(0, 30, len(inputs)).clip(max=HORIZON + 1)
    outcome = {"_time": np.minimum(ends, censored), "_status": (ends <= censored).astype(int)}
    return inputs.assign(**outcome, _person=np.arange(len(inputs)), _weight=1.0, _true=-np.expm1(-HORIZON * hazard))


def inputs_of(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows if not name.startswith("_")]


def cox(train: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    names = inputs_of(train)
    sets = risk_sets(train._time.clip(upper=HORIZON), (train._status == 1) & (train._time <= HORIZON))
    fit = fit_to_risk_sets(train[names].to_numpy(float), sets)
    baseline = fit.baseline()[1][-1]
    return lambda rows: -np.expm1(-baseline * np.exp((rows[names].to_numpy() - fit.means) @ fit.coefficients))


def smaller_cox(train: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    return cox(train[["x0", "x1", "x2", "_time", "_status"]])


def forest(**settings: object) -> Learner:
    def learn(train: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
        model = Forest.model_validate({"kind": "forest", "predictors": inputs_of(train), **settings})
        target = Target("the outcome", is_timed=True, years=(HORIZON,))
        return model.fit(Task(train.reset_index(drop=True), None, target, with_tables=False)).formulas[HORIZON].risk

    return learn


def _evaluated(rows: pd.DataFrame, risks: dict[str, np.ndarray], **settings: object) -> dict[str, pd.DataFrame]:
    columns = {"time": "_time", "status": "_status", "person": "_person"}
    defaults = {"metrics": METRICS, "replicates": REPLICATES, "detail": False}
    return evaluate(rows.assign(**risks), list(risks), HORIZON, **columns, **defaults | settings)


def validated(
    case: Case, learners: dict[str, Learner], seed: int, designs: list[str], resamples: int = REFITS
) -> pd.DataFrame:
    """Each design's estimates and contrasts, beside the truth: how the fit to everyone does in new people."""
    random = np.random.default_rng([SEED, case.rows, case.predictors, seed])
    rows, new = case.draw(random), case.draw(random, TRUTH_SIZE)
    fits = {name: learn(rows) for name, learn in learners.items()}

    def risks_from(train: pd.DataFrame) -> dict[str, np.ndarray]:
        return {name: learn(train)(rows) for name, learn in learners.items()}

    def tidy(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        contrasts = [tables["contrasts"].assign(model="difference")] if len(learners) > 1 else []
        return pd.concat([tables["metrics"], *contrasts]).set_index(["model", "metric"])[["estimate", "lower", "upper"]]

    resampler, fitted, found = Resampler(seed, rows._person), {name: fit(rows) for name, fit in fits.items()}, {}
    refits = [(n, risks_from(rows.loc[rows.index.repeat(resampler.counts(n))])) for n in range(1, resamples + 1)]
    for design in designs:
        if design == "cross_validation":
            roles = CrossValidation(kind="cross_validation", folds=FOLDS).roles(rows, seed)
            fold = np.argmax([Role.SCORED.among(role) for role in roles], axis=0)
            by_fold = [risks_from(rows[fold != number]) for number in range(FOLDS)]
            held_out = {name: np.choose(fold, [risks[name] for risks in by_fold]) for name in learners}
            found[design] = tidy(_evaluated(rows.assign(_fold=fold), held_out, fold="_fold", seed=seed))
        else:
            settings = {"optimism": design, "regressions": learners.keys() - {"forest"}, "seed": seed}
            found[design] = tidy(_evaluated(rows, fitted, refits=refits, **settings))
    truth = tidy(_evaluated(new, {name: fit(new) for name, fit in fits.items()}, replicates=0)).estimate
    return pd.concat({design: table.assign(truth=truth) for design, table in found.items()}, names=["design"])


def _covers(found: pd.DataFrame) -> pd.Series:
    return 100 * ((found.lower <= found.truth) & (found.truth <= found.upper))


def coverage(count: int) -> pd.DataFrame:
    """Cox's intervals: percent that hold the truth, and biases in thousandths. The difference is from a smaller Cox."""
    cases = {"Noise": Case(700, 12, 0), "Signal": Case(900, 8, 0.8), "Weak, overfitted": Case(700, 20, 0.5)}
    rows = {}
    for name, case in cases.items():
        learners, designs = {"cox": cox, "smaller": smaller_cox}, ["by_model", "out_of_bag", "cross_validation"]
        found = pd.concat(validated(case, learners, seed, designs) for seed in range(count))
        found = found.assign(covers=_covers(found), bias=1000 * (found.estimate - found.truth))
        means = found.groupby(["design", "model", "metric"]).mean()
        for design in designs:
            larger = means.loc[design, "cox"]
            rows[name, design] = {
                **larger.covers[METRICS],
                "Difference in C": means.covers[design, "difference", "harrell_c"],
                "Bias of C": larger.bias["harrell_c"],
                "Bias of the slope": larger.bias["calibration_slope"],
            }
    return pd.DataFrame(rows).T.rename_axis(["Data", "Design"])


def forest_on_noise(count: int) -> pd.DataFrame:
    """A tuned forest's C and how often it is called better than Cox, in percent, in a twentieth of the data sets."""
    designs, rows = ["out_of_bag", "harrell"], {}
    learners = {"cox": cox, "forest": forest(trees=50)}
    found = pd.concat(validated(Case(2000, 5, 0), learners, seed, designs, 20) for seed in range(-(-count // 20)))
    for design, own in found.xs("harrell_c", level="metric").groupby("design"):
        c, difference = own.xs("forest", level="model").estimate, own.xs("difference", level="model")
        rows[design] = {"Mean C": c.mean(), "Its error": c.sem(), "Better than Cox": (difference.lower > 0).mean()}
    return 100 * pd.DataFrame(rows).T.rename_axis("Method")


def forest_with_signal(count: int) -> pd.DataFrame:
    """A tuned forest's out-of-bag estimates beside the truth, times 100, in a twentieth of the data sets."""
    case, learners = Case(2000, 5, 0.8), {"forest": forest(trees=50)}
    found = pd.concat(validated(case, learners, seed, ["by_model"], 20) for seed in range(-(-count // 20)))
    means = (100 * found[["estimate", "truth"]]).assign(covers=_covers(found)).groupby("metric").mean()
    return means.loc[METRICS]


def clinic(size: int, random: np.random.Generator) -> pd.DataFrame:
    """A tenth have diabetes, which more than doubles the hazard. Age and pressure act non-linearly."""
    age, sbp, egfr = random.integers(40, 80, size), random.normal(130, 18, size), random.normal(85, 18, size)
    flags = {
        name: random.random(size) < share
        for name, share in {"male": 0.5, "smoker": 0.2, "diabetes": 0.1, "statin": 0.3}.items()
    }
    idle = {name: random.normal(50, 6, size) for name in ("height", "pulse", "albumin")}
    x = pd.DataFrame({"age": age, "sbp": sbp, "egfr": egfr, **flags, **idle}).astype(float).round()
    score = 3.5 * np.log(x.age / 60) + 0.025 * (x.sbp - 125).clip(lower=0) + 0.03 * (75 - x.egfr).clip(lower=0)
    score += 0.3 * x.male + x.smoker * (0.6 - 0.015 * (x.age - 60)) + 0.85 * x.diabetes
    return followed(x, 0.005 * np.exp(score.to_numpy()), random)


def tuned_ranger(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in {"train": train, "test": test}.items():
            table = rows[inputs_of(rows)].assign(time=rows._time, status=rows._status)
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
        measure_r("tuned_forest.R", folder)
        return pd.read_csv(Path(folder, "theirs.csv")).risk.to_numpy()


def accuracy(test: pd.DataFrame, risk: np.ndarray) -> dict[str, float]:
    """C, slope and true over expected times 100; the Brier score times 10,000."""
    found = _evaluated(test, {"model": risk}, replicates=0)["metrics"].set_index("metric").estimate
    has_it = (test.diabetes == 1).to_numpy()
    in_diabetes = test._true[has_it].mean() / risk[has_it].mean()
    return {**(found[METRICS] * [100, 100, 10_000]), "True over expected, diabetes": 100 * in_diabetes}


def forest_accuracy(count: int) -> pd.DataFrame:
    """Means over a twentieth of the data sets, each of 7,000 rows."""
    test, rows = clinic(TRUTH_SIZE, np.random.default_rng([SEED, 0, 1])), []
    for seed in range(-(-count // 20)):
        train = clinic(7000, np.random.default_rng([SEED, seed]))
        for name, learn in {"Default": forest(), "`min_leaf: 75`": forest(min_leaf=75), "Cox": cox}.items():
            rows.append({"Model": name, **accuracy(test, learn(train)(test))})
    return pd.DataFrame(rows).groupby("Model", sort=False).mean()


def against_ranger(count: int) -> pd.DataFrame:
    """Means over a hundredth of the data sets. Needs R."""
    test, rows = clinic(TRUTH_SIZE, np.random.default_rng([SEED, 0, 1])), []
    for seed in range(-(-count // 100)):
        train = clinic(7000, np.random.default_rng([SEED, seed]))
        risks = {"Default": forest()(train)(test), "Tuned `ranger`": tuned_ranger(train, test)}
        rows += [{"Model": name, **accuracy(test, risk)} for name, risk in risks.items()]
    return pd.DataFrame(rows).groupby("Model").mean()


if __name__ == "__main__":
    parts = (coverage, forest_on_noise, forest_with_signal, forest_accuracy, against_ranger)
    print_tables(__doc__, parts, data_sets=200)
