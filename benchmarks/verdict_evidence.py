"""Simulations of the verdicts and findings, behind `docs/evidence.md`. Prints its tables as Markdown.

python -m benchmarks.verdict_evidence [PART ...] [--data-sets 200]
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.evidence import print_tables
from cohortrisk.evaluate.evaluation import evaluate
from cohortrisk.files.schemas import PASSING
from cohortrisk.metrics.newton import shift_to_mean

HORIZON = 10
METRICS = ["uno_c", "auc", "expected_auc", "expected", "oe_ratio", "calibration_slope", "slope_within_sites"]
METRICS += ["curve_ratio", "net_benefit", "net_benefit_over_treat_all"]
Case = Callable[[np.random.Generator], tuple[pd.DataFrame, dict]]


def with_mean(log_odds, mean, weight=None):
    """The risks, once the log odds are shifted to give this mean."""
    weight = np.ones(len(log_odds)) if weight is None else weight
    return expit(log_odds + shift_to_mean(log_odds, weight, mean))


def people(random, events, *, rate=0.1, spread=0.77, size=None):
    """True risks whose mean is `rate`. A spread of 0.77 gives a C of 0.70."""
    risk = with_mean(spread * random.normal(size=size or round(events / rate)), rate)
    return pd.DataFrame({"true": risk, "risk": risk})


def with_outcome(records, random):
    return records.assign(status=(random.random(len(records)) < records.true).astype(int))


def with_times(records, random, *, fading=0.0, lost=0.3):
    """The risk at the horizon stays the true one. With `fading`, high risks have their events earlier."""
    records = with_outcome(records, random)
    shape = np.exp(fading * (logit(records.true) - logit(records.true).mean()))
    time = np.where(records.status, HORIZON * random.random(len(records)) ** shape, HORIZON)
    leaves = random.uniform(0, HORIZON / lost, len(records))
    return records.assign(time=np.minimum(time, leaves), status=records.status * (time <= leaves))


def judged(case: Case, seed: int) -> dict[str, pd.DataFrame]:
    records, settings = case(np.random.default_rng([28, seed]))
    settings = {"models": ["risk"], "replicates": 400, "detail": False, "metrics": METRICS, "seed": seed} | settings
    return evaluate(records, **settings, **({"horizon": HORIZON} if "time" in records else {"time": None}))


def verdict(results) -> str:
    return results["findings"].query("kind == 'verdict' and metric == '' and model == 'risk'").reason.iloc[0]


def true_model(random):
    return with_times(people(random, 235), random), {}


def wrong_level(ratio, events, random):
    records = people(random, events)
    return with_outcome(records.assign(risk=np.minimum(records.true / ratio, 0.99)), random), {}


def wrong_slope(random):
    records = people(random, 200)
    risk = with_mean(logit(records.true) / 0.7, records.true.mean())
    return with_outcome(records.assign(risk=risk), random), {}


def equal_sites(sites, events, rate, random):
    records = with_outcome(people(random, events, rate=rate), random)
    sizes = np.exp(random.normal(0, 0.8, sites))
    return records.assign(site=random.choice(sites, len(records), p=sizes / sizes.sum())), {"sites": "site"}


def high_thresholds(random):
    records = with_outcome(people(random, 600), random)
    records["group"] = random.choice(list("abcd"), len(records), p=[0.6, 0.3, 0.07, 0.03])
    return records, {"subgroups": ["group"], "thresholds": [0.02, 0.2, 0.3, 0.4, 0.5, 0.7]}


def recalibrated(score, true, threshold, random):
    """A straight line in the score, with a level and a slope of 1, where the true risks bend."""
    terms, line = np.column_stack([np.ones(score.size), score]), np.zeros(2)
    for _ in range(20):
        risk = expit(terms @ line)
        line += np.linalg.solve(terms.T * (risk * (1 - risk)) @ terms, terms.T @ (true - risk))
    return with_outcome(pd.DataFrame({"true": true, "risk": expit(terms @ line)}), random), {"thresholds": [threshold]}


def bent(true_of_low_risks, threshold, random):
    score = random.normal(size=10_000)
    return recalibrated(score, np.where(score < -0.9, true_of_low_risks, expit(-2.15 + 1.1 * score)), threshold, random)


def curved(level, bend, threshold, random):
    score = random.normal(size=10_000)
    return recalibrated(score, expit(level + 0.8 * score + bend * score**2), threshold, random)


def hospitals(random):
    """Each hospital's risks carry a shift that does not hold there, as when it was left out of the fit."""
    records = people(random, 1500)
    records["site"] = random.integers(12, size=len(records))
    records["risk"] = expit(logit(records.true) + np.linspace(-0.8, 0.8, 12)[records.site] - 0.08)
    return with_outcome(records, random), {"sites": "site"}


def imputed_input(random):
    """The true coefficient is half of the model's, and 70% of the input is filled with its mean."""
    first, second = random.normal(size=(2, 10_000))
    is_filled = random.random(first.size) < 0.7
    true, risk = expit(-2.3 + 0.8 * first + 0.4 * second), expit(-2.3 + 0.8 * first + 0.8 * second * ~is_filled)
    records = pd.DataFrame({"true": true, "risk": risk, "filled": is_filled})
    return with_outcome(records, random), {"imputed": {"risk": "filled"}}


VERDICT_CASES: dict[str, Case] = {
    "A true model, C 0.70, 200 events, 30% lost": true_model,
    "O/E 0.87, 500 events": partial(wrong_level, 0.87, 500),
    "O/E 0.7, 200 events": partial(wrong_level, 0.7, 200),
    "Slope 0.7, 200 events": wrong_slope,
    "A true model in 40 sites, 1,000 events": partial(equal_sites, 40, 1000, 0.1),
    "A true model in 100 sites, 2,500 events, risk 50%": partial(equal_sites, 100, 2500, 0.5),
    "A true model in 4 groups, at thresholds up to 70%": high_thresholds,
    "Level and slope 1, but worse than treating all; 1,500 events": partial(bent, 0.14, 0.07),
    "Level and slope 1, but a curve with O/E 0.64 at the threshold": partial(curved, -2.6, 0.55, 0.15),
    "Level and slope 1, but a curve with O/E 0.76 at the threshold": partial(curved, -2.45, 0.35, 0.15),
    "Level and slope 1, but a sudden step with O/E 0.6 at the threshold": partial(bent, 0.14, 0.12),
    "12 sites that differ in level alone": hospitals,
    "A doubled coefficient, its input 70% missing": imputed_input,
}


def imperfect(random, *, level=1.0, slope=1.0, size=5000, **settings):
    """Deaths compete, the young leave sooner, and high risks are sampled more. The model is off by these factors."""
    records = people(random, 0, rate=0.08, spread=1.0, size=size)
    records["age"] = 60 + 6 * (logit(records.true) + 2.8) + random.normal(0, 6, size)
    records["weight"] = np.exp(-0.2 * logit(records.true) + random.normal(0, 0.3, size))
    risk = with_mean(logit(records.true) / slope, np.average(records.true, weights=records.weight), records.weight)
    cause = np.where(random.random(size) < records.true, 1, 2 * (random.random(size) < 0.1))
    ends = np.where(cause, HORIZON * random.random(size), HORIZON)
    leaves = random.exponential(35 * np.exp(0.04 * (records.age - 60)))
    records = records.assign(
        risk=np.minimum(risk / level, 0.99), time=np.minimum(ends, leaves), status=cause * (ends <= leaves)
    )
    records["band"], records["site"] = pd.qcut(records.age, 5, labels=list("abcde")), random.integers(25, size=size)
    return records, {"weight": "weight", **settings}


NEW_CASES: dict[str, Case] = {
    "A true model, 350 events": imperfect,
    "O/E 1.15, 700 events": partial(imperfect, level=1.15, size=10_000),
    "O/E 1.43, 350 events": partial(imperfect, level=1.43),
    "Slope 1.43, 350 events": partial(imperfect, slope=1.43),
    "A true model in 5 age bands and 25 sites, at 3 thresholds": partial(
        imperfect, size=10_000, subgroups=["band"], sites="site", thresholds=[0.05, 0.2, 0.4]
    ),
}


def verdicts(count: int) -> pd.DataFrame:
    """The percent of data sets with each verdict."""
    return _verdicts(VERDICT_CASES, count)


def new_verdicts(count: int) -> pd.DataFrame:
    """The same for cases that had no part in choosing the rules."""
    return _verdicts(NEW_CASES, count)


def _verdicts(cases: dict[str, Case], count: int) -> pd.DataFrame:
    rows = {}
    for name, case in cases.items():
        reasons = pd.Series([verdict(judged(case, seed)) for seed in range(count)])
        rows[name] = 100 * reasons.replace(dict.fromkeys(PASSING, "fit or probably")).value_counts(normalize=True)
    order = ["fit or probably", "cannot_tell", "uneven", "harmful", "probably_miscalibrated", "miscalibrated"]
    return pd.DataFrame(rows).T.reindex(columns=order).fillna(0).rename_axis("Truth")


def timed(fading, random):
    return with_times(people(random, 1400), random, fading=fading), {
        "metrics": [*METRICS, "cox_slope"],
        "replicates": 0,
    }


def slopes(count: int) -> pd.DataFrame:
    """The mean slope of a true model with 1,200 events, in hundredths."""
    rows = {}
    for name, fading in {"Fade": 0.8, "Stay": 0.0, "Grow": -0.8}.items():
        metrics = pd.concat(judged(partial(timed, fading), seed)["metrics"] for seed in range(count))
        rows[name] = 100 * metrics.groupby("metric").estimate.mean()[["calibration_slope", "cox_slope"]]
    return pd.DataFrame(rows).T.rename_axis("Effects")


def narrower_group(is_blurred, random):
    """One group ranks worse, because its true risks vary less or because the model's are partly noise there."""
    is_second = np.arange(12_000) % 2 == 1
    signal, noise = random.normal(size=(2, is_second.size))
    true = -2.3 + signal * np.where(is_second, 0.55, 1.0)
    risk = np.where(is_second & is_blurred, true + 0.8 * noise - 0.25, true)
    records = pd.DataFrame({"true": expit(true), "risk": expit(risk), "group": np.where(is_second, "b", "a")})
    return with_times(records, random), {"subgroups": ["group"]}


def lower_level(ratio, main_model, random):
    records = people(random, 0, rate=500 / 4230, size=4230)
    records["group"] = np.where(random.random(len(records)) < 0.13, "few", "most")
    records["true"] *= np.where(records.group == "few", ratio, 1)
    for number in range(3):
        records[f"other{number}"] = expit(logit(records.risk) + random.normal(0, 0.2, len(records)))
    models = ["risk", "other0", "other1", "other2"]
    return with_outcome(records, random), {"models": models, "subgroups": ["group"], "main_model": main_model}


def few_deaths(random):
    records = people(random, 500)
    records["group"] = np.where(np.arange(len(records)) < 170, "few", "most")
    records = with_outcome(records, random)
    records.loc[records.group == "few", "status"] = (np.arange(170) < 3).astype(int)
    return records, {"subgroups": ["group"]}


def stable(random):
    records = with_outcome(people(random, 1600), random)
    records["period"] = random.choice([f"{2020 + at // 4}-Q{at % 4 + 1}" for at in range(12)], len(records))
    records["group"] = random.choice(["a", "b"], len(records))
    return records, {"periods": "period", "subgroups": ["group"], "thresholds": [0.1]}


def in_age_bands(random):
    return imperfect(random, size=10_000, subgroups=["band"])


def late_stage(random):
    """In the last stage, nearly everyone has died or left before the horizon."""
    stage = random.choice(3, 600, p=[0.5, 0.35, 0.15])
    hazard = np.array([0.02, 0.08, 0.6])[stage] * np.exp(random.normal(0, 0.3, stage.size))
    ends, leaves = random.exponential(1 / hazard), random.uniform(2, 25, stage.size)
    records = pd.DataFrame({"risk": -np.expm1(-HORIZON * hazard), "stage": np.array(["I", "II", "IV"])[stage]})
    return records.assign(time=np.minimum(ends, leaves), status=(ends <= leaves) * 1), {"subgroups": ["stage"]}


_ABOUT_LEVEL = "model == 'risk' and metric == 'oe_ratio' and p_adjusted > 0 and subgroup != 'all'"
FINDING_CASES: dict[str, tuple[Case, str]] = {
    "Narrower case mix in one group: put down to case mix": (partial(narrower_group, False), "reason == 'case_mix'"),
    "The same: the model is blamed": (partial(narrower_group, False), "reason == 'model'"),
    "A true model in 5 age bands, on imperfect data: the model is blamed": (in_age_bands, "reason == 'model'"),
    "Noisy risks in one group: the model is blamed": (partial(narrower_group, True), "reason == 'model'"),
    "O/E 0.7 in 13% of 4,230, main model of 4: found": (partial(lower_level, 0.7, "risk"), _ABOUT_LEVEL),
    "The same, with no main model": (partial(lower_level, 0.7, None), _ABOUT_LEVEL),
    "3 events where 17 were expected: found": (few_deaths, _ABOUT_LEVEL),
    "A stage in which nearly all die: left out": (late_stage, "reason == 'unassessed'"),
    "A stable model over 12 quarters: any finding": (stable, "p_adjusted > 0"),
    "12 sites that differ in level alone: the slope is blamed": (hospitals, "reason == 'too_extreme'"),
}


def findings(count: int) -> pd.DataFrame:
    """The percent of data sets with such a finding."""
    shares = {
        name: 100 * np.mean([len(judged(case, seed)["findings"].query(query)) > 0 for seed in range(count)])
        for name, (case, query) in FINDING_CASES.items()
    }
    return pd.Series(shares).to_frame("Percent").rename_axis("Case")


def detectable(count: int) -> pd.DataFrame:
    """Gaps in O/E of the size that a study without one calls detectable, and how often they are findings."""
    pilots = pd.concat(judged(partial(lower_level, 1, "risk"), seed)["detectable_gaps"] for seed in range(20))
    size = pilots.query("model == 'risk' and metric == 'oe_ratio'").detectable.mean()
    rows = {}
    for name, ratio in {"Lower": 1 - size, "Higher": 1 + size}.items():
        each = (judged(partial(lower_level, ratio, "risk"), seed)["findings"] for seed in range(count))
        rows[name] = {
            "Gap, in hundredths": 100 * size,
            "Found": 100 * np.mean([len(rows.query(_ABOUT_LEVEL)) > 0 for rows in each]),
        }
    return pd.DataFrame(rows).T.rename_axis("The group's O/E")


if __name__ == "__main__":
    print_tables(__doc__, (verdicts, new_verdicts, slopes, findings, detectable), data_sets=200)
